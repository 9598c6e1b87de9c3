"""Keeping the workspace's files in git, whatever the project or the account ignores."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..host.files import create_file, read_if_present, replace_file
from ..host.git import Git, GitError, prefix_of
from ..models.errors import RetroError
from .workspace import FOLDER, Workspace

UNIGNORE = f"Delete that rule, or add `!{FOLDER}/` to the project's .gitignore."

_COMMITTED = """\
# These are committed, whatever is ignored elsewhere.
!/.git*
!/*.yaml
!/*.yml
!/ledgers/
!/ledgers/*.jsonl
"""
_DRAFTS = """\
!/drafts/
!/drafts/*.yaml
"""
_IGNORED = """\
# Locks, caches, routine output, unsaved edits and drafts already recorded; generated schemas.
/local/
/schemas/
*.tmp
"""


def write_ignore_rules(workspace: Workspace) -> bool:
    """Write the workspace's `.gitignore`, or add what it lacks. Says whether it was created.

    The file that is nearest to a path outranks the project's, `info/exclude` and the account's.
    """
    path = workspace.folder / ".gitignore"
    rules = read_if_present(path)
    if rules is None:
        return create_file(path, _COMMITTED + _DRAFTS + _IGNORED)
    if b"!/ledgers/" not in rules:
        # First, so that a person's own lines still win. They may have kept drafts out on purpose.
        replace_file(path, _COMMITTED.encode() + rules)
    return False


def ignored_by_git(workspace: Workspace, names: Iterable[str]) -> dict[str, str]:
    """Each of these paths that `git add` would leave out, with the rule that says so."""
    asked = b"".join(os.fsencode(name) + b"\0" for name in (".", *names))
    try:
        git = Git(workspace.root)
        answer = git.run("check-ignore", "--verbose", "-z", "--stdin", also_fine=1, stdin=asked)
    except GitError:  # outside git, nothing is ignored
        return {}
    fields = os.fsdecode(answer).split("\0")
    ignored: dict[str, str] = {}
    for start in range(0, len(fields) - 1, 4):
        source, line, pattern, name = fields[start : start + 4]
        if not pattern.startswith("!"):
            ignored[name] = f"`{pattern}` at {source}:{line}"
    if ignored.pop(".", None) and prefix_of(workspace.root):
        return {}  # the whole project is no part of the repository around it
    return ignored


def require_committable(workspace: Workspace, files: Iterable[Path] = ()) -> None:
    """Raise if git ignores the workspace's folder, or one of these files."""
    names = list(map(workspace.name_of, files)) or [f"{FOLDER}/"]
    for name, rule in ignored_by_git(workspace, names).items():
        raise RetroError(
            f"git ignores {name} by the rule {rule}, so it would never be committed. {UNIGNORE}"
        )
