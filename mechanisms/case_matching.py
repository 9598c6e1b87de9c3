"""Pairing each test case with the one that it was before, under whatever title."""

from collections.abc import Callable, Sequence

from .code.outline import TestCase, likeness

# How alike an edited case must be to one that is gone, to be taken for it.
_ALIKE_IN_ITS_FILE, _ALIKE_ELSEWHERE = 0.6, 0.75
_SAME_TITLE_BONUS = 0.4
_MOST_COMPARED = 50

# Ways to tell that two cases are the same one, the surest first.
_SAMENESS: tuple[Callable[[TestCase], object], ...] = (
    lambda case: (tuple(case.names), case.digest),
    lambda case: (case.digest, case.context),
    lambda case: tuple(case.names),
    lambda case: case.digest,
    lambda case: (tuple(case.names[-1:]), case.shape),
    lambda case: case.shape,
)


def pair(
    old: Sequence[TestCase], new: Sequence[TestCase]
) -> tuple[list[TestCase | None], list[TestCase]]:
    """For each new case of a file the old one that it was, and the old ones that are left."""
    earlier: list[TestCase | None] = [None for _ in new]
    left = dict(enumerate(old))
    for key in _SAMENESS:
        waiting: dict[object, list[int]] = {}
        for index, case in left.items():
            waiting.setdefault(key(case), []).append(index)
        for index, case in enumerate(new):
            if earlier[index] is None and (matches := waiting.get(key(case))):
                earlier[index] = left.pop(matches.pop(0))
    if not left:
        return earlier, []
    gone = GoneCases(list(left.values()))
    unpaired = [index for index, was in enumerate(earlier) if was is None]
    for index in sorted(unpaired, key=lambda index: -gone.best_for(new[index])[0]):
        earlier[index] = gone.take(new[index], _ALIKE_IN_ITS_FILE)
    return earlier, list(gone.left.values())


class GoneCases:
    """Old cases that are no longer where they were. Each can be taken for one new case."""

    def __init__(self, cases: Sequence[TestCase]) -> None:
        self.left = dict(enumerate(cases))
        self._by_clue: dict[str, list[int]] = {}
        for index, case in self.left.items():
            for clue in _clues(case):
                self._by_clue.setdefault(clue, []).append(index)

    def take(self, case: TestCase, at_least: float = _ALIKE_ELSEWHERE) -> TestCase | None:
        """Remove and return the gone case that is most like this one, if it is alike enough."""
        if not self.left:
            return None
        score, index = self.best_for(case)
        return self.left.pop(index) if score >= at_least else None

    def best_for(self, case: TestCase) -> tuple[float, int]:
        """The similarity and index of the gone case that is most like this one.

        Only those that share its rarest words are compared, or a large rewrite would be slow.
        """
        near: set[int] = set()
        for holders in sorted((self._by_clue.get(clue, []) for clue in _clues(case)), key=len):
            if len(near) < _MOST_COMPARED:
                near.update(index for index in holders[:_MOST_COMPARED] if index in self.left)
        scores = ((_similarity(self.left[index], case), index) for index in near)
        return max(scores, default=(0, 0))


def _clues(case: TestCase) -> list[str]:
    return [case.digest, *case.names[-1:], *case.words.split()]


def _similarity(old: TestCase, new: TestCase) -> float:
    has_same_title = old.names[-1:] == new.names[-1:]
    if old.digest == new.digest or (has_same_title and old.shape == new.shape != ""):
        return 2
    bonus = _SAME_TITLE_BONUS if has_same_title and new.names else 0
    return likeness(old.words, new.words) + bonus
