"""A measure, a week's figure, and what a Try expects of one."""

import math
import re
from typing import Annotated

from msgspec import field

from .base import InvalidValue, Model, Parsed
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
    if mark not in (".", ","):
        raise InvalidValue("must be a point or a comma", 'Write "." or ",", with the quotes.')
    return mark


class Measure(Model, frozen=True):
    """How to count something in the project's files."""

    label: str = ""
    source: Annotated[str, Parsed(canonical_path)] = field(default="", name="from")
    time: str = ""
    of: str = ""
    where: str = ""
    value: str = ""
    time_format: str = ""
    decimal: Annotated[str, Parsed(_decimal_mark)] = ""
    encoding: str = ""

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


class Amount(Model, frozen=True):
    value: Number | None = None  # None: unknown
    of: Number | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "unknown"
        if self.of is None:
            return spelt(self.value)
        return f"{spelt(self.value)} of {spelt(self.of)}"


class Figure(Amount, frozen=True):
    """What a measure gave for one week. A row stores this with the item that cites it."""

    detail: str = ""  # why it is unknown, or what else a reader should know
    history: list[Number | None] = []  # oldest first, ending with this week
    definition: Measure | None = None
    digest: str = ""  # of the files that were read


class Expectation(Model, frozen=True):
    measure: Annotated[str, Parsed(str.strip)] = ""
    min: Annotated[Number | None, Parsed(plain_number)] = None
    max: Annotated[Number | None, Parsed(plain_number)] = None

    def is_met_by(self, value: Number) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    @property
    def bounds(self) -> str:
        limits = {"at least": self.min, "at most": self.max}
        return " and ".join(
            f"{words} {spelt(limit)}" for words, limit in limits.items() if limit is not None
        )
