"""Files: reading, writing so that a crash leaves old or new, locking, and stamps of content."""

import fcntl
import hashlib
import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

_SAMPLE_BYTES = 1 << 18


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def file_state(path: Path) -> tuple[int, ...] | None:
    """Numbers that change whenever the file does. None if there is no such file."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _staged(path: Path, data: bytes) -> Generator[Path]:
    """The data on disk beside `path`, ready to be given that name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with staged.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield staged
        sync_folder(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        staged.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, only_if: Callable[[], bool] = lambda: True) -> bool:
    """Replace a file atomically. `only_if` is asked at the last moment, after the slow sync."""
    path = path.resolve()
    with _staged(path, data) as staged:
        if path.exists():
            staged.chmod(path.stat().st_mode & 0o7777)
        if not only_if():
            return False
        staged.replace(path)
    return True


def create_file(path: Path, text: str) -> bool:
    """Write a file unless one is there, and say whether it was written."""
    return not path.exists() and replace_file(path, text.encode(), lambda: not path.exists())


# A lock between processes, which dies with its holder.


@contextmanager
def locked(path: Path, seconds: float, when_busy: Exception) -> Generator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + seconds
    with path.open("ab") as file:
        while not _try_to_lock(file.fileno()):
            if time.monotonic() >= deadline:
                raise when_busy
            time.sleep(0.01)
        yield


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


# Telling whether a file still begins with what it held earlier, at a cost that does not grow.


def stamp_of(path: Path, size: int | None = None) -> str:
    """`SIZE:DIGEST` of the file's first `size` bytes. Of a large file, only both ends are read."""
    with path.open("rb") as file:
        if size is None:
            size = file.seek(0, os.SEEK_END)
        length = min(size, _SAMPLE_BYTES)
        ends = b"".join(os.pread(file.fileno(), length, start) for start in (0, size - length))
    return f"{size}:{hashlib.sha256(ends).hexdigest()[:12]}"


def size_in(stamp: str) -> int:
    size = stamp.partition(":")[0]
    return int(size[:18]) if size.isdecimal() else 0


def begins_as(path: Path, stamp: str) -> bool:
    """Whether the file is as it was when stamped, or has only been added to."""
    try:
        return stamp_of(path, size_in(stamp)) == stamp
    except OSError:
        return False
