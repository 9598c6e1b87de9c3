"""The result files that a run wrote: those that a rule or a measure reads."""

from collections.abc import Iterator
from contextlib import suppress

from ...host.file_stamps import stamp_of
from ...ledgers.ledger import RUNS
from ...ledgers.protocol_file import load_protocol
from ...ledgers.tokens import TOKEN_SHAPES
from ...ledgers.workspace import Workspace
from ...measures.data_files import matching
from ...measures.definitions import load_definitions
from ...models.errors import RetroError
from .result_rules import files_of

_MOST_RESULTS = 5000


def file_clock(workspace: Workspace) -> int:
    """When the latest start was recorded, by the file system's clock, which can lag behind ours."""
    return RUNS.path(workspace).stat().st_ctime_ns


def results_since(workspace: Workspace, clock: int) -> dict[str, str]:
    """Each result file that changed since then, with a stamp of its content."""
    results: dict[str, str] = {}
    for name in sorted({*_ruled_files(workspace), *_measured_files(workspace)}):
        path = workspace.root / name
        with suppress(OSError):
            is_written = path.stat().st_ctime_ns >= clock and len(results) < _MOST_RESULTS
            if is_written and name.isprintable() and not TOKEN_SHAPES.find(name):
                results[name] = stamp_of(path)
    return results


def _ruled_files(workspace: Workspace) -> Iterator[str]:
    with suppress(RetroError, OSError):  # a slip in the protocol must not cost a run its end
        for rule in load_protocol(workspace).rules:
            yield from files_of(rule, workspace.root)


def _measured_files(workspace: Workspace) -> Iterator[str]:
    for measure in load_definitions(workspace).measures.values():
        yield from matching(workspace.root, measure.source)
