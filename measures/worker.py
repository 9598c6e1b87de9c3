"""The process that runs DuckDB. It reads a job, and writes each response as soon as it has it."""

import hashlib
import os
import pickle
import resource
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..models.series import RowSample, Series
from ..models.week import Week
from .columns import Columns
from .database import Database
from .expressions import Plan, plan_of
from .job import OUT_OF_MEMORY, OUT_OF_TIME, Job, Response, Unmeasurable, files_inside, states_of
from .queries import count_all, first_rows
from .tables import Table, hints_of

_ROOT = Path()  # the process works in the project's root
_hasher = ThreadPoolExecutor(1)


class _Task(NamedTuple):
    plan: Plan
    states: dict[str, str]
    own_files: list[str]
    other_files: list[str]  # which its subqueries name

    def respond(self, result: Series | RowSample) -> Response:
        files = list(dict.fromkeys(self.own_files + self.other_files))
        reads_clock = any(expression.reads_clock for expression in self.plan.expressions)
        response = Response(self.plan.request, self.states, reads_clock=reads_clock)
        digest = "" if result.failure else _digest(files)
        if isinstance(result, Series):
            return response._replace(series=result._replace(files=files, digest=digest))
        return response._replace(sample=result._replace(digest=digest))


def responses(job: Job) -> Iterator[Response]:
    database = Database(job.timezone, Path(job.scratch), job.megabytes // 2)
    by_table: dict[object, list[_Task]] = {}
    readable: set[str] = set()
    for request in job.requests:
        pattern = request.source.pattern
        states = states_of(_ROOT, [pattern])
        try:
            plan = plan_of(database, request)
            sources = {source for expression in plan.expressions for source in expression.sources}
            states |= states_of(_ROOT, sources)
            others = {name: files_inside(_ROOT, name) for name in sources}
            if not (own_files := files_inside(_ROOT, pattern)):
                raise Unmeasurable(f"no file matches {pattern}")
        except Unmeasurable as cause:
            yield Response.failed(request, states, str(cause))
            continue
        for name in own_files:
            _file_digest(name)
        other_files = sorted({file for files in others.values() for file in files})
        readable.update(own_files, other_files, (name for name in others if others[name]))
        task = _Task(plan, states, own_files, other_files)
        by_table.setdefault((request.source, hints_of(plan)), []).append(task)
    database.confine_to(readable)
    for tasks in by_table.values():
        yield from _responses_from_one_table(database, {task.plan: task for task in tasks})
        database.drop_tables()


def _responses_from_one_table(database: Database, tasks: dict[Plan, _Task]) -> Iterator[Response]:
    try:
        columns = Columns(Table(database, list(tasks), next(iter(tasks.values())).own_files))
    except Unmeasurable as cause:
        for plan, task in tasks.items():
            yield Response.failed(plan.request, task.states, str(cause))
        return
    for plan, series in count_all(columns, [plan for plan in tasks if not plan.request.week]):
        yield tasks[plan].respond(series)
    for plan in (plan for plan in tasks if plan.request.week):
        week, most = Week.parse(plan.request.week), plan.request.most_rows
        yield tasks[plan].respond(first_rows(columns, plan, week, most))


def _digest(files: list[str]) -> str:
    """SHA-256 of the one file, or else of the files' digests in order."""
    digests = [_file_digest(name).result() for name in files]
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )


@cache
def _file_digest(name: str) -> Future[str]:
    """Start to hash a file, which goes on while the queries run."""

    def digest() -> str:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return _hasher.submit(digest)


def _stop_at_limits(job: Job) -> None:
    """End the process at its limits. DuckDB's own miss some functions, and all Python code."""
    units_in_megabyte = 1 << (20 if sys.platform == "darwin" else 10)

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_in_megabyte

    # Linux starts the peak at the parent's.
    deadline, most = time.monotonic() + job.seconds, peak() + job.megabytes
    while time.monotonic() < deadline and peak() < most:
        time.sleep(0.02)
    os._exit(OUT_OF_TIME if peak() < most else OUT_OF_MEMORY)


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    os.chdir(sys.argv[1])
    threading.Thread(target=_stop_at_limits, args=(job,), daemon=True).start()
    for response in responses(job):
        pickle.dump(response, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    os._exit(0)  # an orderly end takes longer than a small query


if __name__ == "__main__":
    main()
