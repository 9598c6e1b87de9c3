"""The report of one week or of all: in the terminal, as Markdown, or as one HTML file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import cast

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..measures.measuring import measure_named
from ..mechanisms.audit.audit import with_recent_incidents
from ..mechanisms.audit.entry import AuditEntry
from ..mechanisms.receipts import work_tree
from ..models.findings import ITEM_FLOORS
from ..models.lines import BLANK, HANG, QUOTE_BAR, Line, line_of, plain_text
from ..models.measured import Measured, NamedFigure
from ..models.measures import without_cells
from ..models.receipts import Receipts
from ..models.text import counted, printable
from ..models.week import Week
from ..protocol.run_history import RunHistory
from ..week.problems import problem_lines
from .brief import brief_of, brief_of_row
from .charts import Chart, bar_chart, measure_charts, recent_values
from .data_reading import DataFindings, gather_news
from .history import change_lines, differences
from .outline import Entry, Section, lists_of, section_lines
from .stats import MOST_CITED, Stats, gather_stats, stats_lines
from .week_reading import WeekReading, week_code
from .week_report import head_lines, provenance, row_status

_MARKDOWN_SIGNS = r"[\\`*_\[\]<>&|~$#@]|^[-+=]|:(?=//|\w+:)|(?<=www)\."
_RULE = (BLANK, line_of("─" * 72, "muted"))


class WeekView:
    """A recorded week, as the templates print it."""

    def __init__(self, row: WeekRow, reading: WeekReading, brief: list[Section]) -> None:
        facts = reading.validation.facts
        self.row, self.brief, self.lists = row, brief, list(lists_of(reading))
        self.status = row_status(row, facts)
        self.head = list(head_lines(row, self.status))
        self._facts = facts

    def superseded(self) -> Iterator[tuple[str, Iterable[Line]]]:
        """What changed from each earlier row of the week, under the reason for it."""
        for old, new in reversed(self._facts.weeks.rewrites(self.row.week)):
            fate = f"forked with that of {new.when}"
            if new.replaces(old):
                fate = f"superseded: {new.reason or 'no reason given'}"
            changes = differences(old.draft, new.draft)
            heading = (
                f"Recorded on {provenance(old)}; {fate} ({counted(len(changes), 'difference')})"
            )
            yield heading, change_lines(changes, new.requirements(self._facts.policy))

    def lines(self) -> Iterator[Line]:
        yield from (*self.head, BLANK, *section_lines(self.brief), BLANK)
        yield from section_lines(self.lists, is_open=True)
        yield from (line_of(f"▸ {heading}", "muted") for heading, _ in self.superseded())


class Publication:
    """The report of one week or of all weeks. It opens with the brief of its latest week."""

    def __init__(self, workspace: Workspace, facts: Facts, week: Week | None) -> None:
        self._workspace, self._facts, self._is_long = workspace, facts, week is None
        self.rows = [facts.weeks.require(week)] if week else facts.weeks.winners()

    @cached_property
    def stats(self) -> Stats:
        return gather_stats(self._workspace.root, self._facts, self.rows)

    @cached_property
    def _measured(self) -> Measured:
        """A cause of failure may quote the data, and a report holds none of that."""
        measured = measure_named(self._workspace, self._facts)
        series = {
            measure: found.reworded(without_cells) for measure, found in measured.series.items()
        }
        return replace(measured, series=series)

    def _latest(self, is_for_others: bool, causes_said: set[str]) -> WeekView:
        row, root = self.rows[-1], self._workspace.root
        facts = replace(self._facts, receipts=Receipts(row.week, {}))
        facts = with_recent_incidents(work_tree(root, facts), facts, row.week, weeks_back=1)
        facts = facts.with_measured(row.week, self._measured)
        news = gather_news(self._workspace, facts, row.week)
        # The terminal can fold nothing away, so it shows no code.
        tries = dict(row.draft.tries())
        code = week_code(root, facts, row.week, tries, is_recorded=True, shows_code=is_for_others)
        if is_for_others:
            news = news.for_others()
        reading = WeekReading.of_row(row, facts, code, DataFindings(news))
        return WeekView(row, reading, brief_of(reading, causes_said))

    def _earlier(self, is_for_others: bool, causes_said: set[str]) -> Iterator[WeekView]:
        """The weeks before the latest, newest first. Each is made from its row and the measures."""
        if not self._is_long:
            return
        audited: dict[Week, list[AuditEntry]] = {}
        for entry in self.stats.audited:
            audited.setdefault(entry.week, []).append(entry)
        history = None if is_for_others else RunHistory(self._workspace)
        for row in reversed(self.rows[:-1]):
            runs = history.in_week(row.week, self._facts.policy) if history else ()
            entries = audited.get(row.week, ())
            reading = WeekReading.of_row_alone(row, self._facts, self._measured, entries, runs)
            yield WeekView(row, reading, brief_of_row(reading, row.week, causes_said))

    def lines(self) -> Iterator[Line]:
        said: set[str] = set()
        if self.rows:
            yield from self._latest(is_for_others=False, causes_said=said).lines()
            if self._is_long:
                yield from _RULE
        for view in self._earlier(is_for_others=False, causes_said=said):
            yield from (*view.lines(), *_RULE)
        if self._is_long:
            yield from stats_lines(self.stats)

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
        cast("dict[str, object]", environment.tests).update(figure=_is_figure)
        cast("dict[str, object]", environment.filters).update(_FILTERS)
        said: set[str] = set()
        latest = self._latest(is_for_others=True, causes_said=said) if self.rows else None
        return environment.get_template(f"report.{format_}.jinja").render(
            project=self._workspace.root.name,
            made=f"{self._facts.local_now:%Y-%m-%d %H:%M %Z}",
            language=self._facts.policy.summary_language,
            rows=self.rows,
            latest=latest,
            charts=self._charts(latest) if latest else [],
            earlier=self._earlier(is_for_others=True, causes_said=said),
            stats=self.stats if self._is_long else None,
            problem_lines=problem_lines,
            counted=ITEM_FLOORS,
            most_cited=MOST_CITED,
        )

    def _charts(self, view: WeekView) -> list[Chart]:
        subjects = (entry.subject for entry in view.brief[0].entries)
        figures = [subject for subject in subjects if isinstance(subject, NamedFigure)]
        rows = [row for row in self._facts.weeks.winners() if row.week <= view.row.week]
        return measure_charts(figures, rows, self._measured, self._is_long)


# What the templates make of entries and lines.


def _is_figure(entry: Entry) -> bool:
    return isinstance(entry.subject, NamedFigure)


def _trend(named: NamedFigure) -> Chart | None:
    values = recent_values(named)
    return bar_chart(named.label or named.name, values) if values else None


def _lead(line: Line) -> Line:
    """An entry's number, mark or label."""
    return line[: line.index(HANG)] if HANG in line else ()


