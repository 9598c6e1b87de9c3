"""The project's files: as they are on disk, and as git has them."""

import fnmatch
import hashlib
import os
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from .git import Blobs, Git, GitError

MAX_FILE_BYTES = 20_000_000
# What a package manager or a build puts there is not the project's own.
GENERATED_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "vendor", "venv"})

_NOT_SPARSE = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


class ProjectFiles(Protocol):
    def read(self, path: str) -> bytes | None:
        """A regular file's content, or None if there is none."""
        ...

    def blob_id(self, path: str) -> str | None:
        """What the content is known by, or None if there is no such file."""
        ...

    def glob(self, pattern: str) -> list[str]: ...

    @property
    def paths(self) -> Collection[str]: ...


class WorkTree:
    """The project's files as they are on disk, but for those whose content is given."""

    def __init__(self, root: Path, given: Mapping[str, bytes | None] | None = None) -> None:
        self.root, self._given = root, given or {}
        self._blob_ids: dict[str, str | None] = {}

    def place_of(self, path: str) -> Path:
        """References are in NFC, and a name on disk may not be."""
        place = self.root / path
        if path.isascii() or os.path.lexists(place):
            return place
        place = self.root
        for name in path.split("/"):
            entries = os.listdir(place) if os.path.isdir(place) else ()  # noqa: PTH112, PTH208
            spellings = (entry for entry in entries if unicodedata.normalize("NFC", entry) == name)
            place /= next(spellings, name)
        return place

    def read(self, path: str) -> bytes | None:
        if path in self._given:
            return self._given[path]
        if not os.path.isfile(file := self.place_of(path)):  # noqa: PTH113 - false for a name too long
            return None
        with file.open("rb") as opened:
            return opened.read(MAX_FILE_BYTES)

    def blob_id(self, path: str) -> str | None:
        if path not in self._blob_ids:
            data = self.read(path)
            self._blob_ids[path] = None if data is None else blob_id_of(data)
        return self._blob_ids[path]

    def glob(self, pattern: str) -> list[str]:
        if _is_literal(pattern):
            return [pattern] if os.path.isfile(self.root / pattern) else []  # noqa: PTH113
        matches = (path for path in self.root.glob(pattern) if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in matches)

    @property
    def paths(self) -> Collection[str]:
        return self._listed

    @cached_property
    def _listed(self) -> list[str]:
        """All that git does not ignore or, with no repository, all that is not generated."""
        try:
            listed = Git(self.root).run(
                "ls-files", "-z", "--cached", "--others", "--exclude-standard"
            )
        except GitError:
            listed = b""
        return sorted(set(decoded_paths(listed.split(b"\0")[:-1] or self._walk())))

    def _walk(self) -> Iterator[bytes]:
        for folder, inner, names in os.walk(self.root):
            inner[:] = [name for name in inner if name not in (*GENERATED_FOLDERS, ".git", ".venv")]
            yield from (bytes(Path(folder, name).relative_to(self.root)) for name in names)


@dataclass(frozen=True)
class Snapshot:
    """The project's regular files at a moment: one commit, or those of several branches merged."""

    commits: tuple[str, ...]  # the newest first; none for the time before the first
    blob_ids: dict[str, str]
    blobs: Blobs

    @property
    def commit(self) -> str | None:
        return self.commits[0] if self.commits else None

    def read(self, path: str) -> bytes | None:
        blob_id = self.blob_ids.get(path)
        return self.blobs.read(blob_id)[:MAX_FILE_BYTES] if blob_id else None

    def blob_id(self, path: str) -> str | None:
        return self.blob_ids.get(path)

    def glob(self, pattern: str) -> list[str]:
        if _is_literal(pattern):
            return [pattern] if pattern in self.blob_ids else []
        return sorted(fnmatch.filter(self.blob_ids, pattern))

    @property
    def paths(self) -> Collection[str]:
        return self.blob_ids


def _is_literal(pattern: str) -> bool:
    return not any(sign in pattern for sign in "*?[")


def decoded_paths(names: Iterable[bytes]) -> list[str]:
    joined = unicodedata.normalize("NFC", os.fsdecode(b"\0".join(names)))
    return joined.split("\0") if joined else []


def blob_id_of(data: bytes) -> str:
    """The id that git gives this content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


# The files of the commit that git is about to make, as a pre-commit hook sees them.


class StagedFiles:
    def __init__(self, project: Path, scratch: Path) -> None:
        variables = _hook_variables(project)
        self.git = Git(project, variables)
        # The index also lists what is only announced by `add -N`, and hides what is sparse.
        tree = self.git.run("write-tree").decode().strip()
        self._commit = Git(project, variables | {"GIT_INDEX_FILE": str(scratch / "index")})
        self._commit.run(*_NOT_SPARSE, "read-tree", tree)
        self._target = scratch / "files"
        prefix = self.git.path("--show-prefix")
        self.root = self._target / prefix  # the project's root among the exported files

    def export(self, patterns: Sequence[str]) -> None:
        if not patterns:
            return
        globs = (f":(glob){pattern}" for pattern in patterns)
        names = self._commit.run(*_NOT_SPARSE, "ls-files", "-z", "--", *globs)
        options = ("--force", "-z", "--stdin", f"--prefix={self._target}/")
        try:
            self._commit.run(*_NOT_SPARSE, "checkout-index", *options, stdin=names)
        except GitError as error:
            raise GitError(f"the staged files cannot be read: {error}") from None


def _hook_variables(project: Path) -> dict[str, str]:
    """Where git told its hook that things are. It means them from the top of the work tree."""
    started_in = Path(os.environ.get("PWD", project)).resolve()  # `retro -C` has left it since
    top = started_in if project.resolve().is_relative_to(started_in) else project
    variables: dict[str, str] = {}
    # For `commit -a` or a partial commit, git hands its hook an index of its own.
    if index := os.environ.get("GIT_INDEX_FILE"):
        variables["GIT_INDEX_FILE"] = index
    named = os.environ.get("GIT_DIR")
    if named and (repository := (top / named).resolve()) != _found_from(project):
        variables |= {"GIT_DIR": str(repository), "GIT_WORK_TREE": str(top)}
    return variables


def _found_from(project: Path) -> Path | None:
    """The git folder that git finds when it is told of none."""
    try:
        return Path(Git(project).path("--absolute-git-dir")).resolve()
    except GitError:
        return None
