"""Runs, violations and the protocol's gaps, written out; and comparing two runs."""

from collections.abc import Iterable, Iterator, Sequence

from ..ledgers.run_log import Run
from ..ledgers.secrets import MASK
from ..ledgers.workspace import Workspace
from ..models.activity import ResultNote
from ..models.errors import RetroError
from ..models.lines import Line, Span, labelled, line_of, plain_text, spaced
from ..models.protocol import Protocol, ProtocolRule, Violation
from ..models.text import one_line
from .admission import Admission
from .command_rules import check_command
from .result_notes import reread_command, rule_applies_to, run_remarks
from .rule_scope import comparable_value
from .run_history import GAPS, ProtocolGap


def violation_lines(violation: Violation) -> Iterator[Line]:
    rule = violation.rule
    place = violation.place and f"{violation.place}: "
    yield [(place, "muted"), (f"{rule.id}: ", "bad"), (violation.message, "")]
    said = {"why": rule.why, "claim": rule.claim, "basis": rule.basis}
    yield from (labelled(f"  {name}: ", text) for name, text in said.items() if text)


def objection_texts(admission: Admission, how_to_override: str) -> list[str]:
    """The lines that tell whoever gave a command what the rules object to, and the outcome."""
    lines = (
        line for violation in admission.ruling.violations for line in violation_lines(violation)
    )
    texts = list(map(plain_text, lines))
    unchecked = admission.ruling.unchecked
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
            (f"{_abridge_paths(paths)}: ", "muted"),
            (f"{label} ", "warn"),
            (f"in run {run_id}: {one_line(text)}", ""),
        ]


def _abridge_paths(paths: Sequence[str]) -> str:
    shown = one_line(", ".join(paths[:3]))
    return f"{shown} and {len(paths) - 3} more" if len(paths) > 3 else shown


def run_line(run: Run) -> Line:
    seconds = run.end and run.end.duration_seconds
    return [
        (f"{run.start.short_id} {run.start.when} ", "muted"),
        _outcome_span(run),
        *spaced(
            ("" if seconds is None else f"{seconds:.1f}s", "muted"),
            ("OVERRIDE" if run.override else "", "warn"),
            ("UNCHECKED" if run.start.unchecked else "", "warn"),
            ("+".join(run.latest.contention), "warn"),
            (one_line(run.command_line), ""),
        ),
    ]


def _outcome_span(run: Run) -> Span:
    if run.exit_code is not None:
        return f"exit {run.exit_code}", "warn" if run.has_failed else "good"
    if run.state == "finished":
        return run.start.origin or "preflight", ""
    if run.state == "allowed":
        return "not seen to run", "muted"
    return run.state, "accent" if run.state == "running" else "warn"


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


# Whether two runs may be compared.


def find_run(runs: Sequence[Run], prefix: str) -> Run:
    found = [run for run in runs if prefix and run.start.id.startswith(prefix.lower())]
    if len(found) != 1:
        raise RetroError(
            f"{len(found) or 'no'} runs have an id that begins with {prefix}. "
            "`retro runs` lists them."
        )
    return found[0]


def run_differences(
    workspace: Workspace, protocol: Protocol, runs: tuple[Run, Run]
) -> Iterator[Violation]:
    """Find the sameAcrossRuns flags that differ, by today's rules and those of either run."""
    why = "The rule was in force when one of these ran"
    rules = {
        flag: ProtocolRule(id=rule_id, why=why, flag=flag, same_across_runs=True)
        for run in runs
        for rule_id, flag in run.start.same_across_runs.items()
    }
    for rule in protocol.rules:
        is_compared = rule.same_across_runs and any(
            rule_applies_to(workspace, rule, run) for run in runs
        )
        if rule.flag and is_compared:
            rules[rule.flag] = rule
    for flag, rule in rules.items():
        first, second = (_values_in(workspace, run, rule) for run in runs)
        shown = " and ".join(
            ", ".join(str(comparable_value(value)) for value in values) or "not given"
            for values in (first, second)
        )
        if MASK in shown:
            yield Violation(
                rule, f"{flag} was left out of a run's record, so it cannot be shown to be the same"
            )
        elif list(map(comparable_value, first)) != list(map(comparable_value, second)):
            yield Violation(rule, f"{flag} differs: {shown}")


def _values_in(workspace: Workspace, run: Run, rule: ProtocolRule) -> list[str | None]:
    """The values of the rule's flag as they were recorded, or else as the command shows them."""
    if (flag := rule.flag or "") in run.start.flag_values:
        return run.start.flag_values[flag]
    anywhere = ProtocolRule(flag=flag, aliases=rule.aliases, same_across_runs=True)
    return check_command(Protocol([anywhere]), *reread_command(workspace, run), {}).values[flag]


def run_cautions(workspace: Workspace, protocol: Protocol, runs: tuple[Run, Run]) -> list[str]:
    """Remarks that a reader of the comparison needs, though they do not forbid it."""
    cautions = [
        f"{run.start.short_id}: {text}"
        for run in runs
        for _, text in run_remarks(workspace, run, protocol)
    ]
    first, second = (run.start.rules for run in runs)
    if changed := [rule for rule in first | second if first.get(rule) != second.get(rule)]:
        cautions.append(f"the protocol changed between these runs, in {', '.join(changed)}")
    return cautions
