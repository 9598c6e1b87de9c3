"""The committed versions of a file, and the staged ones of a project."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .git import Git, GitError, prefix_of

_CHANGE = re.compile(rb"^(\w{40,64})$|^:+(?:\d+ )+(?:\w+ )+(\w{40,64}) [A-Z]", re.MULTILINE)


@dataclass(frozen=True)
class Version:
    commit: str
    blob: str
    size: int


def committed_versions(root: Path, path: str, latest_only: bool = False) -> list[Version]:
    """Newest first. Raises GitError where there is no repository."""
    git = Git(root)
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
            wanted |= {blob.decode(): commit} if blob.strip(b"0") else {}
    requests = "".join(f"{name}\n" for name in wanted).encode()
    answers = (
        line.split()
        for line in git.run("cat-file", "--batch-check", stdin=requests).decode().splitlines()
    )
    found = zip(wanted.values(), answers, strict=True)
    return [
        Version(commit, answer[0], int(answer[2]))
        for commit, answer in found
        if answer[1:2] == ["blob"]
    ]


def lines_of(root: Path, version: Version) -> Iterator[bytes]:
    with Git(root).start("cat-file", "blob", version.blob) as process:
        yield from process.stdout or ()


def export_staged(root: Path, patterns: Sequence[str], target: Path) -> Path:
    """Write the staged files that match into a folder, and return the project's root there."""
    # For `commit -a` or a partial commit, git hands its hook an index of its own.
    index = os.environ.get("GIT_INDEX_FILE")
    git = Git(root, {"GIT_INDEX_FILE": index} if index else {})
    names = (
        git.run("ls-files", "-z", "--", *(f":(glob){pattern}" for pattern in patterns))
        if patterns
        else b""
    )
    try:
        git.run("checkout-index", "--force", "-z", "--stdin", f"--prefix={target}/", stdin=names)
    except GitError as error:
        raise GitError(f"the staged files cannot be read: {error}") from None
    return target / prefix_of(root)
