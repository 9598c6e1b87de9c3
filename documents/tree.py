"""A YAML or JSON file as an immutable tree that keeps its positions and comments.

Every scalar is the text as typed. A comment belongs to the key or item that it stands above or
beside, so it follows that item through an edit. Edits return a new tree that shares the rest.
"""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..models.findings import Finding
from ..models.paths import TreePath

Plain = str | Sequence["Plain"] | Mapping[str, "Plain"] | None

_LITERAL = r"(?i:true|false)|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?"
_uids = itertools.count(1)


@dataclass(frozen=True, eq=False)
class Node:
    value: "str | list[Node] | dict[str, Node] | None" = None
    line: int = 0  # 0: not in the file yet
    column: int = 0
    above: tuple[str, ...] = ()  # whole comment lines; "" is a blank line
    beside: str = ""
    below: tuple[str, ...] = ()  # on the root: what follows the last entry
    is_quoted: bool = False
    uid: int = field(default_factory=lambda: next(_uids))  # survives edits, moves and merges

    @classmethod
    def of(cls, data: Plain | float) -> "Node":
        if data is None or isinstance(data, str):
            return cls(data)
        if isinstance(data, int | float):
            return cls(str(data))
        if isinstance(data, Mapping):
            return cls({key: cls.of(value) for key, value in data.items()})
        return cls([cls.of(value) for value in data])

    @property
    def fields(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> "list[Node]":
        return self.value if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        """The scalar; or, where a structure stands in its place, that structure on one line."""
        if isinstance(self.value, list | dict):
            return json.dumps(self.plain(), ensure_ascii=False)
        return self.value or ""

    def plain(self) -> Plain:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def typed(self) -> object:
        """The value as JSON means it, where unquoted numbers and booleans are not text."""
        if isinstance(self.value, dict):
            return {key: node.typed() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.typed() for node in self.value]
        is_literal = self.value and not self.is_quoted and re.fullmatch(_LITERAL, self.value)
        return json.loads(self.value.lower()) if self.value and is_literal else self.value

    def walk(self, path: TreePath = ()) -> "Iterator[tuple[TreePath, Node]]":
        yield path, self
        for step, child in (*self.fields.items(), *enumerate(self.items)):
            yield from child.walk((*path, step))

    def content(self) -> dict[TreePath, str]:
        """What the node says. A blank field and a missing one say the same."""
        texts = ((path, node.value) for path, node in self.walk())
        return {path: text for path, text in texts if isinstance(text, str) and text}

    def comments(self) -> list[str]:
        """The comments above, beside and inside the node, each with its sign."""
        lines = (line for _, node in self.walk() for line in (*node.above, node.beside))
        return [line for line in lines if line]

    def is_blank(self) -> bool:
        return not self.content()

    def child(self, step: str | int) -> "Node | None":
        if isinstance(step, str):
            return self.fields.get(step)
        return self.items[step] if step < len(self.items) else None

    def get(self, path: TreePath) -> "Node | None":
        node = self
        for step in path:
            if (node := node.child(step)) is None:
                return None
        return node

    def text_at(self, path: TreePath) -> str:
        node = self.get(path)
        return node.text if node else ""

    def items_at(self, path: TreePath) -> "list[Node]":
        node = self.get(path)
        return node.items if node else []

    def nearest(self, path: TreePath) -> "Node":
        """The node at the path, or the deepest one on the way there that is in the file."""
        child = self.child(path[0]) if path else None
        return child.nearest(path[1:]) if child and child.line else self

    def holding(self, value: "str | list[Node] | dict[str, Node] | None") -> "Node":
        """This node with another value. Text of the wrong shape survives as a comment."""
        lost = not isinstance(self.value, type(value)) and isinstance(value, list | dict)
        if lost and not self.is_blank():
            was = f"# was: {json.dumps(self.plain(), ensure_ascii=False)}"
            return replace(self, value=value, above=(*self.above, was))
        return replace(self, value=value)

    def put(self, path: TreePath, node: "Node") -> "Node":
        """Set the node at a path, creating the mappings that lead there."""
        if not path:
            return node
        step = path[0]
        child = (self.child(step) or Node()).put(path[1:], node)
        if isinstance(step, str):
            return self.holding({**self.fields, step: child})
        return self.holding([*self.items[:step], child, *self.items[step + 1 :]])

    def set(self, path: TreePath, data: Plain) -> "Node":
        """Set the value at a path and keep the comments there."""
        return self.put(path, (self.get(path) or Node()).holding(Node.of(data).value))

    def insert(self, path: TreePath, index: int, node: "Node") -> "Node":
        parent = self.get(path) or Node()
        return self.put(path, parent.holding([*parent.items[:index], node, *parent.items[index:]]))

    def append(self, path: TreePath, node: "Node") -> "Node":
        return self.insert(path, len(self.items_at(path)), node)

    def remove(self, path: TreePath) -> "Node":
        parent, step = self.get(path[:-1]), path[-1]
        if parent is None or parent.child(step) is None:
            return self
        if isinstance(step, str):
            rest = {key: node for key, node in parent.fields.items() if key != step}
            return self.put(path[:-1], parent.holding(rest))
        return self.put(path[:-1], parent.holding(parent.items[:step] + parent.items[step + 1 :]))


class Document(NamedTuple):
    """A file as it was read: its tree, if it has one, and the faults in how it is written."""

    name: str
    root: Node | None
    faults: tuple[Finding, ...] = ()
    data: bytes | None = None  # what it was read from
