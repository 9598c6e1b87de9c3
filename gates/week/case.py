"""A draft beside everything that it is judged by."""

from dataclasses import dataclass
from functools import cached_property

from ...mechanisms.kinds import lookup_by_form
from ...models.counters import Counter, TryVerdicts, count_medium
from ...models.draft import Draft, Medium, Try
from ...models.evidence import Evidence
from ...models.facts import Facts
from ...models.findings import Location
from ...models.mechanisms import Lookup, Mechanism, Receipt
from ...models.policy import Standard
from ...models.rows import ProofRow, WeekRow
from ...models.text import says_something
from ...models.week import Week
from .novelty import Claim, judge_claims

_CHECKING = Lookup("checking", "it has not been looked up yet")


@dataclass(frozen=True)
class Case:
    draft: Draft
    week: Week | None
    standard: Standard
    facts: Facts

    @cached_property
    def is_imported(self) -> bool:
        """Whether this rewrites an imported week, of which only the shape is checked."""
        row = self.facts.weeks.winner(self.week)
        return row is not None and row.is_imported

    @cached_property
    def previous(self) -> WeekRow | None:
        return self.facts.weeks.before(self.week) if self.week else None

    @cached_property
    def tries(self) -> dict[Location, Try]:
        return dict(self.draft.tries())

    @cached_property
    def receipts(self) -> dict[Location, Receipt]:
        """In the UI, a Try that was just edited has none until the facts catch up."""
        receipts = self.facts.receipts
        cited = receipts.cited if receipts and receipts.week == self.week else {}
        found = ((path, cited.get(item.citation)) for path, item in self.tries.items())
        return {path: receipt for path, receipt in found if receipt}

    @cached_property
    def counters(self) -> dict[str, dict[str, Counter]]:
        return {
            name: count_medium(
                self.draft.media.get(name) or Medium(), name, self.standard, self.verdicts(name)
            )
            for name in self.standard.labels
        }

    def verdicts(self, medium: str) -> TryVerdicts:
        own = {int(path[3]): path for path in self.tries if path[1] == medium}
        return TryVerdicts(
            refused={index for index, path in own.items() if self._is_refused(path)},
            checking={index for index, path in own.items() if self.lookups.get(path) is _CHECKING},
            proved={index for index, path in own.items() if self.proof_state(path) == "bites"},
        )

    def _is_refused(self, path: Location) -> bool:
        lookup, claim = self.lookups.get(path), self.claims.get(path)
        is_accepted = lookup and lookup.is_accepted and (claim is None or claim.is_accepted)
        return not (is_accepted or self.is_imported)

    @cached_property
    def kept_evidence(self) -> dict[Location, Evidence]:
        """After the grace, each recorded Try lends its evidence to one Try with the same claim."""
        row = self.facts.settled_row(self.week)
        if row is None:
            return {}
        recorded: dict[object, list[Evidence]] = {}
        for path, item in row.draft.tries():
            if path in row.evidence and row.evidence[path].state:
                recorded.setdefault(item.claim, []).append(row.evidence[path])
        tries = self.tries.items()
        return {
            path: recorded[item.claim].pop(0) for path, item in tries if recorded.get(item.claim)
        }

    @cached_property
    def lookups(self) -> dict[Location, Lookup]:
        found: dict[Location, Lookup] = {}
        for path, item in () if self.is_imported else self.tries.items():
            cited = item.mechanization
            if kept := self.kept_evidence.get(path):
                found[path] = _as_recorded(kept)
            elif cited.kind and path in self.receipts:
                found[path] = self.receipts[path].lookup
            elif cited.kind:
                by_form = lookup_by_form(cited.kind, cited.reference)
                found[path] = by_form if by_form and not by_form.is_accepted else _CHECKING
        return found

    @cached_property
    def claims(self) -> dict[Location, Claim]:
        """The verdict on each `new` whose reference stands. Any other already has its finding."""
        if not (self.week and self.facts.receipts):
            return {}
        stands = {path for path, one in self.lookups.items() if one.state in ("found", "none")}
        asked = stands & self.receipts.keys()
        tries = {path: item for path, item in self.tries.items() if item.is_new and path in asked}
        return judge_claims(tries, self.kept_evidence, self.facts.receipts, self.standard)

    def claimed_gains(self, but: Location = ()) -> set[str]:
        """The ids of the work that backs the draft's Try items, but for one."""
        kept = [evidence.novelty for path, evidence in self.kept_evidence.items() if path != but]
        gains = [claim.gain for path, claim in self.claims.items() if path != but]
        recorded = (novelty.gain for novelty in kept if novelty)
        return {gain.id for gain in (*gains, *recorded) if gain}

    @cached_property
    def tests(self) -> dict[Location, str]:
        """For each Try that rests on a test, the case that backs it or else all that it cites."""
        tests: dict[Location, str] = {}
        for path, receipt in self.receipts.items():
            gain = self.claims[path].gain if path in self.claims else None
            if (test := (gain and gain.test) or receipt.test) and path not in self.kept_evidence:
                tests[path] = test
        return {} if self.is_imported else tests

    def proof_of(self, path: Location) -> ProofRow | None:
        return self.receipts[path].proofs.get(self.tests[path]) if path in self.tests else None

    def proof_state(self, path: Location) -> str | None:
        if kept := self.kept_evidence.get(path):
            return kept.proof
        proof = self.proof_of(path)
        return proof and proof.result.state

    @cached_property
    def mechanisms(self) -> dict[str, int]:
        """How many distinct mechanisms stand behind each medium's count of new Try items."""
        behind: dict[str | int, set[object]] = {}
        for path, item in self.tries.items():
            stands = path in self.lookups and not self._is_refused(path)
            if stands and item.is_new and item.mechanism and says_something(item.text):
                mechanism = self.mechanism_of(path)
                behind.setdefault(path[1], set()).add(
                    mechanism.reference if mechanism else item.mechanism
                )
        return {name: len(behind.get(name, ())) for name in self.standard.labels}

    def mechanism_of(self, path: Location) -> Mechanism | None:
        """The case or job that the Try was given, or else all that its reference names."""
        receipt, claim = self.receipts.get(path), self.claims.get(path)
        if receipt is None:
            return None
        kept = self.kept_evidence.get(path)
        given = kept.mechanism if kept else claim and claim.gain and claim.gain.mechanism
        return next((part for part in receipt.parts if part.reference == given), receipt.whole)

    def evidence(self, path: Location, item: Try) -> Evidence | None:
        """What a row stores for this Try; nothing, if its reference is refused."""
        receipt, claim, lookup = (
            self.receipts.get(path),
            self.claims.get(path),
            self.lookups.get(path),
        )
        verified = [
            name for name, state in (receipt.replaced if receipt else {}).items() if state == "gone"
        ]
        if kept := self.kept_evidence.get(path):
            replaced = [
                name for name in item.mechanized.replaces if name in (*kept.replaced, *verified)
            ]
            return kept.model_copy(update={"replaced": replaced})
        if not (receipt and lookup and lookup.is_accepted and self.facts.receipts):
            return None
        mechanism = self.mechanism_of(path) or Mechanism("", "")
        return Evidence.model_validate(
            {
                "state": lookup.state,
                "source": mechanism.source,
                "detail": lookup.message if lookup.state == "unknown" else "",
                "mechanism": mechanism.reference,
                "parsed": mechanism.is_parsed,
                "hashes": receipt.path_hashes | mechanism.hashes,
                "marks": list(mechanism.marks),
                "novelty": claim and claim.stored(self.facts.receipts),
                "replaced": verified,
                "test": self.tests.get(path, ""),
                "proof": self.proof_state(path),
            }
        )


def _as_recorded(evidence: Evidence) -> Lookup:
    if evidence.state == "unknown":
        message = "the reference was not verified when this week was recorded"
        return Lookup("unknown", message, "Nothing to do: the recorded evidence stands.")
    return Lookup(evidence.state or "none", "the recorded evidence stands")
