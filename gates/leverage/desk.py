"""The only way into the leverage ledger: under the lock, as one actor, by the table of moves."""

import hashlib
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from ...host.own_command import own_command
from ...host.sandbox import search_path
from ...host.schedulers import SCHEDULERS, scheduler_for
from ...host.schedulers.unit import Unit
from ...ledgers.ledger import LEVERAGE
from ...ledgers.workspace import Workspace
from ...models.errors import Refused, RetroError, explain
from ...models.facts import Facts
from ...models.leverage import NAME, Actor, Event, Item, Status
from ...models.rows import Via
from ...models.schedule import Schedule
from ...models.text import closest, did_you_mean, quoted
from ..week.facts import gather_facts


def item_name(typed: str) -> str:
    name = typed.strip().lower()
    if not NAME.fullmatch(name):
        raise ValueError(
            f"{quoted(typed)} is no name. Use up to 48 of a-z, 0-9, dot, dash and underscore"
        )
    return name


def find(facts: Facts, name: str) -> Item:
    if name not in facts.board.items:
        near = did_you_mean(closest(name, facts.board.items))
        raise RetroError(
            f"there is no leverage item {name}. {near}`retro leverage list` names them."
        )
    return facts.board.items[name]


def unit_name(workspace: Workspace, name: str, status: Status) -> str:
    place = hashlib.sha256(bytes(workspace.root.resolve())).hexdigest()[:8]
    return f"{'trial-' * (status == 'trial')}retro-{name}-{place}"


def unit_for(workspace: Workspace, facts: Facts, item: Item, status: Status) -> Unit:
    command = (*own_command(), "-C", str(workspace.root.resolve()), "leverage", "run", item.name)
    path = search_path(item.terms.command)
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", "".join((*command, path))):
        raise RetroError("a path here holds a control character, which no scheduler can take.")
    try:
        schedule = Schedule.parse(item.terms.schedule)
    except ValueError:
        raise Refused(
            f"{item.name} has no schedule. Give it one: "
            f'retro leverage add {item.name} --schedule "daily 09:00"'
        ) from None
    now = facts.now.astimezone(facts.limits.zone)
    return Unit(unit_name(workspace, item.name, status), command, path, schedule, now)


@dataclass(frozen=True)
class Desk:
    workspace: Workspace
    facts: Facts
    actor: Actor
    via: Via

    def write(self, **fields: object) -> Event:
        event = self._allowed(fields)
        LEVERAGE.append(self.workspace, event.to_json(), self.via, self.facts.local_now)
        return event

    def _allowed(self, fields: dict[str, object]) -> Event:
        event = Event.model_validate({**fields, "by": self.actor})
        if refusal := self.facts.board.refusal(event):
            raise Refused(f"{refusal}.")
        return event

    def schedule(self, item: Item, status: Status, **fields: object) -> None:
        """Install the item's unit and record its status: both, or neither."""
        kind = scheduler_for(self.facts.policy.leverage.scheduler)
        fields |= {"event": "status", "name": item.name, "status": status, "scheduler": kind}
        self._allowed(fields)
        unit = unit_for(self.workspace, self.facts, item, status)
        had_it = (item.status, item.entered.scheduler) == (status, kind)
        try:
            SCHEDULERS[kind].install(unit)
            self.write(**fields)
        except (RetroError, OSError) as error:
            with suppress(RetroError, OSError):
                if not had_it:
                    SCHEDULERS[kind].remove(unit.name)
            raise RetroError(f"{item.name} was not installed: {explain(error)}") from error
        if not had_it:
            self._unschedule(item)

    def retire(self, item: Item, **fields: object) -> None:
        # The status first: a unit that outlives it finds the item retired, and removes itself.
        self.write(event="status", name=item.name, status="retired", **fields)
        self._unschedule(item)

    def remove_strays(self, name: str) -> None:
        """Remove any unit of an item at rest: another checkout may have retired it."""
        events = (event for _, event in self.facts.board.events if event.name == name)
        kinds = {event.scheduler for event in events} | {
            scheduler_for(self.facts.policy.leverage.scheduler)
        }
        for kind in kinds & SCHEDULERS.keys():
            for status in ("trial", "live"):
                SCHEDULERS[kind].remove(unit_name(self.workspace, name, status))

    def _unschedule(self, item: Item) -> None:
        if scheduler := SCHEDULERS.get(item.entered.scheduler):
            try:
                scheduler.remove(unit_name(self.workspace, item.name, item.status))
            except (RetroError, OSError) as error:
                raise RetroError(
                    f"{item.name}'s new status is recorded, but its old unit stays: "
                    f"{explain(error)}"
                ) from error


@contextmanager
def desk(
    workspace: Workspace, actor: Actor, via: Via, now: datetime | None = None
) -> Generator[Desk]:
    with workspace.locked():
        yield Desk(workspace, gather_facts(workspace, now), actor, via)
