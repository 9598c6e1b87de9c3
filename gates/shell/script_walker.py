"""Following a shell text from top to bottom, with its folder and variables as far as known."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import tree_sitter_bash
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from .expansion import expand_all, expand_value, source_of
from .invocation import OVERRIDE_VARIABLE, REDIRECT, Invocation, Scope, Word

Start = Callable[[Sequence[Word], Scope], Invocation]

_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_BRANCHING = ("if_statement", "case_statement", "while_statement", "c_style_for_statement")
_BRANCHES = ("elif_clause", "else_clause", "case_item")
_MOST_ROUNDS, _MOST_STEPS = 50, 20_000


class TooLong(Exception):
    """The text has more steps than are worth following."""


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class ScriptWalker:
    def __init__(self, start: Start) -> None:
        """`start` looks into each simple command."""
        self._start = start
        self._found: list[Invocation] = []
        self._functions: dict[str, Node] = {}
        self._steps = 0

    def read(self, text: str, scope: Scope) -> list[Invocation]:
        root = _parser().parse(text.encode(errors="replace")).root_node
        self._visit(root, scope.copy())
        return self._found

    def _visit(self, node: Node, scope: Scope) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooLong
        if node.type in ("command", "redirected_statement"):
            self._statement(node, scope)
        elif node.type == "variable_assignment":
            self._visit_children(node, scope)
            scope.variables.update([_assignment(node, scope)])
        elif node.type in ("declaration_command", "unset_command"):
            self._declaration(node, scope)
        elif node.type == "function_definition":
            self._functions[source_of(node.named_children[0])] = node.named_children[1]
        elif node.type == "for_statement":
            self._loop(node, scope)
        elif node.type == "list":
            self._list(node, scope, self._visit)
        elif node.type == "pipeline":
            for part in node.named_children:
                self._visit(part, scope.copy())
        elif node.type in _SUBSHELLS:
            self._visit_children(node, scope.copy())
        elif node.type in (*_BRANCHING, *_BRANCHES):
            if node.type != "if_statement":  # a later round or another branch may have set them
                _forget_assigned(node, scope)
            self._branch(scope, lambda inner: self._visit_children(node, inner))
        else:
            if node.is_error:
                self._found.append(Invocation.unread(source_of(node), scope.copy()))
            self._visit_children(node, scope)

    def _visit_children(self, node: Node, scope: Scope) -> None:
        for child in node.named_children:
            self._visit(child, scope)

    def _branch(self, scope: Scope, follow: Callable[[Scope], None]) -> None:
        """What may or may not run. Whatever it changes is unknown afterwards."""
        inner = scope.copy()
        inner.is_certain &= not scope.is_in_file
        follow(inner)
        for name in scope.variables.keys() | inner.variables.keys():
            if scope.variables.get(name) != inner.variables.get(name):
                scope.variables[name] = Word(f"${name}", is_known=False)
        if inner.folder != scope.folder:
            scope.folder = None
        if inner.arguments != scope.arguments:
            scope.arguments = None

    def _list(self, node: Node, scope: Scope, visit_last: Callable[[Node, Scope], None]) -> None:
        parts = [part for part in node.named_children if part.type != "comment"]
        self._visit(parts[0], scope)
        is_test = source_of(parts[0]).startswith(("[", "test "))
        if is_test or any(child.type == "||" for child in node.children):
            self._branch(scope, lambda inner: visit_last(parts[-1], inner))
        else:
            visit_last(parts[-1], scope)

    def _loop(self, node: Node, scope: Scope) -> None:
        name, body = source_of(node.named_children[0]), node.named_children[-1]
        listed = node.children_by_field_name("value")
        for value in listed:
            self._visit(value, scope)
        values = expand_all(listed, scope)
        if not 0 < len(values) <= _MOST_ROUNDS:
            values = [Word(f"${name}", is_known=False)]
        for value in values:
            is_known = value.is_known and not set("*?") & set(value.text)
            scope.variables[name] = Word(value.text, is_known)
            self._visit(body, scope)

    def _declaration(self, node: Node, scope: Scope) -> None:
        keyword = source_of(node.children[0])
        for child in node.named_children:
            self._visit(child, scope)
            name = source_of(child).partition("=")[0]
            if keyword == "export":
                scope.exported.add(name)
            elif keyword == "unset":
                scope.variables[name] = Word("")

    def _statement(self, node: Node, scope: Scope, redirects: Sequence[Node] = ()) -> None:
        """The grammar hangs a redirect on a whole list. It belongs to the list's last command."""
        own = node.children_by_field_name("redirect")
        parts = [part for part in node.named_children if part.type != "comment"]
        if node.type == "redirected_statement" and parts[0] not in own:
            self._statement(parts[0], scope, [*parts[1:], *redirects])
        elif node.type == "list":
            self._list(node, scope, lambda last, inner: self._statement(last, inner, redirects))
        elif node.type == "pipeline":
            for part in parts[:-1]:
                self._visit(part, scope.copy())
            self._statement(parts[-1], scope.copy(), redirects)
        else:
            before = scope.copy()
            if node.type == "command":
                self._command(node, scope, [*own, *redirects])
            elif node.type != "redirected_statement":
                self._visit(node, scope)
            for redirect in (*own, *redirects):
                self._redirect(redirect, before)

    def _redirect(self, node: Node, scope: Scope) -> None:
        self._visit_children(node, scope)
        for redirect in (node, *node.children_by_field_name("redirect")):
            is_output = any(">" in child.type for child in redirect.children if not child.is_named)
            target = expand_all(redirect.children_by_field_name("destination")[:1], scope)
            if is_output and target:
                self._found.append(Invocation([Word(REDIRECT), *target], scope, "tool"))

    def _command(self, node: Node, scope: Scope, redirects: Sequence[Node]) -> None:
        nodes = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for redirect in redirects:  # `run > log --flag`
            nodes += redirect.children_by_field_name("destination")[1:]
            nodes += redirect.children_by_field_name("argument")
        assignments = [part for part in node.named_children if part.type == "variable_assignment"]
        for part in (*assignments, *nodes):
            self._visit_children(part, scope.copy())
        if not (words := expand_all(nodes, scope)):
            return
        given = scope.with_environment(dict(_assignment(part, scope) for part in assignments))
        given.stdin = _input_of(redirects, scope)
        if body := self._functions.pop(words[0].text, None):
            self._call(words, body, scope, given)
            return
        self._found.append(self._start(words, given))
        _apply_builtin(words, scope)

    def _call(self, words: list[Word], body: Node, scope: Scope, given: Scope) -> None:
        """The function is out of the table meanwhile, so one that calls itself is followed once."""
        script = (scope.arguments or [Word("$0", is_known=False)])[0]
        inner = replace(given, arguments=[script, *words[1:]])
        self._visit(body, inner)
        self._functions[words[0].text] = body
        scope.folder = inner.folder
        _forget_assigned(body, scope)


