"""Styled text that the command line and the UI both show, each in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from rich.cells import cell_len, set_cell_size

from ..models.counters import Counter
from ..models.findings import Finding
from ..models.text import counted

if TYPE_CHECKING:
    from ..gates.week.check import Report

Tone = Literal["", "strong", "muted", "good", "bad", "warn", "accent"]
Span = tuple[str, Tone]
Line = Sequence[Span]

QUOTE_BAR = "│ "  # opens a line of someone else's file


def line_of(text: str, tone: Tone = "") -> Line:
    return [(text, tone)]


def labelled(label: str, text: str, tone: Tone = "muted") -> Line:
    return [(label, tone), (text, "")]


def spaced(*spans: Span) -> list[Span]:
    return [(f"  {text}", tone) for text, tone in spans if text]


def counter_span(counter: Counter) -> Span:
    """The mark says what the colour says, for those who cannot see it."""
    if counter.met:
        return f"✓ {counter}", "good"
    return (f"✗ {counter}", "bad") if counter.is_short else (f"… {counter}", "muted")


def proved_line(counters: Iterable[dict[str, Counter]]) -> Line:
    new_tries = [medium["newTry"] for medium in counters]
    proved, of = sum(one.proved for one in new_tries), sum(one.have for one in new_tries)
    if not proved:
        return line_of(f"Nothing was proved: 0 of {of} new Try", "warn")
    return line_of(f"{proved} of {of} new Try proved: the test fails without the week's work")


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


def counter_table(report: "Report") -> Iterator[Line]:
    if report.case is None:
        return
    table: list[Line] = []
    for name, counters in report.counters.items():
        behind = counted(report.case.mechanisms[name], "mechanism")
        behind += f", {counters['newTry'].proved} proved"
        unverified = report.unverified(name)
        note: Span = (
            (f"{behind}, {unverified} not verified", "warn") if unverified else (behind, "muted")
        )
        table.append(
            [
                (report.case.standard.label(name), "strong"),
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
