"""A pane's list. It draws only the lines in view that changed, so its length costs nothing."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...reports.lines import Line, Tone
from ..styling import STYLES
from .pane_rows import PaneRow


class RowList(ScrollView, can_focus=False):
    COMPONENT_CLASSES = {"row-list--cursor"}

    @dataclass
    class Clicked(Message):
        row: PaneRow
        is_double: bool

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[PaneRow] = []
        self.position = 0
        self._cursor: int | None = None  # where it is drawn
        self._styles: dict[tuple[Tone, bool], Style] = {}

    def show(self, rows: list[PaneRow], cursor: PaneRow | None, is_active: bool) -> None:
        old_rows, old_position, old_cursor = self.rows, self.position, self._cursor
        self.position = next((index for index, row in enumerate(rows) if row is cursor), 0)
        self.rows, self._cursor = rows, self.position if is_active else None
        if len(rows) != len(old_rows):
            self.virtual_size = Size(0, len(rows))
            self.refresh()
        else:
            moved = (old_cursor, self._cursor) if old_cursor != self._cursor else ()
            for position in range(self.scroll_offset.y, len(rows))[: self.size.height]:
                if position in moved or rows[position] != old_rows[position]:
                    self.refresh_line(position)
        if (self.position, len(rows)) != (old_position, len(old_rows)):
            self._reveal()

    def on_resize(self) -> None:
        self._reveal()

    def _reveal(self) -> None:
        if self.size.height:
            margin = 1 if self.size.height > 3 else 0
            around = Region(0, self.position - margin, 1, 1 + 2 * margin)
            self.scroll_to_region(around, animate=False, force=True, immediate=True, x_axis=False)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()

    def _style(self, tone: Tone, is_cursor: bool) -> Style:
        if (tone, is_cursor) not in self._styles:
            base = self.get_visual_style("row-list--cursor") if is_cursor else self.visual_style
            self._styles[tone, is_cursor] = (base + self._get_style(STYLES[tone])).rich_style
        return self._styles[tone, is_cursor]

    def render_line(self, y: int) -> Strip:
        position, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if position >= len(self.rows):
            return Strip.blank(width, self.rich_style)
        is_cursor = position == self._cursor
        line: Line = [("›" if is_cursor else " ", "strong"), *self.rows[position].line()]
        *lead, (text, tone) = line
        room = max(width - sum(cell_len(part) for part, _ in lead), 1)
        if cell_len(text) > room:
            text = set_cell_size(text, room - 1) + "…"
        spans: Line = [*lead, (set_cell_size(text, room), tone)]
        return Strip([Segment(part, self._style(tone, is_cursor)) for part, tone in spans]).crop(
            0, width
        )

    def on_click(self, event: events.Click) -> None:
        if (position := event.y + self.scroll_offset.y) < len(self.rows):
            event.stop()
            self.post_message(self.Clicked(self.rows[position], event.chain > 1))
