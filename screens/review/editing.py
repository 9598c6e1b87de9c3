"""Changing the document: items, their order and their fields."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...gates.week import quotas
from ...gates.week.drafting import blank_item
from ...mechanisms.kinds import is_declared_here
from ...models.document import Node
from ...models.text import quoted
from ...models.week import Week
from .. import dialogs
from .detail import findings_of
from .evidence import try_at
from .fields import REFERENCE, VERDICT, Field, field_at
from .outline import SUMMARY, Row

if TYPE_CHECKING:
    from .screen import Mode, ReviewScreen


def change(screen: ReviewScreen, document: Node, run: object = None) -> None:
    screen.session.edit(document, run)
    screen.redraw()


def set_field(screen: ReviewScreen, field: Field, text: str, row: Row | None = None) -> None:
    """Set a field of the row, or else of the one under the cursor."""
    session, row = screen.session, row or screen.live_row
    if not row or field.shows(text, row.node):
        return
    document = session.document.set(row.path + field.path, field.value_of(text))
    if row.item and (item := document.get(row.path)):
        session.progress.see(row.medium, item)
    session.edit(document, run=(row.medium, row.key, field))
    screen.echo()


async def edit(screen: ReviewScreen) -> None:
    """Open the form at the first field that has a finding. On a heading, add an item."""
    if (row := screen.live_row) is None:
        return
    if row.item is None and row.section != SUMMARY:
        await add(screen)
        return
    faulty = (field_at(finding.path) for finding in findings_of(screen.session, row))
    await screen.open_form(next(filter(None, faulty), None))


async def add(screen: ReviewScreen) -> None:
    if (row := screen.live_row) is None:
        return
    section = "keep" if row.section == SUMMARY else row.section
    await insert(
        screen, section, blank_item(section), None if row.position is None else row.position + 1
    )


async def insert(
    screen: ReviewScreen, section: str, item: Node, position: int | None = None
) -> None:
    """Put a new item into the active pane, by default at its section's end, and open it."""
    document, path = screen.session.document, ("media", screen.pane.medium, section)
    position = len(document.items_at(path)) if position is None else position
    screen.session.edit(document.insert(path, position, item), run=item.uid)
    screen.select((*path, position))
    await screen.open_form()


def close_form(screen: ReviewScreen, mode: Mode = "browse") -> None:
    """Leave the form. All that was typed stays; an item that says nothing goes."""
    row, was_editing = screen.live_row, screen.mode == "edit"
    if was_editing and row and row.item and row.item.is_blank():
        screen.session.edit(screen.session.document.remove(row.path), run=row.item.uid)
        screen.select(row.path[:3] if row.position == 0 else (*row.path[:3], int(row.path[3]) - 1))
    screen.set_mode(mode)


def delete(screen: ReviewScreen) -> None:
    if row := screen.live_row:
        change(screen, screen.session.document.remove(row.path))
        screen.say(f"Deleted {quoted(row.text)}. u brings it back.")


def shift(screen: ReviewScreen, step: int) -> None:
    row, document = screen.live_row, screen.session.document
    if row and row.item and row.position is not None:
        section, position = row.path[:3], row.position + step
        if 0 <= position < len(document.items_at(section)):
            change(screen, document.remove(row.path).insert(section, position, row.item))


def move_to_medium(screen: ReviewScreen) -> None:
    labels = screen.session.standard.labels.items()
    entries = [
        dialogs.Entry(name, [(f"{number} {label}", "")])
        for number, (name, label) in enumerate(labels, 1)
        if name != screen.pane.medium
    ]
    key = screen.row and screen.row.key

    def move(medium: str) -> None:
        row, document = screen.live_row, screen.session.document
        if row and row.item and row.key == key:
            target = ("media", medium, row.section)
            position = len(document.items_at(target))
            # A new uid: a merge may bring the old item back, and two must not share one.
            moved = replace(row.item, uid=Node().uid)
            screen.session.edit(document.remove(row.path).insert(target, position, moved))
            screen.select((*target, position))

    screen.ask(dialogs.Picker("Move to", entries), move)


def grade(screen: ReviewScreen, verdict: str) -> None:
    """Grade the prior Try under the cursor and go on to the next."""
    set_field(screen, VERDICT, verdict)
    if (row := screen.row) and row.position is not None:
        screen.select((*row.path[:3], row.position + 1))


def undo(screen: ReviewScreen, redo: bool) -> None:
    before = {
        row.key: row.node
        for pane in screen.panes
        for row in screen.rows_of(pane.medium)
        if row.item
    }
    if not screen.session.undo(redo):
        screen.say("That field has changed on disk since, so the edit was skipped.", "warn")
        return
    screen.say("Redone." if redo else "Undone.")
    for row in (row for pane in screen.panes for row in screen.rows_of(pane.medium) if row.item):
        if row.item and (before.get(row.key) or Node()).content() != row.item.content():
            screen.select(row.path)
            return
    screen.redraw()


def declare_quota(screen: ReviewScreen) -> None:
    session, row = screen.session, screen.row
    item = try_at(session, row.path) if row else None
    cited = item.mechanization if item and is_declared_here(item.mechanization.kind) else None
    following = (session.week or session.facts.policy.week_at(session.facts.now)) + 1
    week = (cited and Week.read(cited.reference)) or following

    async def declared(week: Week) -> None:
        if cited and screen.mode == "edit":
            set_field(screen, REFERENCE, str(week))
        await screen.sync(now=True)
        screen.say(f"Declared a quota for {week}.", "good")

    def declare(texts: list[str]) -> Week:
        name, target, typed_week, medium = texts
        if not target.isdecimal():
            raise ValueError("the target must be a whole number.")
        terms = Week.parse(typed_week), name, int(target), medium
        return quotas.declare_quota(session.workspace, *terms, "tui").week

    fields = {
        "What is counted": "",
        "Target": "",
        "Week": str(week),
        "Medium (optional)": screen.pane.medium,
    }
    screen.ask(dialogs.FormDialog("Declare a quota", (), "Declare", fields, declare), declared)
