"""node:test, Jest, Vitest, Bun, Mocha and Playwright.

Playwright gets the files that import @playwright/test, or whose cases ask for a `page`.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from ...host.process import ProcessResult
from ...models.json_values import Json, mapping, sequence
from ...shell.command import Words
from .runner import (
    NOT_SET_UP,
    OUTCOMES,
    Runner,
    RunnerReport,
    Target,
    TestOutcome,
    TestResult,
    folder_with,
    json_in,
    junit_cases,
    path_in,
    with_path,
)

_FILES = r".*\.[cm]?[jt]sx?"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Bun prints a case's error, then its result and title, then a remark such as that it timed out.
_BUN_RESULT = re.compile(
    r"(?m)^(?:\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.+?)(?: \[[\d.]+m?s\])?$((?:\n  \^ .+)?)"
)
# The lines that it quotes above an error may be another case's.
_BUN_SOURCE = re.compile(r"(?m)^ *(?:\d+ \|.*|\^)\n")
_PLAYWRIGHT_OUTCOMES: dict[str, TestOutcome] = {
    "expected": "passed",
    "flaky": "passed",  # on one of the retries that the project allows
    "unexpected": "failed",
}
_SET_UP_FAULTS = {
    r"Cannot find (?:module|package) ['\"][^./]|Failed to resolve import \"[^./]|ERR_UNKNOWN_"
    r"|ERR_UNSUPPORTED_|Cannot use import statement|Jest encountered an unexpected token"
    r"|ReferenceError: (?:test|it|describe|expect) is not defined|Test environment .* cannot be"
    r"|must contain at least one test|No test suite found": NOT_SET_UP
}


def _node_command(template: Words, target: Target) -> list[str]:
    """Without --test the file runs just the same, and its path is not taken for a glob."""
    reporter = target.report.with_name("node_report.mjs")
    reporter.write_bytes(Path(__file__).with_name(reporter.name).read_bytes())
    own = re.sub(
        r"\0--test(?:-reporter(?:-destination)?[=\0][^\0]*)?(?=\0|$)", "", "\0".join(template)
    )
    options = f"--test-reporter={reporter}", f"--test-reporter-destination={target.report}"
    return with_path(tuple(own.split("\0")), *options, f"./{target.inside}")


def _node_report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    results: list[TestResult] = []
    for entry in written.split(b"\n")[:-1]:
        names, outcome, failure, file, line = json.loads(entry)
        # A loader that compiles TypeScript moves the lines.
        is_in_source = file.endswith(f"/{target.inside}") and re.search(r"\.[cm]?js$", file)
        results.append(TestResult(names, outcome, failure, line if is_in_source else 0))
    if run.status == 1 and not results and re.search(r"\n\w*Error\b", run.output):
        return RunnerReport(load_error=run.output)
    return RunnerReport(results)


def _jest_command(template: Words, target: Target) -> list[str]:
    options = (
        "--json",
        f"--outputFile={target.report}",
        "--bail=0",
        "--coverage=false",
        "--watchman=false",
    )
    return with_path(
        template, *options, "--testLocationInResults", "--runTestsByPath", *target.all_inside
    )


def _vitest_command(template: Words, target: Target) -> list[str]:
    options = ["--run", "--bail=0", "--coverage.enabled=false"]
    options += "--reporter=json", "--reporter=default", f"--outputFile.json={target.report}"
    if _vitest_version(target) >= 3:  # an older one refuses the option
        options.append("--includeTaskLocation")
    return with_path(template, *options, *(f"./{path}" for path in target.all_inside))


def _vitest_version(target: Target) -> int:
    manifest = "node_modules/vitest/package.json"
    folder = folder_with(manifest, target.path, target.tree) or "."
    major = re.search(r'"version":\s*"(\d+)', target.tree.text(path_in(folder, manifest)))
    return int(major[1]) if major else 0


def _jest_report(_: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    """Vitest takes a path as a filter, so longer paths that hold it may have run too."""
    files = [mapping(file) for file in sequence(json_in(written).get("testResults"))]
    name = (target.tree.root / target.path).resolve().name
    files = [file for file in files if posixpath.basename(str(file.get("name"))) == name]
    shortest = min((len(str(file.get("name"))) for file in files), default=0)
    files = [file for file in files if len(str(file.get("name"))) == shortest]
    cases = [mapping(case) for file in files for case in sequence(file.get("assertionResults"))]
    results = [
        TestResult(
            [*case["ancestorTitles"], case["title"]],
            OUTCOMES.get(case["status"], "skipped"),
            "\n".join(sequence(case.get("failureMessages"))),
            mapping(case.get("location")).get("line", 0),
        )
        for case in cases
    ]
    if not results:
        return RunnerReport(load_error="".join(str(file.get("message")) for file in files))
    return RunnerReport(results)


def _bun_command(template: Words, target: Target) -> list[str]:
    options = "--reporter=junit", f"--reporter-outfile={target.report}"
    return with_path(template, *options, *(f"./{path}" for path in target.all_inside))


def _bun_report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    printed = {} if target.batch else _bun_failures(run.output)
    results: list[TestResult] = []
    for (file, *groups), case, outcome, failure in junit_cases(written):
        if not target.batch or file == target.inside:
            names = [*groups, case.get("name", "")]
            failure = failure and (printed.get(" > ".join(names)) or failure)
            results.append(TestResult(names, outcome, failure, int(case.get("line", 0))))
    if not results and "Unhandled error between tests" in run.output:
        return RunnerReport(load_error=run.output)
    return RunnerReport(results)


def _bun_failures(output: str) -> dict[str, str]:
    """What Bun printed about each case, by its full title. Its JUnit report has only a type."""
    failures: dict[str, str] = {}
    parts = iter(_BUN_RESULT.split(_BUN_SOURCE.sub("", _COLOUR.sub("", output))))
    for error, title, remark in zip(parts, parts, parts, strict=False):
        failures.setdefault(title, f"{error}{remark}".strip())  # a summary may name it again
    return failures


def _mocha_command(template: Words, target: Target) -> list[str]:
    options = "--reporter=json", f"--reporter-option=output={target.report}", "--no-bail", "--exit"
    return with_path(template, *options, *target.all_inside)


def _mocha_report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    said = json_in(written)
    lists: dict[str, TestOutcome] = {"passes": "passed", "failures": "failed", "pending": "skipped"}
    results = [
        TestResult(
            [case["fullTitle"].removesuffix(case["title"]), case["title"]],
            outcome,
            _mocha_failure(mapping(case.get("err"))),
        )
        for name, outcome in lists.items()
        for case in map(mapping, sequence(said.get(name)))
        if not target.batch or str(case.get("file")).endswith(f"/{target.inside}")
    ]
    if not results and "Exception during run" in run.output:
        return RunnerReport(load_error=run.output)
    return RunnerReport(results)


def _mocha_failure(error: Json) -> str:
    return "\n".join(str(error[key]) for key in ("stack", "cause") if error.get(key))


def _playwright_command(template: Words, target: Target) -> list[str]:
    """Playwright takes each path as a regular expression."""
    patterns = (re.sub(r"[.*+?^${}()|[\]\\]", r"\\\g<0>", path) for path in target.all_inside)
    options = "--reporter=json,list", "--max-failures=0", "--trace=off"
    command = with_path(template, *options, *(f"(^|/){pattern}$" for pattern in patterns))
    return ["env", f"PLAYWRIGHT_JSON_OUTPUT_NAME={target.report}", *command]


def _playwright_report(_: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    """A case has a result in each of the project's browsers. One that is missing does not count."""
    said = json_in(written)
    folder = str(mapping(said.get("config")).get("rootDir"))
    files = {
        posixpath.normpath(f"{folder}/{file['file']}"): file
        for file in map(mapping, sequence(said.get("suites")))
    }
    # Longer paths that end in this one have run too, and so have the files that set it up.
    own = min((path for path in files if path.endswith(f"/{target.inside}")), key=len, default="")
    results = list(_playwright_results(files.get(own, {}), []))
    if tried := [result for result in results if "browserType.launch" not in result.failure]:
        return RunnerReport(tried)
    if results:
        return RunnerReport(trouble="cannot start a browser: run `playwright install --with-deps`")
    errors = _playwright_errors(said)
    if "config.webServer" in errors:
        return RunnerReport(trouble="cannot start the configuration's webServer")
    return RunnerReport(load_error="" if errors.startswith("Error: No tests found") else errors)


