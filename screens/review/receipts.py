"""Looking behind the words: proofs, the audit, trends and the week's facts."""

from __future__ import annotations

import asyncio
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...gates.week.drafting import blank_item
from ...models.draft import ITEM_FIELDS
from ...reports.audit import Audit, audit_lines
from . import editing

if TYPE_CHECKING:
    from .screen import ReviewScreen


def prove(screen: ReviewScreen) -> None:
    """Run the tests in the background. The review goes on, and each result appears by its Try."""
    from ...gates.week.prove import Prover, cited_tests

    session = screen.session
    if not (session.week and session.report.case):
        return
    references = list(cited_tests(session.workspace.root, session.facts, session.report.case.draft))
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


async def trends(screen: ReviewScreen) -> None:
    from ...reports.stats import gather_stats, stats_lines
    from ..reading import ReadingScreen

    facts = screen.session.facts
    stats = await asyncio.to_thread(
        gather_stats, screen.session.workspace.root, facts, facts.weeks.winners()
    )
    screen.app.push_screen(ReadingScreen("Trends", stats_lines(stats)))


async def offer_happenings(screen: ReviewScreen) -> None:
    from ...reports.happenings import Happening, happenings
    from ..happenings import HappeningsScreen

    await screen.sync(now=True)
    session = screen.session
    if not (session.week and session.report.case):
        return
    offered = await asyncio.to_thread(
        happenings,
        session.workspace,
        session.facts,
        session.week,
        session.report.case.claimed_gains(),
    )

    async def write_about(fact: Happening) -> None:
        if fact.kind is None:
            await editing.insert(
                screen, "problem", replace(blank_item("problem"), above=(f"# {fact}",))
            )
            return
        item, fields = blank_item("tryNext"), ITEM_FIELDS["tryNext"]
        for name, value in {
            "kind": fact.kind,
            "reference": fact.reference,
            "status": "new",
        }.items():
            item = item.set(fields[name], value)
        await editing.insert(screen, "tryNext", item)

    label = session.standard.label(screen.pane.medium)
    screen.ask(HappeningsScreen(f"What happened in {session.week}", label, offered), write_about)
