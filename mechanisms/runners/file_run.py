"""Running test files, and what a file's run says about a case."""

import math
import os
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from ...host.files import read_if_present
from ...host.process import ProcessResult
from ...host.throwaway import Throwaway
from ...shell.command import Words
from ..code.outline import TestCase
from ..project_tree import ProjectTree
from .discovery import is_run_in
from .javascript_runners import NODE
from .launch import TestLaunch, launch_for, missing_program
from .masked_output import masked_output
from .runner import Runner, RunnerReport, Target, TestResult, with_path

# What a runner fills in for each row: printf's signs, $name, and an expression in a template.
_PLACEHOLDER = re.compile(r"(%%|%[a-zA-Z#$]|[$#]\{.*?\}|\$[\w.#]+)")
_NAMED_BY_CLASS = re.compile(r"\$\{(\w+)(?:\.name)?\}")  # as `describe(Cart, …)` is read

CaseOutcome = Literal["passed", "failed", "broken", "skipped", "unknown"]

# Python finds the package's own code first, as it does the root's.
_IN_FOLDER = 'cd "./$0" && PYTHONPATH="$PWD:$PWD/src${PYTHONPATH:+:$PYTHONPATH}" exec "$@"'
_NO_MODULE = re.compile(r"\S*python\S*: No module named (\S+)\s*")
PORT_IN_USE = re.compile(r"EADDRINUSE|[Aa]ddress (?:already )?in use")
_NO_REPORT = RunnerReport()
_KEPT_OUTPUT, _LINES_SHOWN = 200_000, 12
# Files. More would show no progress, and might outlast the time limit.
_FEWEST_IN_A_BATCH, _MOST_IN_A_BATCH = 3, 50


# Which case of a file each result of its run belongs to.


class OwnedResult(NamedTuple):
    result: TestResult
    owners: Sequence[TestCase]  # more than one if the report does not tell them apart


class _Fit(IntEnum):
    """How well a result's names fit a case's."""

    NONE = 0
    PART = 1  # it is a subtest or a row of the case
    INNER = 2  # it stands in groups that the case's text does not show
    WHOLE = 3


class _Title:
    """A case's names, as the results that it gives may spell them."""

    def __init__(self, case: TestCase) -> None:
        self.case = case
        *groups, title = map(_pattern, case.names)
        # Mocha joins the groups with spaces.
        own = "\n".join(filter(None, ("[\n_]".join(groups), title)))
        self._patterns = {
            _Fit.WHOLE: re.compile(own, re.DOTALL),
            _Fit.INNER: re.compile(f".*\n{own}", re.DOTALL),
            _Fit.PART: re.compile(f"(?:.*\n)?{own}\n.*", re.DOTALL),
        }
        self._spelt_out = len(_plain(_PLACEHOLDER.sub("", " ".join(case.names))))
        self._classes = _NAMED_BY_CLASS.findall(" ".join(case.names))

    def holds(self, line: int) -> bool:
        return 0 <= line - self.case.line <= self.case.text.count("\n")

    def fit(self, names: str) -> _Fit:
        fits = (fit for fit, pattern in self._patterns.items() if pattern.fullmatch(names))
        return next(fits, _Fit.NONE)

    def claim_to(self, names: str) -> tuple[bool, int, _Fit]:
        """The more of the names a case spells out, the stronger its claim."""
        fit, words = self.fit(names), re.split("[\n_]", names)
        by_class = sum(len(name) for name in self._classes if name in words)
        return fit > _Fit.PART, self._spelt_out + by_class, fit


def with_owners(results: Sequence[TestResult], cases: Sequence[TestCase]) -> list[OwnedResult]:
    """Results that belong to no case are left out."""
    titles = [_Title(case) for case in cases if case.names]
    spelt = ["\n".join(filter(None, map(_plain, result.names))) for result in results]
    counts = Counter(spelt)
    claims: list[tuple[TestResult, dict[_Title, _Fit]]] = []
    best: dict[_Title, _Fit] = {}
    for result, names in zip(results, spelt, strict=True):
        fits = _claimants(titles, names, result.line, is_repeated=counts[names] > 1)
        claims.append((result, fits))
        for title, fit in fits.items():
            best[title] = max(fit, best.get(title, fit))
    # A case that has a result under its very names takes none that only resembles them.
    owned = (
        OwnedResult(result, [title.case for title, fit in fits.items() if fit == best[title]])
        for result, fits in claims
    )
    return [entry for entry in owned if entry.owners]


def _claimants(
    titles: Sequence[_Title], names: str, line: int, is_repeated: bool
) -> dict[_Title, _Fit]:
    """Those at its line that fit its names; else any that fit them; else those at its line."""
    located = [title for title in titles if title.holds(line)]
    if not names:
        return dict.fromkeys(located, _Fit.WHOLE)
    for among in (located, titles):
        if claims := {title: title.claim_to(names) for title in among if title.fit(names)}:
            strongest = max(claims.values())
            # Where two results have one name, a weaker claim may be to one of them.
            rivals_count = is_repeated and among is titles
            return {
                title: claim[-1]
                for title, claim in claims.items()
                if claim == strongest or (rivals_count and claim[-1] is _Fit.WHOLE)
            }
    return dict.fromkeys(located, _Fit.INNER)


