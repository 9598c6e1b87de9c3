"""The committed versions of a file, and the times of commits."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .git import Git

_CHANGE = re.compile(rb"^(\w{40,64})$|^:+(?:\d+ )+(?:\w+ )+(\w{40,64}) [A-Z]", re.MULTILINE)


class FileVersion(NamedTuple):
    commit: str
    blob: str
    size: int


def committed_versions(git: Git, path: str, latest_only: bool = False) -> list[FileVersion]:
    """Newest first. Raises GitError where there is no repository."""
    if not git.run("rev-parse", "--revs-only", "HEAD"):
        return []
    if latest_only:
        wanted = {f"{head}:./{path}": head for head in ("HEAD", "MERGE_HEAD")}
    else:
        # Without --full-history and -m, git hides a row that was dropped in a merge.
        options = (
            "--full-history",
            "-m",
            "--raw",
            "--root",
            "--no-abbrev",
            "--no-renames",
            "--no-show-signature",
        )
        log = git.run("-c", "log.follow=false", "log", "--format=%H", *options, "HEAD", "--", path)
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
    """Raises GitError where there is no repository."""
    return git.run("rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_times(git: Git, commits: Collection[str]) -> dict[str, tuple[int, int]]:
    """When each commit that the repository has was written, and when it was committed."""
    ids = "".join(f"{commit}\n" for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit))
    if not ids:
        return {}
    options = ("--ignore-missing", "--no-walk", "--no-show-signature", "--format=%H %at %ct")
    lines = git.run("log", *options, "--stdin", stdin=ids.encode()).decode().splitlines()
    return {commit: (int(written), int(made)) for commit, written, made in map(str.split, lines)}
