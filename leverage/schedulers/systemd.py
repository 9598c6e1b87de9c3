"""systemd user timers."""

import getpass
import os
import re
from pathlib import Path

from ...host.files import replace_file
from ...models.leverage import DAYS, Schedule, minutes_in
from .unit import Unit, run_tool

_SYSTEMCTL = ("systemctl", "--user")
_LINGERING = Path("/var/lib/systemd/linger")
_OFF = (3, 4)  # the statuses of `is-active` for a unit that is stopped, and for an unknown one


def is_available() -> bool:
    return run_tool(*_SYSTEMCTL, "show-environment", check=False).returncode == 0


def runs_after_logout() -> bool:
    """Whether `loginctl enable-linger` was run for this account."""
    return (_LINGERING / getpass.getuser()).exists()


def render(unit: Unit) -> str:
    return "\n".join(f"# {name}\n{text}" for name, text in _unit_files(unit).items())


def install(unit: Unit) -> None:
    for name, text in _unit_files(unit).items():
        replace_file(_units_folder() / name, os.fsencode(text))
    run_tool(*_SYSTEMCTL, "daemon-reload")
    run_tool(*_SYSTEMCTL, "enable", "--now", f"{unit.name}.timer")


def remove(name: str) -> None:
    files, timer = _unit_paths(name), f"{name}.timer"
    if any(path.exists() for path in files):
        run_tool(*_SYSTEMCTL, "disable", "--now", timer, check=False)
        # Or a later timer of this name would make up for the starts since this one's last.
        run_tool(*_SYSTEMCTL, "clean", "--what=state", timer, check=False)
        for path in (*files, _units_folder() / "timers.target.wants" / timer):
            path.unlink(missing_ok=True)
        run_tool(*_SYSTEMCTL, "daemon-reload", check=False)


def lacks_unit(name: str) -> bool:
    if not all(path.exists() for path in _unit_paths(name)):
        return True
    return run_tool(*_SYSTEMCTL, "is-active", f"{name}.timer", check=False).returncode in _OFF


def _unit_paths(name: str) -> list[Path]:
    return [_units_folder() / f"{name}.{kind}" for kind in ("timer", "service")]


def _units_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"


def _unit_files(unit: Unit) -> dict[str, str]:
    """The text of the unit's service and of its timer, by file name.

    systemd makes up for a missed start at the next boot, which may be in protected hours. So the
    timer also fires as those hours end, and its command then starts only what is owed.
    """
    protected = minutes_in(unit.protected_hours)
    ends = sorted({(minute + 1) % (24 * 60) for minute in protected} - protected.keys())
    schedules = [unit.schedule, *(Schedule("", (end % 60,), end // 60) for end in ends)]
    times = "".join(f"OnCalendar={_timing(schedule)} {unit.now.tzinfo}\n" for schedule in schedules)
    program, *arguments = (*unit.command, "--if-owed") if ends else unit.command
    words = [_quoted(program), *(_quoted(word).replace("$", "$$") for word in arguments)]
    heading = f"[Unit]\nDescription=Retrogate routine {unit.name}\n"
    return {
        f"{unit.name}.service": f"{heading}\n[Service]\nType=oneshot\n"
        f"Environment={_quoted('PATH=' + unit.search_path)}\nExecStart={' '.join(words)}\n",
        f"{unit.name}.timer": f"{heading}\n[Timer]\n{times}Persistent=true\n"
        "\n[Install]\nWantedBy=timers.target\n",
    }


def _timing(schedule: Schedule) -> str:
    days = ",".join(DAYS[day].title() for day in schedule.days)
    hour = "*" if schedule.hour is None else f"{schedule.hour:02}"
    minutes = ",".join(f"{minute:02}" for minute in schedule.minutes)
    return f"{days} *-*-* {hour}:{minutes}:00".strip()


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=-]+", word, re.ASCII):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
