"""The digests that format 1 stored, computed as it did, so that old rows can still be compared.

They are part of that format: nothing here may change, and nothing new is stored with them.
"""

import hashlib
import re
from collections.abc import Iterable

from ..models.paths import leaves_project
from ..models.text import decode
from ..shell.command import Command
from .code.outline import digest
from .languages import suffix_of
from .project_tree import ProjectTree

COMMAND = "command "  # opens the name of a command's definition; any other name is a path

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r"""\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_SLASH = (
    "js mjs cjs jsx ts mts cts tsx go rs java kt swift c h cc cpp cs dart scala jsonc json5 scss"
)
_HASH = (
    "sh bash zsh bats fish rb pl t r ex exs ps1 awk mk just yaml yml toml ini cfg conf env "
    "feature txt "  # the last space stands for no suffix
)
# For each family of suffixes: what was dropped, and what was kept whole.
_TOKENS = {
    _SLASH: (rf"//.*|{_BLOCK}|\A#!.*", rf"{_QUOTED}|`(?:[^`\\]|\\(?s:.))*+`"),
    "py": (rf"#.*|(?:\A|(?<=\n))(?<![(,=\\]\n)[ \t]*+[rR]?(?:{_TRIPLE})", f"{_TRIPLE}|{_QUOTED}"),
    _HASH: (r"(?<!\S)#.*", _QUOTED),
    "php": (rf"//.*|{_BLOCK}|#(?!\[).*", _QUOTED),
    "sql lua hs": (rf"--.*|{_BLOCK}", _QUOTED),
    "css": (_BLOCK, _QUOTED),
    "html htm xml svg vue": (r"<!--(?s:.*?)(?:-->|\Z)", "(?!)"),
}
_SHELL_WORD = r"""(?<!\S)#.*|(&&|\|\||[;\n|]|[<>]++&?|(?:"[^"]*+"|'[^']*+'|[^\s;|<>&])++|&)"""


def line_hash(name: str, tree: ProjectTree) -> str | None:
    """The digest of a file or a command, by the name that a row gives it. None if it is gone."""

    def compute() -> str | None:
        if name.startswith(COMMAND):
            command = tree.commands.defined.get(name.removeprefix(COMMAND))
            return command and digest(*_command_tokens(command))
        data = None if leaves_project(name) else tree.files.read(name)
        return None if data is None else line_hash_of(name, data)

    return tree.once(("line hash", name), compute)


def line_hash_of(path: str, data: bytes) -> str:
    if len(data) > 1_000_000 or (b"\0" in data and data[:2] not in (b"\xff\xfe", b"\xfe\xff")):
        return digest(hashlib.sha256(data).hexdigest())
    text, suffix = decode(data, "replace"), suffix_of(path)[1:]
    if interpreter := re.match(r"#!.*\b(?:(node|deno|bun)|(python))", text):
        suffix = "js" if interpreter[1] else "py"
    families = (patterns for suffixes, patterns in _TOKENS.items() if suffix in suffixes.split(" "))
    dropped, whole = next(families, ("(?!)", _QUOTED))
    tokens = "\0".join(re.findall(rf"{dropped}|({whole}|\\\S|\w+|\n|\S)", text))
    return digest(*filter(None, re.split("[\0\n]", tokens)))


def _command_tokens(command: Command) -> Iterable[str]:
    yield from (need.removeprefix("./") for need in command.needs)
    is_first = True
    for word in filter(None, re.findall(_SHELL_WORD, command.body.replace("\\\n", " "))):
        if word in ("&&", "||", ";", "\n"):
            is_first = True
        elif word := word.lstrip("@-+") if is_first else word:
            is_first = False
            yield word.removeprefix("./")
