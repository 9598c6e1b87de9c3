"""Moving the cursor, and changing what is in view."""

from collections.abc import Callable

from ....documents.tree import Node
from ....models.findings import Finding
from ....models.lines import labelled
from ....models.paths import SUMMARY, ItemPath, dotted
from ....models.text import counted, one_line
from ....week.check_report import finding_lines
from ...dialogs.dialog import Question
from ...dialogs.picker import Picker, PickerEntry
from ..form_fields import VERDICT, field_at
from ..pane_rows import PaneRow
from ..session_screen import SessionScreen
from .decisions import ask_to_accept_policy, write_comment
from .item_editing import apply_edit, close_form
from .other_writers import edit_draft_outside


def step_row(screen: SessionScreen, step: int) -> None:
    session = screen.session
    rows = session.shown_rows(session.cursor.medium)
    if row := session.row:
        position = max(0, min(rows.index(row) + step, len(rows) - 1))
        session.see(row.place)  # the first row is on show before any key
        screen.select(rows[position].place)


def step_pane(screen: SessionScreen, step: int) -> None:
    media = list(screen.session.requirements.labels)
    go_to_pane(screen, media[(media.index(screen.session.cursor.medium) + step) % len(media)])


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


def _go_to_next(screen: SessionScreen, wanted: Callable[[PaneRow], object], step: int = 1) -> bool:
    rows, here = screen.session.all_rows()[::step], screen.session.row
    start = rows.index(here) + 1 if here else 0
    found = next((row for row in rows[start:] + rows[:start] if wanted(row)), None)
    return screen.select(found and found.place)


def next_finding(screen: SessionScreen, step: int) -> None:
    if not _go_to_next(screen, lambda row: row.severity, step):
        screen.set_mode("findings")  # what is left concerns no row


def next_unseen(screen: SessionScreen) -> None:
    states = screen.session.progress.states
    if not _go_to_next(screen, lambda row: row.place in states and row.is_unseen):
        if deleted := screen.session.progress.deleted:
            screen.say(
                f"{counted(len(deleted), 'deletion')} left to see. v shows what is gone.", "warn"
            )
        else:
            screen.say("Every item has been seen.", "good")


def search_items(screen: SessionScreen) -> None:
    def entry(row: PaneRow, node: Node) -> PickerEntry[PaneRow]:
        label = f"{screen.session.requirements.label(row.place.medium)} {row.title}  "
        return PickerEntry(
            row, labelled(label, one_line(row.text)), " ".join(node.content().values())
        )

    rows = screen.session.all_rows()
    entries = [entry(row, row.node) for row in rows if row.node and (row.item or row.text)]
    screen.ask(Picker("Search all panes", entries), lambda row: go_to_row(screen, row))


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
        write_comment(screen, place)
    elif is_stray_key or not screen.select(place):
        _offer_repair(screen, finding)
    elif form_field:
        await screen.open_form(form_field)
    else:
        screen.set_mode("browse")
        if finding.rule == "prior.ungraded":
            _go_to_next(screen, _is_ungraded)


def _is_ungraded(row: PaneRow) -> bool:
    return row.section == "priorTryReview" and bool(row.item and not VERDICT.text_in(row.item))


def _offer_repair(screen: SessionScreen, finding: Finding) -> None:
    buttons = {"editor": "Open in $EDITOR", "cancel": "Cancel"}
    is_essential = finding.path in ((), ("week",), ("media",))
    node = None if is_essential else screen.session.root.get(finding.path)
    if node:
        buttons = {"remove": f"Remove {dotted(finding.path[-1:])}", **buttons}

    async def repair(answer: str) -> None:
        root = screen.session.root
        if answer == "editor":
            await edit_draft_outside(screen, finding.line)
        elif answer == "remove" and node and root.nearest(finding.path).uid == node.uid:
            apply_edit(screen, root.remove(finding.path))

    lines = finding_lines(finding, f"line {finding.line}")
    screen.ask(Question("No field of the form holds this", lines, buttons), repair)


def toggle_zoom(screen: SessionScreen) -> None:
    cursor = screen.session.cursor
    cursor.is_zoomed = not cursor.is_zoomed
    screen.redraw()


def toggle_filter(screen: SessionScreen) -> None:
    cursor, row = screen.session.cursor, screen.session.row
    cursor.only_findings = not cursor.only_findings
    if cursor.only_findings and not (row and row.severity):
        _go_to_next(screen, lambda row: row.severity)
    screen.redraw()


def back_out(screen: SessionScreen) -> None:
    session, cursor = screen.session, screen.session.cursor
    if cursor.mode == "read":
        screen.set_mode("browse")
    elif cursor.mode != "browse":
        close_form(screen)
    elif cursor.is_zoomed or cursor.only_findings:
        cursor.is_zoomed = cursor.only_findings = False
    else:
        session.recorded_elsewhere = None
        session.briefing.dismiss(screen.briefing_rows)
    screen.redraw()
