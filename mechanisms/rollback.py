"""The week's work, as a proof takes it back: all that it changed, but for the tests' support."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from ..host.project_files import GENERATED_FOLDERS
from ..models.paths import is_under
from ..models.text import decode
from .case_work import cases_in
from .code.outline import TestCase, digest, words_in
from .history_window import HistoryWindow
from .languages import language_of
from .moves import Moves
from .runners import is_runner_file

_INLINE_TESTS = "#[cfg(test)]"
_LFS_POINTER = b"version https://git-lfs"
_NOT_FOUND = re.compile(
    r"cannot import name|has no attribute|is not a function|is not defined|undefined"
    r"|not provide an export|cannot find|unresolved import"
)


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
    def _moves(self) -> Moves:
        return Moves(self._changed, self._window.before, self._now)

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
            elif not (is_link or self._is_support(path) or (old or b"").startswith(_LFS_POINTER)):
                undone[path] = old
        return {path: old for path, old in undone.items() if old != self._now.files.read(path)}

    def _old_content(self, path: str) -> bytes | None:
        moves, start = self._moves, self._window.start
        if path.endswith(".go") and moves.is_renamed_in_place(path):
            return None  # a package cannot hold both copies
        old, new = start.read(moves.old_paths.get(path, path)), self._now.files.read(path)
        if old is None and moves.holds_only_old_code(path):
            return new
        return moves.under_new_names(old, new) if old and new else old

    def moved_name_in(self, failure: str, cases: Sequence[TestCase]) -> str | None:
        """A function that the week only moved, if the cases failed for not finding it."""
        used = _words_used_by(cases)
        lines = (line for line in failure.splitlines() if _NOT_FOUND.search(line))
        missing = words_in(" ".join(lines)) & used
        if missing & self._moves.new_functions:
            return None
        return min(missing & self._moves.moved_functions, default=None)

    def is_needed_by(
        self, cases: Sequence[TestCase], undone: Mapping[str, object], error: str
    ) -> bool:
        """Whether the cases use a file or a name that the work added.

        `error` is why their file would not load without the work.
        """
        used = _words_used_by(cases)
        used_names = used - self._moves.moved_functions - self._moves.words
        # RSpec names a class only in its group's title, and SalesTax is in sales_tax.rb.
        groups = words_in(" ".join(name for case in cases for name in case.names[:-1]))
        constants = {word.lower() for word in used | groups if word[0].isupper()}
        in_error = {word for word in words_in(error) if len(word) > 2}
        for path in undone:
            stem = words_in(posixpath.basename(path).partition(".")[0])
            is_named = stem <= used or (
                path.endswith(".rb") and "".join(stem).replace("_", "") in constants
            )
            if stem and is_named and undone[path] is None:
                return True
            if self._now.is_code(path) and not self._only_holds_cases(path):
                old = self._window.before.program(self._moves.old_paths.get(path, path))
                new = self._now.program(path)
                names = " ".join(part.name for part in new.parts if part.kind == "function")
                defined = words_in(names) | (
                    set[str]() if self._has_inline_tests(path) else in_error
                )
                if used_names & defined & (set(new.words.split()) - set(old.words.split())):
                    return True
        return False

    def _has_inline_tests(self, path: str) -> bool:
        language = language_of(path)
        return bool(language and language.has_inline_tests and "tests/" not in path)

    def _only_holds_cases(self, path: str) -> bool:
        is_test = path in self._now.test_roots and not self._has_inline_tests(path)
        return is_test and any(case.names for case in cases_in(self._now, path))

    def _is_support(self, path: str) -> bool:
        """A helper or a fixture in a test folder, or a file that configures the runner."""
        folders = (root for root in self._now.test_roots.roots if root != ".")
        is_under_root = any(is_under(path, folder) for folder in folders)
        is_in_test_folder = is_under_root and ("test" in path or "spec" in path)
        is_helper = is_in_test_folder and not self._only_holds_cases(path)
        return self._now.has(path) and (is_helper or is_runner_file(path))

    def _without_its_code(self, path: str) -> dict[str, bytes | None]:
        """Where tests stand below the code that they test: the old code, with today's tests."""
        _, mark, tests = self._now.text(path).rpartition(_INLINE_TESTS)
        if not (mark and self._has_inline_tests(path)):
            return {}
        old = decode(self._old_content(path) or b"", "replace")
        code = old.rpartition(_INLINE_TESTS)[0] if _INLINE_TESTS in old else old
        return {path: f"{code}{mark}{tests}".encode()}


def _words_used_by(cases: Sequence[TestCase]) -> set[str]:
    return {word for case in cases for word in f"{case.words} {case.reach}".split()}
