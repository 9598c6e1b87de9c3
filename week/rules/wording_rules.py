"""Padding, near copies of what was said before, and Problems that are back."""

from collections.abc import Iterator
from typing import NamedTuple

from ...models.draft import SECTIONS, Draft, Item, Try
from ...models.findings import Finding
from ...models.near_copies import NearCopies, without_numbers
from ...models.paths import SUMMARY, ItemPath, TreePath
from ...models.text import (
    closest,
    comparable,
    did_you_mean,
    is_placeholder,
    one_line,
    quoted,
    says_something,
    visible,
)
from ..problems import BadLink, returning_in
from ..validation import Validation, first_occurrences
from .floor_rules import floored_texts

_EXACTLY = "word for word"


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


class _Statement(NamedTuple):
    """A summary, or the text of a Keep, Problem or Try."""

    place: ItemPath
    text: str
    is_last_weeks: bool
    mechanism: tuple[object, ...]


def no_repeats(validation: Validation) -> Iterator[Finding]:
    last_week = validation.previous.draft if validation.previous else Draft()
    earlier = NearCopies[_Statement]()
    for statement in _statements(last_week, is_last_weeks=True):
        earlier.add(statement.text, statement)
    for statement in _statements(validation.draft, is_last_weeks=False):
        candidates = (
            (_describe_repeat(statement, other), other) for other in earlier.of(statement.text)
        )
        repeats = [(how, other) for how, other in candidates if how]
        earlier.add(statement.text, statement)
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


def _describe_repeat(statement: _Statement, other: _Statement) -> str:
    """How a statement repeats its near copy, in words; empty if that is no padding."""
    sections = {statement.place.section, other.place.section}
    if other.is_last_weeks and sections == {"problem"}:
        return ""  # it has returned, and rewording it would hide that
    is_same_medium = not other.is_last_weeks and statement.place.medium == other.place.medium
    if comparable(statement.text) == comparable(other.text):
        return _EXACTLY if _is_in_same_section(statement, other) or not is_same_medium else ""
    if without_numbers(statement.text) == without_numbers(other.text):
        return "but for a number"
    # A Try is told from others by its mechanism, so it may well be worded like them.
    is_restated = other.is_last_weeks and statement.mechanism == other.mechanism
    if "tryNext" in sections and not is_restated:
        return ""
    return "almost word for word"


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


def _statements(draft: Draft, is_last_weeks: bool) -> Iterator[_Statement]:
    for path, item in draft.statements().items():
        if path.section != "priorTryReview" and says_something(item.text):
            mechanism = item.mechanism_key if isinstance(item, Try) else ()
            yield _Statement(path, item.text, is_last_weeks, mechanism)


def problems_are_linked(validation: Validation) -> Iterator[Finding]:
    if not (validation.week and (links := validation.problem_links)):
        return
    yield from map(_bad_link, links.bad)
    for path, problem in returning_in(validation.week, links.linked).items():
        message = f"{quoted(problem.text)} is back: {problem.summary}"
        if problem.trying:
            fix = "Nothing to do: the operator sees it with its Try."
        else:
            fix = "Leave its words as they are, and name it in `solves` of a Try that ends it."
        yield Finding("problem.returned", path.to("text"), message, fix, severity="warning")


def _bad_link(link: BadLink) -> Finding:
    name = quoted(link.name, 120)
    if link.matches:
        some = " and ".join(quoted(found.text, 120) for found in link.matches[:2])
        message = f"{name} is the start of {len(link.matches)} Problems, such as {some}"
        return Finding("problem.missing", link.field, message, "Give more of its text.")
    when = "an earlier week" if "repeats" in link.field else "this week or an earlier one"
    near = closest(link.name, (found.text for found in link.others), cutoff=0.6)
    hint = did_you_mean(near and quoted(near, 200))
    fix = f"{hint}Give a Problem's text or the start of it, or leave the link out."
    return Finding("problem.missing", link.field, f"{name} is no Problem of {when}", fix)