def _assignment(node: Node, scope: Scope) -> tuple[str, Word]:
    name = source_of(node.children[0])
    value = expand_value(node.child_by_field_name("value"), scope)
    if any(child.type == "+=" for child in node.children):
        return name, Word(f"${name}{value.text}", is_known=False)
    return name, value


def _assigned_in(node: Node) -> Iterator[str]:
    if node.type == "variable_assignment":
        yield source_of(node.children[0])
    for child in node.named_children:
        yield from _assigned_in(child)


def _forget_assigned(node: Node, scope: Scope) -> None:
    for name in _assigned_in(node):
        scope.variables[name] = Word(f"${name}", is_known=False)


def _input_of(redirects: Sequence[Node], scope: Scope) -> str | None:
    for redirect in redirects:
        if redirect.type == "herestring_redirect":
            return expand_value(redirect.named_children[-1], scope).text
        for child in redirect.named_children:
            if child.type == "heredoc_body":
                return source_of(child)
    return None


def _apply_builtin(words: list[Word], scope: Scope) -> None:
    name = words[0].text
    operands = [word for word in words[1:] if not word.text.startswith(("-", "+"))]
    if name in ("cd", "pushd") and operands:
        scope.folder = scope.moved_to(operands[0]).folder
    elif name in ("cd", "pushd", "popd"):
        scope.folder = None
    elif name in ("read", "getopts", "mapfile"):
        for word in operands:
            scope.variables.pop(word.text, None)
    elif name in ("source", ".", "eval"):  # it may set any variable
        for variable in scope.variables.keys() - {OVERRIDE_VARIABLE}:
            del scope.variables[variable]
    elif name == "shift" and scope.arguments and not operands:
        scope.arguments = [scope.arguments[0], *scope.arguments[2:]]
    elif name == "shift" or (name == "set" and Word("--") in words):
        scope.arguments = None
