"""The names of the five kinds of mechanism, and paths inside the project."""

import posixpath
import re
import unicodedata
from typing import Literal, get_args

Kind = Literal["quota", "commit-gate", "cli", "owner-decision", "one-off"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def canonical_path(path: str) -> str:
    typed = unicodedata.normalize("NFC", path.strip()).replace("\\", "/")
    return posixpath.normpath(typed) if typed else ""


def leaves_project(path: str) -> bool:
    """Whether a canonical path is absolute or climbs above the project's root."""
    return re.match(r"/|[A-Za-z]:/|~/|\.\.(/|$)", path) is not None


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
