"""pytest and unittest."""

import json
from pathlib import Path

from ...host.process import ProcessResult
from ...shell.command import Words
from .runner import NOT_SET_UP, Runner, RunnerReport, Target, TestResult, junit_cases, with_path

_SET_UP_FAULTS = {
    r"No module named '\w+'|ImproperlyConfigured|attempted relative import"
    r"|not found in `markers`": NOT_SET_UP
}
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements*.txt")


def _pytest_command(template: Words, target: Target) -> list[str]:
    # With -x among the project's options, an old case that fails would hide the new one.
    options = f"--junitxml={target.report}", "--maxfail=0", "--continue-on-collection-errors"
    return with_path(template, *options, *target.all_inside)


def _pytest_report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    results: list[TestResult] = []
    for _, case, outcome, failure in junit_cases(written):
        name = f"{case.get('classname')}.{case.get('name', '').partition('[')[0]}"
        if not _is_of(name, target):
            continue
        if failure.startswith("collection failure"):
            return RunnerReport(load_error=failure)
        results.append(TestResult(_within_module(name, target), outcome, failure))
    return RunnerReport(results if run.status in (0, 1) else ())


def _is_of(dotted_name: str, target: Target) -> bool:
    return not target.batch or Path(target.path).stem in dotted_name.split(".")


def _within_module(dotted_name: str, target: Target) -> list[str]:
    module = Path(target.path).stem
    return f".{dotted_name}".split(f".{module}.", 1)[-1].strip(".").split(".")


def _unittest_command(template: Words, target: Target) -> list[str]:
    driver = Path(__file__).with_name("unittest_report.txt").read_text("utf-8")
    python = template[: template.index("unittest") - 1]
    return [*python, "-c", driver, str(target.report), *target.all_inside]


def _unittest_report(_: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    said = json.loads(written or "{}")
    results = [
        TestResult(_within_module(name, target), outcome, failure)
        for name, outcome, failure in said.get("results", ())
        if _is_of(name, target)
    ]
    return RunnerReport(results, said.get("loadErrors", {}).get(target.inside, ""))


PYTEST = Runner(
    "pytest",
    program=("python3", "-m", "pytest"),
    starts=r"(?:^|[ /])py\.?test(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py",
    failing=r"(?m)^(?:FAILED|ERROR|SUBFAIL.*?) (?P<file>\S+\.py)::(?P<title>[\w:]+)",
    command=_pytest_command,
    report=_pytest_report,
    configs={"pytest.ini": "", **dict.fromkeys(_MANIFESTS, "pytest")},
    hints=dict.fromkeys(_MANIFESTS, ""),
    written_for=r"pytest|\A(?![\s\S]*TestCase)",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
UNITTEST = Runner(
    "unittest",
    program=("python3", "-m", "unittest"),
    starts=r" -m unittest(?: |$)",
    runs=r".*\.py",
    finds=r"(?:.*/)?test[^/]*\.py",
    failing=r"(?m)^(?:FAIL|ERROR): (?P<title>\w+) \((?P<module>[\w.]+?)(?:\.(?P=title))?\)",
    command=_unittest_command,
    report=_unittest_report,
    hints=dict.fromkeys(_MANIFESTS, ""),
    written_for="TestCase",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
