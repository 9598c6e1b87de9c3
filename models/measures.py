"""A measure, a week's figure, and what a Try expects of one."""

import math
import re
from datetime import date
from typing import Annotated

from pydantic import AfterValidator, Field, SerializeAsAny

from .base import ANY_DIGITS, InvalidValue, Model
from .paths import canonical_path
from .policy import time_zone
from .series import Number, Series, plain_number
from .week import Week

HISTORY_WEEKS = 8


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
    """A file or a glob, from the project's root, such as data/sales.csv. It may be CSV, TSV, JSON
    or JSON Lines, also gzipped; Parquet; an .xlsx workbook; or a SQLite database."""
    time: str = ""
    """The column, or an SQL expression, that puts a row in a week. Without it the measure is a
    stock: every row counts, in every week."""
    of: str = ""
    """An SQL condition for the rows that make the whole, such as medium = 'bluesky'. A text stands
    in single quotes, and a column with a space in double quotes. Default: all rows."""
    where: str = ""
    """An SQL condition for the rows among those that count, such as status <> 'refunded'. A count
    or a sum is then given with its whole, as in "3 of 30"."""
    value: str = ""
    """What is computed over them, such as sum(usd) or median(likes). Default: count(*)."""
    rows: str = ""
    """Where a file has several: the list of a JSON file (data.posts.edges), the sheet of a workbook
    or the table of a database that holds the rows."""
    key: str = ""
    """The column that identifies a row, so that the files of a glob may overlap. The newest file
    wins."""
    timezone: Annotated[str, AfterValidator(lambda name: name and time_zone(name))] = ""
    """The zone of times that name none, such as UTC or America/Chicago. Default: the one that the
    column's title names, or else the policy's."""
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
        parts = {"from": self.source, "rows": self.rows, "key": self.key, "of": self.of}
        parts |= {"where": self.where, "by week of": self.time}
        clauses = (f"{word} {text}" for word, text in parts.items() if text)
        return " ".join((self.aggregate, *clauses))


def without_cells(detail: str) -> str:
    """A cause up to its first quotation or JSON key. Those may be data, which no ledger holds."""
    return re.sub(r"(?:[\"']|`rows: ).*", "…", detail, flags=re.DOTALL)


def _day(text: str) -> str:
    return text and date.fromisoformat(text).isoformat()


def span_note(data_begins: str, data_ends: str) -> str:
    """What follows a figure, wherever it is shown, if its data begins or ends inside its week."""
    edges = {"begins": data_begins, "ends": data_ends}
    days = {verb: date.fromisoformat(day) for verb, day in edges.items() if day}
    said = ", ".join(f"{verb} {day:%a} {day.day} {day:%b}" for verb, day in days.items())
    return said and f" (data {said})"


class Amount(Model):
    value: Number | None = None
    """What was counted. None if that is unknown."""
    of: Number | None = None
    """The whole that the value is a part of, if the measure has one."""
    data_ends: Annotated[str, AfterValidator(_day)] = ""
    """The day of an export's last row, if that is inside the week."""
    data_begins: Annotated[str, AfterValidator(_day)] = ""
    """The day of an export's first row, if that is inside the week and after its Monday."""

    def __str__(self) -> str:
        return self.numbers + self.span_note

    @property
    def span_note(self) -> str:
        return span_note(self.data_begins, self.data_ends)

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

    @property
    def before(self) -> Number | None:
        """The value of the week before, if that is known."""
        return self.history[-2] if len(self.history) > 1 else None

    @classmethod
    def in_week(cls, series: Series, definition: Measure, week: Week) -> "Figure":
        if series.failure:
            return cls(detail=series.failure, definition=definition)
        totals = series.totals(definition, week)
        span = 0 if definition.is_stock else HISTORY_WEEKS
        ends_inside = series.last_day and Week.containing(series.last_day) == week
        first = series.first_day
        begins_inside = first and first > week.monday and Week.containing(first) == week
        return cls(
            value=totals.value,
            of=totals.of,
            data_ends=str(series.last_day) if ends_inside and not definition.complete else "",
            data_begins=str(first) if begins_inside and not definition.complete else "",
            detail=totals.doubt or series.untimed_remark,
            history=[series.totals(definition, week - back).value for back in range(span)][::-1],
            definition=definition,
            digest=series.digest,
        )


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
