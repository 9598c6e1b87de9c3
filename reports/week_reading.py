"""Each item of a week with all that bears on it: findings, comments, figures, code and proof."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from pydantic.alias_generators import to_snake

from ..documents.tree import Document
from ..ledgers.audit_history import audit_history
from ..ledgers.facts import Facts
from ..ledgers.run_log import Run
from ..ledgers.weeks import WeekRow
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.code import MechanismCode, find_mechanism_code
from ..mechanisms.audit.code_report import code_lines, mechanism_code_lines, proof_lines
from ..mechanisms.audit.diffs import diffs_of
from ..mechanisms.audit.entry import AuditEntry, Diff
from ..mechanisms.audit.past import Past
from ..mechanisms.audit.report import survival_span
from ..mechanisms.receipts import work_tree
from ..models.activity import WeekActivity
from ..models.base import Model
from ..models.draft import (
    SECTIONS,
    Draft,
    Exchange,
    Grade,
    Item,
    Mechanization,
    Mechanized,
    Medium,
    Try,
)
from ..models.evidence import MechanismState, StoredReceipt
from ..models.findings import Finding
from ..models.json_values import sequence
from ..models.lines import Line, Span, Tone, labelled, line_of, spaced
from ..models.measured import Measured
from ..models.measures import Expectation
from ..models.paths import SUMMARY, WHOLE_WEEK, ItemPath
from ..models.receipts import Existence, Receipts, StoredProof
from ..models.text import comparable
from ..models.week import Week
from ..protocol.report import result_note_lines
from ..week.check_report import evidence_notes, evidence_spans
from ..week.events import exceptions_of
from ..week.parse import ParsedDraft
from ..week.problems import ReturningProblem, returning_in
from ..week.rules.review_rules import verdicts_on_broken
from ..week.rules.wording_rules import no_repeats
from ..week.threads import Thread, threads_in
from ..week.validation import Validation
from .data_reading import DataFindings, DataReading, News

_VERDICT_TONES: dict[str | None, Tone] = {"kept": "good", "partly": "warn", "dropped": "muted"}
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
    Draft: {"week", "media", "review", "supersede", "based_on"},
    Medium: {"summary_ja", "review", "list_reviews", *map(to_snake, SECTIONS)},
    Item: {"text", "review", "measure"},
    Grade: {"verdict", "note"},
    Mechanization: {"kind", "reference"},
    Mechanized: {"status"},
    Expectation: {"measure", "min", "max"},
}


class WeekCode(NamedTuple):
    """What takes git to find out: the code behind this week's Try items, and last week's."""

    of_tries: Mapping[object, MechanismCode] = {}  # by `code_key`
    prior: Mapping[tuple[str, str], AuditEntry] = {}  # by medium and comparable text
    of_prior_tries: Mapping[ItemPath, MechanismCode] = {}
    today: Mapping[ItemPath, AuditEntry] = {}  # of a recorded week's own Try items
    diffs: Mapping[str, Sequence[Diff]] = {}  # of the mechanisms in incidents, by reference
    looked_up: frozenset[object] = frozenset()  # the keys that were asked about


def code_key(item: Try) -> object:
    """A key that is equal for Try items which the same code backs, however they are worded."""
    evidence = item.evidence or StoredReceipt()
    piece = evidence.novelty and evidence.novelty.piece
    work = piece and (piece.id, piece.name)
    return item.mechanization.reference, evidence.mechanism, work, *item.mechanized.paths


def week_code(
    root: Path,
    facts: Facts,
    week: Week,
    tries: Mapping[ItemPath, Try],
    is_recorded: bool,
    shows_code: bool = True,
) -> WeekCode:
    """Look up the week's code. Without `shows_code`, none is read from git."""
    found = find_mechanism_code(root, facts, week, tries, is_recorded) if shows_code else {}
    code = WeekCode(
        {code_key(tries[path]): its_code for path, its_code in found.items()},
        looked_up=frozenset(map(code_key, tries.values())),
    )
    previous = facts.weeks.before(week)
    # Only a later week can retire or replace a Try, so the older ones need not be read.
    rows = [row for row in facts.weeks.winners() if row is previous or row.week >= week]
    audit = Audit(root, facts, rows=rows)
    if is_recorded:
        own = audit.of(facts.weeks.require(week))
        code = code._replace(today={entry.path: entry for entry in own})
    if shows_code:
        past = Past(work_tree(root, facts), facts)
        told = incident_states(facts, week, is_recorded, code.today.values())
        code = code._replace(diffs={name: diffs_of(found, past) for name, found in told.items()})
    if previous is None:
        return code
    entries = audit.of(previous)
    prior_tries = dict(previous.draft.tries()) if shows_code else {}
    return code._replace(
        prior={(entry.path.medium, comparable(entry.item.text)): entry for entry in entries},
        of_prior_tries=find_mechanism_code(root, facts, previous.week, prior_tries, True),
    )


