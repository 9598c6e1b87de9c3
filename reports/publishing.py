"""The report of one week or of all: in the terminal, as Markdown, or as one HTML file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..mechanisms.audit.audit import AuditEntry
from ..models.lines import BLANK, QUOTE_BAR, Line, labelled, line_of
from ..models.text import counted, one_line, printable
from ..models.week import Week
from .history import change_lines, differences
from .stats import COUNTED, MOST_CITED, WeekCounts, gather_stats, stats_lines
from .week_reading import WeekCode, week_code
from .week_report import WeekView, provenance

_WIDTH, _HEIGHT = 300, 120

_MARKDOWN_SIGNS = r"[\\`*_\[\]<>&|~$#@]|^[-+=]|:(?=//|\w+:)|(?<=www)\."


# The bar charts of the HTML report.


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    label: str


class Chart(NamedTuple):
    title: str
    top: int
    bars: list[Bar]
    floor: str  # an SVG path


def chart_of(name: str, weeks: list[WeekCounts]) -> Chart:
    """Weeks stand where they fall in time, so a gap in the ledger is a gap in the chart."""
    floors = [counts.floor[name] for counts in weeks if counts.floor]
    top = max(1, *floors, *(counts.have[name] for counts in weeks))
    first = weeks[0].row.week.monday
    step = _WIDTH / ((weeks[-1].row.week.monday - first).days // 7 + 1)
    bars: list[Bar] = []
    floor_path = ""
    for counts in weeks:
        x, have = step * ((counts.row.week.monday - first).days // 7), counts.have[name]
        against = f"floor {counts.floor[name]}" if counts.floor else "no floor"
        label = f"{counts.row.week}: {have}, {against}"
        bars.append(Bar(x + step * 0.15, step * 0.7, _HEIGHT * have / top, label))
        if counts.floor:
            floor_path += f"M{x:.2f} {_HEIGHT * (1 - counts.floor[name] / top):.2f}h{step:.2f}"
    return Chart(COUNTED[name], top, bars, floor_path)


class Publication:
    def __init__(self, root: Path, facts: Facts, week: Week | None) -> None:
        """One week's report opens with the week. That of all weeks opens with the statistics."""
        self._root, self._facts, self._week = root, facts, week
        self.rows = [facts.weeks.require(week)] if week else facts.weeks.winners()
        self.stats = gather_stats(root, facts, self.rows)

    def _views(self, with_code: bool) -> Iterator[WeekView]:
        """The latest week first."""
        audited: dict[Week, list[AuditEntry]] = {}
        for entry in self.stats.audited:
            audited.setdefault(entry.week, []).append(entry)
        for row in reversed(self.rows):
            code = WeekCode() if self._week else None
            if self._week and with_code:
                code = week_code(self._root, self._facts, row.week, dict(row.draft.tries()), True)
            yield WeekView(row, self._facts, audited.get(row.week, ()), code)

    def _superseded(self, row: WeekRow) -> Iterator[tuple[str, Iterable[Line]]]:
        """What changed from each earlier row of the week, under the reason for it."""
        for old, new in reversed(self._facts.weeks.rewrites(row.week)):
            fate = f"forked with {new.short_id}"
            if new.replaces(old):
                fate = f"superseded: {new.reason or 'no reason given'}"
            changes = differences(old.draft, new.draft)
            heading = f"{provenance(old)}, {fate} ({counted(len(changes), 'difference')})"
            yield heading, change_lines(changes, new.requirements(self._facts.policy))

    def lines(self) -> Iterator[Line]:
        rule = (BLANK, line_of("─" * 72, "muted"))
        if self._week is None:
            yield from stats_lines(self.stats)
        for view in self._views(with_code=False):
            if self._week is None:
                yield from rule
            yield from _attention_lines(view)
            yield from view.lines()
            yield from (
                line_of(f"▸ {heading}", "muted") for heading, _ in self._superseded(view.row)
            )
        if self._week:
            yield from (*rule, *stats_lines(self.stats))

    def render(self, format_: str) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader("retrogate.reports"),
            autoescape=format_ == "html",
            # Whatever a template prints is made harmless here, so that no template can forget to.
            finalize=_as_markdown if format_ == "md" else _as_text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        stats = self.stats
        return environment.get_template(f"report.{format_}.jinja").render(
            title=f"{self._root.name}: {self._week or 'retrospectives'}",
            made=f"{self._facts.local_now:%Y-%m-%d %H:%M %Z}",
            language=self._facts.policy.summary_language,
            is_one_week=self._week is not None,
            weeks=self._views(with_code=True),
            stats=stats,
            counted=COUNTED,
            most_cited=stats.citations[:MOST_CITED],
            charts=[chart_of(name, stats.weeks) for name in COUNTED if len(stats.weeks) > 1],
            superseded=self._superseded,
            passages=_passages,
            fenced=_fenced,
        )


def _attention_lines(view: WeekView) -> Iterator[Line]:
    for title, items in view.attention.items():
        yield line_of(f"{title} ({len(items)})", "warn")
        yield from (labelled(f"  {item.title}  ", one_line(item.text)) for item in items)
        yield BLANK


def _passages(lines: Iterable[Line]) -> list[tuple[bool, list[Line]]]:
    """Consecutive lines of prose, or of code without their quote bar, and which of the two."""
    groups = groupby(lines, key=lambda line: bool(line) and line[0][0] == QUOTE_BAR)
    return [(is_code, [line[is_code:] for line in group]) for is_code, group in groups]


class _Fenced(str):
    """A Markdown code block, which needs no escapes."""


def _fenced(lines: Sequence[Line]) -> _Fenced:
    """Indented to stand in a list's item. Its fence is longer than any run of backticks in it."""
    code = printable("\n".join("".join(text for text, _ in line) for line in lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    has_signs = all(
        line[0][0] in ("+ ", "- ", "  ") or line[0][0].startswith("@ ") for line in lines
    )
    block = [fence + ("diff" if has_signs else ""), *code.split("\n"), fence]
    return _Fenced("\n".join(f"  {line}" for line in block))


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _as_markdown(value: object) -> str:
    """On one line, with no sign that could start a link, a tag, a list or a table cell."""
    if isinstance(value, _Fenced):
        return value
    line = " ".join(printable(str(value)).split("\n")).strip()
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", re.sub(_MARKDOWN_SIGNS, r"\\\g<0>", line))
