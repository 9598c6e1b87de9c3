"""The project as it was at the start of a week, and at moments after it."""

import re
import subprocess
from collections.abc import Collection, Generator, Iterable, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from .git import Blobs, Git, GitError, Merges
from .project_files import ProjectFiles, Snapshot, WorkTree, decoded_paths
from .timeline import timeline

_LISTED = re.compile(rb"100\d+ blob (\w+)\t([^\0]*)\0")
_DIFFERING = re.compile(rb":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")


class LaterVersion(Struct, frozen=True):
    """The project at some time after the start."""

    files: ProjectFiles
    committed: Snapshot  # the same as `files`, unless those are the work tree
    touched: Collection[str]  # at least every path that differs from the start
    uncommitted: Collection[str] = ()


class ProjectHistory:
    """The project at a week's start and after it. Reading more files starts no more processes."""

    def __init__(
        self, root: Path, processes: ExitStack, start: datetime, end: datetime, is_open: bool
    ) -> None:
        self._root, self._git, self._processes = root, Git(root), processes
        self._status = self._start_status() if is_open else None  # slow, so it runs beside the rest
        answers = self._git.run(
            "rev-parse", "--is-shallow-repository", "--show-prefix", "--revs-only", "HEAD"
        )
        is_shallow, self._prefix, head = (*answers.split(b"\n"), b"")[:3]
        week_before = _seconds(start - timedelta(weeks=1))
        self._timeline = timeline(root, head.decode(), week_before) if head else None
        self._blobs = processes.enter_context(Blobs(self._git))
        tips: list[str] = []
        if self._timeline:
            # A branch that was written last week and merged in this one is not there at the start.
            merged = self._timeline.merged_between(_seconds(start), _seconds(end), week_before)
            tips = self._timeline.tips_at(_seconds(start), without=merged)
        if not tips and is_shallow == b"true":
            raise GitError(
                "the clone is too shallow to show the week's start; run `git fetch --unshallow`"
            )
        self._base = tips[0] if tips else None
        self.start = self._snapshot(tips)
        if not self.start.blob_ids and self._git.run("check-ignore", ".", also_fine=1):
            raise GitError("the repository around the project ignores it")

    def at(self, moment: datetime) -> LaterVersion:
        """The project as committed before the moment."""
        return self.after(self._timeline.tips_at(_seconds(moment)) if self._timeline else [])

    def after(self, commits: Sequence[str]) -> LaterVersion:
        """The project as these commits, merged, leave it."""
        snapshot = self._snapshot(commits)
        differing = snapshot.blob_ids.items() ^ self.start.blob_ids.items()
        return LaterVersion(snapshot, snapshot, {path for path, _ in differing})

    def now(self) -> LaterVersion:
        """The work tree, without what git ignores."""
        head = self.after([self._timeline.head] if self._timeline else [])
        entries = self._git.finish(self._status or self._start_status()).split(b"\0")[:-1]
        self._status = None
        dirty = set(decoded_paths(entry[3:].removeprefix(self._prefix) for entry in entries))
        return LaterVersion(WorkTree(self._root), head.committed, {*head.touched, *dirty}, dirty)

    def misdated_paths(self, boundaries: Sequence[datetime]) -> dict[str, str]:
        """Each file whose week the dates do not settle, with a commit that shows why."""
        commits = self._timeline.misdated(list(map(_seconds, boundaries))) if self._timeline else []
        if not commits:
            return {}
        options = ("--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--relative")
        names = self._git.run("diff-tree", *options, stdin="\n".join([*commits, ""]).encode())
        return dict.fromkeys(decoded_paths(names.split(b"\0")[:-1]), commits[0])

    def _start_status(self) -> subprocess.Popen[bytes]:
        # Unlike the plumbing, it looks through filters such as LFS. It leaves the index alone.
        options = (
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules",
        )
        return self._processes.enter_context(self._git.start("status", *options, "--", "."))

    def _snapshot(self, commits: Sequence[str]) -> Snapshot:
        blob_ids, merges = _files_of(self._root, self._base, tuple(commits))
        self._blobs.merges.update(merges)
        return Snapshot(tuple(commits), blob_ids, self._blobs)


@contextmanager
def project_history(
    root: Path, start: datetime, end: datetime, is_open: bool = False
) -> Generator[ProjectHistory]:
    """Raises GitError, with the cause, where history cannot be consulted."""
    with ExitStack() as processes:
        yield ProjectHistory(root, processes, start, end, is_open)


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())


# A commit never changes, so an open UI need not ask about it again.


@lru_cache(maxsize=4)
def _listing(root: Path, commit: str) -> dict[str, str]:
    entries = _LISTED.findall(Git(root).run("ls-tree", "-r", "-z", commit))
    paths = decoded_paths(name for _, name in entries)
    return dict(zip(paths, (blob.decode() for blob, _ in entries), strict=True))


@lru_cache(maxsize=8)
def _files_of(
    root: Path, listed: str | None, commits: tuple[str, ...]
) -> tuple[dict[str, str], Merges]:
    """The blob of each path, as if the commits were merged, and the merges that this takes.

    `listed` is a commit whose listing is at hand, so that only the differences need be asked for.
    """
    merges = Merges()
    if not commits:
        return {}, merges
    files = dict(_listing(root, listed or commits[0]))
    if listed and listed != commits[0]:
        files |= {path: new for path, _, new in _differences(root, listed, commits[0])}
    for number, commit in enumerate(commits[1:], 1):
        base = Git(root).run("merge-base", commit, *commits[:number], also_fine=1).decode().strip()
        for path, old, theirs in _differences(root, base, commit):
            files[path] = _merged(files.get(path, ""), old, theirs, merges)
    if "" in files.values():
        files = {path: blob for path, blob in files.items() if blob}
    return files, merges


def _merged(ours: str, base: str, theirs: str, merges: Merges) -> str:
    """The id of a file that two branches may have changed. An empty id is a missing file."""
    if ours in (base, theirs):
        return theirs
    if ours and theirs:
        return merges.add(ours, base, theirs)
    return ours or theirs


def _differences(root: Path, old: str, new: str) -> list[tuple[str, str, str]]:
    """Each path with its two blobs. What is no regular file has none."""
    if not old:
        return [(path, "", blob) for path, blob in _listing(root, new).items()]
    raw = Git(root).run("diff-tree", "-r", "-z", "--no-renames", "--relative", old, new)
    entries = _DIFFERING.findall(raw)
    paths = decoded_paths(name for *_, name in entries)
    return [
        (path, _regular(old_mode, old_blob), _regular(new_mode, new_blob))
        for path, (old_mode, new_mode, old_blob, new_blob, _) in zip(paths, entries, strict=True)
    ]


def _regular(mode: bytes, blob: bytes) -> str:
    return blob.decode() if mode.startswith(b"100") else ""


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
    names = decoded_paths(
        name for pair in re.findall(rb"R\d+\0([^\0]*)\0([^\0]*)\0", raw) for name in pair
    )
    return list(zip(names[::2], names[1::2], strict=True))


def is_ignored(root: Path, path: str) -> bool:
    try:
        return bool(Git(root).run("check-ignore", "--", path, also_fine=1))
    except GitError:
        return False
