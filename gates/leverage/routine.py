"""What a scheduler starts. It writes as the actor `routine`, whose one move is trial to retired."""

import math
import os
from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from ...host.lock import locked
from ...host.process import ProcessResult, run_unattended
from ...host.sandbox import HOW_TO_GET_ONE, run_confined, why_no_sandbox
from ...ledgers.facts import Facts
from ...ledgers.gather_facts import gather_facts
from ...ledgers.leverage_board import Automation, LeverageRow
from ...ledgers.routine_runs import LatestRun, latest_run, output_folder, routine_folder, save_run
from ...ledgers.workspace import Workspace
from ...models.errors import Refused
from ...models.schedule import minutes_in
from ..writer import Writer
from .gate import LeverageGate, find_automation, leverage_gate
from .routine_files import file_hashes, fingerprints


class RoutineResult(Struct, frozen=True):
    run: ProcessResult
    evaluation: str | None = None


def time_left(facts: Facts, item: Automation) -> timedelta:
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    return grace - facts.board.time_without_value(item.entered.fingerprint, facts.now)


def sweep_trials(workspace: Workspace) -> list[str]:
    """Evict every trial that is out of time, and clear away units that outlived their items."""
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        board = gate.facts.board
        evicted = [item.name for item in board.having("trial") if _evict_if_due(gate, item)]
        for name in {event.name for event in board.events if event.scheduler}:
            if not board.items[name].is_running:
                gate.remove_stray_units(name)
    return evicted


def run_routine(workspace: Workspace, name: str) -> RoutineResult:
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        facts, item = gate.facts, find_automation(gate.facts, name)
        _require_may_start(gate, item)
    output_folder(workspace, name).mkdir(parents=True, exist_ok=True)
    busy = Refused(f"{name} is still running from an earlier start.")
    with locked(routine_folder(workspace, name) / "running.lock", 0, busy):
        done = _execute(workspace, facts, item, item.terms.command)
        done = replace(done, output=facts.token_shapes.masked(done.output))
        earlier = latest_run(workspace, name)
        count = earlier.count + 1 if earlier else 1
        started = facts.local_now.isoformat(timespec="seconds")
        save_run(workspace, name, LatestRun(started, done.status, done.output, count))
        return RoutineResult(done, _evaluate(workspace, item) if done.status == 0 else None)


def _require_may_start(gate: LeverageGate, item: Automation) -> None:
    facts, name = gate.facts, item.name
    if not item.is_running:
        gate.remove_stray_units(name)
        raise Refused(f"{name} is {item.status}. Only a trial or a live item runs.")
    if item.status == "trial" and _evict_if_due(gate, item):
        raise Refused(f"{name} was evicted: it showed no value in time.")
    if facts.board.paused_since:
        raise Refused(f"{name} did not start: routines are paused.")
    now = facts.now.astimezone(facts.limits.zone)
    if span := minutes_in(facts.limits.leverage.protected_hours).get(now.hour * 60 + now.minute):
        raise Refused(f"{name} did not start: {now:%H:%M} is in the protected hours {span}.")
    if not item.terms.command:
        raise Refused(f"{name} has no command.")
    if _is_confined(item) and (cause := why_no_sandbox()):
        raise Refused(f"{name} did not start: {cause}. {HOW_TO_GET_ONE}.")


def _evict_if_due(gate: LeverageGate, item: Automation) -> bool:
    if time_left(gate.facts, item) > timedelta():
        return False
    days = gate.facts.limits.leverage.trial_grace_days
    as_it_is = fingerprints(gate.workspace.root, item.terms.command)[0]
    gate.retire(item, f"no value in {days} days", as_it_is)
    return True


def _is_confined(item: Automation) -> bool:
    return item.status == "trial" and not (
        item.entered.unconfined and item.entered.by == "operator"
    )


def _execute(
    workspace: Workspace,
    facts: Facts,
    item: Automation,
    command: Sequence[str],
    may_write: bool = True,
) -> ProcessResult:
    root, output = workspace.root, output_folder(workspace, item.name)
    seconds = facts.limits.leverage.trial_seconds if item.status == "trial" else math.inf
    if not _is_confined(item):
        return run_unattended(command, root, {**os.environ, "RETRO_OUTPUT": str(output)}, seconds)
    if output.resolve() != root.resolve() / output.relative_to(root):
        raise Refused(f"{output} is reached through a link, which would open the sandbox.")
    return run_confined(command, root, output, seconds, may_write)


def _evaluate(workspace: Workspace, item: Automation) -> str | None:
    """Ask the policy's evaluator about the output, and log a win if it exits with 0."""
    facts, name = gather_facts(workspace), item.terms.evaluator
    command = facts.limits.leverage.evaluators.get(name)
    if item.status != "trial" or name == "operator" or not command:
        return None
    if file_hashes(workspace.root, command) != item.entered.evaluator_files:
        return f"{name} has changed since the trial began, so it was not asked"
    if _execute(workspace, facts, item, command, may_write=False).status != 0:
        return f"{name} found no value"
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        if find_automation(gate.facts, item.name).entered.id == item.entered.id:
            gate.write(LeverageRow(event="win", name=item.name, text=f"{name} found value"))
    return f"{name} found value"
