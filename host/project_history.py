"""The project as it had been written by the start of a week, and by moments after it."""

import re
import subprocess
from bisect import bisect_right
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from .git import Blobs, Git, GitError, Merge, Merges
from .project_files import ProjectFiles, Snapshot, WorkTree, decoded_paths

_OLDER_COMMITS_READ = 100  # to see a false date that lies just behind the span of interest

_DIFF_TREE = ("diff-tree", "-r", "-z", "--no-renames", "--relative")
_LISTED = re.compile(rb"100\d+ blob (\w+)\t([^\0]*)\0")
_DIFFERING = re.compile(rb":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")
_COMMIT_AND_CHANGES = re.compile(rb"(\w+)\0((?::[^\0]*\0[^\0]*\0)*)")


# Which commits had been written by a given moment, wherever a merge or a rebase has put them.


class WrittenCommits(NamedTuple):
    """The commits that had been written by some moment."""

    tips: tuple[str, ...]  # with all that they descend from; the newest first
    rebased: tuple[str, ...] = ()  # without the later work that they now stand on; parents first


class Timeline(NamedTuple):
    """The recent commits behind one head. Any commit that is not listed is older than these."""

    head: str  # empty before the first commit
    written: dict[str, int]  # in seconds. A rebase, an amend and a cherry-pick keep this date
    committed: dict[str, int]  # and renew this one
    parents: dict[str, list[str]]

    def date(self, commit: str) -> int:
        return self.written.get(commit, 0)

    def ancestors(self, commits: Iterable[str], known: Collection[str] = ()) -> set[str]:
        """The commits, and all that they descend from, as far as those that are `known`."""
        found: set[str] = set()
        waiting = list(commits)
        while waiting:
            commit = waiting.pop()
            if commit not in found and commit not in known:
                found.add(commit)
                waiting += self.parents.get(commit, ())
        return found

    def written_by(self, moment: int, without: Collection[str] = ()) -> WrittenCommits:
        whole: set[str] = set()  # written in time, as were all their ancestors
        rebased: list[str] = []
        for commit in TopologicalSorter(self.parents).static_order():
            if self.date(commit) >= moment or commit in without:
                continue
            if whole.issuperset(self.parents.get(commit, ())):
                whole.add(commit)
            else:
                rebased.append(commit)
        tips = whole.difference(*(self.parents.get(commit, ()) for commit in whole))
        newest_first = sorted(tips, key=lambda commit: (-self.date(commit), commit))
        return WrittenCommits(tuple(newest_first), tuple(rebased))

    def merged_between(self, start: int, end: int, written_from: int) -> set[str]:
        """The commits that the main line took in between two moments, and that are not too old."""
        return {
            commit
            for taker, commit in self._commits_with_takers()
            if start <= self.date(taker) < end and self.date(commit) >= written_from
        }

    def arrived_since(self, moment: int) -> list[str]:
        """Commits written before the moment, but merged or rebased after it; the oldest first."""
        arrived = (
            commit
            for taker, commit in self._commits_with_takers()
            if commit in self.written and self.date(commit) < moment <= self.committed[taker]
        )
        return sorted(arrived, key=self.date)

    def _commits_with_takers(self) -> Iterator[tuple[str, str]]:
        """Pair each commit with the one on the main line that took it in: itself, or a merge."""
        if not self.head:
            return
        main_line = [self.head]
        while (parents := self.parents[main_line[-1]]) and parents[0] in self.parents:
            main_line.append(parents[0])
        known = set(self.parents[main_line[-1]][:1])
        for taker in reversed(main_line):
            taken = self.ancestors([taker], known)
            known |= taken
            yield from ((taker, commit) for commit in taken)

    def misdated(self, boundaries: Sequence[int]) -> list[str]:
        """Commits that were made on one side of a boundary by date, and on the other by descent."""
        periods = {
            commit: bisect_right(boundaries, date) for commit, date in self.committed.items()
        }
        doubted: set[str] = set()
        for period in range(len(boundaries)):
            early = [commit for commit in periods if periods[commit] <= period]
            late = {commit for commit in self.ancestors(early) if periods.get(commit, 0) > period}
            if late:  # early commits descend from these, so either date may be the false one
                doubted |= late
                doubted.update(commit for commit in early if late & self.ancestors([commit]))
        return sorted(doubted, key=self.date)


