"""Keeping an open week's facts fresh. The disk and git are asked in a thread, never by a key."""

import asyncio
import time

from ...gates.leverage.routine_files import changed_files
from ...gates.week.look_up import with_receipts
from ...gates.week.parse import ParsedDraft
from ...ledgers.facts import Facts
from ...ledgers.gather_facts import gather_facts
from ...ledgers.workspace import Workspace
from ...mechanisms.audit import Audit, AuditEntry
from ...models.errors import RetroError, explain
from ...models.text import comparable
from ...models.week import Week

FACTS_SECONDS = 1
_REST = 10  # times as long as gathering took, so that a large project does not keep a core busy
AUDIT_SECONDS = 15  # it may have to search git's history for a rename


class FactsWatch:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace, self.facts = workspace, facts
        self.failure: str | None = None
        self.changed_routines: list[str] = []
        self.exceptions = ""  # to the protocol, in the week
        self._prior: dict[tuple[str, str], AuditEntry] = {}
        self._gathered_at = self._audited_at = float("-inf")
        self._took = 0.0

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._gathered_at > max(FACTS_SECONDS, _REST * self._took)

    def prior_try(self, medium: str, text: str) -> AuditEntry | None:
        """What has become of a Try of the previous recorded week."""
        return self._prior.get((medium, comparable(text)))

    async def refresh(self, parsed: ParsedDraft, thoroughly: bool = False) -> None:
        began = time.monotonic()
        try:
            self.facts = await asyncio.to_thread(self._gather, parsed, thoroughly)
            self.failure = None
        except (RetroError, OSError) as error:
            self.failure = explain(error)
        self._gathered_at = time.monotonic()
        # Capped, because the first time, with no cache, is far slower than the rest.
        self._took = min(self._gathered_at - began, 1)

    def _gather(self, parsed: ParsedDraft, thoroughly: bool) -> Facts:
        facts, week = gather_facts(self._workspace), parsed.week
        previous = week and facts.weeks.before(week)
        if thoroughly or time.monotonic() - self._audited_at > AUDIT_SECONDS:
            root, items = self._workspace.root, facts.board.items.values()
            self.changed_routines = [item.name for item in items if changed_files(root, item)]
            entries = Audit(root, facts).of(previous) if previous else []
            self._prior = {
                (entry.path.medium, comparable(entry.item.text)): entry for entry in entries
            }
            self.exceptions = self._exceptions(facts, week) if week else ""
            self._audited_at = time.monotonic()
        return with_receipts(self._workspace, facts, parsed, survey=True)

    def _exceptions(self, facts: Facts, week: Week) -> str:
        from ...gates.protocol.run_history import week_of_runs
        from ...reports.runs_report import exceptions_in

        try:
            shown = week_of_runs(self._workspace, facts.policy, week)
        except RetroError:
            return "it cannot be read, so nothing runs"
        return exceptions_in(*shown, since=week.start(facts.policy.zone))
