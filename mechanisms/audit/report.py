"""The audit, written out by mechanism: what broke, what is of use, and what survives."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...models.evidence import AuditState
from ...models.lines import BLANK, QUOTE_BAR, Line, Span, Tone, indented, labelled, line_of, spaced
from ...models.text import counted, one_line
from ...models.week import Week
from ..kinds import split_reference
from .audit import AuditedMechanism, AuditEntry, by_mechanism
from .code_report import changed_code_lines
from .use import IDLE_WEEKS, MechanismUse

MOST_AT_FIRST = 4  # mechanisms in each list of the first screen
_MOST_LINES_WHOLE, _LINES_AROUND = 40, 3
_TONES: dict[AuditState, Tone] = {"unknown": "warn", "prose": "muted"}
_AGES = {4: "under 4 weeks", 13: "4 to 12 weeks", 52: "13 to 51 weeks", 10**6: "a year or more"}
_NOT_RUN = "not run"


def survival_span(entry: AuditEntry) -> Span:
    if entry.is_lost:
        return f"✗ {entry.state}", "bad"
    if entry.is_broken:
        return entry.state, "warn"
    if entry.is_dropped:
        return entry.state, "muted"
    if entry.not_run:
        return f"{entry.state}, {_NOT_RUN}", "muted"
    return entry.state, _TONES.get(entry.state, "good")


@dataclass
class SurvivalCount:
    surviving: int = 0
    judged: int = 0
    left_out: Counter[str] = field(default_factory=Counter[str])  # by the reason

    def add(self, entry: AuditEntry) -> None:
        if entry.survives is None:
            self.left_out[_NOT_RUN if entry.not_run else entry.state] += 1
        else:
            self.judged += 1
            self.surviving += entry.survives


def survival_counts(
    entries: Sequence[AuditEntry], this_week: Week
) -> dict[str, dict[str, SurvivalCount]]:
    """Count the surviving Try items by "kind", and by "age" from the youngest."""
    by_kind: defaultdict[str, SurvivalCount] = defaultdict(SurvivalCount)
    by_age: defaultdict[str, SurvivalCount] = defaultdict(SurvivalCount)
    with_mechanism = [entry for entry in entries if entry.state != "prose"]
    for entry in with_mechanism:
        by_kind[entry.recorded.kind or ""].add(entry)
    for entry in reversed(with_mechanism):
        by_age[age_group(entry.week, this_week)].add(entry)
    return {"kind": by_kind, "age": by_age}


def age_group(week: Week, this_week: Week) -> str:
    age = (this_week.monday - week.monday).days // 7
    return next(name for limit, name in _AGES.items() if age < limit)


def audit_lines(entries: Sequence[AuditEntry], this_week: Week) -> Iterator[Line]:
    """The summary, survival, and then each mechanism that is not as it was recorded."""
    if not (mechanisms := by_mechanism(entries)):
        yield line_of("No recorded Try has a mechanism yet.", "muted")
        return
    yield from summary_lines(mechanisms)
    for grouping, groups in survival_counts(entries, this_week).items():
        yield from (BLANK, line_of(f"Try items by {grouping}", "strong"))
        yield from (_survival_line(name, group) for name, group in groups.items())
    for mechanism in mechanisms:
        if mechanism.worst.is_broken:
            yield from (BLANK, *mechanism_lines(mechanism))
    others = [one for one in mechanisms if one.worst.state != "alive" and not one.worst.is_broken]
    if others:
        yield from (BLANK, *map(_state_line, others))
    if any(entry.is_lost for entry in entries):
        advice = "Mend what broke, or retire it: grade its Try as dropped, with a note."
        yield from (BLANK, line_of(advice, "bad"))


def summary_lines(mechanisms: Sequence[AuditedMechanism]) -> Iterator[Line]:
    """The audit's first screen: the totals, what broke, what stopped most and what is idle."""
    in_force = [mechanism for mechanism in mechanisms if mechanism.is_in_force]
    states = Counter(_counted_as(mechanism.worst) for mechanism in in_force).most_common()
    totals = ", ".join(f"{count} {state}" for state, count in states)
    yield labelled(
        f"{counted(len(in_force), 'mechanism')} in force", totals and f": {totals}", "strong"
    )
    causes = Counter(one.worst.not_run for one in in_force if one.worst.not_run)
    if causes:
        (cause, count), *others = causes.most_common()
        share = f" ({count} of them)" if others else ""
        yield line_of(f"{causes.total()} there but {_NOT_RUN}: {one_line(cause)}{share}", "warn")
    watched = [(one, one.use) for one in in_force if one.use]
    if unwatched := len(in_force) - len(watched):
        yield line_of(f"Nothing was watching {unwatched} of them, so their use is unknown", "muted")
    watched.sort(key=lambda pair: -pair[1].stops)
    broken = [mechanism_line(one) for one in in_force if one.worst.is_broken]
    useful = [_use_line(one, use) for one, use in watched if use.stops]
    idle = [_use_line(one, use) for one, use in watched if use.is_idle and not one.worst.is_broken]
    yield from _short_list("What broke", broken)
    yield from _short_list("What stopped the most", useful)
    yield from _short_list(f"What was watched for {IDLE_WEEKS} weeks or more, and never ran", idle)


