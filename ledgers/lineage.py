"""Which versions of a draft `retro item` made from one another.

An open UI must assume that another writer worked from a stale copy. This tells it when one did not.
"""

import hashlib

from .local_state import Remembered
from .workspace import Workspace


def note_edit(workspace: Workspace, before: bytes | None, after: bytes) -> None:
    file = _file(workspace)
    chain = file.read() or set()
    ancestors = (
        {one.lstrip("=") for one in chain} if f"={_digest(before)}" in chain else {_digest(before)}
    )
    file.write({*ancestors, f"={_digest(after)}"})


def descends_from(workspace: Workspace, new: bytes | None, old: bytes | None) -> bool:
    return {f"={_digest(new)}", _digest(old)} <= (_file(workspace).read() or set())


def _file(workspace: Workspace) -> Remembered:
    return Remembered(workspace, "edited")


def _digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()[:16]
