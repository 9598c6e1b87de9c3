"""The code that backs a Try: as it was in the Try's week, and as it is now."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...host.file_history import Commit, commit_of_lines
from ...host.git import GitError
from ...host.project_history import ProjectHistory, project_history
from ...ledgers.facts import Facts
from ...ledgers.secrets import MASK
from ...models.draft import Citation, Kind, Try
from ...models.evidence import Novelty, StoredReceipt
from ...models.paths import ItemPath, leaves_project
from ...models.week import Week
from ...shell.steps import steps_of
from ..kinds import is_declared_here, split_reference
from ..novelty.case_work import cases_in, references_of
from ..reading.code.outline import words_in
from ..reading.excerpts import masked_code
from ..reading.project_tree import ProjectTree
from ..receipts import resolve, work_tree
from .entry import AuditEntry


class CodePiece(NamedTuple):
    """A test case, a function, a step or a rule, in one version of the project."""

    file: str
    line: int
    text: str
    is_whole_file: bool = False

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.text.count("\n") + 1)


class MechanismCode(NamedTuple):
    name: str
    then: CodePiece  # as the week left it
    before: CodePiece | None  # as the week began; None if it was not there
    now: CodePiece | None  # None if it is no longer where it was
    file_before: str
    file_then: str
    commit: Commit | None
    is_uncommitted: bool

    @property
    def has_changed_since(self) -> bool:
        return self.now is None or self.now.text != self.then.text


def find_mechanism_code(
    root: Path, facts: Facts, week: Week, tries: Mapping[ItemPath, Try], is_recorded: bool
) -> dict[ItemPath, MechanismCode]:
    """Find the code behind each Try. A Try whose code cannot be found is left out."""
    now, zone = work_tree(root, facts), facts.policy.zone
    with ExitStack() as stack:
        try:
            history = stack.enter_context(project_history(root, week.start(zone), week.end(zone)))
        except GitError:
            history = None
        finder = _Finder(now, history, facts.policy.grace_end(week), is_recorded)
        found = ((path, finder.code_of(item)) for path, item in tries.items())
        return {path: code for path, code in found if code}


class _Version(NamedTuple):
    tree: ProjectTree
    commit: str | None  # None: the work tree


class _Finder:
    def __init__(
        self,
        now: ProjectTree,
        history: ProjectHistory | None,
        grace_end: datetime,
        is_recorded: bool,
    ) -> None:
        self._now, self._history = now, history
        self._grace_end, self._is_recorded = grace_end, is_recorded
        self._versions: dict[str | None, _Version | None] = {}

    def code_of(self, item: Try) -> MechanismCode | None:
        evidence = item.evidence or StoredReceipt()
        novelty = evidence.novelty or Novelty()
        name = _name_of_work(item, evidence)
        if not name or is_declared_here(item.mechanization.kind):
            return None
        try:
            for version in self.candidates(novelty):
                if then := piece_named(name, version.tree):
                    return self._code(name, then, version, novelty)
        except (OSError, GitError):  # unreadable, or lost from history: there is nothing to show
            pass
        return None

    def candidates(self, novelty: Novelty) -> list[_Version]:
        """The versions in which to look for the work, the most faithful first."""
        work_tree_now = _Version(self._now, None)
        if not self._is_recorded and (novelty.uncommitted or not novelty.end_commit):
            return [work_tree_now]
        # Work that was recorded before its commit is in none of the row's own commits.
        has_commit = novelty.end_commit and not novelty.uncommitted
        at_end = self._version(novelty.end_commit) if has_commit else None
        return [*filter(None, (at_end, self._version(None))), work_tree_now]

    def _version(self, commit: str | None) -> _Version | None:
        """The project at this commit, or else at the grace's end. It is None if git lacks it."""
        if commit not in self._versions:
            self._versions[commit] = None
            with suppress(GitError):
                if self._history and (commit is None or commit.isalnum()):
                    history = self._history
                    later = history.after([commit]) if commit else history.at(self._grace_end)
                    tree = self._now.with_files(later.files)
                    self._versions[commit] = _Version(tree, later.committed.commit)
        return self._versions[commit]

    @cached_property
    def _at_start(self) -> ProjectTree | None:
        return self._now.with_files(self._history.start) if self._history else None

    def _code(
        self, name: str, then: CodePiece, version: _Version, novelty: Novelty
    ) -> MechanismCode:
        start, file = self._at_start, then.file
        file_then = version.tree.text(file)
        committed = version if version.commit else self._version(None)
        commit = None
        if (
            self._history
            and committed
            and committed.commit
            and committed.tree.text(file) == file_then
        ):
            start_commit = self._history.start.commit
            commit = commit_of_lines(
                self._now.root, file, then.lines, start_commit, committed.commit
            )
        return MechanismCode(
            name,
            then,
            before=piece_named(name, start) if start and novelty.verdict else None,
            now=piece_named(name, self._now),
            file_before=start.text(file) if start else "",
            file_then=file_then,
            commit=commit,
            is_uncommitted=commit is None and novelty.uncommitted,
        )