def _plain(name: str) -> str:
    """A title in a form for comparing: Go turns spaces into underscores, and escapes vary."""
    return "_".join(re.sub(r"\\.", " ", name).split())


def _pattern(title: str) -> str:
    pattern = ""
    for index, piece in enumerate(_PLACEHOLDER.split(title)):
        if piece == "%%":
            pattern += "_?%%?_?"  # one sign in a table's title, and two in any other
        elif index % 2:
            pattern += ".*"
        else:  # Go reads a slash as the start of a subtest
            pattern += re.sub("/+", "[/\n]+", re.escape(_plain(piece)))
    return pattern


# Running files, and what a run says about a case.


@dataclass(frozen=True)
class FileRun:
    """The outcome of running one test file."""

    runner: Runner | None  # None: it is judged by its exit status
    status: int | None
    output: str
    trouble: str = ""  # why it says nothing about any case
    report: RunnerReport = _NO_REPORT
    owned: Sequence[OwnedResult] = ()
    folders: Sequence[Path] = ()  # the file's and those above it, where it may find an env file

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


def batches_of(paths: Sequence[str], template: Words, tree: ProjectTree) -> Iterator[list[str]]:
    """The files, in groups that one start of their runner can take."""
    groups: dict[object, list[str]] = {}
    namesakes = Counter[str]()  # reports tell files apart by their names alone
    can_list = not any("{path}" in word and word != "{path}" for word in template)
    for path in paths:
        launch, place = launch_for(path, template, tree), PurePosixPath(path)
        scope = launch.runner.batches if can_list and launch and launch.runner else None
        namesakes[place.stem] += 1
        key = launch, namesakes[place.stem], scope == "folder" and place.parent
        groups.setdefault(key if scope else path, []).append(path)
    for group in groups.values():
        for_each_core = min(os.cpu_count() or 1, len(group) // _FEWEST_IN_A_BATCH)
        count = max(math.ceil(len(group) / _MOST_IN_A_BATCH), for_each_core)
        yield from (group[first::count] for first in range(count))


def run_files(
    paths: Sequence[str],
    template: Words,
    tree: ProjectTree,
    stage: Throwaway,
    seconds: float,
    stop: threading.Event,
) -> dict[str, FileRun]:
    """One file, or one of `batches_of`. Of a batch, trust only what passed or was skipped."""
    if not template:
        return dict.fromkeys(paths, FileRun(None, None, "", "the policy has no testCommand"))
    if (launch := launch_for(paths[0], template, tree)) is None:
        trouble = "no runner for such a file is set up in its package"
        return dict.fromkeys(paths, FileRun(None, None, "", trouble))
    runner, batch = launch.runner, paths if paths[1:] else ()

    def start(with_others: bool, is_alone: bool = False) -> dict[str, FileRun]:
        folder = stage.new_folder()
        target = Target(tree, paths[0], launch.package, folder / "report", batch, with_others)
        command = runner.command(launch.words, target) if runner else with_path(template, *paths)
        if launch.package != ".":
            command = ["sh", "-c", _IN_FOLDER, launch.package, *command]
        with stage.turn(is_alone):
            run = stage.run(command, folder, seconds, stop)
        runs = {path: _file_run(run, launch, target._replace(path=path)) for path in paths}
        # Another of our runs may have had the port.
        if not (is_alone or batch or stage.has_own_ports) and runs[paths[0]].found_a_port_in_use:
            return start(with_others, is_alone=True)
        return {
            path: replace(run, folders=_folders_above(path, tree)) for path, run in runs.items()
        }

    runs = start(with_others=False)
    if not batch and runs[paths[0]].may_lean_on_others:
        return start(with_others=True)
    return runs


def _folders_above(path: str, tree: ProjectTree) -> list[Path]:
    return [tree.root / folder for folder in PurePosixPath(path).parents]


def _file_run(run: ProcessResult, launch: TestLaunch, target: Target) -> FileRun:
    runner, tree, path = launch.runner, target.tree, target.path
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
        if is_script and report.load_error and not is_run_in(launch.package, path, tree):
            # Such as a test of types, which is only ever compiled.
            trouble = f"it declares no case, and the project does not run it with {runner.name}"
            return FileRun(runner, run.status, output, trouble, report)
        if run.status and not report.load_error and (missing := missing_program(launch, tree)):
            return FileRun(runner, run.status, output, f"{missing} is not installed")
    owned = with_owners(report.results, tree.cases(path))
    return FileRun(runner, run.status, output, "", report, owned)


def _why_not_started(launch: TestLaunch, run: ProcessResult, tree: ProjectTree) -> str:
    module = _NO_MODULE.fullmatch(run.output)
    missing = module[1] if module else missing_program(launch, tree)
    cause = f"{missing} is not installed" if missing else f"status {run.status}"
    return f"{launch} could not start: {cause}"
