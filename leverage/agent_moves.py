"""What anyone may do: describe an item, shelve or retire it, pause, and put it on trial."""

import tempfile
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path

from ..host.sandbox import why_no_sandbox
from ..ledgers.facts import Facts
from ..ledgers.leverage_board import Automation, LeverageRow
from ..ledgers.secrets import masked_command, refuse_tokens
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer, update_leverage_baseline
from ..mechanisms.languages import may_be_code
from ..models.choices import HARMLESS_OUTPUTS, OUTPUTS, LeverageStatus
from ..models.errors import Refused
from ..models.leverage import Schedule, Terms, minutes_in
from ..models.text import closest, did_you_mean, quoted
from .gate import LeverageGate, find_automation, leverage_gate, status_row, stopping_gate
from .routine_files import file_hashes, fingerprints, named_files
from .routine_start import start_routine

_WHAT_A_TRIAL_HAS = (
    "A trial has no network and none of your variables, and the project is read-only to it. "
    "It can write only in the folder that $RETRO_OUTPUT names."
)


def describe_automation(
    writer: Writer, name: str, status: LeverageStatus | None, changes: Mapping[str, object]
) -> None:
    """Add an item, or change the given terms of one. None leaves a term as it is."""
    given = {key: value for key, value in changes.items() if value is not None}
    refuse_tokens(given)
    opened = stopping_gate(writer) if status == "retired" else leverage_gate(writer, "agent")
    with opened as gate:
        item = gate.facts.board.items.get(name)
        terms = _checked((item.terms if item else Terms()).with_changes(**given))
        if item is None:
            gate.write(status_row(name, status or "idea", terms))
        elif not item.is_running:
            gate.write(status_row(name, status or item.status, terms))
        elif status == "retired" and terms == item.terms:
            gate.retire(item)
        else:
            raise Refused(f"{name} is {item.status}: it can be retired, and not otherwise changed.")


def _checked(terms: Terms) -> Terms:
    outputs = [output.strip().lower() for output in terms.outputs if output.strip()]
    complaints = [
        f"{quoted(output)} is no output. "
        f"{did_you_mean(closest(output, OUTPUTS))}They are: {', '.join(OUTPUTS)}."
        for output in outputs
        if output not in OUTPUTS
    ]
    if terms.minutes < 0:
        complaints.append("the upkeep cannot be negative.")
    if any("\0" in word for word in terms.command):
        complaints.append("a command cannot hold a NUL character.")
    if masked_command(terms.command) != terms.command:
        complaints.append(
            "the command seems to hold a secret, and this ledger gets committed. "
            "Read it from a file."
        )
    schedule = ""
    try:
        schedule = terms.schedule and Schedule.parse(terms.schedule).text
    except ValueError as cause:
        complaints.append(f"{cause}.")
    if complaints:
        raise Refused("\n".join(complaints))
    return terms.with_changes(outputs=outputs, schedule=schedule)


def set_automation_status(writer: Writer, name: str, status: LeverageStatus) -> None:
    if status == "retired":
        with stopping_gate(writer) as gate:
            gate.retire(find_automation(gate.facts, name))
        return
    with leverage_gate(writer, "agent") as gate:
        gate.write(status_row(find_automation(gate.facts, name).name, status))


def pause_routines(writer: Writer) -> None:
    with stopping_gate(writer) as gate:
        if not gate.facts.board.paused_since:
            gate.write(LeverageRow(event="pause"))


def put_on_trial(writer: Writer, name: str) -> None:
    """The first run may take long, so the lock is let go meanwhile."""
    with leverage_gate(writer, "installer") as gate:
        facts, tried = gate.facts, find_automation(gate.facts, name)
        require_trial_conditions(gate, tried)
    require_first_run(writer.workspace, facts, tried)
    with leverage_gate(writer, "installer") as gate:
        item = find_automation(gate.facts, name)
        if item.terms != tried.terms:
            raise Refused(f"{name} was changed during its first run. Start its trial again.")
        start_trial(gate, item)


