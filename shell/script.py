"""Following a shell text from top to bottom, with its folder and variables as far as known."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from .invocation import OVERRIDE_VARIABLE, REDIRECT, Invocation, Scope, Word, texts_of

Start = Callable[[Sequence[Word], Scope], Invocation]

_BASH = Language(tree_sitter_bash.language())
SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_OPEN_LOOPS = ("while_statement", "c_style_for_statement")
_BRANCHING = ("if_statement", "case_statement", *_OPEN_LOOPS)
_BRANCHES = ("elif_clause", "else_clause", "case_item")
_MOST_ROUNDS, _MOST_STEPS = 50, 20_000

_VARIABLE = re.compile(r"\s*\$(?:(\w+|[@*])|\{(\w+|[@*])(?:(:?[-=?])([^${}`]*))?\})")
_BRACES = re.compile(r"\{[^{}]*(?:,|\.\.)[^{}]*\}")
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_BREAK = Word("", may_split=True)  # between two words that one expansion gives
_SPACE_FOR_BREAK = {_BREAK: Word(" ")}
_LONGEST_VALUE = 100_000


class TooLong(Exception):
    """The text has more steps than are worth following."""


def parse(text: str) -> Node:
    return Parser(_BASH).parse(text.encode(errors="replace")).root_node


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class ScriptWalker:
    def __init__(self, start: Start) -> None:
        """`start` looks into each simple command."""
        self._start = start
        self._found: list[Invocation] = []
        self._functions: dict[str, Node] = {}
        self._steps = 0

    def read(self, text: str, scope: Scope) -> list[Invocation]:
        self._visit(parse(text), scope.copy())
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
        elif node.type in SUBSHELLS:
            self._visit_children(node, scope.copy())
        elif node.type in (*_BRANCHING, *_BRANCHES):
            if node.type != "if_statement":  # a later round or another branch may have set them
                _forget_assigned(node, scope)
            self._branch(scope, lambda inner: self._visit_branch(node, inner))
        else:
            if node.is_error:
                self._found.append(Invocation.unread(source_of(node), scope.copy()))
            self._visit_children(node, scope)

    def _visit_children(self, node: Node, scope: Scope) -> None:
        for child in node.named_children:
            self._visit(child, scope)

    def _visit_branch(self, node: Node, scope: Scope) -> None:
        scope.may_repeat |= node.type in _OPEN_LOOPS
        self._visit_children(node, scope)

    def _branch(self, scope: Scope, follow: Callable[[Scope], None]) -> None:
        """Follow code that may or may not run. Whatever it changes is unknown afterwards."""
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
        was_repeating = scope.may_repeat
        for index, value in enumerate(values):
            is_known = value.is_known and not set("*?") & set(value.text)
            scope.variables[name] = Word(value.text, is_known)
            scope.may_repeat = was_repeating or index > 0 or not is_known
            self._visit(body, scope)
        scope.may_repeat = was_repeating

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
                before = _with_override_of(node, before)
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


def _with_override_of(command: Node, scope: Scope) -> Scope:
    """An override that stands before a command also covers where its output goes."""
    assignments = (part for part in command.named_children if part.type == "variable_assignment")
    given = (_assignment(part, scope) for part in assignments)
    return scope.with_environment({name: word for name, word in given if name == OVERRIDE_VARIABLE})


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


# A word's value: its quotes removed, and its variables put in where they are known.


def expand_all(nodes: Iterable[Node], scope: Scope) -> list[Word]:
    """The words of a command. To the shell, a backslash at a line's end parts no words."""
    pieces: list[Word] = []
    previous = None
    for node in nodes:
        if previous is None or not _is_continued(previous, node):
            pieces.append(_BREAK)
        pieces += _pieces(node, scope, is_quoted=False)
        previous = node
    words: list[list[Word]] = []
    for piece in pieces:
        if piece is _BREAK:
            words.append([])
        else:
            words[-1].append(piece)
    return [_joined(parts) for parts in words if parts]


def expand_value(node: Node | None, scope: Scope) -> Word:
    """The value of an assignment, which is never split."""
    if node is None:
        return Word("")
    pieces = _pieces(node, scope, is_quoted=True)
    value = _joined([_SPACE_FOR_BREAK.get(piece, piece) for piece in pieces])
    if len(value.text) > _LONGEST_VALUE:
        return Word(source_of(node), is_known=False)
    return Word(value.text, value.is_known)


def _is_continued(previous: Node, node: Node) -> bool:
    is_next_line = node.start_point.row == previous.end_point.row + 1
    return is_next_line and node.start_byte - previous.end_byte == len("\\\n")


