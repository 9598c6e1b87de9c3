"""The audit, written out: its incidents, what is of use, and what survives."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...models.evidence import AuditState, Incident, incidents_of
from ...models.lines import BLANK, QUOTE_BAR, Line, Span, Tone, indented, labelled, line_of, spaced
from ...models.text import counted, one_line
from ...models.week import Week
from .code_report import changed_code_lines
from .entry import AuditEntry, Diff, by_reference, mechanisms_among, worst_of
from .use import IDLE_WEEKS, MechanismUse

MOST_AT_FIRST = 4  # lines in each list of the first screen
_MOST_LINES_WHOLE, _LINES_AROUND = 40, 3
_TONES: dict[AuditState, Tone] = {"unknown": "warn", "removed": "muted", "prose": "muted"}
_AGES = {4: "under 4 weeks", 13: "4 to 12 weeks", 52: "13 to 51 weeks", 10**6: "a year or more"}
_NOT_RUN = "not run"


def survival_span(entry: AuditEntry) -> Span:
    if entry.is_lost:
        return f"✗ {entry.state}", "bad" if entry.found.needs_answer else "warn"
    if entry.found.is_broken:
        return entry.state, "warn"
    if entry.found.is_dropped:
        return entry.state, "muted"
    if entry.found.not_run:
        return _NOT_RUN, "warn" if entry.found.has_run else "muted"
    return entry.state, _TONES.get(entry.state, "good")


@dataclass
class SurvivalCount:
    surviving: int = 0
    judged: int = 0
    left_out: Counter[str] = field(default_factory=Counter[str])  # by the reason

    def add(self, entry: AuditEntry) -> None:
        if entry.survives is None:
            self.left_out[_NOT_RUN if entry.found.not_run else entry.state] += 1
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


def incidents_among(entries: Iterable[AuditEntry]) -> list[Incident]:
    """The incidents that have broken something, or that no row has told yet."""
    worst = map(worst_of, by_reference(entries).values())
    return incidents_of(one.with_its_try for one in worst if one.is_lost or one.is_news)


def audit_lines(entries: Sequence[AuditEntry], this_week: Week) -> Iterator[Line]:
    """The summary, survival, and then each incident that is new or needs an answer."""
    if not (mechanisms := mechanisms_among(entries)):
        yield line_of("No recorded Try has a mechanism yet.", "muted")
        return
    incidents, grouped = incidents_among(entries), by_reference(entries)
    yield from _summary_lines(mechanisms, incidents)
    for grouping, groups in survival_counts(entries, this_week).items():
        yield from (BLANK, line_of(f"Try items by {grouping}", "strong"))
        yield from (_survival_line(name, group) for name, group in groups.items())
    for incident in incidents:
        yield from (BLANK, *incident_lines(incident, grouped))
    unknown = [one for one in mechanisms if one.state == "unknown" and one.is_in_force]
    if unknown:
        yield from (BLANK, *map(_state_line, unknown))
    if unanswered := [incident for incident in incidents if incident.needs_answer]:
        yield from (BLANK, line_of(unanswered[0].how_to_answer, "bad"))


def _summary_lines(
    mechanisms: Sequence[AuditEntry], incidents: Sequence[Incident]
) -> Iterator[Line]:
    """The audit's first screen: the totals, what broke, what stopped most and what is idle."""
    in_force = [mechanism for mechanism in mechanisms if mechanism.is_in_force]
    states = Counter(map(_counted_as, in_force)).most_common()
    totals = ", ".join(f"{count} {state}" for state, count in states)
    yield labelled(
        f"{counted(len(in_force), 'mechanism')} in force", totals and f": {totals}", "strong"
    )
    causes = Counter(one.found.not_run for one in in_force if _counted_as(one) == _NOT_RUN)
    if causes:
        (cause, count), *others = causes.most_common()
        share = f" ({count} of them)" if others else ""
        yield line_of(f"{causes.total()} there but {_NOT_RUN}: {one_line(cause)}{share}", "warn")
    watched = [(one, one.use) for one in in_force if one.use]
    if unwatched := len(in_force) - len(watched):
        yield line_of(f"No hook watched {unwatched} of them, so no runs were counted", "muted")
    watched.sort(key=lambda pair: -pair[1].stops)
    broken = [incident_line(incident) for incident in incidents if incident.alarms]
    useful = [_use_line(one, use) for one, use in watched if use.stops]
    idle = [_use_line(one, use) for one, use in watched if use.is_idle and not one.found.is_broken]
    yield from _short_list("What broke", broken)
    yield from _short_list("What stopped the most", useful)
    yield from _short_list(f"What was watched for {IDLE_WEEKS} weeks or more, and never ran", idle)


