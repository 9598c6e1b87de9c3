"""Which Try items are in force, from the rows alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...ledgers.audit_history import audit_history
from ...ledgers.facts import Facts
from ...ledgers.proof_history import ProofHistory
from ...ledgers.weeks import FORMAT_VERSION, RecordedWeeks, WeekRow
from ...models.activity import WeekActivity
from ...models.draft import Draft, Kind, Try
from ...models.evidence import StoredReceipt, TryKey
from ...models.paths import ItemPath
from ...models.receipts import Mechanism, StoredProof
from ...models.text import comparable, one_line, quoted, says_something
from ...models.week import Week
from ..kinds import ESCAPE_HATCHES
from ..reading.code.outline import digest

_FIRST_FORMAT_WITH_NOTES = 4  # before it, a grade of `dropped` needed no note


def quota_name(item: Try) -> str:
    """The quota that a Try rests on, if any. Its reference is a week, which many quotas share."""
    cited, novelty = item.mechanization, item.evidence and item.evidence.novelty
    if cited.kind != "quota" or not cited.reference:
        return ""
    if novelty and novelty.piece:
        return novelty.piece.name.removeprefix("quota ")
    return f"{cited.reference} {quoted(item.text)}"


class RecordedClaim(NamedTuple):
    """What a recorded Try cites, with the digests that its row stored. Many Try items share one."""

    kind: Kind | None
    reference: str  # as the writer gave it
    paths: tuple[str, ...]
    mechanism: str  # the case or job that the Try was given
    test: str  # the case that was built for it, which may be behind a command
    hashes: tuple[tuple[str, str], ...]  # names and digests, here and below
    line_hashes: tuple[tuple[str, str], ...]
    marks: tuple[str, ...]
    wiring: str  # as JSON, if its format noted one
    quota: str

    @classmethod
    def of(cls, item: Try) -> "RecordedClaim":
        cited, evidence = item.mechanization, item.evidence or StoredReceipt()
        return cls(
            cited.kind,
            cited.reference,
            tuple(item.mechanized.paths),
            evidence.mechanism,
            evidence.test,
            tuple(evidence.hashes.items()),
            tuple(evidence.line_hashes.items()),
            tuple(evidence.marks),
            evidence.wiring.model_dump_json(exclude_defaults=True) if evidence.wiring else "",
            quota_name(item),
        )

    @property
    def name(self) -> str:
        """The quota or the case that the Try was given, or else what it cites."""
        return self.quota or self.mechanism or self.reference or ", ".join(self.paths)

    @property
    def is_prose(self) -> bool:
        return self.kind in (None, *ESCAPE_HATCHES) or not self.name

    @property
    def version(self) -> str:
        """What `version_of_case` gave for its case as it was recorded, if the row tells."""
        own_hash = dict(self.hashes).get(self.name)
        return digest(own_hash, *self.marks[:1]) if own_hash else ""


def version_of_case(case: Mechanism) -> str:
    """A digest of a case and its set-up, which the case's first mark covers."""
    return digest(*case.hashes.values(), *case.marks[:1])


class RecordedTry(NamedTuple):
    """What the audit needs of a Try. Ten years of whole items would fill the memory."""

    row: WeekRow
    path: ItemPath
    text: str
    claim: RecordedClaim
    has_passed: bool  # its case did, in a proof

    @property
    def week(self) -> Week:
        return self.row.week

    @property
    def kind(self) -> Kind | None:
        return self.claim.kind

    @property
    def reference(self) -> str:
        return self.claim.name

    @property
    def key(self) -> TryKey:
        return self.path.medium, comparable(self.text)

    @property
    def item(self) -> Try:
        return self.row.body.media[self.path.medium].try_next[self.path.index or 0]


class Successor(NamedTuple):
    """A Try's mechanism, as what took the place of one in its `replaces`."""

    of: str
    week: Week
    name: str
    is_unrelated: bool  # it holds none of the other's names and values


