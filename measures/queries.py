"""Counting measures by week, finding what could change a figure, and listing the rows behind it."""

import json
import math
import re
from collections.abc import Iterator
from datetime import date
from itertools import product
from typing import NamedTuple

from ..models.series import Number, RowSample, Series, WeekTotals, plain_number
from ..models.week import Week
from .columns import Columns, fault_of, unit_of
from .currencies import currencies_of
from .database import QueryFailed, identifier, literal
from .expressions import ColumnUse, Need, Plan
from .job import Unmeasurable
from .tables import (
    DOUBT,
    FILE,
    LEFT_OUT,
    MONDAY,
    NUMBER,
    ROUNDED,
    SHOWN,
    TIME,
    TIME_FAULT,
    Table,
    is_rounded,
)

_LONGEST_SHOWN = 200
_NO_AGGREGATE = "`value` must sum up the rows, as count(*), sum(usd) and median(likes) do"

# By Monday. None stands for the rows that have no time, which in a stock are all.
_ByWeek = dict[date | None, WeekTotals]


def count_all(columns: Columns, plans: list[Plan]) -> Iterator[tuple[Plan, Series]]:
    """Count each plan by week. Those whose value is one aggregate share a pass over the table."""
    sharing = [plan for plan in plans if plan.value.takes_filter]
    try:
        shared = dict(zip(sharing, _count_together(columns, sharing), strict=True))
    except Unmeasurable:  # one measure's fault must not cost the others their figures
        shared = {}
    for plan in plans:
        try:
            yield plan, _count_series(columns, plan, shared.get(plan))
        except Unmeasurable as cause:
            yield plan, Series(failure=_explain_failure(cause, columns, plan))


def _count_series(columns: Columns, plan: Plan, counted: _ByWeek | None) -> Series:
    table = columns.table
    row_doubts = list(_row_doubts(columns, plan))
    nothing = _totals_of_no_rows(columns, plan)
    if counted is None:
        counted = _count_alone(columns, plan, nothing)
    doubts = _doubts_of_blanks(columns, plan, counted, nothing)
    for doubt in reversed(row_doubts):
        doubts |= _first_in_each_week(columns, plan, doubt)
    cut, cut_weeks = table.cut_weeks()
    doubts |= dict.fromkeys([None] if cut_weeks is None else cut_weeks, cut)
    if None in doubts:
        return Series(failure=doubts[None])
    if not plan.time.text:
        return Series(otherwise=counted.get(None, nothing))
    counted |= {monday: WeekTotals(doubt=doubt) for monday, doubt in doubts.items()}
    untimed = 0
    if None in counted:
        rows = f"{_data_rows(columns, plan)} WHERE {TIME} IS NULL AND {plan.of.sql}"
        ((untimed,),) = table.database.select(f"SELECT count(*) FROM {rows}")
    if untimed and not table.spans:
        raise Unmeasurable(f"no row of {table.source.pattern} has a time in {plan.time.text}")
    weeks = {str(Week(monday)): totals for monday, totals in counted.items() if monday}
    return Series(weeks, nothing, sorted(set(table.spans.values())), untimed, cut)


def _data_rows(columns: Columns, *plans: Plan, blanks_are_zero: bool = False) -> str:
    """SQL for the rows of data, as these measures read them."""
    view = columns.view({use for plan in plans for use in plan.uses}, blanks_are_zero)
    return f"(FROM {view} WHERE {LEFT_OUT} IS NULL)"


def _totals(plan: Plan, value: float | None, whole: float | None) -> WeekTotals:
    def number(total: float | None) -> Number | None:
        if total is None:
            return 0 if plan.value.is_additive else None
        # Rounded, or 0.1 + 0.2 - 0.3 would not be 0.
        return plain_number(round(total, 9)) if math.isfinite(total) else None

    if number(value) is None:
        return WeekTotals(doubt=f"no row gives {plan.request.value} a value")
    return WeekTotals(number(value), number(whole) if plan.has_whole else None)


