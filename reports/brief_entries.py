"""The entries of a brief: a mark, a sentence, and what it opens to."""

from collections.abc import Sequence
from functools import partial

from ..leverage.statuses import AutomationStatus, automation_details
from ..models.activity import RunException
from ..models.findings import Finding
from ..models.lines import HANG, Line, Span, Tone, labelled, spaced
from ..models.text import one_line
from .data_reading import News
from .outline import Entry
from .week_reading import WeekReading

MOST_LISTED = 3  # of one sort; more become one entry that opens to them
_OUTPUT_LINES = 5
_MARK_TONES: dict[str, Tone] = {"✓": "good", "✗": "bad", "!": "warn", "?": "accent", "·": "muted"}


def marked_entry(
    mark: str,
    text: str,
    tone: Tone = "",
    remark: str = "",
    evidence: Sequence[Line] = (),
    subject: object = None,
    is_settled: bool = False,
) -> Entry:
    """Make an entry. Its cross is not red if it `is_settled`, and so asks nothing of anyone."""
    mark_tone = "warn" if is_settled and mark == "✗" else _MARK_TONES[mark]
    line: list[Span] = [(mark, mark_tone), HANG, (one_line(text), tone)]
    line += spaced((one_line(remark), "muted"))
    return Entry((mark, text), line, evidence=lambda: evidence, subject=subject)


def fold_if_many(mark: str, title: str, entries: list[Entry]) -> list[Entry]:
    if len(entries) <= MOST_LISTED:
        return entries
    lines = [line for entry in entries for line in entry.lines(is_open=True)]
    return [marked_entry(mark, f"{len(entries)} {title}", evidence=lines)._replace(key=(title,))]


def say_cause_once(cause: str, said: set[str]) -> str:
    """Give the cause of a test that was not run, unless the same report has given it already."""
    is_said = cause in said
    said.add(cause)
    return "the cause is given above" if is_said else cause


def finding_entry(reading: WeekReading, finding: Finding) -> Entry:
    place = finding.item
    is_in_item = place and place.index is not None  # any other's message names its medium
    where = reading.title_of(place) if place and is_in_item else ""
    entry = marked_entry(
        "✗" if finding.is_error else "!", finding.message, "", where, subject=finding
    )
    return entry._replace(key=(finding.rule, finding.path), place=place)


def routine_entry(mark: str, text: str, remark: str, status: AutomationStatus) -> Entry:
    entry = marked_entry(mark, text, remark=remark, subject=status)
    return entry._replace(evidence=partial(automation_details, status, _OUTPUT_LINES))


def exception_entry(news: News, label: str, found: RunException) -> Entry:
    """A row holds only the command's harmless words. This machine may know the rest."""
    runs = (run for run in news.runs if run.start.timestamp == found.at)
    same = (run.command_line for run in runs if run.committed_line == found.command)
    times = f"{found.count} times" if found.count > 1 else ""
    title = ", ".join(filter(None, (label, times, found.doubt)))
    details = {"on": found.at[:10], "rules": ", ".join(found.rules)}
    details["wrote"] = ", ".join(found.results)
    evidence = [labelled(f"{name}: ", text) for name, text in details.items() if text]
    command = next(same, found.command)
    return marked_entry("!", f"{title}: {found.reason}", "", command, evidence)
