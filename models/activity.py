"""What a recorded week keeps of its runs and routines."""

from typing import Literal

from .base import Model

NoteKind = Literal["override", "unchecked", "contention", "protocol", "refused"]


class ResultNote(Model, frozen=True):
    """Something about a run that must be read beside a result file that it wrote."""

    path: str = ""
    run: str = ""  # its short id
    kind: NoteKind = "override"
    text: str = ""


class RunException(Model, frozen=True):
    """A command that was overridden, refused or not checked. Repeats of it are counted."""

    at: str = ""  # the first time
    command: str = ""  # only its harmless words
    rules: list[str] = []
    reason: str = ""  # the override's, or else what the rules found
    count: int = 1
    results: list[str] = []  # the files that it wrote


class RoutineWin(Model, frozen=True):
    at: str = ""  # the first time
    routine: str = ""
    by: str = ""
    text: str = ""
    count: int = 1


class WeekActivity(Model, frozen=True):
    runs: int = 0
    overrides: list[RunException] = []
    refusals: list[RunException] = []
    unchecked: list[RunException] = []
    wins: list[RoutineWin] = []
    notes: list[ResultNote] = []  # on the files that the week's runs wrote
