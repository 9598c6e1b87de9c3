"""Which proof speaks for a Try of a recorded week: the one that it was recorded with, or a later.

A week's row never changes. Whatever shows a recorded week asks here what has been proved since.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..models.draft import Draft, Item, Try
from ..models.evidence import NOT_RUN, StoredReceipt
from ..models.paths import ItemPath
from ..models.receipts import StoredProof
from .rows import ProofRow
from .weeks import RecordedWeeks, WeekRow


def most_telling(rows: Iterable[ProofRow]) -> ProofRow | None:
    """Of one case's rows, oldest first, the latest of those that found out the most."""

    def rank(row: ProofRow) -> tuple[bool, ...]:
        return row.state in ("bites", "passes"), row.passed, row.sandbox != NOT_RUN

    return max(reversed(list(rows)), key=rank, default=None)


def standing_failure(rows: Iterable[ProofRow]) -> ProofRow | None:
    """A failure that no pass has followed. No edit, time-out or missing sandbox clears it."""
    decided = [row for row in rows if row.passed or row.state == "fails"]
    return decided[-1] if decided and decided[-1].state == "fails" else None


class ProofHistory:
    def __init__(self, proofs: Sequence[ProofRow], weeks: RecordedWeeks) -> None:
        self._proofs, self._weeks = proofs, weeks

    @cached_property
    def _by_case(self) -> dict[tuple[str, str], list[ProofRow]]:
        """The proofs by week and reference, oldest first."""
        by_case: dict[tuple[str, str], list[ProofRow]] = {}
        for proof in sorted(self._proofs, key=lambda proof: proof.seconds):
            by_case.setdefault((proof.week, proof.reference), []).append(proof)
        return by_case

    @cached_property
    def _last_runs(self) -> dict[str, float]:
        """When each week last had a proof."""
        return dict(sorted((proof.week, proof.seconds) for proof in self._proofs))

    def proof_of(self, row: WeekRow, evidence: StoredReceipt | None) -> StoredProof | None:
        """`evidence` is as the row stores it. None if the ledger has no proof of its test."""
        proofs = self._by_case.get((str(row.week), evidence.test)) if evidence else None
        if not (evidence and proofs):
            return None
        recorded, later = _split_at_recording(proofs, evidence, self._first_recorded(row, evidence))
        # A case that was edited may test a later week's work, so it proves nothing of this one.
        case = recorded.hash if recorded else ""
        same = [proof for proof in later if proof.state != "fails" and case in ("", proof.hash)]
        own = [recorded] if recorded else []
        shown = standing_failure(later) or most_telling([*own, *same])
        # The ledger may lack the recorded proof, whose verdict a later doubt must not erase.
        if shown is None or (evidence.proof and not recorded and shown.state == "unknown"):
            return None
        is_edited = bool(case) and any(proof.passed and proof.hash != case for proof in later)
        return shown.stored(is_later=shown is not recorded, is_edited=is_edited)

    def _first_recorded(self, row: WeekRow, evidence: StoredReceipt) -> float:
        """A rewrite repeats the evidence of the row before it, and with that its age."""

        def gist(one: StoredReceipt) -> object:
            return one.test, one.hashes, one.proof, one.sandbox

        earlier = (old for old in self._weeks.rows(row.week) if old.seconds < row.seconds)
        same = (old for old in earlier if gist(evidence) in map(gist, old.evidence().values()))
        return min(old.seconds for old in (row, *same))

    def evidence_today(self, row: WeekRow, evidence: StoredReceipt) -> StoredReceipt:
        """For showing. No row stores this."""
        proof = self.proof_of(row, evidence)
        if proof and proof.is_later:
            return proof.laid_over(evidence)
        return evidence

    def draft_today(self, row: WeekRow) -> Draft:
        """The row's content, with that evidence."""

        def today(_: ItemPath, item: Item) -> Item:
            if isinstance(item, Try) and item.evidence:
                evidence = self.evidence_today(row, item.evidence)
                return item if evidence is item.evidence else item.with_changes(evidence=evidence)
            return item

        # Most weeks have no proof but those that they were recorded with.
        first = min(old.seconds for old in (row, *self._weeks.rows(row.week)))
        has_later = self._last_runs.get(str(row.week), -1) >= first
        return row.draft.with_items(today) if has_later else row.draft


def _split_at_recording(
    proofs: Sequence[ProofRow], evidence: StoredReceipt, seconds: float
) -> tuple[ProofRow | None, Sequence[ProofRow]]:
    """The proof that the evidence was taken from at that time, and those that came after it."""
    recorded = None
    for index, proof in enumerate(proofs):
        is_alike = (proof.state, proof.sandbox) == (evidence.proof, evidence.sandbox)
        if is_alike and proof.seconds <= seconds:
            recorded = index
            if proof.seconds == seconds:  # times have no fractions, and the next may be later
                break
    if recorded is None:
        return None, [proof for proof in proofs if proof.seconds >= seconds]
    return proofs[recorded], [one for one in proofs[recorded + 1 :] if one.seconds >= seconds]
