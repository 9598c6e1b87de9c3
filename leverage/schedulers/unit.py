"""What a scheduler is asked to do."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple, Protocol

from ...models.errors import RetroError
from ...models.leverage import Schedule

NOT_RUN = 127
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class Unit(NamedTuple):
    name: str
    command: tuple[str, ...]  # only ever `retro … leverage run NAME`
    search_path: str
    schedule: Schedule
    now: datetime  # in the zone that the schedule is meant in
    protected_hours: Sequence[str] = ()

    def on_this_clock(self) -> tuple[list[Schedule], tuple[str, ...]]:
        """The schedules and the command for a scheduler that knows only this machine's clock.

        Summer time can move one clock and not the other. The unit then fires at each time that
        the year needs, and its command lets the spare ones pass.
        """
        start, zone = self.now.astimezone(UTC), self.now.tzinfo
        year = (start + timedelta(hours=hours) for hours in range(366 * 24))
        offsets = {_wall_time(moment, None) - _wall_time(moment, zone) for moment in year}
        schedules = list(dict.fromkeys(map(self.schedule.shifted, sorted(offsets))))
        if len(schedules) == 1:
            return schedules, self.command
        return schedules, (*self.command, "--if-due-in", str(zone))


def _wall_time(moment: datetime, zone: tzinfo | None) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


def search_path(command: Sequence[str]) -> str:
    """A short PATH on which the command and the usual interpreters are found as they are now."""
    found = (shutil.which(name) for name in (*command[:1], "node", "python3") if "/" not in name)
    folders = {str(Path(program).parent) for program in found if program}
    absolute = (entry for entry in os.get_exec_path() if entry.startswith("/"))
    in_order = (entry for entry in absolute if str(Path(entry)) in folders)
    return ":".join(dict.fromkeys((*in_order, *_SYSTEM_PATH)))


class Scheduler(Protocol):
    def is_available(self) -> bool: ...

    def render(self, unit: Unit) -> str: ...

    def install(self, unit: Unit) -> None: ...

    def remove(self, name: str) -> None:
        """Take the unit away if it is there, also after an install that failed half-way."""
        ...

    def lacks_unit(self, name: str) -> bool:
        """Whether the unit is surely gone or switched off. False if that cannot be found out."""
        ...


def run_tool(
    *command: str, stdin: bytes = b"", check: bool = True
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        if check:
            raise RetroError(f"`{command[0]}` could not be run: {error}") from None
        return subprocess.CompletedProcess(command, NOT_RUN, b"", str(error).encode())
    if check and done.returncode:
        raise failure_of(done)
    return done


def failure_of(done: subprocess.CompletedProcess[bytes]) -> RetroError:
    cause = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
    return RetroError(f"`{' '.join(done.args)}` failed: {cause}")
