"""Styled text that the command line and the UI both show, each in its own way."""

from collections.abc import Iterator, Sequence
from typing import Literal

from rich.cells import cell_len

from ..gates.week.check import Report
from ..models.counters import Counter
from ..models.findings import Finding
from ..models.text import counted

Tone = Literal["", "strong", "muted", "good", "bad", "warn", "accent"]
Span = tuple[str, Tone]
Line = Sequence[Span]

QUOTE_BAR = "│ "  # opens a line of someone else's file


def line_of(text: str, tone: Tone = "") -> Line:
    return [(text, tone)]


def labelled(label: str, text: str, tone: Tone = "muted") -> Line:
    return [(label, tone), (text, "")]


def counter_span(counter: Counter) -> Span:
    """The mark says what the colour says, for those who cannot see it."""
    return (f"✓ {counter}", "good") if counter.met else (f"✗ {counter}", "bad")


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


def counter_table(report: Report) -> Iterator[Line]:
    table: list[Line] = []
    for name, counters in report.counters.items():
        label = report.case.standard.label(name) if report.case else name
        unverified = report.unverified(name)
        note = f"? {counted(unverified, 'reference')} not verified" if unverified else ""
        table.append([(label, "strong"), *map(counter_span, counters.values()), (note, "warn")])
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*table, strict=True)]
    for row in table:
        *cells, last = [cell for cell in row if cell[0]]
        gaps = (
            " " * (width - cell_len(text) + 2)
            for (text, _), width in zip(cells, widths, strict=False)
        )
        yield [*((text + gap, tone) for (text, tone), gap in zip(cells, gaps, strict=True)), last]
