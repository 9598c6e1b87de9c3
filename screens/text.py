"""The one way by which text reaches the screen: never as markup, never with control characters."""

from collections.abc import Iterable

from textual.content import Content

from ..models.text import printable
from ..reports.lines import Line, Tone

_STYLES: dict[Tone, str] = {
    "": "",
    "strong": "bold",
    "muted": "$text-muted",
    "good": "$text-success",
    "bad": "$text-error",
    "warn": "$text-warning",
    "accent": "$text-primary",
}


def plain(text: str, tone: Tone = "") -> Content:
    return styled([(text, tone)])


def styled(line: Line) -> Content:
    return Content.assemble(*((printable(text), _STYLES[tone]) for text, tone in line))


def paragraph(lines: Iterable[Line]) -> Content:
    return Content("\n").join(map(styled, lines))
