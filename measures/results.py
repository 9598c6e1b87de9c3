"""Getting a measure's result: from the cache while its files are unchanged, or else from DuckDB.

DuckDB runs in a process of its own. That holds any expression to the limits on time and memory,
and no command but that process ever imports it.

A measure that reads the clock is not cached, and one that hit a limit is kept for a minute.
Recording a week always counts anew.
"""

import hashlib
import io
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..host.cache import Cache, version_of
from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..models.choices import SHOWN_ROWS
from ..models.errors import explain
from ..models.measures import Measure
from ..models.series import RowSample, Series
from ..models.week import Week
from .job import (
    OUT_OF_MEMORY,
    OUT_OF_TIME,
    Job,
    Request,
    Response,
    Source,
    matching,
    state_of,
    states_of,
)

SECONDS = 15
_BYTES_IN_A_SECOND = 2_000_000  # which large files get on top of that
_MOST_SECONDS = 60
MEGABYTES = 800
_RETRY_SECONDS = 60


class _CachedResponse(NamedTuple):
    response: Response
    stopped_at: float = 0  # if the count hit a limit, which the next one may not


def series_of(
    workspace: Workspace, facts: Facts, measures: Iterable[Measure]
) -> dict[Measure, Series]:
    requests = {measure: request_for(measure) for measure in measures}
    responses = _responses(workspace, facts, requests.values())
    return {measure: responses[request].series for measure, request in requests.items()}


def rows_behind(
    workspace: Workspace,
    facts: Facts,
    measures: Mapping[str, Measure],
    week: Week,
    most: int = SHOWN_ROWS,
) -> dict[str, RowSample]:
    """The first rows that each of the measures counts in the week, by its name."""
    requests = {name: request_for(measure, str(week), most) for name, measure in measures.items()}
    responses = _responses(workspace, facts, requests.values())
    return {name: responses[request].sample for name, request in requests.items()}


def request_for(measure: Measure, week: str = "", most_rows: int = 0) -> Request:
    source = Source(measure.source, *(getattr(measure, key) for key in Source._fields[1:]))
    return Request(source, measure.of, measure.where, measure.aggregate, week, most_rows)


def _responses(
    workspace: Workspace, facts: Facts, requests: Iterable[Request]
) -> dict[Request, Response]:
    timezone = facts.policy.timezone
    store = Cache(facts.cache_folder, "measures", _cache_version())
    current_state = cache(partial(state_of, workspace.root))

    def name_of(request: Request) -> str:
        return hashlib.sha256(repr((request, timezone)).encode()).hexdigest()[:24]

    def is_current(kept: _CachedResponse) -> bool:
        if kept.stopped_at and not 0 <= time.time() - kept.stopped_at < _RETRY_SECONDS:
            return False
        return all(current_state(name) == state for name, state in kept.response.states.items())

    responses: dict[Request, Response] = {}
    unanswered: list[Request] = []
    for request in dict.fromkeys(requests):
        kept = store.load(name_of(request), _CachedResponse)
        if kept and is_current(kept):
            responses[request] = kept.response
        else:
            unanswered.append(request)
    for kept in _count_in_workers(workspace.root, timezone, unanswered) if unanswered else ():
        responses[kept.response.request] = kept.response
        if not kept.response.reads_clock:
            store.store(name_of(kept.response.request), kept)
    return responses


@cache
def _cache_version() -> str:
    return version_of(Path(__file__).parent.glob("*.py"), ["duckdb"])


def _count_in_workers(
    root: Path, timezone: str, requests: list[Request]
) -> Iterator[_CachedResponse]:
    """Count all the requests in one process. If it is stopped, each that is left gets its own."""
    states = states_of(root, {request.source.pattern for request in requests})
    responses, cause = _run_worker(root, timezone, requests)
    yield from map(_CachedResponse, responses)
    answered = {response.request for response in responses}
    for request in (request for request in requests if request not in answered):
        if len(requests) > 1:
            yield from _count_in_workers(root, timezone, [request])
        else:
            yield _CachedResponse(Response.failed(request, states, cause), time.time())


def _run_worker(root: Path, timezone: str, requests: list[Request]) -> tuple[list[Response], str]:
    """Run one process, and return its responses with the reason why it gave no more."""
    patterns = {request.source.pattern for request in requests}
    sizes = ((root / name).stat().st_size for one in patterns for name in matching(root, one))
    seconds = min(SECONDS + sum(sizes) // _BYTES_IN_A_SECOND, _MOST_SECONDS)
    too_slow = f"it was not counted within the limit of {seconds:g} seconds"
    try:
        with tempfile.TemporaryDirectory(prefix="retro-measures-") as scratch:
            done = subprocess.run(
                # -P, or a duckdb.py in the project would be what counts.
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(root)],
                input=pickle.dumps(Job(requests, timezone, scratch, seconds, MEGABYTES)),
                capture_output=True,
                timeout=2 * seconds,  # it stops itself sooner
                check=False,
            )
    except subprocess.TimeoutExpired:
        return [], too_slow
    except OSError as error:
        return [], f"the counting could not be started: {explain(error)}"
    responses: list[Response] = []
    written = io.BytesIO(done.stdout)
    with suppress(EOFError, pickle.UnpicklingError):  # the last one may be torn
        while True:
            responses.append(pickle.load(written))
    causes = {OUT_OF_TIME: too_slow, OUT_OF_MEMORY: f"it needs more than {MEGABYTES} MB of memory"}
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
    crash = f"the counting stopped with status {done.returncode}: {last_words}"
    return responses, causes.get(done.returncode, crash)
