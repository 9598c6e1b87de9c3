"""The review's state: the open week, the cursor and what the operator has seen. No widgets."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...gates.operator.authority import Operator
from ...gates.week.check import CheckReport
from ...ledgers.facts import Facts
from ...ledgers.workspace import Workspace
from ...models.paths import ItemPath
from ...models.week import Week
from .briefing import Briefing
from .form_fields import FormField
from .open_week import OpenWeek
from .pane_rows import PaneRow, pane_rows
from .seen_items import SeenItems

Mode = Literal["browse", "edit", "findings"]


class Cursor(Struct):
    medium: str
    mode: Mode = "browse"
    is_zoomed: bool = False
    only_findings: bool = False
    rows: dict[str, tuple[PaneRow, int]] = {}  # in each medium: its row, and where that last was


class ReviewSession(OpenWeek):
    def __init__(
        self,
        workspace: Workspace,
        facts: Facts,
        week: Week | None,
        path: Path | None = None,
        is_first: bool = True,
    ) -> None:
        """`is_first`: the app has just started, so the briefing is shown."""
        super().__init__(workspace, facts, week, path)
        self.operator = Operator(workspace, "tui")
        self.seen = SeenItems(workspace, self.key)
        self.briefing = Briefing(workspace, facts, is_first, self.draft.was_recovered)
        self.cursor = Cursor(next(iter(self.requirements.labels)))
        self._rows: dict[str, list[PaneRow]] = {}
        self._rows_of_report: CheckReport | None = None

    @property
    def held_item(self) -> int | None:
        row = self.row if self.cursor.mode == "edit" else None
        return row.item.uid if row and row.item else None

    async def sync(self, now: bool = False) -> None:
        await super().sync(now)
        with suppress(OSError):  # losing this loses no work
            await asyncio.to_thread(self.seen.save, self.root)

    def rows(self, medium: str) -> list[PaneRow]:
        if not self.draft.is_loaded:
            return []
        if self._rows_of_report is not (report := self.report):
            self._rows, self._rows_of_report = {}, report
        if medium not in self._rows:
            self._rows[medium] = pane_rows(
                medium, self.root, report.findings, self.seen, self.watch
            )
        return self._rows[medium]

    def all_rows(self) -> list[PaneRow]:
        return [row for medium in self.requirements.labels for row in self.rows(medium)]

    def shown_rows(self, medium: str) -> list[PaneRow]:
        """With the filter on, those that have a finding, and the cursor's."""
        rows = self.rows(medium)
        if not self.cursor.only_findings:
            return rows
        return [row for row in rows if row.severity or row is self.row]

    @property
    def row(self) -> PaneRow | None:
        """The row under the cursor."""
        return self.cursor_row(self.cursor.medium)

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

    def select(self, place: ItemPath | None) -> bool:
        """Put the cursor on a row, which marks it as seen. False if there is no such row."""
        if place is None or place.medium not in self.requirements.labels:
            return False
        for position, row in enumerate(self.rows(place.medium)):
            if row.place == place:
                self.cursor.medium = place.medium
                self.cursor.rows[place.medium] = row, position
                self._see(row)
                return True
        return False

    def set_field(self, row: PaneRow, form_field: FormField, text: str) -> None:
        if form_field.shows(text, row.node):
            return
        root = self.root.set(row.place.to(*form_field.path), form_field.value_of(text))
        self.edit(root, run=(row.key, form_field))
        self._see(row.within(root))

    def _see(self, row: PaneRow | None) -> None:
        if row and row.item:
            self.seen.see(row.place.medium, row.item)
            self._rows.pop(row.place.medium, None)
