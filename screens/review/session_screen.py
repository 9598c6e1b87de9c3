"""What a command may ask of the screen that shows a session."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual.message import Message

from ...models.lines import Line, line_of
from ...models.paths import ItemPath
from ..keyed_screen import KeyedScreen
from .form_fields import FormField
from .pane import PaneStack
from .reader import Reader
from .session import Mode, ReviewSession
from .side_panel import SidePanel


class SessionScreen(KeyedScreen[None]):
    @dataclass
    class Replaced(Message):
        """Asks the app to show a new review screen, on this session."""

        session: ReviewSession

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self.session, self.reader = session, Reader(session)
        self.panes, self.side = PaneStack(session), SidePanel(session, self._field_edited)

    def redraw(self) -> None:
        """Bring every widget up to date with the session."""
        raise NotImplementedError

    async def sync(self, now: bool = False) -> None:
        await asyncio.shield(self.session.sync(now))
        if self.session.news:
            self.say(self.session.news.pop())

    def select(self, place: ItemPath | None) -> bool:
        """Put the cursor on a row, which the operator thereby sees."""
        is_there = self.session.select(place)
        if place and is_there:
            self.session.see(place)
        self.redraw()
        return is_there

    def set_mode(self, mode: Mode) -> None:
        self.session.cursor.mode = mode
        self.redraw()
        if mode == "findings":
            self.side.catch_up()
        if mode != "edit":
            self.set_focus(self.side.findings if mode == "findings" else None)

    def confirm_on_row(
        self, title: str, lines: Iterable[Line], verb: str, then: Callable[[], object]
    ) -> None:
        """Confirm a command that acts on the cursor's row. The agent may remove that meanwhile."""
        asked = self.session.row

        def unless_moved() -> object:
            row = self.session.row
            if (row and row.key) == (asked and asked.key):
                return then()
            return self.say("The draft changed meanwhile, so nothing was done.", "warn")

        self.confirm(title, lines, verb, unless_moved)

    async def change(self, edit: Callable[[], object]) -> None:
        """Run a command that changes the draft or opens a field. A recorded week asks first."""
        row = self.session.recorded_row
        if row and self.session.is_as_recorded and self.session.cursor.mode != "edit":
            lines = [
                line_of(f"It was recorded on {row.when}. A change starts a rewrite draft."),
                line_of("The record stands until you record that, with a reason.", "muted"),
            ]
            self.confirm_on_row(f"Change {row.week}, which is recorded?", lines, "Change it", edit)
        else:
            await self.attempt(edit)

    async def open_form(self, form_field: FormField | None = None) -> None:
        if self.session.row:
            cursor = self.session.cursor
            cursor.after_form = "read" if cursor.mode == "read" else "browse"
            cursor.root_before_form = self.session.root
            await self.side.open_form(form_field)
            self.set_mode("edit")

    @property
    def focused_field(self) -> FormField | None:
        return self.side.form and self.side.form.field

    def _field_edited(self, is_prose: bool) -> None:
        """A key of prose changes its pane's counters. The whole week is checked on the tick."""
        medium = self.session.cursor.medium
        if is_prose:
            self.panes.by_medium[medium].show_counters(self.session.counters_while_typing(medium))
        else:
            self.redraw()
