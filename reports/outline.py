"""The one layout of a week: sections of entries, which `show`, the app and the reports print."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..measures.report import judgement_mark
from ..mechanisms.audit.report import survival_span
from ..models.draft import SECTIONS, Grade, Try
from ..models.lines import BLANK, HANG, Line, Span, indented, line_of, spaced
from ..models.paths import ItemPath
from ..week.check_report import NOT_RUN_MARK, ON_PROSE_MARK, proved_mark
from .week_reading import WeekReading, verdict_span

_THREAD_MARKS: dict[str, Span] = {
    "waiting": ("asked", "warn"),
    "answered": ("answered", "warn"),
    "resolved": ("resolved", "muted"),
}
_PROOF_MARKS: dict[str | None, Span] = {
    "fails": ("✗ its test fails", "bad"),
    "passes": ("! its test passes anyway", "warn"),
}
_HAVE_A_MARK = ("review.open", "proof.unknown", "prior.broken", "problem.returned")


class Entry(NamedTuple):
    """One line, and what it opens to."""

    key: object  # stays the same while the week changes around it; a heading's is its text
    line: Line
    notes: Sequence[Line] = ()  # shown also while it is closed
    evidence: Callable[[], Iterable[Line]] = tuple  # made only when it is opened
    subject: object = None  # what a key acts on: a finding, an owner decision, a routine, a thread…
    place: ItemPath | None = None  # the row of this week that it concerns

    @property
    def is_heading(self) -> bool:
        return isinstance(self.key, str)

    def lines(self, is_open: bool = False) -> Iterator[Line]:
        yield self.line
        yield from indented(self.notes, 4)
        if is_open:
            yield from indented(self.evidence(), 4)


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    medium: str = ""  # its label, if this is one of a medium's lists

    @property
    def heading(self) -> str:
        return f"{self.medium} · {self.title}" if self.medium else self.title


def section_lines(sections: Iterable[Section], is_open: bool = False) -> Iterator[Line]:
    for number, section in enumerate(sections):
        if number:
            yield BLANK
        yield line_of(section.heading, "accent")
        for entry in section.entries:
            yield from entry.lines(is_open)


def lists_of(reading: WeekReading) -> Iterator[Section]:
    """Each list of each medium that has any item. The summaries are in the brief."""
    for name, medium in reading.validation.draft.media.items():
        label = reading.validation.requirements.label(name)
        for section, items in medium.sections.items():
            places = [ItemPath(name, section, index) for index in range(len(items))]
            if places:
                yield Section(SECTIONS[section], [item_entry(reading, at) for at in places], label)


def item_entry(reading: WeekReading, place: ItemPath, lead: Span | None = None) -> Entry:
    """An item or a summary, after its number or another `lead`."""
    text = reading.statements[place].shown_text.strip()
    line: Line = [
        lead or (f"{place.number:>2}.", "muted"),
        HANG,
        (text, "") if text else ("(empty)", "muted"),
        *spaced(*_marks(reading, place)),
    ]
    return Entry(place, line, (), partial(_evidence, reading, place), place, place)


def _evidence(reading: WeekReading, place: ItemPath) -> Iterator[Line]:
    yield from reading.notes_at(place)
    yield from (line_of(remark, "muted") for remark in reading.statements[place].remarks)
    yield from reading.evidence_at(place)


def _marks(reading: WeekReading, place: ItemPath) -> Iterator[Span]:
    """A word for each thing that opening the item would explain."""
    item = reading.item_at(place)
    yield from reading.data.marks_at(place)
    if isinstance(item, Try):
        yield _standing(item)
    if isinstance(item, Grade):
        yield verdict_span(item)
        if judgements := reading.data.judgements_at(place):
            yield judgement_mark(judgements)
    entry = reading.prior_try(place) or reading.code.today.get(place)
    if entry and entry.is_lost:
        yield survival_span(entry)
    if place in reading.returning:
        yield "! back again", "warn"
    if reading.data.run_notes_at(place):
        yield "! from an irregular run", "warn"
    if thread := reading.threads.get(place):
        yield _THREAD_MARKS[thread.state]
    findings = [one for one in reading.findings.get(place, ()) if one.rule not in _HAVE_A_MARK]
    if any(finding.is_error for finding in findings):
        yield "✗ to repair", "bad"
    elif findings:
        yield "! warning", "warn"


def _standing(item: Try) -> Span:
    evidence = item.evidence
    if item.mechanization.kind == "owner-decision":
        return "owner's decision", "accent"
    if item.mechanization.kind == "one-off":
        return "one-off", "muted"
    if evidence and evidence.on_prose:
        return ON_PROSE_MARK
    if evidence and evidence.proof in _PROOF_MARKS:
        return _PROOF_MARKS[evidence.proof]
    if item.mechanized.status == "existing":
        return "existing", "muted"
    if evidence and evidence.is_proved:
        return proved_mark(evidence)
    if evidence and evidence.wiring and evidence.wiring.unused:
        return "! tests unused code", "warn"
    if evidence and evidence.is_not_run:
        return NOT_RUN_MARK
    if evidence and not evidence.test and item.mechanization.kind != "quota":
        return "no test", "muted"
    return "not proved", "muted"
