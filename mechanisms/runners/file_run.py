"""Running test files, and what a file's run says about a case."""

import math
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, TypeVar

from ...host.files import read_if_present
from ...host.process import ProcessResult
from ...host.throwaway import NoThrowaway, Throwaway
from ...models.policy import Policy
from ...models.text import without_colours
from ..reading.code.outline import TestCase
from ..reading.project_tree import ProjectTree
from .discovery import is_only_guessed
from .javascript_runners import NODE
from .launch import TestLaunch, launch_for, missing_program
from .masked_output import masked_output
from .printed_titles import owners_of
from .runner import Runner, RunnerReport, Target, TestResult, folders_above, with_path

T = TypeVar("T")
CaseOutcome = Literal["passed", "failed", "broken", "skipped", "unknown"]

# Python finds the package's own code first, as it does the root's.
_IN_FOLDER = (
    'cd "./$0" || exit 127; PYTHONPATH="$PWD:$PWD/src${PYTHONPATH:+:$PYTHONPATH}" exec "$@"'
)
_NO_MODULE = re.compile(r"\S*python\S*: No module named (\S+)\s*")
PORT_IN_USE = re.compile(r"EADDRINUSE|[Aa]ddress (?:already )?in use")
# As when `cy` or Django's settings are not there, since another runner would have set them up.
_LACKS_ITS_RUNNER = re.compile(r"ReferenceError: \w+ is not defined|ImproperlyConfigured")
_NO_REPORT = RunnerReport()
_KEPT_OUTPUT, _LINES_SHOWN = 200_000, 12
# Files. More would show no progress, and might outlast the time limit.
_FEWEST_IN_A_BATCH, _MOST_IN_A_BATCH = 3, 50


class OwnedResult(NamedTuple):
    result: TestResult
    owners: Sequence[TestCase]  # more than one if the report does not tell them apart


