"""The five kinds of mechanism, and the canonical spelling of a reference to one."""

import posixpath
import re
import unicodedata
from typing import Literal, get_args

from .text import visible
from .week import Week

Kind = Literal["quota", "commit-gate", "cli", "owner-decision", "one-off"]
KINDS: tuple[Kind, ...] = get_args(Kind)
KINDS_WITH_REFERENCE: tuple[Kind, ...] = ("quota", "commit-gate", "cli")

_RUNNER = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?|(?:uv|poetry|pdm) run|make|just) (?=\S+$)"
)


def canonical_path(path: str) -> str:
    typed = unicodedata.normalize("NFC", path.strip()).replace("\\", "/")
    return posixpath.normpath(typed) if typed else ""


def leaves_project(path: str) -> bool:
    """Whether a canonical path is absolute or climbs above the project's root."""
    return re.match(r"/|[A-Za-z]:/|~/|\.\.(/|$)", path) is not None


def canonical_reference(kind: Kind | None, reference: str) -> str:
    if not visible(reference):
        return ""
    match kind:
        case "commit-gate":
            return canonical_path(reference)
        case "cli":
            name = visible(reference)
            runner = _RUNNER.match(name)
            return name[runner.end() :] if runner else name
        case "quota":
            return str(Week.read(reference) or reference.strip())
        case _:
            return reference


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
