"""The inputs of one validation, a draft and the facts, and what the rules derive from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..documents.tree import Node
from ..ledgers.facts import Facts
from ..ledgers.rows import QuotaRow
from ..ledgers.weeks import WeekRow
from ..measures.week_figures import WeekFigures
from ..mechanisms.kinds import existence_by_form
from ..mechanisms.novelty.verdicts import NoveltyVerdict, judge_novelty
from ..models.draft import Draft, Item, Medium, Try
from ..models.evidence import ProofState, StoredReceipt, Wiring, earns_a_proof
from ..models.findings import FloorCounter, MediumCounters
from ..models.paths import ItemPath
from ..models.policy import Requirements
from ..models.receipts import Existence, Mechanism, Receipt, StoredProof, WorkPiece
from ..models.text import comparable, length, says_something
from .parse import ParsedDraft
from .problems import ProblemLinks

_CHECKING = Existence("checking", "it has not been looked up yet")


@dataclass(frozen=True)
class TryStates:
    """The indexes of a medium's Try items that are in each state."""

    refused: set[int] = field(default_factory=set[int])  # or not accepted yet
    checking: set[int] = field(default_factory=set[int])
    proved: set[int] = field(default_factory=set[int])
    not_run: set[int] = field(default_factory=set[int])


class Validation:
    def __init__(self, parsed: ParsedDraft, facts: Facts) -> None:
        self.draft, self.week, self.facts = parsed.draft, parsed.week, facts
        self.root = parsed.document.root or Node()
        self.requirements = facts.requirements(parsed.week)
        self.data = WeekFigures(parsed.draft, parsed.week, facts)

    @cached_property
    def is_imported(self) -> bool:
        """Whether this rewrites an imported week, of which only the form is checked."""
        row = self.facts.weeks.winner(self.week)
        return row is not None and row.is_imported

    @cached_property
    def previous(self) -> WeekRow | None:
        return self.facts.weeks.before(self.week) if self.week else None

    @cached_property
    def items(self) -> dict[ItemPath, Item]:
        return dict(self.draft.items())

    @cached_property
    def statements(self) -> dict[ItemPath, Item]:
        return self.draft.statements()

    @cached_property
    def tries(self) -> dict[ItemPath, Try]:
        return dict(self.draft.tries())

    @cached_property
    def problem_links(self) -> ProblemLinks | None:
        return self.week and ProblemLinks(self.facts.weeks, self.week, self.draft)

    @property
    def linked_draft(self) -> Draft:
        """With the links between its Problems and Try items, as a row stores them."""
        if self.is_imported or not self.problem_links:
            return self.draft
        return self.problem_links.linked

    @cached_property
    def receipts(self) -> dict[ItemPath, Receipt]:
        """Each Try's receipt. In the app, one that was just edited has none for a moment."""
        gathered = self.facts.receipts
        if gathered.week != self.week:
            return {}
        found = ((path, gathered.cited.get(item.citation)) for path, item in self.tries.items())
        return {path: receipt for path, receipt in found if receipt}

    @cached_property
    def counters(self) -> dict[str, MediumCounters]:
        media, requirements = self.draft.media, self.requirements
        return {
            name: draft_counters(
                media.get(name, Medium()), name, requirements, self.try_states(name)
            )
            for name in requirements.labels
        }

    def try_states(self, medium: str) -> TryStates:
        states = TryStates()
        for index in range(len(self.draft.media.get(medium, Medium()).try_next)):
            path = ItemPath(medium, "tryNext", index)
            if self.is_refused(path):
                states.refused.add(index)
            if self.lookups.get(path) is _CHECKING:
                states.checking.add(index)
            if self.is_proved(path):
                states.proved.add(index)
            if (proof := self.proof_of(path)) and proof.is_not_run:
                states.not_run.add(index)
        return states

    def is_proved(self, path: ItemPath) -> bool:
        kept = self.kept_evidence.get(path)
        wiring = kept.wiring if kept else self.wirings.get(path)
        has_bitten = earns_a_proof(self.proof_state(path), wiring)
        return has_bitten or self.is_quota_met(path) or self._refused_commands(path) > 0

    def _refused_commands(self, path: ItemPath) -> int:
        """How many commands prove the protocol rule that the Try cites."""
        source = self.kept_evidence.get(path) or self.piece_of(path)
        return source.refused if source and source.mechanism else 0

    def counted_new_tries(self) -> list[ItemPath]:
        """The new Try items that count towards the floors."""
        return [
            ItemPath(name, "tryNext", index)
            for name, medium in self.draft.media.items()
            if name in self.requirements.labels
            for index in _new_indexes(medium.try_next)
            if not self.is_refused(ItemPath(name, "tryNext", index))
        ]

    def is_refused(self, path: ItemPath) -> bool:
        lookup, novelty = self.lookups.get(path), self.novelty.get(path)
        is_accepted = lookup and lookup.is_accepted and (novelty is None or novelty.is_accepted)
        return not (is_accepted or self.is_imported)

    @cached_property
    def kept_evidence(self) -> dict[ItemPath, StoredReceipt]:
        """After the grace, a rewrite keeps the evidence of each Try whose mechanism it keeps."""
        row = self.facts.settled_row(self.week)
        if row is None:
            return {}
        recorded: dict[object, list[StoredReceipt]] = {}
        for _, item in row.draft.tries():
            if item.evidence and item.evidence.state:
                recorded.setdefault(item.evidence_key, []).append(item.evidence)
        kept: dict[ItemPath, StoredReceipt] = {}
        for path, item in self.tries.items():
            if unused := recorded.get(item.evidence_key):
                kept[path] = unused.pop(0)
        return kept

    @cached_property
    def lookups(self) -> dict[ItemPath, Existence]:
        """Whether each Try's reference exists. A Try with no kind has no entry."""
        if self.is_imported:
            return {}
        lookups: dict[ItemPath, Existence] = {}
        for path, item in self.tries.items():
            cited = item.mechanization
            if kept := self.kept_evidence.get(path):
                lookups[path] = _as_recorded(kept)
            elif cited.kind and path in self.receipts:
                lookups[path] = self.receipts[path].existence
            elif cited.kind:
                by_form = existence_by_form(cited.kind, cited.reference)
                lookups[path] = by_form if by_form and not by_form.is_accepted else _CHECKING
        return lookups

    @cached_property
    def novelty(self) -> dict[ItemPath, NoveltyVerdict]:
        """The verdict on each `new` Try whose reference exists. Any other has a finding already."""
        if not self.week:
            return {}
        tries = {
            path: self.tries[path]
            for path, lookup in self.lookups.items()
            if lookup.state in ("found", "none")
            and path in self.receipts
            and self.tries[path].is_new
        }
        works = {path: self.receipts[path].work for path in tries}
        for path, item in tries.items():
            if item.mechanization.kind == "quota":
                works[path] = self.data.demanding(works[path])
        return judge_novelty(tries, self.kept_evidence, works, self.requirements)

    def piece_of(self, path: ItemPath) -> WorkPiece | None:
        """The piece of the week's work that backs a new Try."""
        verdict = self.novelty.get(path)
        return verdict.piece if verdict else None

    def claimed_pieces(self, but: ItemPath | None = None) -> set[str]:
        """The ids of the work that backs the draft's Try items, leaving one of those out."""
        ids: set[str] = set()
        for path in self.tries.keys() - {but}:
            kept = self.kept_evidence.get(path)
            if piece := self.piece_of(path) or (kept and kept.novelty and kept.novelty.piece):
                ids.add(piece.id)
        return ids

    @cached_property
    def tests(self) -> dict[ItemPath, str]:
        """For each Try that rests on a test, the case that backs it or else all that it cites."""
        if self.is_imported:
            return {}
        tests: dict[ItemPath, str] = {}
        for path, receipt in self.receipts.items():
            piece = self.piece_of(path)
            test = (piece and piece.test) or receipt.test
            if test and path not in self.kept_evidence:
                tests[path] = test
        return tests

    @cached_property
    def wirings(self) -> dict[ItemPath, Wiring]:
        """How the test of each Try is tied into the project."""
        return {path: self.receipts[path].wirings[test] for path, test in self.tests.items()}

    def proof_of(self, path: ItemPath) -> StoredProof | None:
        if (kept := self.kept_evidence.get(path)) and (row := self.facts.weeks.winner(self.week)):
            return self.facts.proof_history.proof_of(row, kept)
        return self.receipts[path].proofs.get(self.tests[path]) if path in self.tests else None

    def proof_state(self, path: ItemPath) -> ProofState | None:
        proof, kept = self.proof_of(path), self.kept_evidence.get(path)
        return proof.state if proof else kept.proof if kept else None

    def quota_measure(self, path: ItemPath) -> str:
        """The measure that reads the Try's quota, if it has one."""
        if kept := self.kept_evidence.get(path):
            return kept.quota_measure
        return next((quota.measure for quota in self._measured_quotas(path)), "")

    def is_quota_met(self, path: ItemPath) -> bool:
        if kept := self.kept_evidence.get(path):
            return kept.quota_met
        quotas = self._measured_quotas(path)
        return bool(quotas) and all(map(self.data.is_met, quotas))

    def _measured_quotas(self, path: ItemPath) -> list[QuotaRow]:
        piece = self.piece_of(path)
        return self.data.measured_quotas(path.medium, self.tries[path], piece.name if piece else "")

    @cached_property
    def mechanism_counts(self) -> dict[str, int]:
        """How many distinct mechanisms stand behind each medium's count of new Try items."""
        distinct: dict[str, set[object]] = {name: set() for name in self.requirements.labels}
        for path, item in self.tries.items():
            is_accepted = path in self.lookups and not self.is_refused(path)
            is_counted = is_accepted and item.is_new and says_something(item.text)
            if is_counted and item.mechanism_key and path.medium in distinct:
                mechanism = self.mechanism_of(path)
                distinct[path.medium].add(mechanism.reference if mechanism else item.mechanism_key)
        return {name: len(mechanisms) for name, mechanisms in distinct.items()}

    def mechanism_of(self, path: ItemPath) -> Mechanism | None:
        """The case or job that the Try was given, or else all that its reference names."""
        if (receipt := self.receipts.get(path)) is None:
            return None
        source = self.kept_evidence.get(path) or self.piece_of(path)
        given = source.mechanism if source else None
        return next((part for part in receipt.parts if part.reference == given), receipt.whole)

    def evidence(self, path: ItemPath) -> StoredReceipt | None:
        """What a row stores for this Try. None if its reference is refused."""
        receipt, lookup = self.receipts.get(path), self.lookups.get(path)
        replacements = receipt.replaced if receipt else {}
        gone = [name for name, state in replacements.items() if state == "gone"]
        if kept := self.kept_evidence.get(path):
            named = self.tries[path].mechanized.replaces
            return kept.with_changes(
                replaced=[name for name in named if name in kept.replaced + gone]
            )
        if not (receipt and lookup):
            return None
        if lookup.state not in ("found", "none", "unknown"):
            return None
        mechanism = self.mechanism_of(path) or Mechanism("", "")
        verdict, proof = self.novelty.get(path), self.proof_of(path)
        return StoredReceipt(
            state=lookup.state,
            source=mechanism.source,
            detail=lookup.message if lookup.state == "unknown" else "",
            mechanism=mechanism.reference,
            parsed=mechanism.is_parsed,
            hashes=receipt.path_hashes | mechanism.hashes,
            marks=list(mechanism.marks),
            novelty=verdict.stored(self.facts.receipts) if verdict else None,
            replaced=gone,
            unrelated=list(receipt.unrelated),
            test=self.tests.get(path, ""),
            proof=proof.state if proof else None,
            sandbox=proof.sandbox if proof else "",
            on_prose=bool(proof and proof.on_prose),
            wiring=self.wirings.get(path),
            quota_measure=self.quota_measure(path),
            quota_met=self.is_quota_met(path),
            refused=self._refused_commands(path),
        )

    def evidence_today(self, path: ItemPath) -> StoredReceipt | None:
        """The evidence to show, with any proof that was made after the week was recorded."""
        evidence, row = self.evidence(path), self.facts.weeks.winner(self.week)
        if evidence and row and path in self.kept_evidence:
            return self.facts.proof_history.evidence_today(row, evidence)
        return evidence


