"""Trends: each measure week by week, with the Try items aimed at it, then counts of items."""

from collections.abc import Iterator
from functools import partial

from ..models.lines import BLANK, Line, indented, line_of
from ..models.measured import NamedFigure
from ..reports.brief import brief_of
from ..reports.charts import bar_chart, measure_charts, recent_values
from ..reports.stats import Stats, stats_lines
from ..reports.week_reading import WeekReading
from .browser import Browser, BrowserEntry


class TrendsScreen(Browser[None]):
    def __init__(self, reading: WeekReading | None, stats: Stats) -> None:
        super().__init__("Trends")
        self._reading, self._stats = reading, stats

    def on_mount(self) -> None:
        entries: list[BrowserEntry] = []
        if (reading := self._reading) and (brief := brief_of(reading)):
            entries += (
                BrowserEntry(entry.line, partial(_chart_lines, reading, entry.subject))
                for entry in brief[0].entries
                if isinstance(entry.subject, NamedFigure)
            )
        if not entries:
            hint = "No measure is defined. `retro measure example` shows how to add one."
            entries.append(BrowserEntry(line_of(hint, "muted")))
        counts = BrowserEntry(
            line_of("The retrospectives, counted"), partial(stats_lines, self._stats)
        )
        self.show([*entries, BrowserEntry(BLANK), counts])


def _chart_lines(reading: WeekReading, named: NamedFigure) -> Iterator[Line]:
    """The latest week first. A Try stands above the week that made it, where it began."""
    yield line_of(named.label or named.name, "strong")
    rows = [row for row in reading.validation.facts.weeks.winners() if row.week <= named.week]
    charts = measure_charts([named], rows, reading.validation.data.measured, True) if rows else []
    if not (charts or recent_values(named)):
        yield line_of(f"{named.figure.numbers} today. It has no history.", "muted")
        return
    chart = charts[0] if charts else bar_chart("", recent_values(named))
    tries = {marker.week: marker.tries for marker in chart.markers}
    width = max(len(bar.figure) for bar in chart.bars)
    for bar in reversed(chart.bars):
        yield from indented(([("↑ Try: ", "muted"), *line] for line in tries.get(bar.week, ())), 10)
        figure = f"  {bar.figure:>{width}}  "
        yield [(str(bar.week), "muted"), (figure, ""), (bar.as_text.replace("█", "▇"), "accent")]
