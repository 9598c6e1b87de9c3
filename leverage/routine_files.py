"""A routine's files: the project's that its command runs, its output and its recent runs."""

import hashlib
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from pathlib import Path

from ..host.files import begins_as, file_state, locked, replace_file, size_in, stamp_of
from ..host.project_files import WorkTree
from ..ledgers.leverage_board import Automation
from ..ledgers.workspace import Workspace, read_local
from ..mechanisms.reading.code.outline import digest
from ..mechanisms.reading.languages import is_code, language_of
from ..mechanisms.reading.project_tree import read_program
from ..models.base import encoded
from ..models.errors import Refused
from ..models.paths import leaves_project
from ..models.text import decode
from ..shell.command import Command
from ..shell.declared import read_commands
from ..shell.steps import named_programs, reached_from

_LOADS = re.compile(r"\b(?:import|from|require\w*|include\w*|source)\b|^\s*\. |\w/\w|\./")
_FROM_IMPORT = re.compile(r"\bfrom (\.*)([\w.]*) import (\([^)]*|.*)")
_ENDINGS = ("", ".py", "/__init__.py", ".js", ".ts", ".mjs", "/index.js", "/index.ts", ".rb")
_MINIFIED = 500  # a line of this length is a bundle's, which loads nothing
_KEPT_RUNS = 10
_PROBE_SECONDS = 0.2  # whoever asks whether it runs holds the lock for a moment


def named_files(root: Path, command: Sequence[str]) -> dict[str, bytes]:
    """The content of each project file that a command names, by path.

    It follows calls of the project's own commands, and their definitions count as files.
    """
    # Each word alone too, so that the script inside `sh -c "…"` is read as one.
    body = "\n".join((shlex.join(command), *(word for word in command if " " in word)))
    own = Command("", "", body, body.replace(f"{root}/", ""))
    reached = reached_from(own, read_commands(WorkTree(root)).defined)
    named = {path for called in reached for path in named_programs(called)}
    paths = sorted(path for path in named if not leaves_project(path))
    files = {path: data for path in paths if (data := WorkTree(root).read(path)) is not None}
    for called in reached[1:]:
        files[f"{called.source}: {called.name}"] = called.definition.encode(errors="replace")
    return files


def file_hashes(root: Path, command: Sequence[str]) -> dict[str, str]:
    """Hash the files that a command names, and the project's code that those load in turn."""
    tree, files = WorkTree(root), named_files(root, command)
    own, waiting = set(tree.paths), [path for path, data in files.items() if is_code(path, data)]
    for loader in waiting:
        named = own.intersection(_paths_loaded_by(loader, decode(files[loader], "replace")))
        for path in sorted(named - files.keys()):
            if is_code(path, data := tree.read(path) or b""):
                files[path] = data
                waiting.append(path)
    return {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}


def _paths_loaded_by(path: str, text: str) -> Iterator[str]:
    """Each path that an import, or the start of another program, may mean."""
    lines = (line for line in text.splitlines() if len(line) < _MINIFIED and _LOADS.search(line))
    words = {word.lstrip("/") for word in re.findall(r"[\w./-]+", " ".join(lines))}
    modules = {word.replace(".", "/") for word in words}
    words |= modules | {word.removesuffix(".js") for word in words}
    for dots, module, names in _FROM_IMPORT.findall(text):
        package = "../" * (len(dots) - 1) + module.replace(".", "/")
        words |= {package, *(posixpath.join(package, name) for name in re.findall(r"\w+", names))}
    folders = (posixpath.dirname(path), "", "src", "lib")
    for folder, word, ending in product(folders, words, _ENDINGS):
        yield posixpath.normpath(posixpath.join(folder, word) + ending)


def files_changed_since(then: Mapping[str, str], root: Path, command: Sequence[str]) -> list[str]:
    """The files whose hashes differ from `then`. A newly loaded one shows through its loader."""
    now = file_hashes(root, command)
    paths = then.keys() | named_files(root, command).keys()
    return sorted(path for path in paths if then.get(path) != now.get(path))


def fingerprint_of(root: Path, command: Sequence[str]) -> str:
    """A digest that stays the same while the command and its code do, whatever the item's name."""
    programs = (
        read_program(language_of(path, data), decode(data, "replace"))
        for path, data in named_files(root, command).items()
    )
    codes = [digest(program.words, *program.logic) for program in programs]
    return hashlib.sha256(repr((list(command), codes)).encode()).hexdigest()[:20]


