"""A routine's output folder and its latest run, on this machine."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from ..host.files import replace_file
from .workspace import Workspace


class LatestRun(Struct, frozen=True):
    at: str
    status: int | None
    output: str
    count: int  # of all its runs here


def routine_folder(workspace: Workspace, name: str) -> Path:
    return workspace.local / "routines" / name


def output_folder(workspace: Workspace, name: str) -> Path:
    return routine_folder(workspace, name) / "output"


def latest_run(workspace: Workspace, name: str) -> LatestRun | None:
    try:
        return LatestRun(
            **json.loads((routine_folder(workspace, name) / "latest.json").read_bytes())
        )
    except (OSError, ValueError, TypeError):
        return None


def save_run(workspace: Workspace, name: str, run: LatestRun) -> None:
    replace_file(
        routine_folder(workspace, name) / "latest.json",
        json.dumps(msgspec.to_builtins(run)).encode(),
    )