@dataclass(frozen=True)
class FileRun:
    """The outcome of running one test file."""

    runner: Runner | None  # None: it is judged by its exit status
    status: int | None
    output: str
    trouble: str = ""  # why it says nothing about any case
    report: RunnerReport = _NO_REPORT
    owned: Sequence[OwnedResult] = ()
    is_guess: bool = False  # something failed, and nothing says that this runner is the file's
    folders: Sequence[Path] = ()  # the file's and those above it, where it may find an env file
    has_started: bool = True  # False if its runner is not installed

    def outcome(self, cases: Sequence[TestCase]) -> CaseOutcome:
        if self.trouble:
            return "unknown"
        if self.report.load_error:
            return "broken"
        if self.runner is None:
            return "failed" if self.status else "passed"
        outcomes = {result.outcome for result in self._results_of(cases)}
        if "failed" in outcomes:
            return "failed"
        if self._has_namesake(cases):
            return "unknown"
        if "passed" in outcomes:
            return "passed"
        return "skipped" if outcomes else "unknown"

    def doubt_about(self, cases: Sequence[TestCase]) -> str:
        """Why the cases' failure may come of the choice of runner. Empty if it does not."""
        if not (self.runner and self.is_guess):
            return ""
        if not (self.report.load_error or _LACKS_ITS_RUNNER.search(self._said_of(cases))):
            return ""
        fault = "its file does not load" if self.report.load_error else "it is not set up"
        return (
            f"{fault} under {self.runner.name}, which is only a guess at its runner. "
            "Name the command in the policy's testCommands"
        )

    @property
    def may_lean_on_others(self) -> bool:
        """Whether something failed as it does for want of what other test files load."""
        return bool(self.runner and re.search(self.runner.leans_on_others, self._failures))

    @property
    def found_a_port_in_use(self) -> bool:
        return bool(self.status and PORT_IN_USE.search(f"{self._failures}\n{self.output}"))

    @property
    def _failures(self) -> str:
        said = (self.report.load_error, *(result.failure for result in self.report.results))
        return "\n".join(said)

    def _results_of(self, cases: Sequence[TestCase]) -> list[TestResult]:
        """The results that can belong to no other case. A whole file has them all."""
        if any(not case.names for case in cases):
            return list(self.report.results)
        return [
            result
            for result, owners in self._possible_results(cases)
            if all(map(cases.__contains__, owners))
        ]

    def _has_namesake(self, cases: Sequence[TestCase]) -> bool:
        """Whether a result may belong to one of these cases, and as well to another."""
        possible = self._possible_results(cases)
        return any(owner not in cases for _, owners in possible for owner in owners)

    def _possible_results(self, cases: Sequence[TestCase]) -> Iterator[OwnedResult]:
        """The results that may belong to one of these cases, in the order of the report."""
        indexes = {index for case in cases for index in self._by_line.get(case.line, ())}
        found = (self.owned[index] for index in sorted(indexes))
        return (one for one in found if any(owner in cases for owner in one.owners))

    @cached_property
    def _by_line(self) -> dict[int, list[int]]:
        """The indexes of each case's results, so that a long file is not searched for each."""
        by_line: dict[int, list[int]] = {}
        for index, (_, owners) in enumerate(self.owned):
            for owner in owners:
                by_line.setdefault(owner.line, []).append(index)
        return by_line

    def failure_of(self, cases: Sequence[TestCase]) -> str:
        """All that the runner said of their failures, else why the file would not load."""
        return without_colours(self._said_of(cases) or self.report.load_error or self.output)

    def _said_of(self, cases: Sequence[TestCase]) -> str:
        return "\n".join(result.failure for result in self._results_of(cases) if result.failure)

    def output_about(self, cases: Sequence[TestCase]) -> str:
        """The few lines of its output that are most likely to say what went wrong, masked."""
        lines = masked_output(self.failure_of(cases), self.folders).strip().split("\n")
        said = self._said_of(cases)
        titles = [case.names[-1] for case in cases if case.names and not said]
        about_it = (n for n, line in enumerate(lines) if any(title in line for title in titles))
        errors = (n for n, line in enumerate(lines) if re.search(r"Error\b|^error\b", line))
        first = next(about_it, None) or next(errors, len(lines))
        first = max(min(first - 2, len(lines) - _LINES_SHOWN), 0)
        return "\n".join(line[:300] for line in lines[first : first + _LINES_SHOWN])

    def why(self, cases: Sequence[TestCase]) -> str:
        """Why the cases did not pass. It quotes no output, since it is stored."""
        if self.trouble:
            return self.trouble
        if self.runner is None:
            return f"it exits with {self.status}"
        if self.outcome(cases) == "unknown" and self._has_namesake(cases):
            return f"{self.runner.name}'s report does not tell it from a case of the same name"
        return {
            "failed": f"{self.runner.name} reports that it fails",
            "broken": "its file does not load",
            "skipped": f"{self.runner.name} skipped it",
        }.get(self.outcome(cases), f"{self.runner.name} ran no such case (status {self.status})")


