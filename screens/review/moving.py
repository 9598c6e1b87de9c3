"""Moving the cursor, and changing what is in view."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...models.findings import Finding, dotted
from ...models.text import one_line
from ...reports.lines import finding_lines
from .. import dialogs
from . import editing, external, rules, talking
from .fields import field_at
from .outline import Row, row_path
from .pane import Pane

if TYPE_CHECKING:
    from .screen import ReviewScreen


def step(screen: ReviewScreen, rows: int) -> None:
    shown = screen.pane.list
    if shown.rows:
        screen.select(shown.rows[max(0, min(shown.position + rows, len(shown.rows) - 1))].path)


def step_pane(screen: ReviewScreen, panes: int) -> None:
    to_pane(screen, screen.panes[(screen.panes.index(screen.pane) + panes) % len(screen.panes)])


def to_pane(screen: ReviewScreen, pane: Pane) -> None:
    editing.close_form(screen)
    screen.pane = pane
    if not (screen.row and screen.select(screen.row.path)):
        screen.redraw()


def to_row(screen: ReviewScreen, wanted: Row) -> None:
    """Go to a row by what it is, since it may have moved since it was listed."""
    editing.close_form(screen)
    for row in screen.rows_of(wanted.medium):
        if row.key == wanted.key:
            screen.select(row.path)


def _all_rows(screen: ReviewScreen) -> list[Row]:
    return [row for pane in screen.panes for row in screen.rows_of(pane.medium)]


def _walk(screen: ReviewScreen, wanted: Callable[[Row], object], direction: int = 1) -> bool:
    rows = _all_rows(screen)[::direction]
    here = screen.row.path if screen.row else None
    start = next((index + 1 for index, row in enumerate(rows) if row.path == here), 0)
    found = next((row for row in rows[start:] + rows[:start] if wanted(row)), None)
    return found is not None and screen.select(found.path)


def next_finding(screen: ReviewScreen, direction: int) -> None:
    if not _walk(screen, lambda row: row.severity, direction):
        screen.set_mode("findings")  # what is left concerns no row


def next_unseen(screen: ReviewScreen) -> None:
    if not _walk(screen, lambda row: row.is_unseen):
        screen.say("Every item has been seen.", "good")


def search(screen: ReviewScreen) -> None:
    entries = [
        dialogs.Entry(
            row,
            [
                (f"{screen.session.standard.label(row.medium)} {row.title}  ", "muted"),
                (one_line(row.text), ""),
            ],
            " ".join(row.node.content().values()),
        )
        for row in _all_rows(screen)
        if row.node and (row.item or row.text)
    ]
    screen.ask(dialogs.Picker("Search all panes", entries), lambda row: to_row(screen, row))


async def to_field_of(screen: ReviewScreen, finding: Finding) -> None:
    """Open the field that a finding is about, or else offer what can be done about it."""
    path, field = finding.path, field_at(finding.path)
    is_stray = finding.rule in ("draft.shape", "draft.timestamp") and field is None
    if finding.rule == "draft.syntax":
        await screen.attempt(lambda: external.edit_draft(screen, finding.line))
    elif finding.rule == "policy.loosened":
        rules.accept_policy(screen)
    elif finding.rule == "review.open":
        screen.set_mode("browse")
        screen.select(row_path(path))
        talking.comment(screen, finding.path)
    elif is_stray or not screen.select(row_path(path) if path[2:] else (*path, "summaryJa")):
        _offer_repair(screen, finding)
    elif field:
        await screen.open_form(field)
    else:
        screen.set_mode("browse")
        if finding.rule == "prior.ungraded":
            _walk(
                screen,
                lambda row: (
                    row.section == path[2] and row.item and not row.item.text_at(("verdict",))
                ),
            )


def _offer_repair(screen: ReviewScreen, finding: Finding) -> None:
    buttons = {"editor": "Open in $EDITOR", "cancel": "Cancel"}
    is_essential = finding.path in ((), ("week",), ("media",))
    node = None if is_essential else screen.session.document.get(finding.path)
    if node:
        buttons = {"remove": f"Remove {dotted(finding.path[-1:])}", **buttons}

    async def repair(answer: str) -> None:
        document = screen.session.document
        if answer == "editor":
            await external.edit_draft(screen, finding.line)
        elif answer == "remove" and node and document.nearest(finding.path).uid == node.uid:
            editing.change(screen, document.remove(finding.path))

    lines = finding_lines(finding, f"line {finding.line}")
    screen.ask(dialogs.Question("No field of the form holds this", lines, buttons), repair)


def toggle_zoom(screen: ReviewScreen) -> None:
    screen.is_zoomed = not screen.is_zoomed
    screen.redraw()


def toggle_filter(screen: ReviewScreen) -> None:
    screen.only_findings = not screen.only_findings
    if screen.only_findings and not (screen.row and screen.row.severity):
        _walk(screen, lambda row: row.severity)
    screen.redraw()


def back_out(screen: ReviewScreen) -> None:
    if screen.mode != "browse":
        editing.close_form(screen)
    elif screen.is_zoomed or screen.only_findings:
        screen.is_zoomed = screen.only_findings = False
    else:
        screen.briefing.dismiss(screen.banner_actions)
    screen.redraw()
