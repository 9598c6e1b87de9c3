"""Results that are slow to compute, kept as JSON files. Any of them may be deleted at any time."""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from ..models.base import decoded, encoded

T = TypeVar("T")

_KEPT_SECONDS = 60 * 86400
_MOST_IN_MEMORY = 20_000

_shared_memory: dict[tuple[Path | None, str, str], Any] = {}  # an open UI asks every second


class Cache:
    def __init__(self, folder: str, name: str, version: str) -> None:
        """Open a cache. What was stored under another `version` is not seen.

        Without a folder it holds only what was computed through this very object.
        """
        self._folder = Path(folder, name) if folder else None
        self._version = version
        self._memory = _shared_memory if folder else {}
        self._is_swept = False

    def get(self, name: str, type_: type[T], compute: Callable[[], T]) -> T:
        """The value stored under the name, which must cover all that the value depends on."""
        key = self._folder, self._version, name
        if (value := self._memory.get(key)) is None:
            if (value := self.load(name, type_)) is None:
                value = compute()
                self.store(name, value)
            if len(self._memory) > _MOST_IN_MEMORY:
                self._memory.clear()
            self._memory[key] = value
        return value

    def load(self, name: str, type_: type[T]) -> T | None:
        if self._folder is None:
            return None
        try:
            data = (self._folder / self._file_name(name)).read_bytes()
            return decoded(data, type_)
        except (OSError, ValueError):
            return None

    def store(self, name: str, value: object) -> None:
        if self._folder is None:
            return
        # A torn file is no JSON, so it reads as absent. A read-only checkout is only slower.
        with suppress(OSError, ValueError):
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._is_swept:
                self._is_swept = True
                _sweep(self._folder)
            (self._folder / self._file_name(name)).write_bytes(encoded(value))

    def _file_name(self, name: str) -> str:
        return f"{self._version}-{name}.json"


def _sweep(folder: Path) -> None:
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
            Path(entry).unlink()


def version_of(sources: Iterable[Path], libraries: Iterable[str]) -> str:
    """A cache version that changes with our own source files, and with the libraries' releases."""
    states = [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, sorted(sources))]
    releases = [version(library) for library in libraries]
    return f"{zlib.crc32(repr((states, releases)).encode()):08x}"
