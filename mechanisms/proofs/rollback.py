"""The week's work, as a proof takes it back: all that it changed, but for the tests' support.

Prose is taken back only in a further run, to tell a test of prose from a test of old code.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from ...host.project_files import GENERATED_FOLDERS
from ...models.paths import is_under
from ...models.text import decode
from ..novelty.case_work import cases_in
from ..novelty.history_window import HistoryWindow
from ..reading.code.outline import TopStatement, digest, words_in
from ..reading.languages import family_of, has_inline_tests, language_of
from ..reading.project_tree import ProjectTree, read_top_statements
from ..runners import is_runner_file
from .moved_code import moved_in, names_defined_by

_INLINE_TESTS = b"#[cfg(test)]"

_SHARE_KEPT_BY_A_RENAME = 0.5  # of the old file's lines
_TOKEN = re.compile(rb"^\s+|[\w\x80-\xff]+|[^\s./\w]")  # a path's dots and slashes change with it

# What a week only renamed or moved. A test that fails for want of a new name proves nothing.


class _Moves:
    def __init__(self, changed: Collection[str], before: ProjectTree, now: ProjectTree) -> None:
        self._changed, self._before, self._now = changed, before, now

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """The old path of each renamed file, by its new path."""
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
        logic = self._now.program(path).all_logic if path in self._code else ()
        return bool(logic) and self._old_logic.issuperset(logic)

    def with_moved_code(self, path: str, old: bytes | None) -> bytes | None:
        """The old content, with the code that the week moved into this file from others."""
        family = family_of(path)
        if family == "ruby":  # a method cannot stand without its class, so the file goes as a whole
            gained = {one for one in self._new_functions if one[0] == path}
            gained -= set(self._old_functions)
            is_moved = gained and {name for _, name, _ in gained} <= self.moved_functions
            return self._now.files.read(path) if is_moved else old
        left = self._left_definitions.get(family, {})
        if not (left and self._now.has(path)):
            return old
        present = read_top_statements(language_of(path), decode(old or b"", "replace"))
        added = moved_in(present, self._now.top_statements(path), left, self.moved_functions)
        return (old or b"") + "\n".join(["", *added, ""]).encode() if added else old

    @cached_property
    def _left_definitions(self) -> dict[str, dict[str, TopStatement]]:
        """By language and name, the old form of each definition that its file no longer has."""
        left: dict[str, dict[str, TopStatement]] = {}
        for path in self._code:
            today = self._now.top_statements(path)
            kept = {name for statement in today for name in names_defined_by(statement)}
            for statement in self._before.top_statements(path):
                for name in set(names_defined_by(statement)) - kept:
                    of_family = left.setdefault(family_of(path), {})
                    if statement.binds or name not in of_family:  # not the line that exports it
                        of_family[name] = statement
        return left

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
            if line not in kept and (waiting := successors.get(form(line))):
                line = waiting.pop(0)
            lines.append(line)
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
        """The names of the functions that the week only renamed, or moved to another file."""
        return {name for _, name, _ in self._moved()}

    def _moved(self) -> Iterator[tuple[str, str, str]]:
        """The file, the name and the old name of each function that was only renamed or moved."""
        functions = self._new_functions
        places = {(path, name) for path, name, _ in functions}
        old_places = {(path, name) for path, name, _ in self._old_functions}
        left = {
            body: name for path, name, body in self._old_functions if (path, name) not in places
        }
        for path, name, body in functions:
            if body in left and (path, name) not in old_places:
                yield path, name, left[body]

    @cached_property
    def _new_functions(self) -> list[tuple[str, str, str]]:
        return self._functions_in(self._now)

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
        return {digest for path in self._code for digest in self._before.program(path).all_logic}

    @cached_property
    def _code(self) -> list[str]:
        trees = (self._before, self._now)
        return [path for path in self._changed if any(tree.is_code(path) for tree in trees)]


def _lines_in(tree: ProjectTree, path: str) -> set[bytes]:
    return {line.strip() for line in (tree.files.read(path) or b"").split(b"\n")} - {b""}


# Taking the rest of the work back.

LFS_POINTER = b"version https://git-lfs"
_PROSE = re.compile(
    r"(?i:.*\.(?:mdx?|mdc|markdown|rst|adoc|asciidoc|org|textile))"
    r"|README|CHANGELOG|NOTES|TODO|LICENSE|CONTRIBUTING"
)
_PLAIN_TEXT = re.compile(r"(?!requirements|constraints|robots\.|CMakeLists\.).*\.txt")
_SETTINGS = re.compile(r".*(?:\.(?:toml|cfg|ini|ya?ml|json)|[fF]ile)")
# Where projects keep what their tests need, whatever the policy's test roots are.
_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|specs?|testdata|fixtures|__(?:tests|snapshots|mocks|fixtures)__)/"
    r"|(?i:(?:^|/)(?:test|spec)[-_]?(?:util|helper|support))|_test\.go$|\.snap(?:shot)?$"
)


def is_for_tests(path: str, tree: ProjectTree) -> bool:
    """Whether the file stands where a project keeps its tests and what they need."""
    folders = (root for root in tree.test_roots.roots if root != ".")
    is_under_root = any(is_under(path, folder) for folder in folders)
    return bool(_SUPPORT.search(path) or (is_under_root and re.search("test|spec", path)))


class Rollback:
    def __init__(self, window: HistoryWindow) -> None:
        self._window, self._now = window, window.now

    @cached_property
    def _changed(self) -> list[str]:
        return [
            path
            for path in sorted(self._window.touched)
            if GENERATED_FOLDERS.isdisjoint(parts := path.split("/"))
            and {".retro", ".venv"}.isdisjoint(parts)
            and self._now.files.blob_id(path) != self._window.start.blob_id(path)
        ]

    @cached_property
    def _moves(self) -> _Moves:
        return _Moves(self._changed, self._window.before, self._now)

    @property
    def moved_functions(self) -> set[str]:
        return self._moves.moved_functions

    def digest(self) -> str:
        """A digest of what the work replaced. A commit or a rebase does not change it."""
        return digest(*(f"{path} {self._window.start.blob_id(path)}" for path in self._changed))

    def undone(self, tests: Collection[str]) -> dict[str, bytes | None]:
        """Each file as it was at the week's start, but for these tests and what they need.

        What the week only renamed or moved keeps its new name, since the tests use that.
        """
        undone: dict[str, bytes | None] = {}
        for path in self._changed:
            old = self._old_content(path)
            is_link = old is None and (self._now.root / path).is_symlink()
            if path in tests:
                undone |= self._without_its_code(path)
            elif not (is_link or self._is_support(path) or (old or b"").startswith(LFS_POINTER)):
                undone[path] = old
        return {path: old for path, old in undone.items() if old != self._now.files.read(path)}

    def _old_content(self, path: str) -> bytes | None:
        moves, start = self._moves, self._window.start
        if path.endswith(".go") and moves.is_renamed_in_place(path):
            return None  # a package cannot hold both copies
        old, new = start.read(moves.old_paths.get(path, path)), self._now.files.read(path)
        if old is None and moves.holds_only_old_code(path):
            return new
        return moves.with_moved_code(path, moves.under_new_names(old, new) if old and new else old)

    def is_prose(self, path: str) -> bool:
        """Whether the file is written for a reader. Plain text that the project names is data."""
        name = posixpath.basename(path)
        if _PLAIN_TEXT.fullmatch(name):
            return not any(name in self._now.text(file) for file in self._files_that_may_read)
        return _PROSE.fullmatch(name) is not None

    @cached_property
    def _files_that_may_read(self) -> list[str]:
        """The project's code and settings, without its tests."""
        now = self._now
        return [
            path
            for path in now.files.paths
            if (now.is_code(path) or _SETTINGS.fullmatch(path)) and not path.startswith(".retro/")
            if path not in now.test_roots or has_inline_tests(path)
        ]

    def _only_holds_cases(self, path: str) -> bool:
        is_test = path in self._now.test_roots and not has_inline_tests(path)
        return is_test and any(case.names for case in cases_in(self._now, path))

    def _is_support(self, path: str) -> bool:
        """A helper or a fixture in a test folder, or a file that configures the runner."""
        is_helper = is_for_tests(path, self._now) and not self._only_holds_cases(path)
        return self._now.has(path) and (is_helper or is_runner_file(path))

    def _without_its_code(self, path: str) -> dict[str, bytes | None]:
        """Take back the code above a file's inline tests, and keep today's tests."""
        tests = self._now.files.read(path) or b""
        if not (_INLINE_TESTS in tests and has_inline_tests(path)):
            return {}
        return {path: code_with_tests(path, self._old_content(path) or b"", tests)}


def code_with_tests(path: str, code: bytes | None, tests: bytes) -> bytes:
    """Join one version's code to another's inline tests. A plain test file stays as `tests`."""
    _, mark, cases = tests.rpartition(_INLINE_TESTS)
    if code is None or not (mark and has_inline_tests(path)):
        return tests
    above = code.rpartition(_INLINE_TESTS)[0] if _INLINE_TESTS in code else code
    return above + mark + cases
