"""Handing a file to the user's own editor."""

import os
import shlex
import subprocess
from pathlib import Path

from ..models.errors import RetroError

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak"}


def run_editor(path: Path, line: int = 0) -> None:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
        position = [f"+{line}"] if line and Path(command[0]).name in _TAKE_A_LINE else []
        status = subprocess.run([*command, *position, str(path)], check=False).returncode
    except (OSError, ValueError) as error:
        raise RetroError(f"the editor `{setting}` did not start ({error}). Set $EDITOR.") from None
    if status:
        raise RetroError(f"the editor ended with status {status}; what it saved is in {path}")
