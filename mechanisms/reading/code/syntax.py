"""A syntax tree without comments, punctuation or any choice that a formatter makes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from sys import intern

import tree_sitter

from ....shell.command import QUOTED, string_content


class Role(IntEnum):
    """What a node does, in terms that all languages share."""

    OTHER = auto()
    TOKEN = auto()  # an operator or a keyword
    IGNORED = auto()
    VARIABLE = auto()
    WORD = auto()  # a name that is no variable: a property, a type, a program
    STRING = auto()
    NUMBER = auto()
    COLLECTION = auto()
    MEMBER = auto()
    CALL = auto()
    ARGUMENTS = auto()
    BLOCK = auto()
    BINDING = auto()
    BRANCH = auto()
    LOOP = auto()
    FUNCTION = auto()
    CLASS = auto()
    IMPORT = auto()
    ASSERT = auto()
    THROW = auto()
    RETURN = auto()


class Syntax:
    __slots__ = ("children", "field", "raw", "role", "text", "type")

    def __init__(
        self,
        raw: tree_sitter.Node,
        role: Role,
        text: str = "",
        children: "list[Syntax] | None" = None,
    ) -> None:
        self.raw, self.role, self.type = raw, role, intern(raw.type)
        self.text = text  # of a leaf
        self.children = children or []
        self.field: str | None = None

    def child(self, *fields: str) -> "Syntax | None":
        return next((child for child in self.children if child.field in fields), None)

    def first(self, role: Role) -> "Syntax | None":
        return next((child for child in self.children if child.role is role), None)

    def walk(self) -> "Iterator[Syntax]":
        waiting: list[Syntax] = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    @property
    def source(self) -> str:
        return (self.raw.text or b"").decode(errors="replace")

    @property
    def name(self) -> str:
        named = self.child("name")
        return (named.text or named.source) if named else ""

    @property
    def lines(self) -> tuple[int, int]:
        """The numbers of its first and last line, counted from 1."""
        return self.raw.start_point[0] + 1, self.raw.end_point[0] + 1

    def chain(self) -> "list[Syntax]":
        """A call laid flat: `expect(a).toBe(b)` gives expect, (a), toBe, (b)."""
        if self.role not in (Role.CALL, Role.MEMBER):
            return [self]
        links: list[Syntax] = []
        for child in self.children:
            if child.field in ("argument", "block"):
                links.append(child)
            elif child.role is not Role.TOKEN:
                links += child.chain()
        return links


def is_name(node: Syntax) -> bool:
    return node.role in (Role.VARIABLE, Role.WORD) and node.field != "argument"


def callee(chain: list[Syntax]) -> str:
    """The names of a chain, as in `expect.toBe`."""
    return ".".join(link.text for link in chain if is_name(link))


def roles(**types: str) -> dict[str, Role]:
    """A table from the grammar's node types, given by role. `TYPE.FIELD` names a child."""
    return {name: Role[role.upper()] for role, names in types.items() for name in names.split()}


def keep_node(node: Syntax) -> Syntax:
    """A rewrite that only stops a node with one child from being replaced by that child."""
    return node


# Punctuation, and keywords that a formatter or a linter's fix swaps for one another.
_NOISE_WORDS = """
    ( ) [ ] { } , ; : . :: -> => ?. $ ${ $( ` #{
    const let var function async await export do end then new
"""
_NOISE = {*_NOISE_WORDS.split(), "\n", "\0"}
_PLAIN_PIECE = re.compile(
    r"\w*(?:string|heredoc)_(?:start|end|content|fragment|literal_content)|escape_\w+"
)


@dataclass(frozen=True)
class Grammar:
    load: Callable[[], object]
    roles: Mapping[str, Role]
    # For the few nodes that must change shape to mean what their role says.
    rewrites: Mapping[str, Callable[[Syntax], Syntax]] = field(
        default_factory=dict[str, Callable[[Syntax], Syntax]]
    )

    @cached_property
    def _language(self) -> tree_sitter.Language:
        return tree_sitter.Language(self.load())

    def parse_raw(self, data: bytes) -> tree_sitter.Node:
        """The grammar's own tree, with nothing left out."""
        return tree_sitter.Parser(self._language).parse(data).root_node

    def parse(self, text: str) -> Syntax:
        """Raises RecursionError if the code nests too deeply."""
        data = text.encode(errors="replace")
        raw = self.parse_raw(data)
        root = self._convert(raw.walk(), data, "") or Syntax(raw, Role.BLOCK)
        if root.role is Role.BLOCK:
            return root
        return Syntax(raw, Role.BLOCK, children=root.children)

    def _convert(self, cursor: tree_sitter.TreeCursor, data: bytes, parent: str) -> Syntax | None:
        raw = cursor.node
        assert raw
        kind, field = raw.type, cursor.field_name
        if not raw.is_named:
            is_noise = kind in _NOISE or raw.is_missing
            return None if is_noise else Syntax(raw, Role.TOKEN, kind)
        role = self.roles.get(kind, Role.OTHER)
        if field and not raw.child_count:
            role = self.roles.get(f"{parent}.{field}", role)
        if role is Role.IGNORED or kind.endswith("comment"):
            return None
        if raw.child_count and not _is_leaf(raw, role):
            node = self._branch(cursor, data, raw, role)
        else:
            node = _leaf(raw, role, data[raw.start_byte : raw.end_byte].decode(errors="replace"))
        if rewrite := self.rewrites.get(kind):
            node = rewrite(node)
        node.field = field and intern(field)
        return node

    def _branch(
        self, cursor: tree_sitter.TreeCursor, data: bytes, raw: tree_sitter.Node, role: Role
    ) -> Syntax:
        children: list[Syntax] = []
        kind, has_more = raw.type, cursor.goto_first_child()
        while has_more:
            if child := self._convert(cursor, data, kind):
                children.append(child)
            has_more = cursor.goto_next_sibling()
        cursor.goto_parent()
        if role is Role.STRING:
            return _interpolated(raw, children)
        if role is Role.OTHER and len(children) == 1 and kind not in self.rewrites:
            return children[0]  # brackets, or a wrapper that the grammar needs
        return Syntax(raw, role, children=children)


def _is_leaf(raw: tree_sitter.Node, role: Role) -> bool:
    if role is Role.STRING:
        return all(_PLAIN_PIECE.fullmatch(piece.type) for piece in raw.named_children)
    return role in (Role.VARIABLE, Role.WORD, Role.NUMBER)


def _leaf(raw: tree_sitter.Node, role: Role, text: str) -> Syntax:
    if role is Role.STRING:
        quoted = QUOTED.fullmatch(text)
        text = string_content(quoted[2] if quoted else text.removeprefix(":") or text)
    return Syntax(raw, role, text)


def _interpolated(raw: tree_sitter.Node, children: list[Syntax]) -> Syntax:
    pieces: list[Syntax] = []
    for child in children:
        if child.role is Role.TOKEN or child.type in ("string_start", "string_end"):
            continue
        if _PLAIN_PIECE.fullmatch(child.type):
            child = Syntax(child.raw, Role.STRING, string_content(child.source))
        pieces.append(child)
    return pieces[0] if len(pieces) == 1 else Syntax(raw, Role.STRING, children=pieces)
