"""Whether the project uses the code that a case tests, going by the names in its syntax trees."""

import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..host.project_files import GENERATED_FOLDERS
from ..models.evidence import CodeUse, Wiring
from .code.outline import Definition, words_in
from .kinds import split_reference
from .languages import has_inline_tests, language_of, suffix_of
from .project_tree import ProjectTree, once_per_tree
from .sorts import TESTS, never_run

_MOST_NOTED = 8
_CODE = ("function", "method", "class")
_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx", ".html", ".erb", ".ejs", ".jinja", ".ipynb")
_MAY_START_CODE = re.compile(r".*(?:\.(?:toml|cfg|ini|ya?ml|sh)|package\.json|[fF]ile)")
# As in the entry point `shop.cli:main`, or in `node -e "require('./gates').check()"`.
_STARTED = re.compile(r"(?<=\w)[:.](\w+)(?=\(|['\"]?\s*$)|\)\.(\w+)\(|\bimport (\w+)", re.MULTILINE)


class _Code(NamedTuple):
    """A definition in a file of the project."""

    file: str
    definition: Definition

    @property
    def key(self) -> tuple[str, int]:
        return self.file, id(self.definition)


class _Subject(NamedTuple):
    """A name that a case uses, with the definitions that it may mean."""

    name: str
    meanings: Sequence[_Code]


class _Use(NamedTuple):
    place: CodeUse
    is_by_a_program: bool


class _Usage:
    """Who uses what in one version of the project, leaving out its tests."""

    def __init__(self, tree: ProjectTree) -> None:
        self._tree = tree
        self._by_name: dict[str, list[_Code]] = {}
        self._users: dict[str, list[_Code]] = {}
        self._defined_in: dict[str, set[str]] = {}
        self._uses: dict[tuple[frozenset[object], tuple[str, ...]], _Use | None] = {}
        for file in tree.files.paths:
            for definition in self._definitions_of(file):
                self._add(_Code(file, definition))

    def _definitions_of(self, file: str) -> Sequence[Definition]:
        tree = self._tree
        if not GENERATED_FOLDERS.isdisjoint(file.split("/")) or file.startswith(".retro/"):
            return ()
        if file in tree.test_roots and not has_inline_tests(file):
            return ()
        try:
            definitions = tree.definitions(file) if tree.is_code(file) else []
            return [*definitions, *self._as_text(file, is_parsed=bool(definitions))]
        except OSError:
            return ()

    def _as_text(self, file: str, is_parsed: bool) -> Iterator[Definition]:
        """A file that may use code, and in which no syntax tree shows how."""
        if _MAY_START_CODE.fullmatch(file) and "lock" not in file:
            names = {"".join(found) for found in _STARTED.findall(self._tree.text(file))}
        elif suffix_of(file) in _TEMPLATES or (self._tree.is_code(file) and not is_parsed):
            names = words_in(self._tree.text(file))
        else:
            return
        yield Definition("", "text", [f".{name}" for name in names], is_entry=True)

    def _add(self, code: _Code) -> None:
        definition = code.definition
        if definition.kind in ("imports", "tests"):
            return
        if definition.kind not in ("alias", "method"):
            self._defined_in.setdefault(code.file, set()).add(definition.name)
        self._by_name.setdefault(definition.name, []).append(code)
        for name in definition.uses:
            self._users.setdefault(name, []).append(code)

    def subjects_of(self, test: str) -> list[_Subject]:
        """The project's functions, classes and variables that the test names."""
        file = split_reference(test)[0]
        cases = TESTS.cases(test, self._tree)
        words = {word for case in cases for word in f"{case.words} {case.reach}".split()}
        if has_inline_tests(file):  # a case's words leave out the names of its own file
            words.update(*(words_in(case.text) for case in cases))
        in_file = self._tree.definitions(file) if cases else []
        imported = {name for part in in_file if part.kind == "imports" for name in part.uses}
        used = {name for part in in_file if part.kind != "imports" for name in part.uses}
        for alias in (part for part in in_file if part.kind == "alias" and part.name in words):
            words.update(name[1:] for name in alias.uses)
        own: set[str] = set()
        if not has_inline_tests(file):
            own = {part.name for part in in_file if part.kind in _CODE}
        names = {name.lstrip(".") for name in used if name.strip(".?!") in words} - own
        meanings = {name: self._meanings(name, file) for name in sorted(names)}
        # A class that the file uses leads to its methods, by whatever way it was imported.
        for name in used & self._by_name.keys():
            classes = (code for code in self._by_name[name] if code.definition.kind == "class")
            imported.update(*(words_in(_module_of(code.file)) for code in classes))
        return [
            _Subject(name, reached)
            for name, found in meanings.items()
            if (reached := _within_reach(found, file, imported, is_bare=name in used))
        ]

    def _meanings(self, name: str, seen_from: str) -> list[_Code]:
        defined = (code for code in self._by_name.get(name, ()) if code.definition.kind != "alias")
        return [code for code in defined if _family(code.file) == _family(seen_from)]

    def use_of(self, subject: _Subject, cut_off: Collection[str] = ()) -> _Use | None:
        """The nearest program that leads to it, or else a function that does and has no user.

        A library's public function is one of those. But one in `cut_off` is known to need a user.
        """
        own = frozenset(code.key for code in subject.meanings)
        key = own, tuple(cut_off)
        if key not in self._uses:
            self._uses[key] = self._search(subject, own, cut_off)
        return self._uses[key]

    def _search(
        self, subject: _Subject, own: Collection[object], cut_off: Collection[str]
    ) -> _Use | None:
        waiting = deque((code, list[str]()) for code in subject.meanings)
        seen, loose_end = set(own), None
        while waiting:
            code, through = waiting.popleft()
            name, is_alias = code.definition.name, code.definition.kind == "alias"
            use = _Use(
                CodeUse(name=subject.name, file=code.file, through=through),
                code.definition.is_entry,
            )
            if use.is_by_a_program:
                return use
            users = list(self._users_of(code))
            is_between = not (is_alias or code.key in own)
            if is_between and not users and name not in cut_off:
                loose_end = loose_end or use
            for user in users:
                if user.key not in seen:
                    seen.add(user.key)
                    waiting.append((user, [name, *through] if is_between else through))
        return loose_end

    def _users_of(self, code: _Code) -> Iterator[_Code]:
        name, family = code.definition.name, _family(code.file)
        for spelling in (name, f".{name}", f"*{_module_of(code.file)}"):
            for user in self._users.get(spelling, ()):
                is_foreign = user.file != code.file
                has_own = spelling == name and name in self._defined_in.get(user.file, ())
                # A script with no suffix may be in any language.
                can_see = user.definition.kind == "text" or _family(user.file) in ("", family)
                if can_see and user.key != code.key and not (is_foreign and has_own):
                    yield user


