"""systemd user timers."""

import getpass
import os
import re
from pathlib import Path

from ...host.files import replace_file
from ...models.leverage import DAYS, Schedule, minutes_in
from .unit import Unit, run_tool

_LINGERING = Path("/var/lib/systemd/linger")
_OFF = (3, 4)  # the statuses of `is-active` for a unit that is stopped, and for an unknown one


def is_available() -> bool:
    return run_tool("systemctl", "--user", "show-environment", check=False).returncode == 0


def runs_after_logout() -> bool:
    """Whether `loginctl enable-linger` was run for this account."""
    return (_LINGERING / getpass.getuser()).exists()


def render(unit: Unit) -> str:
    return "\n".join(f"# {name}\n{text}" for name, text in _unit_files(unit).items())


def install(unit: Unit) -> None:
    for name, text in _unit_files(unit).items():
        replace_file(_units_folder() / name, os.fsencode(text))
    run_tool("systemctl", "--user", "daemon-reload")
    run_tool("systemctl", "--user", "enable", "--now", f"{unit.name}.timer")


def remove(name: str) -> None:
    files = [
        path
        for kind in ("timer", "service")
        if (path := _units_folder() / f"{name}.{kind}").exists()
    ]
    if files:
        run_tool("systemctl", "--user", "disable", "--now", f"{name}.timer", check=False)
        # Or a later timer of this name would make up for the starts since this one's last.
        run_tool("systemctl", "--user", "clean", "--what=state", f"{name}.timer", check=False)
        for path in (*files, _units_folder() / "timers.target.wants" / f"{name}.timer"):
            path.unlink(missing_ok=True)
        run_tool("systemctl", "--user", "daemon-reload", check=False)


def lacks_unit(name: str) -> bool:
    if not all((_units_folder() / f"{name}.{kind}").exists() for kind in ("timer", "service")):
        return True
    return (
        run_tool("systemctl", "--user", "is-active", f"{name}.timer", check=False).returncode
        in _OFF
    )


def _units_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"


def _unit_files(unit: Unit) -> dict[str, str]:
    """systemd makes up for a missed start at the next boot, which may be in protected hours.

    So the timer also fires as those hours end, and its command then starts only what is owed.
    """
    protected = minutes_in(unit.protected_hours)
    ends = sorted({(minute + 1) % (24 * 60) for minute in protected} - protected.keys())
    schedules = [unit.schedule, *(Schedule("", (end % 60,), end // 60) for end in ends)]
    times = "".join(
        f"OnCalendar={_calendar_times(schedule)} {unit.now.tzinfo}\n" for schedule in schedules
    )
    program, *arguments = (*unit.command, "--if-owed") if ends else unit.command
    words = [_quoted(program), *(_quoted(word).replace("$", "$$") for word in arguments)]
    heading = f"[Unit]\nDescription=Retrogate routine {unit.name}\n"
    return {
        f"{unit.name}.service": f"{heading}\n[Service]\nType=oneshot\n"
        f"Environment={_quoted('PATH=' + unit.search_path)}\nExecStart={' '.join(words)}\n",
        f"{unit.name}.timer": f"{heading}\n[Timer]\n{times}Persistent=true\n"
        "\n[Install]\nWantedBy=timers.target\n",
    }


def _calendar_times(schedule: Schedule) -> str:
    days = ",".join(DAYS[day].title() for day in schedule.days)
    hour = "*" if schedule.hour is None else f"{schedule.hour:02}"
    minutes = ",".join(f"{minute:02}" for minute in schedule.minutes)
    return f"{days} *-*-* {hour}:{minutes}:00".strip()


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=-]+", word, re.ASCII):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
