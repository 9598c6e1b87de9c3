"""A file as code: what is left without its comments and white space."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

_OPAQUE_FROM_BYTES = 1_000_000
_MOST_LINES_SEARCHED = 2000

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r"""\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_HASH = r"(?<!\S)#.*"
# Each family's comments, and the strings in which a comment sign is only text.
_SYNTAX = {
    "slash": (rf"//.*|{_BLOCK}|\A#!.*", rf"{_QUOTED}|`(?:[^`\\]|\\(?s:.))*+`"),
    "python": (
        rf"#.*|(?:\A|(?<=\n))(?<![(,=\\]\n)[ \t]*+[rR]?(?:{_TRIPLE})",
        f"{_TRIPLE}|{_QUOTED}",
    ),
    "hash": (_HASH, _QUOTED),
    "php": (rf"//.*|{_BLOCK}|#(?!\[).*", _QUOTED),
    "dash": (rf"--.*|{_BLOCK}", _QUOTED),
    "css": (_BLOCK, _QUOTED),
    "markup": (r"<!--(?s:.*?)(?:-->|\Z)", "(?!)"),
    "data": ("(?!)", _QUOTED),
}
_PROGRAMS = {
    "slash": "js mjs cjs jsx ts mts cts tsx go rs java kt swift c h cc cpp cs dart scala",
    "python": "py",
    "hash": "sh bash zsh bats fish rb pl t r ex exs ps1 awk mk just",
    "php": "php",
    "dash": "sql lua hs",
}
_OTHERS = {
    "slash": "jsonc json5 scss",
    "hash": "yaml yml toml ini cfg conf env feature txt",
    "css": "css",
    "markup": "html htm xml svg vue",
}


def _by_suffix(families: dict[str, str]) -> dict[str, str]:
    return {f".{suffix}": name for name, all_ in families.items() for suffix in all_.split()}


_PROGRAM_FAMILY = _by_suffix(_PROGRAMS) | {"": "hash"}
_FAMILY = _PROGRAM_FAMILY | _by_suffix(_OTHERS)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def is_program(path: str) -> bool:
    return suffix_of(path) in _PROGRAM_FAMILY


def can_be_evidence(path: str) -> bool:
    """Prose and the retrospective's own files are not mechanisms."""
    is_markdown = suffix_of(path) in (".md", ".markdown", ".mdx", ".mdown", ".mkd")
    return not is_markdown and ".retro" not in path.split("/")


@dataclass(frozen=True)
class Code:
    lines: tuple[str, ...] = ()  # each line's tokens, with a NUL after every one

    @classmethod
    def of_lines(cls, lines: Iterable[Iterable[str]]) -> "Code":
        joined = ("".join(f"{token}\0" for token in line) for line in lines)
        return cls(tuple(filter(None, joined)))

    @cached_property
    def _stream(self) -> str:
        return "\0" + "".join(self.lines)

    @cached_property
    def digest(self) -> str:
        """Equal for two files that differ only in comments, white space and line breaks."""
        return hashlib.sha256(self._stream.encode(errors="replace")).hexdigest()[:20]

    @cached_property
    def statements(self) -> frozenset[str]:
        """The distinct lines that are more than brackets."""
        return frozenset(line for line in self.lines if re.search(r"\w", line))

    def gain_over(self, old: "Code") -> int:
        """How many lines of code the old version had nowhere, however it was laid out."""
        fresh = self.statements - old.statements
        if len(fresh) <= _MOST_LINES_SEARCHED:
            fresh = [line for line in fresh if f"\0{line}" not in old._stream]
        has_grown = len(self._stream) > len(old._stream) and bool(self.statements)
        return len(fresh) or int(has_grown)


@cache
def _tokens(family: str) -> re.Pattern[str]:
    comment, string = _SYNTAX[family]
    return re.compile(rf"{comment}|({string}|\\\S|\w+|\n|\S)")


@lru_cache(maxsize=1024)
def code_of(path: str, data: bytes) -> Code:
    if len(data) > _OPAQUE_FROM_BYTES or (
        b"\0" in data and data[:2] not in (b"\xff\xfe", b"\xfe\xff")
    ):
        return Code.of_lines([[hashlib.sha256(data).hexdigest()]])
    text = text_of(data)
    family = _FAMILY.get(suffix_of(path), "data")
    if interpreter := re.match(r"#!.*\b(?:(node|deno|bun)|(python))", text):
        family = "slash" if interpreter[1] else "python"
    tokens = "\0".join(filter(None, _tokens(family).findall(text)))
    return Code.of_lines(filter(None, line.split("\0")) for line in tokens.split("\n"))


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")
