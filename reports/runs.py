"""Runs, violations and the protocol's gaps, for reading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from ..gates.protocol.results import files_of
from ..gates.protocol.runs import all_runs
from ..ledgers.protocol_file import load_protocol
from ..ledgers.workspace import Workspace
from ..models.policy import Policy
from ..models.protocol import Protocol, Rule, Violation
from ..models.rows import Row, mapping, sequence
from ..models.runs import Run
from ..models.text import counted, one_line
from ..models.week import Week
from .lines import Line, Span, labelled, line_of, spaced

GAPS = {
    "changed": "Rules changed since earlier runs",
    "removed": "Rules removed since earlier runs",
    "overridden": "Rules overridden most",
    "lost": "Lost runs",
    "unenforced": "Prose that nothing enforces",
    "chosen": "Bounds that were chosen, not measured",
    "unmatched": "Rules that never matched",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength")


@dataclass(frozen=True)
class Gap:
    kind: str
    subject: str  # a rule's id, or a run's
    detail: str
    until: datetime | None = None  # of a change: the first run after it, if there has been one

    def is_news(self, since: datetime) -> bool:
        return self.until is None or self.until >= since

    def to_json(self) -> dict[str, str]:
        return {
            "kind": self.kind,
            "run" if self.kind == "lost" else "rule": self.subject,
            "detail": self.detail,
        }


def runs_of(week: Week, runs: Iterable[Run], policy: Policy) -> list[Run]:
    return [
        run
        for run in runs
        if run.start.recorded_at and policy.week_at(run.start.recorded_at) == week
    ]


def week_of_runs(workspace: Workspace, policy: Policy, week: Week) -> tuple[list[Run], list[Gap]]:
    """What the weekly review is shown: the week's runs, and the protocol's gaps as they are now."""
    runs, _ = all_runs(workspace)
    return runs_of(week, runs, policy), protocol_gaps(
        load_protocol(workspace), runs, workspace.root
    )


def exceptions_in(runs: Sequence[Run], gaps: Sequence[Gap], since: datetime) -> str:
    """In a few words. A rule that was changed or removed is as loud here as one overridden."""
    altered = {
        gap.subject for gap in gaps if gap.is_news(since) and gap.kind in ("changed", "removed")
    }
    counts = {
        "override": sum(run.override is not None for run in runs),
        "lost run": sum(run.state == "lost" for run in runs),
        "changed or removed rule": len(altered),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def violation_lines(violation: Violation) -> Iterator[Line]:
    rule = violation.rule
    place = violation.place and f"{violation.place}: "
    yield [(place, "muted"), (f"{rule.id}: ", "bad"), (violation.message, "")]
    said = {"why": rule.why, "claim": rule.claim, "basis": rule.basis}
    yield from (labelled(f"  {name}: ", text) for name, text in said.items() if text)


def run_line(run: Run) -> Line:
    seconds = run.end and run.end.data.get("durationSeconds")
    return [
        (f"{run.start.short_id} {run.start.when} ", "muted"),
        _ending(run),
        *spaced(
            (f"{seconds:.1f}s" if isinstance(seconds, int | float) else "", "muted"),
            ("OVERRIDE" * bool(run.override), "warn"),
            ("+".join(run.contention), "warn"),
            (one_line(run.command_line), ""),
        ),
    ]


def _ending(run: Run) -> Span:
    if run.end is None:
        is_preflight = run.state == "finished"
        return (
            ("preflight", "")
            if is_preflight
            else (run.state, "accent" if run.state == "running" else "bad")
        )
    return (
        f"exit {run.exit_code}",
        "bad" if run.has_failed else "good",
    )


def exception_lines(run: Run) -> Iterator[Line]:
    if override := run.override:
        yield labelled("  override: ", override.text("reason"), "warn")
    for broken in (Row(mapping(one)) for one in sequence(run.start.data.get("violations"))):
        yield labelled(f"  {broken.text('rule')}: ", broken.text("message"))


def run_details(run: Run) -> Iterator[Line]:
    yield run_line(run)
    yield from exception_lines(run)
    facts = run.to_json()
    facts["fields"] = ", ".join(
        f"{name}={value}" for name, value in mapping(facts["fields"]).items()
    )
    facts["overlapped"] = ", ".join(id[:8] for id in facts["overlapped"])
    for key in ("fields", "commit", "protocolHash", "overlapped", "otherCores"):
        if facts[key]:
            yield labelled(f"  {key}: ", str(facts[key]))


def protocol_gaps(protocol: Protocol, runs: Sequence[Run], root: Path) -> list[Gap]:
    overrides = Counter(id for run in runs if run.override for id in run.override.texts("rules"))
    matches = Counter(id for run in runs for id in run.start.texts("matched"))
    gaps = list(rule_changes(protocol, runs))
    gaps += (
        Gap("overridden", id, f"in {count} of {counted(matches[id], 'run')} that it matched")
        for id, count in overrides.most_common()
    )
    gaps += (
        Gap("lost", run.start.short_id, f"{run.start.when} {run.command_line}")
        for run in runs
        if run.state == "lost"
    )
    for rule in protocol.rules:
        if not rule.is_enforced:
            gaps.append(Gap("unenforced", rule.id, rule.prose))
        elif not (matches[rule.id] or files_of(rule, root)):
            gaps.append(Gap("unmatched", rule.id, rule.files or rule.when or "any command"))
        if rule.basis == "chosen" or (not rule.basis and _schema_has_bound(rule)):
            gaps.append(
                Gap(
                    "chosen",
                    rule.id,
                    rule.why if rule.basis else "its schema has a bound and no basis",
                )
            )
    return sorted(gaps, key=lambda gap: list(GAPS).index(gap.kind))


def rule_changes(protocol: Protocol, runs: Sequence[Run]) -> Iterator[Gap]:
    """From run to run, so that a rule which was taken out for one run and put back shows too."""
    states = [
        *((run, mapping(run.start.data.get("rules"))) for run in runs),
        (None, protocol.digests),
    ]
    for (earlier, before), (later, after) in pairwise(states):
        for id in before if before != after else ():
            if earlier and before[id] != after.get(id):
                until = f" and before {later.start.short_id}" if later else ""
                yield Gap(
                    "changed" if id in after else "removed",
                    id,
                    f"after the run of {earlier.start.when}{until}",
                    later and later.start.recorded_at,
                )


def _schema_has_bound(rule: Rule) -> bool:
    return any(f"'{keyword}':" in repr(rule.record_schema) for keyword in _BOUNDS)


def gap_lines(gaps: Sequence[Gap]) -> Iterator[Line]:
    for kind, title in GAPS.items():
        if found := [gap for gap in gaps if gap.kind == kind]:
            yield line_of(title, "strong")
            yield from (
                labelled(f"  {gap.subject}  ", one_line(gap.detail), "accent") for gap in found
            )
    if not gaps:
        yield line_of("The protocol has no gaps to report.", "good")
