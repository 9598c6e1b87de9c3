"""The queries that count a measure by week, and that list the rows behind a figure."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from ..models.measures import Measure, Number, RowSample, Series, WeekTotals, plain_number
from ..models.week import Week
from .definitions import Unmeasurable
from .expressions import Plan
from .tables import Table
from .typed_view import CELLS, TIME, CellKind, TypedView, kinds_for

_MONDAY = f"date_trunc('week', {TIME})::DATE"

_ALL = "true"
_NO_AGGREGATE = "`value` must sum up the rows, as count(*), sum(usd) and median(likes) do"


class _Group(NamedTuple):
    """A measure's result in one week's rows, or in those with no time."""

    value: float | None
    rows: int
    whole: float | None
    rows_of_whole: int


def count_all(table: Table, plans: list[Plan]) -> Iterator[tuple[Plan, Series]]:
    """Measures that read the table alike share one pass over it."""
    passes: list[tuple[list[Plan], dict[str, CellKind]]] = []
    for plan in plans:
        try:
            kinds = kinds_for(table, plan)
        except Unmeasurable as cause:
            yield plan, Series(failure=str(cause))
            continue
        for sharing, their_kinds in passes:
            if _can_share(plan, sharing[0]) and their_kinds | kinds == kinds | their_kinds:
                sharing.append(plan)
                their_kinds.update(kinds)
                break
        else:
            passes.append(([plan], kinds))
    for sharing, kinds in passes:
        try:
            view = TypedView(table, sharing[0], kinds)
            counted = _count(view, sharing)
            ends = f"SELECT min({TIME})::DATE, max({TIME})::DATE"
            spans = view.select(
                lambda data, ends=ends: f"{ends} FROM ({data}) HAVING count({TIME}) > 0"
            )
            counted = [replace(series, spans=spans) for series in counted]
        except Unmeasurable as cause:
            if len(sharing) == 1:
                yield sharing[0], Series(failure=_explained(cause, table))
            else:  # one measure's fault must not cost the others their figures
                yield from (found for plan in sharing for found in count_all(table, [plan]))
        else:
            yield from zip(sharing, counted, strict=True)


def _can_share(plan: Plan, other: Plan) -> bool:
    def reading(measure: Measure) -> tuple[str, ...]:
        return measure.time, measure.time_format, measure.decimal

    are_simple = plan.takes_filter and other.takes_filter
    return are_simple and reading(plan.measure) == reading(other.measure)


def _count(view: TypedView, plans: list[Plan]) -> list[Series]:
    if not plans[0].takes_filter:
        return [_count_alone(view, plans[0])]
    totals = ", ".join(total for plan in plans for total in _filtered_totals(plan))
    found = view.select(lambda data: f"SELECT {_MONDAY}, {totals} FROM ({data}) GROUP BY 1")
    width = len(_Group._fields)
    return [
        _series(plan, {monday: _Group(*row[start : start + width]) for monday, *row in found})
        for plan, start in zip(plans, range(0, width * len(plans), width), strict=True)
    ]


def _filtered_totals(plan: Plan) -> list[str]:
    """SQL for each field of a `_Group`."""
    measure = plan.measure

    def rows(condition: str) -> str:
        # Far quicker than a FILTER.
        return "count(*)" if condition == _ALL else f"count(CASE WHEN {condition} THEN 1 END)"

    def value(condition: str) -> str:
        if measure.aggregate == "count(*)":
            return rows(condition)
        only = "" if condition == _ALL else f"FILTER (WHERE {condition})"
        return f"({measure.aggregate}\n{only})::DOUBLE"

    counts, is_of_whole = _counts(measure), _is_of_whole(measure)
    whole = value(is_of_whole) if _has_whole(plan) else "NULL"
    return [value(counts), rows(counts), whole, rows(is_of_whole)]


def _count_alone(view: TypedView, plan: Plan) -> Series:
    """For a value of any form, which a FILTER cannot follow."""
    measure = plan.measure
    value = f"(\n{measure.aggregate}\n)::DOUBLE"
    of_nothing = view.select(lambda data: f"SELECT {value} FROM (FROM ({data}) LIMIT 0)")
    if len(of_nothing) != 1:
        raise Unmeasurable(_NO_AGGREGATE)

    def by_week(value: str, condition: str) -> dict[date | None, tuple[float | None, int]]:
        rest = f"WHERE {condition} GROUP BY 1"
        found = view.select(
            lambda data: f"SELECT {_MONDAY}, {value}, count(*) FROM ({data}) {rest}"
        )
        return {monday: (total, rows) for monday, total, rows in found}

    nothing = (of_nothing[0][0], 0)
    parts = by_week(value, _counts(measure))
    wholes = by_week(value, _is_of_whole(measure)) if measure.where else parts
    weeks = by_week("NULL", _ALL) if measure.of else wholes
    groups = {
        monday: _Group(*parts.get(monday, nothing), *wholes.get(monday, nothing))
        for monday in weeks
    }
    return _series(plan, groups, of_nothing[0][0])


def _has_whole(plan: Plan) -> bool:
    return plan.is_additive and bool(plan.measure.where)


def _series(
    plan: Plan, groups: dict[date | None, _Group], of_nothing: float | None = None
) -> Series:
    def number(total: float | None) -> Number | None:
        if total is None:
            return 0 if plan.is_additive else None
        return plain_number(total) if math.isfinite(total) else None

    def totals(group: _Group) -> WeekTotals:
        whole = number(group.whole) if _has_whole(plan) else None
        if (value := number(group.value)) is None:
            return WeekTotals(doubt=f"no row gives {plan.measure.aggregate} a value")
        return WeekTotals(value, whole)

    nothing = _Group(of_nothing, 0, of_nothing, 0)
    untimed = groups.get(None, nothing)
    if plan.measure.is_stock:
        return Series(otherwise=totals(untimed))
    weeks = {str(Week(monday)): totals(group) for monday, group in groups.items() if monday}
    if groups and not weeks:
        return Series(
            failure=f"no row of {plan.measure.source} has a usable time in {plan.measure.time}. "
            'Say how it is written, as in `timeFormat: "%d/%m/%Y %H:%M"`'
        )
    return Series(weeks, totals(nothing), (), untimed.rows_of_whole)


def first_rows(table: Table, plan: Plan, week: Week, most: int) -> RowSample:
    measure = plan.measure
    rest = f"WHERE {_counts(measure)}"
    if not measure.is_stock:
        rest += f" AND {_MONDAY} = DATE '{week.monday}'"
    order = "" if measure.is_stock else f"ORDER BY {TIME}, {CELLS}"
    try:
        view = TypedView(table, plan, kinds_for(table, plan))
        rows = view.select(lambda data: f"SELECT {CELLS} FROM ({data}) {rest} {order} LIMIT {most}")
        total = len(rows)
        if total == most:
            ((total,),) = view.select(lambda data: f"SELECT count(*) FROM ({data}) {rest}")
    except Unmeasurable as cause:
        return RowSample(failure=_explained(cause, table))
    return RowSample(list(table.types), [cells for (cells,) in rows], total)


def _is_of_whole(measure: Measure) -> str:
    return f"(\n{measure.of}\n)" if measure.of else _ALL


def _counts(measure: Measure) -> str:
    of = _is_of_whole(measure)
    return f"({of} AND (\n{measure.where}\n))" if measure.where else of


def _explained(cause: Unmeasurable, table: Table) -> str:
    if missing := re.search(r'Referenced (?:column|table) "(.+?)" (?:was )?not found', str(cause)):
        return str(table.no_column(missing[1], "In SQL a text stands in single quotes"))
    if re.search("must appear in the GROUP BY clause|cannot contain window", str(cause)):
        return _NO_AGGREGATE
    return str(cause)
