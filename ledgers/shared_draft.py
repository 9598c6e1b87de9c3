"""A draft that is open for editing while someone else may write its file.

The other writer may have read the file at any earlier time, so a merge starts from the last
version that *they* wrote, never from our own last save. Otherwise a rewrite of a stale copy
would pass for a deliberate undoing of our edits.

`reread`, `keep_unsaved` and `write` do the I/O and may run in a thread, one at a time. Only
`take_in`, `written` and `reset` replace `document`, and they do none.
"""

import hashlib
import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..documents.merge import Conflict, MergeResult, Resolution, merge, with_known_uids
from ..documents.tree import Document, Node
from ..documents.yaml_reader import read_document
from ..documents.yaml_writer import dump_yaml
from ..host.files import read_if_present, replace_file
from ..models.errors import RetroError
from .draft_file import draft_bytes, verified_bytes
from .workspace import LocalSet, Workspace

_REQUIRED = ("keep", "problem", "tryNext")

HALF_WRITTEN_SECONDS = 10
_ECHOES_KEPT = 200
_EDIT_NOTES = "edited"


class SharedDraft:
    def __init__(
        self,
        path: Path,
        workspace: Workspace,
        unsaved_file: Path,
        start: Callable[[], Node],
        prepare: Callable[[Node], Node],
    ) -> None:
        """`start` gives the document that stands in for a missing file; `prepare` tidies each."""
        self.path, self.name = path, workspace.name_of(path)
        self._workspace, self._unsaved_file = workspace, unsaved_file
        self._start, self._prepare = start, prepare
        self._bytes = draft_bytes(path)
        self._incoming: Document | None = self._parse(self._bytes)
        self._incoming_since = float("-inf")
        self._echoes: deque[Node] = deque(maxlen=_ECHOES_KEPT)
        self._kept: Node | None = None
        self.conflicts: list[Conflict] = []
        self.document = self._base = self._stored = self._their_file = Node()
        self._is_ours_alone = False
        self.is_loaded = False  # false until the file has been read without a fault
        if unsaved := _read_unsaved(unsaved_file):
            self._base, self._stored, self.document = unsaved
            self._echoes.append(unsaved.stored)
            self._kept, self.is_loaded = self.document, True
        self.was_recovered = unsaved is not None
        self.take_in()

    @property
    def exists(self) -> bool:
        return self._bytes is not None

    @property
    def unreadable(self) -> Document | None:
        """The file, while it is in no state to be taken in or overwritten."""
        source = self._incoming
        if source and (source.faults or isinstance(source.root and source.root.value, str | list)):
            return source
        return None

    @property
    def is_waiting(self) -> bool:
        """Whether the file holds a version that has not been taken in."""
        return self._incoming is not None

    @property
    def is_dirty(self) -> bool:
        return self.document is not self._stored

    @property
    def is_safe(self) -> bool:
        """Whether every edit would survive a crash."""
        return not self.is_dirty or self.document is self._kept

    def reread(self, moved_to: Path | None = None) -> bool:
        """Read the file, and say whether someone else has changed it."""
        data = draft_bytes(moved_to or self.path)
        if data == self._bytes:
            return False
        if not self._incoming and _descends_from(self._workspace, data, self._bytes):
            self._base = self._stored  # this writer did see our saves
            self._echoes.clear()
        self._incoming, self._bytes = self._parse(data), data
        self._incoming_since = time.monotonic()
        return True

    def restart(self) -> None:
        """Start anew from the document that stands in for a missing file, as that has changed."""
        self._incoming, self._incoming_since = self._parse(None), float("-inf")

    def take_in(
        self, choices: Mapping[object, Resolution] | None = None, held: int | None = None
    ) -> MergeResult | None:
        """Merge the file's new version into ours, unless it is unfit or a conflict is open."""
        self.conflicts = []
        if not (self._incoming and self._incoming.root) or self.unreadable:
            return None
        read = self._incoming.root
        is_fresh = time.monotonic() - self._incoming_since < HALF_WRITTEN_SECONDS
        if is_fresh and looks_half_written(self._their_file, read, self._bytes):
            return None
        theirs = self._prepare(read if read.fields else replace(self._start(), below=read.below))
        if not self.is_loaded:
            self._adopt(with_known_uids(theirs, self.document), read)
            return None
        theirs = with_known_uids(theirs, self._base, [self.document, *reversed(self._echoes)])
        merged = merge(self._base, self.document, theirs, self._echoes, choices, held)
        if merged.conflicts:
            self.conflicts = merged.conflicts
            return None
        self._adopt(theirs, read)
        if dump_yaml(merged.document) != dump_yaml(theirs):
            self.document = merged.document
        return merged

    def reset(self) -> None:
        """Our edits are in the ledger: start again from whatever the file is now."""
        self._bytes = draft_bytes(self.path)
        self._incoming, self.is_loaded = self._parse(self._bytes), False
        self._stored, self._their_file = self.document, Node()
        self.take_in()

    def keep_unsaved(self, document: Node) -> None:
        """Make the edits safe at once; a draft is slower to save, and cannot always be."""
        if document is self._stored:
            if self._kept:
                self._unsaved_file.unlink(missing_ok=True)
                self._kept = None
        elif document is not self._kept:
            versions = map(_encode_tree, UnsavedEdits(self._base, self._stored, document))
            replace_file(self._unsaved_file, f"[{','.join(versions)}]".encode())
            self._kept = document

    def write(self, document: Node) -> Node | None:
        """Replace the file and return it as read back, unless it has changed since `reread`."""
        if self._is_ours_alone and document.content() == self._base.content():
            return self._remove_file(document)
        data, reread = verified_bytes(self.name, document)
        # `retro item` takes the lock too, so its edit cannot land in between.
        with self._workspace.locked():
            if not replace_file(self.path, data, lambda: draft_bytes(self.path) == self._bytes):
                return None
        self._bytes = data
        return reread

    def _remove_file(self, document: Node) -> Node | None:
        """Delete the draft that only our edits had made, now that they are undone."""
        with self._workspace.locked():
            if draft_bytes(self.path) != self._bytes:
                return None
            self.path.unlink(missing_ok=True)
        self._bytes = None
        return document

    def written(self, document: Node, reread: Node) -> None:
        self._echoes.append(document)
        self._stored = document
        if self.document is document:
            self.document = self._stored = _with_positions_of(document, reread)

    def _adopt(self, theirs: Node, read: Node) -> None:
        self._their_file = read if self.exists else Node()
        self._is_ours_alone = not self.exists
        self.document = self._base = self._stored = theirs
        self._incoming, self.is_loaded = None, True
        self._echoes.clear()

    def _parse(self, data: bytes | None) -> Document:
        return read_document(self.name, dump_yaml(self._start()).encode() if data is None else data)


