"""What a row stores about a Try's mechanism."""

from typing import Literal

from .base import Model
from .policy import WindowName

ProofState = Literal["bites", "passes", "fails", "unknown"]


class CountedGain(Model, frozen=True):
    """The piece of work that backs a new Try."""

    id: str = ""
    name: str = ""
    what: str = ""
    size: int = 0
    along: list[str] = []  # the ids of the work in the Try's `paths` that went with it


class LineChange(Model, frozen=True):
    """How format 1 counted work: a file or a command, by the lines that it gained."""

    name: str = ""
    before: str = ""
    after: str = ""
    gained: int = 0
    counted: bool = False  # this is the change that carried the Try


class Novelty(Model, frozen=True):
    verdict: Literal["new", "unknown"] | None = None
    detail: str = ""
    window: WindowName | None = None
    start_commit: str | None = None
    end_commit: str | None = None
    uncommitted: bool = False
    gain: CountedGain | None = None
    line_changes: list[LineChange] = []

    @property
    def counted_ids(self) -> list[str]:
        return [self.gain.id] if self.gain else [change.after for change in self.line_changes]


class Evidence(Model, frozen=True):
    state: Literal["found", "unknown", "none"] | None = None
    source: str = ""
    detail: str = ""
    mechanism: str = ""  # the reference, down to the case or job that the Try was given
    parsed: bool = True
    hashes: dict[str, str] = {}
    marks: list[str] = []
    line_hashes: dict[str, str] = {}  # format 1's digests
    novelty: Novelty | None = None
    replaced: list[str] = []
    test: str = ""  # the case or file that a proof is about, if the Try rests on one
    proof: ProofState | None = None
    quota_measure: str = ""  # the measure that reads the quota, if the Try rests on one

    @property
    def is_proved(self) -> bool:
        return self.proof == "bites" or bool(self.quota_measure)
