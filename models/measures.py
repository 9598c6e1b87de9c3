"""A measure, a week's figure, and what a Try expects of one."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator, Field, SerializeAsAny

from .base import ANY_DIGITS, InvalidValue, Model
from .paths import canonical_path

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


class Amount(Model):
    value: Number | None = None
    """What was counted. None if that is unknown."""
    of: Number | None = None
    """The whole that the value is a part of, if the measure has one."""

    def __str__(self) -> str:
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