def _playwright_results(suite: Json, groups: list[str]) -> Iterator[TestResult]:
    for spec in map(mapping, sequence(suite.get("specs"))):
        for test in map(mapping, sequence(spec.get("tests"))):
            attempts = list(map(mapping, sequence(test.get("results"))))
            if not attempts:
                continue
            outcome = _PLAYWRIGHT_OUTCOMES.get(test["status"], "skipped")
            if outcome == "passed" and test["expectedStatus"] != "passed":
                outcome = "skipped"  # it failed, as `test.fail()` said that it would
            failure = _playwright_errors(attempts[-1]) if outcome == "failed" else ""
            yield TestResult([*groups, spec["title"]], outcome, failure, spec["line"])
    for inner in map(mapping, sequence(suite.get("suites"))):
        yield from _playwright_results(inner, [*groups, inner["title"]])


def _playwright_errors(holder: Json) -> str:
    errors = map(mapping, sequence(holder.get("errors")))
    return _COLOUR.sub("", "\n".join(str(error.get("message")) for error in errors))


NODE = Runner(
    "node:test",
    program=("node", "--test"),
    starts=r"(?:^|[ /])(?:node|tsx) (?:.* )?--test(?: |$)",
    runs=_FILES,
    finds=r"(?:.*/)?(?:test/.*|[^/]*[._-]test|test(?:-[^/]*)?)\.[cm]?[jt]s",
    failing=(
        r"(?m)^ *(?:✖|not ok \d+ -) (?P<title>.+?)(?: \([\d.]+ms\))?$(?<!# TODO)"
        r"(?:(?:\n.*){1,3}?\n +location: '(?P<file>.+):\d+:\d+')?"
    ),
    command=_node_command,
    report=_node_report,
    written_for=r"""['"]node:test['"]""",
    set_up_faults=_SET_UP_FAULTS,
)
JEST = Runner(
    "Jest",
    program=("jest",),
    starts=r"(?:^|[ /])jest(?:\.js)?(?: |$)",
    runs=_FILES,
    finds=r"(?:(?:.*/)?__tests__/.*|.*[./](?:test|spec))\.[cm]?[jt]sx?",
    failing=r"(?m)^ *● (?P<title>.+)$",
    command=_jest_command,
    report=_jest_report,
    configs={"jest.config.*": "", "package.json": r'"jest":\s*\{'},
    hints={"package.json": '"jest":'},
    written_for="@jest/globals",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
VITEST = Runner(
    "Vitest",
    program=("vitest",),
    starts=r"(?:^|[ /])vitest(?: |$)",
    runs=_FILES,
    finds=r".*\.(?:test|spec)\.[cm]?[jt]sx?",
    failing=r"(?m)^ *FAIL +(?:\S+ +)?(?P<file>\S+) > (?P<title>.+)$",
    command=_vitest_command,
    report=_jest_report,
    configs={"vitest.config.*": "", "vitest.workspace.*": "", "vite.config.*": r"\btest\s*:"},
    hints={"package.json": '"vitest":'},
    written_for=r"""['"]vitest['"]""",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
BUN = Runner(
    "Bun",
    program=("bun", "test"),
    starts=r"(?:^|[ /])bun test(?: |$)",
    runs=_FILES,
    finds=r".*[._](?:test|spec)\.[cm]?[jt]sx?",
    failing=r"(?m)^(?:\(fail\)|✗) (?P<title>.+?)(?: \[[\d.]+m?s\])?$",
    command=_bun_command,
    report=_bun_report,
    configs={"bunfig.toml": r"\[test\]"},
    hints={"bun.lock*": ""},
    written_for=r"""['"]bun:test['"]""",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
MOCHA = Runner(
    "Mocha",
    program=("mocha",),
    starts=r"(?:^|[ /])_?mocha(?: |$)",
    runs=_FILES,
    finds=r"test/.*\.[cm]?[jt]s",
    failing=r"(?m)^  \d+\) (?P<title>.+(?:\n {7,}\S.*){0,9}?):$",
    command=_mocha_command,
    report=_mocha_report,
    configs={".mocharc*": "", "package.json": r'"mocha":\s*\{'},
    hints={"package.json": '"mocha":'},
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
PLAYWRIGHT = Runner(
    "Playwright",
    program=("playwright", "test"),
    starts=r"(?:^|[ /])playwright test(?: |$)",
    runs=_FILES,
    finds=VITEST.finds,
    failing=r"(?m)^ +\d+\) (?:\[.*?\] › )?(?P<file>\S+):(?P<line>\d{1,9}):\d+ › ",
    command=_playwright_command,
    report=_playwright_report,
    configs={"playwright.config.*": "", "package.json": '"@playwright/test":'},
    # A spec often takes `test` from a file of fixtures, and then its cases ask for a page.
    written_for=r"""['"]@?playwright/test['"]|\btest\(.*\basync \(\{[^}]*(?:\bp|P)age\b""",
    batches="package",
    set_up_faults=_SET_UP_FAULTS,
)
