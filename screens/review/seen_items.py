"""Which items the operator has seen. An item is known by what it says, so a change unsees it."""

import hashlib
from functools import lru_cache

from ...documents.tree import Node
from ...ledgers.local_state import LocalSet
from ...ledgers.workspace import Workspace

REVIEWED_SECTIONS = ("keep", "problem", "tryNext")


class SeenItems:
    def __init__(self, workspace: Workspace, key: str) -> None:
        self._file = LocalSet(workspace, f"seen/{key}")
        self._seen = self._file.read() or set()
        self._is_saved = True

    def has_seen(self, medium: str, item: Node) -> bool:
        return _digest(medium, item) in self._seen

    def see(self, medium: str, item: Node) -> None:
        if not self.has_seen(medium, item):
            self._seen.add(_digest(medium, item))
            self._is_saved = False

    def tally(self, document: Node) -> tuple[int, int]:
        digests = _digests(document)
        return sum(digest in self._seen for digest in digests), len(digests)

    def save(self, document: Node) -> None:
        if not self._is_saved:
            self._is_saved = True
            self._file.write(digest for digest in _digests(document) if digest in self._seen)


def _digests(document: Node) -> list[str]:
    return [
        _digest(name, item)
        for name, medium in (document.child("media") or Node()).fields.items()
        for section in REVIEWED_SECTIONS
        for item in medium.items_at((section,))
    ]


@lru_cache(maxsize=4096)
def _digest(medium: str, item: Node) -> str:
    said = sorted(map(repr, item.content().items()))
    return hashlib.sha256(repr((medium, said)).encode()).hexdigest()[:16]
