"""One scheduled run of a routine: whether it may start, the run, and the evaluator's answer."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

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
from ..models.leverage import minutes_in
from .gate import LeverageGate, find_automation, leverage_gate
from .routine_files import (
    OutputSnapshot,
    PastRun,
    files_changed_since,
    output_folder,
    save_run,
    sole_start,
)
from .routine_start import is_confined, run_as_routine, start_routine
from .trials import evict_if_due


class RoutineResult(NamedTuple):
    run: ProcessResult
    evaluation: str | None = None


def run_routine(workspace: Workspace, name: str) -> RoutineResult:
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        facts, item = gate.facts, find_automation(gate.facts, name)
        _require_may_start(gate, item)
    output, started = output_folder(workspace, name), facts.local_now.replace(microsecond=0)
    with sole_start(workspace, name, started):
        before = OutputSnapshot(output) if _evaluator_command(facts, item) else None
        began, refusal = time.monotonic(), None
        try:
            done = _start_or_refuse(workspace, facts, item)
        except (RetroError, OSError) as error:  # nobody watches a scheduler's start, so it is kept
            done, refusal = ProcessResult(None, " ".join(explain(error).split())), error
        seconds = round(time.monotonic() - began, 3)
        save_run(workspace, name, PastRun(started, done.status, seconds), done.output)
    if refusal:
        raise refusal
    if before is None or done.status != 0:
        return RoutineResult(done)
    return RoutineResult(done, _ask_evaluator(workspace, item, before, done))


def _start_or_refuse(workspace: Workspace, facts: Facts, item: Automation) -> ProcessResult:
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
    if item.status == "trial" and evict_if_due(gate, item):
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


def _evaluator_command(facts: Facts, item: Automation) -> Sequence[str]:
    if item.status != "trial" or item.terms.evaluator == "operator":
        return ()
    return facts.limits.leverage.evaluators.get(item.terms.evaluator, ())


def _ask_evaluator(
    workspace: Workspace, item: Automation, before: OutputSnapshot, done: ProcessResult
) -> str | None:
    """Ask the policy's evaluator about this run's output, and log a win if it exits with 0.

    It is confined like the trial, and sees only what this run wrote. It is not asked if the run
    wrote and printed nothing, or once its own files have changed.
    """
    facts, name = gather_facts(workspace), item.terms.evaluator
    if not (command := _evaluator_command(facts, item)):
        return None
    if files_changed_since(item.entered.evaluator_files, workspace.root, command):
        return f"{name} has changed since the trial began, so it was not asked"
    with tempfile.TemporaryDirectory() as new_output:
        if not (before.copy_new_output(Path(new_output)) or done.output.strip()):
            return f"this run gave no output, so {name} was not asked"
        answer = run_as_routine(workspace, facts, item, command, Path(new_output), may_write=False)
        if answer.status != 0:
            return f"{name} found no value"
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        if find_automation(gate.facts, item.name).entered.id == item.entered.id:
            gate.write(LeverageRow(event="win", name=item.name, text=f"{name} found value"))
    return f"{name} found value"
