"""The runs ledger: the rows that mark starts and ends, and the runs that they add up to."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..models.base import Model
from ..models.json_values import Json
from .rows import Row

RunState = Literal["running", "finished", "refused", "lost"]
RunOrigin = Literal["", "hook", "routine"]


class BrokenRule(Model, frozen=True):
    rule: str = ""
    message: str = ""


class Override(Model, frozen=True):
    reason: str = ""
    rules: list[str] = []  # the ids of those that it broke


class RunRow(Row, frozen=True, kw_only=True, tag_field="event"):
    contention: list[str] = []
    overlapped: list[str] = []  # the ids of other runs


class RunStart(RunRow, frozen=True, kw_only=True, tag="start"):
    optional_keys = ("origin", "folder", "flagValues", "violations", "unchecked", "override")

    started_at: str | None = None
    origin: RunOrigin = ""
    command: list[str] = []  # only its harmless words
    folder: str = ""  # from the project's root
    fields: dict[str, str] = {}
    commit: str | None = None
    protocol_hash: str | None = None
    rules: dict[str, str] = {}  # the digest of each rule in force
    matched: list[str] = []
    same_across_runs: dict[str, str] = {}  # rule id and flag
    flag_values: dict[str, list[str | None]] = {}  # of those flags, in the program that ran
    violations: list[BrokenRule] = []
    unchecked: list[BrokenRule] = []
    override: Override | None = None


class RunRefused(RunStart, frozen=True, tag="refused"):
    pass


class Preflight(RunStart, frozen=True, tag="preflight"):
    """A command that was only checked here, and was overridden or went unchecked."""


class RunEnd(RunRow, frozen=True, kw_only=True, tag="end"):
    optional_keys = ("otherCores", "results")

    run: str = ""  # the id of its start
    ended_at: str | None = None
    exit_code: int | None = None
    duration_seconds: float | None = None
    other_cores: float | None = None
    results: dict[str, str] = {}  # the result files that it wrote, each with its stamp

    def earlier_ids(self) -> list[str]:
        return [self.run] if self.run else []


RUN_TYPES = (RunStart, RunRefused, Preflight, RunEnd)


class Run(Struct, frozen=True):
    start: RunStart
    end: RunEnd | None
    state: RunState
    whole_command: list[str] | None = None  # known only on the machine that ran it

    @property
    def command(self) -> list[str]:
        return self.whole_command or self.start.command

    @property
    def command_line(self) -> str:
        return shlex.join(self.command)

    @property
    def committed_line(self) -> str:
        """The only form that may go into a draft, or any other file that gets committed."""
        return shlex.join(self.start.command)

    @property
    def exit_code(self) -> int | None:
        return self.end.exit_code if self.end else None

    @property
    def has_failed(self) -> bool:
        return bool(self.exit_code)

    @property
    def results(self) -> dict[str, str]:
        return self.end.results if self.end else {}

    @property
    def override(self) -> Override | None:
        return self.start.override

    @property
    def latest(self) -> RunRow:
        """The row that knows most about what ran beside it."""
        return self.end or self.start

    def to_json(self) -> Json:
        start, end = self.start, self.end or RunEnd()
        return {
            "id": start.id,
            "state": self.state,
            "preflightOnly": isinstance(start, Preflight),
            "origin": start.origin or None,
            "command": self.command,
            "folder": start.folder or ".",
            "fields": start.fields,
            "startedAt": start.started_at,
            "commit": start.commit,
            "protocolHash": start.protocol_hash,
            "endedAt": end.ended_at,
            "durationSeconds": end.duration_seconds,
            "exitCode": end.exit_code,
            "otherCores": end.other_cores,
            "contention": self.latest.contention,
            "overlapped": self.latest.overlapped,
            "override": msgspec.to_builtins(start.override),
            "violations": msgspec.to_builtins(start.violations),
            "unchecked": msgspec.to_builtins(start.unchecked),
            "results": list(self.results),
        }


def runs_in(
    rows: Iterable[RunRow], alive: Collection[str], whole_commands: Mapping[str, list[str]]
) -> list[Run]:
    """Oldest first. A start with no end is lost, unless its id is among the `alive`."""
    unique = {row.id: row for row in rows}.values()
    ends: dict[str, RunEnd] = {}
    for row in unique:
        if isinstance(row, RunEnd):  # a script's own trap can amend the status in a second row
            ends[row.run] = replace(ends.get(row.run, row), exit_code=row.exit_code)

    def state(start: RunStart) -> RunState:
        if isinstance(start, RunRefused):
            return "refused"
        if start.id in ends or isinstance(start, Preflight):
            return "finished"
        return "running" if start.id in alive else "lost"

    starts = sorted(
        (row for row in unique if isinstance(row, RunStart)), key=lambda row: row.seconds
    )
    return [Run(row, ends.get(row.id), state(row), whole_commands.get(row.id)) for row in starts]
