"""How far a medium is from one of its floors."""

from typing import NamedTuple

_TITLES = {"keep": "Keep", "problem": "Problem", "newTry": "new Try", "summaryJa": "summary"}


class FloorCounter(NamedTuple):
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
        counts = {"have": self.have, "need": self.need}
        if self.total is not None:
            counts |= {"total": self.total, "proved": self.proved}
        return counts


MediumCounters = dict[str, FloorCounter]  # by the name of the floor
