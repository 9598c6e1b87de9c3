"""Where each automation stands: its health, its time left and its wait for adoption."""

import math
import shlex
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from ..ledgers.facts import Facts
from ..ledgers.leverage_board import Automation
from ..ledgers.workspace import Workspace
from ..models.choices import LeverageStatus
from ..models.leverage import Schedule, minutes_in
from ..models.lines import QUOTE_BAR, Line, Span, Tone, labelled, spaced
from ..models.text import counted, one_line
from .gate import unit_name
from .routine_files import (
    LatestRun,
    OpenStart,
    PastRun,
    changed_files,
    latest_run,
    open_start,
    output_folder,
)
from .schedulers import SCHEDULERS, access_warning

Health = Literal["ok", "failing", "overdue", "stuck", "unscheduled", "never-run"]

_GRACE = timedelta(minutes=15)
_LONG_RUN = timedelta(hours=6)
_LONGEST_DETAIL = 120

_ORDER: tuple[LeverageStatus, ...] = ("trial", "building", "live", "idea", "retired")

_TONES: dict[str, Tone] = {"trial": "accent", "building": "", "live": "good"}


class RoutineHealth(NamedTuple):
    name: str
    health: Health
    detail: str = ""
    is_trouble: bool = False

    def without_output(self) -> "RoutineHealth":
        """Drop the routine's last line of output from the detail, which may then be shared."""
        return self._replace(detail=self.detail.partition(" (")[0])


def routines_in_trouble(workspace: Workspace, facts: Facts) -> list[RoutineHealth]:
    """The health of each routine that is failing, overdue or stuck, or has lost its unit."""
    found = (routine_health(workspace, facts, item) for item in facts.board.items.values())
    return [health for health in found if health and health.is_trouble]


def routine_health(workspace: Workspace, facts: Facts, item: Automation) -> RoutineHealth | None:
    """How a routine is doing on this machine. An item that does not run has no health.

    The first of stuck, unscheduled, failing, overdue, never-run and ok that fits applies. An item
    that was adopted with a schedule and never given a unit is unscheduled, but raises no alarm.
    """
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
    """Say if a run is in the way of the next start, or has lasted far longer than any before.

    That is 15 minutes after the next start was due, or six hours and twice the longest recent
    success.
    """
    if start is None or not start.is_alive:
        return ""
    history = latest.history if latest else []
    longest = max((run.seconds for run in history if run.status == 0), default=0)
    is_long = facts.now - start.at > max(_LONG_RUN, timedelta(seconds=2 * longest))
    if is_long or next(_missed_starts(facts, item, start.at), None):
        return f"it has been running since {_format_time(start.at)}"
    return ""


def _why_unscheduled(workspace: Workspace, item: Automation) -> str:
    scheduler = SCHEDULERS.get(item.entered.scheduler)
    if scheduler is None or not scheduler.lacks_unit(unit_name(workspace, item.name, item.status)):
        return ""
    remedy = f"`retro leverage schedule {item.name} --install` puts it back"
    if item.status == "trial":
        remedy = "Retire it and start its trial again"
    return f"{item.entered.scheduler} on this machine has no unit for it. {remedy}"


def _why_failing(start: OpenStart | None, latest: LatestRun | None) -> str:
    if start and not start.is_alive:
        return f"its run of {_format_time(start.at)} was cut off"
    if latest is None or latest.status == 0:
        return ""
    failures = len(list(takewhile(lambda run: run.status != 0, reversed(latest.history))))
    last_line = latest.output.strip().rpartition("\n")[2][:_LONGEST_DETAIL]
    status = "" if latest.status is None else f"status {latest.status}"
    cause = ": ".join(filter(None, (status, last_line)))
    return (
        f"{counted(failures, 'failure')} in a row, the last on {_format_time(latest.at)} ({cause})"
    )