def require_first_run(workspace: Workspace, facts: Facts, item: Automation) -> None:
    """Run it once in the sandbox. What it writes is thrown away, and can win nothing."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        done = start_routine(workspace, facts, item, Path(scratch))
    if done.status != 0:
        ending = "failed" if done.status is None else f"ended with status {done.status}"
        heading = f"{item.name} cannot go on trial: its first run in the sandbox {ending}."
        output = (f"  {line}" for line in done.output.strip().splitlines()[-10:])
        raise Refused("\n".join([heading, *output, _WHAT_A_TRIAL_HAS]))


def start_trial(gate: LeverageGate, item: Automation) -> None:
    """The operator's trial runs unconfined; anyone else's, in the sandbox."""
    require_trial_conditions(gate, item)
    root, facts, command = gate.workspace.root, gate.facts, item.terms.command
    evaluator = facts.limits.leverage.evaluators.get(item.terms.evaluator, ())
    row = status_row(item.name, "trial", item.terms).with_changes(
        unconfined=gate.actor == "operator",
        files=file_hashes(root, command),
        evaluator_files=file_hashes(root, evaluator),
        fingerprint=fingerprints(root, command)[0],
    )
    gate.schedule(item, row)
    update_leverage_baseline(gate.writer, facts)


# The conditions of a trial, all checked and all reported.


def require_trial_conditions(gate: LeverageGate, item: Automation) -> None:
    checks = (_is_ready, _is_harmless, _keeps_the_hours, _is_evaluated, _has_not_failed, _has_room)
    if failures := [failure for check in checks for failure in check(gate, item)]:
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


def _is_ready(gate: LeverageGate, item: Automation) -> Iterator[str]:
    if item.is_running:
        yield f"it is already {item.status}"
    for loosening in gate.facts.limit_loosenings:
        yield f"{loosening.message}, and the operator has not run `retro policy accept`"


def _is_harmless(gate: LeverageGate, item: Automation) -> Iterator[str]:
    allowed = ", ".join(HARMLESS_OUTPUTS)
    if not item.terms.outputs:
        yield f"it declares no outputs; a trial's are among {allowed}"
    if acting := [output for output in item.terms.outputs if output not in HARMLESS_OUTPUTS]:
        yield f"its outputs include {', '.join(acting)}; a trial's are only {allowed}"
    if gate.actor != "operator" and (cause := why_no_sandbox(gate.workspace.root)):
        yield f"{cause}. Start it where there is one, or have the operator use --unconfined"


def _keeps_the_hours(gate: LeverageGate, item: Automation) -> Iterator[str]:
    if gate.facts.board.paused_since:
        yield "routines are paused, and only the operator resumes them"
    yield from schedule_failures(gate.facts, item)


def _is_evaluated(gate: LeverageGate, item: Automation) -> Iterator[str]:
    name, evaluators = item.terms.evaluator, gate.facts.limits.leverage.evaluators
    known = ", ".join(("operator", *evaluators))
    if not name:
        yield f"it has no evaluator; choose one of: {known}"
    elif name != "operator" and not evaluators.get(name):
        yield f"its evaluator {quoted(name)} is not in the policy; choose one of: {known}"
    elif name != "operator":
        own = named_files(gate.workspace.root, item.terms.command)
        shared = own.keys() & named_files(gate.workspace.root, evaluators[name]).keys()
        if evaluators[name] == item.terms.command or any(map(may_be_code, shared)):
            yield "its evaluator runs the routine's own code, and a routine's own word is not value"


def _has_not_failed(gate: LeverageGate, item: Automation) -> Iterator[str]:
    facts = gate.facts
    same = fingerprints(gate.workspace.root, item.terms.command)
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    time_had = max(facts.board.time_without_value(fingerprint, facts.now) for fingerprint in same)
    has_failed = facts.board.evicted.intersection(same) or (time_had and time_had >= grace)
    if has_failed and gate.actor != "operator":
        yield (
            "this command was evicted or ran out of time before, "
            "and neither it nor its code has changed"
        )


def _has_room(gate: LeverageGate, item: Automation) -> Iterator[str]:
    running = [trial.name for trial in gate.facts.board.having("trial") if trial is not item]
    if len(running) >= (most := gate.facts.limits.leverage.max_trials):
        yield f"at most {most} trials run at once, and these do: {', '.join(running) or 'none'}"
