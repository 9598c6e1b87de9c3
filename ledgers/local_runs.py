"""What only this checkout knows of its runs: which are under way, and their whole commands."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ..host.files import replace_file
from ..models.typed_json import decoded, encoded
from .workspace import Workspace


@dataclass
class ActiveRun:
    """A small file each, so that no run has to read the ledger."""

    id: str
    pid: int
    born: float  # with the pid, this names one process
    opened: float
    others_cpu: float
    overlapped: list[str] = field(default_factory=list[str])
    file_clock: int = 0  # a result file that changed since then is the run's
    fields: dict[str, str] = field(default_factory=dict[str, str])
    excused: list[str] = field(
        default_factory=list[str]
    )  # a digest of each violation that its override covers
    reason: str = ""

    @classmethod
    def open(cls, id: str, pid: int) -> "ActiveRun":
        return cls(id, pid, _birth(pid) or 0, time.monotonic(), _others_cpu(pid))

    @property
    def is_alive(self) -> bool:
        born = _birth(self.pid)
        return born is not None and abs(born - self.born) < 2

    def others_cpu_seconds(self) -> float:
        return max(_others_cpu(self.pid) - self.others_cpu, 0)


def _birth(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return process.create_time() - psutil.boot_time()
    except psutil.Error:
        return None


def _others_cpu(pid: int) -> float:
    """The machine's busy seconds so far, less those of a process and its finished children."""
    machine = psutil.cpu_times()
    own = sum(psutil.Process(pid).cpu_times()[:4])
    if pid != os.getpid():
        own += time.process_time()
    return machine.user + machine.nice + machine.system - own


def _file(workspace: Workspace, id: str) -> Path:
    return workspace.local / "running" / f"{id}.json"


def active_runs(workspace: Workspace) -> dict[str, ActiveRun]:
    found: dict[str, ActiveRun] = {}
    for path in (workspace.local / "running").glob("*.json"):
        try:
            found[path.stem] = decoded(path.read_bytes(), ActiveRun)
        except (OSError, ValueError):
            continue
    return found


def save_active_run(workspace: Workspace, run: ActiveRun) -> None:
    replace_file(_file(workspace, run.id), encoded(run))


def drop_active_run(workspace: Workspace, run: ActiveRun) -> None:
    _file(workspace, run.id).unlink(missing_ok=True)


def _commands_file(workspace: Workspace) -> Path:
    return workspace.local / "commands.jsonl"


def keep_command(workspace: Workspace, run: str, command: list[str]) -> None:
    """The run is recorded by now, so a failure here must not stop it."""

    def for_owner_alone(path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    with suppress(OSError), open(_commands_file(workspace), "a", opener=for_owner_alone) as file:
        file.write(json.dumps({run: command}) + "\n")


def whole_commands(workspace: Workspace) -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {}
    with suppress(FileNotFoundError), _commands_file(workspace).open(errors="replace") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                commands.update(json.loads(line))
    return commands
