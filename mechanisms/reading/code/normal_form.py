"""Writing code out in a normal form, in which a variable is replaced by the value it was given.

The form is the same under any local names, and shows where each value came from.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from .body import UNKNOWN, Body, NameScope, Statement, Value, rows_in, varies
from .outline import digest
from .syntax import Role, Syntax, callee

FALSE = ("false", "False", "nil", "null", "None")
_TRUE, _OR = ("true", "True"), ("or", "||")

_VERSION = re.compile(r"(?<![\w.])v?\d+\.\d+\.\d+(?![\d.])[\w+-]*")
_PATTERN = re.compile(r"\w*pattern\w*|expression_list|left_assignment_list|list_literal|tuple")
_COMPOUND = (Role.BLOCK, Role.BRANCH, Role.LOOP)
_LONGEST_VALUE = 200


class CodeReader:
    """Reads names, statements and control flow. `BodyReader` adds what calls mean."""

    def __init__(self, around: NameScope) -> None:
        self.body = Body()
        self.sources: list[Value] = []  # of all that was read so far, in order
        self._around, self._language = around, around.language
        self._locals: dict[str, Value] = {}
        self._used: list[Value] = []  # the variables that were read so far, in order
        self._guards: list[Statement] = []  # the conditions that lead to the current place
        self._callbacks = 0  # how many functions deep the current place is
        self._depth = 0  # and how many statements
        self._asserting: bool = False  # the current place is in what a test's assertion is given
        self._call_count: int = 0
        self._statement: Syntax | None = None
        self._last_effect = ""
        self._just_asserted: set[str] = set()
        self._readers: dict[Role, Callable[[Syntax], str]] = {
            Role.VARIABLE: self._read_variable,
            Role.WORD: self._read_word,
            Role.STRING: self._read_string,
            Role.NUMBER: self._read_number,
            Role.COLLECTION: lambda node: f"[{self._read_all(node.children)}]",
            Role.ARGUMENTS: lambda node: f"({self._read_all(node.children)})",
            Role.BLOCK: self._read_block,
            Role.BINDING: self._read_binding,
            Role.BRANCH: self._read_branch,
            Role.LOOP: self._read_loop,
            Role.FUNCTION: self._read_callback,
            Role.IMPORT: self._read_import,
        }

    def read_body(self, node: Syntax, fixtures: Sequence[str] = ()) -> Body:
        """Read a function, a block or one statement."""
        is_function = node.role is Role.FUNCTION
        self.body.text = (
            self._read_function(node, fixtures) if is_function else self._read_statement(node)
        )
        return self.body

    def read(self, node: Syntax) -> str:
        if reader := self._readers.get(node.role):
            return reader(node)
        first_source = len(self.sources)
        inner = self._read_all(node.children)
        if self._asserting and _is_always_true(node):
            del self.sources[first_source:]
        return f"({inner})" if inner else node.text

    def rows_of(self, table: Syntax) -> list[str]:
        def node_of(name: str) -> Syntax | None:
            value = self._value_of(name)
            return value.node if value else None

        return [self.read(row) for row in rows_in(table, node_of)]

    def _read_all(self, nodes: Sequence[Syntax]) -> str:
        return " ".join(filter(None, map(self.read, nodes)))

    # Names and literals

    def _value_of(self, name: str) -> Value | None:
        if name not in self._locals and (value := self._around.value_of(name, self.body)):
            self._locals[name] = value
        return self._locals.get(name)

    def _read_variable(self, node: Syntax) -> str:
        if (value := self._value_of(node.text)) is None:
            self._note_free_name(node.text)
            return self._read_word(node)
        self._used.append(value)
        self.sources += (value, *value.sources)
        self.body.shape.append("_")
        return value.text

    def _note_free_name(self, name: str) -> None:
        """To a test, `sum(1, 2)` is a constant only where `sum` is the language's own."""
        is_builtin = self._language.is_builtin(name) and not self._around.is_from_project(name)
        if not (is_builtin or self._around.is_program):
            self.sources.append(UNKNOWN)

    def _read_word(self, node: Syntax) -> str:
        if not self._language.is_pure(node.text):
            self.sources.append(UNKNOWN)
        self.body.words.append(node.text)
        self.body.shape.append("_")
        return node.text

    def _read_string(self, node: Syntax) -> str:
        if node.children:
            return f"({self._read_all(node.children)})"
        text = _VERSION.sub("#", node.text) if self._around.is_program else node.text
        self.body.words.append(text)
        self.body.shape.append(text)
        return repr(text)

    def _read_number(self, node: Syntax) -> str:
        if node.text.isdigit():
            self.body.words.append(node.text)
        text = node.text.lower().replace("_", "")
        if re.fullmatch(r"\d*\.\d*", text):
            text = text.strip("0").rstrip(".") or "0"
        self.body.shape.append(text)
        return text

    def _read_import(self, _: Syntax) -> str:
        self.body.has_work |= not self._around.is_program  # a test that something imports
        return ""

    # Statements

    def _read_block(self, node: Syntax) -> str:
        texts: list[str] = []
        for child in node.children:
            texts.append(self._read_statement(child))
            if child.role is Role.RETURN:
                break
        return " ".join(filter(None, texts))

    def _read_statement(self, node: Syntax) -> str:
        is_docstring = node.role is Role.STRING and not node.children
        if is_docstring or node.role is Role.TOKEN or self._around.is_set_aside(node):
            return ""
        if node.role is Role.BLOCK:
            return self._read_block(node)
        if node.role is Role.RETURN and (call := node.first(Role.CALL)):
            return self._read_statement(call)
        first_source, first_use = len(self.sources), len(self._used)
        claim_count = len(self.body.claims)
        self._statement = node
        self._depth += 1
        text = self._read_alone(node)
        self._depth -= 1
        if not text or len(self.body.claims) > claim_count:
            return text
        statement = Statement(node, text, self.sources[first_source:], callee(node.chain()))
        if node.role not in _COMPOUND:
            self._note_effect(statement, self._used[first_use:])
        if not self._depth and not text.startswith("(= ") and varies(statement.sources):
            self.body.steps.append(statement)
        return text

    def _read_alone(self, node: Syntax) -> str:
        return self.read(node)

    def _note_effect(self, statement: Statement, used: list[Value]) -> None:
        self.body.logic.append(statement.text)
        self._just_asserted.clear()
        is_work, is_binding = varies(statement.sources), statement.text.startswith("(= ")
        self.body.has_work |= is_work
        if is_work or not is_binding:
            _mark_as_varying(used)
        if is_binding:
            return
        self._last_effect = statement.text
        for changed in used[:1]:
            changed.text = digest(changed.text, statement.text)
        if is_work and statement.callee:
            self.body.calls.append(statement)

    def _read_binding(self, node: Syntax) -> str:
        target, given = node.child("left", "name", "pattern", "alias"), node.child("right", "value")
        if target is None or not is_pattern(target):
            return f"({self._read_all(node.children)})"
        if given is None:
            self._bind(target, Value("unset", may_vary=True))
            return ""
        first_source, first_use = len(self.sources), len(self._used)
        call_count = self._call_count
        text = self.read(given)
        sources = list(dict.fromkeys(self.sources[first_source:]))
        is_rebound = self._bind(target, Value(shortened(text), sources, given))
        if is_rebound or self._call_count > call_count:
            return f"(= {text})"
        if varies(sources):
            _mark_as_varying(self._used[first_use:])
            self.body.logic.append(text)
        return ""

    def _bind(self, target: Syntax, value: Value) -> bool:
        """Give the value to each name of the target, and say whether one had a value before."""
        names = [name.text for name in names_in(target)]
        earlier = [self._locals[name] for name in names if name in self._locals and name != "_"]
        _mark_as_varying(earlier)
        for index, name in enumerate(names):
            text = f"{value.text}#{index}" if target.children else value.text
            may_vary = value.may_vary or bool(earlier)
            self._locals[name] = Value(text, value.sources, value.node, may_vary)
        return bool(earlier)

    # Control flow

    def _read_guard(self, node: Syntax) -> Statement:
        first_source, claim_count = len(self.sources), len(self.body.claims)
        call_count = self._call_count
        guard = Statement(node, self.read(node), self.sources[first_source:])
        if not self._language.conditions_can_assert:
            self._just_asserted -= {claim.text for claim in self.body.claims[claim_count:]}
            del self.body.claims[claim_count:]
        if self._around.is_program or self._call_count > call_count:
            self.body.has_work |= varies(guard.sources)
        self.body.logic.append(guard.text)
        return guard

    def _read_guarded(self, node: Syntax, guard: Statement) -> str:
        self._guards.append(guard)
        text = self._read_statement(node)
        self._guards.pop()
        return text

    def _read_branch(self, node: Syntax) -> str:
        texts: list[str] = []
        # With no condition of its own, as in `try`, whatever happens inside decides.
        guard = Statement(node, "", [] if node.type.startswith("else") else [UNKNOWN])
        for child in node.children:
            is_dead = node.type.startswith("if") and guard.text in FALSE
            if child.field in ("condition", "value", "subject"):
                guard = self._read_guard(child)
                texts.append(guard.text)
            elif child.role is Role.TOKEN:
                texts.append(child.text)
            elif not is_dead or child.field == "alternative":
                texts.append(self._read_guarded(child, guard))
        return f"({' '.join(filter(None, texts))})"

    def _read_loop(self, node: Syntax) -> str:
        target, table = node.child("left", "pattern", "name"), node.child("right", "value")
        if table is None:
            return self._read_branch(node)
        over = self._read_guard(table)
        if target:
            for name in names_in(target):
                self._locals.pop(name.text, None)
            self._bind(target, Value(shortened(f"(each {over.text})"), over.sources))
        claim_count = len(self.body.claims)
        inner = self._read_guarded(node.child("body") or node.children[-1], Statement(node, "", []))
        self._note_rows(table, claim_count)
        return f"(for {over.text} {inner})"

    def _note_rows(self, table: Syntax, claim_count: int) -> None:
        # The table has been read once already, so another reader takes its rows.
        aside = type(self)(self._around)
        aside._locals = dict(self._locals)
        has_asserted = len(self.body.claims) > claim_count
        rows = self.body.rows if has_asserted else self.body.other_rows
        rows += aside.rows_of(table)

    def _read_callback(self, node: Syntax) -> str:
        outer, guards, asserting = dict(self._locals), self._guards, self._asserting
        self._callbacks += 1
        self._guards, self._asserting = [], False
        text = f"(fn {self._read_function(node, ())})"
        self._callbacks -= 1
        self._locals, self._guards, self._asserting = outer, guards, asserting
        if node.name:
            self._locals[node.name] = Value(shortened(text), may_vary=True)
        return text

    def _read_function(self, function: Syntax, fixtures: Sequence[str]) -> str:
        parameters, body = function.child("parameters", "parameter"), function.child("body")
        names = names_in(parameters) if parameters else ()
        for index, name in enumerate(names):
            if name.text not in fixtures and name.text not in self._language.pure.split():
                self._locals[name.text] = Value(f"@{self._callbacks}.{index}", may_vary=True)
        return self._read_statement(body) if body else ""


def _is_always_true(node: Syntax) -> bool:
    """Whether the expression has a constant that makes it true, as `found or True` has."""
    texts = [child.text for child in node.children if child.role is not Role.STRING]
    if len(texts) < 3:
        return False
    is_first = texts[0] in _TRUE and texts[1] in _OR
    return is_first or (texts[-2] in _OR and texts[-1] in _TRUE)


def _mark_as_varying(values: Sequence[Value]) -> None:
    for value in values:
        value.may_vary = True


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else digest(text)


def is_pattern(target: Syntax) -> bool:
    """Whether it names variables, and not a part of something."""
    if target.role is Role.VARIABLE:
        return True
    has_member = any(child.role is Role.MEMBER for child in target.children)
    return _PATTERN.fullmatch(target.type) is not None and not has_member


def names_in(target: Syntax) -> Iterator[Syntax]:
    """The variables that a pattern or a list of parameters binds."""
    if target.role is Role.VARIABLE:
        yield target
    for child in target.children:
        is_default = child.field in ("right", "value") and target.type != "pair_pattern"
        if not is_default:
            yield from names_in(child)
