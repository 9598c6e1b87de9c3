"""The project at a week's start beside the project at its end, or at the end of its grace."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from ...host.project_files import Snapshot
from ...host.project_history import LaterVersion
from ...models.policy import WindowName
from ..reading.code.outline import digest, words_in
from ..reading.languages import family_of, may_be_code, suffix_of
from ..reading.project_tree import ProjectTree, once_per_tree

_MOST_NEIGHBOURS = 300
# How many of its words a piece of code must share with what a file lost, to have come from there.
_SHARE_OF_AN_EDIT, _SHARE_OF_A_DELETION = 0.6, 0.3


@dataclass(frozen=True)
class HistoryWindow:
    """Windows between the same two trees are equal, so they share what is found in them."""

    name: WindowName = field(compare=False)
    begins: datetime = field(compare=False)
    ends: datetime = field(compare=False)
    start: Snapshot = field(compare=False)
    later: LaterVersion = field(compare=False)
    before: ProjectTree
    after: ProjectTree
    now: ProjectTree  # the work tree, in which references are looked up

    @property
    def touched(self) -> Collection[str]:
        return self.later.touched

    @cached_property
    def touched_tests(self) -> list[str]:
        return self.after.test_roots.among(sorted(self.touched))

    def why_unchanged(self, path: str) -> str | None:
        """Why the file cannot have gained anything, if its blob shows that."""
        if path not in self.touched and self.before.has(path):
            return f"{path} did not change"
        if path not in self.touched or not self.after.has(path):
            return f"git shows no {path} in the week"
        blob_id = self.after.files.blob_id(path) or ""
        if blob_id == self.start.blob_id(path):
            return f"{path} did not change"
        if not self.before.has(path) and (original := self._path_by_blob.get(blob_id)):
            return f"{path} is a rename or copy of {original}"
        return None

    def is_rename(self, words: set[str]) -> bool:
        """Whether some of the words are the new names of old functions or files."""
        return not self._new_names.isdisjoint(words)

    @cached_property
    def _new_names(self) -> set[str]:
        old_names: dict[str, set[str]] = {}
        for path in self._touched_code:
            for name, own_digest in _named_code(path, self.before):
                old_names.setdefault(own_digest, set()).update(words_in(name))
        new_names: set[str] = set()
        for path in filter(may_be_code, self.touched):
            for name, own_digest in _named_code(path, self.after):
                if own_digest in old_names:
                    new_names |= words_in(name) - old_names[own_digest]
        return new_names

    def relatives(self, path: str, pieces: Sequence[str], of_tests: bool) -> list[str]:
        """The old files from which code with these words may have been moved or copied.

        Looking at words first spares parsing every test of the project.
        """

        def search() -> list[str]:
            wanted = [set(piece.split()) for piece in pieces]
            family = _family(path)
            touched = [old for old in self._touched_code if _family(old) == family]
            near = self.before.test_files if of_tests else self._neighbours(path)
            others = {*touched, *(old for old in near if _family(old) == family)} - {path}
            return [old for old in sorted(others) if self._may_hold(old, wanted)]

        if not pieces:
            return []
        key = digest(self._state, path, str(of_tests), *pieces)
        return self.before.cache.get(f"relatives-{key}", list[str], search)

    def _may_hold(self, path: str, wanted: list[set[str]]) -> bool:
        words = _words_of(path, self.before)
        if any(piece <= words for piece in wanted):
            return True
        if path not in self.touched:
            return False
        share = _SHARE_OF_AN_EDIT if self.after.has(path) else _SHARE_OF_A_DELETION

        def shares_enough(with_words: set[str]) -> bool:
            return any(len(piece & with_words) >= share * len(piece) for piece in wanted)

        return shares_enough(words) and shares_enough(_lost_words(path, self.before, self.after))

    def _neighbours(self, path: str) -> Iterable[str]:
        folder = posixpath.dirname(path)
        near = (old for old in self.start.paths if old.rpartition("/")[0] == folder)
        return sorted(near)[:_MOST_NEIGHBOURS]

    @cached_property
    def _path_by_blob(self) -> dict[str, str]:
        return {blob_id: path for path, blob_id in self.start.blob_ids.items()}

    @cached_property
    def _touched_code(self) -> list[str]:
        return [path for path in self.touched if self.before.has(path) and may_be_code(path)]

    @cached_property
    def _state(self) -> str:
        """A digest of all that a search for relatives depends on."""
        dirty = sorted(set(self._touched_code).intersection(self.later.uncommitted))
        return digest(
            str(self.before.root),
            *self.start.commits,
            "",
            *self.later.committed.commits,
            *self.before.test_roots.roots,
            *(f"{path} {self.after.files.blob_id(path)}" for path in dirty),
        )


@once_per_tree
def _words_of(path: str, tree: ProjectTree) -> set[str]:
    return words_in(tree.text(path))


@once_per_tree
def _lost_words(path: str, before: ProjectTree, after: ProjectTree) -> set[str]:
    """The words of the lines that the file no longer has."""
    old, new = (Counter(tree.text(path).split("\n")) for tree in (before, after))
    return words_in(" ".join(old - new))


def _named_code(path: str, tree: ProjectTree) -> Iterator[tuple[str, str]]:
    """The name and digest of the file, and of each of its functions."""
    program = tree.program(path)
    if program.all_logic:
        yield path, digest(*program.all_logic)
    yield from ((part.name, part.digest) for part in program.parts if part.kind == "function")


def _family(path: str) -> str:
    """JavaScript and TypeScript are one, since a test may move from either to the other."""
    return family_of(path) or suffix_of(path)
