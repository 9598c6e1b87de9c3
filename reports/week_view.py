"""A recorded week, laid out for the report's templates."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from msgspec import Struct

from ..gates.week.counting import recorded_counters
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..mechanisms.audit import AuditEntry
from ..models.draft import SECTIONS
from ..models.paths import SUMMARY, ItemPath
from ..models.text import counted
from .audit_report import survival_span
from .check_report import counter_span
from .data_reading import DataFindings
from .lines import QUOTE_BAR, Line, Span, line_of, spaced
from .rewrite_report import change_lines, differences
from .week_reading import REASON_TITLES, WeekCode, WeekReading
from .week_report import provenance, row_status, week_records

_GONE = "Mechanisms that are gone today"


class Passage(Struct, frozen=True):
    """Consecutive lines of prose, or of code without their quote bar."""

    lines: list[Line]
    is_code: bool


class ItemView(Struct, frozen=True):
    anchor: str
    title: str
    text: str
    mark: Line  # whether its figure was measured
    notes: list[Line]
    evidence: list[Passage]  # what it folds out to


class MediumView(Struct, frozen=True):
    label: str
    counters: Line
    summary: ItemView
    sections: dict[str, list[ItemView]]


class Superseded(Struct, frozen=True):
    heading: str
    changes: list[Line]


class WeekView:
    def __init__(
        self, row: WeekRow, facts: Facts, audited: Iterable[AuditEntry], code: WeekCode | None
    ) -> None:
        """With no `code`, as in the report of all weeks, nothing is looked up and nothing leads."""
        self.row, self._facts, self._is_alone = row, facts, code is not None
        self._reading = WeekReading.of_row(row, facts, code, DataFindings())
        self._today = {entry.path: entry for entry in audited}
        self._media = list(row.body.media)
        self.status, self.provenance = row_status(row, facts), provenance(row)

    @cached_property
    def attention(self) -> dict[str, list[ItemView]]:
        """By reason, what a person should look at first."""
        if not self._is_alone:
            return {}
        groups: dict[str, list[ItemView]] = {
            title: [] for title in (_GONE, *REASON_TITLES.values())
        }
        for place in self._reading.statements:
            if place in self._today and self._today[place].is_lost:
                groups[_GONE].append(self._item(place))
            elif reason := self._reading.reason_at(place):
                groups[REASON_TITLES[reason]].append(self._item(place))
        return {title: items for title, items in groups.items() if items}

    @property
    def needs_attention(self) -> bool:
        activity = self.row.body.activity
        has_missed = any(found.outcome == "missed" for found in self.row.body.judged)
        return bool(self.attention or has_missed or (activity and activity.overrides))

    @property
    def records(self) -> dict[str, list[Line]]:
        """What the row keeps apart from its items, under titles."""
        return week_records(self.row, self._reading.data.older_judgements)

    @property
    def media(self) -> Iterator[MediumView]:
        row, policy = self.row, self._facts.policy
        requirements, counters = row.requirements(policy), recorded_counters(row, policy)
        for name, medium in row.body.media.items():
            proved: Span = (f"{counters[name]['newTry'].proved} proved", "muted")
            spans = spaced(*map(counter_span, counters[name].values()), proved)
            sections = {
                SECTIONS[section]: [
                    self._item(ItemPath(name, section, n)) for n in range(len(items))
                ]
                for section, items in medium.sections.items()
                if items
            }
            summary = self._item(ItemPath(name, SUMMARY))
            yield MediumView(
                requirements.label(name), spans if row.has_floors else (), summary, sections
            )

    @property
    def superseded(self) -> list[Superseded]:
        """Each earlier row of the week, under the reason for which it was replaced."""
        earlier: list[Superseded] = []
        for old, new in reversed(self._facts.weeks.rewrites(self.row.week)):
            fate = f"forked with {new.short_id}"
            if new.replaces(old):
                fate = f"superseded: {new.reason or 'no reason given'}"
            changes = differences(old.draft, new.draft)
            heading = f"{provenance(old)}, {fate} ({counted(len(changes), 'difference')})"
            lines = change_lines(changes, new.requirements(self._facts.policy))
            earlier.append(Superseded(heading, list(lines)))
        return earlier

    def _item(self, place: ItemPath) -> ItemView:
        reading, item = self._reading, self._reading.statements[place]
        notes = list(reading.notes_at(place))
        if entry := self._today.get(place):  # it goes on the Try's last line, its claim
            fate = spaced(survival_span(entry), (entry.detail, "muted"))
            notes[-1] = [*notes[-1], ("  today:", "muted"), *fate]
        notes += (line_of(remark, "muted") for remark in item.remarks)
        # The medium goes by its number, since its name may hold anything.
        anchor = (
            f"{self.row.week}-{self._media.index(place.medium) + 1}-{place.section}-{place.number}"
        )
        text = item.text or ("" if place.section == SUMMARY else "(no text)")
        mark, evidence = spaced(reading.data.mark_at(place)), _passages(reading.evidence_at(place))
        return ItemView(anchor, reading.title_of(place), text, mark, notes, evidence)


def _passages(lines: Iterable[Line]) -> list[Passage]:
    groups = groupby(lines, key=lambda line: bool(line) and line[0][0] == QUOTE_BAR)
    return [Passage([line[is_code:] for line in group], is_code) for is_code, group in groups]
