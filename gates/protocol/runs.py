"""Preflight, and the record of a run's window. The start is on disk before the command starts."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...host import clock
from ...host.git import Git, GitError
from ...ledgers.ledger import RUNS
from ...ledgers.policy_file import load_policy
from ...ledgers.protocol_file import load_protocol
from ...ledgers.running import Window, drop_window, save_window, windows
from ...ledgers.token_shapes import refuse_tokens, token_shapes
from ...ledgers.whole_commands import keep_command, whole_commands
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError
from ...models.protocol import Protocol, Violation
from ...models.rows import Json, Row, Via
from ...models.runs import Run, runs_in
from ...models.secrets import masked, masked_value
from .commands import command_violations
from .harmless import StoredCommand

OVERRIDE_VARIABLE = "PROTOCOL_OVERRIDE"
WITHIN_VARIABLE = "RETRO_RUN"  # the runs that enclose this process; they do not contend with it

_BUSY_SHARE, _BUSY_CORES, _BUSY_SECONDS = 0.25, 0.7, 0.25


@dataclass(frozen=True)
class Request:
    command: Sequence[str]
    fields: Mapping[str, str] = field(default_factory=dict[str, str])
    override: str | None = None


@dataclass(frozen=True)
class Admission:
    violations: list[Violation]
    is_admitted: bool
    shortfall: str | None = None  # why the override does not do
    row: Row | None = None

    def to_json(self) -> Json:
        return {
            "ok": self.is_admitted,
            "overridden": self.is_admitted and bool(self.violations),
            "overrideError": self.shortfall,
            "violations": [violation.to_json() for violation in self.violations],
            "run": self.row and self.row.id,
        }


@dataclass(frozen=True)
class Start:
    """What is recorded as a command starts, or is refused."""

    content: Json
    whole_command: list[str]
    now: datetime

    def record(self, workspace: Workspace, event: str, via: Via, **more: object) -> Row:
        row = RUNS.append(workspace, {"event": event, **self.content, **more}, via, self.now)
        if self.whole_command != self.content["command"]:
            keep_command(workspace, row.id, self.whole_command)
        return row


def admit(workspace: Workspace, request: Request, via: Via, pid: int | None = None) -> Admission:
    """Check a command. With a `pid`, open its run, which lasts as long as that process does.

    A refusal and an override are always recorded. If a start cannot be, this raises.
    """
    protocol = load_protocol(workspace)
    violations = command_violations(protocol, request.command, request.fields)
    shortfall = _shortfall(workspace, request.override) if violations and request.override else None
    is_admitted = not violations or (bool(request.override) and not shortfall)
    if not violations and pid is None:
        return Admission([], True)
    start = start_of(workspace, protocol, request, violations, is_admitted, _now(workspace))
    start.content["commit"] = _head(workspace)
    if not is_admitted:
        with suppress(RetroError, OSError), workspace.locked():  # it is refused either way
            return Admission(violations, False, shortfall, start.record(workspace, "refused", via))
        return Admission(violations, False, shortfall)
    with workspace.locked():
        if pid is None:
            return Admission(violations, True, row=start.record(workspace, "preflight", via))
        return Admission(violations, True, row=_open(workspace, start, via, pid))


def start_of(
    workspace: Workspace,
    protocol: Protocol,
    request: Request,
    violations: list[Violation],
    is_admitted: bool,
    now: datetime,
) -> Start:
    reason = request.override if violations and is_admitted else None
    refuse_tokens(workspace, {"fields": dict(request.fields), "override": reason})
    shapes = token_shapes(workspace)
    command = [word.encode(errors="replace").decode() for word in request.command]
    stored = StoredCommand(command, protocol, shapes, workspace.root)
    matched = [rule for rule in protocol.rules if rule.applies_to(command)]
    content: Json = {
        "startedAt": now.isoformat(timespec="microseconds"),
        "command": stored.committed,
        "fields": {name: masked_value(name, value) for name, value in request.fields.items()},
        "protocolHash": protocol.hash,
        "rules": protocol.digests,
        "matched": [rule.id for rule in matched],
        "sameAcrossRuns": {rule.id: rule.flag for rule in matched if rule.same_across_runs},
    }
    if violations:
        content["violations"] = [
            {"rule": one.rule.id, "message": shapes.without_tokens(one.message)}
            for one in violations
        ]
    if reason:
        broken = list(dict.fromkeys(one.rule.id for one in violations))
        content["override"] = {"reason": masked(reason), "rules": broken}
    return Start(content, stored.whole, now)


def _open(workspace: Workspace, start: Start, via: Via, pid: int) -> Row:
    enclosing = os.environ.get(WITHIN_VARIABLE, "").split()
    others: list[Window] = []
    for window in windows(workspace).values():
        if not window.is_alive:
            drop_window(workspace, window)
        elif window.id not in enclosing:
            others.append(window)
    overlapped = [window.id for window in others]
    row = start.record(workspace, "start", via, **_contention(overlapped))
    for window in others:
        window.overlapped.append(row.id)
    for window in (*others, replace(Window.open(row.id, pid), overlapped=overlapped)):
        save_window(workspace, window)
    return row


def close(workspace: Workspace, run: str, exit_code: int, via: Via) -> None:
    closed, now = time.monotonic(), _now(workspace)
    content: Json = {
        "event": "end",
        "run": run,
        "endedAt": now.isoformat(timespec="microseconds"),
        "exitCode": exit_code,
    }
    with workspace.locked():
        if window := windows(workspace).get(run):
            seconds, others = closed - window.opened, window.others_cpu_seconds()
            cores = others / max(time.monotonic() - window.opened, 0.001)
            is_busy = others >= _BUSY_SECONDS and cores >= max(
                _BUSY_CORES, _BUSY_SHARE * (os.cpu_count() or 1)
            )
            content |= {
                "durationSeconds": round(seconds, 3),
                **_contention(window.overlapped, is_busy),
            }
            content |= {"otherCores": round(cores, 1)} if is_busy else {}
        RUNS.append(workspace, content, via, now)
        if window:
            drop_window(workspace, window)


def all_runs(workspace: Workspace) -> tuple[list[Run], list[str]]:
    """The runs, and a notice for each line that was skipped."""
    # In this order, a run that ends between the two readings is not taken for lost.
    alive = {id for id, window in windows(workspace).items() if window.is_alive}
    reading = RUNS.read(workspace)
    alive |= {id for id, window in windows(workspace).items() if window.is_alive}
    return runs_in(reading.rows, alive.__contains__, whole_commands(workspace)), reading.notices


def _contention(overlapped: list[str], is_busy: bool = False) -> Json:
    return {
        "contention": ["overlap"] * bool(overlapped) + ["busy"] * is_busy,
        "overlapped": overlapped,
    }


def _shortfall(workspace: Workspace, reason: str) -> str | None:
    from ..week.baseline import reason_floor
    from ..week.facts import gather_facts
    from ..week.rules.supersede import reason_shortfall

    return reason_shortfall(reason, reason_floor(gather_facts(workspace)))


def _now(workspace: Workspace) -> datetime:
    try:
        return clock.now().astimezone(load_policy(workspace).zone)
    except RetroError:  # a slip in the policy must not cost a run its record
        return clock.now()


def _head(workspace: Workspace) -> str | None:
    try:
        return Git(workspace.root).run("rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:
        return None
