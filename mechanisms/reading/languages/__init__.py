"""The languages that are parsed. Each has a module here, which loads when a file needs it."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple


class LanguageEntry(NamedTuple):
    """How to know a language's files, and where its tests lie by convention."""

    name: str  # the module, and the `Language` in it
    suffixes: str
    interpreters: str
    test_patterns: str
    has_inline_tests: bool = False  # its cases may stand in the files that they test

    @property
    def family(self) -> str:
        """The same for languages whose files use one another, as JavaScript and TypeScript."""
        return self.name.partition(".")[0]

    @property
    def imports_each_name(self) -> bool:
        """Whether a file sees another's names only by importing them."""
        return self.family in ("python", "javascript")


_JS_TESTS = "**/*.test.* **/*.spec.* **/__tests__/**"

LANGUAGES = (
    LanguageEntry("python.PYTHON", ".py", "python uv", "**/test_*.py **/*_test.py"),
    LanguageEntry("javascript.JAVASCRIPT", ".js .mjs .cjs .jsx", "node bun", _JS_TESTS),
    LanguageEntry("javascript.TYPESCRIPT", ".ts .mts .cts", "deno tsx ts-node", _JS_TESTS),
    LanguageEntry("javascript.TSX", ".tsx", "", _JS_TESTS),
    LanguageEntry("go.GO", ".go", "", "**/*_test.go"),
    LanguageEntry("rust.RUST", ".rs", "", "**/*.rs", has_inline_tests=True),
    LanguageEntry("ruby.RUBY", ".rb .rake", "ruby", "**/*_spec.rb **/*_test.rb"),
    LanguageEntry("java.JAVA", ".java", "", "**/src/test/**"),
    LanguageEntry("php.PHP", ".php", "php", "**/*Test.php"),
    LanguageEntry("shell.SHELL", ".sh .bash", "sh bash dash ksh", ""),
    LanguageEntry("shell.BATS", ".bats", "bats", "**/*.bats"),
)

_BY_SUFFIX = {suffix: entry for entry in LANGUAGES for suffix in entry.suffixes.split()}
_BY_INTERPRETER = {name: entry for entry in LANGUAGES for name in entry.interpreters.split()}
_NOT_PARSED = """
    .awk .c .cc .clj .cljs .cpp .cr .cs .cxx .d .dart .elm .erl .ex .exs .f90 .feature .fish .fs
    .gleam .groovy .h .hpp .hs .http .hurl .jl .kt .kts .lua .m .ml .mm .nim .pl .pm .ps1 .r .rego
    .rkt .robot .scala .sol .sql .svelte .swift .t .tcl .tf .vb .vim .vue .zig .zsh
"""
_CODE_SUFFIXES = frozenset((*_BY_SUFFIX, *_NOT_PARSED.split()))


@lru_cache(maxsize=4096)
def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def language_of(path: str, data: bytes = b"") -> LanguageEntry | None:
    """The file's language, by its suffix or, if it has none, by its `#!` line."""
    if suffix_of(path) or not data.startswith(b"#!"):
        return _BY_SUFFIX.get(suffix_of(path))
    words = re.findall(r"[a-z][a-z-]*", data[:200].partition(b"\n")[0].decode(errors="replace"))
    return next(filter(None, map(language_run_by, words)), None)


def family_of(path: str) -> str:
    language = language_of(path)
    return language.family if language else ""


def module_of(path: str) -> str:
    """The last name in an import of the file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("index", "__init__") else name


def language_run_by(interpreter: str) -> LanguageEntry | None:
    return _BY_INTERPRETER.get(interpreter.rstrip("0123456789."))


def has_inline_tests(path: str) -> bool:
    """Whether the file may hold both code and the tests of it."""
    language = language_of(path)
    return bool(language and language.has_inline_tests and "tests" not in path.split("/")[:-1])


def may_be_code(path: str) -> bool:
    """Whether the file's name allows it to be code. One with no suffix may be a script."""
    return suffix_of(path) in _CODE_SUFFIXES or not suffix_of(path)


def is_code(path: str, data: bytes) -> bool:
    return suffix_of(path) in _CODE_SUFFIXES or data.startswith(b"#!")


def is_shell(path: str, data: bytes) -> bool:
    language = language_of(path, data)
    return language is not None and language.suffixes.startswith(".sh")
