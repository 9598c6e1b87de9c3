"""A trial's start, with its conditions and its first run, and its eviction when time is up."""

import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from ..host.sandbox import why_no_sandbox
from ..ledgers.facts import Facts
from ..ledgers.leverage_board import Automation
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer, update_leverage_baseline
from ..mechanisms.reading.languages import may_be_code
from ..models.choices import HARMLESS_OUTPUTS
from ..models.errors import Refused
from ..models.leverage import Schedule, minutes_in
from ..models.text import quoted
from .gate import LeverageGate, find_automation, leverage_gate, status_row
from .routine_files import file_hashes, fingerprint_of, named_files
from .routine_start import start_routine
from .statuses import time_left

_WHAT_A_TRIAL_HAS = (
    "A trial has no network and none of your variables, and the project is read-only to it. "
    "It can write only in the folder that $RETRO_OUTPUT names."
)


def put_on_trial(writer: Writer, name: str) -> None:
    """Start a trial after a successful first run. That may take long, so it holds no lock."""
    with leverage_gate(writer, "installer") as gate:
        facts, tried = gate.facts, find_automation(gate.facts, name)
        require_trial_conditions(gate, tried)
    _require_first_run(writer.workspace, facts, tried)
    with leverage_gate(writer, "installer") as gate:
        item = find_automation(gate.facts, name)
        if item.terms != tried.terms:
            raise Refused(f"{name} was changed during its first run. Start its trial again.")
        start_trial(gate, item)


def _require_first_run(workspace: Workspace, facts: Facts, item: Automation) -> None:
    """Run the item once in the sandbox, and refuse if it fails. Its output is thrown away."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        done = start_routine(workspace, facts, item, Path(scratch))
    if done.status != 0:
        ending = "failed" if done.status is None else f"ended with status {done.status}"
        heading = f"{item.name} cannot go on trial: its first run in the sandbox {ending}."
        output = (f"  {line}" for line in done.output.strip().splitlines()[-10:])
        raise Refused("\n".join([heading, *output, _WHAT_A_TRIAL_HAS]))


def start_trial(gate: LeverageGate, item: Automation) -> None:
    """Record the trial and install its unit. Only the operator's trial runs unconfined."""
    require_trial_conditions(gate, item)
    root, facts, command = gate.workspace.root, gate.facts, item.terms.command
    evaluator = facts.limits.leverage.evaluators.get(item.terms.evaluator, ())
    row = status_row(item.name, "trial", item.terms).with_changes(
        unconfined=gate.actor == "operator",
        files=file_hashes(root, command),
        evaluator_files=file_hashes(root, evaluator),
        fingerprint=fingerprint_of(root, command),
    )
    gate.schedule(item, row)
    update_leverage_baseline(gate.writer, facts)


# The conditions of a trial, all checked and all reported.


def require_trial_conditions(gate: LeverageGate, item: Automation) -> None:
    if failures := list(_trial_failures(gate, item)):
        lines = (f"- {failure}." for failure in failures)
        raise Refused("\n".join([f"{item.name} cannot go on trial:", *lines]))


def schedule_failures(facts: Facts, item: Automation) -> Iterator[str]:
    if not item.terms.command:
        yield "it has no command"
    try:
        starts = Schedule.parse(item.terms.schedule).starts()
    except ValueError:
        yield "it has no schedule"
        return
    protected = minutes_in(facts.limits.leverage.protected_hours)
    spans = [protected.get(start) for start in starts]
    if all(spans):  # otherwise it skips the starts that do
        yield f'its schedule "{item.terms.schedule}" falls in the protected hours {spans[0]}'


def _trial_failures(gate: LeverageGate, item: Automation) -> Iterator[str]:
    facts, root, is_operator = gate.facts, gate.workspace.root, gate.actor == "operator"
    if item.is_running:
        yield f"it is already {item.status}"
    for loosening in facts.limit_loosenings:
        yield f"{loosening.message}, and the operator has not run `retro policy accept`"
    allowed = ", ".join(HARMLESS_OUTPUTS)
    if not item.terms.outputs:
        yield f"it declares no outputs; a trial's are among {allowed}"
    if acting := [output for output in item.terms.outputs if output not in HARMLESS_OUTPUTS]:
        yield f"its outputs include {', '.join(acting)}; a trial's are only {allowed}"
    if not is_operator and (cause := why_no_sandbox(root)):
        yield f"{cause}. Start it where there is one, or have the operator use --unconfined"
    if facts.board.paused_since:
        yield "routines are paused, and only the operator resumes them"
    yield from schedule_failures(facts, item)
    yield from _evaluator_failures(facts, root, item)
    if not is_operator and _has_failed_before(facts, fingerprint_of(root, item.terms.command)):
        yield (
            "this command was evicted or ran out of time before, "
            "and neither it nor its code has changed"
        )
    running = [trial.name for trial in facts.board.having("trial") if trial is not item]
    if len(running) >= (most := facts.limits.leverage.max_trials):
        yield f"at most {most} trials run at once, and these do: {', '.join(running) or 'none'}"


def _evaluator_failures(facts: Facts, root: Path, item: Automation) -> Iterator[str]:
    name, evaluators = item.terms.evaluator, facts.limits.leverage.evaluators
    if name == "operator":
        return
    known = ", ".join(("operator", *evaluators))
    if not name:
        yield f"it has no evaluator; choose one of: {known}"
    elif not (command := evaluators.get(name)):
        yield f"its evaluator {quoted(name)} is not in the policy; choose one of: {known}"
    else:
        shared = named_files(root, item.terms.command).keys() & named_files(root, command).keys()
        if command == item.terms.command or any(map(may_be_code, shared)):
            yield "its evaluator runs the routine's own code, and a routine's own word is not value"


def _has_failed_before(facts: Facts, fingerprint: str) -> bool:
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    time_had = facts.board.time_without_value(fingerprint, facts.now)
    return fingerprint in facts.board.evicted or (bool(time_had) and time_had >= grace)


# Evicting a trial that has shown no value in time.


def sweep_trials(workspace: Workspace) -> list[str]:
    """Evict every trial that is out of time, and clear away units that outlived their items."""
    with leverage_gate(Writer(workspace, "cli"), "routine") as gate:
        board = gate.facts.board
        evicted = [item.name for item in board.having("trial") if evict_if_due(gate, item)]
        for name in {event.name for event in board.events if event.scheduler}:
            if not (board.items[name].is_running or gate.facts.signatures.is_unchecked):
                gate.remove_stray_units(name)
    return evicted


def evict_if_due(gate: LeverageGate, item: Automation) -> bool:
    if time_left(gate.facts, item) > timedelta():
        return False
    days = gate.facts.limits.leverage.trial_grace_days
    fingerprint = fingerprint_of(gate.workspace.root, item.terms.command)
    gate.retire(item, f"no value in {days} days", fingerprint)
    return True