def changed_files(root: Path, item: Automation) -> list[str]:
    """The files that have changed since the operator let the item run outside a sandbox."""
    if not (item.is_running and item.entered.by == "operator"):
        return []
    return files_changed_since(item.entered.files, root, item.terms.command)


# A routine's output folder and its recent runs, on this machine.


@dataclass(frozen=True)
class PastRun:
    at: datetime
    status: int | None  # None: it did not start, or did not finish
    seconds: float = 0


@dataclass(frozen=True)
class LatestRun:
    at: datetime
    status: int | None
    output: str  # the end of it, or else why there is no status
    count: int  # of all its runs here
    seconds: float = 0
    earlier: list[PastRun] = field(default_factory=list[PastRun])  # oldest first

    @property
    def history(self) -> list[PastRun]:
        return [*self.earlier, PastRun(self.at, self.status, self.seconds)]


@dataclass(frozen=True)
class OpenStart:
    """A start with no end yet."""

    at: datetime
    is_alive: bool = False


def routine_folder(workspace: Workspace, name: str) -> Path:
    return workspace.local / "routines" / name


def output_folder(workspace: Workspace, name: str) -> Path:
    return routine_folder(workspace, name) / "output"


def latest_run(workspace: Workspace, name: str) -> LatestRun | None:
    latest = read_local(routine_folder(workspace, name) / "latest.json", LatestRun)
    return latest if latest and latest.at.tzinfo else None


def save_run(workspace: Workspace, name: str, run: PastRun, output: str) -> None:
    before = latest_run(workspace, name)
    earlier = before.history[1 - _KEPT_RUNS :] if before else []
    count = before.count + 1 if before else 1
    text = output.encode(errors="replace").decode()
    latest = LatestRun(run.at, run.status, text, count, run.seconds, earlier)
    replace_file(routine_folder(workspace, name) / "latest.json", encoded(latest))


@contextmanager
def sole_start(workspace: Workspace, name: str, now: datetime) -> Generator[None]:
    """Refuse a second run while this one lasts. A mark on disk shows if it was cut off."""
    folder = routine_folder(workspace, name)
    busy = Refused(f"{name} is still running from an earlier start.")
    with locked(folder / "running.lock", _PROBE_SECONDS, busy):
        if cut_off := _read_start_mark(folder):
            save_run(workspace, name, PastRun(cut_off.at, None), "it was cut off")
        replace_file(folder / "start.json", encoded(OpenStart(now)))
        yield
        (folder / "start.json").unlink(missing_ok=True)


def open_start(workspace: Workspace, name: str) -> OpenStart | None:
    folder = routine_folder(workspace, name)
    if (start := _read_start_mark(folder)) is None:
        return None
    try:
        with locked(folder / "running.lock", 0, BlockingIOError()):
            return _read_start_mark(folder)
    except OSError:
        return OpenStart(start.at, is_alive=True)


def _read_start_mark(folder: Path) -> OpenStart | None:
    start = read_local(folder / "start.json", OpenStart)
    return start if start and start.at.tzinfo else None


# What one run added to the output folder, which is all that its evaluator may see.


class OutputSnapshot:
    """The state of a routine's output folder before a run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, tuple[object, str]] = {}
        for path in _files_in(folder):
            with suppress(OSError):
                self._files[path] = file_state(path), stamp_of(path)

    def copy_new_output(self, target: Path) -> bool:
        """Copy each file that was written since; of one that only grew, the new part.

        Returns whether there was any.
        """
        has_copied = False
        for path in _files_in(self._folder):
            state, stamp = self._files.get(path, (None, ""))
            if state == file_state(path):
                continue
            has_grown = path.stat().st_size > size_in(stamp) and begins_as(path, stamp)
            copy = target / path.relative_to(self._folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError), path.open("rb") as source, copy.open("wb") as written:
                source.seek(size_in(stamp) if has_grown else 0)
                shutil.copyfileobj(source, written)
                has_copied = True
        return has_copied


def _files_in(folder: Path) -> Iterator[Path]:
    """The regular files below a folder. Links are skipped, as one could leave the sandbox."""
    for inner, _, names in os.walk(folder):
        paths = (Path(inner, name) for name in names)
        yield from (path for path in paths if not path.is_symlink() and path.is_file())
