"""What counting a measure gives: its totals for every week, or the rows behind one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .measures import HISTORY_WEEKS, Figure, Measure, Number
from .week import Week


class WeekTotals(NamedTuple):
    value: Number | None = None
    of: Number | None = None
    rows: int = 0  # behind the value


@dataclass(frozen=True)
class Series:
    """A measure's result for every week."""

    weeks: dict[str, WeekTotals] = field(default_factory=dict[str, WeekTotals])
    otherwise: WeekTotals = field(
        default_factory=WeekTotals
    )  # of a week with no row, or of a stock
    latest_week: str = ""  # in which the files have any row
    untimed: int = 0  # rows that belong to no week
    files: Sequence[str] = ()
    digest: str = ""
    failure: str = ""

    def totals(self, week: Week) -> WeekTotals:
        return self.weeks.get(str(week), self.otherwise)

    def figure(self, definition: Measure, week: Week) -> Figure:
        if self.failure:
            return Figure(detail=self.failure, definition=definition)
        totals = self.totals(week)
        span = 0 if definition.is_stock else HISTORY_WEEKS
        history = [self.totals(week - back).value for back in reversed(range(span))]
        detail = "; ".join(self._remarks(definition, week))
        return Figure(
            value=totals.value,
            of=totals.of,
            detail=detail,
            history=history,
            definition=definition,
            digest=self.digest,
        )

    def _remarks(self, definition: Measure, week: Week) -> list[str]:
        remarks: list[str] = []
        if self.totals(week).value is None:
            remarks.append(f"no row gives {definition.aggregate} a value")
        if self.untimed == 1:
            remarks.append("1 row has no usable time, and is in no week")
        elif self.untimed:
            remarks.append(f"{self.untimed:,} rows have no usable time, and are in no week")
        if self.latest_week and self.latest_week < str(week):
            remarks.append(f"the data ends in {self.latest_week}")
        return remarks


class RowSample(NamedTuple):
    """The first of the rows that a figure counts, as the files have them."""

    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str | None]] = ()
    total: int = 0
    digest: str = ""
    failure: str = ""
