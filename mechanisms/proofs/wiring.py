"""Whether the project uses the code that a case tests, going by the names in its syntax trees.

An import, an export or a comment is no use. A decorator, a template, a quoted name or an entry
point in a manifest is one. If the week built some of the functions that a case tests, only those
are noted.

A case tests unused code if only tests use all that it names. It does too if only tests use the new
names, and the others neither lead to code that the week changed nor read a file. So a gate on the
project's own posts or data may have helpers of its own.
"""

import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ...host.project_files import GENERATED_FOLDERS
from ...models.evidence import CodeUse, Wiring
from ..existence import TESTS, never_run
from ..kinds import split_reference
from ..reading.code.outline import Definition, words_in
from ..reading.config_files import is_lock_file
from ..reading.languages import family_of, has_inline_tests, language_of, module_of, suffix_of
from ..reading.project_tree import ProjectTree, once_per_tree
from ..runners.go_build_tags import tags_lacking

_MOST_NOTED = 8
_CODE = ("function", "method", "class")
_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx", ".html", ".erb", ".ejs", ".jinja", ".ipynb")
_MAY_START_CODE = re.compile(r".*(?:\.(?:toml|cfg|ini|ya?ml|sh)|package\.json|[fF]ile)")
# As in the entry point `shop.cli:main`, or in `node -e "require('./gates').check()"`.
_STARTED = re.compile(r"(?<=\w)[:.](\w+)(?=\(|['\"]?\s*$)|\)\.(\w+)\(|\bimport (\w+)", re.MULTILINE)
_MOCKED_MODULE = re.compile(r"""\.(?:mock|doMock|unstable_mockModule|module)\(\s*['"]([^'"]+)""")
# As in patch("shop.send"), patch.object(shop, "send") and spyOn(shop, 'send').
_MOCKED_NAME = re.compile(
    r"""\b(?:patch(?:\.object)?|setattr|spyOn|stub|mock\.method)"""
    r"""\(\s*(?:[\w.]+,\s*)?['"](?:[\w.]+\.)?(\w+)['"]"""
)
_READS_A_FILE = """
    readFile readFileSync readdir readdirSync read read_text read_bytes iterdir glob safe_load
    DictReader ReadFile ReadDir read_to_string
"""
# A framework finds these by their place, so no code of the project names what they define.
_FRAMEWORK_FILE = re.compile(
    r"(?:^|/)(?:(?:app/(?:.*/)?(?:route|page|layout|sitemap|robots)|(?:pages|routes)/.+"
    r"|middleware|\+[\w.]+|[\w-]+\.config)\.[cm]?[jt]sx?"
    r"|(?:settings(?:/\w+)?|management/commands/\w+|middleware)\.py)$"
)


class _FileDefinition(NamedTuple):
    """A definition in a file of the project."""

    file: str
    definition: Definition

    @property
    def key(self) -> tuple[str, int]:
        return self.file, id(self.definition)


class _TestedName(NamedTuple):
    """A name that a case uses, with the definitions that it may mean."""

    name: str
    meanings: Sequence[_FileDefinition]


class _TestFileNames(NamedTuple):
    aliases: dict[str, set[str]]  # the other names of what the file imports under a new one
    by_word: dict[str, list[_TestedName]]


class _Route(NamedTuple):
    place: CodeUse
    is_by_a_program: bool