def _joined(pieces: list[Word]) -> Word:
    return Word(
        "".join(texts_of(pieces)),
        all(piece.is_known for piece in pieces),
        any(piece.may_split for piece in pieces),
    )


def _pieces(node: Node, scope: Scope, is_quoted: bool) -> Iterator[Word]:
    source = source_of(node)
    if node.type in _EXPANSIONS:
        yield from _pieces_of_expansion(node, scope, is_quoted)
    elif node.type == "string":
        yield from _pieces_in_quotes(node, scope)
    elif node.type == "raw_string":
        yield Word(source[1:-1])
    elif node.type == "ansi_c_string":
        yield Word(source[2:-1].replace("\\n", "\n").replace("\\'", "'"))
    elif node.type in ("concatenation", "command_name", "translated_string"):
        plain = "".join(source_of(child) for child in node.children if child.type == "word")
        if _BRACES.search(plain):
            yield Word(source, is_known=False, may_split=True)
        else:
            for child in node.named_children:
                yield from _pieces(child, scope, is_quoted)
    elif node.named_child_count:
        yield Word(source, is_known=False)
    elif source == "~" or source.startswith("~/"):
        yield Word(f"{Path.home()}{source[1:]}")
    else:
        yield Word(re.sub(r"\\(.)", r"\1", source))


def _pieces_in_quotes(node: Node, scope: Scope) -> Iterator[Word]:
    data, position = node.text or b"", 1
    inner = [child for child in node.named_children if child.type != "string_content"]
    for child in inner:
        # The grammar can count the spaces before an expansion as a part of it.
        start = child.end_byte - node.start_byte - len((child.text or b"").lstrip())
        if start > position:
            yield _unescaped(data[position:start])
        yield from _pieces(child, scope, is_quoted=True)
        position = child.end_byte - node.start_byte
    if not inner or position < len(data) - 1:
        yield _unescaped(data[position:-1])


def _unescaped(data: bytes) -> Word:
    return Word(re.sub(r'\\\n|\\([$`"\\])', r"\1", data.decode(errors="replace")))


def _pieces_of_expansion(node: Node, scope: Scope, is_quoted: bool) -> Iterator[Word]:
    source = source_of(node).strip()
    variable = _VARIABLE.fullmatch(source)
    name = variable and (variable[1] or variable[2])
    if name in ("@", "*"):
        if scope.arguments is None:
            yield Word(source, is_known=False, may_split=True)
        else:
            yield from _with_breaks(scope.arguments[1:])
        return
    if variable and name:
        value = _with_default(_value_of(name, scope), variable[3], variable[4])
    else:
        value = _output_of(node, scope)
    if value is None or not value.is_known:
        may_split = not is_quoted or "[@]" in source
        yield Word(value.text if value else source, is_known=False, may_split=may_split)
    elif is_quoted:
        yield value
    else:
        yield from _with_breaks(Word(text) for text in value.text.split())


def _with_breaks(words: Iterable[Word]) -> Iterator[Word]:
    for index, word in enumerate(words):
        if index:
            yield _BREAK
        yield word


def _value_of(name: str, scope: Scope) -> Word | None:
    if name == "PWD":
        return scope.folder and Word(str(scope.folder))
    if name == "HOME":
        return Word(str(Path.home()))
    if name == "BASH_SOURCE":
        name = "0"
    if name.isdecimal() and scope.arguments is not None:
        return next(iter(scope.arguments[int(name[:9]) :]), Word(""))
    return scope.variables.get(name)


def _with_default(value: Word | None, operator: str | None, default: str | None) -> Word | None:
    if value == Word("") and operator in (":-", ":=", "-"):
        return Word((default or "").strip("\"'"))
    return value


def _output_of(node: Node, scope: Scope) -> Word | None:
    """The output of `$(…)`, for the few commands with which a script finds its own folder."""
    inner = node.named_children
    if node.type != "command_substitution" or [child.type for child in inner] != ["command"]:
        return None
    words = expand_all(inner[0].named_children, scope)
    if scope.folder is None or not all(word.is_known for word in words):
        return None
    match texts_of(words):
        case ["pwd"]:
            return Word(str(scope.folder))
        case ["dirname", path] | ["dirname", "--", path]:
            return Word(posixpath.dirname(path) or ".")
        case ["git", "rev-parse", "--show-toplevel"]:
            above = (scope.folder, *scope.folder.parents)
            return next((Word(str(top)) for top in above if (top / ".git").exists()), None)
        case _:
            return None
