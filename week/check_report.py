"""A check, written out: its findings, and each medium's counters."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from ..measures.week_figures import FigureCounts
from ..models.findings import Finding, FloorCounter, MediumCounters
from ..models.lines import Line, Span, labelled, line_of
from ..models.text import counted
from .check import CheckReport


def counter_span(counter: FloorCounter) -> Span:
    """The mark says what the colour says, for those who cannot see it."""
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
    if not proved:
        return line_of(f"Nothing was proved: 0 of {of} new Try", "warn")
    how = "the test fails without the week's work"
    if has_met_quota:
        how += ", or the quota was met"
    return line_of(f"{proved} of {of} new Try proved: {how}")


def figure_counts_line(counts: FigureCounts) -> Line:
    """Empty for a week with no number in it."""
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


def counter_table(report: CheckReport) -> Iterator[Line]:
    if report.validation is None:
        return
    table: list[Line] = []
    for name, counters in report.counters.items():
        behind = counted(report.validation.mechanism_counts[name], "mechanism")
        behind += f", {counters['newTry'].proved} proved"
        unverified = report.unverified(name)
        note: Span = (
            (f"{behind}, {unverified} not verified", "warn") if unverified else (behind, "muted")
        )
        table.append(
            [
                (report.validation.requirements.label(name), "strong"),
                *map(counter_span, counters.values()),
                note,
            ]
        )
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*table, strict=True)]
    for *cells, note in table:
        padded = zip(cells, widths, strict=False)
        yield [*((set_cell_size(text, width + 2), tone) for (text, tone), width in padded), note]
    if report.floors_reason:
        yield labelled("The operator lowered this week's floors: ", report.floors_reason, "warn")
