"""A test case, cited as `FILE::CASE`, or by its file alone."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from ...host.project_files import WorkTree
from ...models.paths import canonical_path, leaves_project
from ...models.receipts import Lookup, Mechanism, Work
from ...models.text import closest, comparable, one_line, quoted
from ..case_work import CaseChange, cases_in, changes_in, references_of, work_of
from ..code.outline import TestCase, digest
from ..history_window import HistoryWindow
from ..kinds import split_reference
from ..project_tree import ProjectTree
from ..test_roots import is_named_as_test, may_be_test
from .plain_files import PROSE_FIX, as_prose, is_prose
from .sort import MechanismSort, Resolved, suggestion

_MOST_MARKS = 8
_SEPARATOR = re.compile(r"(?:::|[\s_>›/#.])+")  # runners join a group and a title in many ways


class TestCases(MechanismSort):
    kind = "commit-gate"

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return tree.once("tests", lambda: tree.test_roots.among(tree.files.paths))

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Resolved:
        path, title = split_reference(reference)
        try:
            if refusal := self._refusal(path, tree, suggest):
                return Resolved(refusal)
            cases = cases_in(tree, path)
        except OSError as error:
            message = f"{quoted(path, 120)} was not verified: it cannot be read ({error.strerror})"
            return Resolved(Lookup("unknown", message, "Make it readable."))
        if not cases:
            fix = "Write the test before citing it. A helper or a library goes in mechanized.paths."
            return Resolved(Lookup("stub", f"{quoted(path, 120)} holds no test case", fix))
        mechanisms = tree.once(("mechanisms", path), lambda: _mechanisms(path, cases))
        named = _named(title, cases, [mechanism.reference for mechanism in mechanisms])
        if not named:
            near = (
                suggestion(reference, frozenset(one.reference for one in mechanisms), 0.8)
                if suggest
                else ""
            )
            fix = (
                f"{near}`retro refs {one_line(path)}` lists its cases, and the file alone will do."
            )
            return Resolved(
                Lookup("missing", f"{one_line(path)} has no case {quoted(title, 120)}", fix)
            )
        if live := [mechanisms[index] for index in named if not cases[index].stub]:
            note = "" if live[0].is_parsed else ", in a language that is not parsed"
            return Resolved.of(reference, live, f"the test exists{note}")
        stub = mechanisms[named[0]]
        message = f"{quoted(stub.reference, 120)} {cases[named[0]].stub}"
        message += ", and no other case there can fail" if named[1:] else ", so it cannot fail"
        fix = "Make it assert something about the project's code or data, and let it run."
        return Resolved(Lookup("stub", message, fix), stub)

    def work(self, reference: str, window: HistoryWindow) -> Work:
        path, title = split_reference(reference)
        real = _real_path(path, window.now) or path
        if why_not := window.why_unchanged(real):
            return Work(why_not=why_not)
        cases = cases_in(window.now, path)
        references = references_of(path, cases)
        named = _named(title, cases, references)
        # A case may have been retitled or edited since the window ended.
        by_names = {tuple(cases[index].names): index for index in named}
        by_digest = {cases[index].digest: index for index in named}
        by_both = {(tuple(cases[index].names), cases[index].digest): index for index in named}
        still_there = {tuple(case.names) for case in cases}
        changes: list[CaseChange] = []
        for change in changes_in(real, window):
            names, own = tuple(change.case.names), change.case.digest
            index = by_both.get(
                (names, own), by_names.get(names) if names in still_there else by_digest.get(own)
            )
            if index is not None and change.gain and not cases[index].stub:
                changes.append(
                    replace(
                        change,
                        gain=replace(
                            change.gain, mechanism=references[index], test=references[index]
                        ),
                    )
                )
            elif index is not None:
                changes.append(replace(change, gain=None))
        if title and not changes:
            return Work(why_not=f"git shows no {reference} in the week")
        return work_of(changes, reference)

    def cases(self, reference: str, tree: ProjectTree) -> list[TestCase]:
        """Those that the reference names, but for stubs."""
        path, title = split_reference(reference)
        cases = cases_in(tree, path) if self.resolve(reference, tree).parts else []
        named = _named(title, cases, references_of(path, cases))
        return [cases[index] for index in named if not cases[index].stub]

    def _refusal(self, path: str, tree: ProjectTree, suggest: bool) -> Lookup | None:
        """Why the path is no test file, if it is none."""
        shown, roots = quoted(path, 120), tree.test_roots
        fix = "Cite a regular file under the policy's testRoots, relative to the project's root."
        if leaves_project(path):
            return Lookup("invalid", f"{shown} is absolute or leaves the project", fix)
        if is_prose(path):
            return Lookup("invalid", one_line(as_prose(path)), PROSE_FIX)
        if hidden := roots.hidden_folder_of(path):
            return Lookup("invalid", f"{quoted(hidden, 120)} is a hidden or generated folder", fix)
        if cause := _not_a_file(path, tree):
            return Lookup("invalid", f"{shown} {cause}", fix)
        is_there = tree.has(path)
        if is_there and path in roots:
            is_code = tree.is_code(path) or (is_named_as_test(path) and may_be_test(path))
            fix = "Cite the test that reads it."
            return (
                None if is_code else Lookup("invalid", f"{shown} is data or prose, not a test", fix)
            )
        near = self._near(path, tree) if suggest and not is_there else ""
        if path in roots:
            return Lookup(
                "missing", f"{shown} does not exist", f"{near}Write the test before citing it."
            )
        fix = (
            f"{near}If it is a test, add its folder or a glob to testRoots in .retro/policy.yaml. "
            "Other code goes in mechanized.paths."
        )
        listed = one_line(", ".join(roots.roots)) or "none"
        return Lookup("invalid", f"{shown} is outside the test roots ({listed})", fix)

    def _near(self, path: str, tree: ProjectTree) -> str:
        """Compare names alone: with the shared folder and suffix, every test would look close."""

        def stem(file: str) -> str:
            return (
                posixpath.basename(file)
                .partition(".")[0]
                .removeprefix("test_")
                .removesuffix("_test")
            )

        files = list(self.references(tree))
        near = closest(stem(path)[:200], map(stem, files), cutoff=0.75)
        return suggestion(path, frozenset(file for file in files if stem(file) == near), 0)


def _not_a_file(path: str, tree: ProjectTree) -> str | None:
    if not isinstance(tree.files, WorkTree) or "\0" in path:
        return None
    place, real = tree.files.place_of(path), _real_path(path, tree)
    if real is None or (real != path and not (real in tree.test_roots and tree.has(real))):
        return "is a link, and not to a file under a test root"
    if os.path.isdir(place):  # noqa: PTH112 - false for a name too long
        return "is a folder"
    if not os.path.lexists(place):
        _require_access(place)
        return None
    return None if tree.has(path) else "is not a regular file"


def _require_access(place: Path) -> None:
    """Raises where a folder on the way cannot be read, since then the file may well be there."""
    try:
        place.lstat()
    except PermissionError:
        raise
    except OSError:
        return


def _real_path(path: str, tree: ProjectTree) -> str | None:
    """Where links lead; nothing, if that is outside the project."""
    root, real = (Path(os.path.realpath(one)) for one in (tree.root, tree.root / path))
    return canonical_path(real.relative_to(root).as_posix()) if real.is_relative_to(root) else None


def _mechanisms(path: str, cases: Sequence[TestCase]) -> list[Mechanism]:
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
            [mark for mark in all_marks(case) if holders[mark] == 1][:_MOST_MARKS],
            case.is_parsed,
        )
        for case, reference in zip(cases, references_of(path, cases), strict=True)
    ]


def _named(title: str, cases: Sequence[TestCase], references: Sequence[str]) -> list[int]:
    """The cases that a title names: one, all of a group, or with no title all of the file."""
    if not title:
        return list(range(len(cases)))
    if exact := [index for index, one in enumerate(references) if split_reference(one)[1] == title]:
        return exact

    def plain(names: Sequence[str]) -> str:
        return _SEPARATOR.sub(" ", comparable(" ".join(names))).strip()

    def matching(wanted: str, as_group: bool) -> list[int]:
        return [
            index
            for index, case in enumerate(cases)
            if any(
                plain(case.names[first:last]) == wanted
                for last in (range(1, len(case.names)) if as_group else [len(case.names)])
                for first in range(last)
            )
        ]

    without_row = re.sub(r"\[.*\]$|/[^/]*$", "", title)  # as pytest and Go name a row of a table
    wanted = plain([title])
    return (
        matching(wanted, False) or matching(wanted, True) or matching(plain([without_row]), False)
    )
