"""Padding: placeholders, duplicates, and near copies of what was said before."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...models.draft import SECTIONS, Draft, Grade, Item, Try
from ...models.findings import Finding
from ...models.paths import SUMMARY, ItemPath, TreePath
from ...models.text import (
    comparable,
    is_placeholder,
    one_line,
    quoted,
    says_something,
    visible,
    words_of,
)
from ..validation import Validation, first_occurrences
from .floor_rules import floored_texts


def no_padding(validation: Validation) -> Iterator[Finding]:
    for name, medium in validation.draft.media.items():
        yield from _placeholder(ItemPath(name, SUMMARY).steps, medium.summary_ja)
        for section in ("keep", "problem", "tryNext"):
            items = medium.sections[section]
            first = first_occurrences(items)
            for index, item in enumerate(items):
                original = first.get(comparable(item.text), index)
                yield from _padding_in(item, ItemPath(name, section, index), original)


def _padding_in(item: Item, path: ItemPath, original: int) -> Iterator[Finding]:
    """`original` is the index of the section's first item with this text."""
    title = SECTIONS[path.section]
    if not visible(item.text):
        message, fix = f"{title} {path.number} has no text", "Write it, or remove the item."
        yield Finding("item.placeholder", path.to("text"), message, fix)
    elif original != path.index:
        message = f"{quoted(item.text)} repeats {title} {original + 1}"
        fix = "Remove it, or say something else."
        yield Finding("item.duplicate", path.to("text"), message, fix)
    yield from _placeholder(path.to("text"), item.text)
    if isinstance(item, Try):
        for field, text in floored_texts(item).items():
            yield from _placeholder(path.to(*field), text)


def _placeholder(path: TreePath, text: str) -> Iterator[Finding]:
    if is_placeholder(text):
        message = f"{path[-1]} is only a placeholder: {quoted(text, 24)}"
        yield Finding("item.placeholder", path, message, "Write what it stands for.")


_NUMBER = re.compile(r"\d[\d.,]*|[一二三四五六七八九十]+(?=[つ個件番回]|$)")
_SHARED = 0.75  # of the longer text's words, which a near copy has in common with its original
_EXACTLY = "word for word"
_MOST_COMPARED = 20  # texts that hold one word


class _Statement(NamedTuple):
    """A summary, or the text of a Keep, Problem or Try."""

    place: ItemPath
    text: str
    is_last_weeks: bool


def no_repeats(validation: Validation) -> Iterator[Finding]:
    last_week = validation.previous.draft if validation.previous else Draft()
    earlier = _StatementIndex()
    for statement in _statements(last_week, is_last_weeks=True):
        earlier.add(statement)
    for statement in _statements(validation.draft, is_last_weeks=False):
        candidates = ((_likeness(statement, other), other) for other in earlier.near(statement))
        repeats = [(how, other) for how, other in candidates if how]
        earlier.add(statement)
        exact = [(how, other) for how, other in repeats if how == _EXACTLY]
        is_duplicate = any(_is_in_same_section(statement, other) for _, other in exact)
        if repeats and not is_duplicate:  # which is an error of its own
            how, other = (exact or repeats)[0]
            origin = _origin(statement, other, validation)
            message = f"{quoted(statement.text)} is repeated {how} from {origin}"
            fix = "Say what is particular to this item, this medium and this week."
            place = statement.place
            path = place.steps if place.section == SUMMARY else place.to("text")
            yield Finding("item.repeated", path, message, fix, severity="warning")


def _likeness(statement: _Statement, other: _Statement) -> str:
    """How the one repeats the other, in words; empty if it does not."""
    is_same_medium = not other.is_last_weeks and statement.place.medium == other.place.medium
    if comparable(statement.text) == comparable(other.text):
        return _EXACTLY if _is_in_same_section(statement, other) or not is_same_medium else ""
    if _without_numbers(statement.text) == _without_numbers(other.text):
        return "but for a number"
    # Each Try of a week has a mechanism of its own, so two may well be worded alike.
    if not other.is_last_weeks and "tryNext" in (statement.place.section, other.place.section):
        return ""
    words, other_words = _words(statement.text), _words(other.text)
    shared, most = len(words & other_words), max(len(words), len(other_words))
    is_near = shared >= _SHARED * most or (shared >= 2 and most - shared == 1)
    return "almost word for word" if is_near else ""


def _is_in_same_section(statement: _Statement, other: _Statement) -> bool:
    return not other.is_last_weeks and statement.place.at(None) == other.place.at(None)


def _origin(statement: _Statement, other: _Statement, validation: Validation) -> str:
    if other.is_last_weeks and validation.previous:
        return str(validation.previous.week)
    if statement.place.medium != other.place.medium:
        return one_line(validation.requirements.label(other.place.medium))
    if other.place.section == SUMMARY:
        return "the summary"
    return f"{SECTIONS[other.place.section]} {other.place.number}"


class _StatementIndex:
    """Finds the few statements that are worth comparing with one: the UI asks on every key."""

    def __init__(self) -> None:
        self._by_word: dict[str, list[_Statement]] = {}

    def add(self, statement: _Statement) -> None:
        for word in _words(statement.text):
            self._by_word.setdefault(word, []).append(statement)

    def near(self, statement: _Statement) -> list[_Statement]:
        """A near copy lacks at most a quarter of the words, so it holds one of the rarest few."""
        words = sorted(_words(statement.text))
        holders = sorted((self._by_word.get(word, []) for word in words), key=len)
        rarest = holders[: max(int(len(holders) * (1 - _SHARED)), 1) + 1]
        return list(dict.fromkeys(other for others in rarest for other in others[:_MOST_COMPARED]))


@lru_cache(maxsize=16384)
def _without_numbers(text: str) -> str:
    return _NUMBER.sub("0", comparable(text))


@lru_cache(maxsize=16384)
def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(_without_numbers(text)) or [comparable(text)])


def _statements(draft: Draft, is_last_weeks: bool) -> Iterator[_Statement]:
    texts = [(ItemPath(name, SUMMARY), medium.summary_ja) for name, medium in draft.media.items()]
    texts += ((path, item.text) for path, item in draft.items() if not isinstance(item, Grade))
    return (_Statement(path, text, is_last_weeks) for path, text in texts if says_something(text))