class _UsageGraph:
    """Who uses what in one version of the project, leaving out its tests."""

    def __init__(self, tree: ProjectTree) -> None:
        self._tree = tree
        self._by_name: dict[str, list[_FileDefinition]] = {}
        self._users: dict[str, list[_FileDefinition]] = {}
        self._defined_in: dict[str, set[str]] = {}
        self._uses: dict[tuple[frozenset[object], tuple[str, ...]], _Route | None] = {}
        self._test_files: dict[str, _TestFileNames] = {}
        for file in tree.files.paths:
            for definition in self._definitions_of(file):
                self._add(_FileDefinition(file, definition))

    def _definitions_of(self, file: str) -> Sequence[Definition]:
        tree = self._tree
        if not GENERATED_FOLDERS.isdisjoint(file.split("/")) or file.startswith(".retro/"):
            return ()
        if file in tree.test_roots and not has_inline_tests(file):
            return ()
        try:
            definitions = tree.definitions(file) if tree.is_code(file) else []
            return [*definitions, *self._names_in_text(file, is_parsed=bool(definitions))]
        except OSError:
            return ()

    def _names_in_text(self, file: str, is_parsed: bool) -> Iterator[Definition]:
        """The names used by a file that has no syntax tree, such as a template or a manifest."""
        if _MAY_START_CODE.fullmatch(file) and not is_lock_file(file):
            names = {"".join(found) for found in _STARTED.findall(self._tree.text(file))}
        elif suffix_of(file) in _TEMPLATES or (self._tree.is_code(file) and not is_parsed):
            names = words_in(self._tree.text(file))
        else:
            return
        yield Definition("", "text", [f".{name}" for name in names], is_entry=True)

    def _add(self, code: _FileDefinition) -> None:
        definition = code.definition
        if definition.kind in ("imports", "tests"):
            return
        if definition.kind not in ("alias", "method"):
            self._defined_in.setdefault(code.file, set()).add(definition.name)
        self._by_name.setdefault(definition.name, []).append(code)
        for name in definition.uses:
            self._users.setdefault(name, []).append(code)

    def subjects_of(self, test: str) -> list[_TestedName]:
        """The project's functions, classes and variables that the test names."""
        file = split_reference(test)[0]
        if not (cases := TESTS.cases(test, self._tree)):
            return []
        words = {word for case in cases for word in f"{case.words} {case.reach}".split()}
        if has_inline_tests(file):  # a case's words leave out the names of its own file
            words.update(*(words_in(case.text) for case in cases))
        if file not in self._test_files:
            self._test_files[file] = self._read_test_file(file)
        aliases, by_word = self._test_files[file]
        words.update(*(aliases[word] for word in words if word in aliases))
        subjects = (subject for word in words for subject in by_word.get(word, ()))
        return sorted(subjects, key=lambda subject: subject.name)

    def _read_test_file(self, file: str) -> _TestFileNames:
        """Look each of the file's names up once, for all its cases."""
        in_file = self._tree.definitions(file)
        imported = {name for part in in_file if part.kind == "imports" for name in part.uses}
        used = {name for part in in_file if part.kind != "imports" for name in part.uses}
        own: set[str] = set()
        if not has_inline_tests(file):
            own = {part.name for part in in_file if part.kind in _CODE}
        # A class that the file uses leads to its methods, by whatever way it was imported.
        for name in used & self._by_name.keys():
            classes = (code for code in self._by_name[name] if code.definition.kind == "class")
            imported.update(*(_module_words(code.file) for code in classes))
        names = _TestFileNames({}, {})
        for alias in (part for part in in_file if part.kind == "alias"):
            names.aliases.setdefault(alias.name, set()).update(name[1:] for name in alias.uses)
        for name in {name.lstrip(".") for name in used} - own:
            meanings = self._meanings(name, file)
            if reached := _within_reach(meanings, file, imported, is_bare=name in used):
                names.by_word.setdefault(name.rstrip("?!"), []).append(_TestedName(name, reached))
        return names

    def _meanings(self, name: str, seen_from: str) -> list[_FileDefinition]:
        defined = (code for code in self._by_name.get(name, ()) if code.definition.kind != "alias")
        return [code for code in defined if family_of(code.file) == family_of(seen_from)]

    def leading_to(self, changed: Iterable[_FileDefinition]) -> set[tuple[str, int]]:
        """The keys of these definitions, and of all that use them by any number of steps."""
        waiting = list(changed)
        found = {code.key for code in waiting}
        while waiting:
            for user in self._users_of(waiting.pop()):
                if user.key not in found:
                    found.add(user.key)
                    waiting.append(user)
        return found

    @cached_property
    def file_readers(self) -> set[tuple[str, int]]:
        """The keys of the definitions that lead to reading a file."""
        spellings = (spelling for name in _READS_A_FILE.split() for spelling in (name, f".{name}"))
        return self.leading_to(user for one in spellings for user in self._users.get(one, ()))

    def use_of(self, subject: _TestedName, cut_off: Collection[str] = ()) -> _Route | None:
        """Find the nearest program that leads to the name.

        If there is none, a function that leads to it and has no user will do, since it may be a
        library's public function. The functions in `cut_off` are known to need a user.
        """
        own = frozenset(code.key for code in subject.meanings)
        key = own, tuple(cut_off)
        if key not in self._uses:
            self._uses[key] = self._search(subject, own, cut_off)
        return self._uses[key]

    def _search(
        self, subject: _TestedName, own: Collection[object], cut_off: Collection[str]
    ) -> _Route | None:
        waiting = deque((code, list[str]()) for code in subject.meanings)
        seen, loose_end = set(own), None
        while waiting:
            code, through = waiting.popleft()
            name, is_alias = code.definition.name, code.definition.kind == "alias"
            use = _Route(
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

    def _users_of(self, code: _FileDefinition) -> Iterator[_FileDefinition]:
        name, family = code.definition.name, family_of(code.file)
        for spelling in (name, f".{name}", f"*{module_of(code.file)}"):
            for user in self._users.get(spelling, ()):
                is_foreign = user.file != code.file
                has_own = spelling == name and name in self._defined_in.get(user.file, ())
                # A script with no suffix may be in any language.
                can_see = user.definition.kind == "text" or family_of(user.file) in ("", family)
                if can_see and user.key != code.key and not (is_foreign and has_own):
                    yield user


@cache
def _module_words(file: str) -> set[str]:
    return words_in(module_of(file))


@cache
def _folder_words(file: str) -> set[str]:
    return words_in(posixpath.dirname(file))


def _within_reach(
    meanings: list[_FileDefinition], test_file: str, imported: set[str], is_bare: bool
) -> list[_FileDefinition]:
    """The definitions that fit the test's imports best. A method `rows.filter` may have none."""
    in_module = [code for code in meanings if _module_words(code.file) <= imported]
    in_package = [code for code in meanings if imported & _folder_words(code.file)]
    if near := in_module or in_package:
        return near
    language = language_of(test_file)
    return [] if language and language.imports_each_name and not is_bare else meanings


@once_per_tree
def _usage(tree: ProjectTree) -> _UsageGraph:
    return _UsageGraph(tree)


@once_per_tree
def _unrun_tests(tree: ProjectTree) -> set[str]:
    return never_run(set(tree.test_files), tree)


def _is_run(test: str, tree: ProjectTree) -> bool:
    return split_reference(test)[0] not in _unrun_tests(tree)


def _is_code(subject: _TestedName) -> bool:
    return any(code.definition.kind in _CODE for code in subject.meanings)


def wiring_of(test: str, tree: ProjectTree, before: ProjectTree | None = None) -> Wiring:
    """How the test is tied into the project. `before` is the project as its week began."""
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
        unused=_unused(test, subjects, tree, before)[:_MOST_NOTED],
        is_run=_is_run(test, tree),
        build_tags=[] if _is_run(test, tree) else tags_lacking(split_reference(test)[0], (), tree),
    )


