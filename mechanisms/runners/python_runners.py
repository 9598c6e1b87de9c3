"""pytest and unittest."""

import json
from pathlib import Path

from ...host.process import ProcessResult
from ...shell.command import Words
from ..project_tree import ProjectTree
from .runner import Runner, RunnerReport, TestResult, junit_cases, with_path

_NOT_INSTALLED = (
    r"No module named '\w+'|ImproperlyConfigured|attempted relative import|not found in `markers`"
)


def _pytest_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    # With -x among the project's options, an old case that fails would hide the new one.
    return with_path(template, f"--junitxml={report}", "--maxfail=0", path)


def _pytest_report(run: ProcessResult, written: bytes) -> RunnerReport:
    results: list[TestResult] = []
    for _, case, outcome, failure in junit_cases(written):
        if failure.startswith("collection failure"):
            return RunnerReport(load_error=failure)
        names = [*case.get("classname", "").split("."), case.get("name", "").partition("[")[0]]
        results.append(TestResult(names, outcome, failure))
    return RunnerReport(results if run.status in (0, 1) else ())


def _unittest_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    driver = Path(__file__).with_name("unittest_report.txt").read_text("utf-8")
    return [*template[: template.index("unittest") - 1], "-c", driver, str(report), path]


def _unittest_report(_: ProcessResult, written: bytes) -> RunnerReport:
    said = json.loads(written or "{}")
    results = [TestResult(name.split("."), outcome) for name, outcome in said.get("results", ())]
    return RunnerReport(results, said.get("loadError", ""))


PYTEST = Runner(
    "pytest",
    starts=r"(?:^|[ /])py\.?test(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py",
    command=_pytest_command,
    report=_pytest_report,
    set_up_faults=_NOT_INSTALLED,
)
UNITTEST = Runner(
    "unittest",
    starts=r" -m unittest(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?test[^/]*\.py",
    command=_unittest_command,
    report=_unittest_report,
    set_up_faults=_NOT_INSTALLED,
)
