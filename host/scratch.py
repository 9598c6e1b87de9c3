"""Private temporary folders, which are removed even if their owner is killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

_SCRATCH_PREFIX = "retro-run-"
# A test may put a Unix socket in there, whose whole path has at most 104 bytes.
_LONGEST_PARENT = 24


@contextmanager
def scratch_folder() -> Generator[Path]:
    """A private folder. If its owner is killed, the next call removes it."""
    parent = _short_temporary_folder()
    for left in parent.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):  # it is in use, or not ours
            if left.lstat().st_uid == os.getuid():
                _remove_locked(left, _lock_folder(left))
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX, dir=parent)).resolve()
        with suppress(BlockingIOError, FileNotFoundError):  # another proof has just swept it
            held = _lock_folder(folder)
            break
    try:
        yield folder
    finally:
        _remove_locked(folder, held)


def _short_temporary_folder() -> Path:
    usual = Path(tempfile.gettempdir()).resolve()
    is_too_long = len(os.fsencode(usual)) > _LONGEST_PARENT
    return Path("/tmp") if is_too_long and os.access("/tmp", os.W_OK) else usual


def _lock_folder(folder: Path) -> int:
    """Lock the folder for as long as this process lives, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        folder.stat()
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove_locked(folder: Path, held: int) -> None:
    remove_folder(folder)
    os.close(held)


def remove_folder(folder: Path) -> None:
    """Remove a folder, even one that a test or Go's module cache has left read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.chmod(0o700)
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                remove_folder(entry)
        shutil.rmtree(folder, ignore_errors=True)
