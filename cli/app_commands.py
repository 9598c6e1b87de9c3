"""`retro edit` and `retro demo`: the commands that open the app."""

import os
import sys
import tempfile
from pathlib import Path

import click

from ..ledgers.workspace import NoWorkspace
from ..models.errors import RetroError
from .arguments import open_for_showing, resolve_draft
from .output import DONE, emit, json_option, notice, wants_json


@click.command()
@click.argument("draft", required=False)
def edit(draft: str | None) -> int:
    """Review DRAFT in the app.

    DRAFT is a week, or a YAML or JSON file. It defaults to the week that needs you.
    """
    if draft == "-":
        raise RetroError(
            "the app saves to the file that it edits, so it cannot take standard input."
        )
    if not _has_terminal():
        raise RetroError(
            "the app needs a terminal. "
            "Without one, use `retro draft`, `retro check` and `retro record`."
        )
    return _open_ui(draft)


@click.command()
@click.argument(
    "folder", type=click.Path(file_okay=False, path_type=Path), required=False, metavar="[DIR]"
)
@click.option("--no-open", is_flag=True, help="Only build it.")
@json_option
def demo(folder: Path | None, no_open: bool) -> int:
    """Build a sample shop in DIR and open its draft.

    DIR must be new or empty, or a demo built earlier, which is opened as it is. It defaults to
    a new temporary folder.
    """
    from ..demo.build import build_demo

    folder = (folder or Path(tempfile.mkdtemp(prefix="retro-demo-"))).resolve()
    week = build_demo(folder)
    emit(
        {"root": str(folder), "week": str(week)},
        f"The sample shop is in {folder}. The week to review is {week}.",
    )
    if no_open or wants_json():
        return DONE
    if not _has_terminal():
        notice("there is no terminal to open it in. Run `retro` or `retro check` in that folder.")
        return DONE
    os.chdir(folder)
    return _open_ui(None)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open_ui(draft: str | None) -> int:
    from ..authority.report import week_for_operator

    # With the kitty keyboard protocol on, a Japanese input method's longer commits arrive as
    # garbage. Textual reads this as it is imported.
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    from ..tui.app import run_app

    try:
        workspace, facts = open_for_showing()
    except NoWorkspace:
        status, parting_words = run_app(None)
    else:
        draft = draft or str(week_for_operator(workspace, facts))
        argument = resolve_draft(draft, workspace, facts)
        status, parting_words = run_app((workspace, facts, argument.week, argument.path))
    if parting_words:
        notice(parting_words)
    return status
