"""Editing a field or the whole draft in $EDITOR."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from ...host.editor import run_editor
from ...host.files import decode, replace_file
from ...ledgers.drafts import draft_bytes
from ...ledgers.yaml_reader import read_document
from ...ledgers.yaml_writer import dump_yaml
from ...models.document import Node
from ...models.errors import RetroError
from ...models.merge import identify, merge
from ...reports.lines import finding_lines
from .. import dialogs
from . import editing
from .fields import FIELDS

if TYPE_CHECKING:
    from .screen import ReviewScreen


async def edit_field(screen: ReviewScreen) -> None:
    if (row := screen.live_row) is None:
        return
    field = (screen.form and screen.form.field) or FIELDS[row.section][0]
    await screen.sync(now=True)
    row = screen.live_row or row
    copy = _working_copy(screen, f"{field.label}.txt", field.text_in(row.node) + "\n")
    _hand_over(screen, copy)
    try:
        text = decode(copy.read_bytes())
    except UnicodeError:
        raise RetroError(f"{copy} is not UTF-8, so it was not taken in") from None
    editing.set_field(screen, field, text.replace("\r\n", "\n").rstrip("\n"))
    copy.unlink()


async def edit_draft(screen: ReviewScreen, line: int = 0) -> None:
    """The editor gets a copy, so that saving cannot overwrite what the agent writes meanwhile."""
    await screen.sync(now=True)
    session = screen.session
    if session.draft.unreadable:
        _hand_over(screen, session.draft.path, line or session.report.findings[0].line)
        await screen.sync(now=True)
        return
    if not line and screen.row:
        line = session.document.nearest(screen.row.path).line
    _edit_copy(
        screen,
        _working_copy(screen, "draft.yaml", dump_yaml(session.document)),
        session.document,
        line,
    )


def _edit_copy(screen: ReviewScreen, copy: Path, original: Node, line: int) -> None:
    _hand_over(screen, copy, line)
    session = screen.session
    source = read_document(str(copy), draft_bytes(copy) or b"")
    if source.root and source.root.fields and not source.faults:
        edited = identify(session.prepare(source.root), original)
        if dump_yaml(edited) != dump_yaml(original):
            editing.change(
                screen, merge(original, edited, session.document, default="both").document
            )
        copy.unlink()
        return
    lines = [line for fault in source.faults for line in finding_lines(fault, f"line {fault.line}")]
    lines.append([(f"Your version stays in {session.workspace.name_of(copy)}.", "muted")])
    question = dialogs.Question(
        "That is no draft yet", lines, {"again": "Edit again", "leave": "Leave it"}
    )
    line = source.faults[0].line if source.faults else 0
    screen.ask(
        question, lambda answer: answer == "again" and _edit_copy(screen, copy, original, line)
    )


def _working_copy(screen: ReviewScreen, name: str, text: str) -> Path:
    """A new file each time: an earlier one may hold text that was never taken in."""
    stamp = f"{screen.session.facts.now:%Y%m%d-%H%M%S-%f}"
    path = screen.session.workspace.local / "editing" / f"{stamp}-{name}"
    replace_file(path, text.encode())
    return path


def _hand_over(screen: ReviewScreen, path: Path, line: int = 0) -> None:
    failure: RetroError | None = None
    try:
        with screen.app.suspend():
            # Textual does not resume if an exception leaves this block.
            try:
                run_editor(path, line)
            except RetroError as error:
                failure = error
    except SuspendNotSupported:
        failure = RetroError("this terminal cannot be handed to an editor")
    if failure:
        raise failure
