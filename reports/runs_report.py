"""Runs, violations and the protocol's gaps, for reading."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ..gates.protocol.run_history import GAPS, ProtocolGap
from ..ledgers.run_log import Run
from ..models.protocol import Violation
from ..models.text import counted, one_line
from .lines import Line, Span, labelled, line_of, spaced


def exceptions_in(runs: Sequence[Run], gaps: Sequence[ProtocolGap], since: datetime) -> str:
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
    seconds = run.end and run.end.duration_seconds
    return [
        (f"{run.start.short_id} {run.start.when} ", "muted"),
        _ending(run),
        *spaced(
            ("" if seconds is None else f"{seconds:.1f}s", "muted"),
            ("OVERRIDE" if run.override else "", "warn"),
            ("+".join(run.latest.contention), "warn"),
            (one_line(run.command_line), ""),
        ),
    ]


def _ending(run: Run) -> Span:
    if run.end:
        return f"exit {run.exit_code}", "bad" if run.has_failed else "good"
    if run.state == "finished":
        return "preflight", ""
    return run.state, "accent" if run.state == "running" else "bad"


def exception_lines(run: Run) -> Iterator[Line]:
    if run.override:
        yield labelled("  override: ", run.override.reason, "warn")
    for broken in run.start.violations:
        yield labelled(f"  {broken.rule}: ", broken.message)


def run_details(run: Run) -> Iterator[Line]:
    yield run_line(run)
    yield from exception_lines(run)
    details = {
        "fields": ", ".join(f"{name}={value}" for name, value in run.start.fields.items()),
        "commit": run.start.commit,
        "protocolHash": run.start.protocol_hash,
        "overlapped": ", ".join(run_id[:8] for run_id in run.latest.overlapped),
        "otherCores": run.end and run.end.other_cores,
    }
    yield from (labelled(f"  {name}: ", str(value)) for name, value in details.items() if value)


def gap_lines(gaps: Sequence[ProtocolGap]) -> Iterator[Line]:
    for kind, title in GAPS.items():
        if found := [gap for gap in gaps if gap.kind == kind]:
            yield line_of(title, "strong")
            yield from (
                labelled(f"  {gap.subject}  ", one_line(gap.detail), "accent") for gap in found
            )
    if not gaps:
        yield line_of("The protocol has no gaps to report.", "good")