def _totals_of_no_rows(columns: Columns, plan: Plan) -> WeekTotals:
    if plan.value.takes_filter:
        return _totals(plan, None, None)
    query = f"SELECT {plan.value.sql}::DOUBLE FROM (FROM {_data_rows(columns, plan)} LIMIT 0)"
    if len(found := columns.table.database.select(query)) != 1:
        raise Unmeasurable(_NO_AGGREGATE)
    return _totals(plan, found[0][0], found[0][0])


def _count_together(columns: Columns, plans: list[Plan]) -> list[_ByWeek]:
    def value(plan: Plan, condition: str) -> str:
        if condition == "true":
            return f"{plan.value.sql}::DOUBLE"
        if plan.request.value == "count(*)":  # far quicker than a FILTER
            return f"count(CASE WHEN {condition} THEN 1 END)"
        return f"({plan.value.sql[1:-1]} FILTER (WHERE {condition}))::DOUBLE"

    if not plans:
        return []
    values = "".join(
        f", {value(plan, plan.counts)}, {value(plan, plan.of.sql) if plan.has_whole else 'NULL'}"
        for plan in plans
    )
    query = f"SELECT {MONDAY}{values} FROM {_data_rows(columns, *plans)} GROUP BY 1"
    found = columns.table.database.select(query)
    return [
        {monday: _totals(plan, *row[2 * index : 2 * index + 2]) for monday, *row in found}
        for index, plan in enumerate(plans)
    ]


def _count_alone(
    columns: Columns, plan: Plan, nothing: WeekTotals, blanks_are_zero: bool = False
) -> _ByWeek:
    """Count one plan by week in passes of its own, as a value that takes no FILTER needs."""
    data = _data_rows(columns, plan, blanks_are_zero=blanks_are_zero)

    def by_week(value: str, condition: str) -> dict[date | None, float | None]:
        query = f"SELECT {MONDAY}, {value}::DOUBLE FROM {data} WHERE {condition} GROUP BY 1"
        return dict(columns.table.database.select(query))

    values = by_week(plan.value.sql, plan.counts)
    wholes = by_week(plan.value.sql, plan.of.sql) if plan.has_whole else {}
    return {
        monday: _totals(plan, values.get(monday, nothing.value), wholes.get(monday, nothing.of))
        for monday in by_week("NULL", "true")
    }


# What could change a figure, and so makes it unknown.


class _Doubt(NamedTuple):
    """A reason why some rows may make a figure wrong. Each field is SQL."""

    why: str  # NULL for a row that is not in doubt
    where: str  # whether the row could change the figure
    having: str = "true"  # whether its week's such rows do, taken together


def _row_doubts(columns: Columns, plan: Plan) -> Iterator[_Doubt]:
    """Each reason to doubt some of a plan's rows, the most useful to a reader first."""
    table = columns.table
    uses = sorted(plan.uses, key=lambda use: use.name)
    for column in sorted({use.column for use in uses}):
        for index in table.files_without(column, is_optional=column not in plan.value.columns):
            yield _Doubt(literal(str(table.no_column(index, column))), f"{FILE} = {index}")
    yield from _doubts_of_renamed_keys(table, plan)
    has_effect = plan.matters
    summed = plan.value.uses
    if summed and plan.value.takes_filter and all(use.need == Need.NUMBER for use in summed):
        filled = " OR ".join(f"{identifier(use.column)} IS NOT NULL" for use in summed)
        has_effect += f" AND ({filled})"
    if table.has_doubts:
        yield _Doubt(f"coalesce({DOUBT}, {TIME_FAULT})", has_effect)
    for use in uses:
        cell_table, is_read = columns.cell_table(use), _is_read(plan, use)
        if cell_table and cell_table.has_faults:
            yield _Doubt(fault_of(use), is_read)
        if cell_table and cell_table.has_units:
            cell, title = identifier(use.column), literal(table.title(use.column))
            why = 'the column {} holds "{}" among other units. Keep to one with `of`'
            has_unit = f"{is_read} AND {unit_of(use)} IS NOT NULL"
            are_mixed = f"count(DISTINCT {unit_of(use)}) > 1"
            yield _Doubt(f"format({literal(why)}, {title}, {cell})", has_unit, are_mixed)
    for column in sorted(plan.value.told_apart):
        why = literal(f"the column {table.title(column)} {ROUNDED}")
        yield _Doubt(why, f"{is_rounded(identifier(column))} AND {plan.matters}")
    yield from _doubts_of_currencies(table, plan, has_effect)


