"""The committed versions of a file, the way from a commit to HEAD, and who wrote some lines."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .git import Blobs, Git, GitError
from .project_files import decoded_paths

_CHANGE = re.compile(rb"^(\w{40,64})$|^:+(?:\d+ )+(?:\w+ )+(\w{40,64}) [A-Z]", re.MULTILINE)


class FileVersion(NamedTuple):
    commit: str
    blob: str
    size: int


def committed_versions(git: Git, path: str, latest_only: bool = False) -> list[FileVersion]:
    """A file's committed versions, newest first. Raises GitError outside a repository."""
    if not git.run("rev-parse", "--revs-only", "HEAD"):
        return []
    if latest_only:
        wanted = {f"{head}:./{path}": head for head in ("HEAD", "MERGE_HEAD")}
    else:
        # Without --full-history and -m, git hides a row that was dropped in a merge.
        walk = "-c", "log.follow=false", "log", "--full-history", "-m", "--root", "--no-renames"
        shown = "--format=%H", "--raw", "--no-abbrev", "--no-show-signature"
        log = git.run(*walk, *shown, "HEAD", "--", path)
        wanted, commit = dict[str, str](), ""
        for named, blob in _CHANGE.findall(log):
            commit = named.decode()[:8] or commit
            if blob.strip(b"0"):  # zeros stand for a deleted file
                wanted[blob.decode()] = commit
    requests = "".join(f"{name}\n" for name in wanted).encode()
    answers = (
        line.split()
        for line in git.run("cat-file", "--batch-check", stdin=requests).decode().splitlines()
    )
    found = zip(wanted.values(), answers, strict=True)
    return [
        FileVersion(commit, answer[0], int(answer[2]))
        for commit, answer in found
        if answer[1:2] == ["blob"]
    ]


def lines_of(git: Git, version: FileVersion) -> Iterator[bytes]:
    with git.start("cat-file", "blob", version.blob) as process:
        yield from process.stdout or ()


def is_shallow(git: Git) -> bool:
    """Whether the clone lacks older commits. Raises GitError outside a repository."""
    return git.run("rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_times(git: Git, commits: Collection[str]) -> dict[str, tuple[int, int]]:
    """When each commit that the repository has was written, and when it was committed."""
    ids = "".join(f"{commit}\n" for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit))
    if not ids:
        return {}
    options = ("--ignore-missing", "--no-walk", "--no-show-signature", "--format=%H %at %ct")
    lines = git.run("log", *options, "--stdin", stdin=ids.encode()).decode().splitlines()
    return {commit: (int(written), int(made)) for commit, written, made in map(str.split, lines)}


# Which commit wrote some lines of a file.

_BLAMED_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)


class Commit(NamedTuple):
    id: str
    seconds: int
    subject: str


def commit_of_lines(
    root: Path, path: str, lines: range, start: str | None, end: str
) -> Commit | None:
    """The latest commit after `start`, up to `end`, that wrote any of these lines of `end`'s file.

    If none did, it is the last commit that changed the file. None if git cannot say.
    """
    try:
        written = _writers(root, path, start, end) if start != end else {}
        commits = [_commit(root, id_) for id_ in {written[n] for n in lines if n in written}]
        latest = max(commits, key=lambda commit: commit.seconds, default=None)
        return latest or _commit(root, end, path)
    except (GitError, ValueError):
        return None


@lru_cache(maxsize=512)
def _writers(root: Path, path: str, start: str | None, end: str) -> dict[int, str]:
    """For each line that was written between the two commits, the commit that wrote it."""
    span = f"{start}..{end}" if start else end
    options = ("--porcelain", "--root", "-w", "--ignore-revs-file=")
    blame = Git(root).run("blame", *options, span, "--", path)
    older = re.findall(rb"(?m)^([0-9a-f]{40,64}) .*\n(?:[^\t\n].*\n)*?boundary$", blame)
    lines = _BLAMED_LINE.findall(blame)
    return {int(number): id_.decode() for id_, number in lines if id_ not in older}


@lru_cache(maxsize=1024)
def _commit(root: Path, revision: str, *paths: str) -> Commit:
    options = ("-1", "--no-show-signature", "--format=%H %at %ct %s")
    line = Git(root).run("--literal-pathspecs", "log", *options, revision, "--", *paths)
    id_, written, committed, subject = line.decode(errors="replace").split(" ", 3)
    return Commit(id_, min(int(written), int(committed)), subject.strip())


# The way from an earlier commit to the work tree.


def commits_between(git: Git, start: str, end: str) -> list[Commit] | None:
    """The commits that lead from `start` to `end`, each a child of the one before.

    The way keeps to the main line where it can. It is None if `end` does not descend from `start`.
    """
    if start == end:
        return []
    if not re.fullmatch("[0-9a-f]{40,64}", start):
        return None
    options = "--ancestry-path", "--no-show-signature", "--format=%H%x00%P%x00%at%x00%s"
    try:
        log = git.run("log", *options, f"{start}..{end}", "--").decode(errors="replace")
    except GitError:  # a rebase or a shallow clone has lost it
        return None
    descendants: dict[str, tuple[Commit, list[str]]] = {}
    for line in log.split("\n")[:-1]:
        id_, parents, written, subject = line.split("\0", 3)
        descendants[id_] = Commit(id_, int(written or 0), subject), parents.split()
    way: list[Commit] = []
    while end in descendants:
        commit, parents = descendants[end]
        way.append(commit)
        end = next(parent for parent in parents if parent == start or parent in descendants)
    return way[::-1] or None


def commit_at(git: Git, seconds: int) -> str:
    """The main line's last commit before a moment or, if there is none, its first."""
    main_line = "rev-list", "--first-parent", "HEAD"
    found = git.run(*main_line, "-1", f"--min-age={seconds}", "--")
    return (found or git.run(*main_line, "--max-parents=0", "--")).decode().strip()


def commits_made(git: Git, start: float, end: float, outside: str) -> list[Commit]:
    """The commits between two moments that changed the project outside a folder, latest first."""
    span = f"--max-age={int(start)}", f"--min-age={int(end)}"
    options = "--no-merges", "--no-show-signature", "--format=%H %ct %s"
    log = git.run("log", *options, *span, "--", ".", f":!{outside}").decode(errors="replace")
    fields = (line.split(" ", 2) for line in log.split("\n")[:-1])
    return [Commit(id_, int(seconds), subject) for id_, seconds, subject in fields]


def paths_that_lost_lines(git: Git, commit: str) -> list[bytes]:
    """The files that were deleted or edited since a commit, other than by adding lines."""
    options = "--numstat", "--no-renames", "--relative", "-z", "--end-of-options"
    entries = git.run("diff", *options, commit, "--").split(b"\0")[:-1]
    fields = (entry.split(b"\t", 2) for entry in entries)
    return [path for _, deleted, path in fields if deleted != b"0"]


def uncommitted_paths(git: Git) -> list[str]:
    """The paths in which the work tree differs from HEAD, without those that git ignores."""
    options = "--name-only", "-z", "--relative", "--no-renames", "--ignore-submodules"
    changed = git.run("diff", *options, "HEAD", "--")
    added = git.run("ls-files", "-z", "--others", "--exclude-standard")
    return decoded_paths((changed + added).split(b"\0")[:-1])


class SharedBlobs(Blobs):
    """Each file is read by a process of its own, so threads can share this, and none closes it."""

    def _fetch(self, blob_id: str) -> bytes:
        return self._git.run("cat-file", "blob", blob_id)
