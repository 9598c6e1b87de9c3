"""Text that was said before: word for word, under another number, or with a word changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ....models.draft import SECTIONS, Draft, Grade
from ....models.findings import Finding, Location
from ....models.text import comparable, one_line, quoted, says_something, words_of
from ..case import Case

_NUMBER = re.compile(r"\d[\d.,]*|[一二三四五六七八九十]+(?=[つ個件番回]|$)")
_SHARED = 0.75  # of the longer text's words, which a near copy has in common with its original
_MOST_COMPARED = 20  # texts that hold one word


@dataclass(frozen=True)
class _Said:
    path: Location
    text: str
    is_last_weeks: bool

    @property
    def words(self) -> frozenset[str]:
        return _words(self.text)


def no_repeats(case: Case) -> Iterator[Finding]:
    earlier = _Texts()
    for path, text in _statements(case.previous.draft) if case.previous else ():
        earlier.add(_Said(path, text, is_last_weeks=True))
    for path, text in _statements(case.draft):
        said = _Said(path, text, is_last_weeks=False)
        likenesses = [
            (how, other) for other in earlier.near(said) if (how := _likeness(said, other))
        ]
        is_duplicate = any(
            how == "word for word" and _is_beside(said, other) for how, other in likenesses
        )
        earlier.add(said)
        if likenesses and not is_duplicate:  # which is an error of its own
            how, other = max(likenesses, key=lambda entry: entry[0] == "word for word")
            message = f"{quoted(text)} is repeated {how} from {_origin(said, other, case)}"
            fix = "Say what is particular to this item, this medium and this week."
            yield Finding("item.repeated", path, message, fix, severity="warning")


def _likeness(said: _Said, other: _Said) -> str:
    is_same_medium = not other.is_last_weeks and said.path[1] == other.path[1]
    if comparable(said.text) == comparable(other.text):
        return "word for word" if _is_beside(said, other) or not is_same_medium else ""
    if _without_numbers(said.text) == _without_numbers(other.text):
        return "but for a number"
    # Each Try of a week has a mechanism of its own, so two may well be worded alike.
    if not other.is_last_weeks and "tryNext" in (said.path[2], other.path[2]):
        return ""
    shared, most = len(said.words & other.words), max(len(said.words), len(other.words))
    is_near = shared >= _SHARED * most or (shared >= 2 and most - shared == 1)
    return "almost word for word" if is_near else ""


def _is_beside(said: _Said, other: _Said) -> bool:
    return not other.is_last_weeks and said.path[:3] == other.path[:3]


def _origin(said: _Said, other: _Said, case: Case) -> str:
    if other.is_last_weeks and case.previous:
        return str(case.previous.week)
    if said.path[1] != other.path[1]:
        return one_line(case.standard.label(other.path[1]))
    section = next((title for key, title in SECTIONS.items() if key == other.path[2]), None)
    return f"{section} {int(other.path[3]) + 1}" if section else "the summary"


class _Texts:
    """Finds the few texts that are worth comparing with one: the UI asks on every key."""

    def __init__(self) -> None:
        self._by_word: dict[str, list[_Said]] = {}

    def add(self, said: _Said) -> None:
        for word in said.words:
            self._by_word.setdefault(word, []).append(said)

    def near(self, said: _Said) -> list[_Said]:
        """A near copy lacks few of its words, so it has one of any that many and one more."""
        holders = sorted((self._by_word.get(word, []) for word in sorted(said.words)), key=len)
        rarest = holders[: max(int(len(holders) * (1 - _SHARED)), 1) + 1]
        return list(dict.fromkeys(other for others in rarest for other in others[:_MOST_COMPARED]))


@lru_cache(maxsize=16384)
def _without_numbers(text: str) -> str:
    return _NUMBER.sub("0", comparable(text))


@lru_cache(maxsize=16384)
def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(_without_numbers(text)) or [comparable(text)])


def _statements(draft: Draft) -> Iterator[tuple[Location, str]]:
    summaries = (
        (("media", name, "summaryJa"), one.summary_ja) for name, one in draft.media.items()
    )
    items = (
        ((*path, "text"), item.text) for path, item in draft.items() if not isinstance(item, Grade)
    )
    return ((path, text) for path, text in (*summaries, *items) if says_something(text))