def _unused(
    test: str, subjects: Sequence[_TestedName], tree: ProjectTree, before: ProjectTree | None
) -> list[str]:
    """The names of what the case is for, if the project uses none of that."""
    mocked = _mocked_in(split_reference(test)[0], tree)
    tested = [subject for subject in subjects if not _is_mocked(subject, mocked)]
    usage = _usage(tree)
    used = [one for one in tested if usage.use_of(one) or _is_used_unseen(one, usage)]
    if not used:
        return [subject.name for subject in list(filter(_is_code, tested)) or tested]
    if before is None:
        return []
    # Beside what the week built, code that leads to none of the week's changes is only set-up.
    dead = [one.name for one in tested if one not in used and _has_changed(one, before)]
    keys = {code.key for subject in used for code in subject.meanings}
    if not dead or keys & _leading_to_changes(before, tree):
        return []
    # A gate on the project's own files needs helpers that only it calls.
    return [] if keys & usage.file_readers else dead


@once_per_tree
def _mocked_in(file: str, tree: ProjectTree) -> set[str]:
    """The names that the test file replaces with mocks, and `*NAME` for each whole module."""
    text = tree.text(file)
    modules = {f"*{module_of(path)}" for path in _MOCKED_MODULE.findall(text)}
    return modules.union(_MOCKED_NAME.findall(text))


def _is_mocked(subject: _TestedName, mocked: Collection[str]) -> bool:
    modules = (f"*{module_of(code.file)}" for code in subject.meanings)
    return subject.name in mocked or all(module in mocked for module in modules)


def _is_used_unseen(subject: _TestedName, usage: _UsageGraph) -> bool:
    """Whether a framework finds it, or it is a variable that holds the project's own data."""
    if not _is_code(subject) and any(code.key in usage.file_readers for code in subject.meanings):
        return True
    return any(_FRAMEWORK_FILE.search(code.file) for code in subject.meanings)


@once_per_tree
def _leading_to_changes(before: ProjectTree, tree: ProjectTree) -> set[tuple[str, int]]:
    changed: list[_FileDefinition] = []
    for file in tree.files.paths:
        is_test = file in tree.test_roots and not has_inline_tests(file)
        if is_test or not tree.is_code(file):
            continue
        if tree.files.blob_id(file) != before.files.blob_id(file):
            new = (
                one for one in tree.definitions(file) if one.digest not in _digests(file, before)
            )
            changed += (_FileDefinition(file, one) for one in new if one.digest)
    return _usage(tree).leading_to(changed)


@once_per_tree
def _digests(file: str, tree: ProjectTree) -> set[str]:
    return {definition.digest for definition in tree.definitions(file)}


def _has_changed(subject: _TestedName, before: ProjectTree) -> bool:
    return any(
        definition.digest not in _digests(file, before) for file, definition in subject.meanings
    )


def may_be_unwired(test: str, tree: ProjectTree) -> bool:
    """Whether nothing runs the test, or it calls code that no program leads to."""
    usage = _usage(tree)
    uses = map(usage.use_of, filter(_is_code, usage.subjects_of(test)))
    return not (_is_run(test, tree) and all(use and use.is_by_a_program for use in uses))


def why_unwired(test: str, recorded: Wiring, tree: ProjectTree) -> str:
    """How the test has lost its ties to the project since it was recorded. Empty if it has not."""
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