def _doubts_of_currencies(table: Table, plan: Plan, has_effect: str) -> Iterator[_Doubt]:
    present = {name: words for name, words in table.currency_columns.items() if table.has(name)}
    for summed in sorted(use.column for use in plan.value.uses if use.need == Need.NUMBER):
        currencies = set(currencies_of(table.title(summed), present))
        if not currencies.isdisjoint(plan.of.columns | plan.value.columns):
            continue
        for column in sorted(currencies):
            cell, title = identifier(column), table.title(column)
            why = f"the column {title} holds several currencies. Keep to one with `of`. "
            why += f"If {table.title(summed)} is in none of them, name {title} in `of`"
            is_code = f"NOT regexp_matches({cell}, '\\d')"  # and no rate of exchange
            yield _Doubt(
                literal(why), f"{has_effect} AND {is_code}", f"count(DISTINCT lower({cell})) > 1"
            )


def _doubts_of_renamed_keys(table: Table, plan: Plan) -> Iterator[_Doubt]:
    """A renamed key reads as a blank. Naming both keys settles it, as does asking for the one."""
    # Each part of the measure, with the rows on which its keys decide the figure.
    parts = (
        ("of", plan.of, "true"),
        ("where", plan.where, plan.of.sql),
        ("value", plan.value, plan.matters),
    )
    for (index, shapes), (part, expression, is_read) in product(enumerate(table.shapes), parts):
        for key in sorted(expression.columns):
            if re.search(rf'(?i)\b{re.escape(key)}"?\s+IS\s+NOT\s+NULL', plan.request.of):
                continue
            for rows, others in shapes.renamings(key):
                if expression.columns.isdisjoint(others):
                    why = f'the row has no key "{key}", which may have become "{others[0]}". '
                    why += f"If so, write coalesce({key}, {others[0]}) in `{part}`. "
                    why += f"If not, leave such rows out with `of: {key} IS NOT NULL`"
                    are_those = f"{NUMBER} BETWEEN {rows.first} AND {rows.last}"
                    yield _Doubt(literal(why), f"{FILE} = {index} AND {are_those} AND {is_read}")


def _is_read(plan: Plan, use: ColumnUse) -> str:
    """SQL for whether the figure depends on the row's cell."""
    if use in plan.of.uses:
        return "true"
    return plan.of.sql if use in plan.where.uses else plan.matters


def _first_in_each_week(columns: Columns, plan: Plan, doubt: _Doubt) -> dict[date | None, str]:
    """The first doubted row of each week. One with an unreadable time comes under None."""
    may_be_in_a_week = "true"
    if plan.time.text:
        may_be_in_a_week = f"({TIME} IS NOT NULL OR {TIME_FAULT} IS NOT NULL)"
    found = columns.table.database.select(
        f"SELECT {MONDAY}, min(({FILE}, {NUMBER}, {doubt.why})) FROM {_data_rows(columns, plan)} "
        f"WHERE {doubt.why} IS NOT NULL AND {may_be_in_a_week} AND {doubt.where} "
        f"GROUP BY 1 HAVING {doubt.having}"
    )
    place = columns.table.place
    return {monday: f"{place(file, row)}: {why}" for monday, (file, row, why) in found}


