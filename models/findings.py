"""A finding: one error or warning about a draft, with its place and its fix."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .paths import ItemPath, TreePath, dotted
from .text import counted, one_line

Severity = Literal["error", "warning"]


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
