"""A table with the columns that expressions use read as numbers, times or truth values.

SQL reads each cell that is plainly written. The first that is not stops the query. Then that
column's odd cells are read in Python, each distinct one once, and the query runs again with them.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..models.base import encoded
from ..models.measures import Measure
from .cells import (
    BLANKS,
    TimeReader,
    ambiguous_number,
    decimal_mark_of,
    looks_like_number,
    looks_like_time,
    read_number,
)
from .definitions import Unmeasurable
from .expressions import Plan, QueryFailed, Use, identifier, literal
from .tables import Table

CellKind = Literal["text", "blank", "DOUBLE", "TIMESTAMP", "BOOLEAN"]

TIME, CELLS = '"$time"', '"$cells"'
_LONGEST_SHOWN = 200
_ODD = "odd cell in reading "


class _Reading(NamedTuple):
    name: str
    text: str  # SQL
    kind: CellKind


def kinds_for(table: Table, plan: Plan) -> dict[str, CellKind]:
    """How to read each text column that the measure uses, judging by its first cells."""
    kinds: dict[str, CellKind] = {}
    for name, use in plan.uses.items():
        if (column := table.column(name)) and table.types[column] == "VARCHAR":
            kinds[column] = "text" if use == Use.TEXT else _kind_of(table.sample(column), use)
    return kinds


def _kind_of(sample: list[str], use: Use) -> CellKind:
    cells = Counter(cell for cell in sample if cell.lower() not in BLANKS)

    def mostly(fits: Callable[[str], bool]) -> bool:
        return 2 * sum(count for cell, count in cells.items() if fits(cell)) >= cells.total() > 0

    if mostly(lambda cell: cell.lower() in ("true", "false")):
        return "BOOLEAN"
    if mostly(looks_like_time):
        return "TIMESTAMP"
    if use == Use.COMPARED:
        return "text"
    if mostly(lambda cell: cell.lower() in ("yes", "no")):
        return "BOOLEAN"
    if sample and (not cells or mostly(looks_like_number)):
        return "DOUBLE"
    return "text" if cells else "blank"


class TypedView:
    def __init__(self, table: Table, plan: Plan, kinds: dict[str, CellKind]) -> None:
        self.table, self._kinds = table, kinds
        self._measure: Measure = plan.measure  # for its time, timeFormat and decimal
        self._time_fault = plan.time_fault
        self._marks: dict[str, str] = {}  # by column
        self._odd_cells: dict[_Reading, str] = {}  # the file that holds their values

    def select(self, query_over: Callable[[str], str]) -> list[tuple[Any, ...]]:
        """Run the query that is made from the view's own SQL."""
        while True:
            try:
                return self.table.select(lambda: query_over(self._sql()))
            except QueryFailed as failure:
                if (odd := re.search(rf"Error: {_ODD}(\d+)$", str(failure))) is None:
                    raise
                reading = self._readings()[int(odd[1])]
                if reading in self._odd_cells:
                    raise
                self._read_odd_cells(reading)

    def _readings(self) -> list[_Reading]:
        readings = [
            _Reading(column, f"raw.{identifier(column)}", kind)
            for column, kind in self._kinds.items()
        ]
        if time := self._measure.time:
            column = self.table.column(time)
            if self._time_fault and not column:
                raise self.table.no_column(time, self._time_fault if "(" in time else "")
            cell = f"raw.{identifier(column)}" if column else f"(\n{time}\n)"
            readings.append(_Reading(column or time, f"CAST({cell} AS VARCHAR)", "TIMESTAMP"))
        return readings

    def _sql(self) -> str:
        table, readings = self.table, self._readings()
        # In two steps, because DuckDB would compute a value anew each time that a CASE names it.
        plain = "".join(
            f', {self._plainly(reading)} AS "${number}", {reading.text} AS "$cell{number}"'
            for number, reading in enumerate(readings)
        )
        values = [self._value(number, reading) for number, reading in enumerate(readings)]
        typed = dict(zip(self._kinds, values, strict=False))
        raw = {column: f"raw.{identifier(column)}" for column in table.types}
        columns = [f"{value} AS {identifier(name)}" for name, value in (raw | typed).items()]
        shown = ", ".join(f"left({cell}::VARCHAR, {_LONGEST_SHOWN})" for cell in raw.values())
        time = "NULL::TIMESTAMP" if self._measure.is_stock else values[-1]
        joins = [
            f"LEFT JOIN read_json({literal(self._odd_cells[reading])}, format = 'nd',"
            f""" columns = {{'$cell': 'VARCHAR', '$value': '{reading.kind}'}}) AS odd{number}"""
            f""" ON odd{number}."$cell" = raw."$cell{number}\""""
            for number, reading in enumerate(readings)
            if reading in self._odd_cells
        ]
        # An empty row has no time, which counts as odd. So a tidy file is spared this filter.
        rows = table.real_rows if readings and readings[-1] in self._odd_cells else table.sql
        if self._measure.is_stock:
            rows = table.rows_without_totals
        return (
            f"SELECT {', '.join(columns)}, {time} AS {TIME}, [{shown}] AS {CELLS} "
            f"FROM (SELECT *{plain} FROM ({rows}) AS raw) AS raw {' '.join(joins)}"
        )

    def _value(self, number: int, reading: _Reading) -> str:
        plain, cell = f'raw."${number}"', f'raw."$cell{number}"'
        if reading.kind in ("text", "blank"):
            return f"nullif({plain}, '')" if reading.kind == "text" else "NULL"
        otherwise = f"error('{_ODD}{number}')"
        if reading in self._odd_cells:
            otherwise = f'odd{number}."$value"'
        elif number < len(self._kinds):
            otherwise = f"CASE WHEN trim({cell}) <> '' THEN {otherwise} END"
        is_read = _is_read(plain, reading.kind)
        return f"CASE WHEN {is_read} THEN {plain} ELSE ({otherwise})::{reading.kind} END"

    def _plainly(self, reading: _Reading) -> str:
        """SQL for the cell's value, if it is plainly written."""
        text = reading.text
        if reading.kind in ("text", "blank"):
            return f"nfc_normalize(trim({text}))"
        if reading.kind == "TIMESTAMP":
            return _plain_time(text, self._measure.time_format)
        if reading.kind == "BOOLEAN":
            return f"try_cast(trim({text}) AS BOOLEAN)"
        number = f"try_cast({text} AS DOUBLE)"
        if self._decimal_mark(reading) == ",":
            return f"CASE WHEN NOT contains({text}, '.') THEN {number} END"
        return number

    def _decimal_mark(self, reading: _Reading) -> str:
        if reading.name not in self._marks:
            sample = self.table.sample(reading.name)
            mark = self._measure.decimal or decimal_mark_of(set(sample))
            # Where semicolons part the cells, 1.234 is as likely to be a thousand and more.
            dotted = next((cell for cell in sample if "." in cell), None)
            if dotted and not mark and ";" in self.table.separators:
                raise ambiguous_number(dotted, reading.name)
            self._marks[reading.name] = mark
        return self._marks[reading.name]

    def _read_odd_cells(self, reading: _Reading) -> None:
        table, text = self.table, reading.text
        is_read = _is_read(self._plainly(reading), reading.kind)
        is_odd = f"trim({text}) <> '' AND ({is_read}) IS NOT TRUE"
        found = table.select(
            lambda: f"SELECT DISTINCT {text} FROM ({table.real_rows}) AS raw WHERE {is_odd}"
        )
        cells: list[str] = sorted(cell for (cell,) in found)
        read = self._reader(reading, cells)
        target = table.database.scratch_file()
        with target.open("wb") as file:
            for cell in cells:
                file.write(encoded({"$cell": cell, "$value": read(cell)}) + b"\n")
        self._odd_cells[reading] = str(target)

    def _reader(self, reading: _Reading, cells: list[str]) -> Callable[[str], object]:
        if reading.kind == "TIMESTAMP":
            zone = self.table.database.zone
            return TimeReader(reading.name, cells, zone, self._measure.time_format).read
        if reading.kind == "BOOLEAN":
            return lambda cell: _no_truth_value(cell, reading.name)
        mark = self._decimal_mark(reading)
        if not mark and decimal_mark_of(cells) == ".":  # a comma would undo what SQL has read
            mark = "."
        return lambda cell: read_number(cell, reading.name, mark)


