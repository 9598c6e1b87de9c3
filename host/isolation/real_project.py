"""Everything on disk that a test can reach as part of the project."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ...models.errors import RetroError
from ..git import Git, GitError

_NOT_SEARCHED = {".git", "__pycache__"}


class NoSafeCopy(RetroError):
    """The project cannot be isolated. The message says why."""


class RealProject(Struct, frozen=True):
    """The project's folder, and the places outside it that its tests can reach."""

    root: Path
    top: Path  # of its repository, since a test may reach out of a project that is a subfolder
    git_folder: Path | None  # in a linked worktree it lies elsewhere
    links_out: dict[Path, Path]  # each link that leaves `top`, and where it leads

    @classmethod
    def at(cls, root: Path) -> "RealProject":
        top, git_folder = (root := root.resolve()), None
        try:
            said = Git(root).run("rev-parse", "--show-toplevel", "--git-common-dir")
            top, git_folder = ((root / os.fsdecode(line)).resolve() for line in said.splitlines())
        except GitError:
            pass
        targets = ((link, Path(os.path.realpath(link))) for link in links_in(root))
        links_out = {
            link: real
            for link, real in targets
            if not real.is_relative_to(top) and _holds_data(real)
        }
        for link, real in links_out.items():
            if top.is_relative_to(real):
                raise NoSafeCopy(
                    f"{link.relative_to(root)} is a link to a folder around the project"
                )
        return cls(root, top, git_folder, links_out)

    @property
    def inside(self) -> Path:
        return self.root.relative_to(self.top)


def links_in(folder: Path) -> Iterator[Path]:
    waiting = [str(folder)]
    while waiting:
        try:
            entries = list(os.scandir(waiting.pop()))
        except OSError:  # what cannot be listed cannot be reached by a test either
            continue
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry)
            elif entry.is_dir() and entry.name not in _NOT_SEARCHED:
                waiting.append(entry.path)


def _holds_data(target: Path) -> bool:
    """Whether it is data, which can be copied. A program may work only where it is."""
    is_program = target.is_file() and os.access(target, os.X_OK) and "bin" in target.parts[-2:]
    return (target.is_dir() or target.is_file()) and not is_program
