"""The week's work, as a proof takes it back: all that it changed, but for the tests' support."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from ..host.project_files import GENERATED_FOLDERS
from ..models.paths import is_under
from .case_work import cases_in
from .code.outline import TestCase, digest, words_in
from .history_window import HistoryWindow
from .languages import language_of
from .sorts.plain_files import is_prose

# Without these the runner itself could fail, which says nothing about a case.
_RUNNER_FILES = (
    r"conftest\.py|pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini|package\.json|go\.(?:mod|sum|work)"
    r"|Cargo\.toml|.*[.-]lock(?:\.\w+)?|bunfig\.toml|[jt]sconfig.*\.json|\.babelrc|\.mocharc.*"
    r"|(?:jest|vitest|vite|babel)\.(?:config|setup|workspace)\..*"
)
_INLINE_TESTS = "#[cfg(test)]"
_LFS_POINTER = b"version https://git-lfs"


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

    def digest(self) -> str:
        """A digest of the work, without prose and test cases. Committing does not change it."""
        paths = (
            path for path in self._changed if not (is_prose(path) or self._only_holds_cases(path))
        )
        blobs = (f"{path} {self._now.files.blob_id(path)}" for path in paths)
        return digest(*self._window.start.commits, *blobs)

    def undone(self, tests: Collection[str]) -> dict[str, bytes | None]:
        """Each file as it was at the week's start, but for these tests and what they need."""
        undone: dict[str, bytes | None] = {}
        for path in self._changed:
            old = self._window.start.read(path)
            is_link = old is None and (self._now.root / path).is_symlink()
            if path in tests:
                undone |= self._without_its_code(path)
            elif not (is_link or self._is_support(path) or (old or b"").startswith(_LFS_POINTER)):
                undone[path] = old
        return undone

    def is_needed_by(self, cases: Sequence[TestCase], undone: Collection[str], error: str) -> bool:
        """Whether the cases use a file or a name that the work added.

        `error` is why their file would not load without the work.
        """
        used = {word for case in cases for word in f"{case.words} {case.reach}".split()}
        in_error = {word for word in words_in(error) if len(word) > 2}
        for path in undone:
            stem = words_in(posixpath.basename(path).partition(".")[0])
            if stem and stem <= used and not self._window.before.has(path):
                return True
            if self._now.is_code(path) and not self._only_holds_cases(path):
                old, new = self._window.before.program(path), self._now.program(path)
                names = " ".join(part.name for part in new.parts if part.kind == "function")
                defined = words_in(names) | (
                    set[str]() if self._has_inline_tests(path) else in_error
                )
                if used & defined & (set(new.words.split()) - set(old.words.split())):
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
        is_runner_file = re.fullmatch(_RUNNER_FILES, posixpath.basename(path)) is not None
        return self._now.has(path) and (is_helper or is_runner_file)

    def _without_its_code(self, path: str) -> dict[str, bytes | None]:
        """Where tests stand below the code that they test: the old code, with today's tests."""
        _, mark, tests = self._now.text(path).rpartition(_INLINE_TESTS)
        if not (mark and self._has_inline_tests(path)):
            return {}
        old = self._window.before.text(path)
        code = old.rpartition(_INLINE_TESTS)[0] if _INLINE_TESTS in old else old
        return {path: f"{code}{mark}{tests}".encode()}
