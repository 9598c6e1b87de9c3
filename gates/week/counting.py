"""Counting a medium's items against its floors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...ledgers.weeks import WeekRow
from ...models.counters import FloorCounter, MediumCounters
from ...models.draft import Item, Medium
from ...models.policy import Policy, Requirements
from ...models.text import comparable, length, says_something


def first_occurrences(items: Sequence[Item]) -> dict[str, int]:
    """Where each distinct text that says something first stands. Only those items count."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if says_something(item.text):
            first.setdefault(comparable(item.text), index)
    return first


@dataclass(frozen=True)
class TryStates:
    """The indexes of a medium's Try items that are in each state."""

    refused: set[int] = field(default_factory=set[int])  # or not accepted yet
    checking: set[int] = field(default_factory=set[int])
    proved: set[int] = field(default_factory=set[int])


def draft_counters(
    medium: Medium, name: str, requirements: Requirements, states: TryStates
) -> MediumCounters:
    tries = medium.try_next
    new = {index for index in first_occurrences(tries).values() if tries[index].is_new}
    accepted = new - states.refused
    keep, problem = len(first_occurrences(medium.keep)), len(first_occurrences(medium.problem))
    counters = _counters(medium, name, requirements, (keep, problem, len(accepted)))
    counters["newTry"] = counters["newTry"]._replace(
        proved=len(accepted & states.proved),
        checking=len(new & states.checking),
    )
    return counters


def recorded_counters(row: WeekRow, policy: Policy) -> dict[str, MediumCounters]:
    """By medium. Every item of a recorded week passed the check, so every one counts."""
    requirements = row.requirements(policy)
    by_medium: dict[str, MediumCounters] = {}
    for name, medium in row.body.media.items():
        new = [item for item in medium.try_next if item.is_new]
        proved = sum(1 for item in new if item.evidence and item.evidence.is_proved)
        counts = len(medium.keep), len(medium.problem), len(new)
        counters = by_medium[name] = _counters(medium, name, requirements, counts)
        counters["newTry"] = counters["newTry"]._replace(proved=proved)
    return by_medium


def _counters(
    medium: Medium, name: str, requirements: Requirements, counts: tuple[int, int, int]
) -> MediumCounters:
    def counter(floor: str, have: int, total: int | None = None) -> FloorCounter:
        return FloorCounter(floor, have, requirements.floor(floor, name).min, total)

    keep, problem, new_try = counts
    return {
        "keep": counter("keep", keep),
        "problem": counter("problem", problem),
        "newTry": counter("newTry", new_try, len(medium.try_next)),
        "summaryJa": counter("summaryJa", length(medium.summary_ja)),
    }
