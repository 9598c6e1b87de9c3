"""A check, written out: its findings, each medium's counters, and the evidence of a Try."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from ..measures.week_figures import FigureCounts
from ..models.evidence import Novelty, StoredReceipt
from ..models.findings import Finding, FloorCounter, MediumCounters, tally
from ..models.lines import BLANK, Line, Span, labelled, line_of, spaced
from ..models.text import counted, one_line
from .check import CheckReport

PROOF_MARKS: dict[str | None, Span] = {
    "bites": ("✓ proved", "good"),
    "passes": ("! passes without the work", "warn"),
    "fails": ("✗ fails", "bad"),
    "unknown": ("? not proved", "warn"),
}
NOT_RUN_MARK: Span = ("not run", "muted")


def counter_span(counter: FloorCounter) -> Span:
    """A counter with a mark in front, so that it can be read without its colour."""
    if counter.met:
        return f"✓ {counter}", "good"
    return (f"✗ {counter}", "bad") if counter.is_short else (f"… {counter}", "muted")


def draft_proved_line(report: CheckReport) -> Line:
    validation = report.validation
    has_quota = bool(validation and any(map(validation.is_quota_met, validation.tries)))
    return proved_line(report.counters.values(), has_quota)


def proved_line(counters: Iterable[MediumCounters], has_met_quota: bool) -> Line:
    new_tries = [medium["newTry"] for medium in counters]
    proved = sum(counter.proved for counter in new_tries)
    of = sum(counter.have for counter in new_tries)
    not_run = sum(counter.not_run for counter in new_tries)
    rest = f"; {not_run} not run" if not_run else ""
    if not proved:
        return line_of(f"Nothing was proved: 0 of {of} new Try{rest}", "warn")
    how = "the test fails without the week's work"
    if has_met_quota:
        how += ", or the quota was met"
    return line_of(f"{proved} of {of} new Try proved: {how}{rest}")


def figure_counts_line(counts: FigureCounts) -> Line:
    """How many figures are measured and how many only stated; empty if there are none."""
    if counts == FigureCounts():
        return []
    stated: Span = (f"{counts.stated} stated only", "warn" if counts.stated else "")
    return [(f"{counted(counts.measured, 'figure')} measured, ", ""), stated]


def finding_lines(finding: Finding, place: str) -> list[Line]:
    lines: list[Line] = [
        [
            (f"{place}: ", "muted"),
            (finding.severity, "bad" if finding.is_error else "warn"),
            (f" {finding.rule}: ", "strong"),
            (finding.message, ""),
        ]
    ]
    if finding.why:
        lines.append([("  why: ", "muted"), (finding.why, "muted")])
    return [*lines, [("  fix: ", "muted"), (finding.fix, "")]]


def report_lines(report: CheckReport, verdict: str) -> Iterator[Line]:
    for finding in report.findings:
        yield from finding_lines(finding, finding.place)
    if report.findings:
        yield BLANK
    yield from _counter_table(report)
    if figures := figure_counts_line(report.figures):
        yield figures
    counts = f" ({tally(report.findings)})" if report.findings else ""
    yield [
        (f"{report.week or 'The draft'} {verdict}", "good" if report.ok else "bad"),
        (counts, ""),
    ]


def _counter_table(report: CheckReport) -> Iterator[Line]:
    if report.validation is None:
        return
    table: list[Line] = []
    for name, counters in report.counters.items():
        behind = counted(report.validation.mechanism_counts[name], "mechanism")
        behind += f", {counters['newTry'].proofs}"
        note: Span = (behind, "muted")
        if unverified := report.unverified(name):
            note = f"{behind}, {unverified} not verified", "warn"
        label = report.validation.requirements.label(name)
        table.append([(label, "strong"), *map(counter_span, counters.values()), note])
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*table, strict=True)]
    for *cells, note in table:
        padded = zip(cells, widths, strict=False)
        yield [*((set_cell_size(text, width + 2), tone) for (text, tone), width in padded), note]
    if report.floors_reason:
        yield labelled("The operator lowered this week's floors: ", report.floors_reason, "warn")


# A Try's evidence in a few words.


def evidence_spans(evidence: StoredReceipt | None) -> list[Span]:
    if evidence is None:
        return []
    found: dict[str | None, Span] = {
        "found": ("✓ found", "good"),
        "unknown": (f"? {evidence.detail or 'not verified'}", "warn"),
    }
    return spaced(found.get(evidence.state, ("", "")), *evidence_notes(evidence))


def evidence_notes(evidence: StoredReceipt) -> list[Span]:
    not_parsed: Span = ("" if evidence.parsed else "? not parsed", "warn")
    is_unrun = evidence.is_not_run or (evidence.test and evidence.novelty and not evidence.proof)
    proof: Span = NOT_RUN_MARK if is_unrun else PROOF_MARKS.get(evidence.proof, ("", ""))
    if evidence.quota_met:
        proof = f"✓ met, by {one_line(evidence.quota_measure)}", "good"
    elif evidence.quota_measure:
        proof = f"read from {one_line(evidence.quota_measure)}", "muted"
    unused = ", ".join(evidence.wiring.unused) if evidence.wiring else ""
    unused_code: Span = (unused and f"! unused: {unused}", "warn")
    return [_novelty_span(evidence.novelty), not_parsed, proof, unused_code]


def _novelty_span(novelty: Novelty | None) -> Span:
    if novelty is None or novelty.verdict is None:
        return "", ""
    if novelty.verdict == "unknown":
        return "? not held against git", "warn"
    lines = sum(change.gained for change in novelty.line_changes)
    notes = [novelty.piece.what.removeprefix("new ")] if novelty.piece else []
    if lines:
        notes.append(f"+{counted(lines, 'line')}")
    if novelty.window == "grace":
        notes.append("in the grace")
    if novelty.uncommitted:
        notes.append("uncommitted")
    said = ", ".join(filter(None, notes))
    return f"✓ new ({said})" if said else "✓ new", "good"
