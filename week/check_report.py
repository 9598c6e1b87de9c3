"""A check, written out: its findings, each medium's counters, and the evidence of a Try."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from ..measures.week_figures import FigureCounts
from ..mechanisms.kinds import split_reference
from ..models.evidence import Novelty, StoredReceipt
from ..models.findings import Finding, FloorCounter, tally
from ..models.lines import BLANK, Line, Span, labelled, line_of, spaced
from ..models.text import counted, one_line, quoted
from .check import CheckReport, Verdict
from .validation import Validation

PROOF_MARKS: dict[str | None, Span] = {
    "bites": ("✓ proved", "good"),
    "passes": ("! passes without the work", "warn"),
    "fails": ("✗ fails", "bad"),
    "unknown": ("? not proved", "warn"),
}
ON_PROSE_MARK: Span = ("rests on prose", "muted")
NOT_RUN_MARK: Span = ("not run", "muted")


def counter_span(counter: FloorCounter) -> Span:
    """A counter with a mark in front, so that it can be read without its colour."""
    if counter.met:
        return f"✓ {counter}", "good"
    return (f"✗ {counter}", "bad") if counter.is_short else (f"… {counter}", "muted")


def draft_proved_line(report: CheckReport) -> Line:
    return rests_on_line(new_evidence(report.validation) if report.validation else [])


def new_evidence(validation: Validation) -> list[StoredReceipt | None]:
    """The evidence of each of a draft's new Try items that counts."""
    return list(map(validation.evidence_today, validation.counted_new_tries()))


def rests_on_line(new_tries: Iterable[StoredReceipt | None]) -> Line:
    """How many of a week's new Try items are proved, and what the others rest on."""
    all_evidence = [evidence or StoredReceipt() for evidence in new_tries]
    proved = [evidence for evidence in all_evidence if evidence.is_proved]
    others = Counter(_basis(evidence) for evidence in all_evidence if not evidence.is_proved)
    counts = ", ".join(f"{count} {basis}" for basis, count in others.most_common())
    rest = counts and f"; {counts}"
    if not proved:
        return line_of(f"Nothing was proved: 0 of {len(all_evidence)} new Try{rest}", "warn")
    ways = {
        "the test fails without the week's work": any(one.proof == "bites" for one in proved),
        "the rule refuses its commands": any(one.refused for one in proved),
        "the quota was met": any(one.quota_met for one in proved),
    }
    how = ", or ".join(way for way, is_used in ways.items() if is_used)
    return line_of(f"{len(proved)} of {len(all_evidence)} new Try proved: {how}{rest}")


def _basis(evidence: StoredReceipt) -> str:
    """What a Try that is not proved rests on, in words that follow a number."""
    if not evidence.test:
        return "on a quota not yet met" if evidence.quota_measure else "with no test"
    if evidence.is_not_run or not evidence.proof:
        return "not run"
    if evidence.proof == "passes":
        return "on prose" if evidence.on_prose else "on old code"
    return {"bites": "on unused code", "fails": "failing"}.get(evidence.proof, "not judged")


def figure_counts_line(counts: FigureCounts) -> Line:
    """How many figures are measured and how many are the agent's own; empty if there are none."""
    if counts == FigureCounts():
        return []
    stated: Span = (f"{counts.stated} on the agent's word", "warn" if counts.stated else "")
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


def report_lines(report: CheckReport, outcome: str = "") -> Iterator[Line]:
    """The last line gives the verdict, or else the `outcome` of an attempt to record."""
    for finding in report.findings:
        yield from finding_lines(finding, finding.place)
    if report.findings:
        yield BLANK
    yield from _counter_table(report)
    if figures := figure_counts_line(report.figures):
        yield figures
    verdict = report.verdict
    words = f"{report.week or 'The draft'} {outcome or verdict.words}"
    yield [(words, verdict.tone), (_counts_after_verdict(report, bool(outcome)), "")]


def _counts_after_verdict(report: CheckReport, counts_all: bool) -> str:
    """A verdict counts the errors to repair, as the app does. What it waits for is named apart."""
    findings, repairs = report.findings, report.verdict.repairs
    if counts_all or len(repairs) == len(report.errors):
        return f" ({tally(findings)})" if findings else ""
    waits = [error for error in report.errors if error not in repairs]
    others = [finding for finding in findings if finding not in waits]
    if not repairs:
        return f" ({counted(len(others), 'warning')})" if others else ""
    if report.verdict.state == "handed-back":
        return f" ({tally(others)})"
    return f" ({tally(others)}), and {Verdict.of(waits).words}"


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
    proof: Span = NOT_RUN_MARK if is_unrun else _proof_mark(evidence)
    if evidence.quota_met:
        proof = f"✓ met, by {one_line(evidence.quota_measure)}", "good"
    elif evidence.quota_measure:
        proof = f"read from {one_line(evidence.quota_measure)}", "muted"
    unused = ", ".join(evidence.wiring.unused) if evidence.wiring else ""
    unused_code: Span = (unused and f"! unused: {unused}", "warn")
    return [_novelty_span(evidence.novelty), not_parsed, proof, unused_code]


def _proof_mark(evidence: StoredReceipt) -> Span:
    if evidence.on_prose:
        return ON_PROSE_MARK
    if evidence.refused:
        return f"✓ proved: refuses {counted(evidence.refused, 'command')}", "good"
    if evidence.proof == "bites":
        if not evidence.is_proved:
            return "not proved", "muted"
        if evidence.test not in ("", evidence.mechanism):  # which the line has named already
            return proved_mark(evidence)
    return PROOF_MARKS.get(evidence.proof, ("", ""))


def proved_mark(evidence: StoredReceipt) -> Span:
    """The tick, with the title of what earned it. The Try's own words were not checked."""
    file, title = split_reference(evidence.test or evidence.mechanism)
    earner = evidence.quota_measure or title.replace("::", " > ") or file
    return (f"✓ proved: {quoted(earner, 120)}" if earner else "✓ proved"), "good"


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
