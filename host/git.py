"""Running git, and reading files from its history."""

import hashlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from ..models.errors import RetroError

# Inside a hook, git sets these for its own repository, and they would redirect our commands.
_REDIRECTS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *(f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)


class GitError(RetroError):
    pass


def environment_without_repository() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if key not in _REDIRECTS}


class Git:
    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        self._environment = environment_without_repository() | {"LC_ALL": "C", **(variables or {})}

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise GitError("git is not installed") from None

    def run(self, *arguments: str, also_fine: int = 0, stdin: bytes | None = None) -> bytes:
        return self.finish(self.start(*arguments), also_fine, stdin)

    def path(self, *options: str) -> str:
        """The one path that `git rev-parse` prints for these options."""
        return os.fsdecode(self.run("rev-parse", *options).removesuffix(b"\n"))

    @staticmethod
    def finish(
        process: subprocess.Popen[bytes], also_fine: int = 0, stdin: bytes | None = None
    ) -> bytes:
        output, errors = process.communicate(stdin)
        if process.returncode not in (0, also_fine):
            cause = errors.decode(errors="replace").strip().partition("\n")[0]
            if "not a git repository" in cause:
                raise GitError("the project is in no git repository")
            raise GitError(f"git: {cause.removeprefix('fatal: ')}")
        return output


def repository_of(folder: Path) -> Path:
    """The git folder that all worktrees of a repository share."""
    return (folder / Git(folder).path("--git-common-dir")).resolve()


def prefix_of(root: Path) -> str:
    """The project's path in its repository, ending in a slash; empty at the top, or outside."""
    try:
        return Git(root).path("--show-prefix")
    except GitError:
        return ""


def repository_top(root: Path) -> Path:
    """The top of the work tree that holds the project; outside git, the project itself."""
    try:
        return Path(Git(root).path("--show-toplevel")).resolve()
    except GitError:
        return root


# Reading files from history, also as a merge that no commit holds would leave them.


class Merge(NamedTuple):
    """The blobs that a file is merged from."""

    ours: str
    base: str
    theirs: str
    is_replay: bool = False  # theirs is one commit's change, made on a base that ours lacks


class Merges(dict[str, Merge]):
    """Merged files that no commit holds, each under a made-up id."""

    def add(self, merge: Merge) -> str:
        blob_id = hashlib.sha256(repr(merge).encode()).hexdigest()
        self[blob_id] = merge
        return blob_id


class Blobs(AbstractContextManager["Blobs"]):
    """Any number of files from history, through one git process."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._one_at_a_time = threading.RLock()
        self._contents = {"": b""}  # an empty id is a missing file
        self.merges = Merges()  # each is carried out when it is first read

    def read(self, blob_id: str) -> bytes:
        with self._one_at_a_time:
            if blob_id not in self._contents:
                merge = self.merges.get(blob_id)
                self._contents[blob_id] = self._merge(merge) if merge else self._fetch(blob_id)
        return self._contents[blob_id]

    def _fetch(self, blob_id: str) -> bytes:
        self._process = self._process or self._git.start("cat-file", "--batch")
        requests, answers = self._process.stdin, self._process.stdout
        assert requests
        assert answers
        requests.write(f"{blob_id}\n".encode())
        requests.flush()
        header = answers.readline().split()
        if len(header) != 3:
            raise GitError(f"the repository lacks the object {blob_id}")
        return answers.read(int(header[2]) + 1)[:-1]

    def _merge(self, merge: Merge) -> bytes:
        """Where both sides changed the same lines, both are kept. The repository is not written."""
        sides = [self.read(blob_id) for blob_id in (merge.ours, merge.base, merge.theirs)]
        if merge.is_replay:
            return replayed(*sides)
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for file, side in zip(files, sides, strict=True):
                file.write_bytes(side)
            options = ("--stdout", "--union", "--diff3")
            merged = self._git.run("merge-file", *options, *map(str, files), also_fine=255)
        return merged or sides[0]  # binary files do not merge

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.communicate()


# Making a commit's change to a file that lacks some of what the commit's parent had.
# git calls two edits a conflict if they touch, as two cases at the end of one file do. Here they
# conflict only if they change the same lines.


class _Edit(NamedTuple):
    """Lines to put in place of a range of the parent's."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def replayed(onto: bytes, parent: bytes, changed: bytes) -> bytes:
    """`onto`, with the change from `parent` to `changed`. In a conflict, that change wins."""
    base = parent.splitlines(keepends=True)
    own = set(_edits(base, changed.splitlines(keepends=True)))
    others = {
        edit
        for edit in _edits(base, onto.splitlines(keepends=True))
        if not any(_overlap(edit, other) for other in own)
    }
    lines: list[bytes] = []
    position = 0
    for edit in sorted(own | others):
        lines += (*base[position : edit.start], *edit.lines)
        position = max(position, edit.end)
    return b"".join((*lines, *base[position:]))


def _overlap(one: _Edit, other: _Edit) -> bool:
    return max(one.start, other.start) < min(one.end, other.end)


def _edits(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[_Edit]:
    """The edits from `old` to `new`, last first, each moved as far down as it can stand.

    Where blocks end alike, an added one could be said to begin at the end of the one before.
    """
    limit = len(old)
    for kind, start, end, first, last in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind == "equal":
            continue
        lines = tuple(new[first:last])
        while kind == "insert" and end < limit and old[end] == lines[0]:
            start, end, lines = start + 1, end + 1, (*lines[1:], lines[0])
        while kind == "delete" and end < limit and old[end] == old[start]:
            start, end = start + 1, end + 1
        limit = start - 1
        yield _Edit(start, end, lines)