def _counted_as(entry: AuditEntry) -> str:
    return _NOT_RUN if entry.not_run and not entry.is_broken else entry.state


def _short_list(title: str, lines: Sequence[Line]) -> Iterator[Line]:
    if lines:
        yield from (BLANK, line_of(title, "strong"), *indented(lines[:MOST_AT_FIRST], 2))
    if len(lines) > MOST_AT_FIRST:
        yield line_of(f"  and {len(lines) - MOST_AT_FIRST} more", "muted")


def _use_line(mechanism: AuditedMechanism, use: MechanismUse) -> Line:
    return [(one_line(mechanism.reference), "accent"), *spaced(use_span(use))]


def use_span(use: MechanismUse | None) -> Span:
    if use is None:
        return "nothing was watching", "muted"
    if use.is_idle:
        return f"not seen to run in {use.idle_weeks} weeks", "warn"
    if not use.runs:
        return "not seen to run yet", "muted"
    if not use.stops:
        return f"at least {counted(use.runs, 'run')}, no stop seen", ""
    return f"at least {counted(use.stops, 'stop')} in {counted(use.runs, 'run')}", "good"


def mechanism_line(mechanism: AuditedMechanism) -> Line:
    return [survival_span(mechanism.worst), (f" {one_line(mechanism.reference)}", "accent")]


def _state_line(mechanism: AuditedMechanism) -> Line:
    worst = mechanism.worst
    note = worst.detail
    if worst.is_dropped:
        note = "retired"
    elif worst.state == "moved":
        note = f"from {worst.reference}"
    return [*mechanism_line(mechanism), *spaced((one_line(note), "muted"))]


def mechanism_lines(mechanism: AuditedMechanism) -> Iterator[Line]:
    """Describe a mechanism: its state, the Try items that rest on it, and what a run showed."""
    worst = mechanism.worst
    yield _state_line(mechanism)
    yield [("    ", ""), use_span(mechanism.use)]
    for entry in mechanism.entries[-MOST_AT_FIRST:]:
        yield labelled(f"    {entry.week} {entry.path.medium}: ", one_line(entry.recorded.text))
    if worst.versions:
        yield line_of("    As it was recorded (-), and as it is (+):", "muted")
        yield from indented(_version_lines(worst.reference, *worst.versions), 4)
    elif worst.output:
        yield from (
            line_of(f"    {QUOTE_BAR}{line}", "muted") for line in worst.output.splitlines()
        )


def _version_lines(reference: str, recorded: str, today: str) -> list[Line]:
    is_long = recorded.count("\n") > _MOST_LINES_WHOLE
    file = split_reference(reference)[0]
    return changed_code_lines(file, recorded, today, _LINES_AROUND if is_long else None)


def _survival_line(name: str, group: SurvivalCount) -> Line:
    left_out = ", ".join(f"{count} {reason}" for reason, count in group.left_out.items())
    return [
        (f"  {name:<16}{group.surviving} of {group.judged} survive", ""),
        (left_out and f"  (not counted: {left_out})", "muted"),
    ]
