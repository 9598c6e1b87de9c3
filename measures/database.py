"""An in-memory DuckDB that can read the named files and nothing else."""

import csv
import itertools
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from .job import Unmeasurable

_MOST_THREADS = 4  # each holds buffers of its own

# DuckDB's complaints speak of SQL that we wrote. These follow the name of the measure's key.
_CAUSES = {
    r'Function with name "?(\w+)"? does not exist': r"calls \1, which is no function",
    r'Referenced (?:column|table) "(.+?)" (?:was )?not found': r'names "\1", which is no column',
    r"GROUP BY clause|cannot contain window": "must sum up the rows, as count(*) and sum(usd) do",
    r"cannot contain aggregates|aggregate function calls cannot": "must speak of one row",
    r"(?:argument types|function call) ['\"](\w+)\(": r"gives \1 the wrong kind of value",
    r"^Conversion|Cannot (?:compare|mix)|argument types": "mixes texts, numbers or times",
    r"^Permission|No files found|Table with name": "names a file that is not in the project",
    r"^Out of Memory": "needs more memory than a measure may have",
    r"format specifier|parse string": "has a time format that does not fit",
    r"": "cannot be computed. Check its functions, and that each text stands in single quotes",
}


class QueryFailed(Unmeasurable):
    def __init__(self, error: Exception) -> None:
        said = str(error).partition("\n")[0]
        found = (re.search(pattern, said) for pattern in _CAUSES)
        match = next(filter(None, found))
        self.cause = match.expand(_CAUSES[match.re.pattern])
        super().__init__(f"the measure {self.cause}")

    def of_key(self, key: str) -> Unmeasurable:
        return Unmeasurable(f"`{key}` {self.cause}")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, timezone: str, scratch: Path, megabytes: int) -> None:
        self.zone, self._scratch, self._numbers = ZoneInfo(timezone), scratch, itertools.count()
        self._tables: list[str] = []
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_persistent_secrets": False,
                "python_enable_replacements": False,
                "memory_limit": f"{megabytes}MB",
                "temp_directory": str(scratch / "spilt"),
                "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            }
        )
        self._connection.execute(f"SET TimeZone = {literal(timezone)}")
        self._connection.execute("SET enable_progress_bar = false")

    def confine_to(self, files: Iterable[str]) -> None:
        """Let DuckDB read these files alone. No later statement can undo it."""
        self._connection.execute(
            f"SET allowed_paths = {literals(files)};"
            f"SET allowed_directories = {literals([str(self._scratch)])};"
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def select(self, statement: str) -> list[tuple[Any, ...]]:
        """Run a statement. It may hold a measure's text only as DuckDB wrote it from its tree."""
        try:
            return self._connection.execute(statement).fetchall()
        except (duckdb.Error, UnicodeError) as error:
            raise QueryFailed(error) from None

    def stored(self, query: str) -> str:
        """The name of a new table that holds the query's rows."""
        name = identifier(f"$table {next(self._numbers)}")
        self.select(f"CREATE TEMP TABLE {name} AS {query}")
        self._tables.append(name)
        return name

    def drop_tables(self) -> None:
        while self._tables:
            self.select(f"DROP TABLE {self._tables.pop()}")

    def written(self, columns: Mapping[str, str], rows: Iterable[Iterable[object]]) -> str:
        """SQL for a table of these rows, in which an empty text is NULL."""
        path = self._scratch / str(next(self._numbers))
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
        return self.csv_table(str(path), columns)

    @staticmethod
    def csv_table(
        path: str, columns: Mapping[str, str], separator: str = ",", has_header: bool = False
    ) -> str:
        types = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in columns.items())
        return (
            f"read_csv({literal(path)}, auto_detect = false, header = {has_header}, "
            f"delim = {literal(separator)}, quote = '\"', escape = '\"', "
            f"hive_partitioning = false, buffer_size = 8388608, columns = {{{types}}})"
        )

    def unglobbed(self, name: str) -> str:
        """A path to the file that DuckDB takes for no glob, as it would `sales[1].csv`."""
        if re.search(r"[*?[]|^~", name):
            return str(shutil.copyfile(name, self._scratch / str(next(self._numbers))))
        return name
