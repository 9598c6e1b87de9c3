"""The bar charts of the HTML report."""

from typing import NamedTuple

from .stats import COUNTED, WeekCounts

_WIDTH, _HEIGHT = 300, 120


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    label: str


class Chart(NamedTuple):
    title: str
    top: int
    bars: list[Bar]
    floor: str  # an SVG path


def chart_of(name: str, weeks: list[WeekCounts]) -> Chart:
    """Weeks stand where they fall in time, so a gap in the ledger is a gap in the chart."""
    floors = [counts.floor[name] for counts in weeks if counts.floor]
    top = max(1, *floors, *(counts.have[name] for counts in weeks))
    first = weeks[0].row.week.monday
    step = _WIDTH / ((weeks[-1].row.week.monday - first).days // 7 + 1)
    bars: list[Bar] = []
    floor_path = ""
    for counts in weeks:
        x, have = step * ((counts.row.week.monday - first).days // 7), counts.have[name]
        against = f"floor {counts.floor[name]}" if counts.floor else "no floor"
        label = f"{counts.row.week}: {have}, {against}"
        bars.append(Bar(x + step * 0.15, step * 0.7, _HEIGHT * have / top, label))
        if counts.floor:
            floor_path += f"M{x:.2f} {_HEIGHT * (1 - counts.floor[name] / top):.2f}h{step:.2f}"
    return Chart(COUNTED[name], top, bars, floor_path)
