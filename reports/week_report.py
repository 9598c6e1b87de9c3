"""A recorded week in the terminal: where its row stands, and all that it holds."""

from collections.abc import Iterator

from ..ledgers.facts import Facts
from ..ledgers.rows import row_id
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..models.lines import BLANK, Line, Span, labelled, line_of, spaced
from ..models.measured import Measured
from ..models.text import counted, one_line
from ..protocol.run_history import RunHistory
from .brief import brief_of_row
from .outline import lists_of, section_lines
from .week_reading import WeekReading, field_lines

_WAYS_IN = {
    "tui": "in the app",
    "cli": "by a command",
    "mcp": "by the agent",
    "import": "by an import",
}


def row_status(row: WeekRow, facts: Facts) -> Line:
    """Where a row stands: replaced, contested, reviewed or waiting."""
    rivals = facts.weeks.standing(row.week)
    spans: list[Span]
    if row.id not in {rival.id for rival in rivals}:
        spans = [("superseded", "muted")]
    elif len(rivals) > 1:
        spans = [(f"forked: {len(rivals)} rows stand, and one supersede settles it", "bad")]
    elif row.is_imported:
        return [("imported, unverified", "warn")]
    elif facts.decisions.has_reviewed(row):
        spans = [("reviewed", "good")]
    elif facts.decisions.coverage_of(row):
        spans = [("partly reviewed", "warn")]
    else:
        spans = [("not yet reviewed", "warn")]
    if row.is_imported:
        spans.append((" · imported, unverified", "warn"))
    if row.stored_id and row.id != row_id(row.data):
        spans.append((" · edited by hand: see `retro verify`", "bad"))
    evidences = row.evidence().values()
    if unverified := sum(evidence.state == "unknown" for evidence in evidences):
        spans.append((f" · {counted(unverified, 'reference')} not verified", "warn"))
    if any(evidence.novelty and evidence.novelty.verdict == "unknown" for evidence in evidences):
        spans.append((" · not held against git", "warn"))
    if row.lowered_floors.reason:
        spans.append((f" · floors lowered: {one_line(row.lowered_floors.reason)}", "warn"))
    return spans


def provenance(row: WeekRow) -> str:
    return ", ".join(filter(None, (row.when, _WAYS_IN.get(row.via or ""))))


def head_lines(row: WeekRow, status: Line) -> Iterator[Line]:
    standing, *remarks = status
    yield [(str(row.week), "strong"), *spaced((row.week.days, ""), standing), *remarks]
    yield line_of(f"Recorded on {provenance(row)}", "muted")
    if row.reason:
        yield labelled("Rewritten because: ", row.reason)
    yield from field_lines(row.draft)


def week_lines(
    workspace: Workspace, row: WeekRow, facts: Facts, measured: Measured
) -> Iterator[Line]:
    """Print a week with every entry open. Its runs supply the whole commands that a row lacks."""
    runs = RunHistory(workspace).in_week(row.week, facts.policy) if row.body.activity else ()
    reading = WeekReading.of_row_alone(row, facts, measured, runs=runs)
    yield from (*head_lines(row, row_status(row, facts)), BLANK)
    yield from section_lines((*brief_of_row(reading, row.week), *lists_of(reading)), is_open=True)
