"""Text that comes from outside the app: an edit in $EDITOR, and two versions of a field."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import cast

from textual.app import SuspendNotSupported

from ....documents.merge import Conflict, Resolution, merge, with_known_uids
from ....documents.tree import Document
from ....documents.yaml_reader import read_document
from ....documents.yaml_writer import dump_yaml
from ....host.files import read_if_present, replace_file
from ....host.process import run_editor
from ....ledgers.draft_file import draft_bytes
from ....models.errors import RetroError
from ....models.lines import BLANK, line_of
from ....models.paths import ItemPath, dotted
from ....models.text import decode
from ...dialogs.dialog import ChoiceDialog
from ..detail import finding_line
from ..form_fields import FIELDS, field_at
from ..session_screen import SessionScreen
from .item_editing import apply_edit

# A dialog that opened in mid-sentence would take the next keys as its answer.
_QUIET_SECONDS = 0.7
_BUTTONS = {"both": "Keep both", "ours": "Keep mine", "theirs": "Take the file's"}

_WATCH_SECONDS = 0.5


class ConflictAsker:
    def __init__(self, screen: SessionScreen) -> None:
        self._screen, self._is_asking = screen, False

    def ask_next(self) -> None:
        session = self._screen.session
        is_quiet = time.monotonic() - session.saving.edited_at > _QUIET_SECONDS
        conflicts = session.draft.conflicts
        waiting = [conflict for conflict in conflicts if conflict.key not in session.resolutions]
        if waiting and is_quiet and self._screen.is_active and not self._is_asking:
            self._ask(waiting[0])

    def _ask(self, conflict: Conflict) -> None:
        where, reading = dotted(conflict.path), self._screen.session.reading
        place, field = ItemPath.containing(conflict.path), field_at(conflict.path)
        if reading and place and field:
            where = f"{reading.title_of(place)} · {field.name}"
        lines = [line_of(where, "muted")]
        for title, text in (("Yours", conflict.ours), ("The file's", conflict.theirs)):
            lines += (BLANK, line_of(title, "accent"), line_of(text))

        async def chosen(answer: str) -> None:
            self._screen.session.resolutions[conflict.key] = cast("Resolution", answer)
            self._is_asking = False
            await self._screen.sync(now=True)

        self._is_asking = True
        question = ChoiceDialog("You both changed this field", lines, _BUTTONS)
        self._screen.ask(question, chosen, otherwise="both")


# Editing a field or the whole draft in $EDITOR.


async def edit_field_outside(screen: SessionScreen) -> None:
    if (row := screen.session.row) is None:
        return
    field = screen.focused_field or FIELDS[row.section][0]
    await screen.sync(now=True)
    row = row.within(screen.session.root) or row
    copy = _working_copy(screen, f"{field.name}.txt", field.text_in(row.node) + "\n")

    def take() -> bool:
        try:
            text = decode(copy.read_bytes()).rstrip("\n")
        except UnicodeError:
            raise RetroError(f"{copy} is not UTF-8, so it was not taken in") from None
        if (target := row.within(screen.session.root)) is None:
            raise RetroError(f"the item is gone. Your text stays in {copy}")
        before = screen.session.root
        screen.session.set_field(target, field, text)
        screen.session.follow_rewording(target, before)
        screen.redraw()
        return True

    _edit_copy(screen, copy, take)


async def edit_draft_outside(screen: SessionScreen, line: int = 0) -> None:
    """The editor gets a copy, so that saving cannot overwrite what the agent writes meanwhile."""
    await screen.sync(now=True)
    session = screen.session
    if session.draft.unreadable:
        hand_over_to_editor(screen, session.draft.path, line or session.report.findings[0].line)
        await screen.sync(now=True)
        return
    if not line and session.row:
        line = session.root.nearest(session.row.place.steps).line
    original = session.root
    copy = _working_copy(screen, "draft.yaml", dump_yaml(original))

    def take() -> bool:
        nonlocal original
        document = read_document(str(copy), draft_bytes(copy) or b"")
        if not (document.root and document.root.fields) or document.faults:
            _offer_again(screen, copy, document, take)
            return False
        edited = with_known_uids(session.prepare(document.root), original)
        if dump_yaml(edited) != dump_yaml(original):
            merged = merge(original, edited, session.root, default="both")
            apply_edit(screen, merged.document)
        original = edited
        return True

    _edit_copy(screen, copy, take, line)


def _offer_again(
    screen: SessionScreen, copy: Path, document: Document, take: Callable[[], bool]
) -> None:
    lines = [finding_line(screen.session, fault) for fault in document.faults]
    lines += (line_of(fault.fix) for fault in document.faults[:1])
    lines.append([(f"Your version stays in {screen.session.workspace.name_of(copy)}.", "muted")])
    question = ChoiceDialog(
        "That is no draft yet", lines, {"again": "Edit again", "leave": "Leave it"}
    )
    line = document.faults[0].line if document.faults else 0
    screen.ask(question, lambda answer: answer == "again" and _edit_copy(screen, copy, take, line))


def _edit_copy(screen: SessionScreen, copy: Path, take: Callable[[], bool], line: int = 0) -> None:
    """`take` reads the copy into the draft, and says whether it could."""
    before = copy.read_bytes()
    hand_over_to_editor(screen, copy, line)
    if read_if_present(copy) == before:
        _take_each_save(screen, copy, take, before)
    elif take():
        copy.unlink()


def _take_each_save(
    screen: SessionScreen, copy: Path, take: Callable[[], bool], seen: bytes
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


def _working_copy(screen: SessionScreen, name: str, text: str) -> Path:
    """A new file each time: an earlier one may hold text that was never taken in."""
    stamp = f"{screen.session.facts.now:%Y%m%d-%H%M%S-%f}"
    path = screen.session.workspace.local / "editing" / f"{stamp}-{name}"
    replace_file(path, text.encode())
    return path


def hand_over_to_editor(screen: SessionScreen, path: Path, line: int = 0) -> None:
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
