"""Keeping an open week's facts fresh. The disk and git are asked in a thread, never by a key."""

import asyncio
import time

from ...gates.leverage.files import changed_files
from ...gates.week.facts import gather_facts, with_receipts
from ...gates.week.reading import cited_in
from ...ledgers.workspace import Workspace
from ...models.document import Source
from ...models.errors import RetroError, explain
from ...models.facts import Facts
from ...models.text import comparable
from ...models.week import Week
from ...reports.audit import Audit, Entry

FACTS_SECONDS = 1
_REST = 10  # times as long as gathering took, so that a large project does not keep a core busy
AUDIT_SECONDS = 15  # it may have to search git's history for a rename


class FactsWatch:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace, self.facts = workspace, facts
        self.failure: str | None = None
        self.changed_routines: list[str] = []
        self.exceptions = ""  # to the protocol, in the week
        self._prior: dict[tuple[str, str], Entry] = {}
        self._gathered_at = self._audited_at = float("-inf")
        self._took = 0.0

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._gathered_at > max(FACTS_SECONDS, _REST * self._took)

    def prior_try(self, medium: str, text: str) -> Entry | None:
        """What has become of a Try of the previous recorded week."""
        return self._prior.get((medium, comparable(text)))

    async def refresh(self, source: Source, week: Week | None, thoroughly: bool = False) -> None:
        began = time.monotonic()
        try:
            self.facts = await asyncio.to_thread(self._gather, source, week, thoroughly)
            self.failure = None
        except (RetroError, OSError) as error:
            self.failure = explain(error)
        self._gathered_at = time.monotonic()
        self._took = min(
            self._gathered_at - began, 1
        )  # the first time, with no cache, is far slower

    def _gather(self, source: Source, week: Week | None, thoroughly: bool) -> Facts:
        facts = gather_facts(self._workspace)
        previous = week and facts.weeks.before(week)
        if thoroughly or time.monotonic() - self._audited_at > AUDIT_SECONDS:
            root, items = self._workspace.root, facts.board.items.values()
            self.changed_routines = [item.name for item in items if changed_files(root, item)]
            entries = Audit(root, facts).of(previous) if previous else []
            self._prior = {(one.medium, comparable(one.item.text)): one for one in entries}
            self.exceptions = self._exceptions(facts, week) if week else ""
            self._audited_at = time.monotonic()
        return with_receipts(self._workspace, facts, week, cited_in(source), survey=True)

    def _exceptions(self, facts: Facts, week: Week) -> str:
        from ...reports.runs import exceptions_in, week_of_runs

        try:
            shown = week_of_runs(self._workspace, facts.policy, week)
        except RetroError:
            return "it cannot be read, so nothing runs"
        return exceptions_in(*shown, since=week.start(facts.policy.zone))
