"""The only way into the leverage ledger: under the lock, as one actor, by the table of moves."""

import hashlib
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..host.process import own_command
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import facts_despite_policy
from ..ledgers.ledger import LEVERAGE
from ..ledgers.leverage_board import Automation, LeverageRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.choices import LeverageStatus
from ..models.errors import Refused, RetroError, explain
from ..models.leverage import AUTOMATION_NAME, Actor, Schedule, Terms
from ..models.text import closest, did_you_mean, quoted
from .schedulers import SCHEDULERS, scheduler_for
from .schedulers.unit import Unit, search_path


def automation_name(typed: str) -> str:
    name = typed.strip().lower()
    if not AUTOMATION_NAME.fullmatch(name):
        raise ValueError(
            f"{quoted(typed)} is no name. Use up to 48 of a-z, 0-9, dot, dash and underscore"
        )
    return name


def find_automation(facts: Facts, name: str) -> Automation:
    if name not in facts.board.items:
        near = did_you_mean(closest(name, facts.board.items))
        raise RetroError(
            f"there is no leverage item {name}. {near}`retro leverage list` names them."
        )
    return facts.board.items[name]


def unit_name(workspace: Workspace, name: str, status: LeverageStatus) -> str:
    """The name of an item's entry in the machine's scheduler.

    It holds a hash of the project's path, so a project that has moved no longer finds its units.
    """
    place = hashlib.sha256(bytes(workspace.root.resolve())).hexdigest()[:8]
    prefix = "trial-retro" if status == "trial" else "retro"
    return f"{prefix}-{name}-{place}"


def unit_for(workspace: Workspace, facts: Facts, item: Automation, status: LeverageStatus) -> Unit:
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
    name = unit_name(workspace, item.name, status)
    return Unit(name, command, path, schedule, now, facts.limits.leverage.protected_hours)


@contextmanager
def _changing_the_scheduler(remedy: str) -> Generator[None]:
    """Add advice about sandboxes to any failure, since each client words its denial differently."""
    try:
        yield
    except (RetroError, OSError) as error:
        raise RetroError(
            f"{explain(error)}\nAn agent's sandbox cannot change the machine's scheduler. If you "
            f"are in one, {remedy} outside it, or ask the operator to."
        ) from error


@dataclass(frozen=True)
class LeverageGate:
    """Writes leverage rows as one actor, and refuses a move that `MOVES` does not allow it."""

    writer: Writer
    facts: Facts
    actor: Actor

    @property
    def workspace(self) -> Workspace:
        return self.writer.workspace

    def write(self, row: LeverageRow) -> None:
        self.writer.append(LEVERAGE, self._require_allowed(row))

    def _require_allowed(self, row: LeverageRow) -> LeverageRow:
        row = row.with_changes(by=self.actor)
        if refusal := self.facts.board.refusal(row):
            raise Refused(f"{refusal}.")
        return row

    def schedule(self, item: Automation, row: LeverageRow) -> None:
        """Install the unit and record the status that the row gives: both, or neither."""
        kind = scheduler_for(self.facts.policy.leverage.scheduler)
        row = self._require_allowed(row.with_changes(scheduler=kind))
        unit = unit_for(self.workspace, self.facts, item, row.status or item.status)
        had_unit = (item.status, item.entered.scheduler) == (row.status, kind)
        try:
            with _changing_the_scheduler("run the same command"):
                SCHEDULERS[kind].install(unit)
            self.write(row)
        except (RetroError, OSError) as error:
            with suppress(RetroError, OSError):
                if not had_unit:
                    SCHEDULERS[kind].remove(unit.name)
            raise RetroError(f"{item.name} was not installed: {explain(error)}") from error
        if not had_unit:
            self._unschedule(item)

    def retire(self, item: Automation, why: str = "", fingerprint: str = "") -> None:
        # The status first: a unit that outlives it finds the item retired, and removes itself.
        self.write(status_row(item.name, "retired").with_changes(text=why, fingerprint=fingerprint))
        self._unschedule(item)

    def remove_stray_units(self, name: str) -> None:
        """Remove any unit of an item that does not run: another checkout may have retired it."""
        kinds = {event.scheduler for event in self.facts.board.events if event.name == name}
        kinds.add(scheduler_for(self.facts.policy.leverage.scheduler))
        for kind in kinds & SCHEDULERS.keys():
            for status in ("trial", "live"):
                with _changing_the_scheduler("run the same command"):
                    SCHEDULERS[kind].remove(unit_name(self.workspace, name, status))

    def _unschedule(self, item: Automation) -> None:
        if scheduler := SCHEDULERS.get(item.entered.scheduler):
            try:
                with _changing_the_scheduler("run `retro leverage sweep`"):
                    scheduler.remove(unit_name(self.workspace, item.name, item.status))
            except RetroError as error:
                raise RetroError(
                    f"{item.name}'s new status is recorded, but its old unit stays: "
                    f"{explain(error)}"
                ) from error


def status_row(name: str, status: LeverageStatus, terms: Terms | None = None) -> LeverageRow:
    return LeverageRow(event="status", name=name, status=status, terms=terms)


@contextmanager
def leverage_gate(writer: Writer, actor: Actor) -> Generator[LeverageGate]:
    with writer.locked() as facts:
        yield LeverageGate(writer, facts, actor)


@contextmanager
def stopping_gate(writer: Writer) -> Generator[LeverageGate]:
    """Open the gate even if the policy is broken, so that pausing and retiring always work."""
    with writer.workspace.locked():
        yield LeverageGate(writer, facts_despite_policy(writer.workspace, writer.now()), "agent")
