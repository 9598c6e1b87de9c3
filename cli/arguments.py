"""What several commands take: the workspace, a week, a draft, a text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import click

from ..gates.week.facts import due_week, gather_facts
from ..ledgers.workspace import Workspace
from ..models.facts import Facts
from ..models.week import Week
from .output import notice


def parse_week(text: str) -> Week:
    """An ISO week, or any date in it."""
    with suppress(ValueError):
        text = str(Week.containing(date.fromisoformat(text)))
    return Week.parse(text)


def whole_text(text: str) -> str:
    """Refuse an argument whose bytes were not text in this locale."""
    try:
        text.encode()
    except UnicodeError:
        raise ValueError("it is not UTF-8") from None
    return text


def open_workspace() -> tuple[Workspace, Facts]:
    workspace = Workspace.find(Path.cwd())
    facts = gather_facts(workspace)
    for skipped in facts.notices:
        notice(skipped)
    return workspace, facts


@dataclass(frozen=True)
class DraftArgument:
    path: Path | None  # None: standard input
    week: Week | None  # known beforehand only for the workspace's own drafts


def resolve_draft(argument: str | None, workspace: Workspace, facts: Facts) -> DraftArgument:
    if argument == "-":
        return DraftArgument(None, None)
    if argument is not None and not _is_meant_as_week(argument):
        return DraftArgument(Path(argument), workspace.week_of(Path(argument)))
    try:
        week = due_week(workspace, facts) if argument is None else parse_week(argument)
    except ValueError as cause:
        raise click.BadParameter(str(cause), param_hint="DRAFT") from None
    return DraftArgument(workspace.draft(week), week)


def _is_meant_as_week(argument: str) -> bool:
    looks_like_one = re.fullmatch(r"\d{4}[-\s\dwW]+", argument) and not Path(argument).is_file()
    return bool(Week.read(argument) or looks_like_one)
