"""Whether a figure moved sharply against its own recent weeks, in either direction."""

import math
from datetime import date
from itertools import pairwise
from statistics import mean, median
from typing import NamedTuple

from ..models.measures import Figure
from ..models.series import Number

_FEWEST_WEEKS = 3
_LEAST_SHARE = 0.3
_TIMES_THE_NOISE = 6
_TIMES_CHANCE = 2.5


class SharpMove(NamedTuple):
    before: Number  # in the latest earlier week that has a figure
    now: Number


def sharp_move(figure: Figure) -> SharpMove | None:
    """The move of a week that has ended, if it is too large to be the measure's ordinary noise.

    A sum or an average needs three earlier weeks that are not zero, or each rare sale would be
    news. Where the data covers only part of the week, a count or a sum must also have moved
    sharply at the rate of those days, so that an export which is not yet whole is no fall.
    """
    earlier = [value for value in figure.history[:-1] if value is not None]
    aggregate = figure.definition.aggregate.lower() if figure.definition else ""
    is_count = aggregate.startswith("count") and "/" not in aggregate
    baseline = [value for value in earlier if value or is_count]
    if figure.value is None or len(baseline) < _FEWEST_WEEKS:
        return None
    whole_week = figure.value
    if aggregate.startswith(("count", "sum")) and "/" not in aggregate:
        whole_week *= 7 / _days_covered(figure)
    directions = {_direction(value, earlier, is_count) for value in (figure.value, whole_week)}
    return SharpMove(earlier[-1], figure.value) if directions in ({1}, {-1}) else None


def _days_covered(figure: Figure) -> int:
    first = date.fromisoformat(figure.data_begins).weekday() if figure.data_begins else 0
    last = date.fromisoformat(figure.data_ends).weekday() if figure.data_ends else 6
    return max(last - first + 1, 1)


def _direction(value: float, earlier: list[Number], is_count: bool) -> int:
    """Give 1 for a sharp rise, -1 for a sharp fall, and otherwise 0.

    The value must differ by 30% of the larger one from the week before, from the median of the
    last three weeks, and from the forecast: neither a return to normal nor steady growth is news.
    It must also lie far outside the noise, so that a measure that always swings is quiet. A count
    must move by more than chance explains, which is about the square root of the two counts' sum.
    """
    step = value - earlier[-1]
    direction = 1 if step > 0 else -1
    noise, expected = _forecast(earlier)
    for level in (earlier[-1], median(earlier[-_FEWEST_WEEKS:]), expected):
        if (value - level) * direction <= _LEAST_SHARE * max(abs(value), abs(level)):
            return 0
    if (value - expected) * direction <= _TIMES_THE_NOISE * noise:
        return 0
    if is_count and abs(step) <= _TIMES_CHANCE * math.sqrt(abs(value + earlier[-1])):
        return 0
    return direction


def _forecast(earlier: list[Number]) -> tuple[float, float]:
    """Give the noise and the next value, by a level or a steady step, whichever fits best."""
    steps = [later - former for former, later in pairwise(earlier)]
    return min((_noise(earlier), median(earlier)), (_noise(steps), earlier[-1] + median(steps)))


def _noise(values: list[Number]) -> float:
    """The mean distance from the median. The largest is left out, as one odd week hides all."""
    middle = median(values)
    distances = sorted(abs(value - middle) for value in values)
    return mean(distances[:-1] if len(distances) > _FEWEST_WEEKS + 1 else distances)
