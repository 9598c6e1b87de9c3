"""The files that really lie under the test roots."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from ..models.code import text_of
from ..models.facts import TestFiles
from ..models.references import canonical_path
from ..models.text import printable
from .trees import Folder

_GENERATED = {"node_modules", "__pycache__"}
_PREVIEW_BYTES = 4096


def scan_tests(project: Path, roots: Sequence[str]) -> TestFiles:
    files: dict[str, str] = {}
    folders: set[str] = set()
    refused: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    real_project = project.resolve()
    real_roots = {root: Path(os.path.realpath(project / root)) for root in roots}
    inside = {root: real for root, real in real_roots.items() if real.is_relative_to(real_project)}
    refused.update(
        {root: "is a link that leaves the project" for root in roots if root not in inside}
    )

    waiting = [(root, str(real)) for root, real in inside.items() if real.is_dir()]
    while waiting:
        folder, real_folder = waiting.pop()
        folders.add(folder)
        try:
            entries = list(os.scandir(real_folder))
        except OSError as error:
            unreadable[folder] = error.strerror or "it cannot be listed"
            continue
        for entry in entries:
            path = canonical_path(posixpath.join(folder, entry.name))
            if entry.is_symlink():
                target = Path(os.path.realpath(entry))
                if target.is_file() and any(map(target.is_relative_to, inside.values())):
                    files[path] = _from(real_project, target)
                else:
                    refused[path] = "is a link, and not to a file under a test root"
            elif entry.is_file():
                files[path] = _from(real_project, entry.path)
            elif not entry.is_dir():
                refused[path] = "is not a regular file"
            elif entry.name in _GENERATED or entry.name.startswith("."):
                refused[path] = "is a hidden or generated folder"
            else:
                waiting.append((path, entry.path))
    return TestFiles(tuple(roots), files, frozenset(folders), refused, unreadable)


def _from(project: Path, file: Path | str) -> str:
    return canonical_path(str(file).removeprefix(f"{project}/"))


def first_lines(project: Path, path: str, count: int = 12) -> str:
    try:
        lines = printable(text_of((Folder(project).read(path) or b"")[:_PREVIEW_BYTES])).split("\n")
    except OSError as error:
        return f"({error.strerror})"
    return "\n".join([line for line in lines if line.strip()][:count])
