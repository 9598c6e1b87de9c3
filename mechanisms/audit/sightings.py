"""What a command that has ended did to the mechanisms: which it ran, and which stopped it.

The agent's hook, `retro run`, routines and git's hook all report here. Where it is unsure whether
something ran or passed, it is left out, so every count is a lower bound.

A failing case is known by its line in a known runner's output. `retro run` passes output through
unread, so only the agent's hook and routines see such lines.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...host.git import Git, GitError
from ...ledgers.journal import FAILURES, add_line, lines_in
from ...ledgers.ledger import WEEKS
from ...ledgers.policy_file import load_policy
from ...ledgers.weeks import RecordedWeeks
from ...ledgers.workspace import Workspace
from ...ledgers.writer import Writer
from ...models.activity import CaseFailure, JournalEntry
from ...models.errors import RetroError
from ...models.receipts import Mechanism
from ...models.text import without_colours
from ...protocol.watching import write_entry
from ...shell.command import Words
from ...shell.invocation import REDIRECT, Invocation, Scope, known_words, texts_of
from ...shell.reader import CommandReader
from ...shell.steps import called_by
from ...shell.wrappers import SELDOM_FAILS
from ..existence import TESTS
from ..kinds import split_reference
from ..reading.code.outline import digest, words_in
from ..reading.project_tree import ProjectTree, once_per_tree
from ..runners import RUNNERS
from ..runners.discovery import runner_patterns, tests_started_by
from .entry import AuditEntry
from .in_force import RecordedTry, tries_in_force, version_of_case

# For a command whose status is unknown. A passing case may well have "fails" in its title.
_WENT_WELL = re.compile(r"(?i)\b(?:pass(?:ed|ing)?|ok|0 failures)\b")
_WENT_WRONG = re.compile(
    r"(?m)\b[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?)\b|\bfail [1-9]|\bFAIL(?:ED)?\b|\bError \d"
    r"|^ *(?:not ok|✖|\w*Error\b|error\b|ERROR\b|npm (?:ERR|error)|Traceback)"
)
_PICKS_CASES = re.compile(
    r".*::.*|.*\.rb:\d+|(?:-[kmtegf]|-run|--(?:test-name-pattern|testNamePattern|grep|example"
    r"|deselect|ignore|lf|last-failed|onlyChanged|changed|shard))(?:=.*)?"
)
_NOT_ITS_OWN = 126  # from this status on, it could not start or a signal ended it
_MOST_FAILURES = 200  # of one command


class Ended(NamedTuple):
    """A command with its own exit status, if that is known."""

    command: Invocation
    status: int | None


class FailingGate(NamedTuple):
    case: str
    recorded: RecordedTry  # the latest Try that rests on it


def note_words(
    writer: Writer,
    by: str,
    words: Sequence[str],
    folder: Path,
    status: int | None,
    output: str = "",
) -> None:
    """Write to the journal what a command did that Retrogate itself started."""
    command = CommandReader(writer.workspace.root).read_words(known_words(words), Scope(folder))
    note_commands(writer, by, [Ended(command, status)], output, status)


def note_commands(
    writer: Writer, by: str, ended: Sequence[Ended], output: str, status: int | None
) -> list[FailingGate]:
    """Write to the journal. `status` is that of all the commands together.

    Returns the cited cases of whose failure the agent has yet to be told.
    """
    with suppress(RetroError, OSError, ValueError):  # counting must stop no work
        if WEEKS.path(writer.workspace).exists():
            sighting = _Sighting(writer, by, without_colours(output).replace("\r", ""))
            sighting.see_in_turn(ended, sighting.has_trouble if status is None else status != 0)
            return sighting.note()
    return []


def note_audit(
    writer: Writer, tree: ProjectTree, entries: Sequence[AuditEntry], restored: Sequence[AuditEntry]
) -> None:
    """Note the cases that fail as a turn ends, and count a stop for each break that is mended.

    A failure is one stop, whether a command or this audit sees it begin or end. `restored` are
    the mechanisms that were broken in another way. The audit counts as no run, or a gate that the
    project has stopped running would never look idle.
    """
    failures = _Failures(writer, tree)
    failing = [entry for entry in entries if entry.ran and entry.state == "failing"]
    for entry in failing:
        case = TESTS.resolve(entry.case, tree).whole
        if case and case.reference not in failures.open:
            tries = [other.recorded for other in failing if other.case == entry.case]
            failures.write(_new_failure(case, tries, tree.root).with_changes(is_told=True))
    passed = {entry.case for entry in entries if entry.ran and not entry.found.is_about_a_run}
    stopped = set(failures.end_those_in(passed))
    stopped.update(_stop_name(entry.recorded) for entry in restored if entry.state == "alive")
    stopped -= {_stop_name(entry.recorded) for entry in entries if entry.is_lost}
    if stopped:
        entry = JournalEntry(at=writer.now(), by="hook", failed=sorted(stopped))
        write_entry(writer.workspace, entry)


def patterns_of_mechanisms(workspace: Workspace) -> list[str]:
    """Patterns for the commands that can run a mechanism in force, tasks and scripts aside."""
    tries = tries_in_force(RecordedWeeks(WEEKS.read(workspace).rows))
    tests = {split_reference(recorded.claim.test)[0] for recorded in tries} - {""}
    words = {"".join(path.partition("/")[:2]) for path in tests}  # to start one as a program
    for recorded in tries:
        if recorded.kind == "cli":
            program = recorded.reference.removesuffix("/__main__.py")
            # By its bare name, a declared command is started only by a task runner.
            words.add(Path(program).stem if re.search("[./]", program) else f"./{program}")
    return [*map(re.escape, sorted(words)), *runner_patterns(tests)]


class _Sighting:
    def __init__(self, writer: Writer, by: str, output: str) -> None:
        self._writer, self._by, self._output = writer, by, output
        self._root = writer.workspace.root
        self._tree = ProjectTree.on_disk(self._root, load_policy(writer.workspace).test_roots)
        self._ran: set[str] = set()
        self._failed: set[str] = set()
        self._tests_reached: set[str] = set()  # whose failures its output may show
        self._tests_passed: set[str] = set()
        self.has_trouble = _WENT_WRONG.search(output) is not None

    def see_in_turn(self, ended: Sequence[Ended], may_have_stopped: bool) -> None:
        """After a failure, only the first of several commands is sure to have started."""
        is_sure = True
        for command, status in ended:
            self._see(command, status, is_sure or status is not None, may_have_stopped)
            if may_have_stopped and command.name not in (*SELDOM_FAILS, REDIRECT):
                is_sure = False

    def _see(
        self, command: Invocation, status: int | None, is_sure: bool, may_have_stopped: bool
    ) -> None:
        names = self._names_of(command)
        tests = self._tests_of(command) | {name for name in names if name in self._test_files}
        self._tests_reached |= tests
        if command.name == "git" and "commit" in texts_of(command.words):  # through its hooks
            self._tests_reached |= self._test_files
        if not (is_sure and command.scope.is_certain):
            for inner in command.started:
                self._see(inner, None, False, may_have_stopped)
            return
        if command.scope.checker != "run":  # which counts its own
            self._ran |= names | tests
            if status and status < _NOT_ITS_OWN:
                self._failed |= names - tests
        if tests and self._has_passed(command, status):
            self._tests_passed |= tests
        started = [inner for inner in command.started if inner.name != REDIRECT]
        inherited = status if len(started) == 1 or status == 0 else None
        self.see_in_turn([Ended(inner, inherited) for inner in started], may_have_stopped)

    def _names_of(self, command: Invocation) -> set[str]:
        """The project's program that it is, or the declared commands that it calls."""
        if command.kind == "task":
            defined = self._tree.commands.defined
            is_own = command.started and command.started[0].scope.folder == self._root
            called = {command.name, *called_by(self._words_of(command), defined)} & defined.keys()
            needed = {need for name in called for need in defined[name].needs[:1]}
            return (called | needed) & defined.keys() if is_own else set()
        path = command.scope.path_of(command.program)
        if command.kind == "program" and path and path.is_relative_to(self._root):
            return set(filter(self._tree.is_code, [path.relative_to(self._root).as_posix()]))
        return set()

    def _tests_of(self, command: Invocation) -> set[str]:
        folder = command.scope.folder
        if command.kind == "task" or not (folder and folder.is_relative_to(self._root)):
            return set()
        inside = folder.relative_to(self._root).as_posix()
        return set(tests_started_by(self._words_of(command), inside, self._tree))

    def _words_of(self, command: Invocation) -> Words:
        """The command's words, with the project's paths made relative to the command's folder."""
        words = [command.name]
        for word in texts_of(command.arguments):
            is_own = word.startswith(f"{self._root}/")
            words.append(posixpath.relpath(word, command.scope.folder) if is_own else word)
        return tuple(words)

    def _has_passed(self, command: Invocation, status: int | None) -> bool:
        arguments = texts_of(command.arguments)
        if command.name.startswith("python"):
            arguments = arguments[2:]  # its own -m picks no cases
        if any(map(_PICKS_CASES.fullmatch, arguments)):
            return False
        if status is None:
            return not self.has_trouble and _WENT_WELL.search(self._output) is not None
        return status == 0

    @cached_property
    def _test_files(self) -> set[str]:
        return set(TESTS.references(self._tree))

    @cached_property
    def _tries(self) -> list[RecordedTry]:
        weeks = RecordedWeeks(WEEKS.read(self._writer.workspace).rows)
        return [recorded for recorded in tries_in_force(weeks) if recorded.claim.test]

    def note(self) -> list[FailingGate]:
        ran, stopped = set(self._ran), set(self._failed)
        untold: list[FailingGate] = []
        if self._tests_reached:
            failures = _Failures(self._writer, self._tree)
            failing = list(self._failing_cases())
            for case in failing:
                untold += self._note_failure(case, failures)
            if not failing:
                stopped.update(failures.end_those_in(self._tests_passed))
            cited = {split_reference(recorded.claim.test)[0] for recorded in self._tries}
            if cited <= self._test_files:  # or else one may have moved to any of the others
                ran -= self._test_files - cited
        if ran or stopped:
            entry = JournalEntry(
                at=self._writer.now(), by=self._by, ran=sorted(ran), failed=sorted(stopped)
            )
            write_entry(self._writer.workspace, entry)
        return untold

    def _note_failure(self, case: Mechanism, failures: "_Failures") -> list[FailingGate]:
        tries = [recorded for recorded in self._tries if self._rests_on(recorded, case)]
        if not tries:
            return []
        is_agents = self._by == "hook"
        known = failures.open.get(case.reference)
        if known is None:
            known = _new_failure(case, tries, self._root)
        elif known.is_told or not is_agents:
            return []
        failures.write(known.with_changes(is_told=is_agents))
        return [FailingGate(case.reference, tries[-1])]

    def _rests_on(self, recorded: RecordedTry, case: Mechanism) -> bool:
        parts = _cases_named(recorded.claim.test, self._tree)
        if parts:
            return case in parts
        return not set(case.marks[:2]).isdisjoint(recorded.claim.marks[:2])  # it has moved

    def _failing_cases(self) -> Iterator[Mechanism]:
        """The cases that the output names as failing. A line that fits several names none."""
        seen: set[str] = set()
        for runner in RUNNERS:
            lines = {found[0]: found for found in re.finditer(runner.failing, self._output)}
            files = [path for path in self._tests_reached if re.fullmatch(runner.runs, path)]
            for found in list(lines.values())[:_MOST_FAILURES]:
                said = {key: text for key, text in found.groupdict().items() if text}
                cases = [case for path in files for case in self._cases_fitting(path, said)]
                if len(cases) == 1 and cases[0].reference not in seen:
                    seen.add(cases[0].reference)
                    yield cases[0]

    def _cases_fitting(self, path: str, said: dict[str, str]) -> Sequence[Mechanism]:
        file = said.get("file", "").lstrip("./")
        if file and not (f"/{path}".endswith(f"/{file}") or file.endswith(f"/{path}")):
            return ()
        if "line" in said:
            return [
                case for case in _cases_named(path, self._tree) if case.line == int(said["line"])
            ]
        title = " ".join(said["title"].split())
        if module := said.get("module"):  # the file's name, and any groups after it
            stem = re.escape(Path(path).stem)
            is_own = re.search(rf"(?:^|\.){stem}\.(.+)", module)
            return _cases_named(f"{path}::{is_own[1]} {title}", self._tree) if is_own else ()
        # Parsing every test file would keep the agent waiting.
        wanted = words_in(title.lower().replace("_", " "))
        held = _lower_case_words(path, self._tree)
        if 2 * len(wanted & held) < len(wanted):
            return ()
        return _cases_named(f"{path}::{title}", self._tree)