def incident_states(
    facts: Facts, week: Week, is_recorded: bool, own: Iterable[AuditEntry]
) -> dict[str, MechanismState]:
    """What a week's brief tells, by reference: its row's news, and all that has no answer today.

    `own` are today's entries of the week's own Try items.
    """
    states = dict(audit_history(facts.weeks).news.get(week, {})) if is_recorded else {}
    today = [found for incident in facts.receipts.incidents for found in incident.mechanisms]
    today += (entry.with_its_try for entry in own if entry.found.needs_answer)
    return states | {found.reference: found for found in today if not found.is_graded}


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
        self.all_findings = list(findings)
        for finding in self.all_findings:
            self.findings.setdefault(finding.item, []).append(finding)

    @classmethod
    def of_row(
        cls, row: WeekRow, facts: Facts, code: WeekCode, found: DataFindings
    ) -> "WeekReading":
        """Read a row with the evidence that it recorded, and with what has been proved since."""
        validation = _as_recorded(row, facts)
        # Of all the rules, only the one about repeats still says anything of a recorded week.
        return cls(validation, no_repeats(validation), code, found, row)

    @classmethod
    def of_row_alone(
        cls,
        row: WeekRow,
        facts: Facts,
        measured: Measured,
        audited: Iterable[AuditEntry] = (),
        runs: Sequence[Run] = (),
    ) -> "WeekReading":
        """Read a row without looking up any code, for `show` and for a list of many weeks."""
        facts = replace(facts, receipts=Receipts(row.week, {}))  # and none of the open draft's
        validation = _as_recorded(row, facts.with_measured(row.week, measured))
        code = WeekCode(
            today={entry.path: entry for entry in audited},
            looked_up=frozenset(map(code_key, validation.tries.values())),
        )
        return cls(validation, (), code, DataFindings(News(runs)), row)

    @property
    def has_full_record(self) -> bool:
        """Whether it is a row that keeps its Problems' links and the days that were watched."""
        return bool(self.row and self.row.v >= 4 and not self.row.is_imported)

    @cached_property
    def activity(self) -> WeekActivity:
        """The week's runs: as its row keeps them, or else as this machine knows them."""
        if self.row:
            return self.row.body.activity or WeekActivity()
        return exceptions_of(self.news.runs if self.news else ())

    @property
    def statements(self) -> dict[ItemPath, Item]:
        return self.validation.statements

    def item_at(self, place: ItemPath) -> Item | None:
        """The item at this place. A Try comes with its evidence."""
        return self.tries.get(place) or self.statements.get(place)

    @cached_property
    def tries(self) -> dict[ItemPath, Try]:
        validation = self.validation
        if self.is_recorded:
            return validation.tries
        return {
            place: item.with_changes(evidence=validation.evidence_today(place))
            for place, item in validation.tries.items()
        }

    @cached_property
    def proofs(self) -> dict[ItemPath, StoredProof]:
        """The proof that speaks for each Try that has one."""
        if row := self.row:
            history = self.validation.facts.proof_history
            found = {place: history.proof_of(row, one) for place, one in row.evidence().items()}
        else:
            found = {place: self.validation.proof_of(place) for place in self.tries}
        return {place: proof for place, proof in found.items() if proof}

    @cached_property
    def threads(self) -> dict[ItemPath, Thread]:
        week = self.validation.week
        threads = threads_in(self.validation.draft, week, self.validation.facts) if week else []
        return {thread.place: thread for thread in threads}

    @cached_property
    def returning(self) -> dict[ItemPath, ReturningProblem]:
        """The Problems that an earlier week had too."""
        validation = self.validation
        linked = validation.draft if self.has_full_record else validation.linked_draft
        return returning_in(validation.week, linked) if validation.week else {}

    def code_at(self, place: ItemPath) -> MechanismCode | None:
        """The code behind a Try, or behind the prior Try that a grade is about."""
        item = self.item_at(place)
        if isinstance(item, Try):
            return self.code.of_tries.get(code_key(item))
        entry = self.prior_try(place)
        return self.code.of_prior_tries.get(entry.path) if entry else None

    def is_complete(self, place: ItemPath) -> bool:
        """Whether the look-up of the code behind this item has ended."""
        item = self.item_at(place)
        return not isinstance(item, Try) or code_key(item) in self.code.looked_up

    def prior_try(self, place: ItemPath) -> AuditEntry | None:
        item = self.statements.get(place)
        if not (isinstance(item, Grade) and item.text):
            return None
        entry = self.code.prior.get((place.medium, comparable(item.text)))
        return entry and entry._replace(found=self.as_graded(entry.found))

    def as_graded(self, found: MechanismState) -> MechanismState:
        """A mechanism's state with the draft's answer to it, which no row holds yet."""
        verdict = self._verdicts.get(found.reference)
        if not (verdict and found.is_broken):
            return found
        return found.with_changes(is_graded=True, is_dropped=verdict == "dropped")

    @cached_property
    def _verdicts(self) -> dict[str, str]:
        return {} if self.row else verdicts_on_broken(self.validation)

    def title_of(self, place: ItemPath) -> str:
        if place == WHOLE_WEEK:
            return "The whole week"
        title = f"{self.validation.requirements.label(place.medium)} · "
        title += SECTIONS.get(place.section, "Summary")
        return title if place.index is None else f"{title} {place.number}"

    def notes_at(self, place: ItemPath) -> Iterator[Line]:
        """What is said of an item: findings, comments, and its grade or its mechanism."""
        item = self.item_at(place)
        for finding in self.findings.get(place, ()):
            if finding.rule != "review.open" or place not in self.threads:
                yield finding_in_brief(finding)
        if thread := self.threads.get(place):
            yield from (*exchange_lines(thread.exchanges), [_THREAD_NOTES[thread.state]])
        elif item and item.review:  # a reply without a comment
            yield from exchange_lines(item.review.exchanges)
        yield from result_note_lines(self.data.run_notes_at(place))
        if isinstance(item, Grade):
            yield self._grade_line(place, item)
            yield from self.data.result_lines(place)
        elif isinstance(item, Try):
            yield self._claim_line(place, item)

    def fields_at(self, place: ItemPath) -> Iterator[Line]:
        """An item's figure, and the rest of what was written in it."""
        yield from self.data.figure_lines(place)
        if place.section == SUMMARY:
            yield from field_lines(self.validation.draft.media.get(place.medium, Medium()))
        elif item := self.statements.get(place):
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
        if mechanism_code := self.code_at(place):
            yield from mechanism_code_lines(mechanism_code, facts.policy.zone)
        elif not self.is_complete(place):
            yield line_of("Looking up its code…", "muted")
        elif mechanism := self.validation.mechanism_of(place):
            yield from code_lines(mechanism.source, mechanism.text)
        if entry:
            proof = facts.proof_history.proof_of(entry.recorded.row, item.evidence)
            yield from proof_lines(item, proof, entry.week, facts)
        else:
            yield from proof_lines(item, self.proofs.get(place), self.validation.week, facts)

    def _claim_line(self, place: ItemPath, item: Try) -> Line:
        """What the Try says of its mechanism, and what the look-up, git and a proof say."""
        evidence = item.evidence
        reference = (evidence and evidence.mechanism) or item.mechanization.reference
        claim = " ".join(filter(None, (item.mechanized.status, item.mechanization.kind, reference)))
        line: list[Span] = [(claim, "accent") if claim else ("no mechanism", "muted")]
        if not self.is_recorded:
            return line + spaced(*self._live_verdicts(place, evidence))
        line += evidence_spans(evidence)
        if entry := self.code.today.get(place):
            state, tone = survival_span(entry)
            line += spaced((f"today: {state}", tone), (entry.found.detail, "muted"))
        return line

    def _live_verdicts(self, place: ItemPath, evidence: StoredReceipt | None) -> Iterator[Span]:
        yield lookup_span(self.validation.lookups.get(place))
        novelty = self.validation.novelty.get(place)
        if novelty and novelty.state in _NOVELTY_MARKS:
            yield _NOVELTY_MARKS[novelty.state]
        elif evidence:
            yield from evidence_notes(evidence)

    def _grade_line(self, place: ItemPath, grade: Grade) -> Line:
        spans: list[Span] = [verdict_span(grade)]
        if grade.note:
            spans.append((f": {grade.note}", ""))
        if entry := self.prior_try(place):
            reference: Span = (entry.reference or "no mechanism", "accent")
            spans += spaced(reference, survival_span(entry), (entry.found.detail, "muted"))
        return spans


