"""A pane's list. The selected row wraps to its whole text. Only lines in view are drawn."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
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
        self._is_active = False
        self._selected_lines: list[Line] = []  # of the row under the cursor, wrapped
        self._styles: dict[tuple[Tone, bool], Style] = {}

    def show(self, rows: list[PaneRow], cursor: PaneRow | None, is_active: bool) -> None:
        position = next((index for index, row in enumerate(rows) if row is cursor), 0)
        old_rows, old_cursor = self.rows, (self.position, self._is_active, len(self.rows))
        self.rows, self.position, self._is_active = rows, position, is_active
        old_height = len(self._selected_lines)
        self._wrap_selected()
        if old_cursor != (position, is_active, len(rows)) or old_height != len(
            self._selected_lines
        ):
            self._reveal()
            self.refresh()
            return
        top = self.scroll_offset.y
        for y in range(top, top + self.size.height):
            index, _ = self._row_at(y)
            if index < len(rows) and rows[index].line() != old_rows[index].line():
                self.refresh_line(y)

    def _wrap_selected(self) -> None:
        width = self.scrollable_content_region.width
        lines: list[Line] = [[(" ", ""), *row.line()] for row in self.rows[self.position :][:1]]
        self._selected_lines = _folded(lines[0], width) if lines and self._is_active else lines
        height = len(self.rows) + max(len(self._selected_lines) - 1, 0)
        if height != self.virtual_size.height:
            self.virtual_size = Size(0, height)

    def _row_at(self, y: int) -> tuple[int, int]:
        """The index of the row on a line of the list, and which of that row's lines it is."""
        extra = min(max(y - self.position, 0), max(len(self._selected_lines) - 1, 0))
        return y - extra, extra

    def on_resize(self) -> None:
        self._wrap_selected()
        self._reveal()

    def _reveal(self) -> None:
        if room := self.size.height:
            height = min(len(self._selected_lines), room)
            margin = 1 if room > height + 2 else 0
            around = Region(0, self.position - margin, 1, height + 2 * margin)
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
        (position, part), width = (
            self._row_at(y + self.scroll_offset.y),
            self.scrollable_content_region.width,
        )
        if position >= len(self.rows):
            return Strip.blank(width, self.rich_style)
        is_cursor = self._is_active and position == self.position
        line: Line = [(" ", ""), *self.rows[position].line()]
        if is_cursor:
            line = [(" " if part else "›", "strong"), *self._selected_lines[part][1:]]
        *lead, (text, tone) = line
        room = max(width - sum(cell_len(part) for part, _ in lead), 1)
        if cell_len(text) > room:
            text = set_cell_size(text, room - 1) + "…"
        spans: Line = [*lead, (set_cell_size(text, room), tone)]
        return Strip([Segment(part, self._style(tone, is_cursor)) for part, tone in spans]).crop(
            0, width
        )

    def on_click(self, event: events.Click) -> None:
        position, _ = self._row_at(event.y + self.scroll_offset.y)
        if position < len(self.rows):
            event.stop()
            self.post_message(self.Clicked(self.rows[position], event.chain > 1))


def _folded(line: Line, width: int) -> list[Line]:
    """The row with its text wrapped. What follows the first line hangs under the mark."""
    *lead, (text, tone) = line
    lead_text = " " * sum(cell_len(part) for part, _ in lead)
    if width <= len(lead_text) + 2 or len(lead_text) + cell_len(text) <= width:
        return [line]
    first = Content(text).wrap(width - len(lead_text))[0].plain.rstrip()
    rest = Content(text[len(first) :].lstrip()).wrap(width - 3)
    hanging: list[Line] = [[(" ", ""), ("  ", ""), (part.plain.rstrip(), tone)] for part in rest]
    return [[*lead, (first, tone)], *hanging]
