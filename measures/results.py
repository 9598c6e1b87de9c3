"""Getting a measure's result: from the cache while its files are unchanged, or else from DuckDB.

DuckDB runs in a process of its own. That holds any expression to the limits on time and memory,
and no command but that process ever imports it.
"""

import hashlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..host.cache import Cache, version_of
from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..models.base import decoded, encoded
from ..models.errors import explain
from ..models.measures import Measure, RowSample, Series
from ..models.week import Week
from .definitions import state_of, states_of
from .job import OUT_OF_MEMORY, OUT_OF_TIME, Answer, DataQuestion, Job

SECONDS = 15
MEGABYTES = 800
_FLEETING_SECONDS = 60


class _Kept(NamedTuple):
    answer: Answer
    at: float


def series_of(
    workspace: Workspace, facts: Facts, measures: Iterable[Measure]
) -> dict[Measure, Series]:
    answers = _answers(workspace, facts, map(DataQuestion, measures))
    return {answer.question.measure: answer.series for answer in answers}


def samples_of(
    workspace: Workspace, facts: Facts, measures: Iterable[Measure], week: Week, most: int
) -> dict[Measure, RowSample]:
    questions = (DataQuestion(measure, str(week), most) for measure in measures)
    answers = _answers(workspace, facts, questions)
    return {answer.question.measure: answer.sample for answer in answers}


def _answers(workspace: Workspace, facts: Facts, questions: Iterable[DataQuestion]) -> list[Answer]:
    timezone = facts.policy.timezone
    store = Cache(facts.cache_folder, "measures", _cache_version())
    current_state = cache(partial(state_of, workspace.root))

    def name_of(question: DataQuestion) -> str:
        return hashlib.sha256(repr((question, timezone)).encode()).hexdigest()[:24]

    def is_current(kept: _Kept) -> bool:
        if kept.answer.is_fleeting and not 0 <= time.time() - kept.at < _FLEETING_SECONDS:
            return False
        return all(current_state(name) == state for name, state in kept.answer.states.items())

    answers: list[Answer] = []
    unanswered: list[DataQuestion] = []
    for question in dict.fromkeys(questions):
        kept = store.load(name_of(question), _Kept)
        if kept and is_current(kept):
            answers.append(kept.answer)
        else:
            unanswered.append(question)
    if not unanswered:
        return answers
    for answer in _ask(workspace.root, timezone, unanswered):
        store.store(name_of(answer.question), _Kept(answer, time.time()))
        answers.append(answer)
    return answers


@cache
def _cache_version() -> str:
    return version_of(Path(__file__).parent.glob("*.py"), ["duckdb"])


def _ask(root: Path, timezone: str, questions: list[DataQuestion]) -> list[Answer]:
    """One process for all. If that is stopped, each that is left gets its own."""
    states = states_of(root, {question.measure.source for question in questions})
    answers, cause = _run_worker(root, timezone, questions)
    answered = {answer.question for answer in answers}
    for question in (question for question in questions if question not in answered):
        if len(questions) > 1:
            answers += _ask(root, timezone, [question])
        else:
            answers.append(replace(Answer.failed(question, cause, states), is_fleeting=True))
    return answers


def _run_worker(
    root: Path, timezone: str, questions: list[DataQuestion]
) -> tuple[list[Answer], str]:
    """The answers that it gave, and why it gave no more."""
    too_slow = f"it was not counted within the limit of {SECONDS:g} seconds"
    try:
        with tempfile.TemporaryDirectory(prefix="retro-measures-") as scratch:
            done = subprocess.run(
                # -P, or a duckdb.py in the project would be what counts.
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(root)],
                input=encoded(Job(questions, timezone, scratch, SECONDS, MEGABYTES)),
                capture_output=True,
                timeout=2 * SECONDS,  # it stops itself sooner
                check=False,
            )
    except subprocess.TimeoutExpired:
        return [], too_slow
    except OSError as error:
        return [], f"DuckDB could not be started: {explain(error)}"
    answers: list[Answer] = []
    for line in done.stdout.splitlines():
        with suppress(ValueError):  # the last line may be torn
            answers.append(decoded(line, Answer))
    causes = {OUT_OF_TIME: too_slow, OUT_OF_MEMORY: f"it needs more than {MEGABYTES} MB of memory"}
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
    crash = f"DuckDB stopped with status {done.returncode}: {last_words}"
    return answers, causes.get(done.returncode, crash)