def _as_recorded(row: WeekRow, facts: Facts) -> Validation:
    draft = facts.proof_history.draft_today(row)
    return Validation(ParsedDraft(Document("", None), row.week, draft, []), facts)


def lookup_span(lookup: Existence | None) -> Span:
    if lookup is None:
        return "choose a kind first", "muted"
    return _LOOKUP_MARKS.get(lookup.state, (f"✗ {lookup.state}", "bad"))


def verdict_span(grade: Grade) -> Span:
    return grade.verdict or "not graded", _VERDICT_TONES.get(grade.verdict, "warn")


def finding_in_brief(finding: Finding) -> Line:
    mark, tone = ("✗", "bad") if finding.is_error else ("!", "warn")
    return [(f"{mark} {finding.message}", tone), (f". {finding.fix}", "")]


def field_lines(model: Model) -> Iterator[Line]:
    """A line for each written field, in the model's order. A new field needs no code here."""
    elsewhere = {name for base in type(model).__mro__ for name in _OWN_LINES.get(base, ())}
    written = model.written_fields()
    for name, about in type(model).model_fields.items():
        value = getattr(model, name)
        if name in elsewhere or about.alias not in written:
            continue
        values = sequence(value) or [value]
        if isinstance(values[0], Model):
            yield from (line for part in values for line in field_lines(cast("Model", part)))
        elif value not in (None, "", [], {}):
            yield labelled(f"{name.replace('_', ' ')}: ", ", ".join(map(str, values)))


def exchange_lines(exchanges: Iterable[Exchange]) -> Iterator[Line]:
    for exchange in exchanges:
        if exchange.comment:
            yield [("operator: ", "warn"), (exchange.comment, "")]
        if exchange.reply:
            yield [("agent: ", "good"), (exchange.reply, "")]
