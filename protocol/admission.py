"""Deciding whether a command may start, and recording its run.

The start is on disk before the command starts.
"""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from ..measures.definitions import load_definitions
from ..measures.job import matching
from ..models.activity import JournalEntry
from ..models.errors import RetroError
from ..models.json_values import Json
from ..models.protocol import Protocol, Violation
from ..shell.invocation import OVERRIDE_VARIABLE, Scope, Word, known_words, texts_of
from ..shell.reader import CommandReader
from .command_rules import Objection, Verdict, check_command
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
    folder: Path | None = None  # where it starts; by default, here
    interpreter: str = ""  # the shell that is already reading the command's first word
    origin: RunOrigin = ""
    lock: str = ""  # the file that this shell keeps open while it runs


class Admission(NamedTuple):
    request: RunRequest
    verdict: Verdict
    is_admitted: bool = True
    reason: str | None = None  # of the override that admits it
    shortfall: str | None = None  # why the override does not do
    row: RunStart | None = None

    @property
    def violations(self) -> list[Violation]:
        return self.verdict.violations

    def to_json(self) -> Json:
        return {
            "ok": self.is_admitted,
            "overridden": self.reason is not None,
            "overrideError": self.shortfall,
            "violations": [violation.to_json() for violation in self.violations],
            "unchecked": [unknown.to_json() for unknown in self.verdict.unchecked],
            "run": self.row and self.row.id,
        }


def admit(writer: Writer, request: RunRequest, is_starting: bool = False) -> Admission:
    """Check a command and, if it is starting, open its run."""
    protocol = load_protocol(writer.workspace)
    admission = judge(writer, protocol, request, is_starting)
    return put_on_record(writer, protocol, admission, is_starting)


def judge(writer: Writer, protocol: Protocol, request: RunRequest, is_starting: bool) -> Admission:
    """A run inside another has that one's fields, unless it gives its own."""
    workspace = writer.workspace
    enclosing = _enclosing_runs(workspace)
    inherited = {name: value for run in enclosing for name, value in run.fields.items()}
    request = replace(request, fields={**inherited, **request.fields})
    if not protocol.command_rules:
        return Admission(request, Verdict())
    reader = CommandReader(workspace.root)
    words = known_words(request.command)
    if request.interpreter:
        words.insert(0, Word(request.interpreter))
    command = reader.read_words(words, _scope_of(workspace, request))
    is_deliberate = request.origin != "routine"
    verdict = check_command(protocol, command, reader.files, request.fields, is_deliberate)
    if is_starting:  # a `retro run` inside it answers for itself
        verdict = verdict.without(lambda found: found.invocation.scope.checker == "run")
    else:
        verdict = verdict.without(lambda found: is_left_to(found, "run"))
    return decide(writer, request, verdict, enclosing)


def is_left_to(objection: Objection, *checkers: str) -> bool:
    """Whether one of these will see the command start, and put the same on record then."""
    invocation = objection.invocation
    may_go_ahead = not objection.is_certain or invocation.override is not None
    return may_go_ahead and invocation.scope.checker in checkers


def _scope_of(workspace: Workspace, request: RunRequest) -> Scope:
    folder = request.folder or Path.cwd()
    variables = {name: Word(value) for name, value in os.environ.items()}
    if request.origin == "routine":  # it has the scheduler's environment, or the sandbox's
        variables = {}
    variables.pop(OVERRIDE_VARIABLE, None)
    if request.override:
        variables[OVERRIDE_VARIABLE] = Word(request.override)
    return Scope(folder).with_environment(variables)


def decide(
    writer: Writer, request: RunRequest, verdict: Verdict, enclosing: Sequence[ActiveRun] = ()
) -> Admission:
    """Each broken rule needs a reason that was given to the very command that breaks it."""
    excused = {key: run.reason for run in enclosing for key in run.excused}
    reasons: list[str] = []
    for objection in verdict.broken:
        given = objection.invocation.override
        if not (reason := (given and given.text) or excused.get(_key_of(objection))):
            return Admission(request, verdict, is_admitted=False)
        reasons.append(reason)
    reasons = list(dict.fromkeys(reasons))
    for reason in reasons:
        if shortfall := writer.facts().reason_floor.why_not_a_reason(reason):
            return Admission(request, verdict, is_admitted=False, shortfall=shortfall)
    return Admission(request, verdict, reason="; ".join(reasons) or None)


def _key_of(objection: Objection) -> str:
    """The same when a script that `retro run` has started checks itself again."""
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
    """A refusal, an override and whatever went unchecked are always recorded.

    If a command that is admitted cannot be, this raises.
    """
    if not is_starting and not admission.verdict.objections:
        return admission
    workspace, pending = writer.workspace, PendingRun(writer, protocol, admission)
    if not admission.is_admitted:
        _note_rules(writer, admission)
        with suppress(RetroError, OSError), workspace.locked():  # it is refused either way
            return admission._replace(row=pending.record(RunRefused))
        return admission
    with workspace.locked():
        if not is_starting:
            return admission._replace(row=pending.record(Preflight))
        row = _open_run(workspace, pending)
    _note_rules(writer, admission)
    return admission._replace(row=row)


def _note_rules(writer: Writer, admission: Admission) -> None:
    rules = [rule.id for rule in admission.verdict.matched]
    entry = JournalEntry(at=writer.now(), by=admission.request.origin or "run", rules=rules)
    if not admission.is_admitted:
        entry = entry.with_changes(
            refused_by=sorted({found.rule.id for found in admission.violations})
        )
    if rules:
        write_entry(writer.workspace, entry)


