"""The operator's say over the policy."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...gates.week import baseline
from ...models.policy import WEEK_FLOORS
from ...reports.lines import Line, line_of
from ...reports.policy import floor_changes
from .. import dialogs

if TYPE_CHECKING:
    from .screen import ReviewScreen


def accept_policy(screen: ReviewScreen) -> None:
    session = screen.session
    shown = session.facts.loosenings
    lines = [line_of("From now on:", "muted"), *(line_of(f"- {one.message}") for one in shown)]
    decide = partial(baseline.accept_policy, session.workspace, shown, via="tui")
    _ask_reason(screen, "Accept the looser policy?", lines, "Accept", decide)


def lower_floors(screen: ReviewScreen) -> None:
    session, week = screen.session, screen.session.week
    if week is None:
        return
    usual = session.facts.policy.standard

    def chosen(floors: dict[str, int]) -> None:
        standard = usual.lowered(floors)
        if changes := floor_changes(
            (session.facts.accepted_policy or session.facts.policy).standard, standard
        ):
            lines = [
                line_of(f"For {week} alone, and shown wherever it is read:", "muted"),
                *map(line_of, changes),
            ]
            decide = partial(
                baseline.accept_week_floors, session.workspace, week, standard, via="tui"
            )
            _ask_reason(screen, "Lower the floors?", lines, "Lower", decide)
        else:
            screen.say("No floor was lowered.", "warn")

    now = {
        name: max(session.standard.floor(name, one).min for one in session.standard.labels)
        for name in WEEK_FLOORS
    }
    screen.ask(dialogs.FloorsDialog(f"The floors of {week}", now), chosen)


def _ask_reason(
    screen: ReviewScreen, title: str, lines: list[Line], verb: str, decide: Callable[[str], object]
) -> None:
    unsent = screen.session.unsent["reason"]

    async def decided(reason: str) -> None:
        await asyncio.to_thread(decide, reason)
        unsent.text = ""
        await screen.sync(now=True)

    floor = baseline.reason_floor(screen.session.facts)
    screen.ask(dialogs.ReasonDialog(title, lines, verb, floor, unsent.text, unsent.keep), decided)
