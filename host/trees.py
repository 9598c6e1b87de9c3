"""The project's files: as they are on disk, and as they were at a moment in git."""

import fnmatch
import hashlib
import os
import re
import subprocess
import unicodedata
from collections.abc import Collection, Generator, Iterable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from .git import Blobs, Git, GitError

MAX_FILE_BYTES = 20_000_000

_LISTED = re.compile(rb"100\d+ blob (\w+)\t([^\0]*)\0")
_DIFFERING = re.compile(rb":\d+ (\d+) \w+ (\w+) \w+\0([^\0]*)\0")


class Files(Protocol):
    def read(self, path: str) -> bytes | None:
        """A regular file's content, or None if there is none."""
        ...

    def glob(self, pattern: str) -> list[str]: ...


@dataclass(frozen=True)
class Folder:
    root: Path

    def read(self, path: str) -> bytes | None:
        # References are in NFC, and a name on disk may not be.
        for spelling in dict.fromkeys((path, unicodedata.normalize("NFD", path))):
            if os.path.isfile(file := self.root / spelling):  # noqa: PTH113 - false for a name too long
                with file.open("rb") as opened:
                    return opened.read(MAX_FILE_BYTES)
        return None

    def glob(self, pattern: str) -> list[str]:
        matches = (path for path in self.root.glob(pattern) if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in matches)


@dataclass(frozen=True)
class Commit:
    """The project's regular files in one commit. With no id, it is the time before the first."""

    id: str | None
    blob_ids: dict[str, str]
    blobs: Blobs

    def read(self, path: str) -> bytes | None:
        return (
            self.blobs.read(self.blob_ids[path])[:MAX_FILE_BYTES] if path in self.blob_ids else None
        )

    def glob(self, pattern: str) -> list[str]:
        if not re.search(r"[*?\[]", pattern):
            return [pattern] if pattern in self.blob_ids else []
        return sorted(fnmatch.filter(self.blob_ids, pattern))


@dataclass(frozen=True)
class Later:
    """The project at some time after the start."""

    files: Files
    committed: Commit  # the same as `files`, unless those are the work tree
    touched: Collection[str]  # at least every path that differs from the start


class History:
    """The project since a moment. It calls git a fixed number of times, whatever is read."""

    def __init__(self, root: Path, processes: ExitStack, since: datetime, until_now: bool) -> None:
        self._root, self._git, self._processes = root, Git(root), processes
        self._scans: list[subprocess.Popen[bytes]] = []
        is_shallow, *head = (
            self._git.run("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD")
            .decode()
            .split()
        )
        self._head = head[0] if head else None
        if until_now:  # the scans look at every file, so they run beside the rest
            self._start_scans()
        first = self._commit_before(since)
        if first is None and is_shallow == "true":
            raise GitError(
                "the clone is too shallow to show the week's start; run `git fetch --unshallow`"
            )
        self.start = Commit(first, _listing(root, first), processes.enter_context(Blobs(self._git)))
        if not self.start.blob_ids and self._git.run("check-ignore", ".", also_fine=1):
            raise GitError("the repository around the project ignores it")

    def at(self, moment: datetime) -> Later:
        return self._later(self._commit_before(moment))

    def now(self) -> Later:
        """The work tree, without what git ignores."""
        scans = self._scans or self._start_scans()
        head, listed = self._later(self._head), b"".join(map(self._git.finish, scans))
        return Later(
            Folder(self._root), head.committed, {*head.touched, *_paths(listed.split(b"\0")[:-1])}
        )

    def _start_scans(self) -> list[subprocess.Popen[bytes]]:
        # Plumbing, because `git status` and `git diff` may rewrite the user's index.
        dirty = (
            ["diff-index", "--name-only", "--relative", "-z", self._head] if self._head else None
        )
        commands = (
            ["ls-files", "-z", "--others", "--exclude-standard"],
            dirty or ["ls-files", "-z"],
        )
        self._scans = [self._processes.enter_context(self._git.start(*one)) for one in commands]
        return self._scans

    def _later(self, commit: str | None) -> Later:
        blob_ids, touched = _tree_since(self._root, self.start.id, commit)
        committed = Commit(commit, blob_ids, self.start.blobs)
        return Later(committed, committed, touched)

    def _commit_before(self, moment: datetime) -> str | None:
        return self._head and _last_commit(self._root, self._head, int(moment.timestamp()) - 1)


@contextmanager
def history(root: Path, since: datetime, until_now: bool = False) -> Generator[History]:
    """Raises GitError, with the cause, where history cannot be consulted."""
    with ExitStack() as processes:
        yield History(root, processes, since, until_now)


def _paths(names: Iterable[bytes]) -> list[str]:
    joined = unicodedata.normalize("NFC", os.fsdecode(b"\0".join(names)))
    return joined.split("\0") if joined else []


# A commit never changes, so an open UI need not ask about it again.


@lru_cache(maxsize=8)
def _last_commit(root: Path, head: str, epoch: int) -> str | None:
    found = Git(root).run("rev-list", "-1", "--first-parent", f"--min-age={epoch}", head, "--")
    return found.decode().strip() or None


@lru_cache(maxsize=4)
def _listing(root: Path, commit: str | None) -> dict[str, str]:
    entries = _LISTED.findall(Git(root).run("ls-tree", "-r", "-z", commit)) if commit else []
    return dict(
        zip(
            _paths(name for _, name in entries), (blob.decode() for blob, _ in entries), strict=True
        )
    )


@lru_cache(maxsize=4)
def _tree_since(
    root: Path, start: str | None, commit: str | None
) -> tuple[dict[str, str], frozenset[str]]:
    if start is None or commit is None:
        return _listing(root, commit), frozenset(_listing(root, commit))
    raw = Git(root).run("diff-tree", "-r", "-z", "--no-renames", "--relative", start, commit)
    entries = _DIFFERING.findall(raw)
    blob_ids, paths = dict(_listing(root, start)), _paths(name for *_, name in entries)
    for path, (mode, blob, _) in zip(paths, entries, strict=True):
        blob_ids.pop(path, None)
        if mode.startswith(b"100"):
            blob_ids[path] = blob.decode()
    return blob_ids, frozenset(paths)


def renames(root: Path, folders: Iterable[str]) -> list[tuple[str, str]]:
    """Every rename that git sees within the folders, oldest first."""
    options = (
        "-M",
        "--diff-filter=R",
        "--name-status",
        "--format=",
        "--relative",
        "--no-show-signature",
    )
    raw = Git(root).run("--literal-pathspecs", "log", "--reverse", "-z", *options, "--", *folders)
    names = _paths(
        name for pair in re.findall(rb"R\d+\0([^\0]*)\0([^\0]*)\0", raw) for name in pair
    )
    return list(zip(names[::2], names[1::2], strict=True))


def blob_ids_of(data: bytes) -> list[str]:
    """The ids that git would give this content, in a SHA-1 and in a SHA-256 repository."""
    blob = b"blob %d\0%s" % (len(data), data)
    return [
        hashlib.new(name, blob, usedforsecurity=False).hexdigest() for name in ("sha1", "sha256")
    ]
