"""Fields that are missing, unknown or of the wrong type."""

import re
from collections.abc import Iterator

from ....models.document import Node
from ....models.draft import SECTIONS, STATUSES, Try
from ....models.findings import Finding, Location
from ....models.references import KINDS
from ....models.shape import Misfit
from ....models.text import quoted, slug
from ..case import Case

_CLOCK = re.compile(
    r"(recorded|created|updated|written|saved)(at|on)?|timestamp|ts|at|date|time|datetime"
)


def is_clock(key: str) -> bool:
    return _CLOCK.fullmatch(slug(key)) is not None


def from_misfits(misfits: list[Misfit], root: Node) -> Iterator[Finding]:
    for misfit in misfits:
        path = misfit.path
        if misfit.is_unknown_key and is_clock(str(path[-1])):
            message = f"{quoted(str(path[-1]))} is a timestamp, and only the tool stamps the time"
            yield Finding("draft.timestamp", path, message, "Remove the field.")
        elif misfit.is_unknown_key and (sentence := _split_sentence(root, path)):
            message = f"YAML reads {quoted(sentence)} as a field because of its colon"
            fix = f"Quote the whole text. If it is meant as a field: {misfit.fix}"
            yield Finding("draft.shape", path[:-1], message, fix)
        else:
            yield Finding("draft.shape", path, misfit.message, misfit.fix)


def _split_sentence(root: Node, path: Location) -> str | None:
    """The words of an item such as `- Problem: the build broke`."""
    item = root.get(path[:-1])
    if len(path) == 5 and path[2] in SECTIONS and item and len(item.fields) == 1:
        return f"{path[-1]}: {root.text_at(path)}"
    return None


def choices_are_made(case: Case) -> Iterator[Finding]:
    for path, item in case.draft.tries():
        for field, choices in _unmade_choices(item):
            message = f"{'.'.join(field)} is missing"
            yield Finding(
                "draft.shape", path + field, message, f"Use one of: {', '.join(choices)}."
            )


def _unmade_choices(item: Try) -> Iterator[tuple[tuple[str, str], tuple[str, ...]]]:
    if item.mechanization.kind is None:
        yield ("mechanization", "kind"), KINDS
    if item.mechanized.status is None:
        yield ("mechanized", "status"), STATUSES