def _rest(line: Line) -> Line:
    return line[line.index(HANG) + 1 :] if HANG in line else line


def _prose(line: Line) -> str:
    """Markdown has no colours and keeps no spaces, so a dot stands before each remark."""
    parts = (f" · {text.lstrip()}" if text.startswith("  ") else text for text, _ in line)
    return "".join(parts).strip(" ·")


def _passages(lines: Iterable[Line]) -> list[tuple[bool, list[Line]]]:
    """Consecutive lines of prose, or of code without their quote bar, and which of the two."""
    groups = groupby(filter(None, lines), key=lambda line: line[0][0] == QUOTE_BAR)
    return [(is_code, [line[is_code:] for line in group]) for is_code, group in groups]


class _Fenced(str):
    """A Markdown code block, which needs no escapes."""


def _fenced(texts: Sequence[str], language: str = "") -> _Fenced:
    """Make a code block whose fence is longer than any run of backticks in the code."""
    code = printable("\n".join(texts))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return _Fenced(f"{fence}{language}\n{code}\n{fence}")


def _fenced_code(lines: Sequence[Line]) -> _Fenced:
    starts = [line[0][0] for line in lines if line]
    is_diff = all(start in ("+ ", "- ", "  ") or start.startswith("@ ") for start in starts)
    return _fenced(list(map(plain_text, lines)), "diff" * is_diff)


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _as_markdown(value: object) -> str:
    """Put a value on one line, and escape all that could start a link, tag, list or cell."""
    if isinstance(value, _Fenced):
        return value
    line = " ".join(printable(str(value)).split("\n")).strip()
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", re.sub(_MARKDOWN_SIGNS, r"\\\g<0>", line))


_FILTERS = {
    "lead": _lead,
    "rest": _rest,
    "prose": _prose,
    "passages": _passages,
    "fenced": _fenced,
    "fenced_code": _fenced_code,
    "trend": _trend,
}
