"""The files that decide what a command runs: scripts, Makefiles and manifests."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...host.project_files import WorkTree
from .invocation import Scope, Word

_LARGEST_FILE_BYTES = 1_000_000


class SourceFiles:
    """Remembers each path that it was asked about, since a verdict holds while those stay."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.consulted: set[Path] = set()

    def is_file(self, path: Path | None) -> bool:
        if path is None:
            return False
        self.consulted.add(path)
        return os.path.isfile(path)  # noqa: PTH113 - false for a name too long

    def text(self, path: Path | None) -> str:
        """Of a text file in the project; nothing for any other."""
        if path is None or not path.is_relative_to(self.root) or not self.is_file(path):
            return ""
        try:
            with path.open("rb") as file:
                data = file.read(_LARGEST_FILE_BYTES)
        except OSError:
            return ""
        return "" if b"\0" in data else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def folders_up_from(self, folder: Path | None) -> Iterator[Path]:
        """Up to the project's root. An unknown folder is taken to be the root."""
        start = folder or self.root
        return (above for above in (start, *start.parents) if above.is_relative_to(self.root))

    def nearest(self, folder: Path | None, *names: str) -> Path | None:
        paths = (above / name for above in self.folders_up_from(folder) for name in names)
        return next(filter(self.is_file, paths), None)

    def module_file(self, module: str, scope: Scope) -> Word | None:
        """The file behind a Python module of the project."""
        stem = module.replace(".", "/")
        for top in (scope.folder or self.root, self.root, self.root / "src"):
            for ending in (".py", "/__main__.py", "/__init__.py"):
                if self.is_file(path := top / f"{stem}{ending}"):
                    return Word(str(path))
        return None


class FolderFiles(WorkTree):
    """A folder as the readers of Makefiles and justfiles see it."""

    def __init__(self, files: SourceFiles, folder: Path) -> None:
        super().__init__(folder)
        self._files = files
        self.texts: list[str] = []  # of all that was read

    def has(self, path: str) -> bool:
        return self._files.is_file(self.root / path)

    def read(self, path: str) -> bytes | None:
        self.texts.append(self._files.text(self.root / path))
        return self.texts[-1].encode()

    def glob(self, pattern: str) -> list[str]:
        self._files.consulted.add((self.root / pattern).parent)
        return super().glob(pattern)
