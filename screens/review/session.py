"""One open week: its document, the facts, and the report on both. There are no widgets here."""

import asyncio
import hashlib
import operator
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...gates.week.check import Report, check
from ...gates.week.drafting import starting_document, with_prior_tries
from ...gates.week.reading import medium_in, tidy, week_in
from ...gates.week.record import Outcome
from ...gates.week.rules.supersede import REASON
from ...ledgers.local_state import Unsent
from ...ledgers.shared_draft import SharedDraft
from ...ledgers.workspace import Workspace
from ...models.counters import Counter, count_medium
from ...models.document import Node, Source
from ...models.errors import RetroError, explain
from ...models.facts import Facts
from ...models.findings import Finding
from ...models.merge import Choice, Conflict
from ...models.policy import Standard
from ...models.rows import WeekRow
from ...models.text import counted
from ...models.week import Week
from .progress import Progress
from .undo import UndoLog
from .watch import FactsWatch

PAUSE_SECONDS = 0.3  # the draft is saved once typing pauses; the journal is written regardless
LONGEST_UNSAVED_SECONDS = 5


class Session:
    def __init__(
        self, workspace: Workspace, facts: Facts, week: Week | None, path: Path | None = None
    ) -> None:
        """Open a week's own draft or, with no week, the file at `path`."""
        path = workspace.draft(week) if week else path
        if path is None or not (week or path.is_file()):
            raise RetroError(f"{path}: no such file. DRAFT is a week such as 2026-W31, or a file.")
        self.workspace, self.filed_under = workspace, week
        self.watch = FactsWatch(workspace, facts)
        key = str(week or hashlib.sha256(bytes(path.resolve())).hexdigest()[:16])
        journal = workspace.local / "unsaved" / f"{key}.json"
        self.draft = SharedDraft(path, workspace, journal, self._start, self.prepare)
        self.progress = Progress(workspace, key)
        self._report: tuple[Node, Facts, Source | None, Report] | None = None
        self._known_rows = {row.id for one in facts.weeks for row in facts.weeks.rows(one)}
        self._must_follow_row = False
        # Called at once, or the next key would write a stale field over what has come in.
        self.on_taken_in: Callable[[], None] = lambda: None
        self.news: list[str] = []  # for the screen to announce
        self.held: int | None = None  # the item that the form has open
        self.save_failure: str | None = None
        self._saved_at = time.monotonic()
        self.edited_at = float("-inf")
        self.recorded_elsewhere: WeekRow | None = None
        self.choices: dict[Conflict, Choice] = {}
        self.is_choosing = False
        self.edits = UndoLog()
        self.unsent = {
            name: Unsent(workspace, f"unsent/{key}-{name}")
            for name in ("comment", "reason", "supersede")
        }
        self.syncing = asyncio.Lock()

    @property
    def facts(self) -> Facts:
        return self.watch.facts

    @property
    def document(self) -> Node:
        return self.draft.document

    @property
    def week(self) -> Week | None:
        return week_in(self.source(), self.filed_under)

    @property
    def report(self) -> Report:
        """The validator's word on the document and the facts as they are now."""
        judged = self.document, self.facts, self.draft.unreadable
        if self._report is None or any(map(operator.is_not, judged, self._report)):
            self._report = *judged, check(self.source(), self.facts, self.filed_under)
        return self._report[-1]

    def counters(self, medium: str) -> dict[str, Counter]:
        """One medium's part of the report, without the wait for the rest.

        Whether a Try is accepted depends on the others, so that count is the last report's.
        """
        node = self.document.get(("media", medium)) or Node()
        judged = self._report[-1].counters.get(medium, {}) if self._report else {}
        counters = count_medium(medium_in(node), medium, self.standard)
        return counters | {name: one for name, one in judged.items() if name == "newTry"}

    @property
    def row(self) -> WeekRow | None:
        return self.facts.weeks.winner(self.week)

    @property
    def standard(self) -> Standard:
        return self.facts.standard(self.week)

    @property
    def is_as_recorded(self) -> bool:
        """Whether this is a recorded week that nobody has begun to rewrite."""
        return self.row is not None and not (self.draft.exists or self.draft.is_dirty)

    @property
    def shown_findings(self) -> tuple[Finding, ...]:
        """The report's findings; but reading a recorded week is no attempt to record it twice."""
        findings = self.report.findings
        if self.is_as_recorded:
            return tuple(one for one in findings if one.rule != "week.duplicate")
        return findings

    def source(self) -> Source:
        """What would be recorded now. A file that does not parse keeps its faults in the way."""
        unreadable = self.draft.unreadable
        if unreadable and not self.draft.is_loaded:
            return unreadable
        return Source(self.draft.name, self.document, unreadable.faults if unreadable else ())

    def edit(self, document: Node, run: object = None, undoable: bool = True) -> None:
        if undoable:
            self.edits.note(self.document, document, run)
        else:
            self.edits.end_run()
        self._become(document)

    def undo(self, redo: bool) -> bool:
        if document := self.edits.step(self.document, redo):
            self._become(document)
        return document is not None

    def _become(self, document: Node) -> None:
        self.draft.document = document
        self.edited_at = time.monotonic()

    async def sync(self, now: bool = False) -> None:
        """Exchange changes with the disk. `now` waits for no pause and trusts no earlier facts."""
        async with self.syncing:
            steps = (self._journal, partial(self._take_in, now), partial(self._save, now))
            failures = [await _failure_of(step) for step in steps]
            if any(failures) or not self.draft.is_dirty or self.draft.is_waiting:
                self.save_failure = next(filter(None, reversed(failures)), None)

    async def go_on_from(self, outcome: Outcome, confirmed: Node) -> bool:
        """Follow our own record. What came in while it was being confirmed stays open.

        Returns false if the draft, as it was moved aside, holds something that is in neither.
        """
        await self.watch.refresh(self.source(), self.week)
        if outcome.moved_draft and self.filed_under:
            await asyncio.to_thread(self.draft.look, outcome.moved_draft)
            self.draft.take_in(self.choices)
        late, is_whole = self.document.child("media"), not self.draft.is_waiting
        self._restart()
        if late and late.content() != confirmed.fields["media"].content():
            self.draft.document = self.document.put(("media",), late)
        self.on_taken_in()
        return is_whole

    async def _journal(self) -> None:
        await asyncio.to_thread(self.draft.journal, self.document)
        for unsent in self.unsent.values():
            await asyncio.to_thread(unsent.save)

    async def _take_in(self, now: bool) -> None:
        changed = await asyncio.to_thread(self.draft.look)
        is_typing = time.monotonic() - self.edited_at < PAUSE_SECONDS
        if now or changed or (self.watch.is_stale and not is_typing):
            await self.watch.refresh(self.source(), self.week, thoroughly=now)
        before, row = self.document, self.row
        if row and row.id not in self._known_rows:
            self._known_rows.add(row.id)
            self.recorded_elsewhere, self._must_follow_row = row, True
        if row and self._must_follow_row and not self.draft.exists:
            self._follow(row)
        if merged := self.draft.take_in(self.choices, self.held):
            self.choices.clear()
            self.edits.end_run()
            self._announce(merged.rescued)
        if self.document is not before:
            self.on_taken_in()
        if self.report.is_pending and not self.watch.failure:
            await self.watch.refresh(self.source(), self.week)

    def _announce(self, rescued: int) -> None:
        if rescued:
            kept = (
                f"Kept {counted(rescued, 'part')} that one side deleted and the other was editing."
            )
            self.news.append(f"The draft changed on disk. {kept}")
        elif self.draft.is_dirty:
            self.news.append("The draft changed on disk, and was merged with your edits.")
        elif self.draft.exists:
            self.news.append("The draft changed on disk.")

    def _follow(self, row: WeekRow) -> None:
        """Someone else has recorded the week. Only edits that the row lacks stay open."""
        self._must_follow_row = False
        if self.unsent["supersede"].text == row.reason:
            self.unsent["supersede"].keep("")
        if self.report.case and self.report.case.draft.media == row.draft.media and not self.held:
            self._restart()
            return
        if row.reason and self.document.text_at(REASON) == row.reason:
            self.draft.document = self.document.set(REASON, None)  # it has been used
        self.draft.restart()

    def _restart(self) -> None:
        self._known_rows.update([self.row.id] if self.row else [])
        self.edits = UndoLog()
        self.draft.reset()

    async def _save(self, now: bool) -> None:
        draft, clock = self.draft, time.monotonic()
        if not draft.is_dirty:
            self._saved_at = clock
        has_paused = clock - self.edited_at > PAUSE_SECONDS
        is_due = now or has_paused or clock - self._saved_at > LONGEST_UNSAVED_SECONDS
        if draft.is_dirty and is_due and not draft.is_waiting:
            document, self._saved_at = self.document, clock
            with suppress(OSError):  # already reported, and the draft may still be writable
                await asyncio.to_thread(draft.journal, document)
            if reread := await asyncio.to_thread(draft.write, document):
                draft.written(document, reread)
                await self._journal()
        with suppress(OSError):  # losing progress loses no work
            await asyncio.to_thread(self.progress.save, self.document)

    def _start(self) -> Node:
        week = self.filed_under or self.facts.policy.week_at(self.facts.now)
        return starting_document(week, self.facts)

    def prepare(self, root: Node) -> Node:
        week = week_in(Source("", root), self.filed_under)
        root = tidy(root, self.facts.standard(week))
        return with_prior_tries(root, week and self.facts.weeks.before(week))


async def _failure_of(step: Callable[[], Awaitable[None]]) -> str | None:
    try:
        await step()
    except (RetroError, OSError) as error:
        return explain(error)
    return None
