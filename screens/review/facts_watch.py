"""Keeping an open week's facts fresh. The disk and git are asked in a thread, never by a key."""

import asyncio
import math
import time
from pathlib import PurePath

from ...ledgers.facts import Facts
from ...ledgers.gather_facts import gather_facts, with_caches
from ...ledgers.workspace import Workspace
from ...mechanisms.audit.code_report import code_lines
from ...models.errors import RetroError, explain
from ...reports.data_reading import DataFindings
from ...reports.week_reading import WeekCode, WeekReading, week_code
from ...week.look_up import with_receipts
from ...week.parse import ParsedDraft

FACTS_SECONDS = 1
SLOW_FACTS_SECONDS = 15  # for those that take a search of git's history, or all of the runs
_REST = 10  # times as long as gathering took, so that a large project does not keep a core busy


class FactsWatch:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace, self.facts = workspace, facts
        self.failure: str | None = None
        self.code, self.data = WeekCode(), DataFindings()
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
        """Look up the code and data behind the items: now and then, and when an item is new."""
        week, tries = reading.validation.week, reading.tries
        cited = set(reading.validation.data.measured.samples)
        is_due = now or time.monotonic() - self._slow_at > SLOW_FACTS_SECONDS
        is_known = cited == self._cited and all(map(reading.is_complete, tries))
        if week is None or (is_known and not is_due):
            return
        self._cited = cited
        root, facts = self._workspace.root, self.facts
        try:
            self.code = await asyncio.to_thread(
                week_code, root, facts, week, tries, reading.is_recorded
            )
            await asyncio.to_thread(_load_highlighters, self.code)
            self.data = await asyncio.to_thread(reading.data.look_up, self._workspace)
        except (RetroError, OSError) as error:
            self.failure = explain(error)
        self._slow_at = time.monotonic()


def _load_highlighters(code: WeekCode) -> None:
    """A language's first use takes tens of milliseconds, which no key should wait for."""
    by_ending = {PurePath(found.then.file).suffix: found.then for found in code.of_tries.values()}
    for piece in by_ending.values():
        code_lines(piece.file, piece.text)
