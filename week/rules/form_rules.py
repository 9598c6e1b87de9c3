"""The form of a draft: its week, its media, its fields, and that it holds no secret."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...documents.tree import Node
from ...ledgers.secrets import TOKEN_SHAPES, secret_complaint
from ...models.base import FieldError
from ...models.draft import KINDS, SECTIONS, STATUSES, Try
from ...models.findings import Finding
from ...models.paths import ItemPath, TreePath
from ...models.text import closest, did_you_mean, one_line, quoted, slug
from ...models.week import Week
from ..validation import Validation

_CLOCK = re.compile(
    r"(recorded|created|updated|written|saved)(at|on)?|timestamp|ts|at|date|time|datetime"
)


def week_has_begun(validation: Validation) -> Iterator[Finding]:
    this_week = validation.facts.policy.week_at(validation.facts.now)
    fix = f"Write it as `week: {validation.week or this_week}`."
    try:
        named = Week.parse(validation.draft.week)
    except ValueError as cause:
        message = one_line(str(cause)) if validation.draft.week else "the draft names no week"
        yield Finding("week.invalid", ("week",), message, fix)
        return
    if named != validation.week:
        message = f"this is the draft of {validation.week}, but it says {named}"
        yield Finding("week.invalid", ("week",), message, f"{fix} Or rename the file.")
    elif named > this_week:
        message = f"{named} has not begun; it is {this_week} in {validation.facts.policy.timezone}"
        fix = f"Record it on or after {named.monday}, or correct the week."
        yield Finding("week.future", ("week",), message, fix)


def media_are_present(validation: Validation) -> Iterator[Finding]:
    expected = validation.requirements.labels
    for name in (name for name in expected if name not in validation.draft.media):
        message = f"{one_line(expected[name])} is missing"
        fix = f"Add `{one_line(name)}:` under `media:`, with summaryJa, keep, problem and tryNext."
        yield Finding("medium.missing", ("media", name), message, fix)


def media_are_known(validation: Validation) -> Iterator[Finding]:
    expected = validation.requirements.labels
    missing = [name for name in expected if name not in validation.draft.media]
    for name in validation.draft.media:
        if name in expected:
            continue
        if same := validation.requirements.medium_named(name):
            message = f"{quoted(name)} is a second spelling of {one_line(same)}"
            fix = "Join the two into one."
        else:
            message = f"{quoted(name)} is not a medium of this week"
            fix = f"{did_you_mean(closest(name, missing))}The media are: {', '.join(expected)}."
        yield Finding("medium.unknown", ("media", name), message, one_line(fix))


def is_clock(key: str) -> bool:
    return _CLOCK.fullmatch(slug(key)) is not None


def from_field_errors(field_errors: list[FieldError], root: Node) -> Iterator[Finding]:
    for field_error in field_errors:
        path = field_error.path
        if field_error.is_unknown_key and is_clock(str(path[-1])):
            message = f"{quoted(str(path[-1]))} is a timestamp, and only the tool stamps the time"
            yield Finding("draft.timestamp", path, message, "Remove the field.")
        elif field_error.is_unknown_key and (sentence := _split_sentence(root, path)):
            message = f"YAML reads {quoted(sentence)} as a field because of its colon"
            fix = f"Quote the whole text. If it is meant as a field: {field_error.fix}"
            yield Finding("draft.shape", path[:-1], message, fix)
        else:
            yield Finding("draft.shape", path, field_error.message, field_error.fix)


def _split_sentence(root: Node, path: TreePath) -> str | None:
    """The words of an item such as `- Problem: the build broke`."""
    place, item = ItemPath.containing(path), root.get(path[:-1])
    is_item = place and place.section in SECTIONS and place.index is not None
    if is_item and place and place.steps == path[:-1] and item and len(item.fields) == 1:
        return f"{path[-1]}: {root.text_at(path)}"
    return None


def choices_are_made(validation: Validation) -> Iterator[Finding]:
    for path, item in validation.tries.items():
        for field, choices in _unmade_choices(item):
            message = f"{'.'.join(field)} is missing"
            fix = f"Use one of: {', '.join(choices)}."
            yield Finding("draft.shape", path.to(*field), message, fix)


def _unmade_choices(item: Try) -> Iterator[tuple[tuple[str, str], tuple[str, ...]]]:
    if item.mechanization.kind is None:
        yield ("mechanization", "kind"), KINDS
    if item.mechanized.status is None:
        yield ("mechanized", "status"), STATUSES


def no_tokens(root: Node) -> Iterator[Finding]:
    fix = "Take it out. If the draft was ever pushed, revoke the secret too."
    for path, place, shape in _tokens_in(root):
        # A reference quotes the repository, in which a test's title may hold a sample token.
        if (place, path[-1:]) != ("the text", ("reference",)):
            yield Finding("item.secret", path, secret_complaint(place, shape), fix)


@lru_cache(maxsize=16384)  # a keystroke leaves most of the tree as it was
def _tokens_in(node: Node) -> list[tuple[TreePath, str, str]]:
    texts = [("a comment", text) for text in (*node.above, node.beside, *node.below) if text]
    if isinstance(node.value, str):
        texts.append(("the text", node.value))
    found: list[tuple[TreePath, str, str]] = [
        ((), place, shape) for place, text in texts if (shape := TOKEN_SHAPES.find(text))
    ]
    for step, child in (*node.fields.items(), *enumerate(node.items)):
        found += (((step, *path), place, shape) for path, place, shape in _tokens_in(child))
    return found
