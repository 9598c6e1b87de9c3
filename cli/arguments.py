"""What several commands take: the workspace, a week, a draft, a text."""

from __future__ import annotations

import re
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ..ledgers.workspace import Workspace
from ..models.choices import TEST_SECONDS
from ..models.text import decode
from ..models.week import Week
from .output import notice

if TYPE_CHECKING:
    from ..documents.tree import Document
    from ..ledgers.facts import Facts
    from ..ledgers.writer import Writer
    from ..week.agent import Agent

_OPTION = re.compile(r"--?|-[A-Za-z]|--[a-z][\w-]*(=.*)?", re.DOTALL)
_NO_OPTION = "\0"  # hides a dash from the parser. No real argument can hold it
_TEXT_ARGUMENTS = ("text", "value")

_WEEKS_BACK = {"this": 0, "last": 1}


class TextCommand(click.Command):
    """A command whose argument is someone's sentence.

    It takes `-12% sales` as text and not as options, and `-` as the text on standard input.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def hidden(word: str) -> str:
            is_text = word.startswith("-") and not _OPTION.fullmatch(word)
            return _NO_OPTION + word if is_text else word

        rest = super().parse_args(ctx, list(map(hidden, args)))
        for name, value in ctx.params.items():
            may_be_input = name in _TEXT_ARGUMENTS and not ctx.resilient_parsing
            ctx.params[name] = _restore_argument(value, may_be_input)
        return rest


def _restore_argument(value: Any, may_be_input: bool) -> Any:
    if isinstance(value, tuple):
        return tuple(_restore_argument(part, may_be_input) for part in value)  # pyright: ignore[reportUnknownVariableType]
    if value == "-" and may_be_input:
        return _read_standard_input()
    return value.removeprefix(_NO_OPTION) if isinstance(value, str) else value


def _read_standard_input() -> str:
    from ..ledgers.draft_file import read_limited

    try:
        return decode(read_limited(sys.stdin.buffer)).rstrip("\n")
    except UnicodeError:
        raise click.UsageError("standard input is not UTF-8.") from None


def parse_week(text: str) -> Week:
    """An ISO week, any date in it, `this` or `last`."""
    from ..host import clock
    from ..ledgers.policy_file import load_policy

    if text in _WEEKS_BACK:
        return load_policy(Workspace.here()).week_at(clock.now()) - _WEEKS_BACK[text]
    with suppress(ValueError):
        text = str(Week.containing(date.fromisoformat(text)))
    return Week.parse(text)


week_option = click.option(
    "--week", type=parse_week, metavar="WEEK", help="Default: the week due for review."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TEST_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run of a test file.",
)


def open_workspace() -> tuple[Workspace, Facts]:
    from ..ledgers.gather_facts import gather_facts

    workspace = Workspace.here()
    facts = gather_facts(workspace)
    for skipped in facts.notices:
        notice(skipped)
    return workspace, facts


def open_for_showing() -> tuple[Workspace, Facts]:
    from ..ledgers.gather_facts import with_caches

    workspace, facts = open_workspace()
    return workspace, with_caches(workspace, facts)


def open_writer() -> Writer:
    from ..ledgers.writer import Writer

    return Writer(Workspace.here(), "cli")


@contextmanager
def as_agent() -> Generator[Agent]:
    """An agent whose notices are printed to standard error, even if its action fails."""
    from ..week.agent import Agent

    agent = Agent(Workspace.here(), "cli")
    try:
        yield agent
    finally:
        for line in agent.notices:
            notice(line)


class DraftArgument(NamedTuple):
    path: Path | None  # None: standard input
    week: Week | None  # known beforehand only for the workspace's own drafts


def resolve_draft(argument: str | None, workspace: Workspace, facts: Facts) -> DraftArgument:
    from ..week.due_draft import due_week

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
    if Week.read(argument):
        return True
    looks_like_one = re.fullmatch(r"\d{4}[-\s\dwW]+|this|last", argument)
    return bool(looks_like_one) and not Path(argument).is_file()


def read_argument(argument: DraftArgument, workspace: Workspace, facts: Facts) -> Document:
    from ..documents.yaml_reader import read_document
    from ..ledgers.draft_file import read_limited
    from ..week.due_draft import document_at

    if argument.path is None:
        return read_document("<stdin>", read_limited(sys.stdin.buffer))
    return document_at(workspace, facts, argument.path, argument.week)