def _counted_as(entry: AuditEntry) -> str:
    return _NOT_RUN if entry.found.not_run and not entry.found.is_broken else entry.state


def _short_list(title: str, lines: Sequence[Line]) -> Iterator[Line]:
    if lines:
        yield from (BLANK, line_of(title, "strong"), *indented(lines[:MOST_AT_FIRST], 2))
    if len(lines) > MOST_AT_FIRST:
        yield line_of(f"  and {len(lines) - MOST_AT_FIRST} more", "muted")


def _use_line(mechanism: AuditEntry, use: MechanismUse) -> Line:
    return [(one_line(mechanism.found.name_today), "accent"), *spaced(use_span(use))]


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


def incident_line(incident: Incident) -> Line:
    mark: Span = ("✗ ", "bad") if incident.needs_answer else ("· ", "muted")
    remark = "" if incident.needs_answer else "answered" if incident.alarms else incident.all_clear
    return [
        mark,
        (incident.title, "strong"),
        (f": {incident.tally}", ""),
        *spaced((remark, "muted")),
    ]


def incident_lines(incident: Incident, entries: dict[str, list[AuditEntry]]) -> Iterator[Line]:
    """Describe an incident and each of its mechanisms. `entries` are those of each reference."""
    yield incident_line(incident)
    if incident.alarms and not incident.needs_answer:
        return
    shown: set[Diff] = set()  # the cases that one commit broke share its diff
    for found in incident.mechanisms:
        worst = worst_of(entries[found.reference])
        lines = [*mechanism_lines(worst, entries[found.reference])]
        lines += indented(diff_lines(diff for diff in worst.diffs if diff not in shown), 4)
        shown.update(worst.diffs)
        yield from indented(lines, 2)


def _state_line(entry: AuditEntry) -> Line:
    note = "retired" if entry.found.is_dropped else entry.found.detail or entry.found.not_run
    name: Span = (f" {one_line(entry.reference)}", "accent")
    return [survival_span(entry), name, *spaced((one_line(note), "muted"))]


def mechanism_lines(worst: AuditEntry, entries: Sequence[AuditEntry]) -> Iterator[Line]:
    """Describe a mechanism: its state, the Try items that rest on it, and its failure's output."""
    yield _state_line(worst)
    for entry in entries[-MOST_AT_FIRST:]:
        yield labelled(f"    {entry.week} {entry.path.medium}: ", one_line(entry.recorded.text))
    yield from (line_of(f"    {QUOTE_BAR}{line}", "muted") for line in worst.output.splitlines())


def diff_lines(diffs: Iterable[Diff]) -> Iterator[Line]:
    for file, before, after in diffs:
        is_long = max(before.count("\n"), after.count("\n")) > _MOST_LINES_WHOLE
        yield line_of(f"{file}, before (-) and after (+):", "muted")
        yield from changed_code_lines(file, before, after, _LINES_AROUND if is_long else None)


def _survival_line(name: str, group: SurvivalCount) -> Line:
    left_out = ", ".join(f"{count} {reason}" for reason, count in group.left_out.items())
    return [
        (f"  {name:<16}{group.surviving} of {group.judged} survive", ""),
        (left_out and f"  (not counted: {left_out})", "muted"),
    ]
