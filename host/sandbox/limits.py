"""The limits on a sealed run's memory and scratch space. They are watched from outside."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

GIB = 1 << 30
MEMORY_BYTES = 4 * GIB
SCRATCH_BYTES = 4 * GIB
_SECONDS_BETWEEN_LOOKS = 0.1


class LimitWatch:
    """Each limit is at most half of what the machine has, so that the run cannot starve it."""

    def __init__(self, folders: Sequence[Path], mounts: Sequence[Path] = ()) -> None:
        """`folders` take the run's writes on disk, and its own `mounts` take them in memory."""
        self._folders, self._mounts = folders, mounts
        self._free_before = [shutil.disk_usage(folder).free for folder in folders]
        machine = psutil.virtual_memory().total
        self._memory = min(MEMORY_BYTES, machine // 2)
        self._on_disk = min([SCRATCH_BYTES, *(free // 2 for free in self._free_before)])
        self._in_mounts = min(SCRATCH_BYTES, machine // 4)
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def exceeded_by(self, process_id: int) -> str:
        """Why the process and those below it must be stopped, if they must."""
        if (began := time.monotonic()) < self._next_look:
            return ""
        cause = ""
        with suppress(psutil.Error, OSError):
            first = psutil.Process(process_id)
            cause = self._look([first, *first.children(recursive=True)])
        # A look takes at most a tenth of the time.
        self._next_look = began + max(_SECONDS_BETWEEN_LOOKS, 10 * (time.monotonic() - began))
        return cause

    def _look(self, processes: Sequence[psutil.Process]) -> str:
        if sum(map(_memory_of, processes)) > self._memory:
            return _stopped_at(self._memory, "memory")
        if max(self._used_in_mounts(processes[-1]), default=0) > self._in_mounts:
            return _stopped_at(self._in_mounts, "scratch space")
        # Free space is quick to ask for, but other programs take it too.
        pairs = zip(self._free_before, self._folders, strict=True)
        if any(free - shutil.disk_usage(folder).free > self._on_disk for free, folder in pairs):
            files = (*_files_in(self._folders), *_deleted_but_open(processes))
            if sum({file.st_ino: file.st_blocks * 512 for file in files}.values()) > self._on_disk:
                return _stopped_at(self._on_disk, "scratch space")
        return ""

    def _used_in_mounts(self, process: psutil.Process) -> Iterator[int]:
        inside = Path(f"/proc/{process.pid}/root")
        if self._mounts and not inside.samefile("/"):  # until then it is being set up
            for mount in self._mounts:
                with suppress(OSError):
                    yield shutil.disk_usage(f"{inside}{mount}").used


def _stopped_at(limit: int, what: str) -> str:
    return f"it was stopped at the limit of {limit / GIB:.2g} GiB of {what}"


def _memory_of(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _files_in(folders: Sequence[Path]) -> Iterator[os.stat_result]:
    for folder in folders:
        for inner, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    yield Path(inner, name).lstat()


def _deleted_but_open(processes: Sequence[psutil.Process]) -> Iterator[os.stat_result]:
    for process in processes:
        with suppress(OSError):
            files = map(Path.stat, Path(f"/proc/{process.pid}/fd").iterdir())
            yield from (file for file in files if not file.st_nlink)
