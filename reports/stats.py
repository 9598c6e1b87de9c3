"""Statistics over the recorded weeks. Each figure is a count out of a stated whole."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..measures.report import measure_offers
from ..measures.week_figures import quota_met_in
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.entry import AuditEntry, mechanisms_among
from ..mechanisms.audit.in_force import quota_name
from ..mechanisms.audit.report import SurvivalCount, survival_counts
from ..mechanisms.kinds import ESCAPE_HATCHES
from ..models.draft import KINDS, STATUSES, VERDICTS, Try
from ..models.evidence import StoredReceipt
from ..models.findings import ITEM_FLOORS, MediumCounters
from ..models.json_values import Json
from ..models.lines import BLANK, Line, Span, indented, labelled, line_of, spaced
from ..models.measured import Measured, Promise
from ..models.text import counted
from ..models.week import Week
from ..week.problems import ProblemHistory, ReturningProblem, problem_lines
from ..week.validation import recorded_counters

_AGES = {
    2: "1 week later",
    4: "2 to 3 weeks later",
    13: "4 to 12 weeks later",
    52: "13 to 51 weeks later",
    10**6: "a year or more later",
}
_STANDINGS = ("met", "missed", "unknown", "not judged yet")

_PROOFS: dict[str | None, str] = {"bites": "proved", "passes": "passes without work"}
_PROSE_OR_UNUSED = "prose or unused code"
_PROOF_LABELS = (*_PROOFS.values(), _PROSE_OR_UNUSED, "unknown or not run", "no test")
_VERIFICATIONS = ("verified", "test not confirmed", "unverified", "nothing to verify")
_WATCHED = "watched"
MOST_CITED = 10
_BAR_CELLS = 9

# The short form has what an operator can act on. The reports and the JSON have every figure.
_SHORT_GROUPS = (
    "In force, by kind",
    "Used, by kind",
    "Useful, by kind",
    "Exactly at the floor",
    "References",
    "Escape hatches",
)
_SHORT_WEEKS, _SHORT_CITED = 8, 3


@dataclass(frozen=True)
class Share:
    label: str
    count: int
    of: int
    whole: str  # what `of` counts

    def __str__(self) -> str:
        if self.whole == _WATCHED and not self.of:
            return "nothing was watching"
        share = f" ({self.count / self.of:.0%})" if self.of else ""
        return f"{self.count} of {self.of} {self.whole}{share}"


class WeekCounts(NamedTuple):
    row: WeekRow
    have: dict[str, int]
    floor: dict[str, int] | None  # summed over the media; None if the week was never held to one
    tries: int

    @property
    def note(self) -> str:
        if self.row.is_imported:
            return "imported, unverified"
        reason = self.row.lowered_floors.reason
        return reason and f"floors lowered: {reason}"

    def to_json(self) -> Json:
        return {
            "week": str(self.row.week),
            **self.have,
            "try": self.tries,
            "floors": self.floor,
            "imported": self.row.is_imported,
        }


class Stats(NamedTuple):
    weeks: list[WeekCounts]
    citations: list[tuple[str, int]]  # most cited first
    figures: dict[str, list[Share]]
    audited: list[AuditEntry]
    returning: list[ReturningProblem]

    def to_json(self) -> Json:
        return {
            "returningProblems": [problem.to_json() for problem in self.returning],
            "weeks": [counts.to_json() for counts in self.weeks],
            "citations": [
                {"reference": reference, "count": count} for reference, count in self.citations
            ],
            "figures": [
                {"group": group, **asdict(share)}
                for group, shares in self.figures.items()
                for share in shares
            ],
        }


def gather_stats(root: Path, facts: Facts, rows: Sequence[WeekRow]) -> Stats:
    shown = {row.week for row in rows}
    audited = [entry for entry in Audit(root, facts).with_use() if entry.week in shown]
    weeks: list[WeekCounts] = []
    held_to_floors: list[MediumCounters] = []
    promises, problems = PromiseTally(), ProblemHistory(())
    verdicts: list[str] = []
    tries: list[_CountedTry] = []
    for row in rows:
        draft = facts.proof_history.draft_today(row)
        promises.add(row)
        problems.add(row.week, draft)
        grades = (grade for medium in draft.media.values() for grade in medium.prior_try_review)
        verdicts += (grade.verdict for grade in grades if grade.verdict)
        counters = list(recorded_counters(row, facts).values())
        weeks.append(_week_counts(row, counters))
        held_to_floors += counters if row.has_floors else ()
        tries += (_CountedTry.of(item, row.week, facts) for _, item in draft.tries())
    cited = (one for one in tries if one.kind and one.reference)
    citations = Counter(f"{one.kind} {one.reference}" for one in cited)
    survival = survival_counts(audited, facts.policy.week_at(facts.now))
    figures = {
        "Grades": _shares(verdicts, VERDICTS, "grades") if verdicts else [],
        **_use_by_kind(mechanisms_among(audited)),
        "Expectations": promises.standings("Try with an expectation"),
        "Expectations met, by kind": promises.met_by_kind(),
        "Expectations met, by age": promises.met_by_age(),
        "Measured quotas": promises.standings("cited", of_quotas=True),
        "Exactly at the floor": _at_the_floor(held_to_floors),
        "References": _reference_shares(citations),
        "Escape hatches": _shares((one.kind for one in tries), ESCAPE_HATCHES),
        "Status": _shares((one.status for one in tries), STATUSES),
        "Verification": _shares((one.verification for one in tries), _VERIFICATIONS),
        "Proofs": _shares((one.proof for one in tries if one.proof), _PROOF_LABELS, "new Try"),
        "Survival by kind": _survival_shares(survival["kind"]),
        "Survival by age": _survival_shares(survival["age"]),
    }
    returning = problems.returning(since=rows[0].week) if rows else []
    return Stats(weeks, citations.most_common(), figures, audited, returning)


def _use_by_kind(mechanisms: Sequence[AuditEntry]) -> dict[str, list[Share]]:
    """A mechanism that nothing watched counts neither as used nor as unused."""
    in_force: list[Share] = []
    used: list[Share] = []
    useful: list[Share] = []
    for kind in KINDS:
        recorded = [mechanism for mechanism in mechanisms if mechanism.recorded.kind == kind]
        standing = [one for one in recorded if one.is_in_force and not one.found.is_broken]
        uses = [mechanism.use for mechanism in standing if mechanism.use]
        if recorded:
            in_force.append(Share(kind, len(standing), len(recorded), "mechanisms"))
        if standing:
            used.append(Share(kind, sum(use.runs > 0 for use in uses), len(uses), _WATCHED))
            useful.append(Share(kind, sum(use.stops > 0 for use in uses), len(uses), _WATCHED))
    return {"In force, by kind": in_force, "Used, by kind": used, "Useful, by kind": useful}


def _week_counts(row: WeekRow, media: list[MediumCounters]) -> WeekCounts:
    have = {name: sum(medium[name].have for medium in media) for name in ITEM_FLOORS}
    need = {name: sum(medium[name].need for medium in media) for name in ITEM_FLOORS}
    tries = sum(medium["newTry"].total or 0 for medium in media)
    return WeekCounts(row, have, need if row.has_floors else None, tries)


def _at_the_floor(media: list[MediumCounters]) -> list[Share]:
    def count(name: str) -> int:
        return sum(medium[name].have == medium[name].need for medium in media)

    titles = ITEM_FLOORS.items()
    return [Share(title, count(name), len(media), "medium-weeks") for name, title in titles]


def _reference_shares(citations: Counter[str]) -> list[Share]:
    once = sum(count == 1 for count in citations.values())
    return [
        Share("distinct", len(citations), citations.total(), "citations"),
        Share("cited only once", once, len(citations), "references"),
    ]


def _shares(values: Iterable[str | None], shown: Sequence[str], whole: str = "Try") -> list[Share]:
    counts = Counter(values)
    return [Share(label, counts[label], counts.total(), whole) for label in shown]


def _survival_shares(groups: Mapping[str, SurvivalCount]) -> list[Share]:
    return [
        Share(name, group.surviving, group.judged, "judged")
        for name, group in groups.items()
        if group.judged
    ]


class _CountedTry(NamedTuple):
    """What the figures take from a Try, so that its week's row is decoded only once."""

    kind: str | None
    reference: str
    status: str | None
    verification: str
    proof: str  # empty unless the Try is new

    @classmethod
    def of(cls, item: Try, week: Week, facts: Facts) -> "_CountedTry":
        cited, proof = item.mechanization, _proof_label(item, week, facts) if item.is_new else ""
        verification = _verification(item.evidence)
        reference = quota_name(item) or cited.reference
        return cls(cited.kind, reference, item.mechanized.status, verification, proof)


