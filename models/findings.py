"""What a check says of a draft: its errors and warnings, and how far it is from each floor."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .paths import ItemPath, TreePath, dotted
from .text import counted, one_line

Severity = Literal["error", "warning"]

FLOOR_TITLES = {
    "keep": "Keep",
    "problem": "Problem",
    "newTry": "new Try",
    "summaryJa": "summary",
    "operation": "a Try's operation",
    "note": "a Try's note",
    "what": "what was built",
}
ITEM_FLOORS = {name: FLOOR_TITLES[name] for name in ("keep", "problem", "newTry")}  # count items


class Finding(NamedTuple):
    rule: str
    path: TreePath
    message: str
    fix: str
    why: str | None = None
    severity: Severity = "error"
    file: str = ""
    line: int = 0  # a rule leaves the place to `check`, which finds it from the path
    column: int = 0

    @property
    def medium(self) -> str | None:
        match self.path:
            case ("media", str(medium), *_):
                return medium
            case _:
                return None

    @property
    def item(self) -> ItemPath | None:
        return ItemPath.containing(self.path)

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    @property
    def place(self) -> str:
        return one_line(f"{self.file}:{self.line}:{self.column}")

    def to_json(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "medium": self.medium,
            "path": dotted(self.path),
            "file": self.file,
            "line": self.line,
            "column": self.column,
            "message": self.message,
            "why": self.why,
            "fix": self.fix,
        }


def tally(findings: Sequence[Finding]) -> str:
    errors = sum(finding.is_error for finding in findings)
    return f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}"


class FloorCounter(NamedTuple):
    """How far a medium is from one of its floors."""

    name: str
    have: int
    need: int
    total: int | None = None
    proved: int = 0
    not_run: int = 0  # for want of a sandbox
    checking: int = 0  # items that may yet count, in the UI

    @property
    def met(self) -> bool:
        return self.have >= self.need

    @property
    def is_short(self) -> bool:
        """Whether it misses the floor, whatever becomes of the items that are being checked."""
        return self.have + self.checking < self.need

    def __str__(self) -> str:
        total = f" of {self.total}" if self.total not in (None, self.have) else ""
        return f"{FLOOR_TITLES[self.name]} {self.have}/{self.need}{total}"

    @property
    def proofs(self) -> str:
        return f"{self.proved} proved" + (f", {self.not_run} not run" if self.not_run else "")

    def to_json(self) -> dict[str, int]:
        counts = {"have": self.have, "need": self.need}
        if self.total is not None:
            counts |= {"total": self.total, "proved": self.proved}
        if self.not_run:
            counts["notRun"] = self.not_run
        return counts


MediumCounters = dict[str, FloorCounter]  # by the name of the floor
