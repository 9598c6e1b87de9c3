"""What the journal says: on which days the agent's hook was watching, and what was seen to run."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import TypeVar

from ..ledgers.journal import ENTRIES, RUN_ROWS, WATCHED, add_line, lines_in
from ..ledgers.ledger import RUNS
from ..ledgers.run_log import RunRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.activity import JournalEntry
from ..models.week import Week

RunRowT = TypeVar("RunRowT", bound=RunRow)


def write_entry(workspace: Workspace, entry: JournalEntry) -> None:
    line = entry.model_dump_json(exclude_defaults=True).encode()
    add_line(str(workspace.root), ENTRIES, entry.at.timestamp(), line)


def journal_entries(
    workspace: Workspace, since: datetime | None = None, until: datetime | None = None
) -> list[JournalEntry]:
    """The readable entries from `since` and before `until`, oldest first."""
    start = since.timestamp() if since else 0
    entries: list[JournalEntry] = []
    for line in lines_in(str(workspace.root), ENTRIES, start, until and until.timestamp()):
        with suppress(ValueError):
            entry = JournalEntry.model_validate_json(line, extra="ignore")
            if start <= entry.at.timestamp() and (until is None or entry.at < until):
                entries.append(entry)
    return sorted(entries, key=lambda entry: entry.at)


def add_run_row(writer: Writer, row: RunRowT) -> RunRowT:
    """Put a run's row in the journal. An unchecked command must not change a tracked file."""
    row = writer.stamp(RUNS, row)
    add_line(str(writer.workspace.root), RUN_ROWS, row.seconds, row.line)
    return row


def journal_run_rows(workspace: Workspace) -> list[RunRow]:
    rows: list[RunRow] = []
    for line in lines_in(str(workspace.root), RUN_ROWS):
        with suppress(ValueError):
            rows.append(RUNS.row_in(line))
    return rows


def watched_days(workspace: Workspace, zone: tzinfo, week: Week | None = None) -> list[date]:
    """The days on which the agent's hook was at work: in this week, or in the whole journal."""
    span = (week.start(zone).timestamp(), week.end(zone).timestamp()) if week else ()
    days: set[date] = set()
    for line in lines_in(str(workspace.root), WATCHED, *span):
        with suppress(ValueError, OverflowError, OSError):
            days.add(datetime.fromtimestamp(int(line), zone).date())
    return sorted(day for day in days if week in (None, Week.containing(day)))


def watching_in_words(days: Collection[date], week: Week, today: date | None = None) -> str:
    """Say on which of the week's days, up to `today`, the agent's hook was watching."""
    all_days = [week.monday + timedelta(days=number) for number in range(7)]
    past = [day for day in all_days if today is None or day <= today]
    watched = [f"{day:%a}" for day in past if day in days]
    unwatched = [f"{day:%a}" for day in past if day not in days]
    if not watched:
        return "The agent's hook watched on no day, so its commands went unseen."
    if not unwatched:
        return "The agent's hook watched on every day."
    return f"The agent's hook watched on {', '.join(watched)}; not on {', '.join(unwatched)}."
