"""Code and changes to it, highlighted. Nothing is cut: a front end wraps long lines."""

import difflib
import posixpath
from functools import cache, lru_cache
from typing import Any, cast

from pygments import lexers
from pygments.token import Token
from pygments.util import ClassNotFound

from .lines import QUOTE_BAR, Line, Span, Tone

_TOKEN_TONES: dict[object, Tone] = {
    Token.Comment: "muted",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal: "literal",
    Token.Name.Function: "accent",
}
_SIGN_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}
_MOST_HIGHLIGHTED = 200_000  # characters; some lexers are slow on a minified file


def code_lines(file: str, text: str) -> list[Line]:
    return [[(QUOTE_BAR, "accent"), *spans] for spans in _highlighted(file, text)]


def changed_code_lines(
    file: str, before: str, after: str, context: int | None = None
) -> list[Line]:
    """Each line with its sign. With `context`, only so many unchanged lines around each change."""
    old, new = _highlighted(file, before), _highlighted(file, after)
    matcher = difflib.SequenceMatcher(None, _plain_lines(before), _plain_lines(after))
    groups = [matcher.get_opcodes()] if context is None else matcher.get_grouped_opcodes(context)
    lines: list[Line] = []
    for group in groups:
        if context is not None:
            _, _, _, first, _ = group[0]
            lines.append([(QUOTE_BAR, "accent"), (f"@ line {first + 1}", "muted")])
        for tag, old_first, old_end, new_first, new_end in group:
            if tag != "equal":
                lines += (_signed("-", spans) for spans in old[old_first:old_end])
            sign = " " if tag == "equal" else "+"
            lines += (_signed(sign, spans) for spans in new[new_first:new_end])
    return lines


def _signed(sign: str, spans: list[Span]) -> Line:
    if sign == "-":
        spans = [(text, "bad") for text, _ in spans]
    return [(QUOTE_BAR, "accent"), (f"{sign} ", _SIGN_TONES.get(sign, "")), *spans]


def _plain_lines(text: str) -> list[str]:
    return text.expandtabs(4).removesuffix("\n").split("\n") if text else []


@lru_cache(maxsize=512)
def _highlighted(file: str, text: str) -> list[list[Span]]:
    """The spans of each line."""
    plain = _plain_lines(text)
    lexer = _lexer_for(posixpath.basename(file)) if 0 < len(text) <= _MOST_HIGHLIGHTED else None
    if lexer is None:
        return [[(line, "")] for line in plain]
    lines: list[list[Span]] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed("\n".join(plain) + "\n"):
        first, *rest = cast("str", value).split("\n")
        tone = _tone_of(token)
        lines[-1].append((first, tone))
        for part in rest:
            lines.append([(part, tone)])
    return lines[: len(plain)]


@cache
def _tone_of(token: Any) -> Tone:
    for kind, tone in _TOKEN_TONES.items():
        if token in kind:
            return tone
    return ""


@lru_cache(maxsize=256)
def _lexer_for(name: str) -> Any:
    # A piece of these is a command or a fragment, which their own lexers would call an error.
    name = "a.sh" if name in ("package.json", "pyproject.toml", "Makefile", "justfile") else name
    try:
        return cast("Any", lexers).get_lexer_for_filename(name, startinline=True)
    except ClassNotFound:
        return None
