"""An automation's statuses and terms, and when a routine may start."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from .base import Model
from .text import comparable, quoted

Actor = Literal["agent", "installer", "routine", "operator"]

# A name becomes part of a unit's name and of a path, so it is kept plain.
AUTOMATION_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,47}")


DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
FORMS = '"daily 09:00", "weekdays 09:00", "weekly mon 09:00", "hourly" or "every 15m"'

_DAY_MINUTES = 24 * 60
_ON_TIME = timedelta(minutes=20)  # less than the smallest change of a clock
_LARGEST_CLOCK_CHANGE = timedelta(hours=2)
_DAYS_OF: dict[str, tuple[int, ...]] = {"daily": (), "weekdays": (0, 1, 2, 3, 4)}
_AT = re.compile(
    r"(daily|weekdays|(?:weekly )?(mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*days?)?) "
    r"(?:at )?([01]?\d|2[0-3]):([0-5]\d)"
)
_EVERY = re.compile(r"every (\d{1,2}) ?m(?:in|inutes?)?")


class Terms(Model):
    """What an automation is. A change of status carries them, so what was approved is what runs."""

    purpose: str = ""
    """What it is for."""
    command: list[str] = []
    """The words of the command that it runs."""
    outputs: list[str] = []
    """The sorts of thing that it produces, such as report or send."""
    schedule: str = ""
    """When it starts, such as "daily 09:00"."""
    minutes: int = 0
    """Its upkeep a week."""
    evaluator: str = ""
    """The name of the policy's evaluator that judges its output."""


class Schedule(NamedTuple):
    text: str
    minutes: tuple[int, ...]
    hour: int | None = None  # None: every hour
    days: tuple[int, ...] = ()  # 0 is Monday; none: every day

    @classmethod
    def parse(cls, typed: str) -> "Schedule":
        text = comparable(typed)
        if at := _AT.fullmatch(text):
            hour, minute = int(at[3]), int(at[4])
            if at[2]:
                name, days = f"weekly {at[2]}", (DAYS.index(at[2]),)
            else:
                name, days = at[1], _DAYS_OF[at[1]]
            return cls(f"{name} {hour:02}:{minute:02}", (minute,), hour, days)
        if text == "hourly":
            return cls(text, (0,))
        if (every := _EVERY.fullmatch(text)) and int(every[1]) and 60 % int(every[1]) == 0:
            return cls(f"every {int(every[1])}m", tuple(range(0, 60, int(every[1]))))
        raise ValueError(f"{quoted(typed)} is no schedule. Write {FORMS}, with a divisor of 60")

    def starts(self) -> Iterator[int]:
        """Each start, as a minute of the day."""
        hours = range(24) if self.hour is None else (self.hour,)
        return (hour * 60 + minute for hour in hours for minute in self.minutes)

    def moments(self, after: datetime, until: datetime) -> Iterator[datetime]:
        """Each start between two moments, on the clock of the first."""
        day = after.replace(hour=0, minute=0, second=0, microsecond=0)
        while day <= until:
            if not self.days or day.weekday() in self.days:
                starts = (day + timedelta(minutes=start) for start in self.starts())
                yield from (start for start in starts if after < start <= until)
            day += timedelta(days=1)

    def is_due(self, now: datetime, last_start: datetime, may_be_late: bool) -> bool:
        """Whether a start on the clock of `now` has come, and has not been made.

        A start that was missed is made up for only if it `may_be_late`, and the next is not near.
        """
        instant = now.astimezone(UTC)  # times of one zone would compare by the wall clock
        around = self.moments(now - timedelta(days=8), instant + _LARGEST_CLOCK_CHANGE)
        waits = [instant - start for start in around if start > last_start.astimezone(UTC)]
        if any(timedelta() <= wait < _ON_TIME for wait in waits):
            return True
        return may_be_late and bool(waits) and min(waits) >= timedelta()

    def shifted(self, offset: timedelta) -> "Schedule":
        """The same moments on a clock that is `offset` ahead."""
        shift = offset // timedelta(minutes=1)
        if self.hour is None:
            minutes = sorted((minute + shift) % 60 for minute in self.minutes)
            return Schedule(self.text, tuple(minutes))
        days_on, minute = divmod(next(self.starts()) + shift, _DAY_MINUTES)
        days = tuple(sorted((day + days_on) % 7 for day in self.days))
        return Schedule(self.text, (minute % 60,), minute // 60, days)


def minutes_in(spans: Iterable[str]) -> dict[int, str]:
    """Each minute of the day that a span such as `22:00-07:00` covers, with that span."""
    covered: dict[int, str] = {}
    for span in spans:
        start, end = (int(time[:-3]) * 60 + int(time[-2:]) for time in span.split("-"))
        length = (end - start) % _DAY_MINUTES or _DAY_MINUTES
        covered |= {(start + step) % _DAY_MINUTES: span for step in range(length)}
    return covered
