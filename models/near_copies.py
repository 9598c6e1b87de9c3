"""Telling that one text says what another did, in English and in Japanese.

A near copy has three quarters of the other text's words, or three fifths if words were only added.
Numbers, endings, little words, kana between words and words such as "again" are ignored.
"""

from functools import lru_cache
from typing import Generic, TypeVar

import regex

from .text import comparable, words_of

T = TypeVar("T")

_NUMBER = regex.compile(r"\d[\d.,]*|[一二三四五六七八九十]+(?=[つ個件本番回度週]|$)")
# What a writer adds or changes on saying a thing again.
_AGAIN = regex.compile(
    r"\b(?:again|still|once more|as before)\b"
    r"|\b(?:this|last|for (?:a|the) \w+) week(?: too| running)?\b"
    r"|今週|先週|今回|再び|再度|依然|相変わらず|引き続き|0週(?:連続|続けて)|0[個件本回度]"
)
_LITTLE_WORDS = regex.compile(
    r"an?|the|is|are|was|were|be|been|ha[sd]|have|d(?:o|oes|id|idn)|t|s|not?|any|and|that"
    r"|we|i|it|its|our|of|to|in|on|at|for|by|with|from|0|one|two|three|four|five|six|seven|eight"
    r"|nine|ten|\p{Hiragana}+"
)
_ENDING = regex.compile(r"(?<=\p{Latin}{3})(?:ing|ed|es|e|s)$")
_KANJI = regex.compile(r"\p{Han}{2,}")

# Of the longer text, how much a near copy shares: if words were changed, and if only added.
_CHANGED, _ADDED = 0.75, 0.6
_TWO_WORDS = 4
_MOST_COMPARED = 20  # texts that hold one word


@lru_cache(maxsize=16384)
def without_numbers(text: str) -> str:
    return _NUMBER.sub("0", comparable(text))


@lru_cache(maxsize=16384)
def _gist(text: str) -> frozenset[str]:
    """What a text is about. A word stands in it twice, and each kanji of a compound once."""
    plain = without_numbers(text)
    gist: set[str] = set()
    for word in words_of(_AGAIN.sub(" ", plain)):
        if _KANJI.fullmatch(word):
            gist.update(word)
        elif not _LITTLE_WORDS.fullmatch(word):
            stem = _ENDING.sub("", word)
            gist.update((stem, f"{stem} "))
    return frozenset(gist or [plain])


def likeness(text: str, other: str) -> float:
    """From 0 to 1. It is 0 unless the one is a near copy of the other."""
    ours, theirs = _gist(text), _gist(other)
    shared = len(ours & theirs)
    share = shared / max(len(ours), len(theirs))
    is_extended = shared == min(len(ours), len(theirs)) and shared >= _TWO_WORDS
    least = _ADDED if is_extended else _CHANGED
    return share if share >= least else 0


class NearCopies(Generic[T]):
    """Finds near copies without comparing every pair of texts: the app asks on each key."""

    def __init__(self) -> None:
        self._by_word: dict[str, list[tuple[str, T]]] = {}

    def add(self, text: str, holder: T) -> None:
        for word in _gist(text):
            self._by_word.setdefault(word, []).append((text, holder))

    def of(self, text: str) -> list[T]:
        """The holders of its near copies, which have at least one of its rarest words."""
        by_rarity = sorted((self._by_word.get(word, []) for word in sorted(_gist(text))), key=len)
        rarest = by_rarity[: int(len(by_rarity) * (1 - _ADDED)) + 1]
        candidates = dict.fromkeys(entry for same in rarest for entry in same[-_MOST_COMPARED:])
        return [holder for other, holder in candidates if likeness(text, other)]
