"""Getting a measure's result: from the cache while its files are unchanged, or else from DuckDB.

DuckDB runs in a process of its own. That holds any expression to the limits on time and memory,
and no command but that process ever imports it.
"""

import hashlib
import io
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..host.cache import Cache, version_of
from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..models.errors import explain
from ..models.measures import Measure
from ..models.series import RowSample, Series
from ..models.week import Week
from .job import (
    OUT_OF_MEMORY,
    OUT_OF_TIME,
    Answer,
    Job,
    Question,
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


class _Kept(NamedTuple):
    answer: Answer
    stopped_at: float = 0  # if the count hit a limit, which the next one may not


def series_of(
    workspace: Workspace, facts: Facts, measures: Iterable[Measure]
) -> dict[Measure, Series]:
    questions = {measure: question_of(measure) for measure in measures}
    answers = _answers(workspace, facts, questions.values())
    return {measure: answers[question].series for measure, question in questions.items()}


def samples_of(
    workspace: Workspace, facts: Facts, measures: Iterable[Measure], week: Week, most: int
) -> dict[Measure, RowSample]:
    questions = {measure: question_of(measure, str(week), most) for measure in measures}
    answers = _answers(workspace, facts, questions.values())
    return {measure: answers[question].sample for measure, question in questions.items()}


def question_of(measure: Measure, week: str = "", most_rows: int = 0) -> Question:
    source = Source(measure.source, *(getattr(measure, key) for key in Source._fields[1:]))
    return Question(source, measure.of, measure.where, measure.aggregate, week, most_rows)


def _answers(
    workspace: Workspace, facts: Facts, questions: Iterable[Question]
) -> dict[Question, Answer]:
    timezone = facts.policy.timezone
    store = Cache(facts.cache_folder, "measures", _cache_version())
    current_state = cache(partial(state_of, workspace.root))

    def name_of(question: Question) -> str:
        return hashlib.sha256(repr((question, timezone)).encode()).hexdigest()[:24]

    def is_current(kept: _Kept) -> bool:
        if kept.stopped_at and not 0 <= time.time() - kept.stopped_at < _RETRY_SECONDS:
            return False
        return all(current_state(name) == state for name, state in kept.answer.states.items())

    answers: dict[Question, Answer] = {}
    unanswered: list[Question] = []
    for question in dict.fromkeys(questions):
        kept = store.load(name_of(question), _Kept)
        if kept and is_current(kept):
            answers[question] = kept.answer
        else:
            unanswered.append(question)
    for kept in _ask(workspace.root, timezone, unanswered) if unanswered else ():
        answers[kept.answer.question] = kept.answer
        if not kept.answer.reads_clock:
            store.store(name_of(kept.answer.question), kept)
    return answers


@cache
def _cache_version() -> str:
    return version_of(Path(__file__).parent.glob("*.py"), ["duckdb"])


def _ask(root: Path, timezone: str, questions: list[Question]) -> Iterator[_Kept]:
    """One process for all. If that is stopped, each that is left gets its own."""
    states = states_of(root, {question.source.pattern for question in questions})
    answers, cause = _run_worker(root, timezone, questions)
    yield from map(_Kept, answers)
    answered = {answer.question for answer in answers}
    for question in (question for question in questions if question not in answered):
        if len(questions) > 1:
            yield from _ask(root, timezone, [question])
        else:
            yield _Kept(Answer.failed(question, states, cause), time.time())


def _run_worker(root: Path, timezone: str, questions: list[Question]) -> tuple[list[Answer], str]:
    """The answers that it gave, and why it gave no more."""
    patterns = {question.source.pattern for question in questions}
    sizes = ((root / name).stat().st_size for one in patterns for name in matching(root, one))
    seconds = min(SECONDS + sum(sizes) // _BYTES_IN_A_SECOND, _MOST_SECONDS)
    too_slow = f"it was not counted within the limit of {seconds:g} seconds"
    try:
        with tempfile.TemporaryDirectory(prefix="retro-measures-") as scratch:
            done = subprocess.run(
                # -P, or a duckdb.py in the project would be what counts.
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(root)],
                input=pickle.dumps(Job(questions, timezone, scratch, seconds, MEGABYTES)),
                capture_output=True,
                timeout=2 * seconds,  # it stops itself sooner
                check=False,
            )
    except subprocess.TimeoutExpired:
        return [], too_slow
    except OSError as error:
        return [], f"the counting could not be started: {explain(error)}"
    answers: list[Answer] = []
    written = io.BytesIO(done.stdout)
    with suppress(EOFError, pickle.UnpicklingError):  # the last one may be torn
        while True:
            answers.append(pickle.load(written))
    causes = {OUT_OF_TIME: too_slow, OUT_OF_MEMORY: f"it needs more than {MEGABYTES} MB of memory"}
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
    crash = f"the counting stopped with status {done.returncode}: {last_words}"
    return answers, causes.get(done.returncode, crash)
