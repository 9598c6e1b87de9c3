"""Keeping an open week's facts fresh. The disk and git are asked in a thread, never by a key."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from pathlib import PurePath

from ...ledgers.facts import Facts
from ...ledgers.gather_facts import gather_facts, with_caches
from ...ledgers.run_log import Run
from ...ledgers.workspace import Workspace
from ...leverage.routine_files import changed_files
from ...leverage.statuses import routines_in_trouble, trouble_lines
from ...mechanisms.audit.code_report import code_lines
from ...models.errors import RetroError, explain
from ...models.lines import Line
from ...models.week import Week
from ...protocol.report import exceptions_in
from ...protocol.run_history import week_of_runs
from ...reports.data_reading import DataFindings
from ...reports.week_reading import WeekCode, WeekReading, week_code
from ...week.look_up import with_receipts
from ...week.parse import ParsedDraft

FACTS_SECONDS = 1
SLOW_FACTS_SECONDS = 15  # for those that take a search of git's history, or all of the runs
_REST = 10  # times as long as gathering took, so that a large project does not keep a core busy


@dataclass(frozen=True)
class RunNews:
    """What the week's runs and the routines have for the operator."""

    changed_routines: list[str] = field(default_factory=list[str])
    exceptions: str = ""  # to the protocol, in a few words
    overridden: list[Run] = field(default_factory=list[Run])
    troubles: list[Line] = field(
        default_factory=list[Line]
    )  # one for each routine that needs the operator


class FactsWatch:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace, self.facts = workspace, facts
        self.failure: str | None = None
        self.news, self.code, self.data = RunNews(), WeekCode(), DataFindings()
        self._cited: set[str] = set()
        self._gathered_at = self._slow_at = -math.inf
        self._took = 0.0

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._gathered_at > max(FACTS_SECONDS, _REST * self._took)

    async def refresh(self, parsed: ParsedDraft) -> None:
        began = time.monotonic()
        try:
            self.facts = await asyncio.to_thread(self._gather, parsed)
            self.failure = None
        except (RetroError, OSError) as error:
            self.failure = explain(error)
        self._gathered_at = time.monotonic()
        # Capped, because the first time, with no cache, is far slower than the rest.
        self._took = min(self._gathered_at - began, 1)

    def _gather(self, parsed: ParsedDraft) -> Facts:
        facts = with_caches(self._workspace, gather_facts(self._workspace))
        return with_receipts(self._workspace, facts, parsed, survey=True)

    async def refresh_slow(self, reading: WeekReading, now: bool) -> None:
        """The code and the data behind the items, and the news. At once for what is new to it."""
        week, tries = reading.validation.week, reading.tries
        cited = set(reading.validation.data.measured.samples)
        is_due = now or time.monotonic() - self._slow_at > SLOW_FACTS_SECONDS
        is_known = cited == self._cited and all(map(reading.is_complete, tries))
        if week is None or (is_known and not is_due):
            return
        self._cited = cited
        root, facts = self._workspace.root, self.facts
        try:
            self.news = await asyncio.to_thread(self._news, facts, week)
            self.code = await asyncio.to_thread(
                week_code, root, facts, week, tries, reading.is_recorded
            )
            await asyncio.to_thread(_load_highlighters, self.code)
            self.data = await asyncio.to_thread(reading.data.look_up, self._workspace)
        except (RetroError, OSError) as error:
            self.failure = explain(error)
        self._slow_at = time.monotonic()

    def _news(self, facts: Facts, week: Week) -> RunNews:
        items = facts.board.items.values()
        changed = [item.name for item in items if changed_files(self._workspace.root, item)]
        troubles = list(trouble_lines(routines_in_trouble(self._workspace, facts)))
        try:
            runs, gaps = week_of_runs(self._workspace, facts.policy, week)
        except RetroError:
            return RunNews(changed, "it cannot be read, so nothing runs", troubles=troubles)
        exceptions = exceptions_in(runs, gaps, since=week.start(facts.policy.zone))
        return RunNews(changed, exceptions, [run for run in runs if run.override], troubles)


def _load_highlighters(code: WeekCode) -> None:
    """A language's first use takes tens of milliseconds, which no key should wait for."""
    by_ending = {
        PurePath(backing.then.file).suffix: backing.then for backing in code.backings.values()
    }
    for piece in by_ending.values():
        code_lines(piece.file, piece.text)
