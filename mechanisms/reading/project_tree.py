"""One version of the project, read as code."""

import gc
import importlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from ...host.cache import Cache, version_of
from ...host.project_files import ProjectFiles, WorkTree
from ...ledgers.rows import QuotaRow
from ...models.text import decode
from ...shell.command import Commands
from ...shell.declared import read_commands
from .case_files import TestRoots
from .code.outline import (
    Definition,
    Program,
    TestCase,
    TopStatement,
    digest,
    file_opening,
    joined_words,
)
from .languages import LanguageEntry, is_code, is_shell, language_of, may_be_code, suffix_of

if TYPE_CHECKING:
    from .code.language import Language


MAX_PARSED_BYTES = 1_000_000

T = TypeVar("T")
P = ParamSpec("P")
_GRAMMARS = ("bash", "go", "java", "javascript", "php", "python", "ruby", "rust", "typescript")


def language_named(entry: LanguageEntry) -> "Language":
    module, _, name = entry.name.partition(".")
    return getattr(importlib.import_module(f".languages.{module}", __package__), name)


def once_per_tree(compute: Callable[P, T]) -> Callable[P, T]:
    """Remember a function's results in the tree that is its last argument."""

    @wraps(compute)
    def remembered(*arguments: P.args, **named: P.kwargs) -> T:
        *others, tree = *arguments, *named.values()
        assert isinstance(tree, ProjectTree)
        key = compute, *others
        if key not in tree.results:
            tree.results[key] = compute(*arguments, **named)
        return tree.results[key]

    return remembered


@once_per_tree
def _cases_of(path: str, tree: "ProjectTree") -> list[TestCase]:
    name = f"cases-{tree.files.blob_id(path)}{suffix_of(path)}"
    return tree.cache.get(name, list[TestCase], lambda: _outline(read_cases, path, tree))


@once_per_tree
def _program_of(path: str, tree: "ProjectTree") -> Program:
    name = f"program-{tree.files.blob_id(path)}{suffix_of(path)}"
    return tree.cache.get(name, Program, lambda: _outline(read_program, path, tree))


@once_per_tree
def _definitions_of(path: str, tree: "ProjectTree") -> list[Definition]:
    name = f"definitions-{tree.files.blob_id(path)}{suffix_of(path)}"
    return tree.cache.get(name, list[Definition], lambda: _outline(read_definitions, path, tree))


@once_per_tree
def _top_statements_of(path: str, tree: "ProjectTree") -> list[TopStatement]:
    return _outline(read_top_statements, path, tree)


def _outline(read: Callable[[LanguageEntry | None, str], T], path: str, tree: "ProjectTree") -> T:
    data = tree.files.read(path) or b""
    language = language_of(path, data) if len(data) <= MAX_PARSED_BYTES else None
    outline = read(language, decode(data, "replace"))
    # A syntax tree is hundreds of times its file's size, and its readers hold it in cycles.
    # A command runs with the collector off, so only this frees it.
    gc.collect(0)
    return outline


def read_cases(entry: LanguageEntry | None, text: str) -> list[TestCase]:
    """Parse the cases of a text. Code that cannot be parsed is one case, known by its content."""
    if entry:
        from .code.find_cases import find_cases

        language = language_named(entry)
        with suppress(RecursionError):
            return find_cases(
                language, language.grammar.parse(language.prepare(text)), text.split("\n")
            )
    stub = "" if text.strip() else "is empty"
    shown, words = file_opening(text.split("\n")), joined_words([text[:MAX_PARSED_BYTES]])
    return [TestCase((), 1, shown, _content_digest(text), words=words, stub=stub, is_parsed=False)]


@lru_cache(maxsize=256)  # commands hold short programs, as in `node -e`
def read_program(entry: LanguageEntry | None, text: str) -> Program:
    if entry:
        from .code.find_parts import program_in

        language = language_named(entry)
        with suppress(RecursionError):
            return program_in(language, language.grammar.parse(text), text.split("\n"))
    return Program(logic=[_content_digest(text)], has_no_own_work=not text.strip(), has_entry=True)


def read_definitions(entry: LanguageEntry | None, text: str) -> list[Definition]:
    """Parse the definitions of a text. Code that cannot be parsed has none."""
    if entry:
        from .code.find_uses import definitions_in

        language = language_named(entry)
        with suppress(RecursionError):
            return definitions_in(language, language.grammar.parse(text), entry.imports_each_name)
    return []


def read_top_statements(entry: LanguageEntry | None, text: str) -> list[TopStatement]:
    """Parse the statements of a module. Only a language that imports each name has them."""
    if not (entry and entry.imports_each_name):
        return []
    from .code.top_level import top_statements

    return top_statements(language_named(entry), text, exports_all=entry.family == "python")


def _content_digest(text: str) -> str:
    return digest(*text.split())


@dataclass(frozen=True, eq=False)
class ProjectTree:
    """The work tree or a commit, with what has been read of it so far."""

    root: Path
    files: ProjectFiles
    test_roots: TestRoots
    quotas: Sequence[QuotaRow]
    cache: Cache
    results: dict[object, Any] = field(default_factory=dict[object, Any])  # of `once_per_tree`

    @classmethod
    def on_disk(
        cls,
        root: Path,
        test_roots: Sequence[str] = (),
        quotas: Sequence[QuotaRow] = (),
        cache_folder: str = "",
    ) -> "ProjectTree":
        outlines = _outlines(cache_folder)
        return cls(root, WorkTree(root), TestRoots(test_roots), quotas, outlines)

    def with_files(self, files: ProjectFiles) -> "ProjectTree":
        return replace(self, files=files, results={})

    def has(self, path: str) -> bool:
        return self.files.blob_id(path) is not None

    def text(self, path: str) -> str:
        return decode(self.files.read(path) or b"", "replace")

    def is_code(self, path: str) -> bool:
        if not (may_be_code(path) and self.has(path)):
            return False
        return is_code(path, b"") or is_code(path, self.files.read(path) or b"")

    def is_shell(self, path: str) -> bool:
        """Whether it is a shell script. Only a file without a suffix is read to tell."""
        data = b"" if suffix_of(path) else self.files.read(path) or b""
        return is_shell(path, data) and self.has(path)

    def cases(self, path: str) -> list[TestCase]:
        return _cases_of(path, self) if self.has(path) else []

    def program(self, path: str) -> Program:
        return _program_of(path, self) if self.has(path) else Program()

    def definitions(self, path: str) -> list[Definition]:
        return _definitions_of(path, self) if self.has(path) else []

    def top_statements(self, path: str) -> list[TopStatement]:
        return _top_statements_of(path, self) if self.has(path) else []

    @cached_property
    def test_files(self) -> list[str]:
        return self.test_roots.among(self.files.paths)

    @cached_property
    def commands(self) -> Commands:
        return read_commands(self.files)


@cache
def _outlines(cache_folder: str) -> Cache:
    """Outlines go by a file's content, so all the trees of one process share them."""
    grammars = [f"tree-sitter-{name}" for name in _GRAMMARS]
    version = version_of(Path(__file__).parent.rglob("*.py"), ["tree-sitter", *grammars])
    return Cache(cache_folder, "code", version)
