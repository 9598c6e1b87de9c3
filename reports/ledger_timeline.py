"""The ledger week by week, with its gaps."""

from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.week import Week


class UnrecordedWeeks(NamedTuple):
    """A run of ended weeks that were never recorded."""

    first: Week
    last: Week

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def ledger_timeline(facts: Facts) -> list[Week | UnrecordedWeeks]:
    """Every recorded week and the gaps since the first, oldest first."""
    this_week = facts.policy.week_at(facts.now)
    weeks = list(facts.weeks)
    entries: list[Week | UnrecordedWeeks] = []
    for week, following in zip(weeks, [*weeks[1:], this_week], strict=False):
        entries.append(week)
        if week + 1 < following:
            entries.append(UnrecordedWeeks(week + 1, following - 1))
    return entries


def totals(row: WeekRow) -> dict[str, int]:
    """A row's items over all its media."""
    media = row.body.media.values()
    return {
        "Keep": sum(len(medium.keep) for medium in media),
        "Problem": sum(len(medium.problem) for medium in media),
        "Try": sum(len(medium.try_next) for medium in media),
        "new": sum(item.is_new for medium in media for item in medium.try_next),
    }
