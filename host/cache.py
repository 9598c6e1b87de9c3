"""Results that are slow to compute, kept as JSON files. Any of them may be deleted at any time."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_KEPT_SECONDS = 60 * 86400
_MOST_IN_MEMORY = 20_000

_in_memory: dict[str, Any] = {}  # an open UI asks every second


class Cache:
    def __init__(self, folder: Path, version: str) -> None:
        """What was stored under another `version` is not seen."""
        self._folder, self._version = folder, version
        self._is_swept = False

    def get(self, name: str, compute: Callable[[], object]) -> Any:
        """The value stored under the name, which must say all that it depends on."""
        name = f"{self._version}-{name}.json"
        if (value := _in_memory.get(name)) is None:
            try:
                value = json.loads((self._folder / name).read_bytes())
            except (OSError, ValueError):
                value = json.loads(text := json.dumps(compute()))
                with suppress(OSError):  # a read-only checkout is only slower
                    self._store(name, text)
            if len(_in_memory) > _MOST_IN_MEMORY:
                _in_memory.clear()
            _in_memory[name] = value
        return value

    def _store(self, name: str, text: str) -> None:
        # A torn file is no JSON, so it reads as absent, and needs no care in writing.
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / name).write_text(text)
        if not self._is_swept:
            self._is_swept = True
            for entry in os.scandir(self._folder):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    Path(entry).unlink()
