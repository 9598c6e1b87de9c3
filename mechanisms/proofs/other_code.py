"""Running a test file on code that it was not written for, which may lack what it imports.

A case that expects any error at all would pass on a missing function. So one that names a missing
thing is tried with two stand-ins, one that does nothing and one that is null, and must pass with
both. Any other failure is run twice more, to tell it from a flaky test.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from ...host.project_copy import Changes
from ...host.project_files import WorkTree
from ...host.throwaway import Throwaway, Throwaways
from ..reading.case_files import is_named_as_test
from ..reading.code.outline import TestCase, words_in
from ..reading.languages import has_inline_tests, module_of
from ..reading.project_tree import ProjectTree
from ..runners import is_runner_file
from ..runners.file_run import CaseOutcome, FileRun
from .rollback import code_with_tests
from .stand_ins import Gap, Gaps, StandInForm, filled

RunFile = Callable[[str, ProjectTree, Throwaway], FileRun]

_MOST_TRIES_TO_LOAD = 5  # each may show one more name that a helper imports
_REPEATS = 2
# How the compilers of Go, Rust and TypeScript, and Ruby itself, name what they cannot find.
_MISSING = re.compile(
    r"(?:undefined: (?:\w+\.)?|no field or method |unknown field "
    r"|cannot find [\w ,]+ `|could not find `|no `(?=\w+` in )|use of undeclared \w+ `"
    r"|no (?:field|[\w ,]+ named) `|no exported member (?:named )?'"
    r"|uninitialized constant (?:\w+::)*)(\w+)"
)


class OtherCode:
    """Today's project with `changes`, on which to run the test files that `home` has."""

    def __init__(
        self,
        today: ProjectTree,
        changes: Changes,
        home: ProjectTree,
        versions: Throwaways,
        run_file: RunFile,
    ) -> None:
        self.home = home
        self._today, self._changes = today, changes
        self._versions, self._run_file = versions, run_file
        self._code = today.with_files(WorkTree(today.root, changes))

    @cached_property
    def stage(self) -> Throwaway:
        return self._versions.version(self._changes)

    @cached_property
    def gaps(self) -> Gaps:
        paths = set(self._changes)
        if self.home is not self._today:
            there, here = self.home.files, self._today.files
            # Test files are long to parse, and the code imports nothing from them.
            modules = (path for path in there.paths if not is_named_as_test(path))
            paths.update(path for path in modules if there.blob_id(path) != here.blob_id(path))
        return Gaps(self.home, self._code, sorted(paths))

    def run(self, path: str) -> "OtherRun":
        return OtherRun(self, path)

    def run_with(self, path: str, gaps: Sequence[Gap], form: StandInForm) -> FileRun:
        """Run the test file once, with stand-ins in these gaps."""
        tests, present = self.home.files.read(path) or b"", self._code.files.read(path)
        added = {gap.path: filled(gap, form) for gap in gaps if gap.path != path}
        if (joined := code_with_tests(path, present, tests)) != present:
            added[path] = joined
        stage = self._versions.version({**self._changes, **added}) if added else self.stage
        # The runner is that of the code, and the cases are those of their home.
        read = {name: data for name, data in self._changes.items() if is_runner_file(name)}
        if tests != self._today.files.read(path):
            read[path] = tests
        tree = self._today.with_files(WorkTree(self._today.root, read)) if read else self._today
        return self._run_file(path, tree, stage)


class OtherRun:
    """What one test file does on the other code. Only the cases that use what is missing fail."""

    def __init__(self, code: OtherCode, path: str) -> None:
        self._code, self._path = code, path
        self._words = words_in(code.home.text(path))
        self._supplied: list[Gap] = []
        self._first = code.run_with(path, (), "idle")
        self._repeats: list[FileRun] = []
        for _ in range(_MOST_TRIES_TO_LOAD):
            if _has_loaded(self._first) or self._gaps() == self._supplied:
                break
            self._supplied = self._gaps()
            self._first = code.run_with(path, self._supplied, "idle")

    def _gaps(self) -> list[Gap]:
        """The gaps that the file names, or that its runner has named since it would not load."""
        if not _has_loaded(self._first):
            self._words |= words_in(f"{self._first.report.load_error} {self._first.output}")
        return self._code.gaps.among(self._words, self._path)

    @cached_property
    def _second(self) -> FileRun:
        """A run with the other form of stand-in. A name that is left out acts as a null one."""
        return self._code.run_with(self._path, self._gaps(), "null" if self._supplied else "idle")

    @cached_property
    def _missing(self) -> set[str]:
        gaps = self._gaps()
        names = {name for gap in gaps for name in gap.names}
        names.update(module_of(gap.path) for gap in gaps if gap.text is None)
        return names.union(_MISSING.findall(self._first.report.load_error))

    def missing_for(self, cases: Sequence[TestCase]) -> set[str]:
        """What the cases name themselves, of all that the code lacks."""
        return self.names_in(cases) & self._missing

    def names_in(self, cases: Sequence[TestCase]) -> set[str]:
        """The names that the cases use, in their own code, their helpers or their set-up."""
        named: set[str] = set()
        for case in cases:
            named |= words_in(f"{case.words} {case.reach} {case.set_up_words} {case.row_words}")
            if has_inline_tests(self._path):  # a case's words leave out the names of its own file
                named |= words_in(case.text)
            if self._path.endswith(".rb"):  # RSpec names a class only in a group's title
                named |= words_in(" ".join(case.names[:-1]))
        return named

    def file_run(self, cases: Sequence[TestCase]) -> FileRun:
        """The run that decides these cases."""
        may_be_misled = self._first.outcome(cases) == "passed" and self.missing_for(cases)
        return self._second if may_be_misled else self._first

    def outcome(self, cases: Sequence[TestCase]) -> CaseOutcome:
        """Never `broken`: a file that does not load fails only the cases that name the cause."""
        run = self.file_run(cases)
        if run.report.load_error:
            return "failed" if self.missing_for(cases) else "unknown"
        return run.outcome(cases)

    def why(self, cases: Sequence[TestCase]) -> str:
        return self.file_run(cases).why(cases)

    def is_repeated(self, cases: Sequence[TestCase]) -> bool:
        """Whether cases that failed fail each time. Those that use a missing name are sure to."""
        if self.missing_for(cases):
            return True
        for index in range(_REPEATS):
            if index == len(self._repeats):
                self._repeats.append(self._code.run_with(self._path, self._supplied, "idle"))
            if self._repeats[index].outcome(cases) != "failed":
                return False
        return True


def _has_loaded(run: FileRun) -> bool:
    """False if the runner ended in an error before it came to any case."""
    return not (run.runner and run.status) or bool(run.report.results)
