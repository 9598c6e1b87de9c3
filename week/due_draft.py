"""Which week is due, and reading its draft."""

from pathlib import Path

from ..documents.tree import Document
from ..ledgers.draft_file import read_draft
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError
from ..models.findings import Finding
from ..models.week import Week


def due_week(workspace: Workspace, facts: Facts) -> Week:
    """The week to review when none is named."""
    this_week = facts.policy.week_at(facts.now)
    if ended := [week for week in workspace.drafted_weeks() if week < this_week]:
        return ended[0]
    if not any(facts.weeks) and workspace.draft(this_week).exists():
        return this_week  # the first week is the one that was begun
    row = facts.weeks.winner(this_week - 1)
    if row is None or (row.recorded_at and row.recorded_at < this_week.start(facts.policy.zone)):
        return this_week - 1
    return this_week


def first_week(facts: Facts) -> Week:
    """For a newcomer: the earliest week for which a test that is written today can count."""
    this_week = facts.policy.week_at(facts.now)
    return this_week - 1 if facts.now < facts.policy.grace_end(this_week - 1) else this_week


def why_nothing_is_due(workspace: Workspace, facts: Facts) -> str | None:
    """Why CI has no draft to check, or None if a week has ended and its draft is waiting."""
    week = due_week(workspace, facts)
    if not workspace.draft(week).exists():
        return f"{week} has no draft"
    return f"{week} has not ended" if facts.now < week.end(facts.policy.zone) else None


def document_at(workspace: Workspace, facts: Facts, path: Path, week: Week | None) -> Document:
    """The draft in a file. `week` is the one whose own draft that is, if any."""
    if document := read_draft(workspace, path):
        return document
    name = workspace.name_of(path)
    if week is None:
        raise RetroError(f"{name}: no such file. DRAFT is a week such as 2026-W31, a file, or -.")
    # Another process may have recorded it, and moved it aside, since the facts were gathered.
    if row := gather_facts(workspace, facts.now).weeks.winner(week):
        message = f"{week} is already recorded ({row.when}) and has no draft"
        fix = f"To rewrite it, run `retro draft {week}` and edit the file."
        duplicate = Finding("week.duplicate", (), message, fix, file=name, line=1, column=1)
        return Document(name, None, (duplicate,))
    raise RetroError(f"{week} has no draft. Start one with `retro draft {week}`.", str(week))
