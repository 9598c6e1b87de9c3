"""What must be said about a test runner for its cases to be judged one by one."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from ...host.process import ProcessResult
from ...models.json_values import Json, mapping
from ...shell.command import Words
from ..reading.project_tree import ProjectTree

TestOutcome = Literal["passed", "failed", "skipped"]

OUTCOMES: dict[str, TestOutcome] = {"passed": "passed", "failed": "failed"}  # any other is a skip
NOT_SET_UP = "cannot load its file: a package is not installed, or not set up"


class TestResult(NamedTuple):
    names: Sequence[str]  # of its groups, then its own; none if only its line identifies it
    outcome: TestOutcome
    failure: str = ""  # what the runner said of it
    line: int = 0  # where the test file declares it, if the runner says


class RunnerReport(NamedTuple):
    results: Sequence[TestResult] = ()
    load_error: str = ""  # the runner works, and the file would not import or compile
    lacks_own_file: bool = False  # what it could not load is the project's, and no package
    trouble: str = ""  # why the runner could try none of the file's cases


class Target(NamedTuple):
    """A test file that is to be run."""

    tree: ProjectTree
    path: str  # from the project's root
    package: str  # the folder in which its runner starts
    report: Path  # where the runner is to write its report
    batch: Sequence[str] = ()  # all the files of a run that has several. No two are namesakes
    with_others: bool = False  # the package's other test files are loaded first, and not run

    @property
    def inside(self) -> str:
        """The file's path from its package's folder."""
        return posixpath.relpath(self.path, self.package)

    @property
    def all_inside(self) -> list[str]:
        return [posixpath.relpath(path, self.package) for path in self.batch or [self.path]]


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    program: Words  # how it is started where nothing more is known
    starts: str  # a pattern for the words that start it, joined by spaces
    runs: str  # a pattern for the files that it can run
    finds: str  # and for those that it runs without being told to
    # A pattern for the line of its ordinary output that names a failing case. Its groups are the
    # `title` or the `line`, and the `file` or the dotted `module` where the runner gives one.
    failing: str
    # Given a testCommand: what to run in the target's package.
    command: Callable[[Words, Target], list[str]]
    # Given the run and the report that it wrote: the results.
    report: Callable[[ProcessResult, bytes, Target], RunnerReport]
    # Files, by a glob and a pattern for their text, that configure it for their folder,
    configs: Mapping[str, str] = field(default_factory=dict[str, str])
    # and those that only suggest it.
    hints: Mapping[str, str] = field(default_factory=dict[str, str])
    written_for: str = "(?!)"  # a pattern for the text of a test that is meant for it
    # Which files its command and its report can take together, to start it only once.
    batches: Literal["package", "folder", None] = None
    # What it says of a case that may lean on what other test files load.
    leans_on_others: str = "(?!)"
    # What it says when the fault is the set-up's and not the test's, and the cause in our words.
    set_up_faults: Mapping[str, str] = field(default_factory=dict[str, str])

    def is_meant_by(self, path: str, tree: ProjectTree) -> bool:
        """Whether the test file's text shows that it was written for this runner."""
        return re.search(self.written_for, tree.text(path)) is not None


def folders_above(path: str) -> list[str]:
    """From the path's own folder up to the project's root, which is "."."""
    return [str(folder) for folder in PurePosixPath(path).parents]


def path_in(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def folder_with(name: str, path: str, tree: ProjectTree) -> str | None:
    """The nearest folder above the path that has such a file."""
    return next((folder for folder in folders_above(path) if tree.has(path_in(folder, name))), None)


def json_in(written: bytes | str) -> Json:
    with suppress(ValueError):
        return mapping(json.loads(written))
    return {}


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


@lru_cache(maxsize=4)  # each file of a batch asks for the same report
def junit_cases(data: bytes) -> list[tuple[list[str], dict[str, str], TestOutcome, str]]:
    """Each case's suites, attributes and outcome, and the text of its failure."""

    def walk(
        element: Element, suites: list[str]
    ) -> Iterator[tuple[list[str], dict[str, str], TestOutcome, str]]:
        for child in element:
            if child.tag == "testsuite":
                yield from walk(child, [*suites, child.get("name", "")])
            elif child.tag == "testcase":
                faults = [inner for inner in child if inner.tag in ("failure", "error")]
                text = "".join(map(_junit_failure, faults))
                outcome: TestOutcome = "failed" if faults else "passed"
                if child.find("skipped") is not None:
                    outcome = "skipped"
                yield suites, child.attrib, outcome, text

    try:
        return list(walk(fromstring(data), []))
    except ParseError:
        return []


def _junit_failure(fault: Element) -> str:
    return f"{fault.get('message') or fault.get('type', '')}\n{fault.text or ''}"