def batches_of(paths: Sequence[str], policy: Policy, tree: ProjectTree) -> Iterator[list[str]]:
    """The files, in groups that one start of their runner can take."""
    groups: dict[object, list[str]] = {}
    namesakes = Counter[str]()  # reports tell files apart by their names alone
    for path in paths:
        launch, place = launch_for(path, policy, tree), PurePosixPath(path)
        scope = launch and launch.batches
        namesakes[place.stem] += 1
        key = launch, namesakes[place.stem], scope == "folder" and place.parent
        groups.setdefault(key if scope else path, []).append(path)
    for group in groups.values():
        for_each_core = min(os.cpu_count() or 1, len(group) // _FEWEST_IN_A_BATCH)
        count = max(math.ceil(len(group) / _MOST_IN_A_BATCH), for_each_core)
        yield from (group[first::count] for first in range(count))


def run_files(
    paths: Sequence[str],
    policy: Policy,
    tree: ProjectTree,
    stage: Throwaway,
    seconds: float,
    stop: threading.Event,
) -> dict[str, FileRun]:
    """Run one file, or one of `batches_of`. In a batch, trust only passes and skips."""
    if (launch := launch_for(paths[0], policy, tree)) is None:
        trouble = "the policy has no testCommand"
        if policy.test_command:
            trouble = "no runner for such a file is set up in its package. Name one in testCommands"
        return dict.fromkeys(paths, FileRun(None, None, "", trouble))
    runner, batch = launch.runner, paths if len(paths) > 1 else ()

    def start(with_others: bool, is_alone: bool = False) -> dict[str, FileRun]:
        folder = stage.new_folder()
        target = Target(tree, paths[0], launch.package, folder / "report", batch, with_others)
        if runner:
            command = runner.command(launch.words, target)
        else:
            command = with_path(launch.words, target.inside)
        if launch.package != ".":
            command = ["sh", "-c", _IN_FOLDER, launch.package, *command]
        with stage.turn(is_alone):
            run = stage.run(command, folder, seconds, stop)
        runs = {path: _file_run(run, launch, target._replace(path=path)) for path in paths}
        # Another of our runs may have had the port.
        if not (is_alone or batch or stage.has_own_ports) and runs[paths[0]].found_a_port_in_use:
            return start(with_others, is_alone=True)
        return runs

    runs = start(with_others=False)
    if not batch and runs[paths[0]].may_lean_on_others:
        runs = start(with_others=True)
    return {
        path: replace(run, folders=[tree.root / folder for folder in folders_above(path)])
        for path, run in runs.items()
    }


@contextmanager
def in_parallel(jobs: Iterable[Callable[[], T]], stop: threading.Event) -> Generator[Iterator[T]]:
    """Start the jobs, one on each core, and give their results in the order in which they end."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            running = [pool.submit(job) for job in jobs]
            yield (finished.result() for finished in as_completed(running))
        except NoThrowaway:  # its callers go on, and would take `stop` for the user's cancel
            pool.shutdown(cancel_futures=True)
            raise
        except BaseException:
            stop.set()  # or leaving the pool would wait for every test
            raise


def _file_run(run: ProcessResult, launch: TestLaunch, target: Target) -> FileRun:
    runner, tree, path = launch.runner, target.tree, target.path
    if run.status is None:
        return FileRun(runner, None, "", run.output)
    output = run.output[-_KEPT_OUTPUT:]
    if run.status in (126, 127) or _NO_MODULE.fullmatch(output):
        trouble = _why_not_started(launch, run, tree)
        return FileRun(runner, run.status, output, trouble, has_started=False)
    if runner is None:
        return FileRun(None, run.status, output)
    report = runner.report(run, read_if_present(target.report) or b"", target)
    if report.trouble:
        return FileRun(runner, run.status, output, f"{runner.name} {report.trouble}", report)
    if not report.results:
        for pattern, cause in runner.set_up_faults.items():
            if re.search(pattern, report.load_error or output) and not report.lacks_own_file:
                return FileRun(runner, run.status, output, f"{runner.name} {cause}", report)
        is_script = not any(case.names for case in tree.cases(path))
        if runner is NODE and is_script and run.status in (0, 1):
            return FileRun(None, run.status, output)  # a plain script of assertions
        if run.status and not report.load_error and (missing := missing_program(launch, tree)):
            return FileRun(runner, run.status, output, f"{missing} is not installed")
    owners = owners_of([(result.names, result.line) for result in report.results], tree.cases(path))
    owned = list(map(OwnedResult, report.results, owners))
    may_be_guess = bool(run.status) and not launch.is_declared
    is_guess = may_be_guess and is_only_guessed(runner, launch.package, path, tree)
    return FileRun(runner, run.status, output, "", report, owned, is_guess)


def _why_not_started(launch: TestLaunch, run: ProcessResult, tree: ProjectTree) -> str:
    module = _NO_MODULE.fullmatch(run.output)
    missing = module[1] if module else missing_program(launch, tree)
    cause = f"{missing} is not installed" if missing else f"status {run.status}"
    return f"{launch} could not start: {cause}"
