"""One version of the project, read as code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..host.cache import Cache
from ..host.files import text_of
from ..host.trees import Files, Folder
from ..ledgers.workspace import Workspace
from ..models.rows import Quota
from .code.outline import Case, Program, digest
from .code.outlines import cases_of, program_of
from .command_sources import read_commands
from .command_sources.command import Commands
from .languages import is_code, may_be_code
from .test_roots import TestRoots

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Tree:
    root: Path
    files: Files
    test_roots: TestRoots
    quotas: Sequence[Quota]
    cache: Cache
    _known: dict[object, Any] = field(default_factory=dict[object, Any], init=False)

    @classmethod
    def on_disk(
        cls, root: Path, test_roots: Sequence[str] = (), quotas: Sequence[Quota] = ()
    ) -> "Tree":
        cache = Cache(Workspace(root).local / "cache" / "code", _code_version())
        return cls(root, Folder(root), TestRoots(test_roots), quotas, cache)

    def with_files(self, files: Files) -> "Tree":
        return replace(self, files=files)

    def once(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def has(self, path: str) -> bool:
        return self.files.blob_id(path) is not None

    def text(self, path: str) -> str:
        return text_of(self.files.read(path) or b"")

    def is_code(self, path: str) -> bool:
        if not (may_be_code(path) and self.has(path)):
            return False
        return is_code(path, b"") or is_code(path, self.files.read(path) or b"")

    def cases(self, path: str) -> list[Case]:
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
def _code_version() -> str:
    """Changes with the code that fills the cache, so that no release reads another's entries."""
    here = Path(__file__).parent
    sources = sorted((*here.glob("code/*.py"), *here.glob("languages/*.py"), here / "window.py"))
    return digest(*(source.read_text("utf-8") for source in sources))[:8]
