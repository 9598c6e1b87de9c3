"""Each item of a week with all that bears on it, as `show`, the app and the reports lay it out."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ..documents.tree import Document
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..mechanisms.audit.audit import Audit, AuditEntry
from ..mechanisms.audit.code import MechanismCode, find_mechanism_code
from ..mechanisms.audit.code_report import code_lines, mechanism_code_lines, proof_in_words
from ..mechanisms.audit.report import survival_span
from ..mechanisms.kinds import ESCAPE_HATCHES
from ..models.base import Model
from ..models.draft import SECTIONS, Grade, Item, Mechanization, Mechanized, Review, Try
from ..models.evidence import Evidence
from ..models.findings import Finding
from ..models.json_values import sequence
from ..models.lines import Line, Span, Tone, labelled, line_of, spaced
from ..models.measures import Expectation
from ..models.paths import SUMMARY, ItemPath
from ..models.receipts import Lookup
from ..models.text import comparable
from ..models.week import Week
from ..protocol.report import result_note_lines
from ..week.look_up import evidence_notes, evidence_spans
from ..week.parse import ParsedDraft
from ..week.rules.wording_rules import no_repeats
from ..week.threads import Thread, threads_in
from ..week.validation import Validation
from .data_reading import DataFindings, DataReading

# Why an item needs a person, in the order in which they are shown.
Reason = Literal[
    "error",
    "changed",
    "thread",
    "missed",
    "run",
    "warning",
    "ungraded",
    "hatch",
    "repeated",
    "unproved",
]
REASON_TITLES: dict[Reason, str] = {
    "error": "Errors",
    "changed": "Changed since you saw it",
    "thread": "Comments and replies",
    "missed": "Missed expectations",
    "run": "Figures from an irregular run",
    "warning": "Warnings",
    "ungraded": "Prior Try items with no grade",
    "hatch": "Try items with no mechanism",
    "repeated": "Repeated text",
    "unproved": "New Try items that are not proved",
}
VERDICT_TONES: dict[str | None, Tone] = {"kept": "good", "partly": "warn", "dropped": "muted"}
_THREAD_NOTES: dict[str, Span] = {
    "waiting": ("waits for the agent's reply", "warn"),
    "answered": ("answered, and open until the operator resolves it", "warn"),
    "resolved": ("resolved", "muted"),
}
_LOOKUP_MARKS: dict[str, Span] = {
    "found": ("✓ found", "good"),
    "none": ("– no mechanism to check", "muted"),
    "unknown": ("? unknown", "warn"),
    "checking": ("checking…", "muted"),
}
_NOVELTY_MARKS: dict[str, Span] = {
    "unchanged": ("✗ not new", "bad"),
    "reused": ("✗ already counted", "bad"),
    "stub": ("✗ stub", "bad"),
}
# The fields that have a line of their own. Every other that a writer fills in is listed by name.
_OWN_LINES: dict[type, set[str]] = {
    Item: {"text", "review", "measure"},
    Grade: {"verdict", "note"},
    Mechanization: {"kind", "reference"},
    Mechanized: {"status"},
    Expectation: {"measure", "min", "max"},
}


class WeekCode(NamedTuple):
    """What takes git to find out: the code behind this week's Try items, and last week's."""

    backings: Mapping[object, MechanismCode] = {}  # by `backing_key`
    prior: Mapping[tuple[str, str], AuditEntry] = {}  # by medium and comparable text
    prior_backings: Mapping[ItemPath, MechanismCode] = {}
    looked_up: frozenset[object] = frozenset()  # the keys that were asked about


def backing_key(item: Try) -> object:
    """Equal for Try items that the same code backs, however they are worded."""
    evidence = item.evidence or Evidence()
    gain = evidence.novelty and evidence.novelty.gain
    work = gain and (gain.id, gain.name)
    return item.mechanization.reference, evidence.mechanism, work, *item.mechanized.paths


def week_code(
    root: Path, facts: Facts, week: Week, tries: Mapping[ItemPath, Try], is_recorded: bool
) -> WeekCode:
    found = find_mechanism_code(root, facts, week, tries, is_recorded)
    code = WeekCode(
        {backing_key(tries[path]): backing for path, backing in found.items()},
        looked_up=frozenset(map(backing_key, tries.values())),
    )
    if (previous := facts.weeks.before(week)) is None:
        return code
    entries = Audit(root, facts).of(previous)
    return code._replace(
        prior={(entry.path.medium, comparable(entry.item.text)): entry for entry in entries},
        prior_backings=find_mechanism_code(
            root, facts, previous.week, dict(previous.draft.tries()), True
        ),
    )


def lookup_span(lookup: Lookup | None) -> Span:
    if lookup is None:
        return "choose a kind first", "muted"
    return _LOOKUP_MARKS.get(lookup.state, (f"✗ {lookup.state}", "bad"))


def finding_in_brief(finding: Finding) -> Line:
    mark, tone = ("✗", "bad") if finding.is_error else ("!", "warn")
    return [(f"{mark} {finding.message}", tone), (f". {finding.fix}", "")]


class WeekReading:
    def __init__(
        self,
        validation: Validation,
        findings: Iterable[Finding],
        code: WeekCode,
        found: DataFindings,
        row: WeekRow | None = None,
    ) -> None:
        self.validation, self.code, self.row = validation, code, row
        self.is_recorded = row is not None
        self.news = found.news
        self.data = DataReading(validation, row, found)
        self.findings: dict[ItemPath | None, list[Finding]] = {}
        for finding in findings:
            self.findings.setdefault(finding.item, []).append(finding)

    @classmethod
    def of_row(
        cls, row: WeekRow, facts: Facts, code: WeekCode | None, found: DataFindings
    ) -> "WeekReading":
        """With the evidence as it was recorded. With no `code`, nothing more is found out."""
        validation = Validation(ParsedDraft(Document("", None), row.week, row.draft, []), facts)
        if code is None:
            asked = frozenset(map(backing_key, validation.tries.values()))
            return cls(validation, (), WeekCode(looked_up=asked), found, row)
        # Of all the rules, only the one about repeats still says anything of a recorded week.
        return cls(validation, no_repeats(validation), code, found, row)

    @property
    def statements(self) -> dict[ItemPath, Item]:
        return self.validation.statements

    def item_at(self, place: ItemPath) -> Item | None:
        """With its evidence, if it is a Try."""
        item = self.statements.get(place)
        if isinstance(item, Try) and not self.is_recorded:
            return item.with_changes(evidence=self.validation.evidence(place))
        return item

    @cached_property
    def tries(self) -> dict[ItemPath, Try]:
        items = ((place, self.item_at(place)) for place in self.validation.tries)
        return {place: item for place, item in items if isinstance(item, Try)}

    @cached_property
    def threads(self) -> dict[ItemPath, Thread]:
        week = self.validation.week
        threads = threads_in(self.validation.draft, week, self.validation.facts) if week else []
        return {thread.place: thread for thread in threads}

    def backing_at(self, place: ItemPath) -> MechanismCode | None:
        """The code behind a Try, or behind the prior Try that a grade is about."""
        item = self.item_at(place)
        if isinstance(item, Try):
            return self.code.backings.get(backing_key(item))
        entry = self.prior_try(place)
        return self.code.prior_backings.get(entry.path) if entry else None

    def is_complete(self, place: ItemPath) -> bool:
        """False while the code behind a Try is still being looked up."""
        item = self.item_at(place)
        return not isinstance(item, Try) or backing_key(item) in self.code.looked_up

    def prior_try(self, place: ItemPath) -> AuditEntry | None:
        item = self.statements.get(place)
        if not isinstance(item, Grade):
            return None
        return self.code.prior.get((place.medium, comparable(item.text)))

    def reason_at(self, place: ItemPath) -> Reason | None:
        """The weightiest reason why this needs a person, apart from a change since it was seen."""
        findings, item = self.findings.get(place, []), self.statements.get(place)
        rules = {finding.rule for finding in findings} - {"review.open"}
        if any(finding.is_error and finding.rule in rules for finding in findings):
            return "error"
        if place in self.threads and self.threads[place].state != "resolved":
            return "thread"
        if any(found.outcome == "missed" for found in self.data.judgements_at(place)):
            return "missed"
        if self.data.run_notes_at(place):
            return "run"
        if rules - {"item.repeated", "proof.unknown"}:
            return "warning"
        if self.validation.is_imported:
            return None
        if isinstance(item, Grade) and not (item.verdict or self.is_recorded):
            return "ungraded"
        if isinstance(item, Try) and item.mechanization.kind in ESCAPE_HATCHES:
            return "hatch"
        if "item.repeated" in rules:
            return "repeated"
        is_new = isinstance(item, Try) and item.is_new
        return "unproved" if is_new and not self._is_proved(place) else None

    def _is_proved(self, place: ItemPath) -> bool:
        if not self.is_recorded:
            return self.validation.is_proved(place)
        evidence = self.validation.tries[place].evidence
        return bool(evidence and evidence.is_proved)

    def title_of(self, place: ItemPath) -> str:
        section = (
            "Summary" if place.section == SUMMARY else SECTIONS.get(place.section, place.section)
        )
        number = "" if place.index is None else f" {place.number}"
        return f"{self.validation.requirements.label(place.medium)} · {section}{number}"

    def notes_at(self, place: ItemPath) -> Iterator[Line]:
        """What is always shown under an item's text: findings, comments and a grade."""
        item = self.item_at(place)
        for finding in self.findings.get(place, ()):
            if finding.rule != "review.open" or place not in self.threads:
                yield finding_in_brief(finding)
        if thread := self.threads.get(place):
            yield from thread_lines(thread)
        elif item and item.review:  # a reply without a comment
            yield from conversation(item.review)
        yield from result_note_lines(self.data.run_notes_at(place))
        if isinstance(item, Grade):
            yield self._grade_line(place, item)
            yield from self.data.result_lines(place)
        elif isinstance(item, Try):
            yield self._claim_line(place, item)

    def fields_at(self, place: ItemPath) -> Iterator[Line]:
        """An item's figure, and the rest of what was written in it."""
        yield from self.data.figure_lines(place)
        if item := self.statements.get(place):
            yield from field_lines(item)

    def evidence_at(self, place: ItemPath) -> Iterator[Line]:
        """What an item folds out to: its fields, and a Try's code and proof.

        For a grade, those of last week's Try too.
        """
        yield from self.fields_at(place)
        entry, facts = self.prior_try(place), self.validation.facts
        if entry:
            yield from field_lines(entry.item)
        item = entry.item if entry else self.item_at(place)
        if not isinstance(item, Try):
            return
        if backing := self.backing_at(place):
            yield from mechanism_code_lines(backing, facts.policy.zone)
        elif not self.is_complete(place):
            yield line_of("Looking up its code…", "muted")
        elif mechanism := self.validation.mechanism_of(place):
            yield from code_lines(mechanism.source, mechanism.text)
        proof = proof_in_words(item, entry.week if entry else self.validation.week, facts)
        if proof[0]:
            yield [proof]

    def _claim_line(self, place: ItemPath, item: Try) -> Line:
        """What the Try says of its mechanism, and what the look-up, git and a proof say."""
        if self.is_recorded:
            return item_evidence(item)
        evidence, novelty = item.evidence, self.validation.novelty.get(place)
        reference = (evidence and evidence.mechanism) or item.mechanization.reference
        words = (item.mechanized.status, item.mechanization.kind, reference)
        verdicts = [lookup_span(self.validation.lookups.get(place))]
        if novelty and novelty.state in _NOVELTY_MARKS:
            verdicts.append(_NOVELTY_MARKS[novelty.state])
        elif evidence:
            verdicts += evidence_notes(evidence)
        return [(" ".join(filter(None, words)), "accent"), *spaced(*verdicts)]

    def _grade_line(self, place: ItemPath, grade: Grade) -> Line:
        spans: list[Span] = [
            (grade.verdict or "ungraded", VERDICT_TONES.get(grade.verdict, "warn"))
        ]
        if grade.note:
            spans.append((f": {grade.note}", ""))
        if entry := self.prior_try(place):
            reference: Span = (entry.reference or "no mechanism", "accent")
            spans += spaced(reference, survival_span(entry), (entry.detail, "muted"))
        return spans


