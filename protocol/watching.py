"""What the journal says: on which days the agent's hook was watching, and what was seen to run."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import TypeVar

from ..ledgers.journal import ENTRIES, NAMES, RUN_ROWS, WATCHED, add_line, add_line_once, lines_in
from ..ledgers.ledger import RUNS
from ..ledgers.run_log import RunRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..models.activity import JournalEntry
from ..models.base import decoded, encoded
from ..models.week import Week

RunRowT = TypeVar("RunRowT", bound=RunRow)
_MOST_NAMES_INLINE = 3


def write_entry(workspace: Workspace, entry: JournalEntry) -> None:
    """Each run of a whole suite names the same files, so a day stores a long list only once."""
    root, seconds = str(workspace.root), entry.at.timestamp()
    if len(entry.ran) > _MOST_NAMES_INLINE:
        names = encoded(entry.ran)
        add_line_once(root, NAMES, seconds, names)
        entry = entry.with_changes(ran=[], ran_list=_digest_of(names))
    add_line(root, ENTRIES, seconds, entry.model_dump_json(exclude_defaults=True).encode())


def _digest_of(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()[:16]


def journal_entries(
    workspace: Workspace, since: datetime | None = None, until: datetime | None = None
) -> list[JournalEntry]:
    """The readable entries from `since` and before `until`, oldest first."""
    start = since.timestamp() if since else 0
    root, end = str(workspace.root), until and until.timestamp()
    lists: dict[str, list[str]] = {}
    for line in lines_in(root, NAMES, start, end):
        with suppress(ValueError):
            lists[_digest_of(line)] = decoded(line, list[str])
    entries: list[JournalEntry] = []
    for line in lines_in(root, ENTRIES, start, end):
        with suppress(ValueError):
            entry = JournalEntry.model_validate_json(line, extra="ignore")
            if entry.ran_list:
                entry = entry.with_changes(ran=lists.get(entry.ran_list, []), ran_list="")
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
