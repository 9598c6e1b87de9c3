"""Moving the cursor, and changing what is in view."""

from functools import partial

from ....documents.tree import Node
from ....models.findings import Finding
from ....models.lines import labelled
from ....models.paths import SUMMARY, WHOLE_WEEK, ItemPath, dotted
from ....models.text import one_line
from ....models.week import Week
from ....reports.week_reading import finding_in_brief
from ...dialogs.dialog import ChoiceDialog, ConfirmDialog
from ...dialogs.picker import Picker, PickerEntry
from ..form_fields import field_at
from ..pane_rows import PaneRow
from ..session_screen import SessionScreen
from ..status_lines import banner
from .decisions import ask_to_accept_policy, write_comment
from .item_editing import apply_edit, close_form, edit_item, finish_form
from .leaving import open_week
from .other_writers import edit_draft_outside
from .reading import open_reader

_FAR = 100_000


def step_row(screen: SessionScreen, step: int) -> None:
    session = screen.session
    if session.cursor.mode == "read":
        screen.reader.step(step)
        screen.redraw()
    elif row := session.row:
        rows = session.rows(row.place.medium)
        position = max(0, min(rows.index(row) + step, len(rows) - 1))
        session.see(row.place)  # the first row is on show before any key
        screen.select(rows[position].place)


def go_to_end(screen: SessionScreen, step: int) -> None:
    if screen.session.cursor.mode != "read":
        step_row(screen, step * _FAR)
    elif step > 0:
        screen.reader.go_to(-1)
    else:
        screen.reader.go_to_start()
    screen.redraw()


def step_pane(screen: SessionScreen, step: int) -> None:
    cursor, media = screen.session.cursor, list(screen.session.requirements.labels)
    if cursor.mode == "read":
        screen.reader.step_part(step)
        screen.redraw()
    else:
        go_to_pane(screen, media[(media.index(cursor.medium) + step) % len(media)])


def go_to_pane(screen: SessionScreen, medium: str) -> None:
    close_form(screen)
    screen.session.cursor.medium = medium
    row = screen.session.row
    screen.select(row and row.place)


def go_to_row(screen: SessionScreen, listed: PaneRow) -> None:
    """The row may have moved since it was listed."""
    close_form(screen)
    row = listed.within(screen.session.root)
    screen.select(row and row.place)
    if screen.session.cursor.mode == "read":
        open_reader(screen)


async def open_row(screen: SessionScreen) -> None:
    """In the reader, a finding leads to its field, and anything else opens or folds."""
    subject = screen.session.subject
    if screen.session.cursor.mode != "read":
        await screen.change(partial(edit_item, screen))
    elif isinstance(subject, Finding):
        await go_to_finding(screen, subject)
    elif isinstance(subject, Week):
        await open_week(screen, subject, WHOLE_WEEK)
    else:
        screen.reader.toggle_fold()
        screen.redraw()


def next_in_need(screen: SessionScreen) -> None:
    """Go to the next decision, Try with no grade or finding, in that order. Nothing is opened."""
    session = screen.session
    if session.cursor.mode == "read":
        if not screen.reader.go_to_next_in_need():
            screen.say("Nothing needs you.", "good")
        screen.redraw()
        return
    screen.set_mode("browse")
    if stops := sorted(filter(_needs_operator, session.all_rows()), key=_urgency):
        here = session.row.key if session.row and session.cursor.has_moved else None
        screen.select(stops[session.cursor.next_stop([row.key for row in stops], here)].place)
    elif session.shown_findings:
        screen.set_mode("findings")  # what is left concerns no row
    else:
        screen.say("Nothing in the panes needs you.", "good")


def _needs_operator(row: PaneRow) -> bool:
    """The heading of the prior Try items has their warning, but it is they that take a grade."""
    is_prior_heading = row.section == "priorTryReview" and row.item is None
    return row.asks or bool(row.severity and not is_prior_heading)


def _urgency(row: PaneRow) -> int:
    if row.asks:
        return 1 if row.section == "priorTryReview" else 0
    return 2 if row.severity == "error" else 3


def search_items(screen: SessionScreen) -> None:
    def entry(row: PaneRow, node: Node) -> PickerEntry[PaneRow]:
        label = f"{screen.session.requirements.label(row.place.medium)} {row.title}  "
        return PickerEntry(
            row, labelled(label, one_line(row.text)), " ".join(node.content().values())
        )

    rows = screen.session.all_rows()
    entries = [entry(row, row.node) for row in rows if row.node and (row.item or row.text)]
    screen.ask(Picker("Search the week", entries), lambda row: go_to_row(screen, row))


async def go_to_finding(screen: SessionScreen, finding: Finding) -> None:
    """Open the field that a finding is about, or else offer what can be done about it."""
    form_field = field_at(finding.path)
    place = finding.item or (finding.medium and ItemPath(finding.medium, SUMMARY)) or None
    is_stray_key = finding.rule in ("draft.shape", "draft.timestamp") and form_field is None
    if finding.rule == "draft.syntax":
        await screen.attempt(lambda: edit_draft_outside(screen, finding.line))
    elif finding.rule == "policy.loosened":
        ask_to_accept_policy(screen)
    elif finding.rule == "review.open":
        screen.set_mode("browse")
        screen.select(place)
        await write_comment(screen, place or WHOLE_WEEK)
    elif is_stray_key or not screen.select(place):
        _offer_repair(screen, finding)
    elif form_field:
        screen.session.cursor.is_on_row = True
        await screen.change(partial(screen.open_form, form_field))
    else:
        screen.set_mode("browse")
        if finding.rule == "prior.ungraded":
            screen.select(screen.session.next_place(lambda row: row.asks))


def _offer_repair(screen: SessionScreen, finding: Finding) -> None:
    is_essential = finding.path in ((), ("week",), ("media",))
    node = None if is_essential else screen.session.root.get(finding.path)

    async def repair(answer: str) -> None:
        root = screen.session.root
        if answer == "editor":
            await screen.change(partial(edit_draft_outside, screen, finding.line))
        elif answer == "confirm" and node and root.nearest(finding.path).uid == node.uid:
            apply_edit(screen, root.remove(finding.path))

    title, lines = "No field of the form holds this", [finding_in_brief(finding)]
    editor = {"editor": "Open in $EDITOR"}
    if node:
        question = ConfirmDialog(title, lines, f"Remove {dotted(finding.path[-1:])}", editor)
    else:
        question = ChoiceDialog(title, lines, editor | {"cancel": "Cancel"})
    screen.ask(question, repair)


def toggle_zoom(screen: SessionScreen) -> None:
    cursor = screen.session.cursor
    cursor.is_zoomed = not cursor.is_zoomed
    screen.redraw()


def back_out(screen: SessionScreen) -> None:
    """Leave the form, the reader or the zoom. With none of those open, go back to the brief."""
    session, cursor = screen.session, screen.session.cursor
    if cursor.mode == "edit":
        finish_form(screen)
    elif cursor.mode != "browse":
        screen.set_mode("browse")
    elif cursor.is_zoomed:
        cursor.is_zoomed = False
    else:
        session.hidden_notices += banner(session)
        cursor.has_moved = False
    screen.redraw()
