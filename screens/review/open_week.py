"""A week that is open for editing: its draft and facts, kept in step with the disk."""

import asyncio
import hashlib
import math
import operator
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from ...documents.merge import Resolution, merge
from ...documents.tree import Document, Node
from ...ledgers.facts import Facts
from ...ledgers.shared_draft import SharedDraft
from ...ledgers.weeks import WeekRow
from ...ledgers.workspace import UnsentText, Workspace
from ...models.errors import RetroError, explain
from ...models.findings import Finding, MediumCounters
from ...models.policy import Requirements
from ...models.text import counted
from ...models.week import Week
from ...week.check import CheckReport, check
from ...week.parse import ParsedDraft, parse_draft, tidy, week_in
from ...week.record import RecordResult
from ...week.rules.review_rules import REASON
from ...week.skeleton import following_policy, starting_document, with_prior_tries
from ...week.validation import draft_counters
from .facts_watch import FactsWatch

PAUSE_SECONDS = 0.3  # the draft is saved once typing pauses; unsaved edits are kept at once
LONGEST_UNSAVED_SECONDS = 5


# Undo and redo that leave another writer's edits alone.


@dataclass
class _Step:
    before: Node
    after: Node
    run: object


class UndoLog:
    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._is_run_open = False

    def note(self, before: Node, after: Node, run: object = None) -> None:
        """Consecutive edits of the same `run`, such as the keys typed into a field, undo as one."""
        if self._is_run_open and run is not None and self._done[-1].run == run:
            self._done[-1].after = after
        else:
            self._done.append(_Step(before, after, run))
        self._undone.clear()
        self._is_run_open = True

    def end_run(self) -> None:
        """Someone else's change came in, and must not become part of a step."""
        self._is_run_open = False

    def can_step(self, redo: bool) -> bool:
        return bool(self._undone if redo else self._done)

    def step(self, current: Node, redo: bool) -> Node | None:
        """Merge in the reverse of one edit. None: its field has been changed since."""
        source, target = (self._undone, self._done) if redo else (self._done, self._undone)
        step = source.pop()
        self.end_run()
        merged = merge(step.after, current, step.before)
        if merged.conflicts:
            return None
        target.append(_Step(current, merged.document, None))
        return merged.document


@dataclass
class SaveState:
    edited_at: float = -math.inf
    saved_at: float = field(default_factory=time.monotonic)
    failure: str | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


T = TypeVar("T")


class Latest(Generic[T]):
    """Remembers a result for as long as its inputs are the very same objects."""

    def __init__(self) -> None:
        self._known: tuple[tuple[object, ...], T] | None = None

    @property
    def last(self) -> T | None:
        return self._known[1] if self._known else None

    def get(self, inputs: tuple[object, ...], compute: Callable[[], T]) -> T:
        if self._known is None or any(map(operator.is_not, inputs, self._known[0])):
            self._known = inputs, compute()
        return self._known[1]


