"""What a row stores about a Try's mechanism."""

from typing import Literal

from .policy import StretchName
from .shape import Shape

ProofState = Literal["bites", "passes", "fails", "unknown"]


class Built(Shape):
    name: str = ""
    before: str = ""
    after: str = ""
    gained: int = 0
    counted: bool = False  # this is the change that carries the Try


class Novelty(Shape):
    verdict: Literal["new", "unknown"] | None = None
    detail: str = ""
    window: StretchName | None = None
    start_commit: str | None = None
    end_commit: str | None = None
    uncommitted: bool = False
    changes: list[Built] = []


class Evidence(Shape):
    state: Literal["found", "unknown", "none"] | None = None
    source: str = ""
    detail: str = ""
    hashes: dict[str, str] = {}
    novelty: Novelty | None = None
    replaced: list[str] = []
    proof: ProofState | None = None
