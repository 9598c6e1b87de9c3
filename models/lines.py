"""Styled text that the command line and the UI both show, each in its own way."""

from collections.abc import Iterable, Sequence
from typing import Literal

Tone = Literal["", "strong", "muted", "good", "bad", "warn", "accent", "keyword", "literal"]
Span = tuple[str, Tone]
Line = Sequence[Span]

BLANK: Line = ()
HANG: Span = ("\t", "")  # shown as a space; what follows it wraps under itself
QUOTE_BAR = "│ "  # opens a line of someone else's file


def line_of(text: str, tone: Tone = "") -> Line:
    return [(text, tone)]


def plain_text(line: Line) -> str:
    return "".join(text for text, _ in line)


def labelled(label: str, text: str, tone: Tone = "muted") -> Line:
    return [(label, tone), (text, "")]


def spaced(*spans: Span) -> list[Span]:
    return [(f"  {text}", tone) for text, tone in spans if text]


def indented(lines: Iterable[Line], columns: int) -> list[Line]:
    return [[(" " * columns, ""), *line] for line in lines]