def _why_overdue(
    facts: Facts, item: Automation, start: OpenStart | None, latest: LatestRun | None
) -> str:
    if start or facts.board.paused_since:
        return ""
    # When the clocks change, cron and launchd start a daily routine an hour early.
    early = timedelta(hours=1 if ":" in item.terms.schedule else 0)
    since = _owing_since(facts, item, latest.at + early if latest else None)
    missed = next(_missed_starts(facts, item, since), None)
    return f"it was due on {_format_time(missed)}, and has not started since" if missed else ""


def is_spare_start(workspace: Workspace, facts: Facts, item: Automation, zone: ZoneInfo) -> bool:
    """Whether a unit has fired at the time that is right only in another season."""
    if not (item.is_running and item.terms.schedule):
        return False  # a unit that outlived its item is cleared away by its next start
    latest = latest_run(workspace, item.name)
    last_start = latest.at if latest else item.entered.recorded_at or facts.now
    wakes_late = item.entered.scheduler == "launchd"  # it makes up for a start when the Mac wakes
    schedule = Schedule.parse(item.terms.schedule)
    return not schedule.is_due(facts.now.astimezone(zone), last_start, wakes_late)


def owes_no_start(workspace: Workspace, facts: Facts, item: Automation) -> bool:
    """Whether a scheduled item has run since the last of its starts outside protected hours."""
    if not item.is_running:
        return False  # a unit that outlived its item is cleared away by its next start
    latest = latest_run(workspace, item.name)
    since = _owing_since(facts, item, latest.at if latest else None)
    return not any(_missed_starts(facts, item, since, grace=timedelta()))


def _owing_since(facts: Facts, item: Automation, last_run: datetime | None) -> datetime:
    moments = (item.entered.recorded_at, facts.board.resumed_at, last_run)
    return max(filter(None, moments), default=item.since)


def _missed_starts(
    facts: Facts, item: Automation, since: datetime, grace: timedelta = _GRACE
) -> Iterator[datetime]:
    if not item.entered.scheduler:
        return
    try:
        schedule = Schedule.parse(item.terms.schedule)
    except ValueError:
        return
    zone, protected = facts.limits.zone, minutes_in(facts.limits.leverage.protected_hours)
    for moment in schedule.moments(since.astimezone(zone), (facts.now - grace).astimezone(zone)):
        if moment.hour * 60 + moment.minute not in protected:
            yield moment


def time_left(facts: Facts, item: Automation) -> timedelta:
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    return grace - facts.board.time_without_value(item.entered.fingerprint, facts.now)


def _format_time(moment: datetime) -> str:
    return f"{moment:%a %Y-%m-%d %H:%M}"


class AutomationStatus(NamedTuple):
    item: Automation
    days_left: int | None
    days_waiting: int | None
    changed: list[str]
    latest: LatestRun | None
    folder: str
    health: RoutineHealth | None = None
    warning: str | None = None

    def to_json(self) -> dict[str, object]:
        item, latest, health = self.item, self.latest, self.health
        history = latest.history if latest else []
        last = None
        if latest:
            at = latest.at.isoformat()
            last = {"at": at, "exitCode": latest.status, "output": latest.output}
        return {
            "name": item.name,
            "status": item.status,
            "health": health and health.health,
            "healthDetail": health and health.detail,
            "warning": self.warning,
            **item.terms.model_dump(),
            "scheduler": item.entered.scheduler or None,
            "unconfined": item.entered.unconfined,
            "evicted": item.was_evicted,
            "daysLeft": self.days_left,
            "daysWaiting": self.days_waiting,
            "changedFiles": self.changed,
            "wins": [
                {"at": at.isoformat(), "by": win.by, "text": win.text} for at, win in item.wins
            ],
            "runs": latest.count if latest else 0,
            "latestRun": last,
            "history": [
                {"at": run.at.isoformat(), "exitCode": run.status, "seconds": run.seconds}
                for run in history
            ],
            "outputFolder": self.folder,
        }


def automation_statuses(workspace: Workspace, facts: Facts) -> list[AutomationStatus]:
    items = sorted(
        facts.board.items.values(), key=lambda item: (_ORDER.index(item.status), item.since)
    )
    return [_status_of(item, workspace, facts) for item in items]


