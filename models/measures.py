"""A measure, a week's figure, and what a Try expects of one."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, SerializeAsAny

from .base import ANY_DIGITS, InvalidValue, Model
from .paths import canonical_path
from .week import Week

HISTORY_WEEKS = 8

Number = float | int


def plain_number(number: float) -> Number:
    """A whole number as an integer, and any other without the noise of binary sums."""
    rounded = number if float(number).is_integer() else float(f"{number:.12g}")
    return int(rounded) if float(rounded).is_integer() and abs(rounded) < 2**63 else rounded


def spelt(number: Number) -> str:
    """A number for a person: with separators, and to two decimals or three digits."""
    if 0 < abs(number) < 1:
        return f"{number:.{2 - math.floor(math.log10(abs(number)))}f}".rstrip("0").rstrip(".")
    return f"{number:,.0f}" if float(number).is_integer() else f"{number:,.2f}"


def _decimal_mark(mark: str) -> str:
    if mark not in ("", ".", ","):
        raise InvalidValue("must be a point or a comma", 'Write "." or ",", with the quotes.')
    return mark


class Measure(Model):
    """How to count something in the project's files."""

    label: str = ""
    """What the figure is, in words."""
    source: Annotated[Annotated[str, AfterValidator(canonical_path)], Field(alias="from")] = ""
    """A CSV, TSV, JSON, JSON Lines or Parquet file inside the project, or a glob."""
    time: str = ""
    """The column, or an SQL expression, that puts a row in a week. Without it, every row counts in
    every week."""
    of: str = ""
    """An SQL condition for the rows that make the whole. Default: all."""
    where: str = ""
    """An SQL condition for the rows among those that count."""
    value: str = ""
    """What is computed over them, such as sum(usd). Default: count(*)."""
    time_format: str = ""
    """For times that can be read in two ways, such as %d/%m/%Y."""
    decimal: Annotated[str, AfterValidator(_decimal_mark)] = ""
    """The decimal mark, "." or ",", for numbers that can be read in two ways."""
    encoding: str = ""
    """For a file that is not UTF-8, such as cp932."""
    complete: bool = False
    """True if the project writes the file as things happen, so that a week after its last row is a
    true zero. Otherwise it is an export, and such a week is unknown."""

    @property
    def is_stock(self) -> bool:
        return not self.time

    @property
    def aggregate(self) -> str:
        return self.value or "count(*)"

    @property
    def formula(self) -> str:
        """The definition in one line."""
        parts = {"from": self.source, "of": self.of, "where": self.where, "by week of": self.time}
        clauses = (f"{word} {text}" for word, text in parts.items() if text)
        return " ".join((self.aggregate, *clauses))


def without_cells(detail: str) -> str:
    """A cause up to its first quotation, which may be of the data. A ledger holds none of that."""
    return re.sub(r"[\"'].*", "…", detail, flags=re.DOTALL)


def _day(text: str) -> str:
    return text and date.fromisoformat(text).isoformat()


def end_note(data_ends: str) -> str:
    """What follows a figure, wherever it is shown, if its data ends inside its week."""
    if not data_ends:
        return ""
    day = date.fromisoformat(data_ends)
    return f" (data ends {day:%a} {day.day} {day:%b})"


class Amount(Model):
    value: Number | None = None
    """What was counted. None if that is unknown."""
    of: Number | None = None
    """The whole that the value is a part of, if the measure has one."""
    data_ends: Annotated[str, AfterValidator(_day)] = ""
    """The day of an export's last row, if that is inside the week."""

    def __str__(self) -> str:
        return self.numbers + end_note(self.data_ends)

    @property
    def numbers(self) -> str:
        """What a text must state."""
        if self.value is None:
            return "unknown"
        if self.of is None:
            return spelt(self.value)
        return f"{spelt(self.value)} of {spelt(self.of)}"


class Figure(Amount):
    """What a measure gave for one week. A row stores this with the item that cites it."""

    detail: str = ""
    """Why it is unknown, or what else a reader should know."""
    history: list[Number | None] = []
    """The values of recent weeks, oldest first, ending with this one."""
    definition: Measure | None = None
    """The measure, as it was defined then."""
    digest: str = ""
    """A digest of the files that were read."""


# A whole one is kept as an integer.
Limit = SerializeAsAny[Annotated[float, AfterValidator(plain_number), ANY_DIGITS]]


class Expectation(Model):
    """The bounds within which a measure should lie in the weeks after a Try."""

    measure: Annotated[str, AfterValidator(str.strip)] = ""
    """A name in measures.yaml, of a measure that has a `time`."""
    min: Limit | None = None
    """The least that a week should show."""
    max: Limit | None = None
    """The most that a week should show."""

    def is_met_by(self, value: Number) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    @property
    def bounds(self) -> str:
        limits = {"at least": self.min, "at most": self.max}
        return " and ".join(
            f"{words} {spelt(limit)}" for words, limit in limits.items() if limit is not None
        )


# What counting a measure gives: its totals for every week, or the rows behind one.


class WeekTotals(NamedTuple):
    value: Number | None = None
    of: Number | None = None
    doubt: str = ""  # why the value is unknown


@dataclass(frozen=True)
class Series:
    """A measure's result for every week."""

    weeks: dict[str, WeekTotals] = field(default_factory=dict[str, WeekTotals])
    otherwise: WeekTotals = field(default_factory=WeekTotals)  # of a week with no row; of a stock
    spans: Sequence[tuple[date, date]] = ()  # the first and the last day of each file
    untimed: int = 0  # rows that belong to no week
    files: Sequence[str] = ()
    digest: str = ""
    failure: str = ""

    def totals(self, definition: Measure, week: Week) -> WeekTotals:
        if str(week) in self.weeks:
            return self.weeks[str(week)]
        is_spanned = any(first < week.monday < last for first, last in self.spans)
        if is_spanned or definition.is_stock or definition.complete:
            return self.otherwise
        return WeekTotals(
            doubt=f"{definition.source} {self._absence(week)}. Export it again, or give the "
            "measure `complete: true` if the project writes it as things happen"
        )

    def _absence(self, week: Week) -> str:
        days = [day for span in self.spans for day in span]
        if not days:
            return "has no rows"
        if max(days) < week.monday:
            return f"ends on {max(days)}, before {week}"
        if min(days) > week.monday:
            return f"begins on {min(days)}, after {week}"
        return f"has no file that reaches into {week}"

    def figure(self, definition: Measure, week: Week) -> Figure:
        if self.failure:
            return Figure(detail=self.failure, definition=definition)
        totals = self.totals(definition, week)
        span = 0 if definition.is_stock else HISTORY_WEEKS
        history = [self.totals(definition, week - back).value for back in reversed(range(span))]
        last_day = max((last for _, last in self.spans), default=None)
        ends_inside = last_day and not definition.complete and Week.containing(last_day) == week
        return Figure(
            value=totals.value,
            of=totals.of,
            data_ends=str(last_day) if ends_inside else "",
            detail=totals.doubt or self._untimed_remark,
            history=history,
            definition=definition,
            digest=self.digest,
        )

    @property
    def _untimed_remark(self) -> str:
        if self.untimed == 1:
            return "1 row has no usable time, and is in no week"
        return f"{self.untimed:,} rows have no usable time, and are in no week" * bool(self.untimed)


class RowSample(NamedTuple):
    """The first of the rows that a figure counts, as the files have them."""

    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str | None]] = ()
    total: int = 0
    digest: str = ""
    failure: str = ""
