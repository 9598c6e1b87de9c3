"""One run of one test file, and what it says about a case."""

import re
import threading
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ...host.files import read_if_present
from ...host.throwaway import Throwaway
from ...shell.command import Words
from ..code.outline import TestCase
from ..project_tree import ProjectTree
from . import runner_of
from .javascript_runners import NODE
from .runner import Runner, RunnerReport, TestResult, with_path

CaseOutcome = Literal["passed", "failed", "broken", "skipped", "unknown"]

_NOT_STARTED = re.compile(r"\S*python\S*: No module named \S+\s*")
# What a runner fills in for each row: printf's signs, $name, and an expression in a template.
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$]|[$#]\{.*?\}|\$[\w.#]+")
_NO_REPORT = RunnerReport()
_KEPT_OUTPUT, _LINES_SHOWN = 200_000, 12


class FileRun(Struct, frozen=True):
    """The outcome of running one test file."""

    runner: Runner | None  # None: it is judged by its exit status
    status: int | None
    output: str
    trouble: str = ""  # why it says nothing about any case
    report: RunnerReport = _NO_REPORT
    all_cases: Sequence[TestCase] = ()  # of the file

    def outcome(self, cases: Sequence[TestCase]) -> CaseOutcome:
        if self.trouble:
            return "unknown"
        if self.report.load_error:
            return "broken"
        if self.runner is None:
            return "failed" if self.status else "passed"
        outcomes = {result.outcome for case in cases for result in self._results_of(case)}
        if "failed" in outcomes:
            return "failed"
        if "passed" in outcomes:
            return "passed"
        return "skipped" if outcomes else "unknown"

    def _results_of(self, case: TestCase) -> list[TestResult]:
        """The case's results. A title with placeholders takes none of another case's."""
        results = self.report.results
        if _is_filled_in(case):
            fixed = (other for other in self.all_cases if not _is_filled_in(other))
            taken = [result for other in fixed for result in _named_as(other, results)]
            results = [result for result in results if result not in taken]
        return _named_as(case, results)

    def failure_of(self, cases: Sequence[TestCase]) -> str:
        said = [result.failure for case in cases for result in self._results_of(case)]
        return "\n".join(filter(None, said)) or self.report.load_error or self.output

    def output_about(self, cases: Sequence[TestCase]) -> str:
        """The few lines of its output that are most likely to say what went wrong."""
        said = [
            result.failure for case in cases for result in self._results_of(case) if result.failure
        ]
        lines = ("\n".join(said) or self.report.load_error or self.output).strip().split("\n")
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
        return {
            "failed": f"{self.runner.name} reports that it fails",
            "broken": "its file does not load",
            "skipped": f"{self.runner.name} skipped it",
        }.get(self.outcome(cases), f"{self.runner.name} ran no such case (status {self.status})")


def run_file(
    path: str,
    template: Words,
    tree: ProjectTree,
    stage: Throwaway,
    seconds: float,
    stop: threading.Event,
) -> FileRun:
    if not template:
        return FileRun(None, None, "", "the policy has no testCommand")
    runner = runner_of(template)
    if runner and not re.fullmatch(runner.runs, path):
        trouble = f"{runner.name}, the policy's testCommand, cannot run such a file"
        return FileRun(runner, None, "", trouble)
    folder = stage.new_folder()
    report_path = folder / "report"
    command = (
        runner.command(template, path, report_path, tree) if runner else with_path(template, path)
    )
    run = stage.run(command, folder, seconds, stop)
    output = run.output[-_KEPT_OUTPUT:]
    if run.status is None:
        return FileRun(runner, None, "", run.output)
    if run.status in (126, 127) or _NOT_STARTED.fullmatch(run.output):
        cause = f"status {run.status}" if run.status > 125 else "its module is not installed"
        trouble = f"`{' '.join(template)}`, the policy's testCommand, could not start: {cause}"
        return FileRun(runner, run.status, output, trouble)
    if runner is None:
        return FileRun(None, run.status, output)
    report = runner.report(run, read_if_present(report_path) or b"")
    if re.search(runner.set_up_faults, report.load_error):
        trouble = f"{runner.name} cannot load its file: a package is not installed, or not set up"
        return FileRun(runner, run.status, output, trouble, report)
    is_script = not any(case.names for case in tree.cases(path))
    if runner is NODE and is_script and not report.results and run.status in (0, 1):
        return FileRun(None, run.status, output)  # a plain script of assertions
    return FileRun(runner, run.status, output, "", report, tree.cases(path))


def _is_filled_in(case: TestCase) -> bool:
    return any(map(_PLACEHOLDER.search, case.names))


def _named_as(case: TestCase, results: Sequence[TestResult]) -> list[TestResult]:
    """The results under the case's names, rows of its table too. A whole file has them all."""
    if not case.names:
        return list(results)
    own = " ".join(map(_pattern, case.names))
    spelt = [(result, " ".join(filter(None, map(_plain, result.names)))) for result in results]
    for pattern in (own, rf"(?:.* )?{own}", rf"(?:.* )?{own} .*"):
        if found := [result for result, names in spelt if re.fullmatch(pattern, names)]:
            return found
    return []


def _plain(name: str) -> str:
    """A title in a form for comparing: Go turns spaces into underscores, and escapes vary."""
    return "_".join(re.sub(r"\\.|/", " ", name).split())


def _pattern(title: str) -> str:
    return ".*".join(re.escape(_plain(piece)) for piece in _PLACEHOLDER.split(title))
