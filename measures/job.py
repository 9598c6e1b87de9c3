"""What is sent to the process that runs DuckDB, what comes back, and which files it may read.

That process loads neither pydantic nor the ledgers, which would double the time of its start.
"""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..host.files import file_state
from ..models.series import RowSample, Series

OUT_OF_TIME, OUT_OF_MEMORY = 3, 4  # its exit statuses
MOST_FILES = 5000


class Unmeasurable(Exception):
    """Why a figure is unknown. The message names the place and the cause."""


class Source(NamedTuple):
    """The keys of a measure that say where its rows are, and how their cells are read."""

    pattern: str
    rows: str
    key: str
    encoding: str
    decimal: str
    time: str
    time_format: str
    timezone: str


class Request(NamedTuple):
    """A measure's series or, given a week, the rows behind that week's figure."""

    source: Source
    of: str
    where: str
    value: str
    week: str = ""
    most_rows: int = 0


class Job(NamedTuple):
    requests: list[Request]
    timezone: str
    scratch: str
    seconds: float
    megabytes: int


class Response(NamedTuple):
    request: Request
    states: dict[str, str]  # of each file or glob, before it was read
    series: Series = Series()
    sample: RowSample = RowSample()
    reads_clock: bool = False

    @classmethod
    def failed(cls, request: Request, states: dict[str, str], cause: str) -> "Response":
        return cls(request, states, Series(failure=cause), RowSample(failure=cause))


def matching(root: Path, pattern: str) -> list[str]:
    """The files that fit a glob, sorted. A pattern that is a file's name means that file."""
    try:
        if (root / pattern).is_file():
            return [pattern]
        names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 - skips dot files
    except (OSError, ValueError):
        return []
    # Excel keeps a lock file named ~$NAME beside a workbook that is open.
    return sorted(name for name in names if (root / name).is_file() and "/~$" not in f"/{name}")


def files_inside(root: Path, pattern: str) -> list[str]:
    """The files that fit a glob. Raises if they are too many, or one lies outside the project."""
    names = matching(root, pattern)
    if len(names) > MOST_FILES:
        raise Unmeasurable(f"{pattern} matches more than {MOST_FILES:,} files")
    real_root = root.resolve()
    for name in names:
        if not (root / name).resolve().is_relative_to(real_root):
            raise Unmeasurable(f"{name} lies outside the project")
    return names


def state_of(root: Path, pattern: str) -> str:
    """A text that changes whenever a matching file does, or one comes or goes."""
    names = matching(root, pattern)
    names += matching(root, f"{pattern}-wal")  # where SQLite keeps its latest rows
    return repr([(name, file_state(root / name)) for name in names])


def states_of(root: Path, patterns: Iterable[str]) -> dict[str, str]:
    return {pattern: state_of(root, pattern) for pattern in patterns}
