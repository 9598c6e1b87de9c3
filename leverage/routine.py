"""What a scheduler starts. It writes as the actor `routine`, whose one move is trial to retired."""

import tempfile
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, NoReturn
from zoneinfo import ZoneInfo

from ..host.process import ProcessResult
from ..host.sandbox import why_no_sandbox
from ..host.ssh_keygen import NOT_INSTALLED
from ..ledgers.enrolled_key import displacement, key_standing
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.leverage_board import Automation, LeverageRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.errors import Refused, RetroError, explain
from ..models.leverage import Schedule, minutes_in
from .gate import LeverageGate, find_automation, leverage_gate
from .routine_files import (
    OutputBefore,
    PastRun,
    files_changed_since,
    fingerprints,
    latest_run,
    output_folder,
    save_run,
    sole_start,
)
from .routine_start import execute, is_confined, start_routine


class RoutineResult(NamedTuple):
    run: ProcessResult
    evaluation: str | None = None


def run_routine(workspace: Workspace, name: str) -> RoutineResult:
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        facts, item = gate.facts, find_automation(gate.facts, name)
        _require_may_start(gate, item)
    output, started = output_folder(workspace, name), facts.local_now.replace(microsecond=0)
    with sole_start(workspace, name, started):
        before = OutputBefore(output) if _evaluator_of(facts, item) else None
        began, refusal = time.monotonic(), None
        try:
            done = _start(workspace, facts, item)
        except (RetroError, OSError) as error:  # nobody watches a scheduler's start, so it is kept
            done, refusal = ProcessResult(None, " ".join(explain(error).split())), error
        seconds = round(time.monotonic() - began, 3)
        save_run(workspace, name, PastRun(started, done.status, seconds), done.output)
    if refusal:
        raise refusal
    if before is None or done.status != 0:
        return RoutineResult(done)
    return RoutineResult(done, _evaluate(workspace, item, before, done))


def _start(workspace: Workspace, facts: Facts, item: Automation) -> ProcessResult:
    if not item.terms.command:
        raise Refused(f"{item.name} has no command.")
    if is_confined(item) and (cause := why_no_sandbox(workspace.root)):
        raise Refused(f"{item.name} did not start: {cause}.")
    output = output_folder(workspace, item.name)
    output.mkdir(parents=True, exist_ok=True)
    return start_routine(workspace, facts, item, output)


def _require_may_start(gate: LeverageGate, item: Automation) -> None:
    facts, name = gate.facts, item.name
    if not item.is_running:
        _refuse_to_run(gate, item)
    if not is_confined(item):
        standing = key_standing(gate.workspace, facts.signatures)
        if standing.displaced:
            raise Refused(f"{name} did not start: {displacement(facts.signatures, standing)[0]}.")
    if item.status == "trial" and _evict_if_due(gate, item):
        raise Refused(f"{name} was evicted: it showed no value in time.")
    if facts.board.paused_since:
        raise Refused(f"{name} did not start: routines are paused.")
    now = facts.now.astimezone(facts.limits.zone)
    if span := minutes_in(facts.limits.leverage.protected_hours).get(now.hour * 60 + now.minute):
        raise Refused(f"{name} did not start: {now:%H:%M} is in the protected hours {span}.")


def _refuse_to_run(gate: LeverageGate, item: Automation) -> NoReturn:
    name, signatures = item.name, gate.facts.signatures
    if signatures.is_unchecked:  # it may well be live, so its unit stays
        raise RetroError(f"{name} did not start: its adoption cannot be checked. {NOT_INSTALLED}.")
    gate.remove_stray_units(name)
    message = f"{name} is {item.status}. Only a trial or a live item runs."
    for row, cause in signatures.ignored_moves:
        if isinstance(row, LeverageRow) and row.name == name and row.status:
            message += f" Row {row.short_id}, which would let it, is ignored: {cause}."
    raise Refused(message)


def _evaluator_of(facts: Facts, item: Automation) -> Sequence[str]:
    if item.status != "trial" or item.terms.evaluator == "operator":
        return ()
    return facts.limits.leverage.evaluators.get(item.terms.evaluator, ())


def _evaluate(
    workspace: Workspace, item: Automation, before: OutputBefore, done: ProcessResult
) -> str | None:
    """Ask the policy's evaluator about this run's output, and log a win if it exits with 0."""
    facts, name = gather_facts(workspace), item.terms.evaluator
    if not (command := _evaluator_of(facts, item)):
        return None
    if files_changed_since(item.entered.evaluator_files, workspace.root, command):
        return f"{name} has changed since the trial began, so it was not asked"
    with tempfile.TemporaryDirectory() as news:
        if not (before.copy_news(Path(news)) or done.output.strip()):
            return f"this run gave no output, so {name} was not asked"
        if execute(workspace, facts, item, command, Path(news), may_write=False).status != 0:
            return f"{name} found no value"
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        if find_automation(gate.facts, item.name).entered.id == item.entered.id:
            gate.write(LeverageRow(event="win", name=item.name, text=f"{name} found value"))
    return f"{name} found value"


def time_left(facts: Facts, item: Automation) -> timedelta:
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    return grace - facts.board.time_without_value(item.entered.fingerprint, facts.now)


def sweep_trials(workspace: Workspace) -> list[str]:
    """Evict every trial that is out of time, and clear away units that outlived their items."""
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        board = gate.facts.board
        evicted = [item.name for item in board.having("trial") if _evict_if_due(gate, item)]
        for name in {event.name for event in board.events if event.scheduler}:
            if not (board.items[name].is_running or gate.facts.signatures.is_unchecked):
                gate.remove_stray_units(name)
    return evicted


def _evict_if_due(gate: LeverageGate, item: Automation) -> bool:
    if time_left(gate.facts, item) > timedelta():
        return False
    days = gate.facts.limits.leverage.trial_grace_days
    as_it_is = fingerprints(gate.workspace.root, item.terms.command)[0]
    gate.retire(item, f"no value in {days} days", as_it_is)
    return True


def is_spare_start(workspace: Workspace, name: str, zone: ZoneInfo) -> bool:
    """Whether a unit has fired at the time that is right only in another season."""
    facts = gather_facts(workspace)
    item = find_automation(facts, name)
    if not (item.is_running and item.terms.schedule):
        return False  # a unit that outlived its item is cleared away by its next start
    latest = latest_run(workspace, name)
    last_start = latest.at if latest else item.entered.recorded_at or facts.now
    wakes_late = item.entered.scheduler == "launchd"  # it makes up for a start when the Mac wakes
    schedule = Schedule.parse(item.terms.schedule)
    return not schedule.is_due(facts.now.astimezone(zone), last_start, wakes_late)