def _new_failure(case: Mechanism, tries: Sequence[RecordedTry], root: Path) -> CaseFailure:
    version = version_of_case(case)
    is_as_recorded = any(recorded.claim.version == version for recorded in tries)
    is_finished = is_as_recorded or _is_committed(root, case.source)
    mechanisms = sorted(set(map(_stop_name, tries))) if is_finished else []
    return CaseFailure(case=case.reference, version=version, mechanisms=mechanisms)


def _stop_name(recorded: RecordedTry) -> str:
    """The name under which use.py counts the stops of a Try's mechanism."""
    return (recorded.kind == "commit-gate" and recorded.claim.test) or recorded.reference


class _Failures:
    """The cited cases that have failed in this checkout, and have not been seen to pass since."""

    def __init__(self, writer: Writer, tree: ProjectTree) -> None:
        self._writer, self._tree = writer, tree
        self._checkout = digest(str(tree.root))
        self.open: dict[str, CaseFailure] = {}
        for line in lines_in(str(tree.root), FAILURES):
            with suppress(ValueError):
                failure = CaseFailure.model_validate_json(line)
                if failure.checkout == self._checkout:
                    self.open[failure.case] = failure
        self.open = {case: failure for case, failure in self.open.items() if not failure.is_over}

    def write(self, failure: CaseFailure) -> None:
        line = failure.with_changes(checkout=self._checkout).model_dump_json(exclude_defaults=True)
        add_line(str(self._tree.root), FAILURES, self._writer.now().timestamp(), line.encode())

    def end_those_in(self, passed: set[str]) -> Iterator[str]:
        """Gives the mechanisms whose case passes unedited: the project had to change.

        `passed` names cases, or whole files.
        """
        for failure in self.open.values():
            if failure.case in passed or split_reference(failure.case)[0] in passed:
                self.write(failure.with_changes(is_over=True))
                today = TESTS.resolve(failure.case, self._tree)
                cases = filter(None, (today.whole, *today.parts))
                if failure.version in map(version_of_case, cases):
                    yield from failure.mechanisms


@once_per_tree
def _lower_case_words(path: str, tree: ProjectTree) -> set[str]:
    return words_in(tree.text(path).lower().replace("_", " "))


@once_per_tree
def _cases_named(reference: str, tree: ProjectTree) -> Sequence[Mechanism]:
    return TESTS.resolve(reference, tree).parts


def _is_committed(root: Path, path: str) -> bool:
    """A case that differs from its record and from git is being written."""
    try:
        return not Git(root).run("status", "--porcelain", "--", f":(literal){path}")
    except GitError:
        return False
