"""Cutting a reply into pages that an agent's context can hold."""

import json
from collections.abc import Iterator
from typing import Any

from ..models.json_values import Json, mapping, sequence
from ..models.paths import TreePath, dotted

MOST_CHARACTERS = 18_000
_CLIPS = (MOST_CHARACTERS, 2000, 400, 80, 20)


def page_of(reply: Json, offset: int = 0) -> Json:
    """The reply with as many of its lists' entries as fit, counted through all its lists in turn.

    A reply that fits whole is unchanged. Any other gets `page`, which says how to go on.
    """
    if offset <= 0 and _size(reply) <= MOST_CHARACTERS:
        return reply
    entries = list(_entries(reply, ()))
    page: Json = {}
    for clip in _CLIPS:  # only a single huge text makes it go past the first
        page = _filled(reply, entries, max(offset, 0), clip)
        if _size(page) <= MOST_CHARACTERS:
            break
    return page


def _filled(reply: Json, entries: list[tuple[TreePath, object]], offset: int, clip: int) -> Json:
    page: Json = _clipped(_without_entries(reply), clip)
    waiting = entries[offset:]
    starts_at = dotted(waiting[0][0]) if waiting else None
    page["page"] = {"entries": len(entries), "startsAt": starts_at, "nextOffset": None}
    room = MOST_CHARACTERS - _size(page) - 20
    for taken, (path, entry) in enumerate(waiting):
        shown = _clipped(entry, clip)
        room -= _size(shown, depth=len(path)) + 4 * len(path)
        if room < 0 and taken:
            page["page"]["nextOffset"] = offset + taken
            break
        holder: Any = page
        for step in path[:-1]:
            holder = holder[step]
        holder.append(shown)
    return page


def _size(value: object, depth: int = 0) -> int:
    """As the SDK writes it out, at that depth of indentation."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return len(text) + 2 * depth * (text.count("\n") + 1)


def _entries(value: object, path: TreePath) -> Iterator[tuple[TreePath, object]]:
    yield from (((*path, index), entry) for index, entry in enumerate(sequence(value)))
    for key, child in mapping(value).items():
        yield from _entries(child, (*path, key))


def _without_entries(value: object) -> object:
    if fields := mapping(value):
        return {key: _without_entries(child) for key, child in fields.items()}
    return [] if sequence(value) else value


def _clipped(value: object, most: int) -> Any:
    if fields := mapping(value):
        return {key: _clipped(child, most) for key, child in fields.items()}
    if entries := sequence(value):
        rest = [f"… and {len(entries) - most} more"] if len(entries) > most else []
        return [_clipped(entry, most) for entry in entries[:most]] + rest
    return clipped_text(value, most) if isinstance(value, str) else value


def clipped_text(text: str, most: int = MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… and {len(text) - most} more characters"
