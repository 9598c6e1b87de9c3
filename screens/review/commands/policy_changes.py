"""Accepting a looser policy, and lowering one week's floors."""

import asyncio
from collections.abc import Callable
from functools import partial

from ....gates.operator.exceptions import accept_policy, lower_floors, propose_floors
from ....gates.operator.keys import request_to_sign
from ....models.policy import WEEK_FLOORS
from ....reports.lines import Line, line_of
from ...dialogs.signing_dialog import SigningDialog
from ...dialogs.text_dialogs import FloorsDialog, ReasonDialog
from ..session_screen import SessionScreen


def ask_to_accept_policy(screen: SessionScreen) -> None:
    session = screen.session
    shown = session.facts.loosenings
    lines = [line_of("From now on:", "muted")]
    lines += (line_of(f"- {loosening.message}") for loosening in shown)
    decide = partial(accept_policy, session.operator, shown)
    _ask_reason(screen, "Accept the looser policy?", lines, "Accept", decide)


def ask_to_lower_floors(screen: SessionScreen) -> None:
    session, week = screen.session, screen.session.week
    if week is None:
        return

    def chosen(floors: dict[str, int]) -> None:
        change = propose_floors(session.facts, week, floors)
        if not change.descriptions:
            screen.say("No floor was lowered.", "warn")
            return
        lines = [line_of(f"For {week} alone, and shown wherever it is read:", "muted")]
        lines += map(line_of, change.descriptions)
        decide = partial(lower_floors, session.operator, change)
        _ask_reason(screen, "Lower the floors?", lines, "Lower", decide)

    requirements = session.requirements
    highest = {
        name: max(requirements.floor(name, medium).min for medium in requirements.labels)
        for name in WEEK_FLOORS
    }
    screen.ask(FloorsDialog(f"The floors of {week}", highest), chosen)


def _ask_reason(
    screen: SessionScreen, title: str, lines: list[Line], verb: str, decide: Callable[[str], object]
) -> None:
    unsent, floor = screen.session.unsent["reason"], screen.session.facts.reason_floor

    async def signed(_: object = None) -> None:
        unsent.text = ""
        await screen.sync(now=True)

    async def decided(reason: str) -> None:
        operator = screen.session.operator
        if request_to_sign(operator):
            screen.ask(SigningDialog(title, lines, operator, lambda _: decide(reason)), signed)
        else:
            await asyncio.to_thread(decide, reason)
            await signed()

    screen.ask(ReasonDialog(title, lines, verb, floor, unsent.text, unsent.keep), decided)