class OpenWeek:
    def __init__(
        self, workspace: Workspace, facts: Facts, week: Week | None, path: Path | None = None
    ) -> None:
        """Open a week's own draft or, with no week, the file at `path`."""
        path = workspace.draft(week) if week else path
        if path is None or not (week or path.is_file()):
            raise RetroError(f"{path}: no such file. DRAFT is a week such as 2026-W31, or a file.")
        self.workspace, self.filed_under = workspace, week
        self.key = str(week or hashlib.sha256(bytes(path.resolve())).hexdigest()[:16])
        self.watch = FactsWatch(workspace, facts)
        unsaved_file = workspace.local / "unsaved" / f"{self.key}.json"
        self.draft = SharedDraft(path, workspace, unsaved_file, self._start, self.prepare)
        self.edits = UndoLog()
        self.unsent = {
            name: UnsentText(workspace, f"unsent/{self.key}-{name}")
            for name in ("comment", "note", "answer", "reason", "supersede")
        }
        self.saving = SaveState()
        self.resolutions: dict[object, Resolution] = {}  # of conflicts, by their keys
        self.news: list[str] = []  # for the screen to announce
        self.recorded_elsewhere: WeekRow | None = None
        # Called at once, or the next key would write a stale field over what has come in.
        self.on_taken_in: Callable[[], None] = lambda: None
        self._known_rows = {row.id for row in facts.weeks.all_rows()}
        self._must_follow_row = False
        self._parsed, self._report = Latest[ParsedDraft](), Latest[CheckReport]()

    @property
    def held_item(self) -> int | None:
        """The uid of an item that is being typed into, and that a merge must therefore keep."""
        return None

    @property
    def facts(self) -> Facts:
        return self.watch.facts

    @property
    def root(self) -> Node:
        return self.draft.document

    @property
    def week(self) -> Week | None:
        return week_in(self.root, self.filed_under)

    @property
    def parsed(self) -> ParsedDraft:
        """What would be recorded now."""
        return self._parsed.get((self.root, self.facts, self.draft.unreadable), self._parse)

    def _parse(self) -> ParsedDraft:
        # While the file does not parse, its faults keep the week from being recorded.
        unreadable = self.draft.unreadable
        document = Document(self.draft.name, self.root, unreadable.faults if unreadable else ())
        if unreadable and not self.draft.is_loaded:
            document = unreadable
        return parse_draft(document, self.facts, self.filed_under)

    @property
    def report(self) -> CheckReport:
        parsed = self.parsed
        return self._report.get((parsed,), lambda: check(parsed, self.facts))

    def counters_while_typing(self, medium: str) -> MediumCounters:
        """Prose does not change what a Try cites, so the last check's verdicts on that serve."""
        checked = (self._report.last or self.report).validation
        written = self.parsed.draft.media.get(medium)
        if checked is None or written is None:
            return self.report.counters.get(medium, {})
        return draft_counters(written, medium, self.requirements, checked.try_states(medium))

    @property
    def recorded_row(self) -> WeekRow | None:
        return self.facts.weeks.winner(self.week)

    @property
    def requirements(self) -> Requirements:
        return self.facts.requirements(self.week)

    @property
    def is_as_recorded(self) -> bool:
        """Whether this is a recorded week that nobody has begun to rewrite."""
        return self.recorded_row is not None and not (self.draft.exists or self.draft.is_dirty)

    @property
    def shown_findings(self) -> tuple[Finding, ...]:
        """The report's findings; but reading a recorded week is no attempt to record it twice."""
        findings = self.report.findings
        if self.is_as_recorded:
            return tuple(finding for finding in findings if finding.rule != "week.duplicate")
        return findings

    def edit(self, root: Node, run: object = None, undoable: bool = True) -> None:
        if undoable:
            self.edits.note(self.root, root, run)
        else:
            self.edits.end_run()
        self._become(root)

    def undo(self, redo: bool) -> bool:
        if root := self.edits.step(self.root, redo):
            self._become(root)
        return root is not None

    def _become(self, root: Node) -> None:
        self.draft.document = root
        self.saving.edited_at = time.monotonic()

    async def sync(self, now: bool = False) -> None:
        """Exchange changes with the disk. `now` waits for no pause and trusts no earlier facts."""
        async with self.saving.lock:
            steps = (self._keep_unsaved, partial(self._take_in, now), partial(self._save, now))
            failures = [await _failure_of(step) for step in steps]
            if any(failures) or not self.draft.is_dirty or self.draft.is_waiting:
                self.saving.failure = next(filter(None, reversed(failures)), None)

    async def go_on_from(self, result: RecordResult, confirmed: Node) -> bool:
        """Follow our own record. What came in while it was being confirmed stays open.

        Returns false if the draft, as it was moved aside, holds something that is in neither.
        """
        await self.watch.refresh(self.parsed)
        if result.moved_draft and self.filed_under:
            await asyncio.to_thread(self.draft.reread, result.moved_draft)
            self.draft.take_in(self.resolutions)
        late, is_whole = self.root.child("media"), not self.draft.is_waiting
        self._restart()
        if late and late.content() != confirmed.fields["media"].content():
            self.draft.document = self.root.put(("media",), late)
        self.on_taken_in()
        return is_whole

    async def _keep_unsaved(self) -> None:
        await asyncio.to_thread(self.draft.keep_unsaved, self.root)
        for unsent in self.unsent.values():
            await asyncio.to_thread(unsent.save)

    async def _take_in(self, now: bool) -> None:
        changed = await asyncio.to_thread(self.draft.reread)
        is_typing = time.monotonic() - self.saving.edited_at < PAUSE_SECONDS
        if now or changed or (self.watch.is_stale and not is_typing):
            await self.watch.refresh(self.parsed)
        before, row = self.root, self.recorded_row
        if row and row.id not in self._known_rows:
            self._known_rows.add(row.id)
            self.recorded_elsewhere, self._must_follow_row = row, True
        if row and self._must_follow_row and not self.draft.exists:
            self._follow(row)
        if merged := self.draft.take_in(self.resolutions, self.held_item):
            self.resolutions.clear()
            self.edits.end_run()
            self._announce(merged.rescued)
        self._follow_policy()
        if self.root is not before:
            self.on_taken_in()
        if self.report.is_pending and not self.watch.failure:
            await self.watch.refresh(self.parsed)

    def _follow_policy(self) -> None:
        followed = following_policy(self.root, self.filed_under, self.facts)
        if followed is self.root:
            return
        if self.draft.exists:
            self.draft.document = followed
        else:
            self.draft.reset()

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
        if self.parsed.draft.media == row.draft.as_written().media and not self.held_item:
            self._restart()
            return
        if row.reason and self.root.text_at(REASON) == row.reason:
            self.draft.document = self.root.set(REASON, None)  # it has been used
        self.draft.restart()

    def _restart(self) -> None:
        self._known_rows.update([self.recorded_row.id] if self.recorded_row else [])
        self.edits = UndoLog()
        self.draft.reset()

    async def _save(self, now: bool) -> None:
        draft, clock = self.draft, time.monotonic()
        if not draft.is_dirty:
            self.saving.saved_at = clock
        has_paused = clock - self.saving.edited_at > PAUSE_SECONDS
        is_due = now or has_paused or clock - self.saving.saved_at > LONGEST_UNSAVED_SECONDS
        if draft.is_dirty and is_due and not draft.is_waiting:
            root, self.saving.saved_at = self.root, clock
            with suppress(OSError):  # already reported, and the draft may still be writable
                await asyncio.to_thread(draft.keep_unsaved, root)
            if reread := await asyncio.to_thread(draft.write, root):
                draft.written(root, reread)
                await self._keep_unsaved()

    def _start(self) -> Node:
        week = self.filed_under or self.facts.policy.week_at(self.facts.now)
        return starting_document(week, self.facts)

    def prepare(self, root: Node) -> Node:
        week = week_in(root, self.filed_under)
        root = tidy(root, self.facts.requirements(week))
        return with_prior_tries(root, week and self.facts.weeks.before(week))


async def _failure_of(step: Callable[[], Awaitable[None]]) -> str | None:
    try:
        await step()
    except (RetroError, OSError) as error:
        return explain(error)
    return None
