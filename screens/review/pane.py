"""The panes: for each medium, its counters above its items."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.containers import Grid, Vertical
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...models.findings import MediumCounters
from ...models.lines import Line, Span, Tone, line_of
from ...models.text import counted
from ...week.check import CheckReport
from ...week.check_report import counter_span
from ..styling import STYLES, LinesView, styled
from .detail import detail_lines
from .layout import LayoutPlan, counter_rows, plan_layout
from .pane_rows import PaneRow
from .session import ReviewSession

# The counters on each line, for each number of lines that a pane gives them.
_ARRANGEMENTS = {
    1: (("keep", "problem", "newTry", "summaryJa"),),
    2: (("keep", "newTry"), ("problem", "summaryJa")),
    3: (("keep", "problem"), ("newTry",), ("summaryJa",)),
}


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


class Pane(Vertical):
    @dataclass
    class Clicked(Message):
        medium: str

    def __init__(self, number: int, medium: str, label: str) -> None:
        super().__init__()
        self.medium, self._heading = medium, f"{number} {label}"
        self.list, self.counters = RowList(), LinesView()
        self._title: Line = []
        self._counter_rows = 2
        self._quotas: Sequence[Line] = ()

    def compose(self) -> ComposeResult:
        yield self.counters
        yield self.list

    def show_counts(self, report: CheckReport, quotas: Sequence[Line], width: int) -> None:
        self._counter_rows = counter_rows(width)
        self.counters.styles.height = self._counter_rows + len(quotas)
        self._quotas = quotas
        self.show_counters(report.counters.get(self.medium, {}))
        if (title := self._title_line(report, width - 6)) != self._title:
            self._title, self.border_title = title, styled(title)

    def show_counters(self, counters: MediumCounters) -> None:
        self.counters.show([*self._counter_lines(counters), *self._quotas], layout=False)

    def _counter_lines(self, counters: MediumCounters) -> list[Line]:
        rows = self._counter_rows

        def cell(name: str) -> Span:
            text, tone = counter_span(counters[name])
            return (text.replace(" ", "", 1) + " ", tone) if rows == 3 else (f"{text:<14} ", tone)

        if not counters:
            return [line_of("not counted", "muted")]
        return [[cell(name) for name in names] for names in _ARRANGEMENTS[rows]]

    def _title_line(self, report: CheckReport, room: int) -> Line:
        if report.validation is None:
            return [(self._heading, "strong")]
        errors = sum(finding.medium == self.medium for finding in report.errors)
        unverified, behind = (
            report.unverified(self.medium),
            report.validation.mechanism_counts.get(self.medium, 0),
        )
        proved = (
            report.counters[self.medium]["newTry"].proved if self.medium in report.counters else 0
        )
        long = [
            f" · {counted(errors, 'error')}",
            f" · {unverified} not verified",
            f" · {counted(behind, 'mechanism')}",
            f" · {proved} proved",
        ]
        short = [f" ✗{errors}", f" ?{unverified}", f" · {behind} mech", long[3]]
        if not unverified:
            long[1] = short[1] = ""
        # From the right, each count takes its short form until all fit.
        forms = [
            *(long[:longs] + short[longs:] for longs in (3, 2, 1, 0)),
            [*short[:2], "", short[3]],
        ]
        fitting = (form for form in forms if cell_len(self._heading + "".join(form)) <= room)
        texts = next(fitting, [*short[:2], "", f" ✓{proved}"])
        tones: tuple[Tone, ...] = ("bad" if errors else "muted", "warn", "muted", "muted")
        heading = set_cell_size(self._heading, max(room - cell_len("".join(texts)), 1)).rstrip()
        return [(heading, "strong"), *zip(texts, tones, strict=True)]

    def on_click(self) -> None:
        self.post_message(self.Clicked(self.medium))


class PaneGrid(Grid):
    def __init__(self, session: ReviewSession) -> None:
        self._session, self._labels = session, session.requirements.labels
        if session.cursor.medium not in self._labels:
            session.cursor.medium = next(iter(self._labels))
        media = enumerate(self._labels.items(), 1)
        self.by_medium = {name: Pane(number, name, label) for number, (name, label) in media}
        super().__init__(*self.by_medium.values(), id="panes")
        self._plan: LayoutPlan | None = None

    @property
    def fits_the_policy(self) -> bool:
        """False once the policy's media have changed, which takes new panes."""
        return list(self._session.requirements.labels.items()) == list(self._labels.items())

    def medium_on_key(self, key: str) -> str | None:
        return {str(number): name for number, name in enumerate(self._labels, 1)}.get(key)

    def show(self, width: int, height: int) -> LayoutPlan:
        """Lay the panes out within that room, fill them, and return the layout."""
        session, cursor = self._session, self._session.cursor
        active = list(self._labels).index(cursor.medium)
        needs_room = cursor.mode in ("edit", "findings")
        has_detail = bool(session.row and any(detail_lines(session, session.row, with_text=False)))
        plan = plan_layout(
            width, height, len(self._labels), active, needs_room, cursor.is_zoomed, has_detail
        )
        if plan != self._plan:
            self._plan = plan
            self.styles.grid_size_columns, self.styles.grid_rows = plan.columns, plan.row_heights
            self.styles.height = sum(plan.row_heights)
        for number, (medium, pane) in enumerate(self.by_medium.items()):
            is_active = medium == cursor.medium
            pane.display = is_active or not cursor.is_zoomed
            pane.set_class(is_active, "-active")
            pane.list.show(session.shown_rows(medium), session.cursor_row(medium), is_active)
            quotas = _fitted(session.quota_lines(medium), plan.quota_rows(number))
            pane.show_counts(session.report, quotas, plan.pane_width)
        return plan


def _fitted(quotas: Sequence[Line], rows: int) -> Sequence[Line]:
    if len(quotas) <= rows or not rows:
        return quotas[:rows]
    *shown, last = quotas[:rows]
    return [*shown, [(f"+{len(quotas) - rows} ", "muted"), *last]]
