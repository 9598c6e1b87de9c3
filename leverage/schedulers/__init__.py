"""The machine's own schedulers. Each module here is a `Scheduler`."""

from . import cron, launchd, systemd
from .unit import Scheduler

SCHEDULERS: dict[str, Scheduler] = {"launchd": launchd, "systemd": systemd, "cron": cron}


def scheduler_for(setting: str) -> str:
    """The policy's choice; for `auto`, the first that works here, also with nobody logged in."""
    if setting != "auto":
        return setting
    if not systemd.runs_after_logout() and cron.is_available() and not launchd.is_available():
        return "cron"
    available = (name for name, scheduler in SCHEDULERS.items() if scheduler.is_available())
    return next(available, "cron")
