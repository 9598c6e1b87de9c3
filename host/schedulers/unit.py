"""What a scheduler is asked to do."""

import subprocess
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from ...models.errors import RetroError
from ...models.schedule import Schedule

NOT_RUN = 127


class Unit(Struct, frozen=True):
    name: str
    command: tuple[str, ...]  # only ever `retro … leverage run NAME`
    search_path: str
    schedule: Schedule
    now: datetime  # in the zone that the schedule is meant in

    @property
    def local_schedule(self) -> Schedule:
        """For a scheduler that knows only this machine's clock."""
        here, there = self.now.astimezone().utcoffset(), self.now.utcoffset()
        return (
            self.schedule.shifted(here - there)
            if here is not None and there is not None
            else self.schedule
        )


class Scheduler(Protocol):
    def is_available(self) -> bool: ...

    def render(self, unit: Unit) -> str: ...

    def install(self, unit: Unit) -> None: ...

    def remove(self, name: str) -> None:
        """Take the unit away if it is there, also after an install that failed half-way."""
        ...

    def lacks(self, name: str) -> bool:
        """Whether the unit is surely gone or switched off. False if that cannot be found out."""
        ...


def call(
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
