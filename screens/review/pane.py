"""One medium: its counters above its items."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message

from ...gates.week.check import Report
from ...models.counters import Counter
from ...models.text import counted
from ...reports.lines import Line, Span, Tone, counter_span, line_of
from ..text import styled
from ..widgets.lines_view import LinesView
from .layout import counter_rows
from .row_list import RowList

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

    def compose(self) -> ComposeResult:
        yield self.counters
        yield self.list

    def show_counts(self, report: Report, width: int) -> None:
        self._counter_rows = counter_rows(width)
        self.counters.styles.height = self._counter_rows
        self.show_counters(report.counters.get(self.medium, {}))
        if (title := self._title_line(report, width - 6)) != self._title:
            self._title, self.border_title = title, styled(title)

    def show_counters(self, counters: dict[str, Counter]) -> None:
        rows = self._counter_rows

        def cell(name: str) -> Span:
            text, tone = counter_span(counters[name])
            return (text.replace(" ", "", 1) + " ", tone) if rows == 3 else (f"{text:<14} ", tone)

        lines = ([cell(name) for name in names] for names in _ARRANGEMENTS[rows])
        self.counters.show(lines if counters else [line_of("not counted", "muted")], layout=False)

    def _title_line(self, report: Report, room: int) -> Line:
        if report.case is None:
            return [(self._heading, "strong")]
        errors = sum(finding.medium == self.medium for finding in report.errors)
        unverified, behind = (
            report.unverified(self.medium),
            report.case.mechanisms.get(self.medium, 0),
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
        fitting = (one for one in forms if cell_len(self._heading + "".join(one)) <= room)
        texts = next(fitting, [*short[:2], "", f" ✓{proved}"])
        tones: tuple[Tone, ...] = ("bad" if errors else "muted", "warn", "muted", "muted")
        heading = set_cell_size(self._heading, max(room - cell_len("".join(texts)), 1)).rstrip()
        return [(heading, "strong"), *zip(texts, tones, strict=True)]

    def on_click(self) -> None:
        self.post_message(self.Clicked(self.medium))
