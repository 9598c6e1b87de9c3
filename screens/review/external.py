"""Editing a field or the whole draft in $EDITOR."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from ...host.editor import run_editor
from ...host.files import decode, read_if_present, replace_file
from ...ledgers.drafts import draft_bytes
from ...ledgers.yaml_reader import read_document
from ...ledgers.yaml_writer import dump_yaml
from ...models.document import Source
from ...models.errors import RetroError
from ...models.merge import identify, merge
from ...reports.lines import finding_lines
from .. import dialogs
from . import editing
from .fields import FIELDS

if TYPE_CHECKING:
    from .screen import ReviewScreen

_WATCH_SECONDS = 0.5


async def edit_field(screen: ReviewScreen) -> None:
    if (row := screen.live_row) is None:
        return
    field = (screen.form and screen.form.field) or FIELDS[row.section][0]
    await screen.sync(now=True)
    row = screen.live_row or row
    copy = _working_copy(screen, f"{field.label}.txt", field.text_in(row.node) + "\n")

    def take() -> bool:
        try:
            text = decode(copy.read_bytes()).replace("\r\n", "\n").rstrip("\n")
        except UnicodeError:
            raise RetroError(f"{copy} is not UTF-8, so it was not taken in") from None
        if (target := row.within(screen.session.document)) is None:
            raise RetroError(f"the item is gone. Your text stays in {copy}")
        editing.set_field(screen, field, text, target)
        screen.redraw()  # the row may not be the one under the cursor
        return True

    _edit_copy(screen, copy, take)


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
    original = session.document
    copy = _working_copy(screen, "draft.yaml", dump_yaml(original))

    def take() -> bool:
        nonlocal original
        source = read_document(str(copy), draft_bytes(copy) or b"")
        if not (source.root and source.root.fields) or source.faults:
            _offer_again(screen, copy, source, take)
            return False
        edited = identify(session.prepare(source.root), original)
        if dump_yaml(edited) != dump_yaml(original):
            merged = merge(original, edited, session.document, default="both")
            editing.change(screen, merged.document)
        original = edited
        return True

    _edit_copy(screen, copy, take, line)


def _offer_again(
    screen: ReviewScreen, copy: Path, source: Source, take: Callable[[], bool]
) -> None:
    lines = [line for fault in source.faults for line in finding_lines(fault, f"line {fault.line}")]
    lines.append([(f"Your version stays in {screen.session.workspace.name_of(copy)}.", "muted")])
    question = dialogs.Question(
        "That is no draft yet", lines, {"again": "Edit again", "leave": "Leave it"}
    )
    line = source.faults[0].line if source.faults else 0
    screen.ask(question, lambda answer: answer == "again" and _edit_copy(screen, copy, take, line))


def _edit_copy(screen: ReviewScreen, copy: Path, take: Callable[[], bool], line: int = 0) -> None:
    """`take` reads the copy into the draft, and says whether it could."""
    before = copy.read_bytes()
    _hand_over(screen, copy, line)
    if read_if_present(copy) == before:
        _take_each_save(screen, copy, take, before)
    elif take():
        copy.unlink()


def _take_each_save(
    screen: ReviewScreen, copy: Path, take: Callable[[], bool], seen: bytes
) -> None:
    """An editor such as `code` returns at once, and its window stays open."""

    async def look() -> None:
        nonlocal seen
        saved = read_if_present(copy)
        if saved and saved != seen and screen.is_active:  # it is empty in the middle of a save
            seen = saved
            await screen.attempt(lambda: take() and screen.say("Taken from the editor.", "good"))

    screen.set_interval(_WATCH_SECONDS, look)
    screen.say("The editor saved nothing yet. If it is still open, each save is taken in.", "warn")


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
