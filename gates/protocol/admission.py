"""Checking a command against the protocol, and recording its run.

The start is on disk before the command starts.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from ...host.git import Git, GitError
from ...ledgers.ledger import RUNS
from ...ledgers.local_runs import (
    ActiveRun,
    active_runs,
    drop_active_run,
    keep_command,
    save_active_run,
)
from ...ledgers.masking import masked, masked_value
from ...ledgers.protocol_file import load_protocol
from ...ledgers.run_log import (
    BrokenRule,
    Override,
    Preflight,
    RunEnd,
    RunRefused,
    RunStart,
)
from ...ledgers.token_library import refuse_tokens, token_shapes
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError
from ...models.json_values import Json
from ...models.protocol import Protocol, Violation
from ..writer import Writer
from .command_rules import command_violations
from .stored_command import StoredCommand

OVERRIDE_VARIABLE = "PROTOCOL_OVERRIDE"
WITHIN_VARIABLE = "RETRO_RUN"  # the runs that enclose this process; they do not contend with it

_BUSY_SHARE, _BUSY_CORES, _BUSY_SECONDS = 0.25, 0.7, 0.25


class RunRequest(Struct, frozen=True):
    command: Sequence[str]
    fields: Mapping[str, str] = {}
    override: str | None = None


class Admission(Struct, frozen=True):
    violations: list[Violation]
    is_admitted: bool
    shortfall: str | None = None  # why the override does not do
    row: RunStart | None = None

    def to_json(self) -> Json:
        return {
            "ok": self.is_admitted,
            "overridden": self.is_admitted and bool(self.violations),
            "overrideError": self.shortfall,
            "violations": [violation.to_json() for violation in self.violations],
            "run": self.row and self.row.id,
        }


def admit(writer: Writer, request: RunRequest, pid: int | None = None) -> Admission:
    """Check a command. With a `pid`, open its run, which lasts as long as that process does.

    A refusal and an override are always recorded. If a start cannot be, this raises.
    """
    workspace = writer.workspace
    protocol = load_protocol(workspace)
    violations = command_violations(protocol, request.command, request.fields)
    if not violations and pid is None:
        return Admission([], is_admitted=True)
    shortfall = None
    if violations and request.override:
        shortfall = writer.facts().reason_floor.why_not_a_reason(request.override)
    if violations and (shortfall or not request.override):
        refusal = PendingRun(writer, protocol, replace(request, override=None), violations)
        with suppress(RetroError, OSError), workspace.locked():  # it is refused either way
            return Admission(violations, False, shortfall, refusal.record(RunRefused))
        return Admission(violations, False, shortfall)
    pending = PendingRun(writer, protocol, request, violations)
    with workspace.locked():
        row = pending.record(Preflight) if pid is None else _open_run(workspace, pending, pid)
    return Admission(violations, True, row=row)


class PendingRun:
    """A command that has been checked, with all that its row will say. Secrets are masked."""

    def __init__(
        self, writer: Writer, protocol: Protocol, request: RunRequest, violations: list[Violation]
    ) -> None:
        workspace = writer.workspace
        self._writer, self._protocol, self._request = writer, protocol, request
        self._violations = violations
        self._reason = request.override if violations else None
        refuse_tokens(workspace, {"fields": dict(request.fields), "override": self._reason})
        self._shapes = token_shapes(workspace)
        self._words = [word.encode(errors="replace").decode() for word in request.command]
        self._command = StoredCommand(self._words, protocol, self._shapes, workspace.root)
        self._commit = _head(workspace)

    def record(self, row_type: type[RunStart], overlapped: Sequence[str] = ()) -> RunStart:
        matched = [rule for rule in self._protocol.rules if rule.applies_to(self._words)]
        fields = self._request.fields
        row = row_type(
            started_at=self._writer.now().isoformat(timespec="microseconds"),
            command=self._command.committed,
            fields={name: masked_value(name, value) for name, value in fields.items()},
            commit=self._commit,
            protocol_hash=self._protocol.hash,
            rules=self._protocol.digests,
            matched=[rule.id for rule in matched],
            same_across_runs={
                rule.id: rule.flag or "" for rule in matched if rule.same_across_runs
            },
            violations=[
                BrokenRule(violation.rule.id, self._shapes.without_tokens(violation.message))
                for violation in self._violations
            ],
            contention=["overlap"] if overlapped else [],
            overlapped=list(overlapped),
        )
        if self._reason:
            broken = list(dict.fromkeys(violation.rule for violation in row.violations))
            row = replace(row, override=Override(masked(self._reason), broken))
        row = self._writer.append(RUNS, row)
        if self._command.whole != row.command:
            keep_command(self._writer.workspace, row.id, self._command.whole)
        return row


def _open_run(workspace: Workspace, pending: PendingRun, pid: int) -> RunStart:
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
    save_active_run(workspace, replace(ActiveRun.open(row.id, pid), overlapped=row.overlapped))
    return row


def close_run(writer: Writer, run_id: str, exit_code: int) -> None:
    workspace, closed = writer.workspace, time.monotonic()
    ended_at = writer.now().isoformat(timespec="microseconds")
    row = RunEnd(run=run_id, ended_at=ended_at, exit_code=exit_code)
    with workspace.locked():
        if run := active_runs(workspace).get(run_id):
            row = _with_timing(row, run, closed)
        writer.append(RUNS, row)
        if run:
            drop_active_run(workspace, run)


def _with_timing(row: RunEnd, run: ActiveRun, closed: float) -> RunEnd:
    """With the run's duration, and with what else kept the machine busy meanwhile."""
    row = replace(row, duration_seconds=round(closed - run.opened, 3), overlapped=run.overlapped)
    if run.overlapped:
        row = replace(row, contention=["overlap"])
    others = run.others_cpu_seconds()
    cores = others / max(time.monotonic() - run.opened, 0.001)
    if others >= _BUSY_SECONDS and cores >= max(_BUSY_CORES, _BUSY_SHARE * (os.cpu_count() or 1)):
        row = replace(row, contention=[*row.contention, "busy"], other_cores=round(cores, 1))
    return row


def _head(workspace: Workspace) -> str | None:
    try:
        return Git(workspace.root).run("rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return None
