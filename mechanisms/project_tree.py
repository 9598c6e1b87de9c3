"""One version of the project, read as code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..host.cache import Cache, version_of
from ..host.project_files import ProjectFiles, WorkTree
from ..ledgers.rows import QuotaRow
from ..models.text import decode
from ..shell.command import Commands
from ..shell.declared import read_commands
from .code.outline import Program, TestCase
from .languages import is_code, is_shell, may_be_code, suffix_of
from .outline_cache import cases_of, program_of
from .test_roots import TestRoots

T = TypeVar("T")
_GRAMMARS = ("bash", "go", "java", "javascript", "php", "python", "ruby", "rust", "typescript")


@dataclass(frozen=True, eq=False)
class ProjectTree:
    """The work tree or a commit, with what has been read of it so far."""

    root: Path
    files: ProjectFiles
    test_roots: TestRoots
    quotas: Sequence[QuotaRow]
    cache: Cache
    _known: dict[object, Any] = field(default_factory=dict[object, Any])

    @classmethod
    def on_disk(
        cls,
        root: Path,
        test_roots: Sequence[str] = (),
        quotas: Sequence[QuotaRow] = (),
        cache_folder: str = "",
    ) -> "ProjectTree":
        outlines = Cache(cache_folder, "code", _cache_version())
        return cls(root, WorkTree(root), TestRoots(test_roots), quotas, outlines)

    def with_files(self, files: ProjectFiles) -> "ProjectTree":
        return replace(self, files=files, _known={})

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """The value for this key, computed on the first call."""
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def has(self, path: str) -> bool:
        return self.files.blob_id(path) is not None

    def text(self, path: str) -> str:
        return decode(self.files.read(path) or b"", "replace")

    def is_code(self, path: str) -> bool:
        if not (may_be_code(path) and self.has(path)):
            return False
        return is_code(path, b"") or is_code(path, self.files.read(path) or b"")

    def is_shell(self, path: str) -> bool:
        """Whether it is a shell script. Only a file without a suffix is read to tell."""
        data = b"" if suffix_of(path) else self.files.read(path) or b""
        return is_shell(path, data) and self.has(path)

    def cases(self, path: str) -> list[TestCase]:
        if not self.has(path):
            return []
        return self.once(("cases", path), lambda: cases_of(self.files, path, self.cache))

    def program(self, path: str) -> Program:
        if not self.has(path):
            return Program()
        return self.once(("program", path), lambda: program_of(self.files, path, self.cache))

    @cached_property
    def commands(self) -> Commands:
        return read_commands(self.files)


@cache
def _cache_version() -> str:
    grammars = [f"tree-sitter-{name}" for name in _GRAMMARS]
    return version_of(Path(__file__).parent.rglob("*.py"), ["tree-sitter", *grammars])
