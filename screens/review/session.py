"""The review's state: the open week, the cursor and what the operator has seen. No widgets."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...authority.operator import Operator
from ...authority.report import OperatorAction, unacknowledged
from ...documents.tree import Node
from ...ledgers.enrolled_key import KeyStanding, key_standing
from ...ledgers.facts import Facts
from ...ledgers.workspace import Workspace
from ...measures.report import quota_lines
from ...mechanisms.audit.code import MechanismCode
from ...models.lines import Line
from ...models.paths import ItemPath
from ...models.week import Week
from ...reports.week_reading import WeekReading
from ...week.answers import OwnerDecision, owner_decisions
from ...week.seen_items import Progress, SeenItems
from ...week.threads import Thread
from .form_fields import FormField
from .open_week import PAUSE_SECONDS, Latest, OpenWeek
from .pane_rows import PaneRow, pane_rows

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


class ReviewSession(OpenWeek):
    def __init__(
        self, workspace: Workspace, facts: Facts, week: Week | None, path: Path | None = None
    ) -> None:
        super().__init__(workspace, facts, week, path)
        self.operator = Operator(workspace, "tui")
        self.seen = SeenItems(workspace, self.key)
        self.hidden_notices: list[Line] = []
        self.is_to_prove = True  # until the proofs that were due on opening have been started
        self.proving: tuple[int, int] | None = None  # how many are done, of how many
        self.cursor = Cursor(next(iter(self.requirements.labels)))
        self._reading, self._progress = Latest[WeekReading](), Latest[Progress]()
        self._key_standing = Latest[KeyStanding]()
        self._decisions = Latest[dict[ItemPath, OwnerDecision]]()
        self._unacknowledged = Latest[list[OperatorAction]]()
        self._quotas = Latest[dict[str, list[Line]]]()
        self._rows = Latest[dict[str, list[PaneRow]]]()

    @property
    def held_item(self) -> int | None:
        row = self.row if self.cursor.mode == "edit" else None
        return row.item.uid if row and row.item else None

    async def sync(self, now: bool = False) -> None:
        await super().sync(now)
        is_typing = time.monotonic() - self.saving.edited_at < PAUSE_SECONDS
        if self.reading and (now or not is_typing):
            await self.watch.refresh_slow(self.reading, now)
        if content := self.seen.unsaved():
            with suppress(OSError):  # losing this loses no work
                await asyncio.to_thread(self.seen.save, content)

    def _become(self, root: Node) -> None:
        before = self.parsed.draft.statements()
        super()._become(root)
        self.seen.follow_own_edit(before, self.parsed.draft.statements())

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
    def mechanism_code(self) -> MechanismCode | None:
        """The code behind the Try or the grade under the cursor."""
        return self.reading.code_at(self.row.place) if self.reading and self.row else None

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

    @property
    def subject(self) -> object:
        """What a yes or a no is about."""
        subject = self.cursor.subject if self.cursor.mode == "read" else None
        if subject is None or isinstance(subject, ItemPath):
            return self.decisions.get(self.row.place) if self.row else None
        return subject

    @property
    def thread(self) -> Thread | None:
        """The one under the cursor."""
        if isinstance(subject := self.subject, Thread):
            return subject
        return self.reading.threads.get(self.row.place) if self.reading and self.row else None

    def quota_lines(self, medium: str) -> list[Line]:
        known = self._quotas.get((self.facts,), dict)
        if medium not in known:
            known[medium] = list(quota_lines(self.facts, self.week, medium)) if self.week else []
        return known[medium]

    def see(self, *places: ItemPath) -> None:
        statements, progress = self.parsed.draft.statements(), self.progress
        for place in places:
            self.seen.see(place, statements, progress)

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
        """The same while the form is open, without the cost of checking the week."""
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
        """Of the next such row after the cursor, in any pane."""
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

    def set_field(self, row: PaneRow, form_field: FormField, text: str) -> None:
        if not form_field.shows(text, row.node):
            root = self.root.set(row.place.to(*form_field.path), form_field.value_of(text))
            self.edit(root, run=(row.key, form_field))
