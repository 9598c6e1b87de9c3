"""Looking behind the words: the audit, trends and the week's facts."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from ...gates.week.drafting import blank_item
from ...models.draft import ITEM_FIELDS
from ...reports.audit import Audit, audit_lines
from . import editing

if TYPE_CHECKING:
    from .screen import ReviewScreen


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
