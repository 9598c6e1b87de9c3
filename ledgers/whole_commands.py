"""The whole command of each run that started here. The ledger holds only its harmless words."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ..host.files import read_if_present
from .workspace import Workspace


def _path(workspace: Workspace) -> Path:
    return workspace.local / "commands.jsonl"


def keep_command(workspace: Workspace, run: str, command: list[str]) -> None:
    """The run is recorded by now, so a failure here must not stop it."""

    def for_owner_alone(path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    with suppress(OSError), open(_path(workspace), "a", opener=for_owner_alone) as file:
        file.write(json.dumps({run: command}) + "\n")


def whole_commands(workspace: Workspace) -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {}
    for line in (read_if_present(_path(workspace)) or b"").splitlines():
        with suppress(ValueError, TypeError):
            commands.update(json.loads(line))
    return commands
