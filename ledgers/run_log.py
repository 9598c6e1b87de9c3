"""The runs ledger: the rows that mark starts and ends, and the runs that they add up to."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

from ..models.base import Model
from ..models.json_values import Json
from .rows import Row

RunState = Literal["running", "finished", "refused", "lost", "allowed"]
RunOrigin = Literal["", "hook", "routine"]


class BrokenRule(Model):
    rule: str = ""
    """The rule's id."""
    message: str = ""
    """What it found."""


class Override(Model):
    reason: str = ""
    """Why the command ran all the same."""
    rules: list[str] = []
    """The ids of the rules that it broke."""


class RunRow(Row):
    tag_key = "event"

    contention: list[str] = []
    """`overlap` if another run overlapped it, and `busy` if the machine was."""
    overlapped: list[str] = []
    """The ids of those other runs."""


class RunStart(RunRow):
    tag = "start"
    optional_keys = ("origin", "folder", "flagValues", "violations", "unchecked", "override")

    started_at: str | None = None
    """When it started."""
    origin: RunOrigin = ""
    """`hook` or `routine`, if one of those recorded it."""
    command: list[str] = []
    """Only its harmless words."""
    folder: str = ""
    """Where it ran, from the project's root."""
    fields: dict[str, str] = {}
    """What it was given with --field."""
    commit: str | None = None
    """HEAD as it started."""
    protocol_hash: str | None = None
    """A digest of the protocol file."""
    rules: dict[str, str] = {}
    """The digest of each rule in force, by its id."""
    matched: list[str] = []
    """The ids of the rules that applied to it."""
    same_across_runs: dict[str, str] = {}
    """The flag that must not differ between runs, by its rule's id."""
    flag_values: dict[str, list[str | None]] = {}
    """The values of those flags, in the program that ran."""
    violations: list[BrokenRule] = []
    """The rules that it broke."""
    unchecked: list[BrokenRule] = []
    """The rules that it could not be held against."""
    override: Override | None = None
    """Why it ran though it broke a rule, if it did."""


class RunRefused(RunStart):
    tag = "refused"


class Preflight(RunStart):
    """A command that was only checked here, and was overridden or went unchecked."""

    tag = "preflight"

    @property
    def awaits_an_end(self) -> bool:
        """Whether an end may follow. The agent's hook has listened for one since format 4."""
        return self.origin == "hook" and self.v >= 4


class RunEnd(RunRow):
    tag = "end"
    optional_keys = ("otherCores", "results")

    run: str = ""
    """The id of its start."""
    ended_at: str | None = None
    """When it ended."""
    exit_code: int | None = None
    """The command's status, or 128 plus the signal."""
    duration_seconds: float | None = None
    """How long it took."""
    other_cores: float | None = None
    """How many cores other work kept busy meanwhile, on average."""
    results: dict[str, str] = {}
    """The result files that it wrote, each with its stamp."""

    def earlier_ids(self) -> list[str]:
        return [self.run] if self.run else []


RUN_TYPES = (RunStart, RunRefused, Preflight, RunEnd)


class Run(NamedTuple):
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
        """The masked command, the only form that may go into a file that gets committed."""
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
    def ended(self) -> float:
        """When the run ended, for sorting. A row's own time has only whole seconds."""
        if self.end and self.end.ended_at:
            with suppress(ValueError):
                return datetime.fromisoformat(self.end.ended_at).timestamp()
        return self.latest.seconds

    @property
    def latest(self) -> RunRow:
        """The row that knows most about what ran beside it."""
        return self.end or self.start

    def to_json(self) -> Json:
        start, end = self.start, self.end or RunEnd()
        return {
            "id": start.id,
            "state": self.state,
            "preflightOnly": isinstance(start, Preflight) and self.end is None,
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
            "override": start.override and start.override.to_json(),
            "violations": [broken.to_json() for broken in start.violations],
            "unchecked": [broken.to_json() for broken in start.unchecked],
            "results": list(self.results),
        }


def runs_in(
    rows: Iterable[RunRow], alive: Collection[str], whole_commands: Mapping[str, list[str]]
) -> list[Run]:
    """Pair starts with ends, oldest first. A start with no end is lost, unless it is `alive`."""
    unique = {row.id: row for row in rows}.values()
    ends: dict[str, RunEnd] = {}
    for row in unique:
        if isinstance(row, RunEnd) and (first := ends.setdefault(row.run, row)) is not row:
            # A script's own trap can amend the status in a second row.
            ends[row.run] = first.with_changes(exit_code=row.exit_code)

    def state(start: RunStart) -> RunState:
        if isinstance(start, RunRefused):
            return "refused"
        if start.id in ends:
            return "finished"
        if isinstance(start, Preflight):  # the client may yet deny what the hook let through
            return "allowed" if start.awaits_an_end else "finished"
        return "running" if start.id in alive else "lost"

    starts = [row for row in unique if isinstance(row, RunStart)]
    starts.sort(key=lambda row: (row.seconds, row.started_at or ""))
    return [Run(row, ends.get(row.id), state(row), whole_commands.get(row.id)) for row in starts]
