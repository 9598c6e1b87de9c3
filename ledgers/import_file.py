"""The rows in a file of older weeks."""

import json
from collections.abc import Iterator
from pathlib import Path

from ..documents.records import Unreadable, records_in
from ..documents.yaml_reader import describe_errors, read_document
from ..models.errors import RetroError
from ..models.json_values import Json, mapping, sequence
from .drafts.draft_file import draft_bytes

_MOST_NESTING = 20


def read_old_weeks(path: Path) -> list[tuple[str, Json]]:
    """Each row with its place. Raises with every line that cannot be read."""
    rows: list[tuple[str, Json]] = []
    complaints: list[str] = []
    for line, content in _contents(path):
        for place, row in _rows(f"{path}:{line}" if line else str(path), content):
            if cause := _fault(row):
                complaints.append(f"{place}: {cause}.")
            rows.append((place, mapping(row)))
    if not (complaints or rows):
        complaints.append(f"{path} holds no rows.")
    if complaints:
        raise RetroError("\n".join([*complaints[:50], "Nothing was imported."]))
    return rows


def _contents(path: Path) -> Iterator[tuple[int | None, object]]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return records_in(path)
    # As a draft is read: `1.10` stays text, and a text that YAML would cut is an error.
    source = read_document(str(path), draft_bytes(path) or path.read_bytes())
    if source.root is None or source.faults:
        raise RetroError(describe_errors(source, ()))
    return iter(
        [(item.line, item.plain()) for item in source.root.items] or [(None, source.root.plain())]
    )


def _rows(place: str, content: object) -> list[tuple[str, object]]:
    """A row, a list of rows, or a mapping with nothing but such a list."""
    fields = mapping(content)
    wrapped = sequence(next(iter(fields.values()))) if len(fields) == 1 else []
    listed = sequence(content) or (wrapped if all(map(mapping, wrapped)) else [])
    return [(f"{place}[{index}]", row) for index, row in enumerate(listed)] or [(place, content)]


def _fault(row: object) -> str | None:
    if isinstance(row, Unreadable):
        return str(row)
    if not mapping(row):
        return "it is no row of keep, problem and tryNext"
    level = [row]
    for _ in range(_MOST_NESTING):
        level = [child for value in level for child in (*mapping(value).values(), *sequence(value))]
    try:
        json.dumps(None if level else row, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return "it holds half a character, or a number that JSON cannot"
    return f"it is nested deeper than {_MOST_NESTING} levels" if level else None
