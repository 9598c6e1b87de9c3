"""The review of one week: its draft and facts, kept in step with the disk, and the cursor."""

import asyncio
import hashlib
import math
import operator
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, Literal, TypeVar

from ...authority.operator import Operator
from ...authority.report import OperatorAction, unacknowledged
from ...documents.merge import Resolution
from ...documents.tree import Document, Node
from ...ledgers.enrolled_key import KeyStanding, key_standing
from ...ledgers.facts import Facts
from ...ledgers.shared_draft import SharedDraft
from ...ledgers.weeks import WeekRow
from ...ledgers.workspace import UnsentText, Workspace
from ...measures.report import quota_lines
from ...mechanisms.audit.code import MechanismCode
from ...models.errors import RetroError, explain
from ...models.findings import Finding, MediumCounters
from ...models.lines import Line
from ...models.paths import ItemPath
from ...models.policy import Requirements
from ...models.text import counted
from ...models.week import Week
from ...reports.week_reading import WeekReading
from ...week.answers import OwnerDecision, owner_decisions
from ...week.check import CheckReport, Verdict, check
from ...week.parse import ParsedDraft, parse_draft, tidy, week_in
from ...week.problems import with_links_followed
from ...week.record import RecordResult
from ...week.rules.review_rules import REASON
from ...week.seen_items import Progress, SeenItems
from ...week.skeleton import following_policy, starting_document, with_prior_tries
from ...week.threads import Thread
from ...week.validation import draft_counters, recorded_counters
from .facts_watch import FactsWatch
from .form_fields import FIELDS, FormField
from .pane_rows import PaneRow, pane_rows
from .undo_log import UndoLog

PAUSE_SECONDS = 0.3  # the draft is saved once typing pauses; unsaved edits are kept at once
LONGEST_UNSAVED_SECONDS = 5

Mode = Literal["browse", "edit", "findings", "read"]


@dataclass
class Cursor:
    medium: str
    mode: Mode = "browse"
    after_form: Mode = "browse"
    is_zoomed: bool = False
    has_moved: bool = False
    is_on_row: bool = True  # in the reader it can be on a run or a deletion, which is no row
    subject: object = None  # of the reader's entry: an owner decision, a routine, a finding…
    # In each medium: its row, and where that last was.
    rows: dict[str, tuple[PaneRow, int]] = field(default_factory=dict[str, tuple[PaneRow, int]])
    root_before_form: Node | None = None
    visited: set[object] = field(default_factory=set[object])  # the keys of this round's stops

    def next_stop(self, stops: Sequence[object], here: object) -> int:
        """Which of the things that need the operator comes next: the first not yet visited."""
        if all(key in self.visited or key == here for key in stops):
            self.visited.clear()
        waiting = (n for n, key in enumerate(stops) if key not in self.visited and key != here)
        index = next(waiting, 0)
        self.visited.add(stops[index])
        return index


@dataclass
class SaveState:
    edited_at: float = -math.inf
    saved_at: float = field(default_factory=time.monotonic)
    failure: str | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def is_typing(self) -> bool:
        return time.monotonic() - self.edited_at < PAUSE_SECONDS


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


