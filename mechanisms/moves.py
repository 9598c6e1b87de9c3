"""What a week only renamed or moved. A test that fails for want of a new name proves nothing."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from .code.outline import words_in
from .project_tree import ProjectTree

_SHARE_KEPT_BY_A_RENAME = 0.5  # of the old file's lines
_TOKEN = re.compile(rb"^\s+|[\w\x80-\xff]+|[^\s./\w]")  # a path's dots and slashes change with it


class Moves:
    def __init__(self, changed: Collection[str], before: ProjectTree, now: ProjectTree) -> None:
        self._changed, self._before, self._now = changed, before, now

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """Where each renamed file was, by where it is."""
        gone = [path for path in self._changed if not self._now.has(path)]
        added = [path for path in self._changed if not self._before.has(path)] if gone else []
        new_lines = {path: _lines_in(self._now, path) for path in added}
        likenesses: list[tuple[float, bool, str, str]] = []
        for old in gone:
            lines = _lines_in(self._before, old)
            for new in added:
                kept = len(lines & new_lines[new]) / max(len(lines), 1)
                is_namesake = posixpath.basename(old) == posixpath.basename(new)
                if kept >= _SHARE_KEPT_BY_A_RENAME or (is_namesake and not lines):
                    likenesses.append((kept, is_namesake, new, old))
        old_paths: dict[str, str] = {}
        for _, _, new, old in sorted(likenesses, reverse=True):
            if new not in old_paths and old not in old_paths.values():
                old_paths[new] = old
        return old_paths

    def is_renamed_in_place(self, old: str) -> bool:
        new_paths = (new for new, path in self.old_paths.items() if path == old)
        return any(posixpath.dirname(new) == posixpath.dirname(old) for new in new_paths)

    def holds_only_old_code(self, path: str) -> bool:
        """Whether all that a new file does stood in other files before."""
        logic = self._now.program(path).logic if path in self._code else ()
        return bool(logic) and self._old_logic.issuperset(logic)

    def under_new_names(self, old: bytes, new: bytes) -> bytes:
        """The old content, with today's form of each line that differs only by a renaming."""
        if not self.words or b"\0" in old:
            return old
        renamed = {word.encode() for word in self.words}

        def form(line: bytes) -> tuple[bytes, ...]:
            return tuple(token for token in _TOKEN.findall(line) if token not in renamed)

        old_lines, new_lines = old.split(b"\n"), new.split(b"\n")
        kept = set(old_lines).intersection(new_lines)
        successors: dict[tuple[bytes, ...], list[bytes]] = {}
        for line in new_lines:
            if line not in kept:
                successors.setdefault(form(line), []).append(line)
        lines: list[bytes] = []
        for line in old_lines:
            waiting = [] if line in kept else successors.get(form(line), [])
            lines.append(waiting.pop(0) if waiting else line)
        return b"\n".join(lines)

    @cached_property
    def words(self) -> set[str]:
        """The old and new names of the renamed files, folders and functions."""
        words: set[str] = set()
        for new, old in self.old_paths.items():
            words |= words_in(old) ^ words_in(new)
        for _, new_name, old_name in self._moved():
            words |= {new_name} ^ {old_name}
        return words

    @cached_property
    def moved_functions(self) -> set[str]:
        """Those that are as they were, but for their name or their file."""
        return {name for _, name, _ in self._moved()}

    @cached_property
    def new_functions(self) -> set[str]:
        old = {name for _, name, _ in self._old_functions}
        return {name for _, name, _ in self._functions_in(self._now)} - old - self.moved_functions

    def _moved(self) -> Iterator[tuple[str, str, str]]:
        """Each such function's file and name, and its old name."""
        functions = self._functions_in(self._now)
        places = {(path, name) for path, name, _ in functions}
        old_places = {(path, name) for path, name, _ in self._old_functions}
        left = {
            digest: name for path, name, digest in self._old_functions if (path, name) not in places
        }
        for path, name, digest in functions:
            if digest in left and (path, name) not in old_places:
                yield path, name, left[digest]

    @cached_property
    def _old_functions(self) -> list[tuple[str, str, str]]:
        return self._functions_in(self._before)

    def _functions_in(self, tree: ProjectTree) -> list[tuple[str, str, str]]:
        """The file, name and digest of each function in the changed files."""
        return [
            (path, part.name.rpartition(".")[2], part.digest)
            for path in self._code
            for part in tree.program(path).parts
            if part.kind == "function"
        ]

    @cached_property
    def _old_logic(self) -> set[str]:
        return {digest for path in self._code for digest in self._before.program(path).logic}

    @cached_property
    def _code(self) -> list[str]:
        trees = (self._before, self._now)
        return [path for path in self._changed if any(tree.is_code(path) for tree in trees)]


def _lines_in(tree: ProjectTree, path: str) -> set[bytes]:
    return {line.strip() for line in (tree.files.read(path) or b"").split(b"\n")} - {b""}
