"""A pane's list. It draws only the lines in view, so its length costs nothing."""

from dataclasses import dataclass

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from ..text import styled
from .outline import Row


class RowList(ScrollView, can_focus=False):
    COMPONENT_CLASSES = {"row-list--cursor"}

    @dataclass
    class Clicked(Message):
        row: Row
        is_double: bool

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.position = 0
        self._is_active = False

    @property
    def current(self) -> Row | None:
        return self.rows[self.position] if self.rows else None

    def show(self, rows: list[Row], is_active: bool, cursor: Row | None = None) -> None:
        """Take new rows, and keep the cursor on its item, or else where that item was."""
        if (rows, is_active) == (self.rows, self._is_active) and cursor is None:
            return
        cursor = cursor or self.current
        key = cursor and cursor.key
        fallback = max(0, min(self.position, len(rows) - 1))
        position = next((i for i, row in enumerate(rows) if row.key == key), fallback)
        has_moved = (position, len(rows)) != (self.position, len(self.rows))
        self.rows, self.position, self._is_active = rows, position, is_active
        self.virtual_size = Size(0, len(rows))
        if has_moved:
            self._reveal()
        self.refresh()

    def on_resize(self) -> None:
        self._reveal()

    def _reveal(self) -> None:
        margin = 1 if self.size.height > 3 else 0
        around = Region(0, self.position - margin, 1, 1 + 2 * margin)
        self.scroll_to_region(around, animate=False, force=True, immediate=True, x_axis=False)

    def render_line(self, y: int) -> Strip:
        position, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if position >= len(self.rows):
            return Strip.blank(width, self.rich_style)
        is_cursor = self._is_active and position == self.position
        line = styled([("›" if is_cursor else " ", "strong"), *self.rows[position].line()])
        style = self.get_visual_style("row-list--cursor") if is_cursor else self.visual_style
        fitted = line.truncate(width, ellipsis=True, pad=True)
        return Visual.to_strips(self, fitted, width, 1, style, apply_selection=False)[0]

    def on_click(self, event: events.Click) -> None:
        if (position := event.y + self.scroll_offset.y) < len(self.rows):
            event.stop()
            self.post_message(self.Clicked(self.rows[position], event.chain > 1))
