"""The panes: for each medium, its counters above its items."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...models.findings import FLOOR_TITLES, FloorCounter, MediumCounters
from ...models.lines import Line, Span, Tone
from ...models.text import counted, one_line
from ..styling import STYLES, LinesView, without_red
from .detail import detail_lines
from .pane_rows import PaneRow
from .session import ReviewSession

_COUNTER_CELLS = {"keep": 12, "problem": 15, "newTry": 17, "summaryJa": 16}
_ROOMY_FROM = 30  # rows; from there, the text under the panes keeps its room when it is short
_NOTES_FROM = 24  # cells beside the counters; with fewer, a pane's errors are a mark and a number
_FORM_ROWS = 24
_FEWEST_ROWS = 4  # of a list that is worth showing


# A pane's list. The selected row wraps to its whole text. Only lines in view are drawn.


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
        has_moved = old_cursor != (position, is_active, len(rows))
        if has_moved or old_height != len(self._selected_lines):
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
        self._selected_lines = _wrap_row(lines[0], width) if lines and self._is_active else lines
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
        position, part = self._row_at(y + self.scroll_offset.y)
        width = self.scrollable_content_region.width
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


def _wrap_row(line: Line, width: int) -> list[Line]:
    """The row with its text wrapped. What follows the first line hangs under the mark."""
    *lead, (text, tone) = line
    lead_text = " " * sum(cell_len(part) for part, _ in lead)
    if width <= len(lead_text) + 2 or len(lead_text) + cell_len(text) <= width:
        return [line]
    first = Content(text).wrap(width - len(lead_text))[0].plain.rstrip()
    rest = Content(text[len(first) :].lstrip()).wrap(width - 3)
    hanging: list[Line] = [[(" ", ""), ("  ", ""), (part.plain.rstrip(), tone)] for part in rest]
    return [[*lead, (first, tone)], *hanging]


class Pane(Vertical):
    @dataclass
    class Clicked(Message):
        medium: str

    def __init__(self, number: int, medium: str, label: str) -> None:
        super().__init__()
        self.medium, self._number, self._label = medium, number, one_line(label)
        self.list, self._heading, self.quotas = RowList(), LinesView(id="heading"), LinesView()
        self._width = self._errors = self._unverified = 0

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.quotas, self.list)

    def show_heading(self, session: ReviewSession, width: int) -> None:
        self._width, self._unverified = width, session.report.unverified(self.medium)
        errors = session.verdict.repairs if session.verdict else ()
        self._errors = sum(error.medium == self.medium for error in errors)
        self.show_counters(session.counters.get(self.medium, {}))

    def show_counters(self, counters: MediumCounters) -> None:
        """They stand in the same columns in every pane, and the title gives way to them."""
        spans = [span for counter in counters.values() for span in _counter_spans(counter)]
        room = self._width - 3 - sum(len(text) for text, _ in spans)
        errors, unverified = self._errors, self._unverified
        note = f"  {counted(errors, 'error')}" * bool(errors)
        note += f"  {unverified} not verified" * bool(unverified)
        if max(cell_len(self._label + note), _NOTES_FROM) >= room:
            note = f" ✗{errors}" * bool(errors) + f" ?{unverified}" * bool(unverified)
        label = set_cell_size(self._label, max(room - len(note) - 1, 1)).rstrip()
        notes: Span = (note.ljust(room - cell_len(label)), "bad" if errors else "warn")
        line: Line = [(f"{self._number} ", "muted"), (label, "strong"), notes, *spans]
        self._heading.show([line], layout=False)

    def on_click(self) -> None:
        self.post_message(self.Clicked(self.medium))


def _counter_spans(counter: FloorCounter) -> Line:
    """A floor is named only until it is passed. The mark says what the colour says."""
    need = f"/{counter.need}" if counter.have <= counter.need else ""
    text = f" {FLOOR_TITLES[counter.name]} {counter.have}{need} "
    text = text.ljust(_COUNTER_CELLS[counter.name] - 1)
    if counter.met:
        return [("✓", "good"), (text, "muted")]
    return [(f"✗{text}", "bad")] if counter.is_short else [(f"…{text}", "muted")]


class PaneStack(Vertical):
    """One pane above the other, so that an item has the whole width."""

    def __init__(self, session: ReviewSession) -> None:
        self._session, self._labels = session, session.requirements.labels
        if session.cursor.medium not in self._labels:
            session.cursor.medium = next(iter(self._labels))
        media = enumerate(self._labels.items(), 1)
        self.by_medium = {name: Pane(number, name, label) for number, (name, label) in media}
        super().__init__(*self.by_medium.values(), id="panes")

    @property
    def fits_the_policy(self) -> bool:
        """False once the policy's media have changed, which takes new panes."""
        return list(self._session.requirements.labels.items()) == list(self._labels.items())

    def medium_on_key(self, key: str) -> str | None:
        return {str(number): name for number, name in enumerate(self._labels, 1)}.get(key)

    def show(self, width: int, height: int, is_wide: bool) -> None:
        """The pane with the cursor gets two shares of the rows, or all if they are few."""
        session, cursor, count = self._session, self._session.cursor, len(self._labels)
        rows = max(height - count, 0)
        if not is_wide:
            rows -= self._rows_below(rows)
        share = rows // (count + 1)
        if share < _FEWEST_ROWS or cursor.is_zoomed:
            share = 0
        for medium, pane in self.by_medium.items():
            is_active = medium == cursor.medium
            own = rows - share * (count - 1) if is_active else share
            pane.styles.height = own + 1
            pane.set_class(is_active, "-active")
            pane.set_class(bool(share), "-spaced")
            pane.show_heading(session, width)
            quotas = _fit_quotas(session.quota_lines(medium), own // 3)
            pane.quotas.show(map(without_red, quotas))  # a short one keeps no week out
            pane.quotas.display = bool(quotas)
            pane.list.show(session.rows(medium), session.cursor_row(medium), is_active)

    def _rows_below(self, rows: int) -> int:
        """What the form, the findings or the chosen row's text need under the panes."""
        session = self._session
        if session.cursor.mode != "browse":
            return min(rows, _FORM_ROWS)
        if rows >= _ROOMY_FROM:
            return rows // 3
        has_detail = session.row and any(detail_lines(session, session.row, with_text=False))
        return rows // 2 if has_detail else 0


def _fit_quotas(quotas: Sequence[Line], rows: int) -> Sequence[Line]:
    if len(quotas) <= rows or not rows:
        return quotas[:rows]
    *shown, last = quotas[:rows]
    return [*shown, [(f"+{len(quotas) - rows} ", "muted"), *last]]