def _proof_label(item: Try, week: Week, facts: Facts) -> str:
    evidence = item.evidence
    if evidence is None:
        return "no test"
    if evidence.is_proved:
        return "proved"
    if evidence.quota_measure and quota_met_in(facts.weeks, week, item.text):
        return "proved"
    if not evidence.test:
        return "no test"
    if evidence.on_prose or evidence.proof == "bites":
        return _PROSE_OR_UNUSED
    return _PROOFS.get(evidence.proof, "unknown or not run")


def _verification(evidence: StoredReceipt | None) -> str:
    if evidence is None or evidence.state in (None, "unknown"):
        return "unverified"
    if evidence.novelty and evidence.novelty.verdict != "new":
        return "unverified"
    if evidence.test and evidence.proof not in _PROOFS:
        return "test not confirmed"
    return "verified" if evidence.state == "found" or evidence.novelty else "nothing to verify"


# How many Try items met what they promised of the data.


class PromiseTally:
    """Takes the winning rows, oldest first. Each Try counts once, by its latest known result."""

    def __init__(self) -> None:
        self._promises: dict[object, Promise] = {}
        self._standings: dict[object, str] = {}
        self._by_age: dict[str, dict[object, bool]] = {name: {} for name in _AGES.values()}

    def add(self, row: WeekRow) -> None:
        for judgement in row.body.judged:
            promise = judgement.promise
            key = self._register(promise)
            is_first = judgement.outcome == "unknown" and self._standings[key] == "not judged yet"
            if judgement.is_decided or is_first:
                self._standings[key] = judgement.outcome
            if judgement.is_decided and not promise.quota:
                self._by_age[_age_of(promise, row.week)][key] = judgement.outcome == "met"
        for promise in row.promises:
            self._register(promise)

    def _register(self, promise: Promise) -> object:
        key = promise.key, promise.expect  # a Try that is written again is still one Try
        self._promises.setdefault(key, promise)
        self._standings.setdefault(key, "not judged yet")
        return key

    def standings(self, whole: str, of_quotas: bool = False) -> list[Share]:
        standings = [
            self._standings[key]
            for key, promise in self._promises.items()
            if bool(promise.quota) == of_quotas
        ]
        return _shares(standings, _STANDINGS, whole) if standings else []

    def met_by_kind(self) -> list[Share]:
        counts = Counter(
            (promise.kind, self._standings[key])
            for key, promise in self._promises.items()
            if not promise.quota
        )
        judged = {kind: counts[kind, "met"] + counts[kind, "missed"] for kind in KINDS}
        return [Share(kind, counts[kind, "met"], of, "judged") for kind, of in judged.items() if of]

    def met_by_age(self) -> list[Share]:
        spans = self._by_age.items()
        return [Share(age, sum(met.values()), len(met), "judged") for age, met in spans if met]


