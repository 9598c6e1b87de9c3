"""The one way by which text reaches the screen: never as markup, never with control characters."""

import re
from collections.abc import Iterable, Iterator

from textual.content import Content
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual
from textual.widgets import Static

from ..models.lines import HANG, QUOTE_BAR, Line, Tone
from ..models.text import printable

STYLES: dict[Tone, str] = {
    "": "",
    "strong": "bold",
    "muted": "$quiet",
    "good": "$text-success",
    "bad": "$text-error",
    "warn": "$text-warning",
    "accent": "$text-primary",
    "keyword": "$keyword",
    "literal": "$literal",
}
_BULLET = re.compile(r" *(?:\d+\. |[-+~✗!] |why: |fix: )| +")
_CODE = re.compile(rf" *(?P<bar>{QUOTE_BAR})(?:[-+] )? *")
_LABEL = re.compile(r"[a-z][\w ]*: ")


def plain(text: str, tone: Tone = "") -> Content:
    return styled([(text, tone)])


def without_red(line: Line) -> Line:
    """For bad news that nobody need act on."""
    return [(text, "warn" if tone == "bad" else tone) for text, tone in line]


def styled(line: Line) -> Content:
    """What a comparison marks with a minus is not red here, where red asks someone to act."""
    if next((text for text, tone in line if tone == "bad"), "").lstrip().startswith("- "):
        line = without_red(line)
    return Content.assemble(*((printable(text), STYLES[tone]) for text, tone in line))


class Paragraph(Visual):
    """Lines that wrap under their own bullet, label or quote bar."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = list(lines)
        self._wrapped: dict[int, list[Content]] = {}

    def _lines_at(self, width: int, rules: RulesMap) -> list[Content]:
        if ("text_wrap", "nowrap") in rules.items():
            return list(map(styled, self._lines))
        if width not in self._wrapped:
            self._wrapped[width] = wrapped(self._lines, width)
        return self._wrapped[width]

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        lines = (
            line.truncate(width, ellipsis=True) for line in self._lines_at(width, options.rules)
        )
        return Content("\n").join(lines).render_strips(width, height, style, options)

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return len(self._lines_at(width, rules))


def wrapped(lines: Iterable[Line], width: int) -> list[Content]:
    return [part for line in lines for part in _wrap(line, width)]


def _wrap(spans: Line, width: int) -> Iterator[Content]:
    line = styled(spans)
    text = line.plain
    if line.cell_length <= width and "\n" not in text:
        yield line
        return
    lead, hang = 0, Content("  " if _LABEL.match(text.lstrip()) else "")
    if HANG in spans:
        lead = min(len(styled(spans[: spans.index(HANG) + 1])), width // 2)
        hang = Content(" " * line[:lead].cell_length)
    elif code := _CODE.match(text):
        lead = min(code.end(), width // 2)
        hang = line[: code.end("bar")] + Content(" " * (lead - code.end("bar")) + "  ")
    elif bullet := _BULLET.match(text):
        lead = min(bullet.end(), width // 2)
        hang = Content(" " * lead) + (hang if text[:lead].isspace() else "")
    first, *rest = line[lead:].wrap(max(width - hang.cell_length, 2)) or [Content()]
    yield line[:lead] + first
    yield from (hang + part for part in rest)


# Read-only styled text.


class LinesView(Static):
    def __init__(self, lines: Iterable[Line] = (), id: str | None = None) -> None:
        self._lines = list(lines)
        super().__init__(Paragraph(self._lines), id=id)

    def show(self, lines: Iterable[Line], layout: bool = True) -> None:
        """Repaint only for a change. Pass `layout=False` where the height is fixed."""
        if (lines := list(lines)) != self._lines:
            self._lines = lines
            self.update(Paragraph(lines), layout=layout)