def _as_recorded(evidence: StoredReceipt) -> Existence:
    if evidence.state == "unknown":
        message = "the reference was not verified when this week was recorded"
        return Existence("unknown", message, "Nothing to do: the recorded evidence stands.")
    return Existence(evidence.state or "none", "the recorded evidence stands")


# Counting a medium's items against its floors.


def first_occurrences(items: Sequence[Item]) -> dict[str, int]:
    """Where each distinct text that says something first stands. Only those items count."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if says_something(item.text):
            first.setdefault(comparable(item.text), index)
    return first


def _new_indexes(tries: Sequence[Try]) -> set[int]:
    return {index for index in first_occurrences(tries).values() if tries[index].is_new}


def draft_counters(
    medium: Medium, name: str, requirements: Requirements, states: TryStates
) -> MediumCounters:
    new = _new_indexes(medium.try_next)
    accepted = new - states.refused
    keep, problem = len(first_occurrences(medium.keep)), len(first_occurrences(medium.problem))
    counters = _counters(medium, name, requirements, (keep, problem, len(accepted)))
    counters["newTry"] = counters["newTry"]._replace(
        proved=len(accepted & states.proved),
        not_run=len(accepted & states.not_run),
        checking=len(new & states.checking),
    )
    return counters


def recorded_counters(row: WeekRow, facts: Facts) -> dict[str, MediumCounters]:
    """A recorded week's counters by medium. Its items passed the check, so they all count."""
    requirements = row.requirements(facts.policy)
    by_medium: dict[str, MediumCounters] = {}
    for name, medium in facts.proof_history.draft_today(row).media.items():
        new = [item for item in medium.try_next if item.is_new]
        proved = sum(1 for item in new if item.evidence and item.evidence.is_proved)
        not_run = sum(1 for item in new if item.evidence and item.evidence.is_not_run)
        counts = len(medium.keep), len(medium.problem), len(new)
        counters = by_medium[name] = _counters(medium, name, requirements, counts)
        counters["newTry"] = counters["newTry"]._replace(proved=proved, not_run=not_run)
    return by_medium


def _counters(
    medium: Medium, name: str, requirements: Requirements, counts: tuple[int, int, int]
) -> MediumCounters:
    def counter(floor: str, have: int, total: int | None = None) -> FloorCounter:
        return FloorCounter(floor, have, requirements.floor(floor, name).min, total)

    keep, problem, new_try = counts
    return {
        "keep": counter("keep", keep),
        "problem": counter("problem", problem),
        "newTry": counter("newTry", new_try, len(medium.try_next)),
        "summaryJa": counter("summaryJa", length(medium.summary_ja)),
    }
