"""Stored proofs: what a proof depends on, and finding the one that still holds for a test."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from stat import S_ISDIR, S_ISLNK

from ...host.git import Git, GitError, repository_top
from ...host.project_files import blob_id_of
from ...ledgers.proof_history import most_telling, standing_failure
from ...ledgers.rows import ProofRow
from ...models.receipts import StoredProof
from ..existence import TESTS
from ..kinds import split_reference
from ..reading.code.outline import digest
from ..reading.project_tree import ProjectTree

# The drafts and the ledgers change as a week is recorded.
_NOT_READ = re.compile(r"(?:^|/)(?:\.retro/[^/]+/|\.git(?:/|$))")
# Of the ignored files, these change whenever the project or its tests run.
_LEFT_BY_A_RUN = re.compile(
    r"(?:^|/)(?:__pycache__|\.\w+_cache|\.cache|\.vite|\.hypothesis|\.coverage|[^/]*\.log)(?:/|$)"
)
_REGULAR_MODES = ("100644", "100755")


def project_state(root: Path) -> str:
    """A digest of all that a test could read in the project.

    Files that git sees count by content, so a commit or a rebase changes nothing.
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


def hash_of_test(reference: str, tree: ProjectTree) -> str:
    """A digest of the cases that the reference names, with their set-up."""
    return digest(
        *sorted(digest(case.digest, case.context) for case in TESTS.cases(reference, tree))
    )


class StoredProofs:
    def __init__(
        self, rows: Sequence[ProofRow], tree: ProjectTree, work_hash: Callable[[], str]
    ) -> None:
        """`rows` are those of one week."""
        self._tree, self._compute_work_hash = tree, work_hash
        self._by_file: dict[str, list[ProofRow]] = {}
        for row in sorted(rows, key=lambda row: row.seconds):
            self._by_file.setdefault(split_reference(row.reference)[0], []).append(row)

    @cached_property
    def _work_hash(self) -> str:
        return self._compute_work_hash()

    def proof_of(self, reference: str) -> StoredProof | None:
        row = self._row_for(reference)
        return row and row.stored()

    def _row_for(self, reference: str) -> ProofRow | None:
        """A failure that no pass has followed, or else a proof of things as they are now."""
        path = split_reference(reference)[0]
        if path not in self._by_file:
            return None
        own_hash = hash_of_test(reference, self._tree)
        own = [
            row for row in self._by_file[path] if row.reference == reference or row.hash == own_hash
        ]
        # Format 1 judged whole files, and its rows have no hash.
        by_file = [row for row in self._by_file[path] if not row.hash]
        current = (row for row in own if (row.hash, row.work) == (own_hash, self._work_hash))
        return standing_failure((*by_file, *own)) or most_telling(current)
