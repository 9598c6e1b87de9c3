"""Lines in the user's crontab, each marked with the unit's name."""

import os
import re
import shlex
import shutil
from pathlib import Path

from ...host.files import locked
from ...models.errors import RetroError
from ...models.leverage import Schedule
from .unit import Unit, run_tool


def is_available() -> bool:
    return shutil.which("crontab") is not None


def render(unit: Unit) -> str:
    schedules, words = unit.on_this_clock()
    command = " ".join((f"PATH={_quoted(unit.search_path)}", *map(_quoted, words)))
    return "".join(
        f"{_timing(schedule)} {command} >/dev/null 2>&1 # {unit.name}\n" for schedule in schedules
    )


def _timing(schedule: Schedule) -> str:
    minutes = "*" if len(schedule.minutes) == 60 else ",".join(map(str, schedule.minutes))
    hour = "*" if schedule.hour is None else schedule.hour
    days = ",".join(str((day + 1) % 7) for day in schedule.days) or "*"
    return f"{minutes} {hour} * * {days}"


def install(unit: Unit) -> None:
    _replace_unit_lines(unit.name, os.fsencode(render(unit)))


def remove(name: str) -> None:
    if is_available():
        _replace_unit_lines(name, b"")


def lacks_unit(name: str) -> bool:
    try:
        lines = _read_table()
    except RetroError:
        return False
    return not any(_is_marked(line, name) and line.lstrip()[:1] != b"#" for line in lines)


def _quoted(word: str) -> str:
    """Quote a word for a crontab. A bare % ends the command, so it is escaped outside quotes."""
    return "\\%".join(part and shlex.quote(part) for part in word.split("%"))


def _is_marked(line: bytes, name: str) -> bool:
    return line.rstrip().endswith(f" # {name}".encode())


def _read_table() -> list[bytes]:
    listing = run_tool("crontab", "-l", check=False)
    complaint = listing.stderr.decode(errors="replace").strip()
    if listing.returncode and not re.search(r"^$|no crontab|can't open .*No such file", complaint):
        raise RetroError(f"the crontab cannot be read, so it was left alone: {complaint}")
    return listing.stdout.splitlines(keepends=True)


def _replace_unit_lines(name: str, new_lines: bytes) -> None:
    # The table is one file for all of this user's workspaces.
    lock = Path.home() / ".cache/retrogate/crontab.lock"
    with locked(lock, 60, RetroError("another retro is holding the crontab.")):
        old = _read_table()
        kept = [line for line in old if not _is_marked(line, name)]
        if new_lines or kept != old:
            ended = (line.removesuffix(b"\n") + b"\n" for line in kept)
            run_tool("crontab", "-", stdin=b"".join(ended) + new_lines)
