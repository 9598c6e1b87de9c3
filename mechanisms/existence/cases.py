"""A test case, cited as `FILE::CASE`, or by its file alone.

A case is a stub if it is empty, only prints, is always skipped or asserts only constants. One that
calls the project's code is no stub, since the call can fail. Helpers in the same file are read, and
others are taken on trust. A Rust file without cases counts only if it asserts and lies directly in
`tests/`. A link counts only if it ends at a file under a test root.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

from ...host.project_files import WorkTree
from ...models.paths import canonical_path, leaves_project
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt
from ...models.text import KnownNames, comparable, one_line, quoted
from ..kinds import split_reference
from ..novelty.case_work import CaseChange, cases_in, changes_in, references_of, work_of
from ..novelty.history_window import HistoryWindow
from ..reading.case_files import is_named_as_test, may_be_test
from ..reading.code.outline import TestCase, digest
from ..reading.project_tree import ProjectTree, once_per_tree
from ..runners.printed_titles import tables_that_print
from .files import PROSE_FIX, as_prose, is_prose
from .finder import MOST_MARKS, MechanismFinder, receipt_for

_SEPARATOR = r"(?:::|[\s_>›/#.])+"  # runners join a group and a title in many ways
# Where a runner starts to add a row's name to its case's.
_ROW = re.compile(
    r"\["  # pytest
    r"|/"  # Go
    r"|(?<=\w)\("  # JUnit
    r"| with (?:data set|dataset|\()|#\d"  # PHPUnit and Pest
    r"|(?P<unsure> \(|::|_\d+(?:_|$))"  # unittest's subtests, rstest and test-case, parameterized
)


class _TestFile:
    """The cases of one file, stubs too, and the ways in which a title can name them."""

    def __init__(self, path: str, cases: list[TestCase]) -> None:
        self.path, self.cases, self.references = path, cases, references_of(path, cases)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        return _mechanisms(self.cases, self.references, self.path)

    @cached_property
    def known_names(self) -> KnownNames:
        return KnownNames(self.references)

    def named_by(self, title: str) -> list[int]:
        """The indexes of the cases that a title names: one, a group or, with no title, all."""
        if not title:
            return list(range(len(self.cases)))
        if exact := self._by_exact_title.get(title):
            return exact
        by_case, by_group = self._by_loose_title
        wanted = _loose_form([title])
        if matches := by_case.get(wanted) or by_group.get(wanted):
            return sorted(matches)
        for without_row, is_unsure in _titles_without_row(title):
            named = by_case.get(_loose_form([without_row]), ())
            if tables := [index for index in named if self.cases[index].rows or not is_unsure]:
                return sorted(tables)
        return tables_that_print(title, self.cases)

    @cached_property
    def _by_exact_title(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, reference in enumerate(self.references):
            indexes.setdefault(split_reference(reference)[1], []).append(index)
        return indexes

    @cached_property
    def _by_loose_title(self) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
        """By the names of a case, and by those of its groups. Outer groups may be left out."""
        by_case: dict[str, set[int]] = {}
        by_group: dict[str, set[int]] = {}
        for index, case in enumerate(self.cases):
            for first, last in combinations(range(len(case.names) + 1), 2):
                table = by_case if last == len(case.names) else by_group
                table.setdefault(_loose_form(case.names[first:last]), set()).add(index)
        return by_case, by_group


@once_per_tree
def _test_file(path: str, tree: ProjectTree) -> _TestFile:
    return _TestFile(path, cases_in(tree, path))


class TestCases(MechanismFinder):
    kind = "commit-gate"

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return tree.test_files

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        path, title = split_reference(reference)
        try:
            if refusal := self._refusal(path, suggest, tree):
                return Receipt(refusal)
            file = _test_file(path, tree)
        except OSError as error:
            message = f"{quoted(path, 120)} was not verified: it cannot be read ({error.strerror})"
            return Receipt(Existence("unknown", message, "Make it readable."))
        if not file.cases:
            fix = (
                "Write the test before citing it. A helper or a library goes in the Try's `paths`."
            )
            return Receipt(Existence("stub", f"{quoted(path, 120)} holds no test case", fix))
        if not (named := file.named_by(title)):
            near = file.known_names.suggestion(reference, 0.8) if suggest else ""
            shown = one_line(path)
            fix = f"{near}`retro refs {shown}` lists its cases, and the file alone will do."
            return Receipt(Existence("missing", f"{shown} has no case {quoted(title, 120)}", fix))
        if live := [file.mechanisms[index] for index in named if not file.cases[index].stub]:
            note = "" if live[0].is_parsed else ", in a language that is not parsed"
            return receipt_for(reference, live, f"the test exists{note}")
        stub = file.mechanisms[named[0]]
        message = f"{quoted(stub.reference, 120)} {file.cases[named[0]].stub}"
        effect = "and no other case there can fail" if len(named) > 1 else "so it cannot fail"
        fix = "Make it assert something about the project's code or data, and let it run."
        return Receipt(Existence("stub", f"{message}, {effect}", fix), stub)

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        path, title = split_reference(reference)
        real_path = _real_path(path, window.now) or path
        if why_not := window.why_unchanged(real_path):
            return FoundWork(why_not=why_not)
        file = _test_file(path, window.now)
        cases, named = file.cases, file.named_by(title)
        # A case may have been retitled or edited since the window ended.
        by_names = {tuple(cases[index].names): index for index in named}
        by_digest = {cases[index].digest: index for index in named}
        by_both = {(tuple(cases[index].names), cases[index].digest): index for index in named}
        all_names = {tuple(case.names) for case in cases}

        def index_today(case: TestCase) -> int | None:
            names = tuple(case.names)
            if (names, case.digest) in by_both:
                return by_both[names, case.digest]
            if names in all_names:
                return by_names.get(names)
            return by_digest.get(case.digest)

        changes: list[CaseChange] = []
        for change in changes_in(real_path, window):
            if (index := index_today(change.case)) is None:
                continue
            piece, cited_as = None, file.references[index]
            if change.piece and not cases[index].stub:
                piece = change.piece._replace(mechanism=cited_as, test=cited_as)
            changes.append(change._replace(piece=piece))
        if title and not changes:
            return FoundWork(why_not=f"git shows no {reference} in the week")
        return work_of(changes, reference)

    def cases(self, reference: str, tree: ProjectTree) -> list[TestCase]:
        """The cases that the reference names, without stubs."""
        if not self.resolve(reference, tree).parts:
            return []
        path, title = split_reference(reference)
        file = _test_file(path, tree)
        return [file.cases[index] for index in file.named_by(title) if not file.cases[index].stub]

    @once_per_tree
    def _refusal(self, path: str, suggest: bool, tree: ProjectTree) -> Existence | None:
        """Why the path is no test file, if it is none."""
        shown, roots = quoted(path, 120), tree.test_roots
        fix = "Cite a regular file under the policy's testRoots, relative to the project's root."
        if leaves_project(path):
            return Existence("invalid", f"{shown} is absolute or leaves the project", fix)
        if is_prose(path):
            return Existence("invalid", one_line(as_prose(path)), PROSE_FIX)
        if hidden := roots.hidden_folder_of(path):
            return Existence(
                "invalid", f"{quoted(hidden, 120)} is a hidden or generated folder", fix
            )
        if cause := _not_a_file(path, tree):
            return Existence("invalid", f"{shown} {cause}", fix)
        is_there = tree.has(path)
        if is_there and path in roots:
            if tree.is_code(path) or (is_named_as_test(path) and may_be_test(path)):
                return None
            fix = "Cite the test that reads it."
            return Existence("invalid", f"{shown} is data or prose, not a test", fix)
        near = self._near(path, tree) if suggest and not is_there else ""
        if path in roots:
            return Existence(
                "missing", f"{shown} does not exist", f"{near}Write the test before citing it."
            )
        fix = (
            f"{near}If it is a test, add its folder or a glob to testRoots in .retro/policy.yaml. "
            "Other code goes in the Try's `paths`."
        )
        listed = one_line(", ".join(roots.roots)) or "none"
        return Existence("invalid", f"{shown} is outside the test roots ({listed})", fix)

    def _near(self, path: str, tree: ProjectTree) -> str:
        """Compare names alone: with the shared folder and suffix, every test would look close."""
        by_stem, stems = _tests_by_stem(tree)
        if (stem := stems.closest(_stem(path), 0.75)) is None:
            return ""
        return KnownNames(by_stem[stem]).suggestion(path, 0)


def _stem(file: str) -> str:
    name = posixpath.basename(file).partition(".")[0]
    return name.removeprefix("test_").removesuffix("_test")


@once_per_tree
def _tests_by_stem(tree: ProjectTree) -> tuple[dict[str, list[str]], KnownNames]:
    by_stem: dict[str, list[str]] = {}
    for file in tree.test_files:
        by_stem.setdefault(_stem(file), []).append(file)
    return by_stem, KnownNames(by_stem)


def _not_a_file(path: str, tree: ProjectTree) -> str | None:
    if not isinstance(tree.files, WorkTree) or "\0" in path:
        return None
    place, real = tree.files.place_of(path), _real_path(path, tree)
    if real is None or (real != path and not (real in tree.test_roots and tree.has(real))):
        return "is a link, and not to a file under a test root"
    if os.path.isdir(place):  # noqa: PTH112 - false for a name too long
        return "is a folder"
    if not os.path.lexists(place):
        try:
            place.lstat()
        except OSError as error:
            if isinstance(error, PermissionError):  # then the file may well be there
                raise
        return None
    return None if tree.has(path) else "is not a regular file"


@once_per_tree
def _real_path(path: str, tree: ProjectTree) -> str | None:
    """The path with its links followed, or None if they lead out of the project."""
    root = os.path.realpath(tree.root).rstrip("/") + "/"
    real = os.path.realpath(tree.root / path)
    if not f"{real}/".startswith(root):
        return None
    return canonical_path(real[len(root) :] or ".")


def _mechanisms(cases: Sequence[TestCase], references: list[str], path: str) -> list[Mechanism]:
    def all_marks(case: TestCase) -> list[str]:
        return list(
            dict.fromkeys((digest(case.digest, case.context), case.digest, *case.assertions))
        )

    # A mark that two cases share could make a deleted one look moved.
    holders = Counter(mark for case in cases for mark in all_marks(case))
    return [
        Mechanism(
            reference,
            path,
            case.line,
            case.text,
            case.words,
            {reference: case.digest},
            [mark for mark in all_marks(case) if holders[mark] == 1][:MOST_MARKS],
            case.is_parsed,
        )
        for case, reference in zip(cases, references, strict=True)
    ]


# Finding a case by the title that a runner prints, which for a row of a table is not the code's.


def _loose_form(names: Sequence[str]) -> str:
    return re.sub(_SEPARATOR, " ", comparable(" ".join(names))).strip()


def _titles_without_row(title: str) -> Iterator[tuple[str, bool]]:
    """The longest first, each with whether what was cut could well be a misspelling instead."""
    for row in reversed(list(_ROW.finditer(title))):
        yield title[: row.start()], bool(row["unsure"])