class PendingRun:
    """A command that has been checked, with all that its row will say. Secrets are masked."""

    def __init__(self, writer: Writer, protocol: Protocol, admission: Admission) -> None:
        workspace, request = writer.workspace, admission.request
        self._writer, self._protocol, self.admission = writer, protocol, admission
        refuse_tokens({"fields": dict(request.fields), "override": admission.reason})
        self._folder = request.folder or Path.cwd()
        words = [word.encode(errors="replace").decode() for word in request.command]
        self._command = StoredCommand(words, protocol, workspace.root, self._folder)
        self._commit = _head(workspace)

    def record(self, row_type: type[RunStart], overlapped: Sequence[str] = ()) -> RunStart:
        request, verdict = self.admission.request, self.admission.verdict
        compared = [rule for rule in verdict.matched if rule.same_across_runs]
        row = row_type(
            started_at=self._writer.now().isoformat(timespec="microseconds"),
            origin=request.origin,
            command=self._command.committed,
            folder=self._folder_from_root(),
            fields={name: masked_value(name, value) for name, value in request.fields.items()},
            commit=self._commit,
            protocol_hash=self._protocol.hash,
            rules=self._protocol.digests,
            matched=[rule.id for rule in verdict.matched],
            same_across_runs={rule.id: rule.flag or "" for rule in compared},
            flag_values={
                flag: [value and self._harmless(value) for value in values]
                for flag, values in verdict.values.items()
            },
            violations=self._stored(verdict.violations),
            unchecked=self._stored(verdict.unchecked),
            contention=["overlap"] if overlapped else [],
            overlapped=list(overlapped),
        )
        if reason := self.admission.reason:
            broken = list(dict.fromkeys(violation.rule for violation in row.violations))
            row = row.with_changes(override=Override(reason=reason, rules=broken))
        if request.origin == "hook" and not row.violations:
            row = add_run_row(self._writer, row)
        else:
            row = self._writer.append(RUNS, row)
        if self._command.whole != row.command:
            keep_command(self._writer.workspace, row.id, self._command.whole)
        return row

    def _stored(self, violations: Sequence[Violation]) -> list[BrokenRule]:
        return [
            BrokenRule(rule=found.rule.id, message=self._harmless(found.message))
            for found in violations
        ]

    def _harmless(self, text: str) -> str:
        return TOKEN_SHAPES.without_tokens(text.encode(errors="replace").decode())

    def _folder_from_root(self) -> str:
        root = self._writer.workspace.root
        if self._folder == root or not self._folder.is_relative_to(root):
            return ""
        return self._harmless(str(self._folder.relative_to(root)))


def _head(workspace: Workspace) -> str | None:
    try:
        return Git(workspace.root).run("rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return None


def _open_run(workspace: Workspace, pending: PendingRun) -> RunStart:
    enclosing = os.environ.get(WITHIN_VARIABLE, "").split()
    others: list[ActiveRun] = []
    for run in active_runs(workspace).values():
        if not run.is_alive:
            drop_active_run(workspace, run)
        elif run.id not in enclosing:
            others.append(run)
    row = pending.record(RunStart, [run.id for run in others])
    for run in others:
        run.overlapped.append(row.id)
        save_active_run(workspace, run)
    own = replace(
        ActiveRun.open(workspace, row.id, pending.admission.request.lock),
        overlapped=row.overlapped,
        # By the file system's clock, which can lag behind ours.
        file_clock=RUNS.path(workspace).stat().st_ctime_ns,
        fields=row.fields,
        excused=[_key_of(objection) for objection in pending.admission.verdict.broken],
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
            row = row.with_changes(results=results_since(workspace, run.file_clock))
        writer.append(RUNS, row)
        if run:
            drop_active_run(workspace, run)


def close_hooks_run(writer: Writer, end: RunEnd, file_clock: int | None) -> None:
    """Its end goes where its start is: only an exception may change a file that git tracks."""
    workspace = writer.workspace
    if file_clock:
        end = end.with_changes(results=results_since(workspace, file_clock))
    with workspace.locked():
        # A checkout of another branch may have taken the start away.
        if any(row.id == end.run for row in RUNS.read(workspace).rows):
            writer.append(RUNS, end)
        else:
            add_run_row(writer, end)


def _with_timing(row: RunEnd, run: ActiveRun, closed: float) -> RunEnd:
    """With the run's duration, and with what else kept the machine busy meanwhile."""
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


# The result files that a run wrote: those that a rule or a measure reads.


def results_since(workspace: Workspace, clock: int) -> dict[str, str]:
    """Each result file that changed since then, with a stamp of its content."""
    results: dict[str, str] = {}
    for name in sorted({*_ruled_files(workspace), *_measured_files(workspace)}):
        path = workspace.root / name
        with suppress(OSError):
            is_written = path.stat().st_ctime_ns >= clock and len(results) < _MOST_RESULTS
            if is_written and name.isprintable() and not TOKEN_SHAPES.find(name):
                results[name] = stamp_of(path)
    return results


def _ruled_files(workspace: Workspace) -> Iterator[str]:
    with suppress(RetroError, OSError):  # a slip in the protocol must not cost a run its end
        for rule in load_protocol(workspace).rules:
            yield from files_of(rule, workspace.root)


def _measured_files(workspace: Workspace) -> Iterator[str]:
    for measure in load_definitions(workspace).measures.values():
        yield from matching(workspace.root, measure.source)
