"""What reading a stretch of code gives: its normal form, its assertions and its steps."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from .language import Language
from .syntax import Role, Syntax, callee, is_name

_EACH = re.compile(r"forEach|for_each|each(?:_\w+)?|map")
_LIST_OF_ARGUMENTS = re.compile(r"(?:Stream|IntStream|List|Set)\.of(?:\.stream)?|Arrays\.asList.*")
_VIEW = re.compile(
    r"(?:.*\.)?(?:entries|keys|values|items|enumerate|zip|sorted|list|tuple|iter|into_iter|vec"
    r"|freeze|stream|map|flatMap|each|for|Set|Map|dict)"
)
_MOST_STEPS = 8  # names may be defined by one another in a circle


@dataclass(eq=False)
class Value:
    """What a variable holds."""

    text: str
    sources: "Sequence[Value]" = ()  # every value that went into it
    node: Syntax | None = None
    may_vary: bool = False


UNKNOWN = Value("", may_vary=True)  # anything from outside the code that is being read


def varies(values: Sequence[Value]) -> bool:
    return any(value.may_vary for value in values)


class Statement(NamedTuple):
    """An assertion, a call or a step, with the values that it depends on."""

    node: Syntax
    text: str  # in normal form
    sources: Sequence[Value]
    callee: str = ""
    is_check: bool = True  # False for a claim such as `checkout(cart)`, which is only a call


@dataclass
class Body:
    """What was found in a function, a block or a statement."""

    text: str = ""  # in normal form
    claims: list[Statement] = field(default_factory=list[Statement])  # constant assertions too
    # Assertions that the normal form, of which rows store digests, treats as plain calls.
    checking_calls: list[Statement] = field(default_factory=list[Statement])
    calls: list[Statement] = field(default_factory=list[Statement])  # that assert nothing visible
    steps: list[Statement] = field(default_factory=list[Statement])  # the outermost statements
    logic: list[str] = field(default_factory=list[str])  # every statement and condition
    rows: list[str] = field(default_factory=list[str])  # of the tables that it asserts over
    other_rows: list[str] = field(default_factory=list[str])
    inputs: list[str] = field(default_factory=list[str])  # each call that is no assertion
    helpers: "dict[str, Body]" = field(default_factory=dict[str, "Body"])
    imports: set[str] = field(default_factory=set[str])
    reach: set[str] = field(default_factory=set[str])  # the words of what it uses from outside
    words: list[str] = field(default_factory=list[str])
    shape: list[str] = field(default_factory=list[str])  # its literals, and a blank for each name
    has_work: bool = False  # it does more than print, and handle constants
    is_skipped: bool = False
    swallows_failures: bool = False

    def use(self, other: "Body") -> None:
        """Note a helper or a variable of the file."""
        self.imports |= other.imports
        self.reach.update(other.reach, other.words)

    @property
    def checks(self) -> list[Statement]:
        return [claim for claim in (*self.claims, *self.checking_calls) if claim.is_check]

    @property
    def assertions(self) -> list[Statement]:
        """The checks that could fail. Ask only after reading: a later line may change a value."""
        return [claim for claim in self.checks if varies(claim.sources)]


class NameScope(Protocol):
    """What the rest of a file says about the names in a stretch of code."""

    language: Language
    is_program: bool  # or else a test

    def value_of(self, name: str, into: Body) -> Value | None: ...

    def helper(self, name: str) -> Body | None: ...

    def is_from_project(self, name: str) -> bool:
        """Whether a test imports the name from the project, and not from a library that we know."""
        ...

    def is_set_aside(self, node: Syntax) -> bool:
        """Whether the node is read on its own, as a case within a case is."""
        ...


# The rows of a table-driven test.


def iterated_by(call: Syntax) -> Syntax | None:
    """The table of a call such as `rows.forEach(…)`."""
    chain = call.chain()
    is_each = any(is_name(link) and _EACH.fullmatch(link.text) for link in chain[1:])
    if not is_each:
        return None
    return Syntax(call.raw, Role.OTHER, children=[link for link in chain if not _is_code(link)])


def rows_in(
    table: Syntax, node_of: Callable[[str], Syntax | None], steps: int = _MOST_STEPS
) -> list[Syntax]:
    """The rows that are written out in the file. A computed table has none."""
    if table.role is Role.COLLECTION:
        return [row for row in table.children if row.role is not Role.TOKEN]
    if not steps:
        return []
    places = table.children
    if table.role in (Role.VARIABLE, Role.WORD):
        places = list(filter(None, [node_of(table.text)]))
    elif table.role is Role.FUNCTION:
        if yielded := [node for node in table.walk() if node.type.startswith("yield")]:
            return [node for node in yielded if node.children]
        places = [node for node in table.walk() if node.role is Role.RETURN]
    elif table.role is Role.CALL:
        chain = table.chain()
        if _LIST_OF_ARGUMENTS.fullmatch(callee(chain)):
            return next(
                (link.children for link in chain if link.role is Role.ARGUMENTS), list[Syntax]()
            )
        places = chain if _VIEW.fullmatch(callee(chain)) else chain[:1]
    return next(
        filter(None, (rows_in(place, node_of, steps - 1) for place in places)), list[Syntax]()
    )


def _is_code(link: Syntax) -> bool:
    return link.role is Role.FUNCTION or link.first(Role.FUNCTION) is not None
