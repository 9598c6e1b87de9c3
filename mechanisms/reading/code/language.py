"""What must be said about a language for its tests and programs to be read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

from .syntax import Grammar, Syntax

CallKind = Literal["skip", "idle", "plan", "fail", "compare", "assert", "other"]

# Built-in methods that give a constant when all that they are given is constant.
_PURE = """
    len length size count str String int Number float bool Boolean list tuple dict set sorted sum
    min max abs range isinstance Array isArray Math undefined NaN upper lower toUpperCase
    toLowerCase upcase includes include contains startswith startsWith trim strip join split
    to_s to_string toString is_empty isEmpty empty? nil? vec Some Ok None List of strlen
    eq eql equal equals be be_truthy be_falsey be_nil is equalTo
"""


class TestDeclaration(NamedTuple):
    """A test case, or a group of them, as its framework declares it."""

    title: str
    body: Syntax | None
    is_group: bool = False
    is_skipped: bool = False
    is_inverted: bool = False  # its runner reports a pass when it fails
    tables: Sequence[Syntax] = ()  # expressions that hold its rows
    rows: Sequence[Syntax] = ()  # rows that are given one by one
    providers: Sequence[str] = ()  # functions of the file that give its rows
    fixtures: Sequence[str] = ()  # parameters that are told apart by their names
    subject: str = ""  # what a group hands to its cases: a base class, or `described_class`
    first_line: int | None = None  # if its marks stand above it


@dataclass(frozen=True, eq=False)
class Language:
    """Each pattern is matched with the names of a call, as in `expect.not.toBe`."""

    grammar: Grammar
    # Given a node and those around it: the case or group that it declares, if any.
    declares: Callable[[Syntax, Sequence[Syntax]], TestDeclaration | None]
    compares: str  # assertions that look at nothing but their arguments
    asserts: str  # all other assertions
    fails: str  # calls that fail whenever they are reached
    skips: str
    idles: str  # calls that neither check nor change anything
    plans: str = "(?!)"  # calls that demand a number of assertions
    pure: str = ""  # more built-in names, and those of the test framework
    builtins: str = ""  # the pure names that stand alone. Any other, as `sum`, is the project's
    libraries: str = ""  # matches the imports that bring these patterns' names; by default, all
    catches: str = "(?!)"  # matches the heading of a handler that would catch a failed assertion
    has_subtests: bool = False
    conditions_can_assert: bool = True  # in a shell, `if [ -f a ]` only asks
    prepare: Callable[[str], str] = str  # rewrites the source and keeps its lines

    def kind_of(self, callee: str) -> CallKind:
        return _kind_of(self, callee)

    def is_pure(self, name: str) -> bool:
        return name in self._pure_names

    @cached_property
    def _pure_names(self) -> frozenset[str]:
        return frozenset(f"{_PURE} {self.pure}".split())

    def is_builtin(self, name: str) -> bool:
        return name in self.builtins.split() or name in self.pure.split()


@cache
def _kind_of(language: Language, callee: str) -> CallKind:
    patterns: dict[CallKind, str] = {
        "skip": language.skips,
        "plan": language.plans,
        "idle": language.idles,
        "fail": language.fails,
        "compare": language.compares,
        "assert": language.asserts,
    }
    for kind, pattern in patterns.items():
        if re.fullmatch(pattern, callee):
            return kind
    return "other"