class WeekSummary(NamedTuple):
    """What a week says about mechanisms: those that it cites, replaces and grades."""

    week: Week
    tries: Sequence[RecordedTry] = ()
    successors: Sequence[Successor] = ()
    # Each is a Try's key or, for the grade of an incident, a mechanism's reference.
    dropped: Sequence[TryKey | str] = ()  # what it retires
    upheld: Sequence[TryKey | str] = ()  # what it grades as kept or partly kept
    activity: WeekActivity | None = None

    @classmethod
    def of(cls, row: WeekRow, proofs: ProofHistory | None = None) -> "WeekSummary":
        """Sum up a row. With `proofs`, a case that passed only after its recording counts too."""
        tries: list[RecordedTry] = []
        successors: list[Successor] = []
        draft = proofs.draft_today(row) if proofs else row.draft
        for path, item in draft.tries():
            claim, evidence = RecordedClaim.of(item), item.evidence or StoredReceipt()
            has_passed = evidence.proof in ("bites", "passes")
            tries.append(RecordedTry(row, path, item.text, claim, has_passed))
            name = claim.reference or one_line(item.text)
            for old in item.mechanized.replaces:
                is_unrelated = old in evidence.unrelated
                successors.append(Successor(old, row.week, name, is_unrelated))
        summary = cls(row.week, tries, successors, activity=row.body.activity)
        return summary.with_grades(draft, row.v)

    def with_grades(self, draft: Draft, version: int = FORMAT_VERSION) -> "WeekSummary":
        dropped: list[TryKey | str] = []
        upheld: list[TryKey | str] = []
        for name, medium in draft.media.items():
            for grade in medium.prior_try_review:
                graded = (name, comparable(grade.text)), *grade.mechanisms
                has_reason = says_something(grade.note) or version < _FIRST_FORMAT_WITH_NOTES
                if grade.verdict == "dropped" and has_reason:
                    dropped += graded
                elif grade.verdict in ("kept", "partly"):
                    upheld += graded
        return self._replace(dropped=dropped, upheld=upheld)


class Retirements:
    """Dropping a Try retires its mechanism, unless that week upholds another Try on it."""

    def __init__(self, weeks: Iterable[WeekSummary]) -> None:
        self._by_text: dict[str, dict[str, set[str]]] = {}  # then by medium: the mechanisms
        self._retired_in: dict[str, Week] = {}
        for week in weeks:
            if week.dropped:
                retired = self.mechanisms_of(week.dropped) - self.mechanisms_of(week.upheld)
                self._retired_in |= dict.fromkeys(retired, week.week)
            for recorded in week.tries:
                medium, text = recorded.key
                self._by_text.setdefault(text, {}).setdefault(medium, set()).add(recorded.reference)

    def mechanisms_of(self, graded: Iterable[TryKey | str]) -> set[str]:
        """A grade is of its own medium's Try, or of any other's: a medium may have closed."""
        mechanisms: set[str] = set()
        for one in graded:
            if isinstance(one, str):
                mechanisms.add(one)
                continue
            medium, text = one
            by_medium = self._by_text.get(text, {})
            mechanisms |= by_medium.get(medium) or set[str]().union(*by_medium.values())
        return mechanisms

    def __contains__(self, recorded: RecordedTry) -> bool:
        return self._retired_in.get(recorded.reference, recorded.week) > recorded.week


def tries_in_force(weeks: RecordedWeeks) -> list[RecordedTry]:
    """The recorded Try items that have a mechanism and are not retired or removed, oldest first."""
    summaries = [WeekSummary.of(row) for row in weeks.winners()]
    retired, states = Retirements(summaries), audit_history(weeks).states
    removed = {name for name, found in states.items() if found.state == "removed"}
    return [
        recorded
        for summary in summaries
        for recorded in summary.tries
        if not (recorded.claim.is_prose or recorded in retired or recorded.reference in removed)
    ]


def later_failures(facts: Facts) -> Iterator[tuple[RecordedTry, StoredProof]]:
    """The Try items in force whose proofs have failed since their weeks were recorded.

    Once a record has run every case in force, its audit knows better.
    """
    audited = max((row.seconds for row in facts.weeks.all_rows() if row.audit.ran), default=0)
    failed = {row.week for row in facts.proofs if row.state == "fails" and row.seconds >= audited}
    if failed.isdisjoint(map(str, facts.weeks)):  # as nearly always, and no week need be read
        return
    for recorded in tries_in_force(facts.weeks):
        if str(recorded.week) in failed:
            proof = facts.proof_history.proof_of(recorded.row, recorded.item.evidence)
            if proof and proof.state == "fails" and proof.seconds >= audited:
                yield recorded, proof
