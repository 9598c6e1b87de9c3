"""A lock between processes, which dies with its holder."""

import fcntl
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, seconds: float, when_busy: Exception) -> Generator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + seconds
    with path.open("ab") as file:
        while not _take(file.fileno()):
            if time.monotonic() >= deadline:
                raise when_busy
            time.sleep(0.01)
        yield


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
