"""Deciding whether a command may start, and recording its run.

The start is on disk before the command starts.
"""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..host.files import stamp_of
from ..host.git import Git, GitError
from ..ledgers.ledger import RUNS
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import (
    BrokenRule,
    Override,
    Preflight,
    RunEnd,
    RunOrigin,
    RunRefused,
    RunStart,
)
from ..ledgers.secrets import TOKEN_SHAPES, masked_value, refuse_tokens
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.activity import JournalEntry
from ..models.errors import RetroError, explain
from ..models.json_values import Json
from ..models.measures import without_cells
from ..models.protocol import Protocol, Violation
from ..models.series import WeekTotals
from ..shell.invocation import OVERRIDE_VARIABLE, Scope, Word, known_words, texts_of
from ..shell.reader import CommandReader
from .command_rules import Figures, Objection, Ruling, check_command
from .result_rules import files_of
from .run_history import ActiveRun, active_runs, drop_active_run, keep_command, save_active_run
from .stored_command import StoredCommand
from .watching import add_run_row, write_entry

_MOST_RESULTS = 5000

WITHIN_VARIABLE = "RETRO_RUN"  # the runs that enclose this process; they do not contend with it

_BUSY_SHARE, _BUSY_CORES, _BUSY_SECONDS = 0.25, 0.7, 0.25


@dataclass(frozen=True)
class RunRequest:
    command: Sequence[str]
    fields: Mapping[str, str] = field(default_factory=dict[str, str])
    override: str | None = None
    folder: Path | None = None  # where it starts; by default, the current folder
    interpreter: str = ""  # the shell that is already reading the command's first word
    origin: RunOrigin = ""
    lock: str = ""  # the file that this shell keeps open while it runs


class Admission(NamedTuple):
    request: RunRequest
    ruling: Ruling
    is_admitted: bool = True
    reason: str | None = None  # of the override that admits it
    shortfall: str | None = None  # why the override's reason is not enough
    row: RunStart | None = None

    def to_json(self) -> Json:
        return {
            "ok": self.is_admitted,
            "overridden": self.reason is not None,
            "overrideError": self.shortfall,
            "violations": [violation.to_json() for violation in self.ruling.violations],
            "unchecked": [unknown.to_json() for unknown in self.ruling.unchecked],
            "run": self.row and self.row.id,
        }


def admit(writer: Writer, request: RunRequest, is_starting: bool = False) -> Admission:
    """Check a command and, if it is starting, open its run."""
    protocol = load_protocol(writer.workspace)
    admission = judge(writer, protocol, request, is_starting)
    return put_on_record(writer, protocol, admission, is_starting)


def judge(writer: Writer, protocol: Protocol, request: RunRequest, is_starting: bool) -> Admission:
    """Check a command without recording it. A run inherits the fields of those around it."""
    workspace = writer.workspace
    enclosing = _enclosing_runs(workspace)
    inherited = {name: value for run in enclosing for name, value in run.fields.items()}
    request = replace(request, fields={**inherited, **request.fields})
    if not protocol.command_rules:
        return Admission(request, Ruling())
    reader = CommandReader(workspace.root)
    words = known_words(request.command)
    if request.interpreter:
        words.insert(0, Word(request.interpreter))
    command = reader.read_words(words, _scope_of(workspace, request))
    is_deliberate = request.origin != "routine"
    figures = figures_now(writer)
    ruling = check_command(protocol, command, reader.files, request.fields, is_deliberate, figures)
    if is_starting:  # a `retro run` inside it answers for itself
        ruling = ruling.without(lambda found: found.invocation.scope.checker == "run")
    else:
        ruling = ruling.without(lambda found: is_left_to(found, "run"))
    return decide(writer, request, ruling, enclosing)


def figures_now(writer: Writer) -> Figures:
    """Each measure's figure for the current week. It is counted once, when a rule asks for it."""

    @cache
    def figure_of(name: str) -> WeekTotals:
        from ..measures.measuring import list_figures

        try:
            facts = writer.facts()
            (named,) = list_figures(writer.workspace, facts, facts.policy.week_at(facts.now), name)
        except (RetroError, OSError) as error:
            return WeekTotals(doubt=explain(error))
        return WeekTotals(named.figure.value, doubt=named.figure.detail)

    return figure_of


def is_left_to(objection: Objection, *checkers: str) -> bool:
    """Whether one of `checkers` will see the command start, and record this objection then."""
    invocation = objection.invocation
    may_go_ahead = not objection.is_certain or invocation.override is not None
    return may_go_ahead and invocation.scope.checker in checkers


