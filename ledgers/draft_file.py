"""Draft files: reading one, and moving it aside once it is recorded."""

from pathlib import Path
from typing import BinaryIO

from ..documents.tree import Document, Node
from ..documents.yaml_reader import MAX_BYTES, read_document
from ..documents.yaml_writer import dump_json, dump_yaml
from ..models.errors import RetroError
from .weeks import WeekRow
from .workspace import Workspace


def read_limited(stream: BinaryIO) -> bytes:
    """Read just enough for the YAML reader to tell that a file is too large."""
    return stream.read(MAX_BYTES + 1)


def draft_bytes(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return read_limited(file)
    except FileNotFoundError:
        return None


def read_draft(workspace: Workspace, path: Path) -> Document | None:
    data = draft_bytes(path)
    return None if data is None else read_document(workspace.name_of(path), data)


def verified_bytes(name: str, document: Node) -> tuple[bytes, Node]:
    """A document as its file will be, and as that reads back. Raises unless the two agree."""
    data = (dump_json if name.lower().endswith(".json") else dump_yaml)(document).encode()
    reread = read_document(name, data)
    if reread.faults or reread.root is None or reread.root.plain() != document.plain():
        cause = reread.faults[0].message if reread.faults else "it would not read back the same"
        raise RetroError(f"{name}: {cause}")
    return data, reread.root


def move_aside(workspace: Workspace, row: WeekRow) -> Path | None:
    """Take the week's draft, if it has one, out of the way without losing a byte of it."""
    target = workspace.local / "recorded" / f"{row.week}-{row.short_id}.yaml"
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        return workspace.draft(row.week).rename(target)
    except FileNotFoundError:
        return None
