"""What is kept of a parsed file. It is plain data, so that it can be cached as JSON."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

PartKind = Literal["function", "step", "assertion"]
# "top" is a file's top level. "text" is a file that is not parsed, and "tests" a file's cases.
DefinitionKind = Literal[
    "function", "method", "class", "variable", "alias", "top", "imports", "tests", "text"
]

# Among a statement's exports: all that another module has, and JavaScript's default.
ALL_NAMES, DEFAULT = "*", "default"

_SIGNS = bytes(code for code in range(128) if not (chr(code).isalnum() or chr(code) == "_"))
_SIGNS_TO_SPACES = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
_MOST_LINES_SHOWN, _MOST_COLUMNS_SHOWN = 60, 300


class TestCase(NamedTuple):
    names: Sequence[str]  # of its groups, then its title; none if the whole file is the case
    line: int
    text: str
    digest: str  # of its code, whatever its layout, title and local names
    context: str = ""  # digest of the set-up and the imports that it relies on
    shape: str = ""  # digest of its code with every name blanked
    words: str = ""  # the names and literals that a renaming of locals leaves alone
    reach: str = ""  # the same of the helpers, variables and modules that it uses
    set_up_words: str = ""
    row_words: str = ""  # those of the tables that may fill in its title
    assertions: Sequence[str] = ()  # digests, here and below
    inputs: Sequence[str] = ()  # each call that is no assertion, with what it is given
    rows: Sequence[str] = ()
    calls: Sequence[str] = ()  # what it checks by, if it has no assertion of its own
    helpers: Sequence[tuple[str, str, int]] = ()  # name, digest and number of assertions of each
    is_hollow: bool = False  # it could not fail even if it ran
    stub: str = ""  # why it cannot fail
    is_parsed: bool = True


class ProgramPart(NamedTuple):
    """A function, a step or an assertion of a program."""

    kind: PartKind
    name: str
    line: int
    text: str
    digest: str
    words: str
    owner: str = ""  # the function that holds it
    uses: Sequence[str] = ()  # the functions and variables of its file that it names


class Program(NamedTuple):
    parts: Sequence[ProgramPart] = ()
    logic: Sequence[str] = ()  # a digest for each statement and condition
    words: str = ""
    has_no_own_work: bool = False  # it prints or exits, and at most asks other code for its status
    has_entry: bool = False  # it does something when it is started, unlike a library
    unstored_logic: Sequence[str] = ()  # it counts as work, but is in no digest that a row stores
    exit_calls: Sequence[str] = ()  # digests of the calls to other code whose result it exits with

    @property
    def is_idle(self) -> bool:
        """Whether it only prints or exits."""
        return self.has_no_own_work and not self.exit_calls

    @property
    def all_logic(self) -> list[str]:
        return [*self.logic, *self.unstored_logic, *self.exit_calls]


class Definition(NamedTuple):
    """Something that a file defines, with the names that it uses."""

    name: str
    kind: DefinitionKind
    uses: Sequence[str]  # NAME, `.NAME` for a member or a quoted one, `*NAME` for a whole module
    is_entry: bool = False  # it runs without anything in the project naming it
    digest: str = ""


class TopStatement(NamedTuple):
    """A statement at the top of a Python or JavaScript module."""

    text: str
    binds: Sequence[str]  # the names that the rest of its module can use
    exports: Sequence[str]  # those that other modules can import
    is_import: bool


def digest(*pieces: str) -> str:
    joined = "\0" + "".join(f"{piece}\0" for piece in pieces)
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:20]


def words_in(text: str) -> set[str]:
    """Runs of letters and digits. This is some ten times quicker than a regular expression."""
    return set(text.encode(errors="replace").translate(_SIGNS_TO_SPACES).decode().split())


def joined_words(texts: Iterable[str]) -> str:
    return " ".join(sorted(words_in(" ".join(texts))))


def likeness(words: str, other_words: str) -> float:
    """The share of their words that two pieces of code have in common."""
    ours, theirs = set(words.split()), set(other_words.split())
    return len(ours & theirs) / max(len(ours | theirs), 1)


def excerpt(lines: Sequence[str], first: int = 1, last: int | None = None) -> str:
    """The lines of one definition, whole, without the indentation of the first."""
    shown = lines[first - 1 : last]
    indent = shown[0][: len(shown[0]) - len(shown[0].lstrip())] if shown else ""
    return "\n".join(line.removeprefix(indent) for line in shown).strip("\n")


def file_opening(lines: Sequence[str]) -> str:
    """The start of a whole file, cut to what a screen can use."""
    return excerpt([line[:_MOST_COLUMNS_SHOWN] for line in lines[:_MOST_LINES_SHOWN]])
