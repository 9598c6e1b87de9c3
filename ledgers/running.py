"""The runs under way in this checkout. A small file each, so that no run has to read the ledger."""

import json
import os
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from ..host.files import replace_file
from .workspace import Workspace


@dataclass
class Window:
    id: str
    pid: int
    born: float  # with the pid, this names one process
    opened: float
    others_cpu: float
    overlapped: list[str] = field(default_factory=list[str])

    @classmethod
    def open(cls, id: str, pid: int) -> "Window":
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
        return (
            None
            if process.status() == psutil.STATUS_ZOMBIE
            else process.create_time() - psutil.boot_time()
        )
    except psutil.Error:
        return None


def _others_cpu(pid: int) -> float:
    """The machine's busy seconds so far, less those of a process and its finished children."""
    machine = psutil.cpu_times()
    own = sum(psutil.Process(pid).cpu_times()[:4]) + (
        0 if pid == os.getpid() else time.process_time()
    )
    return machine.user + machine.nice + machine.system - own


def _file(workspace: Workspace, id: str) -> Path:
    return workspace.local / "running" / f"{id}.json"


def windows(workspace: Workspace) -> dict[str, Window]:
    found: dict[str, Window] = {}
    for path in (workspace.local / "running").glob("*.json"):
        try:
            found[path.stem] = Window(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            continue
    return found


def save_window(workspace: Workspace, window: Window) -> None:
    replace_file(_file(workspace, window.id), json.dumps(asdict(window)).encode())


def drop_window(workspace: Workspace, window: Window) -> None:
    _file(workspace, window.id).unlink(missing_ok=True)
