"""One run of one test file, and what it says about a case."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...host.files import read_if_present
from ...host.process import ProcessResult
from ...host.throwaway import Throwaway
from ...shell.command import Words
from ..code.outline import TestCase
from ..project_tree import ProjectTree
from .javascript_runners import NODE
from .launch import Launch, launch_for, missing_program
from .result_owners import OwnedResult, with_owners
from .runner import Runner, RunnerReport, Target, TestResult, with_path

CaseOutcome = Literal["passed", "failed", "broken", "skipped", "unknown"]

# Python finds the package's own code first, as it does the root's.
_IN_FOLDER = 'cd "./$0" && PYTHONPATH="$PWD:$PWD/src${PYTHONPATH:+:$PYTHONPATH}" exec "$@"'
_NO_MODULE = re.compile(r"\S*python\S*: No module named (\S+)\s*")
_NO_REPORT = RunnerReport()
_KEPT_OUTPUT, _LINES_SHOWN = 200_000, 12


@dataclass(frozen=True)
class FileRun:
    """The outcome of running one test file."""

    runner: Runner | None  # None: it is judged by its exit status
    status: int | None
    output: str
    trouble: str = ""  # why it says nothing about any case
    report: RunnerReport = _NO_REPORT
    owned: Sequence[OwnedResult] = ()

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

    def _results_of(self, cases: Sequence[TestCase]) -> list[TestResult]:
        """The results that can belong to no other case. A whole file has them all."""
        if any(not case.names for case in cases):
            return list(self.report.results)
        return [result for result, owners in self.owned if all(map(cases.__contains__, owners))]

    def _has_namesake(self, cases: Sequence[TestCase]) -> bool:
        """Whether a result may belong to one of these cases, and as well to another."""
        return any(len({owner in cases for owner in owners}) > 1 for _, owners in self.owned)

    def failure_of(self, cases: Sequence[TestCase]) -> str:
        """All that the runner said of their failures, else why the file would not load."""
        return self._said_of(cases) or self.report.load_error or self.output

    def _said_of(self, cases: Sequence[TestCase]) -> str:
        return "\n".join(result.failure for result in self._results_of(cases) if result.failure)

    def output_about(self, cases: Sequence[TestCase]) -> str:
        """The few lines of its output that are most likely to say what went wrong."""
        lines, said = self.failure_of(cases).strip().split("\n"), self._said_of(cases)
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
    if (launch := launch_for(path, template, tree)) is None:
        return FileRun(None, None, "", "no runner for such a file is set up in its package")
    runner, folder = launch.runner, stage.new_folder()
    target = Target(tree, path, launch.package, folder / "report")
    command = runner.command(launch.words, target) if runner else with_path(template, path)
    if launch.package != ".":
        command = ["sh", "-c", _IN_FOLDER, launch.package, *command]
    run = stage.run(command, folder, seconds, stop)
    if run.status is None:
        return FileRun(runner, None, "", run.output)
    output = run.output[-_KEPT_OUTPUT:]
    if run.status in (126, 127) or _NO_MODULE.fullmatch(output):
        return FileRun(runner, run.status, output, _why_not_started(launch, run, tree))
    if runner is None:
        return FileRun(None, run.status, output)
    report = runner.report(run, read_if_present(target.report) or b"", target)
    if not report.results:
        for pattern, cause in runner.set_up_faults.items():
            if re.search(pattern, report.load_error or output) and not report.lacks_own_file:
                return FileRun(runner, run.status, output, f"{runner.name} {cause}", report)
        is_script = not any(case.names for case in tree.cases(path))
        if runner is NODE and is_script and run.status in (0, 1):
            return FileRun(None, run.status, output)  # a plain script of assertions
        if run.status and not report.load_error and (missing := missing_program(launch, tree)):
            return FileRun(runner, run.status, output, f"{missing} is not installed")
    owned = with_owners(report.results, tree.cases(path))
    return FileRun(runner, run.status, output, "", report, owned)


def _why_not_started(launch: Launch, run: ProcessResult, tree: ProjectTree) -> str:
    module = _NO_MODULE.fullmatch(run.output)
    missing = module[1] if module else missing_program(launch, tree)
    cause = f"{missing} is not installed" if missing else f"status {run.status}"
    return f"{launch} could not start: {cause}"
