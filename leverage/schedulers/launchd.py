"""launchd agents, on macOS.

launchd makes up only for a start that the Mac slept through, and that start is skipped if the Mac
wakes in protected hours.
"""

import os
import plistlib
import sys
import time
from pathlib import Path

from ...host.files import replace_file
from ...models.errors import RetroError
from ...models.leverage import Schedule
from .unit import NOT_RUN, Unit, failure_of, run_tool

# `bootout` returns before the label is free, and `bootstrap` fails with one of these until it is.
_STILL_UNLOADING = (5, 17, 36, 37)
_UNLOADING_SECONDS = 10
_NO_SUCH_SERVICE, _NO_SUCH_DOMAIN = 113, 125


def is_available() -> bool:
    return sys.platform == "darwin"


def render(unit: Unit) -> str:
    schedules, command = unit.on_this_clock()
    agent = {
        "Label": unit.name,
        "ProgramArguments": list(command),
        "EnvironmentVariables": {"PATH": unit.search_path},
        "StartCalendarInterval": [time for schedule in schedules for time in _timing(schedule)],
    }
    return plistlib.dumps(agent).decode()


def _timing(schedule: Schedule) -> list[dict[str, int]]:
    hour = {} if schedule.hour is None else {"Hour": schedule.hour}
    days = [{"Weekday": (day + 1) % 7} for day in schedule.days] or [dict[str, int]()]
    return [{**day, **hour, "Minute": minute} for day in days for minute in schedule.minutes]


def install(unit: Unit) -> None:
    remove(unit.name)  # launchd refuses a label that it already has
    replace_file(_plist_path(unit.name), render(unit).encode())
    command = ("launchctl", "bootstrap", _domain(), str(_plist_path(unit.name)))
    deadline = time.monotonic() + _UNLOADING_SECONDS
    while (done := run_tool(*command, check=False)).returncode:
        if done.returncode == _NO_SUCH_DOMAIN or _look_up(_domain()) not in (0, NOT_RUN):
            raise RetroError(
                "launchd runs a user's agents only while that user is logged in at the Mac's "
                "screen. Log in there, or set `scheduler: cron` under `leverage:` in the policy."
            )
        if done.returncode not in _STILL_UNLOADING or time.monotonic() > deadline:
            raise failure_of(done)
        time.sleep(0.1)


def remove(name: str) -> None:
    if _plist_path(name).exists():
        _plist_path(name).unlink()
        # Last, because it ends a routine that is evicting itself.
        run_tool("launchctl", "bootout", f"{_domain()}/{name}", check=False)


def lacks_unit(name: str) -> bool:
    return not _plist_path(name).exists() or _look_up(f"{_domain()}/{name}") == _NO_SUCH_SERVICE


def _look_up(target: str) -> int:
    return run_tool("launchctl", "print", target, check=False).returncode


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _plist_path(name: str) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{name}.plist"
