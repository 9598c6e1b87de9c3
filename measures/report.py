"""Figures, expectations and quotas, written out. Nothing here reads the data."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from ..ledgers.facts import Facts
from ..models.draft import Item, Try
from ..models.lines import Line, Span, Tone, labelled, line_of, spaced
from ..models.measured import Judgement, Measured, NamedFigure, QuotaProgress
from ..models.measures import Figure, spelt
from ..models.paths import ItemPath
from ..models.series import Number, RowSample
from ..models.text import comparable, counted, one_line
from ..models.week import Week
from .measuring import named_figures, quota_progress, quotas_in
from .stated_numbers import is_stated_by
from .week_figures import WeekFigures

_BARS = "▁▂▃▄▅▆▇█"
_WIDEST_CELL = 40
_MOST_NUMBERS = 4
# A promise that was missed is past mending, so none of these is red.
_MARKS: dict[str, tuple[str, Tone]] = {
    "met": ("✓", "good"),
    "missed": ("✗", "warn"),
    "open": ("…", "accent"),
    "short": ("✗", "warn"),
    "unknown": ("?", "warn"),
    "unmeasured": ("·", "muted"),
}
_NOTHING: Span = ("", "")


def sparkline(history: Sequence[Number | None]) -> str:
    known = [value for value in history if value is not None]
    lowest = min([0, *known])
    spread = max([0, *known]) - lowest or 1

    def bar(value: Number | None) -> str:
        if value is None:
            return "·"
        return _BARS[round((value - lowest) / spread * (len(_BARS) - 1))]

    return "".join(map(bar, history))


def figure_lines(name: str, figure: Figure) -> Iterator[Line]:
    """A figure, the weeks that lead up to it, and how it is counted."""
    definition = figure.definition
    amount: Span = (str(figure), "warn" if figure.value is None else "strong")
    label: Span = (one_line(definition.label) if definition else "", "")
    yield [(one_line(name), "accent"), *spaced(amount, label)]
    if figure.history:
        values = "  ".join("-" if value is None else spelt(value) for value in figure.history)
        title = f"  last {len(figure.history)} weeks  "
        yield [(title, "muted"), (sparkline(figure.history), "accent"), (f"  {values}", "")]
    elif definition and definition.is_stock:
        yield line_of("  a stock: it has no weeks", "muted")
    if definition:
        yield line_of(f"  {one_line(definition.formula)}", "muted")
    yield from (line_of(f"  {line}", "warn") for line in figure.detail.splitlines())


def sample_lines(sample: RowSample, recorded: Figure | None = None) -> Iterator[Line]:
    """The rows behind a figure. Given the one that a row stored, it says if the data moved on."""
    if sample.failure:
        yield line_of(f"  no rows: {one_line(sample.failure)}", "warn")
        return
    if recorded and recorded.digest != sample.digest:
        yield line_of("  the data has changed since; these are today's rows of that week", "warn")
    if not sample.rows:
        yield line_of("  no row counts", "muted")
        return
    table = [[one_line(cell or "") for cell in row] for row in (sample.columns, *sample.rows)]
    columns = zip(*table, strict=True)
    widths = [min(max(map(cell_len, column)), _WIDEST_CELL) for column in columns]
    for number, row in enumerate(table):
        cells = "  ".join(map(_fit_to_width, row, widths))
        yield line_of(f"  {cells.rstrip()}", "" if number else "muted")
    if sample.total > len(sample.rows):
        yield line_of(f"  and {sample.total - len(sample.rows):,} more", "muted")


def account_lines(sample: RowSample) -> Iterator[Line]:
    """What became of every row, with the reason for each that was left out."""
    fates = {
        "counted": sample.total,
        "not matching": sample.not_matching,
        "in other weeks": sample.in_other_weeks,
        "left out": sample.left_out,
    }
    if parts := [f"{count:,} {fate}" for fate, count in fates.items() if count]:
        yield line_of(f"  {counted(sum(fates.values()), 'row')}: {', '.join(parts)}", "muted")
    for place, reason in sample.reasons:
        yield line_of(f"    {one_line(f'{place}  {reason}')}", "muted")
    if sample.left_out > len(sample.reasons):
        yield line_of(f"    and {sample.left_out - len(sample.reasons):,} more", "muted")


def _fit_to_width(cell: str, width: int) -> str:
    if cell_len(cell) <= width:
        return set_cell_size(cell, width)
    return set_cell_size(cell, width - 1) + "…"


def draft_item_lines(data: WeekFigures, path: ItemPath, item: Item) -> Iterator[Line]:
    """The figures that an item of a draft cites or expects."""
    if item.measure:
        yield from _live_figure_lines(data.measured, item.measure, data.figures.get(path))
    if expectation := data.expecting.get(path):
        yield labelled("Expects ", f"{expectation.bounds} in each later week. This week:")
        name = expectation.measure
        yield from _live_figure_lines(data.measured, name, data.current(name))


def _live_figure_lines(measured: Measured, name: str, figure: Figure | None) -> Iterator[Line]:
    if figure is None:
        state: Span = ("no such measure", "bad")
        if not measured.is_missing(name):
            state = ("checking…", "muted")
        yield [(one_line(name), "accent"), *spaced(state)]
        return
    yield from figure_lines(name, figure)
    if figure.value is not None and name in measured.samples:
        yield from sample_lines(measured.samples[name], figure)


def recorded_item_lines(item: Item) -> Iterator[Line]:
    """The figures that an item of a recorded week cites or expects, from its row alone."""
    if item.figure:
        yield from figure_lines(item.measure, item.figure)
    if isinstance(item, Try) and item.expectation:
        expectation = item.expectation
        yield labelled("Expects ", one_line(f"{expectation.measure} {expectation.bounds}"))
        if item.definition:
            yield line_of(f"  {one_line(item.definition.formula)}", "muted")


def figure_mark(item: Item, figure: Figure | None) -> Span:
    """A few words to stand beside an item. `figure` is the live one, or the stored one."""
    if figure is None:
        return _NOTHING
    if figure.value is None:
        return "? figure unknown", "warn"
    if is_stated_by(item, figure):
        return f"✓ measured {figure}", "good"
    return f"✗ measured {figure}", "bad"


def own_numbers_mark(numbers: Sequence[str]) -> Span:
    if not numbers:
        return _NOTHING
    named = ", ".join(numbers[:_MOST_NUMBERS]) + ("…" if len(numbers) > _MOST_NUMBERS else "")
    return f"agent's own figure{'s' if len(numbers) > 1 else ''}: {named}", "warn"


def judgement_line(judgement: Judgement, suggests: bool = True) -> Line:
    mark, tone = _MARKS[judgement.outcome]
    grade = judgement.suggested_grade if suggests else None
    remarks: list[Span] = [(one_line(judgement.detail), "warn")]
    remarks.append((f"suggested: {grade}" if grade else "", "accent"))
    summary = one_line(judgement.summary)
    return [(f"{mark} {judgement.outcome}: ", tone), (summary, ""), *spaced(*remarks)]


def judgement_mark(judgements: Sequence[Judgement]) -> Span:
    """The worst of a prior Try's results, to stand beside its grade."""
    if not judgements:
        return _NOTHING
    worst_first = ("missed", "unknown", "open", "met")
    worst = min(judgements, key=lambda judgement: worst_first.index(judgement.outcome))
    mark, tone = _MARKS[worst.outcome]
    if worst.value is None:
        return f"{mark} {worst.outcome}", tone
    return f"{mark} {worst.outcome} ({worst.amount})", tone


