"""The machine's own schedulers. Each module here is a `Scheduler`."""

from . import cron, launchd, systemd
from .unit import Scheduler

SCHEDULERS: dict[str, Scheduler] = {"launchd": launchd, "systemd": systemd, "cron": cron}


def scheduler_for(setting: str) -> str:
    """The policy's choice; for `auto`, the first that works here, or else cron."""
    if setting != "auto":
        return setting
    available = (name for name, scheduler in SCHEDULERS.items() if scheduler.is_available())
    return next(available, "cron")
