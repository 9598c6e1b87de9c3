"""Commands whose argument is someone's sentence."""

import re
import sys
from typing import Any

import click

from ..ledgers.drafts.draft_file import read_limited
from ..models.text import decode

_OPTION = re.compile(r"--?|-[A-Za-z]|--[a-z][\w-]*(=.*)?", re.DOTALL)
_NO_OPTION = "\0"  # hides a dash from the parser. No real argument can hold it
_TEXT_ARGUMENTS = ("text", "value")


class TextCommand(click.Command):
    """Takes `-12% sales` as text and not as options, and `-` as the text on standard input."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def hidden(word: str) -> str:
            is_text = word.startswith("-") and not _OPTION.fullmatch(word)
            return _NO_OPTION + word if is_text else word

        rest = super().parse_args(ctx, list(map(hidden, args)))
        for name, value in ctx.params.items():
            ctx.params[name] = _as_meant(
                value, name in _TEXT_ARGUMENTS and not ctx.resilient_parsing
            )
        return rest


def _as_meant(value: Any, may_be_input: bool) -> Any:
    if isinstance(value, tuple):
        return tuple(_as_meant(part, may_be_input) for part in value)  # pyright: ignore[reportUnknownVariableType]
    if value == "-" and may_be_input:
        return _standard_input()
    return value.removeprefix(_NO_OPTION) if isinstance(value, str) else value


def _standard_input() -> str:
    try:
        return decode(read_limited(sys.stdin.buffer)).rstrip("\n")
    except UnicodeError:
        raise click.UsageError("standard input is not UTF-8.") from None