def _module_of(file: str) -> str:
    folder, name = posixpath.split(posixpath.splitext(file)[0])
    return posixpath.basename(folder) if name in ("index", "__init__") else name


def _family(file: str) -> str:
    language = language_of(file)
    return language.family if language else ""


def _within_reach(
    meanings: list[_Code], test_file: str, imported: set[str], is_bare: bool
) -> list[_Code]:
    """Those that the test's imports lead to best. `rows.filter` is no `filter` of the project."""
    in_module = [code for code in meanings if words_in(_module_of(code.file)) <= imported]
    in_package = [code for code in meanings if imported & words_in(posixpath.dirname(code.file))]
    if near := in_module or in_package:
        return near
    language = language_of(test_file)
    return [] if language and language.imports_each_name and not is_bare else meanings


@once_per_tree
def _usage(tree: ProjectTree) -> _Usage:
    return _Usage(tree)


@once_per_tree
def _unrun_tests(tree: ProjectTree) -> set[str]:
    return never_run(set(tree.test_files), tree)


def _is_run(test: str, tree: ProjectTree) -> bool:
    return split_reference(test)[0] not in _unrun_tests(tree)


def _is_code(subject: _Subject) -> bool:
    return any(code.definition.kind in _CODE for code in subject.meanings)


def wiring_of(test: str, tree: ProjectTree, before: ProjectTree | None = None) -> Wiring:
    """`before` is the project as the test's week began."""
    if not TESTS.cases(test, tree):
        return Wiring()
    usage = _usage(tree)
    subjects = usage.subjects_of(test)
    uses = {subject.name: use.place for subject in subjects if (use := usage.use_of(subject))}
    code = list(filter(_is_code, subjects))
    # What the week built is what the case is for. The rest of what it calls is its set-up.
    built = [subject for subject in code if before and _has_changed(subject, before)]
    return Wiring(
        uses=[uses[one.name] for one in built or code if one.name in uses][:_MOST_NOTED],
        unused=[] if uses else [subject.name for subject in code][:_MOST_NOTED],
        is_run=_is_run(test, tree),
    )


def _has_changed(subject: _Subject, before: ProjectTree) -> bool:
    return any(
        definition.digest not in {old.digest for old in before.definitions(file)}
        for file, definition in subject.meanings
    )


def may_be_unwired(test: str, tree: ProjectTree) -> bool:
    """Whether nothing runs it, or it calls code that no program leads to."""
    usage = _usage(tree)
    uses = map(usage.use_of, filter(_is_code, usage.subjects_of(test)))
    return not (_is_run(test, tree) and all(use and use.is_by_a_program for use in uses))


def why_unwired(test: str, recorded: Wiring, tree: ProjectTree) -> str:
    """Empty if the test is tied into the project as well as it was."""
    if recorded.is_run and not _is_run(test, tree):
        return "no command, hook or CI job runs it any more"
    if not recorded.uses:
        return ""
    usage = _usage(tree)
    subjects = {one.name: one for one in filter(_is_code, usage.subjects_of(test))}
    noted = {use.name for use in recorded.uses}
    for use in recorded.uses:
        # After a rename, it is one of the others that the case calls today.
        names = [use.name] if use.name in subjects else sorted(subjects.keys() - noted)
        if names and not any(usage.use_of(subjects[name], use.through) for name in names):
            return _no_longer_used(names[0], use)
    return ""


def _no_longer_used(name: str, use: CodeUse) -> str:
    through = f" through {', '.join(use.through)}" if use.through else ""
    return f"{use.file} used {name}{through}, and now only tests lead to it"
