"""Finding and judging a draft, as the command line and the MCP server both do."""

from pathlib import Path

from ...ledgers.drafts import read_draft
from ...ledgers.workspace import Workspace
from ...models.document import Source
from ...models.errors import RetroError
from ...models.facts import Facts
from ...models.findings import Finding
from ...models.week import Week
from .check import Report, check
from .facts import due_week, facts_for, gather_facts_around, with_receipts
from .reading import cited_in


def source_at(workspace: Workspace, path: Path, week: Week | None) -> Source:
    if source := read_draft(workspace, path):
        return source
    name = workspace.name_of(path)
    if week is None:
        raise RetroError(f"{name}: no such file. DRAFT is a week such as 2026-W31, a file, or -.")
    if row := gather_facts_around(workspace, week).weeks.winner(week):
        message = f"{week} is already recorded ({row.when}) and has no draft"
        fix = f"To rewrite it, run `retro draft {week}` and edit the file."
        duplicate = Finding("week.duplicate", (), message, fix, file=name, line=1, column=1)
        return Source(name, None, (duplicate,))
    raise RetroError(f"{week} has no draft. Start one with `retro draft {week}`.", str(week))


def why_nothing_is_due(workspace: Workspace) -> str | None:
    """A week that is recorded, not begun on or still going on is no fault of the repository."""
    week = due_week(workspace)
    if not workspace.draft(week).exists():
        return f"{week} has no draft"
    facts = gather_facts_around(workspace, None)
    return f"{week} has not ended" if facts.now < week.end(facts.policy.zone) else None


def judge(workspace: Workspace, source: Source, filed_under: Week | None) -> Report:
    return check(source, facts_for(workspace, source, filed_under), filed_under)


def survey(workspace: Workspace, facts: Facts, week: Week) -> tuple[Facts, set[str]]:
    """The facts with all that could be cited, and the ids of the work that the week has claimed."""
    source = read_draft(workspace, workspace.draft(week))
    facts = with_receipts(workspace, facts, week, cited_in(source) if source else (), survey=True)
    if source and (case := check(source, facts, week).case):
        return facts, case.claimed_gains()
    row = facts.weeks.winner(week)
    return facts, set(row.texts("countedStates") if row else ())
