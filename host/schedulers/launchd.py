"""launchd agents, on macOS."""

import os
import plistlib
import sys
from pathlib import Path

from ..files import replace_file
from .unit import Unit, call


def is_available() -> bool:
    return sys.platform == "darwin"


def render(unit: Unit) -> str:
    schedule = unit.local_schedule
    hour = {} if schedule.hour is None else {"Hour": schedule.hour}
    days = [{"Weekday": (day + 1) % 7} for day in schedule.days] or [dict[str, int]()]
    agent = {
        "Label": unit.name,
        "ProgramArguments": list(unit.command),
        "EnvironmentVariables": {"PATH": unit.search_path},
        "StartCalendarInterval": [
            {**day, **hour, "Minute": minute} for day in days for minute in schedule.minutes
        ],
    }
    return plistlib.dumps(agent).decode()


def install(unit: Unit) -> None:
    remove(unit.name)  # launchd refuses a label that it already has
    replace_file(_file(unit.name), render(unit).encode())
    call("launchctl", "bootstrap", f"gui/{os.getuid()}", str(_file(unit.name)))


def remove(name: str) -> None:
    if _file(name).exists():
        _file(name).unlink()
        # Last, because it ends a routine that is evicting itself.
        call("launchctl", "bootout", f"gui/{os.getuid()}/{name}", check=False)


def _file(name: str) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{name}.plist"
