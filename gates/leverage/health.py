"""Whether a routine does its work, as far as this machine can tell."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple

from ...host.schedulers import SCHEDULERS
from ...ledgers.facts import Facts
from ...ledgers.leverage_board import Automation
from ...ledgers.routine_runs import LatestRun, OpenStart, latest_run, open_start
from ...ledgers.workspace import Workspace
from ...models.schedule import Schedule, minutes_in
from ...models.text import counted
from .gate import unit_name

Health = Literal["ok", "failing", "overdue", "stuck", "unscheduled", "never-run"]

_GRACE = timedelta(minutes=15)
_LONG_RUN = timedelta(hours=6)
_LONGEST_DETAIL = 120


class RoutineHealth(NamedTuple):
    name: str
    health: Health
    detail: str = ""
    is_trouble: bool = False


def routines_in_trouble(workspace: Workspace, facts: Facts) -> list[RoutineHealth]:
    """Those that are failing, overdue or stuck, or have lost their unit."""
    found = (routine_health(workspace, facts, item) for item in facts.board.items.values())
    return [health for health in found if health and health.is_trouble]


def routine_health(workspace: Workspace, facts: Facts, item: Automation) -> RoutineHealth | None:
    """None for an item that is neither on trial nor live."""
    if not item.is_running:
        return None
    latest = latest_run(workspace, item.name)
    if latest and latest.at < (item.running_since or item.since):
        latest = None  # from before it was retired and brought back
    start = open_start(workspace, item.name)
    troubles: dict[Health, str] = {
        "stuck": _why_stuck(facts, item, start, latest),
        "unscheduled": _why_unscheduled(workspace, item),
        "failing": _why_failing(start, latest),
        "overdue": _why_overdue(facts, item, start, latest),
    }
    for health, detail in troubles.items():
        if detail:
            return RoutineHealth(item.name, health, detail, is_trouble=True)
    if item.terms.schedule and not item.entered.scheduler:
        return RoutineHealth(item.name, "unscheduled", "no unit was installed")
    return RoutineHealth(item.name, "ok" if latest else "never-run")


def _why_stuck(
    facts: Facts, item: Automation, start: OpenStart | None, latest: LatestRun | None
) -> str:
    """It is in the way of its next start, or has run far longer than it ever did."""
    if start is None or not start.is_alive:
        return ""
    history = latest.history if latest else []
    longest = max((run.seconds for run in history if run.status == 0), default=0)
    is_long = facts.now - start.at > max(_LONG_RUN, timedelta(seconds=2 * longest))
    if is_long or next(_missed_starts(facts, item, start.at), None):
        return f"it has been running since {_when(start.at)}"
    return ""


def _why_unscheduled(workspace: Workspace, item: Automation) -> str:
    scheduler = SCHEDULERS.get(item.entered.scheduler)
    if scheduler is None or not scheduler.lacks(unit_name(workspace, item.name, item.status)):
        return ""
    remedy = f"`retro leverage schedule {item.name} --install` puts it back"
    if item.status == "trial":
        remedy = "Retire it and start its trial again"
    return f"{item.entered.scheduler} on this machine has no unit for it. {remedy}"


def _why_failing(start: OpenStart | None, latest: LatestRun | None) -> str:
    if start and not start.is_alive:
        return f"its run of {_when(start.at)} was cut off"
    if latest is None or latest.status == 0:
        return ""
    failures = len(list(takewhile(lambda run: run.status != 0, reversed(latest.history))))
    last_line = latest.output.strip().rpartition("\n")[2][:_LONGEST_DETAIL]
    status = "" if latest.status is None else f"status {latest.status}"
    cause = ": ".join(filter(None, (status, last_line)))
    return f"{counted(failures, 'failure')} in a row, the last on {_when(latest.at)} ({cause})"


def _why_overdue(
    facts: Facts, item: Automation, start: OpenStart | None, latest: LatestRun | None
) -> str:
    if start or facts.board.paused_since:
        return ""
    moments = [item.entered.recorded_at, facts.board.resumed_at]
    if latest:
        # When the clocks change, cron and launchd start a daily routine an hour early.
        is_daily = ":" in item.terms.schedule
        moments.append(latest.at + timedelta(hours=1) if is_daily else latest.at)
    since = max(filter(None, moments), default=item.since)
    missed = next(_missed_starts(facts, item, since), None)
    return f"it was due on {_when(missed)}, and has not started since" if missed else ""


def _missed_starts(facts: Facts, item: Automation, since: datetime) -> Iterator[datetime]:
    if not item.entered.scheduler:
        return
    try:
        schedule = Schedule.parse(item.terms.schedule)
    except ValueError:
        return
    zone, protected = facts.limits.zone, minutes_in(facts.limits.leverage.protected_hours)
    for moment in schedule.moments(since.astimezone(zone), (facts.now - _GRACE).astimezone(zone)):
        if moment.hour * 60 + moment.minute not in protected:
            yield moment


def _when(moment: datetime) -> str:
    return f"{moment:%a %Y-%m-%d %H:%M}"