def _with_positions_of(node: Node, same: Node) -> Node:
    """The node with the line numbers that it has in the saved file."""
    value = node.value
    if isinstance(value, dict):
        value = {key: _with_positions_of(child, same.fields[key]) for key, child in value.items()}
    elif isinstance(value, list):
        value = list(map(_with_positions_of, value, same.items))
    if (value, same.line, same.column) == (node.value, node.line, node.column):
        return node  # unchanged nodes stay shared between versions
    return replace(node, value=value, line=same.line, column=same.column)


# Edits that have not reached the draft yet, kept where a crash cannot take them.


class UnsavedEdits(NamedTuple):
    base: Node  # the last version that someone else wrote
    stored: Node  # the last version that we know the file to have held
    document: Node


def _read_unsaved(path: Path) -> UnsavedEdits | None:
    if (data := read_if_present(path)) is None:
        return None
    uids: defaultdict[int, int] = defaultdict(lambda: Node().uid)

    def decode(entry: Any) -> Node:
        uid, above, beside, below, text, items, fields = entry
        value = text
        if items is not None:
            value = [decode(item) for item in items]
        if fields is not None:
            value = {key: decode(child) for key, child in fields.items()}
        return Node(value, above=tuple(above), beside=beside, below=tuple(below), uid=uids[uid])

    try:
        return UnsavedEdits(*map(decode, json.loads(data)))
    except (ValueError, TypeError, AttributeError):
        raise RetroError(
            f"{path} holds unsaved edits but is damaged. Rescue or delete it."
        ) from None


@lru_cache(maxsize=4)  # two of the three versions rarely change
def _encode_tree(root: Node) -> str:
    def encode(node: Node) -> list[object]:
        value = node.value
        text = value if isinstance(value, str) else None
        items = value if isinstance(value, list) else None
        fields = value if isinstance(value, dict) else None
        return [node.uid, node.above, node.beside, node.below, text, items, fields]

    return json.dumps(root, default=encode, ensure_ascii=False, separators=(",", ":"))


# Judging another writer's save: whether it is complete, and which version it started from.
# YAML that is cut short usually still parses, and would read as the deletion of all the rest. And
# an open UI must assume that another writer worked from a stale copy, unless `retro item` notes
# that it did not.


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
    file = LocalSet(workspace, _EDIT_NOTES)
    noted = file.read() or set()
    ancestors = {_digest(before)}
    if f"={_digest(before)}" in noted:
        ancestors = {version.lstrip("=") for version in noted}
    file.write({*ancestors, f"={_digest(after)}"})


def _descends_from(workspace: Workspace, new: bytes | None, old: bytes | None) -> bool:
    """Whether the notes show that `new` was made from `old`."""
    return {f"={_digest(new)}", _digest(old)} <= (LocalSet(workspace, _EDIT_NOTES).read() or set())


def _digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()[:16]
