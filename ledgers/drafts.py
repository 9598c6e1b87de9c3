"""Draft files: reading one, and moving it aside once it is recorded."""

from pathlib import Path
from typing import BinaryIO

from ..models.document import Source
from ..models.rows import WeekRow
from .workspace import Workspace
from .yaml_reader import MAX_BYTES, read_document


def read_limited(stream: BinaryIO) -> bytes:
    """Enough for the reader to tell that a file is too large, and no more."""
    return stream.read(MAX_BYTES + 1)


def draft_bytes(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return read_limited(file)
    except FileNotFoundError:
        return None


def read_draft(workspace: Workspace, path: Path) -> Source | None:
    data = draft_bytes(path)
    return None if data is None else read_document(workspace.name_of(path), data)


def move_aside(workspace: Workspace, row: WeekRow) -> Path | None:
    """Take the week's draft, if it has one, out of the way without losing a byte of it."""
    target = workspace.local / "recorded" / f"{row.week}-{row.short_id}.yaml"
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        return workspace.draft(row.week).rename(target)
    except FileNotFoundError:
        return None
