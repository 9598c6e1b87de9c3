"""The leverage ledger: its rows, who may write which, and the state that they add up to."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Literal

from ..models.choices import LEVERAGE_STATUSES, LeverageStatus
from ..models.json_values import Json
from ..models.leverage import AUTOMATION_NAME, Actor, Terms
from .rows import Row

_AT_REST: tuple[LeverageStatus, ...] = ("idea", "building", "retired")
_TRIAL: tuple[LeverageStatus] = ("trial",)
_LIVE: tuple[LeverageStatus] = ("live",)
_BEGINNING = datetime.min.replace(tzinfo=UTC)

# Every change of status that there is; None is a new item. Writing and reading both go by this
# table, so neither a caller's mistake nor a merge can make an item live.
MOVES: dict[str, set[tuple[LeverageStatus | None, LeverageStatus]]] = {
    "agent": {*product((None, *_AT_REST), _AT_REST), ("trial", "retired"), ("live", "retired")},
    "installer": {*product(_AT_REST, _TRIAL)},
    "routine": {("trial", "retired")},
    "operator": {*product(LEVERAGE_STATUSES, _LIVE), *product(_AT_REST, _TRIAL)},
}
OTHER_EVENTS: dict[str, tuple[Actor, ...]] = {
    "win": ("operator", "routine"),
    "pause": ("agent",),
    "resume": ("operator",),
}
_WAYS_IN = {
    "live": "only a person makes an item live, with `retro leverage adopt {name}` at a terminal",
    "trial": "a trial is started by `retro leverage trial {name}`, from idea, building or retired",
}


class LeverageRow(Row):
    """An event in the life of an automation. `by` is the `Actor` who wrote it."""

    is_widening = True

    event: Literal["status", "win", "pause", "resume"] | None = None
    """What happened."""
    name: str = ""
    """The automation. A pause and a resumption are of all."""
    status: LeverageStatus | None = None
    """The status that it took."""
    terms: Terms | None = None
    """What the automation is from now on."""
    text: str = ""
    """A win, or why a trial was evicted."""
    scheduler: str = ""
    """The scheduler that holds the unit."""
    unconfined: bool = False
    """Whether it runs outside the sandbox."""
    files: dict[str, str] = {}
    """The files that the command names, with their hashes."""
    evaluator_files: dict[str, str] = {}
    """The files that the evaluator names, with their hashes."""
    fingerprint: str = ""
    """A digest of the command and its code."""

    def content(self) -> Json:
        """Each event has few of these fields, and stores only those."""
        blank = LeverageRow().to_json()
        return {key: value for key, value in super().content().items() if value != blank[key]}


@dataclass
class Automation:
    name: str
    status: LeverageStatus
    terms: Terms
    since: datetime  # when it took this status
    entered: LeverageRow  # the event that gave it this status
    finished_at: datetime | None = None  # since when it could have been adopted
    running_since: datetime | None = None  # on trial and then live, without a break
    wins: list[tuple[datetime, LeverageRow]] = field(
        default_factory=list[tuple[datetime, LeverageRow]]
    )

    @property
    def is_running(self) -> bool:
        return self.status in ("trial", "live")

    def days_waiting(self, now: datetime) -> int | None:
        """For how long it could have been adopted."""
        return max((now - self.finished_at).days, 0) if self.finished_at else None

    @property
    def was_evicted(self) -> bool:
        return self.status == "retired" and self.entered.by == "routine"


@dataclass
class _Period:
    """A stretch of time, open while it has no end."""

    start: datetime
    end: datetime | None = None

    def overlap(self, start: datetime, end: datetime) -> timedelta:
        return max(min(self.end or end, end) - max(self.start, start), timedelta())


class LeverageBoard:
    def __init__(self, rows: Iterable[LeverageRow], ignored: Container[str] = ()) -> None:
        """Rows with an `ignored` id have no effect, but keep the others in order."""
        self.items: dict[str, Automation] = {}
        self.events: list[LeverageRow] = []  # the rows that were allowed, in time
        self.evicted: set[str] = set()  # fingerprints
        self._pauses: list[_Period] = []
        self._time_on_trial: dict[str, list[_Period]] = {}  # by fingerprint, since its last value
        for moment, event in _sort_by_time(rows):
            if event.id not in ignored and self.refusal(event) is None:
                self.events.append(event)
                self._apply(event, moment)

    @property
    def paused_since(self) -> datetime | None:
        return self._pauses[-1].start if self._pauses and not self._pauses[-1].end else None

    @property
    def resumed_at(self) -> datetime | None:
        return self._pauses[-1].end if self._pauses else None

    def having(self, status: LeverageStatus) -> list[Automation]:
        return [item for item in self.items.values() if item.status == status]

    @property
    def upkeep(self) -> int:
        return sum(item.terms.minutes for item in self.having("live"))

    def time_without_value(self, fingerprint: str, now: datetime) -> timedelta:
        """Unpaused time on trial since the last win. Retiring and returning does not reset it."""
        total = timedelta()
        for period in self._time_on_trial.get(fingerprint, ()):
            start, end = period.start, max(period.end or now, period.start)
            paused = sum((pause.overlap(start, end) for pause in self._pauses), timedelta())
            total += end - start - paused
        return total

    def refusal(self, event: LeverageRow) -> str | None:
        """Why this event may not be written, if it may not."""
        item = self.items.get(event.name)
        is_move = event.event == "status" and event.by in MOVES
        if is_move and event.status and AUTOMATION_NAME.fullmatch(event.name):
            if (item and item.status, event.status) in MOVES[event.by]:
                return None
            if event.status in ("live", "trial"):
                return _WAYS_IN[event.status].format(name=event.name)
            return (
                f"{event.name} is {item and item.status}: it can be retired, "
                "and not otherwise changed"
            )
        if event.by not in OTHER_EVENTS.get(event.event or "", ()):
            return f"the {event.by} cannot {event.event}"
        if event.event == "win" and not (item and item.is_running):
            return f"{event.name} is neither on trial nor live"
        return None

    def _apply(self, event: LeverageRow, moment: datetime) -> None:
        item = self.items.get(event.name)
        if event.event == "pause" and not self.paused_since:
            self._pauses.append(_Period(moment))
        elif event.event == "resume" and self.paused_since:
            self._pauses[-1].end = moment
        elif event.event == "win" and item:
            item.wins.append((moment, event))
            if item.status == "trial":
                self._time_on_trial[item.entered.fingerprint] = [_Period(moment)]
        elif event.event == "status" and event.status:
            self._move(item, event, event.status, moment)

    def _move(
        self, item: Automation | None, event: LeverageRow, status: LeverageStatus, moment: datetime
    ) -> None:
        if item and item.status == "trial":
            for period in self._time_on_trial.get(item.entered.fingerprint, ())[-1:]:
                period.end = moment
            if event.by == "routine":
                self.evicted |= {item.entered.fingerprint, event.fingerprint}
        if status == "trial":
            if event.by == "operator":  # who may give a command its whole time again
                self._time_on_trial.pop(event.fingerprint, None)
            self._time_on_trial.setdefault(event.fingerprint, []).append(_Period(moment))
        if item is None:
            item = self.items[event.name] = Automation(event.name, status, Terms(), moment, event)
        if item.status != status:
            item.since = moment
        item.status, item.entered, item.terms = status, event, event.terms or item.terms
        item.running_since = (item.running_since or moment) if item.is_running else None
        is_finished = status in ("building", "trial") and bool(item.terms.command)
        item.finished_at = (item.finished_at or moment) if is_finished else None
        if status == "live" and event.text:
            item.wins.append((moment, event))


def _sort_by_time(rows: Iterable[LeverageRow]) -> list[tuple[datetime, LeverageRow]]:
    """Sort rows by time, but never before a parent. A merge leaves them sorted by branch."""
    timed: dict[str, tuple[datetime, LeverageRow]] = {}
    for row in rows:
        parents = (timed[parent][0] for parent in row.parents if parent in timed)
        timed.setdefault(row.id, (max((row.recorded_at or _BEGINNING, *parents)), row))
    return sorted(timed.values(), key=lambda entry: entry[0])
