"""A private folder for copies, which is removed even after its owner was killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "retro-prove-"


@contextmanager
def scratch_folder(near: Path) -> Generator[Path]:
    """A folder on the file system of `near` if possible, where copies can be cheap reflinks."""
    places = [Path(tempfile.gettempdir()), Path.home() / ".cache"]
    places = [place.resolve() for place in places if os.access(place, os.W_OK)]
    for place in places:
        _sweep(place)
    alike = (place for place in places if place.stat().st_dev == near.stat().st_dev)
    outside = (place for place in alike if not place.is_relative_to(near))
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=next(outside, None))).resolve()
        with suppress(BlockingIOError, FileNotFoundError):  # another proof has just swept it
            held = _hold(folder)
            break
    try:
        yield folder
    finally:
        _remove(folder)
        os.close(held)


def _hold(folder: Path) -> int:
    """Lock the folder for as long as this process lives, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        folder.stat()
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _sweep(place: Path) -> None:
    for folder in place.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or not ours
            if folder.lstat().st_uid == os.getuid():
                held = _hold(folder)
                _remove(folder)
                os.close(held)


def _remove(folder: Path) -> None:
    for inner, names, _ in os.walk(folder):  # a test, or Go's module cache, leaves some read-only
        for path in (Path(inner, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