class ReviewSession:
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
        self.draft = SharedDraft(path, workspace, unsaved_file, self._starting_root, self.prepare)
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
        self.operator = Operator(workspace, "tui")
        self.seen = SeenItems(workspace, self.key)
        self.hidden_notices: list[Line] = []
        self.is_to_prove = True  # until the proofs that were due on opening have been started
        self.proving: tuple[int, int] | None = None  # how many are done, of how many
        self.cursor = Cursor(next(iter(self.requirements.labels)))
        self._reading, self._progress = Latest[WeekReading](), Latest[Progress]()
        self._counters = Latest[dict[str, MediumCounters]]()
        self._key_standing = Latest[KeyStanding]()
        self._decisions = Latest[dict[ItemPath, OwnerDecision]]()
        self._unacknowledged = Latest[list[OperatorAction]]()
        self._quotas = Latest[dict[str, list[Line]]]()
        self._rows = Latest[dict[str, list[PaneRow]]]()

    # The draft, and what is worked out from it.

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
        """The draft as it would be recorded now."""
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
        """The report's findings. A recorded week is not checked again, and has only its own."""
        if self.is_as_recorded and self.reading:
            return tuple(self.reading.all_findings)
        return self.report.findings

    @property
    def verdict(self) -> Verdict | None:
        """Whether the draft can be recorded. None for a recorded week, which has no draft."""
        return None if self.is_as_recorded else self.report.verdict

    @property
    def counters(self) -> dict[str, MediumCounters]:
        row = self.recorded_row
        if row and self.is_as_recorded:
            return self._counters.get((self.facts,), lambda: recorded_counters(row, self.facts))
        return self.report.counters

    @property
    def reading(self) -> WeekReading | None:
        """The week with all that bears on each item. None if the draft does not parse."""
        report, row, code = self.report, self.recorded_row, self.watch.code
        found = self.watch.data
        if (validation := report.validation) is None:
            return None

        def read() -> WeekReading:
            if row and self.is_as_recorded:
                return WeekReading.of_row(row, self.facts, code, found)
            return WeekReading(validation, report.findings, code, found)

        return self._reading.get((report, code, found, self.is_as_recorded), read)

    @property
    def progress(self) -> Progress:
        """What is seen of the draft as it is now."""
        parsed = self.parsed
        inputs = parsed, self.seen.version
        return self._progress.get(inputs, lambda: self.seen.progress(parsed.draft.statements()))

    @property
    def key_standing(self) -> KeyStanding:
        facts = self.facts
        return self._key_standing.get(
            (facts,), lambda: key_standing(self.workspace, facts.signatures)
        )

    @property
    def unacknowledged(self) -> list[OperatorAction]:
        facts = self.facts
        return self._unacknowledged.get((facts,), lambda: unacknowledged(self.workspace, facts))

    @property
    def decisions(self) -> dict[ItemPath, OwnerDecision]:
        """This week's owner decisions."""
        parsed, week = self.parsed, self.week

        def find() -> dict[ItemPath, OwnerDecision]:
            found = owner_decisions(self.facts, week, parsed.draft) if week else []
            return {decision.place: decision for decision in found if decision.week == week}

        return self._decisions.get((parsed,), find)

    def quota_lines(self, medium: str) -> list[Line]:
        known = self._quotas.get((self.facts,), dict)
        if medium not in known:
            known[medium] = list(quota_lines(self.facts, self.week, medium)) if self.week else []
        return known[medium]

    # The rows of the panes, and the cursor.

    def rows(self, medium: str) -> list[PaneRow]:
        reading, progress = self.reading, self.progress
        if not (reading and self.draft.is_loaded):
            return []
        rows = self._rows.get((reading, progress), dict)
        if medium not in rows:
            rows[medium] = pane_rows(medium, self.root, reading, progress, self.decisions)
        return rows[medium]

    def all_rows(self) -> list[PaneRow]:
        return [row for medium in self.requirements.labels for row in self.rows(medium)]

    @property
    def row(self) -> PaneRow | None:
        """The row under the cursor."""
        if self.cursor.mode == "read" and not self.cursor.is_on_row:
            return None
        return self.cursor_row(self.cursor.medium)

    @property
    def edited_row(self) -> PaneRow | None:
        """The row that the form is open on, found without the cost of checking the week."""
        known = self.cursor.rows.get(self.cursor.medium)
        return (known and known[0].within(self.root)) or self.row

    def cursor_row(self, medium: str) -> PaneRow | None:
        """The cursor stays on its item as that moves. If it is gone, the cursor stays in place."""
        if not (rows := self.rows(medium)):
            return None
        last, position = self.cursor.rows.get(medium, (rows[0], 0))
        position = min(position, len(rows) - 1)
        if rows[position].key != last.key:
            same = (index for index, row in enumerate(rows) if row.key == last.key)
            position = next(same, position)
        self.cursor.rows[medium] = rows[position], position
        return rows[position]

    def next_place(self, wanted: Callable[[PaneRow], object]) -> ItemPath | None:
        """The place of the next wanted row after the cursor, in any pane."""
        rows, here = self.all_rows(), self.row
        start = rows.index(here) + 1 if here else 0
        return next((row.place for row in rows[start:] + rows[:start] if wanted(row)), None)

    def select(self, place: ItemPath | None) -> bool:
        """Put the cursor on a row. False if there is no such row."""
        if place is None or place.medium not in self.requirements.labels:
            return False
        for position, row in enumerate(self.rows(place.medium)):
            if row.place == place:
                self.cursor.medium, self.cursor.has_moved = place.medium, True
                self.cursor.rows[place.medium] = row, position
                return True
        return False

    @property
    def mechanism_code(self) -> MechanismCode | None:
        """The code behind the Try or the grade under the cursor."""
        return self.reading.code_at(self.row.place) if self.reading and self.row else None

    @property
    def subject(self) -> object:
        """What the keys for yes and no would answer, such as an owner decision or a routine."""
        subject = self.cursor.subject if self.cursor.mode == "read" else None
        if subject is None or isinstance(subject, ItemPath):
            return self.decisions.get(self.row.place) if self.row else None
        return subject

    @property
    def thread(self) -> Thread | None:
        """The thread of comments under the cursor."""
        if isinstance(subject := self.subject, Thread):
            return subject
        return self.reading.threads.get(self.row.place) if self.reading and self.row else None

    def see(self, *places: ItemPath) -> None:
        statements, progress = self.parsed.draft.statements(), self.progress
        for place in places:
            self.seen.see(place, statements, progress)

    # The operator's edits.

    def set_field(self, row: PaneRow, form_field: FormField, text: str) -> None:
        if not form_field.shows(text, row.node):
            root = self.root.set(row.place.to(*form_field.path), form_field.value_of(text))
            self.edit(root, run=(row.key, form_field))

    def follow_rewording(self, row: PaneRow, before: Node) -> None:
        """Mend the links to a Problem whose editing has ended. They undo with its text."""
        if (root := with_links_followed(before, self.root)) is not self.root:
            self.edit(root, run=(row.key, FIELDS[row.section][0]))

    def edit(self, root: Node, run: object = None, undoable: bool = True) -> None:
        if undoable:
            self.edits.note(self.root, root, run)
        else:
            self.edits.end_run()
        self._set_root(root)

    def undo(self, redo: bool) -> bool:
        if root := self.edits.step(self.root, redo):
            self._set_root(root)
        return root is not None

    def _set_root(self, root: Node) -> None:
        before = self.parsed.draft.statements()
        self.draft.document = root
        self.saving.edited_at = time.monotonic()
        self.seen.follow_own_edit(before, self.parsed.draft.statements())

    # Keeping in step with the disk.

    async def sync(self, now: bool = False) -> None:
        """Exchange changes with the disk. `now` waits for no pause and trusts no earlier facts."""
        async with self.saving.lock:
            steps = (self._keep_unsaved, partial(self._take_in, now), partial(self._save, now))
            failures = [await _failure_of(step) for step in steps]
            if any(failures) or not self.draft.is_dirty or self.draft.is_waiting:
                self.saving.failure = next(filter(None, reversed(failures)), None)
        if self.reading and (now or not self.saving.is_typing):
            await self.watch.refresh_slow(self.reading, now)
        if content := self.seen.unsaved():
            with suppress(OSError):  # losing this loses no work
                await asyncio.to_thread(self.seen.save, content)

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

    @property
    def _held_item(self) -> int | None:
        """The uid of an item that is being typed into, and that a merge must therefore keep."""
        row = self.row if self.cursor.mode == "edit" else None
        return row.item.uid if row and row.item else None

    async def _keep_unsaved(self) -> None:
        await asyncio.to_thread(self.draft.keep_unsaved, self.root)
        for unsent in self.unsent.values():
            await asyncio.to_thread(unsent.save)

    async def _take_in(self, now: bool) -> None:
        changed = await asyncio.to_thread(self.draft.reread)
        if now or changed or (self.watch.is_stale and not self.saving.is_typing):
            await self.watch.refresh(self.parsed)
        before, row = self.root, self.recorded_row
        if row and row.id not in self._known_rows:
            self._known_rows.add(row.id)
            self.recorded_elsewhere, self._must_follow_row = row, True
        if row and self._must_follow_row and not self.draft.exists:
            self._follow_row(row)
        if merged := self.draft.take_in(self.resolutions, self._held_item):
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

    def _follow_row(self, row: WeekRow) -> None:
        """Someone else has recorded the week. Only edits that the row lacks stay open."""
        self._must_follow_row = False
        if self.unsent["supersede"].text == row.reason:
            self.unsent["supersede"].keep("")
        if self.parsed.draft.media == row.draft.as_written().media and not self._held_item:
            self._restart()
            return
        if row.reason and self.root.text_at(REASON) == row.reason:
            self.draft.document = self.root.set(REASON, None)  # it has been used
        self.draft.restart()

    def _restart(self) -> None:
        if self.recorded_row:
            self._known_rows.add(self.recorded_row.id)
        self.edits = UndoLog()
        self.draft.reset()

    async def _save(self, now: bool) -> None:
        draft, clock = self.draft, time.monotonic()
        if not draft.is_dirty:
            self.saving.saved_at = clock
        is_overdue = clock - self.saving.saved_at > LONGEST_UNSAVED_SECONDS
        is_due = now or is_overdue or not self.saving.is_typing
        if draft.is_dirty and is_due and not draft.is_waiting:
            root, self.saving.saved_at = self.root, clock
            with suppress(OSError):  # already reported, and the draft may still be writable
                await asyncio.to_thread(draft.keep_unsaved, root)
            if reread := await asyncio.to_thread(draft.write, root):
                draft.written(root, reread)
                await self._keep_unsaved()

    def _starting_root(self) -> Node:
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
