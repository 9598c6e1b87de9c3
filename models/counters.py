"""How far each medium is from its floors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .draft import Item, Medium
from .policy import Standard
from .text import comparable, length, says_something

ItemT = TypeVar("ItemT", bound=Item)

_TITLES = {"keep": "Keep", "problem": "Problem", "newTry": "new Try", "summaryJa": "summary"}


@dataclass(frozen=True)
class Counter:
    name: str
    have: int
    need: int
    total: int | None = None

    @property
    def met(self) -> bool:
        return self.have >= self.need

    def __str__(self) -> str:
        total = f" of {self.total}" if self.total not in (None, self.have) else ""
        return f"{_TITLES[self.name]} {self.have}/{self.need}{total}"

    def to_json(self) -> dict[str, int]:
        total = {} if self.total is None else {"total": self.total}
        return {"have": self.have, "need": self.need, **total}


def first_occurrences(items: Sequence[Item]) -> dict[str, int]:
    """Where each distinct text that says something first stands. Only those items count."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if says_something(item.text):
            first.setdefault(comparable(item.text), index)
    return first


def counting(items: Sequence[ItemT]) -> Iterator[ItemT]:
    return (items[index] for index in first_occurrences(items).values())


def count_medium(medium: Medium, name: str, standard: Standard) -> dict[str, Counter]:
    def counter(floor: str, have: int, total: int | None = None) -> Counter:
        return Counter(floor, have, standard.floor(floor, name).min, total)

    tries = medium.try_next
    counters = (
        counter("keep", len(first_occurrences(medium.keep))),
        counter("problem", len(first_occurrences(medium.problem))),
        counter("newTry", sum(item.is_new for item in counting(tries)), len(tries)),
        counter("summaryJa", length(medium.summary_ja)),
    )
    return {counter.name: counter for counter in counters}
