"""What the journal holds of ordinary work, and what a recorded week keeps of runs and routines."""

from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Literal

from pydantic import AwareDatetime

from .base import Model

NoteKind = Literal["override", "unchecked", "contention", "protocol", "refused"]


class JournalEntry(Model):
    """A command that was seen, by what it was to the project. It holds none of its words."""

    at: AwareDatetime = datetime.fromtimestamp(0, UTC)
    """When it was seen."""
    by: str = ""
    """What saw it: `hook` for the agent's hook, `run`, `routine`, `git` or `check`."""
    rules: list[str] = []
    """The ids of the protocol's rules that were about it."""
    refused_by: list[str] = []
    """The ids of those that stopped it."""
    ran: list[str] = []
    """The test files, commands, programs and quotas that it ran, by their references."""
    ran_list: str = ""
    """In place of a long `ran`: the digest of the line in which its day lists those names."""
    failed: list[str] = []
    """What stopped something: a command that failed, a case that passes again, a short quota."""


class CaseFailure(Model):
    """A cited case that was seen to fail. A later line about it takes this one's place."""

    checkout: str = ""
    """A digest of the worktree's path."""
    case: str = ""
    """Its reference."""
    version: str = ""
    """A digest of the case as it first failed."""
    mechanisms: list[str] = []
    """What recorded Try items cite it as. Empty if it failed while it was being written."""
    is_told: bool = False
    """Whether the agent has been told of it."""
    is_over: bool = False
    """Whether it has passed since."""


class Use(Model):
    """What was seen of one mechanism in one week."""

    runs: int = 0
    """How often it ran."""
    stops: int = 0
    """How often it stopped something."""
    last_run: str = ""
    """When it last ran."""


class ResultNote(Model):
    """Something about a run that must be read beside a result file that it wrote."""

    path: str = ""
    """The result file, from the project's root."""
    run: str = ""
    """The run's short id."""
    kind: NoteKind = "override"
    """What was amiss with the run."""
    text: str = ""
    """The note, in words."""


class RunException(Model):
    """A command that was overridden, refused or not checked. Repeats of it are counted."""

    at: str = ""
    """When it first happened."""
    command: str = ""
    """Only its harmless words."""
    rules: list[str] = []
    """The ids of the rules concerned."""
    reason: str = ""
    """The override's reason, or else what the rules found."""
    count: int = 1
    """How often it happened."""
    unseen: int = 0
    """How often of those the hook let it through and saw no end, so that it may not have run."""
    results: list[str] = []
    """The files that it wrote."""

    @property
    def doubt(self) -> str:
        if self.unseen == self.count:
            return "not seen to run"
        return f"{self.unseen} not seen to run" if self.unseen else ""


class RoutineWin(Model):
    at: str = ""
    """When it first happened."""
    routine: str = ""
    """The automation's name."""
    by: str = ""
    """Who judged it a win: the operator, or the routine's evaluator."""
    text: str = ""
    """What was gained."""
    count: int = 1
    """How often it happened."""


class WeekActivity(Model):
    runs: int = 0
    """How many runs the week had."""
    watched: list[str] = []
    """The days on which the agent's hook was watching, as ISO dates."""
    use: dict[str, Use] = {}
    """By the name of each test file, case, command, program, rule or quota that was seen."""
    overrides: list[RunException] = []
    """The commands that broke a rule, with a reason."""
    refusals: list[RunException] = []
    """The commands that a rule stopped."""
    unchecked: list[RunException] = []
    """The commands that could not be held against a rule."""
    wins: list[RoutineWin] = []
    """What the routines gained."""
    notes: list[ResultNote] = []
    """The notes on the files that the week's runs wrote."""

    @property
    def watched_days(self) -> list[date]:
        days: list[date] = []
        for text in self.watched:
            with suppress(ValueError):
                days.append(date.fromisoformat(text))
        return days