def promise_lines(judgements: Sequence[Judgement], suggests: bool = True) -> Iterator[Line]:
    """Each earlier Try that a week judged, older ones too, with its result."""
    for judgement in judgements:
        promise = judgement.promise
        yield labelled(one_line(f"{promise.week} {promise.medium}") + "  ", one_line(promise.text))
        yield [("  ", ""), *judgement_line(judgement, suggests)]


def measure_offers(measured: Measured, week: Week, query: str = "") -> list[tuple[str, Line]]:
    """For a look-up: each measure that matches what was typed, and its line."""
    from rapidfuzz import fuzz  # only the app's look-up needs it

    def score(named: NamedFigure) -> float:
        return fuzz.partial_ratio(comparable(query), comparable(f"{named.name} {named.label}"))

    offered = named_figures(measured, week)
    if query.strip():
        offered = sorted(
            (named for named in offered if score(named) >= 70), key=score, reverse=True
        )
    return [(named.name, _offer_line(named)) for named in offered]


def _offer_line(named: NamedFigure) -> Line:
    figure = named.figure
    amount: Span = (str(figure), "warn" if figure.value is None else "strong")
    trend: Span = (sparkline(figure.history), "accent")
    return [(one_line(named.name), ""), *spaced(amount, trend, (one_line(named.label), "muted"))]


def _quota_mark(progress: QuotaProgress) -> tuple[str, Tone]:
    """A quota has not fallen short before its week is over."""
    return _MARKS["open" if progress.state == "short" and not progress.is_over else progress.state]


def quota_line(progress: QuotaProgress) -> Line:
    mark, tone = _quota_mark(progress)
    terms = "  ".join(filter(None, (progress.medium, progress.measure)))
    remarks = spaced((terms, "muted"), (one_line(progress.detail), "warn"))
    return [(f"{mark} {one_line(progress.name)}: {progress.amount}", tone), *remarks]


def quota_lines(facts: Facts, week: Week, medium: str) -> Iterator[Line]:
    """A medium's quotas in the week, then in the next, which its Try items cite.

    The number leads, as a pane cuts the line short. The facts must hold a survey.
    """
    quotas = (*quotas_in(facts, week), *quotas_in(facts, week + 1))
    for quota in (quota for quota in quotas if quota.medium in ("", medium)):
        progress = quota_progress(quota, facts.measured, facts)
        mark, tone = _quota_mark(progress)
        when = "" if progress.week == str(week) else " next week"
        amount = f"{progress.amount}{when}"
        if progress.state == "unmeasured":
            amount = f"{progress.target}{when}, not measured"
        yield [(f"{mark} {amount}: ", tone), (one_line(progress.name), "muted")]


def files_read(measured: Measured, name: str) -> Sequence[str]:
    """The files that a measure was counted from, from the project's root."""
    definition = measured.definitions.measures.get(name)
    series = measured.series.get(definition) if definition else None
    return series.files if series else ()
