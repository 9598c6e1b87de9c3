"""A routine's output folder and its recent runs, on this machine."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ..host.files import replace_file
from ..host.lock import locked
from ..models.errors import Refused
from ..models.typed_json import decoded, encoded
from .workspace import Workspace

_KEPT_RUNS = 10
_PROBE_SECONDS = 0.2  # whoever asks whether it runs holds the lock for a moment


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
    try:
        data = (routine_folder(workspace, name) / "latest.json").read_bytes()
        latest = decoded(data, LatestRun)
    except (OSError, ValueError):
        return None
    return latest if latest.at.tzinfo else None


def save_run(workspace: Workspace, name: str, run: PastRun, output: str) -> None:
    before = latest_run(workspace, name)
    earlier = before.history[1 - _KEPT_RUNS :] if before else []
    count = before.count + 1 if before else 1
    text = output.encode(errors="replace").decode()
    latest = LatestRun(run.at, run.status, text, count, run.seconds, earlier)
    replace_file(routine_folder(workspace, name) / "latest.json", encoded(latest))


@contextmanager
def sole_start(workspace: Workspace, name: str, now: datetime) -> Generator[None]:
    """Be the routine's only run. The mark of the start stays if the run is cut off."""
    folder = routine_folder(workspace, name)
    busy = Refused(f"{name} is still running from an earlier start.")
    with locked(folder / "running.lock", _PROBE_SECONDS, busy):
        if cut_off := _marked_start(folder):
            save_run(workspace, name, PastRun(cut_off.at, None), "it was cut off")
        replace_file(folder / "start.json", encoded(OpenStart(now)))
        yield
        (folder / "start.json").unlink(missing_ok=True)


def open_start(workspace: Workspace, name: str) -> OpenStart | None:
    folder = routine_folder(workspace, name)
    if (start := _marked_start(folder)) is None:
        return None
    try:
        with locked(folder / "running.lock", 0, BlockingIOError()):
            return _marked_start(folder)
    except OSError:
        return OpenStart(start.at, is_alive=True)


def _marked_start(folder: Path) -> OpenStart | None:
    try:
        start = decoded((folder / "start.json").read_bytes(), OpenStart)
    except (OSError, ValueError):
        return None
    return start if start.at.tzinfo else None
