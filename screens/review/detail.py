"""The selected row in full and the brief, as the side panel and the reader show them."""

from collections.abc import Iterator

from rich.cells import cell_len

from ...models.findings import Finding
from ...models.lines import Line, Span, line_of
from ...models.paths import SUMMARY, ItemPath
from ...reports.brief import brief_of
from ...reports.history import before_and_after
from ...reports.outline import Entry, Section
from ...reports.week_reading import WeekReading
from ...week.answers import OwnerDecision
from ...week.seen_items import DeletedItem
from ..styling import without_red
from .pane_rows import PaneRow
from .session import ReviewSession

# In cells. A longer text could outgrow its pane, which does not scroll by line.
_LONGEST_IN_A_PANE = 300


def brief_in_the_app(reading: WeekReading) -> list[Section]:
    """A missed promise and a declined decision are news. Nobody must act, so neither is red."""
    missed = [("missed", *judgement.promise.key) for judgement in reading.data.judgements]

    def toned(entry: Entry) -> Entry:
        is_news = entry.key in missed or isinstance(entry.subject, OwnerDecision)
        return entry._replace(line=without_red(entry.line)) if is_news else entry

    return [part._replace(entries=list(map(toned, part.entries))) for part in brief_of(reading)]


def finding_line(session: ReviewSession, finding: Finding) -> Line:
    """What is wrong, and where. A rule's name and a line of YAML are for the agent."""
    place = ""
    if finding.rule == "draft.syntax":
        place = f"line {finding.line}"
    elif session.reading and finding.item and finding.item.index is not None:
        place = session.reading.title_of(finding.item)
    mark: Span = ("✗ ", "bad") if finding.is_error else ("! ", "warn")
    return [mark, (place and f"{place}: ", "muted"), (finding.message, "")]


def findings_of(session: ReviewSession, row: PaneRow) -> list[Finding]:
    return [finding for finding in session.shown_findings if finding.item == row.place]


def yaml_comments(row: PaneRow) -> list[Line]:
    return [line_of(comment, "muted") for comment in row.item.comments()] if row.item else []


def change_since_seen(session: ReviewSession, place: ItemPath) -> Iterator[Line]:
    state, item = session.progress.states.get(place), session.parsed.draft.statements().get(place)
    if state and item and state.before:
        yield line_of("Changed since you saw it:", "warn")
        yield from before_and_after(state.before, item)
    elif state and state.kind == "added":
        yield line_of("Added since you began this week's review.", "warn")


def deletion_lines(deleted: DeletedItem) -> Iterator[Line]:
    yield line_of("Deleted since you saw it:", "warn")
    yield from before_and_after(deleted.item, type(deleted.item)())


def detail_lines(session: ReviewSession, row: PaneRow, with_text: bool) -> Iterator[Line]:
    if (reading := session.reading) is None:
        return
    place = row.place
    is_heading = row.item is None and row.section != SUMMARY
    if not (is_heading or row.text):
        yield line_of("Press enter to write it.", "muted")
    elif row.text and (with_text or cell_len(row.text) > _LONGEST_IN_A_PANE):
        yield line_of(row.text.strip(), "strong")
    yield from ([mark] for mark in reading.data.marks_at(place))
    yield from yaml_comments(row)
    yield from change_since_seen(session, place)
    yield from reading.notes_at(place)
    yield from reading.evidence_at(place)
    for deleted in session.progress.deleted:
        if deleted.section == place:
            yield from deletion_lines(deleted)
    if is_heading:
        findings = reading.findings.get(place, ())
        yield from (line_of(finding.why, "muted") for finding in findings if finding.why)
        yield line_of(f"Press enter to add a {row.title} item.", "muted")
