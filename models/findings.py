"""What the validator says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .text import counted, one_line

Location = tuple[str | int, ...]
Severity = Literal["error", "warning"]


def dotted(path: Location) -> str:
    """Spell a path as in `media.bluesky.tryNext[2].operation`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def is_within(path: Location, ancestor: Location) -> bool:
    return path[: len(ancestor)] == ancestor


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    path: Location
    message: str
    fix: str
    why: str | None = None
    severity: Severity = "error"
    file: str = ""
    line: int = 0  # a rule leaves the place to `check`, which finds it from the path
    column: int = 0

    @property
    def medium(self) -> str | None:
        return str(self.path[1]) if len(self.path) > 1 and self.path[0] == "media" else None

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
