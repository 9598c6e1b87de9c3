"""Reading text, and writing so that a crash leaves the old file or the new one."""

import json
import os
import shutil
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path


def decode(data: bytes) -> str:
    """UTF-8, or the Unicode encoding that a byte-order mark names."""
    return data.decode(json.detect_encoding(data))


def text_of(data: bytes) -> str:
    """Someone else's file, for comparing and showing. It is never refused."""
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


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
            shutil.copymode(path, staged)
        if not only_if():
            return False
        staged.replace(path)
    return True


def create_file(path: Path, text: str) -> bool:
    """Write a file unless one is there, and say whether it was written."""
    return not path.exists() and replace_file(path, text.encode(), lambda: not path.exists())
