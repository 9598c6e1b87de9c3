"""Results that are slow to compute, kept as JSON files. Any of them may be deleted at any time."""

import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_KEPT_SECONDS = 60 * 86400
_MOST_IN_MEMORY = 20_000

_in_memory: dict[tuple[Path, str, str], Any] = {}  # an open UI asks every second


class Cache:
    def __init__(self, folder: Path, version: str) -> None:
        """What was stored under another `version` is not seen."""
        self._folder, self._version = folder, version
        self._is_swept = False

    def get(self, name: str, type_: type[T], compute: Callable[[], T]) -> T:
        """The value stored under the name, which must cover all that the value depends on."""
        key = self._folder, self._version, name
        if key not in _in_memory:
            if (value := self.load(name, type_)) is None:
                value = compute()
                self.store(name, value)
            if len(_in_memory) > _MOST_IN_MEMORY:
                _in_memory.clear()
            _in_memory[key] = value
        return _in_memory[key]

    def load(self, name: str, type_: type[T]) -> T | None:
        try:
            return msgspec.json.decode(self._path(name).read_bytes(), type=type_)
        except (OSError, ValueError):
            return None

    def store(self, name: str, value: object) -> None:
        # A torn file is no JSON, so it reads as absent. A read-only checkout is only slower.
        with suppress(OSError, UnicodeError):
            if not self._is_swept:
                self._is_swept = True
                self._sweep()
            self._path(name).write_bytes(msgspec.json.encode(value))

    def _path(self, name: str) -> Path:
        return self._folder / f"{self._version}-{name}.json"

    def _sweep(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for entry in os.scandir(self._folder):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                Path(entry).unlink()


@cache
def version_of(*sources: Path) -> str:
    """A cache version that changes when any of these source files is edited or reinstalled."""
    states = [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, sources)]
    return f"{zlib.crc32(repr(states).encode()):08x}"
