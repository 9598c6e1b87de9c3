"""The process that runs DuckDB. It reads a job, and prints a line for each answer."""

import hashlib
import os
import resource
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..models.base import decoded, encoded
from ..models.measures import RowSample, Series
from ..models.week import Week
from .definitions import Unmeasurable, files_inside, states_of
from .expressions import Database, Plan, plan_of
from .job import OUT_OF_MEMORY, OUT_OF_TIME, Answer, DataQuestion, Job
from .queries import count_all, first_rows
from .tables import Table

_ROOT = Path()  # the process works in the project's root
_hasher = ThreadPoolExecutor(1)


class _Task(NamedTuple):
    question: DataQuestion
    plan: Plan
    states: dict[str, str]
    own_files: list[str]
    other_files: list[str]  # which its subqueries name

    def answer(self, result: Series | RowSample) -> Answer:
        files = list(dict.fromkeys(self.own_files + self.other_files))
        answer = Answer(self.question, states=self.states, is_fleeting=self.plan.reads_clock)
        digest = "" if result.failure else _digest(files)
        if isinstance(result, Series):
            return replace(answer, series=replace(result, files=files, digest=digest))
        return replace(answer, sample=result._replace(digest=digest))


def answers(job: Job) -> Iterator[Answer]:
    database = Database(job.timezone, Path(job.scratch), job.megabytes // 2)
    by_table: dict[tuple[str, str], list[_Task]] = {}
    readable: set[str] = set()
    for question in job.questions:
        measure = question.measure
        states = states_of(_ROOT, [measure.source])
        try:
            plan = plan_of(database, measure)
            states |= states_of(_ROOT, plan.other_sources)
            others = {name: files_inside(_ROOT, name) for name in plan.other_sources}
            if not (own_files := files_inside(_ROOT, measure.source)):
                raise Unmeasurable(f"no file matches {measure.source}")
            # A queue may be empty, but a log with no byte in it is an export that failed.
            if measure.time and not any(Path(name).stat().st_size for name in own_files):
                raise Unmeasurable(f"{measure.source} is empty")
        except Unmeasurable as cause:
            yield Answer.failed(question, str(cause), states)
            continue
        for name in own_files:
            _file_digest(name)
        other_files = sorted({file for files in others.values() for file in files})
        readable.update(own_files, other_files, (name for name in others if others[name]))
        task = _Task(question, plan, states, own_files, other_files)
        by_table.setdefault((measure.source, measure.encoding), []).append(task)
    database.confine_to(readable)
    for tasks in by_table.values():
        yield from _answers_from_one_table(database, tasks)


def _answers_from_one_table(database: Database, tasks: list[_Task]) -> Iterator[Answer]:
    measure = tasks[0].question.measure
    wanted = {name for task in tasks for name in task.plan.names}
    try:
        table = Table(database, measure, tasks[0].own_files, wanted)
    except Unmeasurable as cause:
        yield from (Answer.failed(task.question, str(cause), task.states) for task in tasks)
        return
    counted = {task.question.measure: task for task in tasks if not task.question.week}
    for plan, series in count_all(table, [task.plan for task in counted.values()]):
        yield counted[plan.measure].answer(series)
    for task in (task for task in tasks if task.question.week):
        week, most = Week.parse(task.question.week), task.question.most_rows
        yield task.answer(first_rows(table, task.plan, week, most))


def _digest(files: list[str]) -> str:
    """SHA-256 of the one file, or else of the files' digests in order."""
    digests = [_file_digest(name).result() for name in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest() if digests[1:] else digests[0]


@cache
def _file_digest(name: str) -> Future[str]:
    """Begun early, since it can go on while the queries are made."""

    def digest() -> str:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return _hasher.submit(digest)


def _stop_at_limits(job: Job) -> None:
    """DuckDB's own limits miss some of its functions, and all that Python does."""
    units_in_megabyte = 1 << (20 if sys.platform == "darwin" else 10)

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_in_megabyte

    # Linux starts the peak at the parent's.
    deadline, most = time.monotonic() + job.seconds, peak() + job.megabytes
    while time.monotonic() < deadline and peak() < most:
        time.sleep(0.02)
    os._exit(OUT_OF_TIME if peak() < most else OUT_OF_MEMORY)


def main() -> None:
    job = decoded(sys.stdin.buffer.read(), Job)
    os.chdir(sys.argv[1])
    threading.Thread(target=_stop_at_limits, args=(job,), daemon=True).start()
    for answer in answers(job):
        sys.stdout.buffer.write(encoded(answer) + b"\n")
        sys.stdout.buffer.flush()
    os._exit(0)  # an orderly end takes longer than a small query


if __name__ == "__main__":
    main()
