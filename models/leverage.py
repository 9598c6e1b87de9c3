"""The leverage ledger's events, who may write which, and the state that they add up to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Literal, get_args

from .rows import Row
from .shape import Shape, salvage

Status = Literal["idea", "building", "trial", "live", "retired"]
Actor = Literal["agent", "installer", "routine", "operator"]

STATUSES: tuple[Status, ...] = get_args(Status)
HARMLESS_OUTPUTS = ("report", "draft", "status")
OUTPUTS = (*HARMLESS_OUTPUTS, "send", "publish", "spend", "actuate")

# A name becomes part of a unit's name and of a path, so it is kept plain.
NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,47}")

_AT_REST: tuple[Status, ...] = ("idea", "building", "retired")
_TRIAL: tuple[Status] = ("trial",)
_LIVE: tuple[Status] = ("live",)
_BEGINNING = datetime.min.replace(tzinfo=UTC)

# Every change of status that there is; None is a new item. Writing and reading both go by this
# table, so neither a caller's mistake nor a merge can make an item live.
MOVES: dict[Actor, set[tuple[Status | None, Status]]] = {
    "agent": {*product((None, *_AT_REST), _AT_REST), ("trial", "retired"), ("live", "retired")},
    "installer": {*product(_AT_REST, _TRIAL)},
    "routine": {("trial", "retired")},
    "operator": {*product(STATUSES, _LIVE), *product(_AT_REST, _TRIAL)},
}
OTHER_EVENTS: dict[str, tuple[Actor, ...]] = {
    "win": ("operator", "routine"),
    "pause": ("agent",),
    "resume": ("operator",),
}


class Terms(Shape):
    """What an item is. A change of status carries them, so what was approved is what runs."""

    purpose: str = ""
    command: list[str] = []
    outputs: list[str] = []
    schedule: str = ""
    minutes: int = 0
    evaluator: str = ""


class Event(Shape):
    event: Literal["status", "win", "pause", "resume"] | None = None
    by: Actor | None = None
    name: str = ""
    status: Status | None = None
    terms: Terms | None = None
    text: str = ""  # a win, or why an item was evicted
    scheduler: str = ""  # the one that holds the item's unit
    unconfined: bool = False
    files: dict[str, str] = {}  # those that the command names, with their hashes
    evaluator_files: dict[str, str] = {}
    fingerprint: str = ""  # of the command and its code


@dataclass
class Item:
    name: str
    status: Status
    terms: Terms
    since: datetime  # when it took this status
    entered: Event  # the event that gave it this status
    finished_at: datetime | None = None  # since when it could have been adopted
    wins: list[tuple[datetime, Event]] = field(default_factory=list[tuple[datetime, Event]])

    @property
    def is_running(self) -> bool:
        return self.status in ("trial", "live")

    @property
    def was_evicted(self) -> bool:
        return self.status == "retired" and self.entered.by == "routine"


@dataclass
class _Spell:
    """A stretch of time, open while it has no end."""

    start: datetime
    end: datetime | None = None

    def overlap(self, start: datetime, end: datetime) -> timedelta:
        return max(min(self.end or end, end) - max(self.start, start), timedelta())


class Board:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.items: dict[str, Item] = {}
        self.events: list[tuple[Row, Event]] = []
        self.evicted: set[str] = set()  # fingerprints
        self._pauses: list[_Spell] = []
        self._fruitless: dict[str, list[_Spell]] = {}  # by fingerprint, since its last value
        for moment, row in _in_time(rows):
            event = salvage(Event, {key: row.data.get(key) for key in Event.field_keys()})[0]
            if self.refusal(event) is None:
                self.events.append((row, event))
                self._apply(event, moment)

    @property
    def paused_since(self) -> datetime | None:
        return self._pauses[-1].start if self._pauses and not self._pauses[-1].end else None

    def having(self, status: Status) -> list[Item]:
        return [item for item in self.items.values() if item.status == status]

    @property
    def upkeep(self) -> int:
        return sum(item.terms.minutes for item in self.having("live"))

    def time_without_value(self, fingerprint: str, now: datetime) -> timedelta:
        """Unpaused time on trial since the last win. Retiring and returning does not reset it."""
        total = timedelta()
        for spell in self._fruitless.get(fingerprint, ()):
            start, end = spell.start, max(spell.end or now, spell.start)
            total += (
                end - start - sum((one.overlap(start, end) for one in self._pauses), timedelta())
            )
        return total

    def refusal(self, event: Event) -> str | None:
        """Why this event may not be written, if it may not."""
        item = self.items.get(event.name)
        if event.event == "status" and event.by and event.status and NAME.fullmatch(event.name):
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

    def _apply(self, event: Event, moment: datetime) -> None:
        item = self.items.get(event.name)
        if event.event == "pause" and not self.paused_since:
            self._pauses.append(_Spell(moment))
        elif event.event == "resume" and self.paused_since:
            self._pauses[-1].end = moment
        elif event.event == "win" and item:
            item.wins.append((moment, event))
            if item.status == "trial":
                self._fruitless[item.entered.fingerprint] = [_Spell(moment)]
        elif event.event == "status" and event.status:
            self._move(item, event, event.status, moment)

    def _move(self, item: Item | None, event: Event, status: Status, moment: datetime) -> None:
        if item and item.status == "trial":
            for spell in self._fruitless.get(item.entered.fingerprint, ())[-1:]:
                spell.end = moment
            if event.by == "routine":
                self.evicted |= {item.entered.fingerprint, event.fingerprint}
        if status == "trial":
            earlier = [] if event.by == "operator" else self._fruitless.get(event.fingerprint, [])
            self._fruitless[event.fingerprint] = [*earlier, _Spell(moment)]
        item = self.items.setdefault(
            event.name, item or Item(event.name, status, Terms(), moment, event)
        )
        item.since = item.since if item.status == status else moment
        item.status, item.entered, item.terms = status, event, event.terms or item.terms
        is_finished = status in ("building", "trial") and bool(item.terms.command)
        item.finished_at = (item.finished_at or moment) if is_finished else None
        if status == "live" and event.text:
            item.wins.append((moment, event))


_WAYS_IN = {
    "live": "only a person makes an item live, with `retro leverage adopt {name}` at a terminal",
    "trial": "a trial is started by `retro leverage trial {name}`, from idea, building or retired",
}


def _in_time(rows: Iterable[Row]) -> list[tuple[datetime, Row]]:
    """By time, since a merge puts one branch's rows before the other's; never before a parent."""
    timed: dict[str, tuple[datetime, Row]] = {}
    for row in rows:
        parents = (timed[parent][0] for parent in row.texts("parents") if parent in timed)
        timed.setdefault(row.id, (max((row.recorded_at or _BEGINNING, *parents)), row))
    return sorted(timed.values(), key=lambda entry: entry[0])
