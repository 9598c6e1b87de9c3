"""Proving the cited tests, auditing past weeks, and the operator's say over the policy."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...gates.week import baseline
from ...reports.audit import Audit, audit_lines
from ...reports.lines import Line, line_of
from ...reports.policy import floor_changes
from .. import dialogs

if TYPE_CHECKING:
    from .screen import ReviewScreen


def prove(screen: ReviewScreen) -> None:
    """Run the tests in the background. The review goes on, and each result appears by its Try."""
    from ...gates.week.prove import Prover, cited_tests

    session = screen.session
    if not (session.week and session.report.case):
        return
    references = list(cited_tests(session.report.case.draft))
    prover = Prover(session.workspace, session.facts, session.week, "tui")

    async def run() -> None:
        proofs, states = prover.prove(references), Counter[str]()
        try:
            while proof := await asyncio.to_thread(next, proofs, None):
                states[proof.state] += 1
                screen.say(
                    f"Proved {states.total()} of {len(references)}: {proof.reference} {proof.state}"
                )
        finally:
            prover.stop.set()
            screen.is_proving = False
        await screen.sync(now=True)
        tally = ", ".join(f"{count} {state}" for state, count in states.most_common())
        screen.say(f"Proved: {tally or 'no test is cited'}.", "bad" if states["fails"] else "good")

    screen.is_proving = True
    screen.say("Proving the cited tests in a throwaway copy…")
    screen.run_worker(partial(screen.attempt, run), group="prove")


async def audit(screen: ReviewScreen) -> None:
    from ..reading import ReadingScreen

    facts = screen.session.facts
    entries = await asyncio.to_thread(Audit(screen.session.workspace.root, facts).of_all)
    lines = audit_lines(entries, facts.policy.week_at(facts.now))
    screen.app.push_screen(ReadingScreen("Are past mechanisms still there?", lines))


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
        standard = baseline.lowered(usual, floors)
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
        for name in baseline.WEEK_FLOORS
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
