"""Telling whether a file still begins with what it held earlier, at a cost that does not grow."""

import hashlib
import os
from pathlib import Path

_SAMPLE_BYTES = 1 << 18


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
