"""Standard output, standard error and the exit status, and the options that all commands share."""

import json
import os
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import click

from ..models.errors import Refused, RetroError, explain
from ..models.json_values import sequence
from ..models.lines import Line, Tone
from ..models.text import printable

DONE, REFUSED, FAILED, INTERRUPTED = 0, 1, 2, 130


def _note_json(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
    ctx.meta["json"] = is_given


json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=_note_json,
    help="Print the result as JSON.",
)

_STYLES: dict[Tone, dict[str, Any]] = {
    "strong": {"bold": True},
    "muted": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "accent": {"fg": "cyan"},
    "keyword": {"fg": "magenta"},
    "literal": {"fg": "yellow"},
}


def whole_text(text: str) -> str:
    """Refuse an argument whose bytes were not text in this locale."""
    try:
        text.encode()
    except UnicodeError:
        raise ValueError("it is not UTF-8") from None
    return text


def wants_json() -> bool:
    return click.get_current_context().meta["json"]


def emit(result: object, lines: Iterable[Line] | str) -> None:
    """Print a command's result: as JSON with --json, and otherwise as these lines."""
    if wants_json():
        print_json(_as_json(result))
    elif isinstance(lines, str):
        say(lines)
    else:
        print_lines(lines)


def _as_json(result: Any) -> object:
    if entries := sequence(result):
        return list(map(_as_json, entries))
    return result.to_json() if hasattr(result, "to_json") else result


def print_lines(lines: Iterable[Line]) -> None:
    colour = False if os.environ.get("NO_COLOR") else None  # None: only on a terminal
    for line in lines:
        click.echo("".join(_styled(*span) for span in line), color=colour)


def _styled(text: str, tone: Tone) -> str:
    # A text's further lines are indented, so that none can pass for a line of ours.
    text = printable(text).rstrip("\n").replace("\n", "\n       ")
    return click.style(text, **_STYLES[tone]) if tone and text else text


def say(text: str, tone: Tone = "") -> None:
    print_lines([[(text, tone)]])


def print_text(text: str) -> None:
    """Print a text of our own exactly as it is."""
    click.echo(text, nl=False)


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    # JSON leaves these raw, and some terminals obey them.
    click.echo(text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}))


def notice(text: str) -> None:
    for line in printable(text).split("\n"):
        click.echo(f"retro: {line}", err=True)


def run(command: click.Command, arguments: list[str]) -> int:
    """Run a command, and turn each expected failure into a message and a status."""
    try:
        return command.main(arguments, "retro", standalone_mode=False) or DONE
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
        return _failed(arguments, error.format_message(), FAILED)
    except RetroError as error:
        notice(str(error))
        status = REFUSED if isinstance(error, Refused) else FAILED
        return _failed(arguments, str(error), status, error.week)
    except OSError as error:
        notice(explain(error))
        return _failed(arguments, explain(error), FAILED)


def _failed(arguments: list[str], message: str, status: int, week: str | None = None) -> int:
    if "--json" in takewhile(lambda word: word != "--", arguments):
        print_json({"ok": False, "week": week, "counters": {}, "findings": [], "error": message})
    return status
