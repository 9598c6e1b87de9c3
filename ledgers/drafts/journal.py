"""Edits that have not reached the draft yet, kept where a crash cannot take them."""

import json
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...documents.tree import Node
from ...host.files import read_if_present, replace_file
from ...models.errors import RetroError


class UnsavedEdits(NamedTuple):
    base: Node  # the last version that someone else wrote
    stored: Node  # the last version that we know the file to have held
    document: Node


def write_journal(path: Path, unsaved: UnsavedEdits) -> None:
    replace_file(path, f"[{','.join(map(_encoded, unsaved))}]".encode())


def read_journal(path: Path) -> UnsavedEdits | None:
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
def _encoded(root: Node) -> str:
    def encode(node: Node) -> list[object]:
        value = node.value
        text = value if isinstance(value, str) else None
        items = value if isinstance(value, list) else None
        fields = value if isinstance(value, dict) else None
        return [node.uid, node.above, node.beside, node.below, text, items, fields]

    return json.dumps(root, default=encode, ensure_ascii=False, separators=(",", ":"))
