"""Which runs wrote a result file."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from ..host.files import file_state
from .ledger import RUNS
from .local_runs import whole_commands
from .run_log import Run, RunRow, runs_in
from .workspace import Workspace

_MOST_WRITERS = 200  # of one file: the latest


class _Outline(Struct):
    """As much of a row as says where to look."""

    id: str = ""
    run: str = ""
    results: dict[str, str] = {}


class _Writers(Struct):
    file_state: list[int]
    offsets: dict[str, list[tuple[int, int]]]  # by file: of each run's start, and of its end


def writers_of(workspace: Workspace, paths: Collection[str]) -> dict[str, list[Run]]:
    """For each of the files that a run wrote, those runs in the order in which they ended."""
    if (state := file_state(RUNS.path(workspace))) is None or not paths:
        return {}
    offsets = _writers(workspace, state).offsets
    wanted = {path: offsets[path] for path in paths if path in offsets}
    rows: dict[int, RunRow] = {}
    with RUNS.path(workspace).open("rb") as file:
        for offset in {offset for pairs in wanted.values() for pair in pairs for offset in pair}:
            file.seek(offset)
            with suppress(ValueError):
                rows[offset] = RUNS.row_in(file.readline())
    commands = whole_commands(workspace, {row.id for row in rows.values()})
    writers: dict[str, list[Run]] = {}
    for path, pairs in wanted.items():
        for pair in pairs:
            runs = runs_in([rows[offset] for offset in pair if offset in rows], (), commands)
            writers.setdefault(path, []).extend(run for run in runs if path in run.results)
    return writers


@lru_cache(maxsize=1)  # an open UI asks for each measure
def _writers(workspace: Workspace, state: tuple[int, ...]) -> _Writers:
    cache = workspace.cache("run-writers", Path(__file__))
    writers = cache.load("writers", _Writers)
    if writers is None or writers.file_state != list(state):
        writers = _Writers(list(state), _scan(RUNS.path(workspace)))
        cache.store("writers", writers)
    return writers


def _scan(ledger: Path) -> dict[str, list[tuple[int, int]]]:
    decoder = msgspec.json.Decoder(_Outline)
    starts: dict[str, int] = {}  # of the runs that have not ended yet
    found: dict[str, deque[tuple[int, int]]] = {}
    offset = 0
    with ledger.open("rb") as file:
        for line in file:
            with suppress(ValueError, RecursionError):
                row = decoder.decode(line)
                if not row.run:
                    starts[row.id] = offset
                elif (start := starts.pop(row.run, None)) is not None:
                    for path in row.results:
                        found.setdefault(path, deque(maxlen=_MOST_WRITERS)).append((start, offset))
            offset += len(line)
    return {path: list(pairs) for path, pairs in found.items()}
