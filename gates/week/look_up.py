"""The I/O that goes before a check: looking up what a draft cites, on disk, in git and in data."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ...documents.tree import Document
from ...ledgers.drafts.draft_file import read_draft
from ...ledgers.facts import Facts
from ...ledgers.workspace import Workspace
from ...mechanisms.gather_receipts import gather_receipts
from ...models.week import Week
from .check import CheckReport, check
from .measuring import measure_week
from .parse import ParsedDraft, parse_draft
from .validation import Validation


def with_receipts(
    workspace: Workspace, facts: Facts, parsed: ParsedDraft, survey: bool = False
) -> Facts:
    """`survey` is for the app: it adds all that could be cited, and the rows behind each figure."""
    # DuckDB counts in a process of its own, while this one reads the code.
    with ThreadPoolExecutor(1) as pool:
        measured = pool.submit(measure_week, workspace, facts, parsed.week, parsed.draft, survey)
        receipts = gather_receipts(workspace.root, facts, parsed.week, parsed.citations, survey)
    return replace(facts, receipts=replace(receipts, measured=measured.result()))


def look_up_and_check(workspace: Workspace, facts: Facts, parsed: ParsedDraft) -> CheckReport:
    return check(parsed, with_receipts(workspace, facts, parsed))


def survey(workspace: Workspace, facts: Facts, week: Week) -> tuple[Facts, set[str]]:
    """The facts with all that could be cited, and the ids of the work that the week has claimed."""
    document = read_draft(workspace, workspace.draft(week)) or Document("", None)
    parsed = parse_draft(document, facts, week)
    receipts = gather_receipts(workspace.root, facts, week, parsed.citations, survey=True)
    facts = replace(facts, receipts=receipts)
    if parsed.document.root:
        return facts, Validation(parsed, facts).claimed_gains()
    row = facts.weeks.winner(week)
    return facts, set(row.counted_states if row else ())
