"""Runs, violations and the protocol's gaps, for reading."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from ..gates.protocol.admission import Admission
from ..gates.protocol.run_history import GAPS, ProtocolGap
from ..ledgers.run_log import Run
from ..models.activity import ResultNote, RunException, WeekActivity
from ..models.protocol import Violation
from ..models.text import counted, one_line
from .lines import Line, Span, Tone, labelled, line_of, spaced


def exceptions_in(runs: Sequence[Run], gaps: Sequence[ProtocolGap], since: datetime) -> str:
    """In a few words. A rule that was changed or removed is as loud here as one overridden."""
    altered = {
        gap.subject for gap in gaps if gap.is_news(since) and gap.kind in ("changed", "removed")
    }
    counts = {
        "override": sum(run.override is not None for run in runs),
        "unchecked command": sum(bool(run.start.unchecked) for run in runs),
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


def objection_texts(admission: Admission, how_to_override: str) -> list[str]:
    """What is said to whoever gave the command."""
    lines = (line for violation in admission.violations for line in violation_lines(violation))
    texts = ["".join(text for text, _ in line) for line in lines]
    unchecked = admission.verdict.unchecked
    texts += [f"{unknown.rule.id}: unchecked: {unknown.message}" for unknown in unchecked]
    if not admission.is_admitted:
        way_out = admission.shortfall or f"to go ahead on record, {how_to_override}"
        return [*texts, f"Refused; {way_out}."]
    if admission.reason:
        return [*texts, "Overridden. The reason and the broken rules are on record."]
    return [*texts, "It goes ahead, and is on record as unchecked."]


def result_note_lines(notes: Iterable[ResultNote]) -> Iterator[Line]:
    """A line for each remark on a run, with the files that the run wrote."""
    files: dict[tuple[str, str, str], list[str]] = {}
    for note in notes:
        files.setdefault((note.kind, note.run, note.text), []).append(note.path)
    for (kind, run_id, text), paths in files.items():
        label = "changed protocol" if kind == "protocol" else kind
        yield [
            (f"{_few(paths)}: ", "muted"),
            (f"{label} ", "warn"),
            (f"in run {run_id}: {one_line(text)}", ""),
        ]


def _few(paths: Sequence[str]) -> str:
    shown = one_line(", ".join(paths[:3]))
    return f"{shown} and {len(paths) - 3} more" if len(paths) > 3 else shown


def activity_lines(activity: WeekActivity | None) -> Iterator[Line]:
    """A recorded week's overrides, refusals, unchecked commands and wins."""
    if activity is None:
        return
    yield from (_exception_line("Override", found, "warn") for found in activity.overrides)
    yield from (_exception_line("Refused", found, "bad") for found in activity.refusals)
    yield from (_exception_line("Unchecked", found, "warn") for found in activity.unchecked)
    for win in activity.wins:
        text = f"{win.routine}: {one_line(win.text)}"
        yield [(f"Win {win.at[:10]} ", "good"), (text, ""), *_repeats(win.count)]


def _exception_line(label: str, found: RunException, tone: Tone) -> Line:
    text = one_line(f"{found.command} ({', '.join(found.rules)}): {found.reason}")
    wrote = f"wrote {_few(found.results)}" if found.results else ""
    heading: Span = (f"{label} {found.at[:10]} ", tone)
    return [heading, (text, ""), *_repeats(found.count), *spaced((wrote, "muted"))]


def _repeats(count: int) -> list[Span]:
    return spaced((f"{count} times", "muted")) if count > 1 else []


def run_line(run: Run) -> Line:
    seconds = run.end and run.end.duration_seconds
    return [
        (f"{run.start.short_id} {run.start.when} ", "muted"),
        _ending(run),
        *spaced(
            ("" if seconds is None else f"{seconds:.1f}s", "muted"),
            ("OVERRIDE" if run.override else "", "warn"),
            ("UNCHECKED" if run.start.unchecked else "", "warn"),
            ("+".join(run.latest.contention), "warn"),
            (one_line(run.command_line), ""),
        ),
    ]


def _ending(run: Run) -> Span:
    if run.exit_code is not None:
        return f"exit {run.exit_code}", "bad" if run.has_failed else "good"
    if run.state == "finished":
        return run.start.origin or "preflight", ""
    return run.state, "accent" if run.state == "running" else "bad"


def exception_lines(run: Run) -> Iterator[Line]:
    if run.override:
        yield labelled("  override: ", run.override.reason, "warn")
    for broken in run.start.violations:
        yield labelled(f"  {broken.rule}: ", broken.message)
    for unknown in run.start.unchecked:
        yield labelled(f"  {unknown.rule}, unchecked: ", unknown.message)


def run_details(run: Run) -> Iterator[Line]:
    yield run_line(run)
    yield from exception_lines(run)
    details = {
        "fields": ", ".join(f"{name}={value}" for name, value in run.start.fields.items()),
        "folder": run.start.folder,
        "wrote": ", ".join(run.results),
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
