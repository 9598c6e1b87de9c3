"""A full copy of a project, in which no link leads back to anything real."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..git import Git, GitError
from .real_project import NoSafeCopy, RealProject, links_in

Changes = Mapping[str, bytes | None]  # each path from the project's root; None removes it

_COPY = ["cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_PATHS_IN_ONE_CALL = 500
_MOST_BYTES_REWRITTEN = 1_000_000


def copy_project(project: RealProject, target: Path) -> None:
    """Copy it to `target`, which stands for the top of its repository.

    Around a project that is a subfolder, only tracked files and installed packages are copied.
    """
    top, root = project.top, project.root
    tracked = _clone(top, target) if project.git_folder else []
    installed = (folder / name for folder in root.parents for name in ("node_modules", ".venv"))
    around = (path for path in (*installed, *tracked) if not path.is_relative_to(root))
    own = (
        path for path in root.iterdir() if path.name != ".git" and not target.is_relative_to(path)
    )
    by_folder: dict[Path, list[Path]] = {root: list(own)}
    for path in around:
        if path.is_relative_to(top) and os.path.lexists(path):
            by_folder.setdefault(path.parent, []).append(path)
    for folder, paths in by_folder.items():
        (destination := target / folder.relative_to(top)).mkdir(parents=True, exist_ok=True)
        copy(paths, destination)
    for link in list(links_in(target)):
        _turn_inwards(link, project, target)


def copy(sources: Sequence[Path], destination: Path) -> None:
    for start in range(0, len(sources), _PATHS_IN_ONE_CALL):
        command = [*_COPY, "--", *sources[start : start + _PATHS_IN_ONE_CALL], destination]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode:
            raise NoSafeCopy(done.stderr.decode(errors="replace").partition("\n")[0])


def _clone(top: Path, target: Path) -> list[Path]:
    """Give the copy a repository, since a test may call git. Returns the tracked files."""
    try:
        options = ("--quiet", "--no-hardlinks", "--no-checkout", "--template=")
        Git(top).run("clone", *options, ".", str(target))
        Git(target).run("remote", "remove", *Git(target).run("remote").decode().split())
        Git(target).run("reset", "--quiet")
        return [top / name for name in os.fsdecode(Git(top).run("ls-files", "-z")).split("\0")[:-1]]
    except GitError as cause:
        raise NoSafeCopy(str(cause)) from None


def _turn_inwards(link: Path, project: RealProject, target: Path) -> None:
    original = project.top / link.relative_to(target)
    real = Path(os.path.realpath(original))
    link.unlink()
    if real.is_relative_to(project.top):
        link.symlink_to(os.path.relpath(real, original.parent))
    elif original in project.links_out:
        copy([real], link)
    elif real.exists() and original.is_relative_to(project.root):
        link.symlink_to(real)  # a program or a device


def apply(changes: Changes, root: Path, like: Path) -> None:
    """Make the changes in a copy, never through a link. `like` is the real project."""
    for path, data in changes.items():
        file = root / path
        if os.path.realpath(file.parent) != str(file.parent) or file.is_dir():
            continue
        with suppress(FileNotFoundError, NotADirectoryError):
            file.unlink()
        if data is not None:
            with suppress(
                FileExistsError, NotADirectoryError
            ):  # a file has taken its folder's name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                file.chmod(
                    (like / path).stat().st_mode | 0o600 if (like / path).is_file() else 0o755
                )


def redirect(copy_top: Path, real_top: Path) -> None:
    """Turn each mention of the real project's path, as in an editable install, to the copy."""
    search = ["grep", "-rlIF", "--null", "--exclude-dir=.git", "--", real_top, copy_top]
    found = subprocess.run(search, capture_output=True, check=False).stdout
    for file in (Path(os.fsdecode(name)) for name in found.split(b"\0")[:-1]):
        if not file.is_symlink() and file.stat().st_size <= _MOST_BYTES_REWRITTEN:
            text = redirected(os.fsdecode(file.read_bytes()), copy_top, real_top)
            file.chmod(file.stat().st_mode | 0o200)
            file.write_bytes(os.fsencode(text))


def redirected(text: str, copy_top: Path, real_top: Path) -> str:
    return re.sub(rf"{re.escape(str(real_top))}(?![\w.-])", lambda _: str(copy_top), text)