def _status_of(item: Automation, workspace: Workspace, facts: Facts) -> AutomationStatus:
    days_left = None
    if item.status == "trial":
        days_left = max(math.ceil(time_left(facts, item) / timedelta(days=1)), 0)
    health, warning = routine_health(workspace, facts, item), None
    if health and health.health != "ok" and item.entered.scheduler:
        warning = access_warning(item.entered.scheduler, workspace.root)
    return AutomationStatus(
        item,
        days_left,
        item.days_waiting(facts.now),
        changed_files(workspace.root, item),
        latest_run(workspace, item.name),
        workspace.name_of(output_folder(workspace, item.name)),
        health,
        warning,
    )


# The automations, written out: what runs, what waits, and runs against wins.


def automation_headline(status: AutomationStatus) -> Line:
    item = status.item
    notes: list[Span] = []
    if status.health and status.health.is_trouble:
        notes.append((status.health.health.upper(), "bad"))
    if item.entered.unconfined:
        notes.append(("UNCONFINED", "warn"))
    if status.changed:
        notes.append(("FILES CHANGED", "bad"))
    if item.was_evicted:
        notes.append((f"evicted: {item.entered.text}", "warn"))
    if item.status == "live":
        notes.append((f"{item.terms.minutes} min", ""))
    if status.days_left is not None:
        notes.append((f"{counted(status.days_left, 'day')} left", "warn"))
    if status.days_waiting is not None:
        notes.append((f"waiting {counted(status.days_waiting, 'day')}", ""))
    if item.is_running:
        runs = status.latest.count if status.latest else 0
        notes.append((f"{counted(runs, 'run')}, {counted(len(item.wins), 'win')}", "muted"))
    tone = _TONES.get(item.status, "muted")
    return [(f"{item.status:<9}", tone), (item.name, "strong"), *spaced(*notes)]


def automation_details(status: AutomationStatus, output_lines: int) -> Iterator[Line]:
    item, terms, latest = status.item, status.item.terms, status.latest
    schedule = terms.schedule
    if item.is_running and schedule and not item.entered.scheduler:
        schedule += " (no unit installed)"
    fields = {
        "purpose": terms.purpose,
        "command": shlex.join(terms.command),
        "schedule": schedule,
        "outputs": ", ".join(terms.outputs),
        "evaluator": terms.evaluator,
    }
    yield from (labelled(f"{name}: ", text) for name, text in fields.items() if text)
    if status.health and status.health.is_trouble:
        yield labelled(f"{status.health.health}: ", one_line(status.health.detail), "bad")
    if status.warning:
        yield labelled("warning: ", status.warning, "warn")
    if status.changed:
        yield labelled("changed since the operator approved it: ", ", ".join(status.changed), "bad")
    for moment, win in item.wins[-3:]:
        yield labelled(f"win {moment:%Y-%m-%d}: ", win.text, "good")
    if latest and item.is_running:
        if latest.earlier:
            yield [("recent runs:", "muted"), *map(_outcome_span, latest.history)]
        ending = "did not finish" if latest.status is None else f"status {latest.status}"
        yield labelled(
            "latest run: ", f"{_format_time(latest.at)}, {ending}; files in {status.folder}"
        )
        for line in latest.output.strip().splitlines()[-output_lines:]:
            yield [(QUOTE_BAR, "accent"), (line, "muted")]


def _outcome_span(run: PastRun) -> Span:
    return (" ok", "good") if run.status == 0 else (" failed", "warn")


def board_line(facts: Facts) -> Line:
    board, limits = facts.board, facts.limits.leverage
    paused = f"PAUSED since {board.paused_since:%Y-%m-%d %H:%M}" if board.paused_since else ""
    is_over = board.upkeep > limits.maintenance_cap_minutes
    upkeep = f"Upkeep {board.upkeep}/{limits.maintenance_cap_minutes} minutes a week"
    trials = f"Trials {len(board.having('trial'))}/{limits.max_trials}"
    return [(upkeep, "bad" if is_over else "strong"), *spaced((trials, "strong"), (paused, "warn"))]
