"""What a quota does to its writer. Each figure is a count out of a stated whole, not a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..mechanisms.kinds import ESCAPE_HATCHES
from ..models.evidence import Evidence
from ..models.facts import Facts
from ..models.rows import Json, WeekRow
from ..models.text import counted
from .audit import Audit, Entry, survival_by
from .lines import Line, Span, labelled, line_of, spaced

MEASURES = {"keep": "Keep", "problem": "Problem", "newTry": "new Try"}
_PROOFS: dict[str | None, str] = {"bites": "proved", "passes": "passes without work"}
MOST_CITED = 10
_BAR_CELLS = 9


@dataclass(frozen=True)
class Figure:
    label: str
    count: int
    of: int
    whole: str  # what `of` counts

    def __str__(self) -> str:
        share = f" ({self.count / self.of:.0%})" if self.of else ""
        return f"{self.count} of {self.of} {self.whole}{share}"


@dataclass(frozen=True)
class WeekCounts:
    row: WeekRow
    have: dict[str, int]
    floor: dict[str, int] | None  # summed over the media; None if the week was never held to one
    tries: int

    @property
    def note(self) -> str:
        return (
            "imported, unverified"
            if self.row.is_imported
            else self.row.floors_reason and f"floors lowered: {self.row.floors_reason}"
        )


@dataclass(frozen=True)
class Stats:
    weeks: list[WeekCounts]
    citations: list[tuple[str, int]]  # most cited first
    figures: dict[str, list[Figure]]
    audited: list[Entry]

    def to_json(self) -> Json:
        return {
            "weeks": [
                {
                    "week": str(one.row.week),
                    **one.have,
                    "try": one.tries,
                    "floors": one.floor,
                    "imported": one.row.is_imported,
                }
                for one in self.weeks
            ],
            "citations": [
                {"reference": reference, "count": count} for reference, count in self.citations
            ],
            "figures": [
                {
                    "group": group,
                    "label": one.label,
                    "count": one.count,
                    "of": one.of,
                    "whole": one.whole,
                }
                for group, figures in self.figures.items()
                for one in figures
            ],
        }


def gather_stats(root: Path, facts: Facts, rows: Sequence[WeekRow]) -> Stats:
    weeks: list[WeekCounts] = []
    at_floor, media = Counter[str](), 0
    for row in rows:
        counters = list(row.counters(facts.policy).values())
        have, need = (
            {name: sum(getattr(one[name], side) for one in counters) for name in MEASURES}
            for side in ("have", "need")
        )
        weeks.append(
            WeekCounts(
                row,
                have,
                need if row.has_floors else None,
                sum(one["newTry"].total or 0 for one in counters),
            )
        )
        for medium in counters if row.has_floors else ():
            media += 1
            at_floor.update(name for name in MEASURES if medium[name].have == medium[name].need)
    tries = [(item, row.evidence.get(path)) for row in rows for path, item in row.draft.tries()]
    kinds, statuses = (
        Counter(item.mechanization.kind for item, _ in tries),
        Counter(item.mechanized.status for item, _ in tries),
    )
    checked = Counter(_verification(evidence) for _, evidence in tries)
    proofs = Counter(_proof_label(evidence) for item, evidence in tries if item.is_new)
    cited = Counter(
        f"{one.kind} {one.reference}"
        for one in (item.mechanization for item, _ in tries)
        if one.kind and one.reference
    )
    audit = Audit(root, facts)
    audited = [entry for row in rows for entry in audit.of(row)]

    def of_tries(label: str, count: int) -> Figure:
        return Figure(label, count, len(tries), "Try")

    def survival(by: str) -> list[Figure]:
        groups = survival_by(by, audited, facts.policy.week_at(facts.now))
        return [
            Figure(name, one.surviving, one.judged, "judged")
            for name, one in groups.items()
            if one.judged
        ]

    figures = {
        "Exactly at the floor": [
            Figure(title, at_floor[name], media, "medium-weeks") for name, title in MEASURES.items()
        ],
        "References": [
            Figure("distinct", len(cited), cited.total(), "citations"),
            Figure(
                "cited only once",
                sum(count == 1 for count in cited.values()),
                len(cited),
                "references",
            ),
        ],
        "Escape hatches": [of_tries(kind, kinds[kind]) for kind in ESCAPE_HATCHES],
        "Status": [of_tries(status, statuses[status]) for status in ("new", "existing")],
        "Verification": [
            of_tries(state, checked[state])
            for state in ("verified", "test not confirmed", "unverified", "nothing to verify")
        ],
        "Proofs": [
            Figure(label, proofs[label], proofs.total(), "new Try")
            for label in dict.fromkeys((*_PROOFS.values(), "unknown or not run", "no test"))
        ],
        "Survival by kind": survival("kind"),
        "Survival by age": survival("age"),
    }
    return Stats(weeks, cited.most_common(), figures, audited)


def _proof_label(evidence: Evidence | None) -> str:
    if evidence is None or not evidence.test:
        return "no test"
    return _PROOFS.get(evidence.proof, "unknown or not run")


def _verification(evidence: Evidence | None) -> str:
    if (
        evidence is None
        or evidence.state in (None, "unknown")
        or (evidence.novelty and evidence.novelty.verdict != "new")
    ):
        return "unverified"
    if evidence.test and evidence.proof not in _PROOFS:
        return "test not confirmed"
    return "verified" if evidence.state == "found" or evidence.novelty else "nothing to verify"


def stats_lines(stats: Stats) -> Iterator[Line]:
    if not stats.weeks:
        yield line_of("No week is recorded yet.", "muted")
        return
    most = max(max(*one.have.values(), 1) for one in stats.weeks)
    yield line_of("Counted items / the floor then in force, over all media", "strong")
    yield line_of(
        " " * 10 + "".join(f"{title:<19}" for title in MEASURES.values()) + "all Try", "muted"
    )
    for one in stats.weeks:
        cells: list[Span] = []
        for name, have in one.have.items():
            cells.append((f"{have:>3}/{one.floor[name] if one.floor else '-':<4}", ""))
            cells.append((f"{'▇' * round(_BAR_CELLS * have / most):<{_BAR_CELLS + 2}}", "accent"))
        yield [
            (f"{one.row.week}  ", "strong"),
            *cells,
            (f"{one.tries:>3}", ""),
            *spaced((one.note, "warn")),
        ]
    for group, figures in stats.figures.items():
        yield from (line_of(""), line_of(group, "strong")) if figures else ()
        yield from (labelled(f"  {one.label:<21}", str(one)) for one in figures)
    total = sum(count for _, count in stats.citations)
    yield from (
        (line_of(""), line_of(f"Most cited, of {counted(total, 'citation')}", "strong"))
        if total
        else ()
    )
    yield from (
        line_of(f"  {count:>4}  {reference}") for reference, count in stats.citations[:MOST_CITED]
    )