def _age_of(promise: Promise, week: Week) -> str:
    made = Week.read(promise.week) or week
    age = (week.monday - made.monday).days // 7
    return next(name for limit, name in _AGES.items() if age < limit)


# The statistics, written out.


def business_lines(measured: Measured, week: Week) -> Iterator[Line]:
    """The measures, which `retro stats` prints before any count of items."""
    if lines := [line for _, line in measure_offers(measured, week)]:
        yield line_of(f"Measures in {week}, and in the weeks up to it", "strong")
        yield from (*indented(lines, 2), BLANK)


def stats_lines(stats: Stats, is_short: bool = False) -> Iterator[Line]:
    if not stats.weeks:
        yield line_of("No week is recorded yet.", "muted")
        return
    if stats.returning:
        yield line_of("Problems that return", "strong")
        yield from indented(problem_lines(stats.returning[:MOST_CITED]), 2)
        if len(stats.returning) > MOST_CITED:
            yield line_of(f"  and {len(stats.returning) - MOST_CITED} more", "muted")
        yield BLANK
    weeks = stats.weeks[-_SHORT_WEEKS:] if is_short else stats.weeks
    most = max(max(*counts.have.values(), 1) for counts in weeks)
    titles = "".join(f"{title:<19}" for title in ITEM_FLOORS.values())
    yield line_of("Counted items / the floor then in force, over all media", "strong")
    yield line_of(f"{'':<10}{titles}all Try", "muted")
    yield from (_week_line(counts, most) for counts in weeks)
    for group, shares in stats.figures.items():
        if shares and (group in _SHORT_GROUPS or not is_short):
            yield from (BLANK, line_of(group, "strong"))
            yield from (labelled(f"  {share.label:<21}", str(share)) for share in shares)
    if total := sum(count for _, count in stats.citations):
        yield from (BLANK, line_of(f"Most cited, of {counted(total, 'citation')}", "strong"))
        for reference, count in stats.citations[: _SHORT_CITED if is_short else MOST_CITED]:
            yield line_of(f"  {count:>4}  {reference}")
    if is_short:
        yield from (BLANK, line_of("`retro report` ends with every week and figure.", "muted"))


def _week_line(counts: WeekCounts, most: int) -> Line:
    spans: list[Span] = [(f"{counts.row.week}  ", "strong")]
    for name, have in counts.have.items():
        floor = counts.floor[name] if counts.floor else "-"
        bar = "▇" * round(_BAR_CELLS * have / most)
        spans.append((f"{have:>3}/{floor:<4}", ""))
        spans.append((bar.ljust(_BAR_CELLS + 2), "accent"))
    return [*spans, (f"{counts.tries:>3}", ""), *spaced((counts.note, "warn"))]