def _name_of_work(item: Try, evidence: StoredReceipt) -> str:
    """The piece of work that a new Try was given, or else the mechanism that the Try cites."""
    novelty = evidence.novelty or Novelty()
    counted_lines = (change.name for change in novelty.line_changes if change.counted)
    if novelty.piece and not novelty.piece.what.startswith("absorbed"):
        return novelty.piece.name
    return next(counted_lines, evidence.mechanism or item.mechanization.reference)


def piece_named(name: str, tree: ProjectTree) -> CodePiece | None:
    """A piece of work or a mechanism, by any of the forms that their names take."""
    file, part = split_reference(name)
    if leaves_project(file):
        return None
    if part and tree.is_code(file):
        return _part_of_file(name, file, part, tree)
    if not part and tree.has(file):
        return CodePiece(file, 1, tree.text(file).rstrip("\n"), is_whole_file=True)
    reference, _, step = name.removeprefix("command ").partition(": ")
    kind: Kind = "commit-gate" if part or tree.has(reference) else "cli"
    for cited, its_step in ((name, ""), (reference, step)):  # a name may hold a colon of its own
        if mechanism := resolve(Citation(kind, cited), tree).whole:
            piece = CodePiece(mechanism.source, mechanism.line, mechanism.text)
            return _step_in(piece, its_step) if its_step else piece
    return None


def _part_of_file(name: str, file: str, part: str, tree: ProjectTree) -> CodePiece | None:
    cases = cases_in(tree, file)
    for case, reference in zip(cases, references_of(file, cases), strict=True):
        if reference == name:
            return CodePiece(file, case.line, case.text)
    parts = tree.program(file).parts
    piece = next((one for one in parts if part in (one.name, masked_code(file, one.name))), None)
    return piece and CodePiece(file, piece.line, piece.text)


def _step_in(definition: CodePiece, start_of_step: str) -> CodePiece | None:
    """One step of a command or a job. A piece's name holds only the start of its text."""
    lines = definition.text.split("\n")
    for offset, line in enumerate(lines):
        position = " ".join(line.split()).find(start_of_step.partition(MASK)[0])
        if position < 0:
            continue
        continued = len(list(takewhile(lambda text: text.endswith("\\"), lines[offset:])))
        rest = "\n".join([" ".join(line.split())[position:], *lines[offset + 1 :][:continued]])
        steps = steps_of(rest)
        text = steps[0].text if steps and not continued else rest
        return CodePiece(definition.file, definition.line + offset, text)
    # The step is spelt otherwise in the file, as a CI action or a Make variable is.
    is_there = words_in(start_of_step.partition(" ")[2]) & words_in(definition.text)
    return definition if is_there else None


def other_changed_files(root: Path, facts: Facts, entry: AuditEntry) -> list[tuple[str, str, str]]:
    """Each file that the audit names as changed behind a command, with its text then and now."""
    now = work_tree(root, facts)
    files = [
        name
        for name in entry.found.detail.split(", ")
        if not leaves_project(name) and now.has(name)
    ]
    if entry.state != "changed" or not files:
        return []
    novelty = (entry.item.evidence and entry.item.evidence.novelty) or Novelty()
    week, zone = entry.week, facts.policy.zone
    with suppress(GitError), project_history(root, week.start(zone), week.end(zone)) as history:
        finder = _Finder(now, history, facts.policy.grace_end(week), is_recorded=True)
        then = finder.candidates(novelty)[0].tree
        return [(file, then.text(file), now.text(file)) for file in files]
    return []