@lru_cache(maxsize=8)  # a commit never changes, so an open UI need not ask again
def _timeline(root: Path, head: str, since: int) -> Timeline:
    found = Timeline(head, {}, {}, {})
    if not head:
        return found
    older = 0
    with Git(root).start("rev-list", "--format=%ct %at", "--parents", head, "--") as listing:
        lines = map(bytes.decode, listing.stdout or ())
        for heading, dates in zip(lines, lines, strict=False):
            _, commit, *parents = heading.split()
            seconds = [int(date) for date in dates.split()] or [0]  # a damaged commit has none
            found.parents[commit] = parents
            found.committed[commit] = seconds[0]
            found.written[commit] = min(seconds)
            older += seconds[0] < since
            if older > _OLDER_COMMITS_READ:
                listing.kill()
                break
        else:
            Git.finish(listing)
    return found


# The project's files at those moments.


class LaterVersion(NamedTuple):
    """The project at some time after the start."""

    files: ProjectFiles
    committed: Snapshot  # the same as `files`, unless those are the work tree
    touched: Collection[str]  # at least every path that differs from the start
    uncommitted: Collection[str] = ()


class _Difference(NamedTuple):
    """A path with its two blobs. What is missing, or is no regular file, has an empty one."""

    path: str
    old: str
    new: str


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
        self._timeline = _timeline(root, head.decode(), week_before)
        self._blobs = processes.enter_context(Blobs(self._git))
        self._start = _seconds(start)
        # A branch that was written last week and merged in this one is not there at the start.
        merged = self._timeline.merged_between(self._start, _seconds(end), week_before)
        written = self._timeline.written_by(self._start, without=merged)
        if not written.tips and is_shallow == b"true":
            raise GitError(
                "the clone is too shallow to show the week's start; run `git fetch --unshallow`"
            )
        self._base = next(iter(written.tips), None)
        self.start = self._snapshot(written, (*written.tips, *written.rebased))
        if not self.start.blob_ids and self._git.run("check-ignore", ".", also_fine=1):
            raise GitError("the repository around the project ignores it")

    def at(self, moment: datetime) -> LaterVersion:
        """The project as it had been written, and committed, before the moment."""
        written = self._timeline.written_by(_seconds(moment))
        # A row names the first of these as its end, so that one must hold the rebased work.
        return self._version(self._snapshot(written, (*reversed(written.rebased), *written.tips)))

    def after(self, commits: Sequence[str]) -> LaterVersion:
        """The project as these commits, merged, leave it."""
        return self._version(self._snapshot(WrittenCommits(tuple(commits)), commits))

    def _version(self, snapshot: Snapshot) -> LaterVersion:
        differing = snapshot.blob_ids.items() ^ self.start.blob_ids.items()
        return LaterVersion(snapshot, snapshot, {path for path, _ in differing})

    def now(self) -> LaterVersion:
        """The work tree, without what git ignores."""
        head = self.after(self._timeline.head.split())
        entries = self._git.finish(self._status or self._start_status()).split(b"\0")[:-1]
        self._status = None
        dirty = set(decoded_paths(entry[3:].removeprefix(self._prefix) for entry in entries))
        return LaterVersion(WorkTree(self._root), head.committed, {*head.touched, *dirty}, dirty)

    def misdated_paths(self, boundaries: Sequence[datetime]) -> dict[str, str]:
        """Each file whose week the dates do not settle, with a commit that shows why."""
        commits = self._timeline.misdated(list(map(_seconds, boundaries)))
        changes = _changes_of(self._root, commits)
        return {change.path: commits[0] for _, change in changes}

    def written_earlier(self) -> dict[str, int]:
        """Each file with an older change that was merged or rebased since the start, and when."""
        changes = _changes_of(self._root, self._timeline.arrived_since(self._start))
        return {change.path: self._timeline.date(commit) for commit, change in changes}

    def _start_status(self) -> subprocess.Popen[bytes]:
        # Unlike the plumbing, it looks through filters such as LFS. It leaves the index alone.
        options = "--untracked-files=all", "--no-renames", "--ignore-submodules"
        status = self._git.start("status", "--porcelain", "-z", *options, "--", ".")
        return self._processes.enter_context(status)

    def _snapshot(self, written: WrittenCommits, commits: Sequence[str]) -> Snapshot:
        blob_ids, merges = _files_of(self._root, self._base, written)
        self._blobs.merges.update(merges)
        return Snapshot(tuple(commits), blob_ids, self._blobs)


