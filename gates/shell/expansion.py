"""A shell word's value: its quotes removed, and its variables put in where they are known."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tree_sitter import Node

from .invocation import Scope, Word, texts_of

_VARIABLE = re.compile(r"\s*\$(?:(\w+|[@*])|\{(\w+|[@*])(?:(:?[-=?])([^${}`]*))?\})")
_BRACES = re.compile(r"\{[^{}]*(?:,|\.\.)[^{}]*\}")
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_BREAK = Word("", may_split=True)  # between two words that one expansion gives
_SPACE_FOR_BREAK = {_BREAK: Word(" ")}
_LONGEST_VALUE = 100_000


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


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
        yield from _expanded(node, scope, is_quoted)
    elif node.type == "string":
        yield from _in_quotes(node, scope)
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


def _in_quotes(node: Node, scope: Scope) -> Iterator[Word]:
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


def _expanded(node: Node, scope: Scope, is_quoted: bool) -> Iterator[Word]:
    source = source_of(node).strip()
    variable = _VARIABLE.fullmatch(source)
    name = variable and (variable[1] or variable[2])
    if name in ("@", "*"):
        if scope.arguments is None:
            yield Word(source, is_known=False, may_split=True)
        else:
            yield from _apart(scope.arguments[1:])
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
        yield from _apart(Word(text) for text in value.text.split())


def _apart(words: Iterable[Word]) -> Iterator[Word]:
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
    """Of the few commands with which a script finds its own folder."""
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
