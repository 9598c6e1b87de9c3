"""Which commit wrote some lines of a file."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .git import Git, GitError

_HEADER = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)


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
        return max(commits, key=lambda commit: commit.seconds, default=None) or _commit(
            root, end, path
        )
    except (GitError, ValueError):
        return None


@lru_cache(maxsize=512)
def _writers(root: Path, path: str, start: str | None, end: str) -> dict[int, str]:
    """For each line that was written between the two commits, the commit that wrote it."""
    span = f"{start}..{end}" if start else end
    options = ("--porcelain", "--root", "-w", "--ignore-revs-file=")
    blame = Git(root).run("blame", *options, span, "--", path)
    older = re.findall(rb"(?m)^([0-9a-f]{40,64}) .*\n(?:[^\t\n].*\n)*?boundary$", blame)
    lines = _HEADER.findall(blame)
    return {int(number): id_.decode() for id_, number in lines if id_ not in older}


@lru_cache(maxsize=1024)
def _commit(root: Path, revision: str, *paths: str) -> Commit:
    options = ("-1", "--no-show-signature", "--format=%H %at %ct %s")
    line = Git(root).run("--literal-pathspecs", "log", *options, revision, "--", *paths)
    id_, written, committed, subject = line.decode(errors="replace").split(" ", 3)
    return Commit(id_, min(int(written), int(committed)), subject.strip())
