"""The machine's own schedulers. Each module here is a `Scheduler`."""

from pathlib import Path

from ...host.process import own_command
from . import cron, launchd, systemd
from .unit import Scheduler

SCHEDULERS: dict[str, Scheduler] = {"launchd": launchd, "systemd": systemd, "cron": cron}

# macOS opens these only to programs that a person has allowed, such as their terminal.
_PRIVATE_ON_MACOS = (
    *("Desktop", "Documents", "Downloads"),
    *("Library/Mobile Documents", "Library/CloudStorage", "/Volumes"),
)


def scheduler_for(setting: str) -> str:
    """The scheduler that the policy names. `auto` prefers one that runs with nobody logged in."""
    if setting != "auto":
        return setting
    if not systemd.runs_after_logout() and cron.is_available() and not launchd.is_available():
        return "cron"
    available = (name for name, scheduler in SCHEDULERS.items() if scheduler.is_available())
    return next(available, "cron")


def access_warning(kind: str, project: Path) -> str | None:
    """Why this scheduler may be unable to start a routine that runs well from a terminal."""
    if kind != "launchd" and not launchd.is_available():
        return None
    for what, place in (("the project", project), ("retro", Path(own_command()[0]))):
        for folder in (Path.home() / name for name in _PRIVATE_ON_MACOS):
            if place.resolve().is_relative_to(folder.resolve()):
                return (
                    f"{what} is in {folder}, which macOS closes to what {kind} starts. Move it "
                    "elsewhere before you schedule a routine, or allow Full Disk Access in "
                    "System Settings."
                )
    return None
