"""An in-memory DuckDB that can read the named files and nothing else."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from .data_files import Unmeasurable

_MOST_THREADS = 4  # each holds buffers of its own


class QueryFailed(Unmeasurable):
    """DuckDB's complaint, without the SQL that it quotes."""

    def __init__(self, error: Exception) -> None:
        super().__init__(str(error).partition("\n")[0][:300])


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, timezone: str, scratch: Path, megabytes: int) -> None:
        self.zone, self._scratch, self._numbers = ZoneInfo(timezone), scratch, itertools.count()
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_persistent_secrets": False,
                "python_enable_replacements": False,
                "memory_limit": f"{megabytes}MB",
                "temp_directory": "",  # it would spill into the project
                "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            }
        )
        self._connection.execute(f"SET TimeZone = {literal(timezone)}")
        self._connection.execute("SET enable_progress_bar = false")

    def confine_to(self, files: Iterable[str]) -> None:
        """For good: no later statement can undo it."""
        self._connection.execute(
            f"SET allowed_paths = {literals(files)};"
            f"SET allowed_directories = {literals([str(self._scratch)])};"
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def select(self, query: str) -> list[tuple[Any, ...]]:
        """Anything but one SELECT is refused, since COPY could write to a readable file."""
        try:
            statements = self._connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise Unmeasurable("only an expression is allowed, and no statement")
            return self._connection.execute(statements[0]).fetchall()
        except (duckdb.Error, UnicodeError) as error:
            raise QueryFailed(error) from None

    def scratch_file(self) -> Path:
        """A new name, for a file that queries may read."""
        return self._scratch / str(next(self._numbers))