def _scope_of(workspace: Workspace, request: RunRequest) -> Scope:
    """The folder and the variables with which the command would start.

    `retro run` and `preflight` know their own variables. The hook does not know the agent's.
    """
    folder = request.folder or Path.cwd()
    variables = {name: Word(value) for name, value in os.environ.items()}
    if request.origin == "routine":  # it has the scheduler's environment, or the sandbox's
        variables = {}
    variables.pop(OVERRIDE_VARIABLE, None)
    if request.override:
        variables[OVERRIDE_VARIABLE] = Word(request.override)
    return Scope(folder).with_environment(variables)


def decide(
    writer: Writer, request: RunRequest, ruling: Ruling, enclosing: Sequence[ActiveRun] = ()
) -> Admission:
    """Admit the command if each part that breaks a rule was itself given a good reason.

    An override covers only the violations that it was shown, so a `retro run` inside the run needs
    its own.
    """
    excused = {key: run.reason for run in enclosing for key in run.excused}
    reasons: list[str] = []
    for objection in ruling.broken:
        given = objection.invocation.override
        if not (reason := (given and given.text) or excused.get(_objection_key(objection))):
            return Admission(request, ruling, is_admitted=False)
        reasons.append(reason)
    reasons = list(dict.fromkeys(reasons))
    for reason in reasons:
        if shortfall := writer.facts().reason_floor.why_not_a_reason(reason):
            return Admission(request, ruling, is_admitted=False, shortfall=shortfall)
    return Admission(request, ruling, reason="; ".join(reasons) or None)


def _objection_key(objection: Objection) -> str:
    """A digest that matches when a script that `retro run` started checks itself again."""
    violation, invocation = objection.violation, objection.invocation
    what = (violation.rule.id, violation.message, invocation.name, texts_of(invocation.arguments))
    return hashlib.sha256(ascii(what).encode()).hexdigest()


def _enclosing_runs(workspace: Workspace) -> list[ActiveRun]:
    ids = os.environ.get(WITHIN_VARIABLE, "").split()
    active = active_runs(workspace) if ids else {}
    return [active[run_id] for run_id in ids if run_id in active]


def put_on_record(
    writer: Writer, protocol: Protocol, admission: Admission, is_starting: bool = False
) -> Admission:
    """Record a command that starts, and any that is refused, overridden or unchecked.

    This raises if an admitted command cannot be recorded, so that it does not start.
    """
    if not is_starting and not admission.ruling.objections:
        return admission
    refuse_tokens({"fields": dict(admission.request.fields), "override": admission.reason})
    workspace = writer.workspace
    if not admission.is_admitted:
        _journal_matched_rules(writer, admission)
        with suppress(RetroError, OSError), workspace.locked():  # it is refused either way
            return admission._replace(row=record_start(writer, protocol, admission, RunRefused))
        return admission
    with workspace.locked():
        if not is_starting:
            return admission._replace(row=record_start(writer, protocol, admission, Preflight))
        row = _open_run(writer, protocol, admission)
    _journal_matched_rules(writer, admission)
    return admission._replace(row=row)


def _journal_matched_rules(writer: Writer, admission: Admission) -> None:
    rules = [rule.id for rule in admission.ruling.matched]
    entry = JournalEntry(at=writer.now(), by=admission.request.origin or "run", rules=rules)
    if not admission.is_admitted:
        broken = {violation.rule.id for violation in admission.ruling.violations}
        entry = entry.with_changes(refused_by=sorted(broken))
    if rules:
        write_entry(writer.workspace, entry)


def record_start(
    writer: Writer,
    protocol: Protocol,
    admission: Admission,
    row_type: type[RunStart],
    overlapped: Sequence[str] = (),
) -> RunStart:
    """Write the row of a command that has been checked, with its secrets masked."""
    request, ruling, root = admission.request, admission.ruling, writer.workspace.root
    folder = request.folder or Path.cwd()
    words = [word.encode(errors="replace").decode() for word in request.command]
    command = StoredCommand(words, protocol, root, folder)
    row = row_type(
        started_at=writer.now().isoformat(timespec="microseconds"),
        origin=request.origin,
        command=command.committed,
        folder=_storable(str(folder.relative_to(root))) if root in folder.parents else "",
        fields={name: masked_value(name, value) for name, value in request.fields.items()},
        commit=_head_commit(writer.workspace),
        protocol_hash=protocol.hash,
        rules=protocol.digests,
        matched=[rule.id for rule in ruling.matched],
        same_across_runs={
            rule.id: rule.flag or "" for rule in ruling.matched if rule.same_across_runs
        },
        flag_values={
            flag: [value and _storable(value) for value in values]
            for flag, values in ruling.values.items()
        },
        violations=list(map(_broken_rule, ruling.violations)),
        unchecked=list(map(_broken_rule, ruling.unchecked)),
        contention=["overlap"] if overlapped else [],
        overlapped=list(overlapped),
    )
    if admission.reason:
        broken = list(dict.fromkeys(violation.rule for violation in row.violations))
        row = row.with_changes(override=Override(reason=admission.reason, rules=broken))
    if request.origin == "hook" and not row.violations:
        row = add_run_row(writer, row)
    else:
        row = writer.append(RUNS, row)
    if command.whole != row.command:
        keep_command(writer.workspace, row.id, command.whole)
    return row