def _is_read(plain: str, kind: CellKind) -> str:
    if kind == "TIMESTAMP":  # DuckDB takes 01-02-26 to be in the year 1
        return f"({plain}) BETWEEN TIMESTAMP '1970-01-01' AND TIMESTAMP '2200-01-01'"
    return f"isfinite({plain})" if kind == "DOUBLE" else f"({plain}) IS NOT NULL"


def _no_truth_value(cell: str, column: str) -> None:
    if cell.strip().lower() not in BLANKS:
        raise Unmeasurable(f'the column {column} holds "{cell[:40]}", which is not true or false')


def _plain_time(text: str, pattern: str) -> str:
    """ISO 8601 or epoch time, on the policy's clock. A zone's name is left to Python."""
    number, instant = f"try_cast({text} AS DOUBLE)", f"try_cast({text} AS TIMESTAMPTZ)"
    local = f"try_cast({text} AS TIMESTAMP)"
    epochs = " ".join(
        f"WHEN {number} BETWEEN 1e{9 + power} AND 4e{9 + power} "
        f"THEN to_timestamp({number} / 1e{power})::TIMESTAMP"
        for power in (0, 3, 6, 9)
    )
    cases = {
        f"suffix({text}, 'Z')": f"{instant}::TIMESTAMP",
        f"regexp_full_match({text}, '[0-9]+[-/][-/0-9]+[ T]?[:.0-9]*')": local,
        f"regexp_full_match({text}, '.*:[.0-9]+[-+][:0-9]+')": f"{instant}::TIMESTAMP",
    }
    if pattern:
        stated = f"try_strptime({text}, {literal(pattern)})::TIMESTAMP"
        cases = {f"year({stated}) >= 1970": stated} | cases
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in cases.items())
    return f"CASE {whens} {epochs} END"
