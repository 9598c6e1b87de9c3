"""Are the mechanisms of past weeks still there?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..mechanisms.survival import State, Survivors
from ..models.draft import Try
from ..models.evidence import Evidence
from ..models.facts import Facts
from ..models.rows import WeekRow
from ..models.text import comparable, one_line
from ..models.week import Week
from .lines import Line, Span, Tone, line_of

_SURVIVING = ("alive", "changed", "moved", "merged")
_TONES: dict[State, Tone] = {"gone": "bad", "unknown": "warn", "prose": "muted"}
_AGES = {4: "under 4 weeks", 13: "4 to 12 weeks", 52: "13 to 51 weeks", 10**6: "a year or more"}


@dataclass(frozen=True)
class Entry:
    week: Week
    medium: str
    item: Try
    mechanism: str  # the case that it was given, if the row says
    state: State
    detail: str
    is_dropped: bool  # a later week said so

    @property
    def is_lost(self) -> bool:
        return self.state == "gone" and not self.is_dropped

    @property
    def reference(self) -> str:
        return (
            self.mechanism
            or self.item.mechanization.reference
            or ", ".join(self.item.mechanized.paths)
        )

    @property
    def span(self) -> Span:
        return f"{'✗ ' * self.is_lost}{self.state}", "muted" if self.is_dropped else _TONES.get(
            self.state, "good"
        )

    def to_json(self) -> dict[str, object]:
        return {
            "week": str(self.week),
            "medium": self.medium,
            "text": self.item.text,
            "kind": self.item.mechanization.kind,
            "reference": self.item.mechanization.reference or self.reference or None,
            "mechanism": self.reference or None,
            "state": self.state,
            "detail": self.detail,
            "dropped": self.is_dropped,
        }


class Audit:
    def __init__(self, root: Path, facts: Facts) -> None:
        self._facts, self._survivors = facts, Survivors(root, facts)

    def of_all(self) -> list[Entry]:
        return [entry for row in self._facts.weeks.winners() for entry in self.of(row)]

    def of(self, row: WeekRow) -> list[Entry]:
        entries: list[Entry] = []
        for path, item in row.draft.tries():
            evidence = row.evidence.get(path) or Evidence()
            state, detail = self._survivors.fate_of(item, evidence, row.week)
            if state == "gone" and row.is_imported:
                state, detail = "unknown", "it was imported, and never seen to exist"
            is_dropped = state == "gone" and self._dropped.get(item.mechanism, row.week) > row.week
            entries.append(
                Entry(row.week, str(path[1]), item, evidence.mechanism, state, detail, is_dropped)
            )
        return entries

    @cached_property
    def _dropped(self) -> dict[object, Week]:
        """For each mechanism, the latest week that graded a Try citing it as dropped."""
        cited: dict[str, set[object]] = {}
        dropped: dict[object, Week] = {}
        for row in self._facts.weeks.winners():
            grades = (
                grade for medium in row.draft.media.values() for grade in medium.prior_try_review
            )
            for grade in (grade for grade in grades if grade.verdict == "dropped"):
                dropped |= dict.fromkeys(cited.get(comparable(grade.text), ()), row.week)
            for _, item in row.draft.tries():
                cited.setdefault(comparable(item.text), set()).add(item.mechanism)
        return dropped


def audit_lines(entries: Sequence[Entry], this_week: Week) -> Iterator[Line]:
    """Survival, then each Try whose mechanism is not as it was recorded, losses first."""
    if not entries:
        yield [("No Try is recorded yet.", "muted")]
        return
    states = Counter(entry.state for entry in entries)
    yield [
        (f"{len(entries)} Try: ", "strong"),
        (", ".join(f"{count} {state}" for state, count in states.most_common()), ""),
    ]

    for by in ("kind", "age"):
        yield from (line_of(""), line_of(f"By {by}", "strong"))
        for name, group in survival_by(by, entries, this_week).items():
            left_out = ", ".join(
                f"{group.states[one]} {one}" for one in ("unknown", "prose") if group.states[one]
            )
            note = left_out and f"  (not counted: {left_out})"
            yield [
                (f"  {name:<16}{group.surviving} of {group.judged} survive", ""),
                (note, "muted"),
            ]
    notable = [entry for entry in entries if entry.state not in ("alive", "prose")]
    if notable:
        yield []
    for entry in sorted(notable, key=lambda entry: (not entry.is_lost, entry.state == "changed")):
        note = "graded as dropped" if entry.is_dropped else entry.detail
        yield [
            (f"{entry.week} ", "muted"),
            entry.span,
            (f" {entry.reference}", "accent"),
            (note and f" ({note})", "muted"),
        ]
        yield [(f"    {entry.medium}: ", "muted"), (one_line(entry.item.text), "")]
    if any(entry.is_lost for entry in entries):
        yield []
        yield [
            (
                "Restore what is gone, or grade its Try as dropped in a later week.",
                "bad",
            )
        ]


@dataclass(frozen=True)
class Survival:
    states: Counter[State]

    @property
    def surviving(self) -> int:
        return sum(self.states[state] for state in _SURVIVING)

    @property
    def judged(self) -> int:
        return self.surviving + self.states["gone"]


def survival_by(by: str, entries: Sequence[Entry], this_week: Week) -> dict[str, Survival]:
    """By kind, or by age from the youngest."""
    groups: dict[str, Survival] = {}
    for entry in entries if by == "kind" else reversed(entries):
        weeks = (this_week.monday - entry.week.monday).days // 7
        age = next(name for limit, name in _AGES.items() if weeks < limit)
        name = entry.item.mechanization.kind or "no kind" if by == "kind" else age
        groups.setdefault(name, Survival(Counter())).states[entry.state] += 1
    return groups
