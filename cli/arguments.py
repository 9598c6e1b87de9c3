"""What several commands take: the workspace, a week, a draft, a text."""

import re
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import click

from ..gates.week.facts import due_week, gather_facts
from ..gates.week.headless import source_at
from ..ledgers.drafts import read_limited
from ..ledgers.workspace import Workspace
from ..ledgers.yaml_reader import read_document
from ..models.document import Source
from ..models.errors import RetroError
from ..models.facts import Facts
from ..models.policy import TEST_SECONDS
from ..models.rows import WeekRow
from ..models.week import Week
from .agent_actions import Agent
from .output import notice

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TEST_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run of a test file.",
)


def parse_week(text: str) -> Week:
    """An ISO week, or any date in it."""
    with suppress(ValueError):
        text = str(Week.containing(date.fromisoformat(text)))
    return Week.parse(text)


def open_workspace() -> tuple[Workspace, Facts]:
    workspace = Workspace.here()
    facts = gather_facts(workspace)
    for skipped in facts.notices:
        notice(skipped)
    return workspace, facts


@contextmanager
def as_agent() -> Generator[Agent]:
    """Its notices go to standard error, also if the action fails."""
    agent = Agent(Workspace.here(), "cli")
    try:
        yield agent
    finally:
        for line in agent.notices:
            notice(line)


@dataclass(frozen=True)
class DraftArgument:
    path: Path | None  # None: standard input
    week: Week | None  # known beforehand only for the workspace's own drafts


def resolve_draft(argument: str | None, workspace: Workspace) -> DraftArgument:
    if argument == "-":
        return DraftArgument(None, None)
    if argument is not None and not _is_meant_as_week(argument):
        return DraftArgument(Path(argument), workspace.week_of(Path(argument)))
    try:
        week = due_week(workspace) if argument is None else parse_week(argument)
    except ValueError as cause:
        raise click.BadParameter(str(cause), param_hint="DRAFT") from None
    return DraftArgument(workspace.draft(week), week)


def _is_meant_as_week(argument: str) -> bool:
    looks_like_one = re.fullmatch(r"\d{4}[-\s\dwW]+", argument) and not Path(argument).is_file()
    return bool(Week.read(argument) or looks_like_one)


def read_source(argument: DraftArgument, workspace: Workspace) -> Source:
    if argument.path is None:
        return read_document("<stdin>", read_limited(sys.stdin.buffer))
    return source_at(workspace, argument.path, argument.week)


def recorded_rows(week: Week | None, facts: Facts) -> list[WeekRow]:
    if week is None:
        raise RetroError("no week is recorded yet.")
    if rows := facts.weeks.rows(week):
        return rows
    raise RetroError(f"{week} is not recorded. `retro log` lists the weeks that are.")
