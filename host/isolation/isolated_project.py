"""A version of the project on which commands can be run, in the best way that the machine has."""

import os
import re
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from ..git import environment_without_repository
from ..process import ProcessResult, run_unattended
from .copying import Changes, apply, copy, copy_project, redirect, redirected
from .real_project import NoSafeCopy, RealProject

_BUBBLEWRAP = (
    "bwrap",
    "--dev-bind",
    "/",
    "/",
    "--unshare-pid",
    "--die-with-parent",
    "--proc",
    "/proc",
)
_MOST_OUTPUT_BYTES = 20_000_000  # some runners report there


class IsolatedProject(Struct, frozen=True):
    """A version of the project that commands may write to without harming the real one."""

    root: Path  # the project's, as a command sees it
    scratch: Path
    wrapper: Callable[[Path], Sequence[str]]  # what goes before a command, given the run's folder
    translate: Callable[[str], str] = str  # a word or a variable that may name the real project
    may_refuse_writes: bool = False  # to the real project, and to the folders around it
    # Runs on one copy would see each other's files, so they take turns.
    turn: AbstractContextManager[object] = field(default_factory=threading.Lock)

    def new_folder(self) -> Path:
        """A new folder for one run's temporary files and its report."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def was_refused_a_write(self, output: str) -> bool:
        is_refusal = re.search("(?i)permission denied|EACCES|operation not permitted", output)
        return self.may_refuse_writes and is_refusal is not None

    def run(
        self, command: Sequence[str], folder: Path, seconds: float, stop: threading.Event
    ) -> ProcessResult:
        inherited = environment_without_repository().items()
        variables = {name: self.translate(value) for name, value in inherited}
        # Ahead of an editable install outside the project, which may point at the real one.
        search = [
            str(self.root),
            str(self.root / "src"),
            *filter(None, [variables.get("PYTHONPATH")]),
        ]
        variables |= {"PYTHONPATH": os.pathsep.join(search), "PYTHONDONTWRITEBYTECODE": "1"}
        variables |= {"TMPDIR": str(folder), "NO_COLOR": "1"}
        variables.pop("NODE_TEST_CONTEXT", None)  # under it, node:test would report to its parent
        words = [
            *self.wrapper(folder),
            "sh",
            "-c",
            'exec "$@"',
            "sh",
            *map(self.translate, command),
        ]
        with self.turn:
            if stop.is_set():
                return ProcessResult(None, "it was cancelled")
            return run_unattended(
                words,
                self.root,
                variables,
                seconds,
                stop,
                kept_bytes=_MOST_OUTPUT_BYTES,
                dies_with_us=True,
            )


def isolate(project: RealProject, changes: Changes, scratch: Path) -> IsolatedProject:
    """The project as it is, but for the changes. Raises NoSafeCopy, with the cause."""
    own = Path(tempfile.mkdtemp(dir=scratch))
    try:
        if shutil.which("bwrap") and (stage := _overlaid(project, changes, own)):
            return stage
        return _copied(project, changes, own)
    except OSError as error:
        raise NoSafeCopy(f"{error.strerror}: {error.filename}") from None


def _overlaid(project: RealProject, changes: Changes, scratch: Path) -> IsolatedProject | None:
    """Nothing is copied: each run writes to a layer of its own. It takes bubblewrap 0.11."""
    layer = scratch / "layer"
    (layer / project.inside).mkdir(parents=True)
    try:
        apply(changes, layer / project.inside, project.root)
        for path in (path for path, data in changes.items() if data is None):
            with suppress(FileExistsError, NotADirectoryError):
                (removed := layer / project.inside / path).parent.mkdir(parents=True, exist_ok=True)
                os.mknod(removed, stat.S_IFCHR)  # how a layer says that a file is not there
    except PermissionError:
        return None
    mounts = ["--overlay-src", project.top, "--overlay-src", layer, "--tmp-overlay", project.top]
    elsewhere = {*project.links_out.values(), *filter(None, [project.git_folder])}
    folders = {
        place for place in elsewhere if place.is_dir() and not place.is_relative_to(project.top)
    }
    for folder in sorted(folders):
        if folders.isdisjoint(folder.parents):
            mounts += ["--overlay-src", folder, "--tmp-overlay", folder]
    for number, file in enumerate(place for place in elsewhere if place.is_file()):
        copy([file], scratch / str(number))
        mounts += ["--bind", scratch / str(number), file]
    stage = IsolatedProject(
        project.root, scratch, _under_bubblewrap(mounts, project), turn=nullcontext()
    )
    return stage if _works(stage) else None


def _copied(project: RealProject, changes: Changes, scratch: Path) -> IsolatedProject:
    top = scratch / "copy" / project.top.name
    copy_project(project, top)
    apply(changes, top / project.inside, project.root)
    bound = IsolatedProject(
        project.root, scratch, _under_bubblewrap(["--bind", top, project.top], project)
    )
    if shutil.which("bwrap") and _works(bound):
        return bound
    redirect(top, project.top)
    program = Path(__file__).with_name("write_guard.py")
    guard = list(map(str, (sys.executable, "-IS", program, project.top, top)))
    translate = partial(redirected, copy_top=top, real_top=project.top)
    return IsolatedProject(
        top / project.inside, scratch, lambda _: guard, translate, may_refuse_writes=True
    )


def _under_bubblewrap(
    mounts: Sequence[str | Path], project: RealProject
) -> Callable[[Path], list[str]]:
    def wrapper(folder: Path) -> list[str]:
        own = ("--bind", folder, folder, "--chdir", project.root, "--")
        return list(map(str, (*_BUBBLEWRAP, *mounts, *own)))

    return wrapper


def _works(stage: IsolatedProject) -> bool:
    """Whether the sandbox starts. A system can have bubblewrap and still forbid it."""
    return stage.run(["true"], stage.new_folder(), 30, threading.Event()).status == 0