@contextmanager
def project_history(
    root: Path, start: datetime, end: datetime, is_open: bool = False
) -> Generator[ProjectHistory]:
    """Open a week's history. Raises GitError, with the cause, if git cannot give it."""
    with ExitStack() as processes:
        yield ProjectHistory(root, processes, start, end, is_open)


def _seconds(moment: datetime) -> int:
    return int(moment.timestamp())


# A commit never changes, so an open UI need not ask about it again.


@lru_cache(maxsize=4)
def blobs_in(root: Path, commit: str) -> dict[str, str]:
    """The blob of each regular file that a commit has in the project."""
    entries = _LISTED.findall(Git(root).run("ls-tree", "-r", "-z", commit))
    paths = decoded_paths(name for _, name in entries)
    return dict(zip(paths, (blob.decode() for blob, _ in entries), strict=True))


@lru_cache(maxsize=8)
def _files_of(
    root: Path, listed: str | None, written: WrittenCommits
) -> tuple[dict[str, str], Merges]:
    """The blob of each path, as if all that was written were merged, and the merges that it takes.

    `listed` is a commit whose listing is at hand, so that only the differences need be asked for.
    """
    merges, tips = Merges(), written.tips
    files = dict(blobs_in(root, listed or tips[0])) if tips else {}
    if listed and tips and listed != tips[0]:
        files |= {path: new for path, _, new in _differences(root, listed, tips[0])}
    for number, commit in enumerate(tips[1:], 1):
        base = Git(root).run("merge-base", commit, *tips[:number], also_fine=1).decode().strip()
        for path, old, new in _differences(root, base, commit):
            files[path] = _merge_blob_ids(Merge(files.get(path, ""), old, new), merges)
    for _, (path, old, new) in _changes_of(root, written.rebased):
        files[path] = _merge_blob_ids(Merge(files.get(path, ""), old, new, is_replay=True), merges)
    if "" in files.values():
        files = {path: blob for path, blob in files.items() if blob}
    return files, merges


def _merge_blob_ids(merge: Merge, merges: Merges) -> str:
    """The id of a file that both sides may have changed. An empty id is a missing file."""
    if merge.ours in (merge.base, merge.theirs):
        return merge.theirs
    if merge.ours and merge.theirs:
        return merges.add(merge)
    return merge.theirs if merge.is_replay else merge.ours or merge.theirs


def _differences(root: Path, old: str, new: str) -> list[_Difference]:
    if not old:
        return [_Difference(path, "", blob) for path, blob in blobs_in(root, new).items()]
    return _differences_in(Git(root).run(*_DIFF_TREE, old, new))


def _changes_of(root: Path, commits: Sequence[str]) -> list[tuple[str, _Difference]]:
    """What each commit changed, in the order given. A merge changes nothing of its own."""
    if not commits:
        return []
    raw = Git(root).run(*_DIFF_TREE, "--root", "--stdin", stdin="\n".join([*commits, ""]).encode())
    return [
        (commit.decode(), difference)
        for commit, changes in _COMMIT_AND_CHANGES.findall(raw)
        for difference in _differences_in(changes)
    ]


def _differences_in(raw: bytes) -> list[_Difference]:
    entries = _DIFFERING.findall(raw)
    paths = decoded_paths(name for *_, name in entries)
    return [
        _Difference(
            path, _blob_if_regular(old_mode, old_blob), _blob_if_regular(new_mode, new_blob)
        )
        for path, (old_mode, new_mode, old_blob, new_blob, _) in zip(paths, entries, strict=True)
    ]


def _blob_if_regular(mode: bytes, blob: bytes) -> str:
    return blob.decode() if mode.startswith(b"100") else ""


def renames(root: Path, folders: Iterable[str]) -> list[tuple[str, str]]:
    """Every rename that git sees within the folders, oldest first."""
    walk = "--literal-pathspecs", "log", "--reverse", "-M", "--diff-filter=R"
    shown = "-z", "--name-status", "--format=", "--relative", "--no-show-signature"
    raw = Git(root).run(*walk, *shown, "--", *folders)
    names = decoded_paths(
        name for pair in re.findall(rb"R\d+\0([^\0]*)\0([^\0]*)\0", raw) for name in pair
    )
    return list(zip(names[::2], names[1::2], strict=True))


def is_ignored(root: Path, path: str) -> bool:
    try:
        return bool(Git(root).run("check-ignore", "--", path, also_fine=1))
    except GitError:
        return False