def _doubts_of_blanks(
    columns: Columns, plan: Plan, counted: _ByWeek, nothing: WeekTotals
) -> dict[date | None, str]:
    """The weeks whose figure would change if a blank that is compared or subtracted meant 0."""
    blanks: dict[date | None, str] = {}
    for use in sorted(filter(columns.may_be_zero, plan.uses), key=lambda use: use.name):
        title = columns.table.title(use.column)
        spelt = title if title.isidentifier() else identifier(title)
        why = f"the column {title} is blank. Write coalesce({spelt}, 0) if that means 0, "
        why += f"or else leave such rows out with `of: {spelt} IS NOT NULL`"
        is_blank = f"{identifier(use.name)} IS NULL"
        blanks |= _first_in_each_week(columns, plan, _Doubt(literal(why), is_blank))
    if not blanks:
        return {}
    as_zeros = _count_alone(columns, plan, nothing, blanks_are_zero=True)
    return {monday: why for monday, why in blanks.items() if as_zeros[monday] != counted[monday]}


def _explain_failure(cause: Unmeasurable, columns: Columns, plan: Plan) -> str:
    """Word a failure, and name the measure's key whose expression caused it."""
    if not isinstance(cause, QueryFailed):
        return str(cause)
    for key, condition in (("of", plan.of), ("where", plan.where)):
        try:
            view = columns.view(condition.uses)
            columns.table.database.select(f"SELECT count(*) FROM {view} WHERE {condition.sql}")
        except QueryFailed as failure:
            return str(failure.of_key(key))
    return str(cause.of_key("value"))


def first_rows(columns: Columns, plan: Plan, week: Week, most: int) -> RowSample:
    try:
        return _first_rows(columns, plan, week, most)
    except Unmeasurable as cause:
        return RowSample(failure=_explain_failure(cause, columns, plan))


def _first_rows(columns: Columns, plan: Plan, week: Week, most: int) -> RowSample:
    table, select = columns.table, columns.table.database.select
    for use in plan.uses:
        table.files_without(use.column, is_optional=True)  # raises if no file has it
    reason, is_elsewhere = f"coalesce({LEFT_OUT}, {DOUBT})", "false"
    if plan.time.text:
        untimed = f"CASE WHEN {TIME} IS NULL THEN coalesce({TIME_FAULT}, 'no time') END"
        is_elsewhere = f"{MONDAY} <> DATE '{week.monday}'"
        reason = f"coalesce({LEFT_OUT}, {untimed}, CASE WHEN NOT {is_elsewhere} THEN {DOUBT} END)"
    fate = (
        f"CASE WHEN {reason} IS NOT NULL THEN 'left out' WHEN {is_elsewhere} THEN 'elsewhere' "
        f"WHEN {plan.counts} THEN 'counted' ELSE 'not matching' END"
    )
    view = columns.view(plan.uses)
    counts: dict[str, int] = dict(select(f"SELECT {fate}, count(*) FROM {view} GROUP BY 1"))
    first = f"{FILE}, {NUMBER} LIMIT {most}"
    rows_counted = f"{view} WHERE {fate} = 'counted'"
    counted = select(f"SELECT {SHOWN} FROM {rows_counted} ORDER BY {TIME}, {first}")
    left_out = select(
        f"SELECT {FILE}, {NUMBER}, {reason} FROM {view} WHERE {reason} IS NOT NULL ORDER BY {first}"
    )
    rows: list[dict[str, object]] = [json.loads(cells) for (cells,) in counted]
    titles = list(dict.fromkeys(title for row in (table.files[0].titles, *rows) for title in row))
    return RowSample(
        titles,
        [[_cell_as_shown(row.get(title)) for title in titles] for row in rows],
        counts.get("counted", 0),
        counts.get("not matching", 0),
        counts.get("elsewhere", 0),
        counts.get("left out", 0),
        [(table.place(file, number), why) for file, number, why in left_out],
    )


def _cell_as_shown(cell: object) -> str | None:
    if cell in (None, ""):
        return None
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return text[:_LONGEST_SHOWN].encode(errors="replace").decode()
