"""What must be said about a test runner for its cases to be judged one by one."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...host.process import ProcessResult
from ...shell.command import Words
from ..project_tree import ProjectTree

TestOutcome = Literal["passed", "failed", "skipped"]


class TestResult(Struct, frozen=True):
    names: Sequence[str]  # of its groups, then its own
    outcome: TestOutcome
    failure: str = ""  # what the runner said of it


class RunnerReport(Struct, frozen=True):
    results: Sequence[TestResult] = ()
    load_error: str = ""  # the runner works, and the file would not import or compile


class Runner(Struct, frozen=True):
    name: str
    starts: str  # a pattern for the words that start it, joined by spaces
    runs: str  # a pattern for the files that it can run
    finds: str  # and for those that it runs without being told to
    # Given the testCommand, the test file and a path for the report: the command to run.
    command: Callable[[Words, str, Path, ProjectTree], list[str]]
    # Given the run and what it wrote to that path: the results.
    report: Callable[[ProcessResult, bytes], RunnerReport]
    # A file that would not load for such a cause shows a fault of the set-up, not of the test.
    set_up_faults: str = "(?!)"


def with_path(template: Words, *words: str) -> list[str]:
    """The testCommand with these words for `{path}`, or else at its end."""
    if "{path}" in template:
        command: list[str] = []
        for word in template:
            command += words if word == "{path}" else [word]
        return command
    if any("{path}" in word for word in template):
        return [word.replace("{path}", words[-1]) for word in template]
    return [*template, *words]


def junit_cases(data: bytes) -> Iterator[tuple[list[str], dict[str, str], TestOutcome, str]]:
    """Each case's suites, attributes and outcome, and the text of its failure."""
    from xml.etree.ElementTree import Element, ParseError, fromstring

    def walk(
        element: Element, suites: list[str]
    ) -> Iterator[tuple[list[str], dict[str, str], TestOutcome, str]]:
        for child in element:
            if child.tag == "testsuite":
                yield from walk(child, [*suites, child.get("name", "")])
            elif child.tag == "testcase":
                faults = [inner for inner in child if inner.tag in ("failure", "error")]
                text = "".join(f"{fault.get('message')}\n{fault.text}" for fault in faults)
                is_skipped = child.find("skipped") is not None
                outcome: TestOutcome = "failed" if faults else "passed"
                yield suites, child.attrib, "skipped" if is_skipped else outcome, text

    try:
        yield from walk(fromstring(data), [])
    except ParseError:
        return
