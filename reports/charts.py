"""The reports' charts: a figure week by week, with each Try marked where it began."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..ledgers.weeks import WeekRow
from ..measures.report import judgement_mark
from ..models.lines import Line, Span, spaced
from ..models.measured import Measured, NamedFigure, Promise
from ..models.measures import Measure, spelt
from ..models.series import Number
from ..models.text import one_line
from ..models.week import Week

_TEXT_CELLS = 24

Values = Mapping[Week, Number | None]  # None: unknown


class Bar(NamedTuple):
    """One week's bar. Its sizes are percentages of the chart's, from the top left."""

    week: Week
    value: Number | None
    left: float
    top: float
    height: float

    @property
    def figure(self) -> str:
        return "?" if self.value is None else spelt(self.value)

    @property
    def as_text(self) -> str:
        cell = "░" if self.value and self.value < 0 else "█"
        return cell * round(self.height * _TEXT_CELLS / 100)


class TryMarker(NamedTuple):
    """The Try items of one week. They begin as that week ends."""

    number: int
    week: Week
    left: float
    tries: list[Line]


class Chart(NamedTuple):
    title: str
    bars: list[Bar]
    markers: list[TryMarker]
    zero: float  # how far down the axis is

    @property
    def step(self) -> float:
        return 100 / len(self.bars)

    @property
    def highest(self) -> Bar:
        return min(reversed(self.bars), key=lambda bar: bar.top)

    def text_lines(self) -> list[str]:
        width = max(len(bar.figure) for bar in self.bars)
        markers = {marker.week: marker.number for marker in self.markers}
        lines: list[str] = []
        for bar in self.bars:
            lines.append(f"{bar.week}  {bar.figure:>{width}}  {bar.as_text}".rstrip())
            if bar.week in markers:
                lines.append(f"{'┄' * (len(str(bar.week)) + width + 2)}  ({markers[bar.week]})")
        return lines


def bar_chart(title: str, values: Values, tries: Mapping[Week, list[Line]] | None = None) -> Chart:
    """Weeks stand where they fall in time, so a week that is missing leaves a gap."""
    first = min(values)
    weeks = [first + number for number in range((max(values).monday - first.monday).days // 7 + 1)]
    known = [0, *(value for value in values.values() if value is not None)]
    highest = max(known) if any(known) else 1
    scale, step = 100 / (highest - min(known)), 100 / len(weeks)
    bars: list[Bar] = []
    markers: list[TryMarker] = []
    for number, week in enumerate(weeks):
        value = values.get(week)
        top = (highest - max(value or 0, 0)) * scale
        bars.append(Bar(week, value, number * step, top, abs(value or 0) * scale))
        if tries and week in tries:
            markers.append(TryMarker(len(markers) + 1, week, (number + 1) * step, tries[week]))
    return Chart(title, bars, markers, highest * scale)


def recent_values(named: NamedFigure) -> Values:
    """The weeks that lead up to a figure. A stock has none."""
    history = named.figure.history
    return {named.week - back: value for back, value in enumerate(reversed(history))}


def measure_charts(
    figures: Iterable[NamedFigure],
    rows: Sequence[WeekRow],
    measured: Measured,
    is_long: bool,
) -> list[Chart]:
    """`rows` are the winning ones up to the figures' week. A long chart spans them all."""
    recorded = _recorded_values(rows) if is_long else {}
    charts: list[Chart] = []
    for named in figures:
        values, definition = dict(recent_values(named)), named.figure.definition
        if is_long and values and definition:
            values = _counted_values(definition, rows, measured) | values
            values |= recorded.get(definition, {})
        if known := [week for week, value in values.items() if value is not None]:
            values = {week: value for week, value in values.items() if week >= min(known)}
            charts.append(bar_chart(named.label or named.name, values, _tries(named.name, rows)))
    return charts


def _counted_values(
    definition: Measure, rows: Sequence[WeekRow], measured: Measured
) -> dict[Week, Number | None]:
    series, week = measured.series.get(definition), rows[0].week
    values: dict[Week, Number | None] = {}
    while series and not series.failure and week <= rows[-1].week:
        values[week] = series.totals(definition, week).value
        week += 1
    return values


def _recorded_values(rows: Sequence[WeekRow]) -> dict[Measure, dict[Week, Number]]:
    """What a week recorded stands, also after an export has moved on."""
    recorded: dict[Measure, dict[Week, Number]] = {}
    for row in rows:
        for _, item in row.draft.items():
            figure = item.figure
            if figure and figure.definition and figure.value is not None:
                recorded.setdefault(figure.definition, {})[row.week] = figure.value
    return recorded


def _tries(measure: str, rows: Sequence[WeekRow]) -> dict[Week, list[Line]]:
    """Each Try that promised something of the measure, under the week that first had it."""
    first: dict[object, tuple[Week, Promise]] = {}
    for row in rows:
        for promise in row.promises:
            if promise.expect.measure == measure:
                first.setdefault(promise.try_key, (row.week, promise))
    judged = {found.promise.key: found for found in rows[-1].body.judged}
    tries: dict[Week, list[Line]] = {}
    for week, promise in first.values():
        outcome = judgement_mark([judged[promise.key]] if promise.key in judged else [])
        bounds: Span = (f"promised {promise.expect.bounds}", "muted")
        tries.setdefault(week, []).append([(one_line(promise.text), ""), *spaced(bounds, outcome)])
    return tries
