"""What a recorded week keeps of its runs and routines."""

from typing import Literal

from .base import Model

NoteKind = Literal["override", "unchecked", "contention", "protocol", "refused"]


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
    results: list[str] = []
    """The files that it wrote."""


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
