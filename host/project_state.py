"""A digest of all that a test could read in the project, so that any change to it shows."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISLNK

from .git import Git, GitError
from .project_files import blob_id_of
from .throwaway import repository_top

# The drafts and the ledgers change as a week is recorded.
_NOT_READ = re.compile(r"(?:^|/)(?:\.retro/[^/]+/|\.git(?:/|$))")
# Of the ignored files, these change whenever the project or its tests run.
_LEFT_BY_A_RUN = re.compile(
    r"(?:^|/)(?:__pycache__|\.\w+_cache|\.cache|\.vite|\.hypothesis|\.coverage|[^/]*\.log)(?:/|$)"
)
_REGULAR_MODES = ("100644", "100755")


def project_state(root: Path) -> str:
    """Files that git sees count by content, so a commit or a rebase changes nothing.

    Those that it ignores, such as installed packages, are many, and count by size and time.
    """
    top = repository_top(root.resolve())
    try:
        blob_ids, others = _as_git_sees_it(top)
    except GitError:
        blob_ids, others = {}, [""]
    lines = [f"{path} {blob_id}" for path, blob_id in blob_ids.items()]
    for path in others:
        lines += _stamps(top, path)
    return hashlib.sha256(os.fsencode("\0".join(sorted(lines)))).hexdigest()


def _as_git_sees_it(top: Path) -> tuple[dict[str, str], list[str]]:
    """The mode and content of each regular file; and the links, submodules and ignored paths."""

    def listed(*options: str) -> list[str]:
        entries = os.fsdecode(Git(top).run("ls-files", "-z", *options)).split("\0")[:-1]
        return [entry for entry in entries if not _NOT_READ.search(entry.rpartition("\t")[2])]

    blob_ids: dict[str, str] = {}
    others = set(listed("--others", "--ignored", "--exclude-standard", "--directory"))
    for entry in listed("--stage"):
        about, _, path = entry.partition("\t")
        mode, blob_id, _ = about.split()
        if mode in _REGULAR_MODES:
            blob_ids[path] = f"{mode} {blob_id}"
        else:
            others.add(path)
    for path in listed("--modified", "--others", "--exclude-standard"):
        blob_ids.pop(path, None)
        file = top / path
        if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK):
            mode = _REGULAR_MODES[os.access(file, os.X_OK)]
            blob_ids[path] = f"{mode} {blob_id_of(file.read_bytes())}"
        else:
            others.add(path)
    return blob_ids, sorted(path.rstrip("/") for path in others)


def _stamps(top: Path, start: str) -> Iterator[str]:
    """A line for each file at or below `start`, also behind a link that leaves the project."""
    waiting, followed = [start], set[str]()
    while waiting:
        path = waiting.pop()
        if _LEFT_BY_A_RUN.search(path) or _NOT_READ.search(path):
            continue
        place = f"{top}/{path}"  # a Path for each of many thousand files would double the time
        with suppress(OSError):  # it is gone, or a test could not read it either
            stamp = os.lstat(place)
            if S_ISLNK(stamp.st_mode):
                target = Path(os.path.realpath(place, strict=True))
                yield f"{path} {os.path.relpath(target, top)}"
                if target.is_relative_to(top) or top.is_relative_to(target):
                    continue
                if str(target) in followed:
                    continue
                followed.add(str(target))
                stamp = target.stat()
            if S_ISDIR(stamp.st_mode):
                waiting += (posixpath.join(path, entry.name) for entry in os.scandir(place))
            else:
                yield f"{path} {stamp.st_size} {stamp.st_mtime_ns}"
