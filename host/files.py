"""Reading files, and writing them so that a crash leaves the old file or the new one."""

import os
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path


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
