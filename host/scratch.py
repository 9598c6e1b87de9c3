"""A throwaway copy of a project, and running a command in it."""

import os
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .git import Git, GitError, environment_without_repository
from .process import Run, run_unattended

_LEFT_OUT = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_TOOL_CACHES = {".cache", ".vite", ".tmp"}  # in node_modules
_LINKED_FROM_BYTES = 50_000_000


def copy_project(root: Path, target: Path) -> Path:
    """Copy a project as it is now into a new folder, and return its root there.

    A test may call git, or reach out of a project that is only a subfolder. So the copy is a
    clone, and also holds the repository's tracked files and the dependencies above the project.
    """
    try:
        top = Path(os.fsdecode(Git(root).run("rev-parse", "--show-toplevel").removesuffix(b"\n")))
        Git(top).run(
            "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(target)
        )
        Git(target).run("remote", "remove", *Git(target).run("remote").decode().split())
        Git(target).run("reset", "--quiet")
        tracked = os.fsdecode(Git(top).run("ls-files", "-z")).split("\0")[:-1]
    except GitError:
        top, tracked = root, []
    installed = (folder / name for folder in root.parents for name in ("node_modules", ".venv"))
    around = (top / name for name in tracked)
    for source in dict.fromkeys((root, *installed, *around)):
        if source == root or (source.is_relative_to(top) and not source.is_relative_to(root)):
            (target / source.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            _copy(source, top, target)
    return target / root.relative_to(top)


def _copy(source: Path, top: Path, target: Path, is_package: bool = False) -> None:
    """Installed packages and huge files are linked; node_modules is not, as tools write there."""
    destination = target / source.relative_to(top)
    with suppress(FileNotFoundError, FileExistsError, PermissionError):
        if source.is_symlink():
            # A link back into the project, such as an npm workspace, must lead into the copy.
            real = Path(os.path.realpath(source))
            destination.symlink_to(
                target / real.relative_to(top) if real.is_relative_to(top) else real
            )
        elif source.is_file() and source.stat().st_size < _LINKED_FROM_BYTES:
            shutil.copy(source, destination)
        elif (
            source.is_file()
            or (source / "pyvenv.cfg").exists()
            or (is_package and source.name[0] not in "@.")
        ):
            destination.symlink_to(source)
        elif source.is_dir() and source != target.parent:
            destination.mkdir(exist_ok=True)
            for entry in source.iterdir():
                if entry.name not in _LEFT_OUT and not (is_package and source.name in _TOOL_CACHES):
                    _copy(entry, top, target, is_package or source.name == "node_modules")


def put_file(root: Path, path: str, data: bytes | None, like: Path) -> None:
    """Set or remove a file in the copy, and never through a link that leads out of it."""
    file = root / path
    if not Path(os.path.realpath(file.parent)).is_relative_to(root) or file.is_dir():
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        file.unlink()
    if data is not None:
        with suppress(FileExistsError, NotADirectoryError):  # a file has taken its folder's name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(like.stat().st_mode | 0o600 if like.is_file() else 0o755)


def run_in(folder: Path, command: Sequence[str], seconds: float, stop: threading.Event) -> Run:
    variables = environment_without_repository()
    # Ahead of an editable install, which points at the real project.
    search = [str(folder), str(folder / "src"), *filter(None, [variables.get("PYTHONPATH")])]
    variables |= {"PYTHONPATH": os.pathsep.join(search), "PYTHONDONTWRITEBYTECODE": "1"}
    return run_unattended(command, folder, variables, seconds, stop)
