"""A recorded week's one layout, which the terminal and the reports' templates each print."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.rows import row_id
from ..ledgers.weeks import WeekRow
from ..measures.report import promise_lines
from ..measures.week_figures import figure_counts
from ..mechanisms.audit.audit import AuditEntry
from ..mechanisms.audit.report import survival_span
from ..models.draft import SECTIONS
from ..models.lines import BLANK, Line, Span, indented, labelled, line_of, spaced
from ..models.paths import SUMMARY, ItemPath
from ..models.text import counted, one_line
from ..protocol.report import activity_lines
from ..week.check_report import counter_span, figure_counts_line, proved_line
from ..week.validation import recorded_counters
from .data_reading import DataFindings
from .week_reading import REASON_TITLES, WeekCode, WeekReading

PROMISES, ACTIVITY = "Expectations of earlier weeks", "Runs and routines"
_GONE = "Mechanisms that are gone today"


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
    elif coverage := facts.decisions.coverage_of(row):
        spans = [(f"partly reviewed: {coverage.seen} of {coverage.total} seen", "warn")]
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
    return f"{row.short_id} · {row.when}" + (f" via {row.via}" if row.via else "")


class ItemView(NamedTuple):
    place: ItemPath
    anchor: str
    title: str
    text: str
    mark: Line  # whether its figure was measured
    notes: list[Line]


class MediumView(NamedTuple):
    label: str
    counters: Line
    summary: ItemView
    sections: dict[str, list[ItemView]]


class WeekView:
    def __init__(
        self,
        row: WeekRow,
        facts: Facts,
        audited: Iterable[AuditEntry] = (),
        code: WeekCode | None = None,
    ) -> None:
        """With no `code`, as in the report of all weeks, nothing is looked up and nothing leads."""
        self.row, self._facts, self._is_alone = row, facts, code is not None
        self.reading = WeekReading.of_row(row, facts, code, DataFindings())
        self._today = {entry.path: entry for entry in audited}
        self._counters = recorded_counters(row, facts.policy)
        self.status, self.provenance = row_status(row, facts), provenance(row)

    @cached_property
    def attention(self) -> dict[str, list[ItemView]]:
        """By reason, what a person should look at first."""
        if not self._is_alone:
            return {}
        groups: dict[str, list[ItemView]] = {
            title: [] for title in (_GONE, *REASON_TITLES.values())
        }
        for place in self.reading.statements:
            if place in self._today and self._today[place].is_lost:
                groups[_GONE].append(self._item(place))
            elif reason := self.reading.reason_at(place):
                groups[REASON_TITLES[reason]].append(self._item(place))
        return {title: items for title, items in groups.items() if items}

    @property
    def needs_attention(self) -> bool:
        activity = self.row.body.activity
        has_missed = any(found.outcome == "missed" for found in self.row.body.judged)
        return bool(self.attention or has_missed or (activity and activity.overrides))

    @property
    def headnotes(self) -> Iterator[Line]:
        """Why the week was rewritten, and how much of it is proved and measured."""
        row = self.row
        if row.reason:
            yield labelled("Rewritten because: ", row.reason)
        if row.is_imported:
            return
        has_quota = any(evidence.quota_met for evidence in row.evidence().values())
        yield proved_line(self._counters.values(), has_quota)
        if figures := figure_counts_line(figure_counts(row.draft)):
            yield figures

    @property
    def records(self) -> dict[str, list[Line]]:
        """What the row keeps apart from its items, under titles."""
        records = {
            PROMISES: list(promise_lines(self.reading.data.older_judgements, suggests=False)),
            ACTIVITY: list(activity_lines(self.row.body.activity)),
        }
        return {title: lines for title, lines in records.items() if lines}

    @property
    def media(self) -> Iterator[MediumView]:
        requirements = self.row.requirements(self._facts.policy)
        for name, medium in self.row.body.media.items():
            counters: list[Span] = []
            if self.row.has_floors:
                counters += map(counter_span, self._counters[name].values())
                counters.append((f"{self._counters[name]['newTry'].proved} proved", "muted"))
            sections = {
                SECTIONS[section]: [
                    self._item(ItemPath(name, section, n)) for n in range(len(items))
                ]
                for section, items in medium.sections.items()
                if items
            }
            summary = self._item(ItemPath(name, SUMMARY))
            yield MediumView(requirements.label(name), spaced(*counters), summary, sections)

    def _item(self, place: ItemPath) -> ItemView:
        reading, item = self.reading, self.reading.statements[place]
        notes = list(reading.notes_at(place))
        if entry := self._today.get(place):  # it goes on the Try's last line, its claim
            fate = spaced(survival_span(entry), (entry.detail, "muted"))
            notes[-1] = [*notes[-1], ("  today:", "muted"), *fate]
        notes += (line_of(remark, "muted") for remark in item.remarks)
        # The medium goes by its number, since its name may hold anything.
        medium = list(self.row.body.media).index(place.medium) + 1
        anchor = f"{self.row.week}-{medium}-{place.section}-{place.number}"
        text = item.text
        if not text and place.section != SUMMARY:
            text = "(no text)"
        mark = spaced(reading.data.mark_at(place))
        return ItemView(place, anchor, reading.title_of(place), text, mark, notes)

    def lines(self) -> Iterator[Line]:
        """For the terminal, where nothing folds out: the fields are shown, and the code is not."""
        week = self.row.week
        yield [(str(week), "strong"), (f"  {week.days}  ", ""), *self.status]
        yield line_of(f"Row {self.provenance}", "muted")
        yield from self.headnotes
        for title, lines in self.records.items():
            yield from (BLANK, line_of(title, "accent"), *indented(lines, 2))
        for medium in self.media:
            yield BLANK
            yield [(medium.label, "accent"), *medium.counters]
            if medium.summary.text:
                yield labelled("  ", medium.summary.text)
            yield from indented(medium.summary.notes, 4)
            for section, items in medium.sections.items():
                yield line_of(f"  {section}", "strong")
                for item in items:
                    yield [*labelled(f"  {item.place.number:>3}. ", item.text), *item.mark]
                    yield from indented((*item.notes, *self.reading.fields_at(item.place)), 7)


def week_lines(row: WeekRow, facts: Facts) -> Iterator[Line]:
    return WeekView(row, facts).lines()