def field_lines(model: Model) -> Iterator[Line]:
    """A line for each written field, in the model's order. A new field needs no code here."""
    elsewhere = {name for base in type(model).__mro__ for name in _OWN_LINES.get(base, ())}
    written = model.written_fields()
    for name, about in type(model).model_fields.items():
        value = getattr(model, name)
        if name in elsewhere or about.alias not in written:
            continue
        if isinstance(value, Model):
            yield from field_lines(value)
        elif value not in (None, "", []):
            yield labelled(f"{about.alias}: ", ", ".join(map(str, sequence(value) or [value])))


def item_evidence(item: Try) -> Line:
    cited, evidence = item.mechanization, item.evidence
    reference = (evidence and evidence.mechanism) or cited.reference
    claim = " ".join(filter(None, (item.mechanized.status, cited.kind, reference)))
    span: Span = (claim, "accent") if claim else ("no mechanism", "muted")
    return [span, *evidence_spans(evidence)]


def conversation(review: Review) -> Iterator[Line]:
    for exchange in review.exchanges:
        if exchange.comment:
            yield [("operator: ", "warn"), (exchange.comment, "")]
        if exchange.reply:
            yield [("agent: ", "good"), (exchange.reply, "")]


def thread_lines(thread: Thread) -> Iterator[Line]:
    for exchange in thread.exchanges:
        yield from conversation(Review(comment=exchange.comment, reply=exchange.reply))
    yield [_THREAD_NOTES[thread.state]]
