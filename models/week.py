"""ISO weeks."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache

_SPELLING = re.compile(r"([0-9]{4})[-\s]?W([0-9]{1,2})", re.IGNORECASE)
_YEARS = range(1970, 9000)


@dataclass(frozen=True, order=True)
class Week:
    monday: date

    @classmethod
    def containing(cls, day: date) -> "Week":
        return cls(date.fromisocalendar(*day.isocalendar()[:2], 1))

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Week":
        """Read `2026-W31` as people type it, or raise ValueError with the cause."""
        typed = unicodedata.normalize("NFKC", text).strip()
        match = _SPELLING.fullmatch(typed)
        if match is None or int(match[1]) not in _YEARS:
            hint = ""
            with suppress(ValueError):
                hint = f"; that date falls in {Week.containing(date.fromisoformat(typed))}"
            raise ValueError(f'"{typed[:40]}" is not an ISO week such as 2026-W31{hint}')
        year, number = int(match[1]), int(match[2])
        last = date(year, 12, 28).isocalendar().week
        if not 1 <= number <= last:
            raise ValueError(f"{year} has no week {number}; its weeks run from 1 to {last}")
        return Week(date.fromisocalendar(year, number, 1))

    @classmethod
    def read(cls, text: str) -> "Week | None":
        try:
            return cls.parse(text)
        except ValueError:
            return None

    def __str__(self) -> str:
        year, number, _ = self.monday.isocalendar()
        return f"{year}-W{number:02}"

    def __add__(self, weeks: int) -> "Week":
        return Week(self.monday + timedelta(weeks=weeks))

    def __sub__(self, weeks: int) -> "Week":
        return self + -weeks

    def start(self, zone: tzinfo) -> datetime:
        return datetime.combine(self.monday, time.min, zone)

    def end(self, zone: tzinfo) -> datetime:
        """The first instant after the week."""
        return (self + 1).start(zone)

    @property
    def days(self) -> str:
        """The week in calendar terms, as in `27 Jul – 2 Aug`."""
        sunday = self.monday + timedelta(days=6)
        return f"{self.monday.day} {self.monday:%b} – {sunday.day} {sunday:%b}"
