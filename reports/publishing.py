"""The report: every week once, in the terminal, as Markdown or as one HTML file."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ..gates.week.counting import recorded_counters
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..mechanisms.audit import AuditEntry
from ..models.draft import SECTIONS, Item, Try
from ..models.paths import ItemPath
from ..models.text import counted, printable
from .audit_report import survival_span
from .check_report import counter_span
from .lines import Line, line_of, spaced
from .rewrite_report import change_lines, differences
from .stats import COUNTED, MOST_CITED, Stats, WeekCounts, stats_lines
from .week_report import item_evidence, item_fields, provenance, row_status, week_lines

_CHART_WIDTH, _CHART_HEIGHT = 300, 120


class Superseded(Struct, frozen=True):
    heading: str
    changes: list[Line]


def superseded_rows(row: WeekRow, facts: Facts) -> Iterator[Superseded]:
    """Each earlier row of the week, under the reason for which it was replaced."""
    for old, new in reversed(facts.weeks.rewrites(row.week)):
        fate = (
            f"superseded: {new.reason or 'no reason given'}"
            if new.replaces(old)
            else f"forked with {new.short_id}"
        )
        changes = differences(old.draft, new.draft)
        heading = f"{provenance(old)}, {fate} ({counted(len(changes), 'difference')})"
        yield Superseded(heading, list(change_lines(changes, new.requirements(facts.policy))))


def report_lines(stats: Stats, facts: Facts) -> Iterator[Line]:
    yield from stats_lines(stats)
    for counts in reversed(stats.weeks):
        yield from (line_of(""), line_of("─" * 72, "muted"), *week_lines(counts.row, facts))
        yield from (
            line_of(f"▸ {earlier.heading}", "muted")
            for earlier in superseded_rows(counts.row, facts)
        )


class ItemView(Struct, frozen=True):
    text: str
    fields: list[Line]
    evidence: list[Line]


class Chart(Struct, frozen=True):
    title: str
    top: int
    bars: list[tuple[float, float, float, str]]  # x, width, height, and what it says
    floor: str  # an SVG path


def render(format: str, stats: Stats, facts: Facts, title: str) -> Iterator[str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("retrogate.reports"),
        autoescape=format == "html",
        # Whatever a template prints is made harmless here, so that no template can forget to.
        finalize=_as_markdown if format == "md" else _as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    by_week: dict[object, list[AuditEntry]] = {}
    for entry in stats.audited:
        by_week.setdefault(entry.week, []).append(entry)
    return environment.get_template(f"report.{format}.jinja").generate(
        title=title,
        made=f"{facts.local_now:%Y-%m-%d %H:%M %Z}",
        stats=stats,
        measures=COUNTED,
        most_cited=stats.citations[:MOST_CITED],
        charts=[_chart(name, stats.weeks) for name in COUNTED if stats.weeks],
        weeks=(
            _week_view(counts.row, facts, by_week.get(counts.row.week, []))
            for counts in reversed(stats.weeks)
        ),
    )


def _week_view(row: WeekRow, facts: Facts, audited: list[AuditEntry]) -> dict[str, object]:
    requirements, counters_of = row.requirements(facts.policy), recorded_counters(row, facts.policy)
    today = {entry.path: entry for entry in audited}

    def view(path: ItemPath, item: Item) -> ItemView:
        evidence = [item_evidence(item)] if isinstance(item, Try) else []
        if entry := today.get(path):
            fate = spaced(survival_span(entry), (entry.detail, "muted"))
            evidence.append([("today:", "muted"), *fate])
        return ItemView(item.text or "(no text)", list(item_fields(item)), evidence)

    media = [
        {
            "label": requirements.label(name),
            "counters": spaced(
                *map(counter_span, counters_of[name].values()),
                (f"{counters_of[name]['newTry'].proved} proved", "muted"),
            )
            if row.has_floors
            else [],
            "summary": medium.summary_ja,
            "sections": [
                (
                    SECTIONS[section],
                    [
                        view(ItemPath(name, section, index), item)
                        for index, item in enumerate(items)
                    ],
                )
                for section, items in medium.sections.items()
                if items
            ],
        }
        for name, medium in row.body.media.items()
    ]
    earlier = list(superseded_rows(row, facts))
    return {
        "row": row,
        "standing": row_status(row, facts),
        "provenance": provenance(row),
        "media": media,
        "superseded": earlier,
    }


def _chart(name: str, weeks: list[WeekCounts]) -> Chart:
    """Weeks stand where they fall in time, so a gap in the ledger is a gap in the chart."""
    top = max(
        max(counts.have[name], counts.floor[name] if counts.floor else 0, 1) for counts in weeks
    )
    first = weeks[0].row.week.monday
    step = _CHART_WIDTH / ((weeks[-1].row.week.monday - first).days // 7 + 1)
    bars: list[tuple[float, float, float, str]] = []
    floor: list[str] = []
    for counts in weeks:
        x, have = step * ((counts.row.week.monday - first).days // 7), counts.have[name]
        against = f"floor {counts.floor[name]}" if counts.floor else "no floor"
        bars.append(
            (
                x + step * 0.15,
                step * 0.7,
                _CHART_HEIGHT * have / top,
                f"{counts.row.week}: {have}, {against}",
            )
        )
        if counts.floor:
            floor.append(
                f"M{x:.2f} {_CHART_HEIGHT * (1 - counts.floor[name] / top):.2f}h{step:.2f}"
            )
    return Chart(COUNTED[name], top, bars, "".join(floor))


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+=]|:(?=//|\w+:)|(?<=www)\.")


def _as_markdown(value: object) -> str:
    """On one line, with no sign that could start a link, a tag, a list or a table cell."""
    text = _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(printable(str(value)).split("\n")).strip())
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)
