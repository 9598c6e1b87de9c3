"""One version of the project, read as code."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ..host.cache import Cache
from ..host.project_files import ProjectFiles, WorkTree
from ..ledgers.rows import QuotaRow
from ..ledgers.workspace import Workspace
from ..models.text import decode
from .code.outline import Program, TestCase, digest
from .command_sources import read_commands
from .command_sources.command import Commands, Step
from .languages import is_code, is_shell, may_be_code, suffix_of
from .outline_cache import cases_of, program_of
from .shell_steps import steps_of
from .test_roots import TestRoots

T = TypeVar("T")
_MOST_PARSED_AHEAD = 500  # with more commands than this, each is parsed when it is needed


class ProjectTree(Struct, frozen=True, eq=False, dict=True):
    """The work tree or a commit, with what has been read of it so far."""

    root: Path
    files: ProjectFiles
    test_roots: TestRoots
    quotas: Sequence[QuotaRow]
    cache: Cache
    _known: dict[object, Any] = {}

    @classmethod
    def on_disk(
        cls, root: Path, test_roots: Sequence[str] = (), quotas: Sequence[QuotaRow] = ()
    ) -> "ProjectTree":
        cache = Workspace(root).cache("code", *_cache_sources())
        return cls(root, WorkTree(root), TestRoots(test_roots), quotas, cache)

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
        """With their steps from the cache, so that a warm check need not load the shell parser."""
        commands = read_commands(self.files)
        if not 0 < len(commands.defined) <= _MOST_PARSED_AHEAD:
            return commands
        bodies = [command.body for command in commands.defined.values()]
        all_steps = self.cache.get(
            f"steps-{digest(*bodies)}", list[tuple[Step, ...]], lambda: list(map(steps_of, bodies))
        )
        defined = {
            name: replace(command, steps=steps)
            for (name, command), steps in zip(commands.defined.items(), all_steps, strict=True)
        }
        return replace(commands, defined=defined)


@cache
def _cache_sources() -> list[Path]:
    """The code that decides what is cached."""
    here = Path(__file__).parent
    sources = [here / "history_window.py", here / "outline_cache.py", here / "shell_steps.py"]
    for folder in (here / "code", here / "languages"):
        sources += sorted(file for file in folder.iterdir() if file.name.endswith(".py"))
    return sources
