"""Facts about this machine and this installation."""

import sys
from pathlib import Path


def own_command() -> tuple[str, ...]:
    installed = Path(sys.executable).with_name("retro")
    return (str(installed),) if installed.exists() else (sys.executable, "-P", "-m", "retrogate")
