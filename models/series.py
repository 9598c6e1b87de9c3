"""What counting a measure gives: its totals for every week, or the rows behind one.

These come from the process that counts, which does without pydantic.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple, Protocol

from .week import Week

Number = float | int


def plain_number(number: float) -> Number:
    """A whole number as an integer, and any other without the noise of binary sums."""
    rounded = number if float(number).is_integer() else float(f"{number:.12g}")
    return int(rounded) if float(rounded).is_integer() and abs(rounded) < 2**63 else rounded


class WeekTotals(NamedTuple):
    value: Number | None = None
    of: Number | None = None
    doubt: str = ""  # why the value is unknown


class MeasureSource(Protocol):
    """What a measure says of the weeks that its rows do not reach."""

    source: str
    time: str
    complete: bool


class Series(NamedTuple):
    """A measure's result for every week."""

    weeks: Mapping[str, WeekTotals] = {}
    otherwise: WeekTotals = WeekTotals()  # of a week with no row, or of a stock
    spans: Sequence[tuple[date, date]] = ()  # the first and the last day of each file
    untimed: int = 0  # rows that belong to no week
    cut: str = ""  # why rows may be missing beyond the spans, as from one page of a reply
    files: Sequence[str] = ()
    digest: str = ""
    failure: str = ""  # why no week has a figure

    @property
    def first_day(self) -> date | None:
        return min((first for first, _ in self.spans), default=None)

    @property
    def last_day(self) -> date | None:
        return max((last for _, last in self.spans), default=None)

    def totals(self, measure: MeasureSource, week: Week) -> WeekTotals:
        if str(week) in self.weeks:
            return self.weeks[str(week)]
        is_spanned = any(first < week.monday < last for first, last in self.spans)
        if self.cut and not is_spanned:
            return WeekTotals(doubt=self.cut)
        if is_spanned or measure.complete or not measure.time:
            return self.otherwise
        return WeekTotals(
            doubt=f"{measure.source} {self._absence(week)}. Export it again, or give the "
            "measure `complete: true` if the project writes it as things happen"
        )

    def _absence(self, week: Week) -> str:
        if self.last_day is None:
            return "is empty: it has no row with a time"
        if self.last_day < week.monday:
            return f"ends on {self.last_day}, before {week}"
        if (first_day := min(self.spans)[0]) > week.monday:
            return f"begins on {first_day}, after {week}"
        return f"has no file that reaches into {week}"

    def reworded(self, reword: Callable[[str], str]) -> "Series":
        """With each cause of an unknown figure put another way."""
        weeks = {week: old._replace(doubt=reword(old.doubt)) for week, old in self.weeks.items()}
        return self._replace(weeks=weeks, failure=reword(self.failure))

    @property
    def untimed_remark(self) -> str:
        if self.untimed == 1:
            return "1 row has no usable time, and is in no week"
        if self.untimed:
            return f"{self.untimed:,} rows have no usable time, and are in no week"
        return ""


class RowSample(NamedTuple):
    """The first of the rows that a figure counts, as the files have them, and what the rest are."""

    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str | None]] = ()
    total: int = 0
    not_matching: int = 0  # in the week, but not by `of` or `where`
    in_other_weeks: int = 0
    left_out: int = 0
    reasons: Sequence[tuple[str, str]] = ()  # the place of each of the first of those, and why
    digest: str = ""
    failure: str = ""
