"""Judging another writer's save: whether it is complete, and which version it started from.

YAML that is cut short usually still parses, and would read as the deletion of all the rest. And an
open UI must assume that another writer worked from a stale copy, unless `retro item` notes that it
did not.
"""

import hashlib

from ...documents.tree import Node
from ..local_state import LocalSet
from ..workspace import Workspace

_REQUIRED = ("keep", "problem", "tryNext")


def looks_half_written(before: Node, after: Node, data: bytes | None) -> bool:
    """Whether `after`, read from `data`, is `before` without its end."""
    old, new = before.content(), after.content()
    if not old:
        return False
    if data is None or not new or not _sections(before) <= _sections(after):
        return True
    (old_path, old_text), (new_path, new_text) = old.popitem(), next(reversed(new.items()))
    if old_text in new.values():
        return False
    ends_mid_line = not data.rstrip(b"\0").endswith((b"\n", b"}"))
    is_other_text = new_path != old_path or old_text.startswith(new_text)
    return new_path[-1] != old_path[-1] or (ends_mid_line and is_other_text)


def _sections(root: Node) -> set[tuple[str, str]]:
    media = (root.child("media") or Node()).fields.items()
    return {(name, key) for name, medium in media for key in _REQUIRED if medium.child(key)}


def note_edit(workspace: Workspace, before: bytes | None, after: bytes) -> None:
    """Note that a draft's new bytes were made from those it had.

    The note holds a digest of each version in an unbroken line of edits, the latest after `=`.
    """
    file = _file(workspace)
    noted = file.read() or set()
    ancestors = {_digest(before)}
    if f"={_digest(before)}" in noted:
        ancestors = {version.lstrip("=") for version in noted}
    file.write({*ancestors, f"={_digest(after)}"})


def descends_from(workspace: Workspace, new: bytes | None, old: bytes | None) -> bool:
    """Whether the notes show that `new` was made from `old`."""
    return {f"={_digest(new)}", _digest(old)} <= (_file(workspace).read() or set())


def _file(workspace: Workspace) -> LocalSet:
    return LocalSet(workspace, "edited")


def _digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()[:16]
