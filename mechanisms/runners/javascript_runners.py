"""node:test, Jest, Vitest, Bun and Mocha."""

import json
import re
from contextlib import suppress
from pathlib import Path

from ...host.process import ProcessResult
from ...models.json_values import Json, mapping, sequence
from ...shell.command import Words
from ..project_tree import ProjectTree
from .runner import Runner, RunnerReport, TestOutcome, TestResult, junit_cases, with_path

_FILES = r".*\.[cm]?[jt]sx?"
_SET_UP_FAULTS = (
    r"Cannot find (?:module|package) ['\"][^./]|Failed to resolve import \"[^./]|ERR_UNKNOWN_"
    r"|ERR_UNSUPPORTED_|Cannot use import statement|Jest encountered an unexpected token"
    r"|ReferenceError: (?:test|it|describe|expect) is not defined|Test environment .* cannot be"
    r"|must contain at least one test|No test suite found"
)
_OUTCOMES: dict[str, TestOutcome] = {"passed": "passed", "failed": "failed"}


def _node_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    """Without --test the file runs just the same, and its path is not taken for a glob."""
    reporter = report.with_name("node_report.mjs")
    reporter.write_bytes(Path(__file__).with_name(reporter.name).read_bytes())
    own = re.sub(
        r"\0--test(?:-reporter(?:-destination)?[=\0][^\0]*)?(?=\0|$)", "", "\0".join(template)
    )
    options = f"--test-reporter={reporter}", f"--test-reporter-destination={report}"
    return with_path(tuple(own.split("\0")), *options, f"./{path}")


def _node_report(run: ProcessResult, written: bytes) -> RunnerReport:
    results = [TestResult(*json.loads(line)) for line in written.split(b"\n")[:-1]]
    has_crashed = run.status == 1 and not results and re.search(r"\n\w*Error\b", run.output)
    return RunnerReport(results, run.output if has_crashed else "")


def _jest_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    options = "--json", f"--outputFile={report}", "--bail=0", "--coverage=false", "--watchman=false"
    return with_path(template, *options, "--runTestsByPath", path)


def _vitest_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    options = "--run", "--reporter=json", "--reporter=default", f"--outputFile.json={report}"
    return with_path(template, *options, "--bail=0", "--coverage.enabled=false", f"./{path}")


def _jest_report(_: ProcessResult, written: bytes) -> RunnerReport:
    """Vitest takes a path as a filter, so longer paths that hold it may have run too."""
    files = [mapping(file) for file in sequence(_json_in(written).get("testResults"))]
    shortest = min((len(str(file.get("name"))) for file in files), default=0)
    files = [file for file in files if len(str(file.get("name"))) == shortest]
    cases = [mapping(case) for file in files for case in sequence(file.get("assertionResults"))]
    results = [
        TestResult(
            [*case["ancestorTitles"], case["title"]],
            _OUTCOMES.get(case["status"], "skipped"),
            "\n".join(sequence(case.get("failureMessages"))),
        )
        for case in cases
    ]
    return RunnerReport(
        results, "" if results else "".join(str(file.get("message")) for file in files)
    )


def _bun_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    return with_path(template, "--reporter=junit", f"--reporter-outfile={report}", f"./{path}")


def _bun_report(run: ProcessResult, written: bytes) -> RunnerReport:
    cases = junit_cases(written)
    results = [
        TestResult([*suites[1:], case.get("name", "")], outcome)
        for suites, case, outcome, _ in cases
    ]
    has_crashed = not results and "Unhandled error between tests" in run.output
    return RunnerReport(results, run.output if has_crashed else "")


def _mocha_command(template: Words, path: str, report: Path, _: ProjectTree) -> list[str]:
    options = "--reporter=json", f"--reporter-option=output={report}", "--no-bail", "--exit"
    return with_path(template, *options, path)


def _mocha_report(run: ProcessResult, written: bytes) -> RunnerReport:
    said = _json_in(written)
    lists: dict[str, TestOutcome] = {"passes": "passed", "failures": "failed", "pending": "skipped"}
    results = [
        TestResult(
            [case["fullTitle"].removesuffix(case["title"]), case["title"]],
            outcome,
            mapping(case.get("err")).get("stack", ""),
        )
        for name, outcome in lists.items()
        for case in map(mapping, sequence(said.get(name)))
    ]
    has_crashed = not results and "Exception during run" in run.output
    return RunnerReport(results, run.output if has_crashed else "")


def _json_in(written: bytes) -> Json:
    with suppress(ValueError):
        return mapping(json.loads(written))
    return {}


NODE = Runner(
    "node:test",
    starts=r"(?:^|[ /])(?:node|tsx) (?:.* )?--test(?: |$)",
    runs=_FILES,
    finds=r"(?:.*/)?(?:test/.*|[^/]*[._-]test|test(?:-[^/]*)?)\.[cm]?[jt]s",
    command=_node_command,
    report=_node_report,
    set_up_faults=_SET_UP_FAULTS,
)
JEST = Runner(
    "Jest",
    starts=r"(?:^|[ /])jest(?:\.js)?(?: |$)",
    runs=_FILES,
    finds=r"(?:(?:.*/)?__tests__/.*|.*[./](?:test|spec))\.[cm]?[jt]sx?",
    command=_jest_command,
    report=_jest_report,
    set_up_faults=_SET_UP_FAULTS,
)
VITEST = Runner(
    "Vitest",
    starts=r"(?:^|[ /])vitest(?: |$)",
    runs=_FILES,
    finds=r".*\.(?:test|spec)\.[cm]?[jt]sx?",
    command=_vitest_command,
    report=_jest_report,
    set_up_faults=_SET_UP_FAULTS,
)
BUN = Runner(
    "Bun",
    starts=r"(?:^|[ /])bun test(?: |$)",
    runs=_FILES,
    finds=r".*[._](?:test|spec)\.[cm]?[jt]sx?",
    command=_bun_command,
    report=_bun_report,
    set_up_faults=_SET_UP_FAULTS,
)
MOCHA = Runner(
    "Mocha",
    starts=r"(?:^|[ /])_?mocha(?: |$)",
    runs=_FILES,
    finds=r"test/.*\.[cm]?[jt]s",
    command=_mocha_command,
    report=_mocha_report,
    set_up_faults=_SET_UP_FAULTS,
)
