"""The audit, written out: how many mechanisms survive, and which do not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from ...models.lines import BLANK, Line, Span, Tone, labelled, line_of
from ...models.text import one_line
from ...models.week import Week
from .audit import AuditEntry, SurvivalState

_SURVIVING = ("alive", "changed", "moved", "merged")
_TONES: dict[SurvivalState, Tone] = {"gone": "bad", "unknown": "warn", "prose": "muted"}
_AGES = {4: "under 4 weeks", 13: "4 to 12 weeks", 52: "13 to 51 weeks", 10**6: "a year or more"}


def survival_span(entry: AuditEntry) -> Span:
    if entry.is_dropped:
        return entry.state, "muted"
    text = f"✗ {entry.state}" if entry.is_lost else entry.state
    return text, _TONES.get(entry.state, "good")


@dataclass(frozen=True)
class SurvivalCount:
    states: Counter[SurvivalState] = field(default_factory=Counter[SurvivalState])

    @property
    def surviving(self) -> int:
        return sum(self.states[state] for state in _SURVIVING)

    @property
    def judged(self) -> int:
        return self.surviving + self.states["gone"]


def survival_counts(
    entries: Sequence[AuditEntry], this_week: Week
) -> dict[str, dict[str, SurvivalCount]]:
    """Grouped by "kind", and by "age" from the youngest."""
    by_kind: defaultdict[str, SurvivalCount] = defaultdict(SurvivalCount)
    by_age: defaultdict[str, SurvivalCount] = defaultdict(SurvivalCount)
    kinds = Counter((entry.item.mechanization.kind, entry.state) for entry in entries)
    for (kind, state), count in kinds.items():
        by_kind[kind or "no kind"].states[cast("SurvivalState", state)] += count
    weeks = Counter((entry.week, entry.state) for entry in reversed(entries))
    for (week, state), count in weeks.items():
        by_age[age_group(week, this_week)].states[cast("SurvivalState", state)] += count
    return {"kind": by_kind, "age": by_age}


def age_group(week: Week, this_week: Week) -> str:
    age = (this_week.monday - week.monday).days // 7
    return next(name for limit, name in _AGES.items() if age < limit)


def audit_lines(entries: Sequence[AuditEntry], this_week: Week) -> Iterator[Line]:
    """Survival, then each Try whose mechanism is not as it was recorded, losses first."""
    if not entries:
        yield line_of("No Try is recorded yet.", "muted")
        return
    states = Counter(entry.state for entry in entries).most_common()
    totals = ", ".join(f"{count} {state}" for state, count in states)
    yield labelled(f"{len(entries)} Try: ", totals, "strong")
    for grouping, groups in survival_counts(entries, this_week).items():
        yield from (BLANK, line_of(f"By {grouping}", "strong"))
        yield from (_survival_line(name, group) for name, group in groups.items())
    notable = [entry for entry in entries if entry.state not in ("alive", "prose")]
    if notable:
        yield BLANK
    for entry in sorted(notable, key=lambda entry: (not entry.is_lost, entry.state == "changed")):
        note = "graded as dropped" if entry.is_dropped else entry.detail
        yield [
            (f"{entry.week} ", "muted"),
            survival_span(entry),
            (f" {entry.reference}", "accent"),
            (note and f" ({note})", "muted"),
        ]
        yield labelled(f"    {entry.path.medium}: ", one_line(entry.item.text))
    if any(entry.is_lost for entry in entries):
        yield BLANK
        yield line_of("Restore what is gone, or grade its Try as dropped in a later week.", "bad")


def _survival_line(name: str, group: SurvivalCount) -> Line:
    counts = ((group.states[state], state) for state in ("unknown", "prose"))
    left_out = ", ".join(f"{count} {state}" for count, state in counts if count)
    return [
        (f"  {name:<16}{group.surviving} of {group.judged} survive", ""),
        (left_out and f"  (not counted: {left_out})", "muted"),
    ]
