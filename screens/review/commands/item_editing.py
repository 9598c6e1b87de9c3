"""Changing the draft: its items, their order and their fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ....documents.tree import Node
from ....measures.measuring import declare_quota
from ....mechanisms.kinds import is_declared_here
from ....models.draft import SECTIONS
from ....models.evidence import Incident
from ....models.lines import line_of
from ....models.paths import SUMMARY, ItemPath
from ....models.text import quoted
from ....models.week import Week
from ....week.problems import with_links_followed
from ....week.rules.review_rules import grades_of
from ....week.skeleton import blank_item
from ...dialogs.dialog import ChoiceDialog, FormDialog
from ...dialogs.picker import Picker, PickerEntry
from ..detail import findings_of
from ..form_fields import REFERENCE, VERDICT, field_at
from ..session import Mode
from ..session_screen import SessionScreen


def apply_edit(screen: SessionScreen, root: Node) -> None:
    screen.session.edit(with_links_followed(screen.session.root, root))
    screen.redraw()


async def edit_item(screen: SessionScreen) -> None:
    """Open the form at the first field that has a finding. On a heading, add an item."""
    if (row := screen.session.row) is None:
        return
    if row.item is None and row.section != SUMMARY:
        await insert_item(screen, row.section, blank_item(row.section))
        return
    faulty = (field_at(finding.path) for finding in findings_of(screen.session, row))
    await screen.open_form(next(filter(None, faulty), None))


def add_item(screen: SessionScreen) -> None:
    if row := screen.session.row:
        section = "keep" if row.section == SUMMARY else row.section
        offer_item(screen, section, blank_item(section), row.place.number if row.item else None)


def offer_item(screen: SessionScreen, section: str, item: Node, index: int | None = None) -> None:
    """Ask before a new item is opened, since only enter opens a field."""
    label = screen.session.requirements.label(screen.session.cursor.medium)
    title, lines = f"Add to {label} · {SECTIONS[section]}?", [line_of("enter opens the new item.")]
    insert = partial(insert_item, screen, section, item, index)
    question = ChoiceDialog(title, lines, {"add": "Add", "cancel": "Cancel"})
    screen.ask(question, lambda _: screen.change(insert))


async def insert_item(
    screen: SessionScreen, section: str, item: Node, index: int | None = None
) -> None:
    """Put a new item into the cursor's medium, by default at its section's end, and open it."""
    session = screen.session
    place = ItemPath(session.cursor.medium, section)
    count = len(session.root.items_at(place.steps))
    index = count if index is None else min(index, count)
    session.edit(session.root.insert(place.steps, index, item), run=item.uid)
    screen.select(place.at(index))
    await screen.open_form()


def close_form(screen: SessionScreen, mode: Mode = "browse") -> None:
    """Leave the form. All that was typed stays; an item that says nothing goes."""
    session, row = screen.session, screen.session.row
    before, session.cursor.root_before_form = session.cursor.root_before_form, None
    if before and row:
        session.follow_rewording(row, before)
    if session.cursor.mode == "edit" and row and row.item and row.item.is_blank():
        session.edit(session.root.remove(row.place.steps), run=row.item.uid)
        session.select(row.place.at(row.place.index - 1 if row.place.index else None))
    stays_in_reader = session.cursor.mode == "read" and mode == "browse"
    screen.set_mode("read" if stays_in_reader else mode)


def finish_form(screen: SessionScreen) -> None:
    """Go back to where the form was opened."""
    close_form(screen, screen.session.cursor.after_form)


def delete_item(screen: SessionScreen) -> None:
    if row := screen.session.row:
        apply_edit(screen, screen.session.root.remove(row.place.steps))
        screen.say(f"Deleted {quoted(row.text)}. ctrl+z brings it back.")


def shift_item(screen: SessionScreen, step: int) -> None:
    row, root = screen.session.row, screen.session.root
    if row and row.item and row.place.index is not None:
        section, index = row.place.section_steps, row.place.index + step
        if 0 <= index < len(root.items_at(section)):
            apply_edit(screen, root.remove(row.place.steps).insert(section, index, row.item))


def move_to_medium(screen: SessionScreen) -> None:
    session, chosen_row = screen.session, screen.session.row
    entries = [
        PickerEntry(name, line_of(f"{number} {label}"))
        for number, (name, label) in enumerate(session.requirements.labels.items(), 1)
        if name != session.cursor.medium
    ]

    def move(medium: str) -> None:
        row = chosen_row and chosen_row.within(session.root)
        if row and row.item:
            target = ItemPath(medium, row.section)
            index = len(session.root.items_at(target.steps))
            # A new uid: a merge may bring the old item back, and two must not share one.
            moved = replace(row.item, uid=Node().uid)
            session.edit(session.root.remove(row.place.steps).append(target.steps, moved))
            screen.select(target.at(index))

    screen.ask(Picker("Move to", entries), move)


def grade_prior_try(screen: SessionScreen, verdict: str) -> None:
    """Grade the prior Try under the cursor and go on to the next."""
    row = screen.session.row
    given = VERDICT.text_in(row and row.node)
    _ask_if_graded(screen, given, verdict, partial(_grade_and_go_on, screen, verdict))


def _ask_if_graded(
    screen: SessionScreen, given: str, verdict: str, grade: Callable[[], None]
) -> None:
    """One letter gives a grade, but does not replace one."""
    if given in ("", verdict):
        grade()
    else:
        lines = [line_of(screen.session.row.text)] if screen.session.row else []
        screen.confirm_on_row(
            f"Change the grade from {given} to {verdict}?", lines, "Change", grade
        )


def _grade_and_go_on(screen: SessionScreen, verdict: str) -> None:
    if row := screen.session.row:
        screen.session.set_field(row, VERDICT, verdict)
        if screen.session.cursor.mode == "read":
            screen.reader.show()
            screen.reader.step(1)
            screen.redraw()
        else:
            screen.select(row.place.at(row.place.number))


def grade_incident(incident: Incident, verdict: str, screen: SessionScreen) -> None:
    """Answer a whole incident with one grade, or change the verdict of the one that it has."""
    grades = grades_of(incident, screen.session.parsed.draft).values()
    given = next((grade.verdict or "" for grade in grades), "")
    _ask_if_graded(screen, given, verdict, partial(_set_incident_grade, screen, incident, verdict))


def _set_incident_grade(screen: SessionScreen, incident: Incident, verdict: str) -> None:
    session, root = screen.session, screen.session.root
    place = next(iter(grades_of(incident, session.parsed.draft)), None)
    if place is None:
        is_open = incident.worst.medium in session.requirements.labels
        section = ItemPath(
            incident.worst.medium if is_open else session.cursor.medium, "priorTryReview"
        )
        place = section.at(len(root.items_at(section.steps)))
        root = root.append(section.steps, Node.of({"incident": incident.name}))
    root = root.set(place.to("verdict"), verdict)
    if not root.text_at(place.to("note")):  # without a note, `dropped` would retire nothing
        root = root.set(place.to("note"), f"The operator's answer to {incident.title}")
    apply_edit(screen, root)
    screen.say(f"Graded {incident.name} as {verdict}. ctrl+z takes it back.")


def undo_edit(screen: SessionScreen, redo: bool = False) -> None:
    """Undo or redo, and put the cursor on the item that this changed."""
    session = screen.session
    before = {row.key: row.item.content() for row in session.all_rows() if row.item}
    if not session.undo(redo):
        screen.say("That field has changed on disk since, so the edit was skipped.", "warn")
        return
    screen.say("Redone." if redo else "Undone.")
    changed = (
        row.place
        for row in session.all_rows()
        if row.item and row.item.content() != before.get(row.key, {})
    )
    screen.select(next(changed, None))


def ask_for_quota(screen: SessionScreen) -> None:
    session, row, validation = screen.session, screen.session.row, screen.session.report.validation
    item = validation.tries.get(row.place) if row and validation else None
    cited = item.mechanization if item and is_declared_here(item.mechanization.kind) else None
    following = (session.week or session.facts.policy.week_at(session.facts.now)) + 1

    def declare(texts: list[str]) -> Week:
        name, target, week, medium = texts
        if not target.isdecimal():
            raise ValueError("the target must be a whole number.")
        return declare_quota(session.operator, Week.parse(week), name, int(target), medium).week

    async def declared(week: Week) -> None:
        if cited and session.cursor.mode == "edit" and session.row:
            session.set_field(session.row, REFERENCE, str(week))
        await screen.sync(now=True)
        screen.say(f"Declared a quota for {week}.", "good")

    fields = {
        "What is counted": "",
        "Target": "",
        "Week": str((cited and Week.read(cited.reference)) or following),
        "Medium (optional)": session.cursor.medium,
    }
    screen.ask(FormDialog("Declare a quota", "Declare", fields, declare), declared)