def _broken_rule(violation: Violation) -> BrokenRule:
    rule, message = violation.rule, violation.message
    if rule.measure:  # the cause of an unknown figure may quote the data
        message = without_cells(message)
    return BrokenRule(rule=rule.id, message=_storable(message))


def _storable(text: str) -> str:
    return TOKEN_SHAPES.without_tokens(text.encode(errors="replace").decode())


def _head_commit(workspace: Workspace) -> str | None:
    try:
        return Git(workspace.root).run("rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return None


def _open_run(writer: Writer, protocol: Protocol, admission: Admission) -> RunStart:
    workspace = writer.workspace
    enclosing = os.environ.get(WITHIN_VARIABLE, "").split()
    others: list[ActiveRun] = []
    for run in active_runs(workspace).values():
        if not run.is_alive:
            drop_active_run(workspace, run)
        elif run.id not in enclosing:
            others.append(run)
    row = record_start(writer, protocol, admission, RunStart, [run.id for run in others])
    for run in others:
        run.overlapped.append(row.id)
        save_active_run(workspace, run)
    own = replace(
        ActiveRun.open(workspace, row.id, admission.request.lock),
        overlapped=row.overlapped,
        # By the file system's clock, which can lag behind ours.
        file_clock=RUNS.path(workspace).stat().st_ctime_ns,
        fields=row.fields,
        excused=[_objection_key(objection) for objection in admission.ruling.broken],
        reason=row.override.reason if row.override else "",
    )
    save_active_run(workspace, own)
    return row


def close_run(writer: Writer, run_id: str, exit_code: int | None) -> None:
    workspace, closed = writer.workspace, time.monotonic()
    ended_at = writer.now().isoformat(timespec="microseconds")
    row = RunEnd(run=run_id, ended_at=ended_at, exit_code=exit_code)
    with workspace.locked():
        if run := active_runs(workspace).get(run_id):
            row = _with_timing(row, run, closed)
            row = row.with_changes(results=_results_since(workspace, run.file_clock))
        writer.append(RUNS, row)
        if run:
            drop_active_run(workspace, run)


def close_hooks_run(writer: Writer, end: RunEnd, file_clock: int | None) -> None:
    """Record the end of a hook's run beside its start, in the ledger or in the journal."""
    workspace = writer.workspace
    if file_clock:
        end = end.with_changes(results=_results_since(workspace, file_clock))
    with workspace.locked():
        # A checkout of another branch may have taken the start away.
        if any(row.id == end.run for row in RUNS.read(workspace).rows):
            writer.append(RUNS, end)
        else:
            add_run_row(writer, end)


def _with_timing(row: RunEnd, run: ActiveRun, closed: float) -> RunEnd:
    """Add the run's duration to its end, and what else kept the machine busy meanwhile.

    The machine was busy if other work averaged a quarter of the cores, and at least 0.7 of one.
    """
    row = row.with_changes(
        duration_seconds=round(closed - run.opened, 3), overlapped=run.overlapped
    )
    if run.overlapped:
        row = row.with_changes(contention=["overlap"])
    others = run.others_cpu_seconds()
    cores = others / max(time.monotonic() - run.opened, 0.001)
    if others >= _BUSY_SECONDS and cores >= max(_BUSY_CORES, _BUSY_SHARE * (os.cpu_count() or 1)):
        row = row.with_changes(contention=[*row.contention, "busy"], other_cores=round(cores, 1))
    return row


def _results_since(workspace: Workspace, clock: int) -> dict[str, str]:
    """Stamp the content of each file that a rule or a measure reads and that changed since then.

    At most 5,000 files are stamped.
    """
    from ..ledgers.measures_file import load_definitions
    from ..measures.job import matching

    names: set[str] = set()
    with suppress(RetroError, OSError):  # a slip in the protocol must not cost a run its end
        for rule in load_protocol(workspace).rules:
            names.update(files_of(rule, workspace.root))
    for measure in load_definitions(workspace).measures.values():
        names.update(matching(workspace.root, measure.source))
    results: dict[str, str] = {}
    for name in sorted(names):
        path = workspace.root / name
        with suppress(OSError):
            is_written = path.stat().st_ctime_ns >= clock and len(results) < _MOST_RESULTS
            if is_written and name.isprintable() and not TOKEN_SHAPES.find(name):
                results[name] = stamp_of(path)
    return results
