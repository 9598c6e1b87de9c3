"""Pairing each test case with the one that it was before, under whatever title."""

import re
from collections.abc import Callable, Iterable, Sequence

from ..models.text import word_stems
from .code.outline import TestCase, likeness, words_in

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

IsRename = Callable[[set[str]], bool]  # whether these words are new names for old code


def pair(
    old: Sequence[TestCase], new: Sequence[TestCase], is_rename: IsRename
) -> tuple[list[TestCase | None], list[TestCase]]:
    """For each new case of a file the old one that it was, and the old ones that are left."""
    earlier: list[TestCase | None] = [None for _ in new]
    left = dict(enumerate(old))
    for key in _SAMENESS:
        waiting: dict[object, list[int]] = {}
        for index, case in left.items():
            waiting.setdefault(key(case), []).append(index)
        for index, case in enumerate(new):
            matches = waiting.get(key(case), []) if earlier[index] is None else []
            same = (match for match in matches if _may_be_edit(left[match], case, is_rename))
            if (match := next(same, None)) is not None:
                matches.remove(match)
                earlier[index] = left.pop(match)
    if not left:
        return earlier, []
    gone = GoneCases(list(left.values()), is_rename)
    unpaired = [index for index, was in enumerate(earlier) if was is None]
    for index in sorted(unpaired, key=lambda index: -gone.best_for(new[index])[0]):
        earlier[index] = gone.take(new[index], _ALIKE_IN_ITS_FILE)
    return earlier, list(gone.left.values())


class GoneCases:
    """Old cases that are no longer where they were. Each can be taken for one new case."""

    def __init__(self, cases: Sequence[TestCase], is_rename: IsRename) -> None:
        self.left, self._is_rename = dict(enumerate(cases)), is_rename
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
        scores = [(_similarity(self.left[index], case), index) for index in near]
        for score, index in sorted(scores, reverse=True):
            if score < _ALIKE_IN_ITS_FILE:
                break
            if _may_be_edit(self.left[index], case, self._is_rename):
                return score, index
        return 0, 0


def _clues(case: TestCase) -> list[str]:
    return [case.digest, *case.names[-1:], *case.words.split()]


def _may_be_edit(old: TestCase, new: TestCase, is_rename: IsRename) -> bool:
    """Cases of one file look alike, so under another title likeness alone is not enough."""
    if _has_other_subject(old, new, is_rename):
        return False
    if old.names[-1:] == new.names[-1:] or old.digest == new.digest:
        return True
    if _are_nested([*old.assertions, *old.inputs], [*new.assertions, *new.inputs]):
        return True
    retitled = _topics(old.names[-1:]) ^ _topics(new.names[-1:])
    if retitled & (_topics([old.words]) ^ _topics([new.words])):  # the title follows the code
        return old.shape == new.shape and is_rename(words_in(new.words) - words_in(old.words))
    return old.shape == new.shape or old.inputs == new.inputs


def _has_other_subject(old: TestCase, new: TestCase, is_rename: IsRename) -> bool:
    """Whether each stands in a group that is named for something that only its set-up has."""

    def is_named_for_set_up(case: TestCase, other: TestCase) -> bool:
        in_titles = _topics(case.names[:-1]) - _topics(other.names[:-1])
        return bool(in_titles & (_topics([case.set_up_words]) ^ _topics([other.set_up_words])))

    if old.context == new.context:
        return False
    is_other = is_named_for_set_up(old, new) and is_named_for_set_up(new, old)
    return is_other and not is_rename(words_in(new.set_up_words) - words_in(old.set_up_words))


def _topics(texts: Iterable[str]) -> frozenset[str]:
    """Without numbers, which a title repeats from its expectation."""
    return word_stems(re.sub(r"\d+", " ", " ".join(texts)))


def _are_nested(some: Sequence[str], others: Sequence[str]) -> bool:
    return bool(some and others) and (set(some) <= set(others) or set(others) <= set(some))


def _similarity(old: TestCase, new: TestCase) -> float:
    has_same_title = old.names[-1:] == new.names[-1:]
    if old.digest == new.digest or (has_same_title and old.shape == new.shape != ""):
        return 2
    bonus = _SAME_TITLE_BONUS if has_same_title and new.names else 0
    return likeness(old.words, new.words) + bonus
