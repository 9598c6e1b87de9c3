"""A table's columns as its measures need them: as texts, numbers, times or truth values.

Each distinct cell is read once, and the rows are joined to the result.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from .cells import (
    BLANKS,
    MISSING,
    CellReading,
    is_blank,
    is_spelt_as_time,
    read_numbers,
    read_truths,
    spelt_number,
)
from .database import identifier, literal, literals
from .expressions import ColumnUse, Need
from .tables import TIME, TIME_FAULT, Table

_FIRST_CELLS = 200


class CellTable(NamedTuple):
    """A table with each distinct cell of a column, and its value, unit and fault."""

    name: str
    has_faults: bool = True
    has_units: bool = False  # more than one


def fault_of(use: ColumnUse) -> str:
    """The name of the view's column that says why a row's cell cannot be read."""
    return identifier(f"fault {use.name}")


def unit_of(use: ColumnUse) -> str:
    return identifier(f"unit {use.name}")


class Columns:
    def __init__(self, table: Table) -> None:
        self.table, self._database = table, table.database
        self._kinds: dict[ColumnUse, Need | None] = {}
        self._cell_tables: dict[tuple[str, Need | None], CellTable] = {}

    def view(self, uses: Collection[ColumnUse], blanks_are_zero: bool = False) -> str:
        """SQL for all the table's rows, with a column for each use."""
        columns, joins = ["raw.*"], dict[str, str]()
        for use in sorted(uses, key=lambda use: use.name):
            value = self._as_text(use)
            if cell_table := self.cell_table(use):
                joins[cell_table.name] = f"raw.{identifier(use.column)} = {cell_table.name}.cell"
                columns.append(f"{cell_table.name}.fault AS {fault_of(use)}")
                columns.append(f"{cell_table.name}.unit AS {unit_of(use)}")
                value = f"{cell_table.name}.value"
                if self.kind(use) == Need.TRUTH:
                    value = f"coalesce({value}, false)"
                elif blanks_are_zero and self.may_be_zero(use):
                    value = f"coalesce({value}, 0)"
            columns.append(f"{value} AS {identifier(use.name)}")
        joined = "".join(f" LEFT JOIN {name} ON {on}" for name, on in joins.items())
        return f"(SELECT {', '.join(columns)} FROM {self.table.rows} AS raw{joined})"

    def may_be_zero(self, use: ColumnUse) -> bool:
        return use.may_be_zero and self.kind(use) == Need.NUMBER

    def _as_text(self, use: ColumnUse) -> str:
        cell = f"raw.{identifier(use.column)}"
        if use.column in self.table.nested and use.need != Need.PRESENCE:
            ((shape,),) = self._database.select(
                f"SELECT json_group_structure(try_cast({cell} AS JSON)) FROM {self.table.rows} raw"
            )
            return f"from_json({cell}, {literal(shape)})"
        if use.need == Need.PRESENCE:
            return f"CASE WHEN lower({cell}) NOT IN {literals(MISSING)} THEN {cell} END"
        if use.need == Need.TEXT:
            return f"coalesce({cell}, '')"
        return cell if self.kind(use) else "NULL"

    def kind(self, use: ColumnUse) -> Need | None:
        """What the column is read as, or None if all its cells are blank."""
        if use not in self._kinds:
            self._kinds[use] = self._kind_of(use)
        return self._kinds[use]

    def _kind_of(self, use: ColumnUse) -> Need | None:
        if use.column in self.table.nested:
            return Need.TEXT
        if use.need not in (Need.VALUE, Need.ALIKE):
            return use.need
        cell = identifier(use.column)
        found = self._database.select(
            f"SELECT {cell} FROM {self.table.rows} "
            f"WHERE lower({cell}) NOT IN {literals(BLANKS)} LIMIT {_FIRST_CELLS}"
        )
        if not found:
            return None
        enough = any if use.need == Need.VALUE else all
        tests: dict[Need, Callable[[str], object]] = {
            Need.TIME: is_spelt_as_time,
            Need.NUMBER: spelt_number if use.need == Need.VALUE else _is_quantity,
            Need.TRUTH: _is_truth_word,
        }
        fitting = (kind for kind, fits in tests.items() if enough(fits(cell) for (cell,) in found))
        return next(fitting, Need.TEXT)

    def cell_table(self, use: ColumnUse) -> CellTable | None:
        """The table of the column's read cells, or None for a text, which needs no reading."""
        column, kind = use.column, self.kind(use)
        if kind not in (Need.TIME, Need.NUMBER, Need.TRUTH):
            return None
        if (column, kind) not in self._cell_tables:
            self._cell_tables[column, kind] = self._read(column, kind)
        return self._cell_tables[column, kind]

    def _read(self, column: str, kind: Need) -> CellTable:
        distinct = f"SELECT DISTINCT {identifier(column)} AS cell FROM {self.table.rows}"
        if kind == Need.TIME:
            times = self.table.read_times(distinct, "cell", [column])
            columns = f"cell, {TIME} AS value, NULL AS unit, {TIME_FAULT} AS fault"
            return CellTable(self._database.stored(f"SELECT {columns} FROM {times}"))
        cells: list[str] = [cell for (cell,) in self._database.select(distinct) if cell]
        if kind == Need.TRUTH:
            return self._store_readings(column, "BOOLEAN", read_truths(cells))
        if all(_is_truth_word(cell) or is_blank(cell) for cell in cells):  # as in sum(refunded)
            truths = (read for read in read_truths(cells) if read.value is not None)
            ones = (CellReading(read.cell, 1 if read.value else 0) for read in truths)
            return self._store_readings(column, "DOUBLE", ones)
        decimal, has_floats = self.table.source.decimal, column in self.table.floats
        return self._store_readings(
            column, "DOUBLE", read_numbers(cells, column, decimal, has_floats)
        )

    def _store_readings(
        self, column: str, sql_type: str, reads: Iterable[CellReading]
    ) -> CellTable:
        title, reads = self.table.title(column), list(reads)
        written = self._database.written(
            {"cell": "VARCHAR", "value": sql_type, "unit": "VARCHAR", "fault": "VARCHAR"},
            ((read.cell, read.value, read.unit, read.complaint(title)) for read in reads),
        )
        units = {read.unit for read in reads} - {""}
        has_faults = any(read.fault for read in reads)
        return CellTable(self._database.stored(f"FROM {written}"), has_faults, len(units) > 1)


def _is_truth_word(cell: str) -> bool:
    return cell.lower() in ("true", "false", "yes", "no")


def _is_quantity(cell: str) -> bool:
    """Whether the cell is a number, and no code such as 007 or a long id."""
    return spelt_number(cell) is not None and not re.fullmatch(r"0\d+|\d{16,}", cell)
