"""How far each medium is from its floors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .draft import Item, Medium
from .policy import Standard
from .text import comparable, length, says_something

_TITLES = {"keep": "Keep", "problem": "Problem", "newTry": "new Try", "summaryJa": "summary"}


@dataclass(frozen=True)
class Counter:
    name: str
    have: int
    need: int
    total: int | None = None
    proved: int = 0
    checking: int = 0  # items that may yet count, in the UI

    @property
    def met(self) -> bool:
        return self.have >= self.need

    @property
    def is_short(self) -> bool:
        """Whether it misses the floor, whatever becomes of the items that are being checked."""
        return self.have + self.checking < self.need

    def __str__(self) -> str:
        total = f" of {self.total}" if self.total not in (None, self.have) else ""
        return f"{_TITLES[self.name]} {self.have}/{self.need}{total}"

    def to_json(self) -> dict[str, int]:
        total = {} if self.total is None else {"total": self.total, "proved": self.proved}
        return {"have": self.have, "need": self.need, **total}


def first_occurrences(items: Sequence[Item]) -> dict[str, int]:
    """Where each distinct text that says something first stands. Only those items count."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if says_something(item.text):
            first.setdefault(comparable(item.text), index)
    return first


@dataclass(frozen=True)
class TryVerdicts:
    """Which of a medium's Try items are in each state, by position."""

    refused: Collection[int] = ()  # or not accepted yet
    checking: Collection[int] = ()
    proved: Collection[int] = ()


def count_medium(
    medium: Medium, name: str, standard: Standard, verdicts: TryVerdicts | None = None
) -> dict[str, Counter]:
    """With no `verdicts` every Try is taken as accepted, as those of a recorded week were."""

    def counter(floor: str, have: int) -> Counter:
        return Counter(floor, have, standard.floor(floor, name).min)

    tries, verdicts = medium.try_next, verdicts or TryVerdicts()
    new = {index for index in first_occurrences(tries).values() if tries[index].is_new}
    accepted = new.difference(verdicts.refused)
    counters = (
        counter("keep", len(first_occurrences(medium.keep))),
        counter("problem", len(first_occurrences(medium.problem))),
        replace(
            counter("newTry", len(accepted)),
            total=len(tries),
            proved=len(accepted.intersection(verdicts.proved)),
            checking=len(new.intersection(verdicts.checking)),
        ),
        counter("summaryJa", length(medium.summary_ja)),
    )
    return {counter.name: counter for counter in counters}
