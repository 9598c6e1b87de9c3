"""The files of the commit that git is about to make, as a pre-commit hook sees them."""

import os
from collections.abc import Sequence
from pathlib import Path

from .git import Git, GitError

_NOT_SPARSE = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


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
