"""The panes: for each medium, its counters above its items."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.containers import Grid, Vertical
from textual.message import Message

from ...gates.week.check import CheckReport
from ...models.counters import MediumCounters
from ...models.text import counted
from ...reports.check_report import counter_span
from ...reports.lines import Line, Span, Tone, line_of
from ..styling import styled
from ..widgets.lines_view import LinesView
from .detail import detail_lines
from .layout import LayoutPlan, counter_rows, plan_layout
from .row_list import RowList
from .session import ReviewSession

# The counters on each line, for each number of lines that a pane gives them.
_ARRANGEMENTS = {
    1: (("keep", "problem", "newTry", "summaryJa"),),
    2: (("keep", "newTry"), ("problem", "summaryJa")),
    3: (("keep", "problem"), ("newTry",), ("summaryJa",)),
}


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
