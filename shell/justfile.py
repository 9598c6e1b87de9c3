"""A justfile's recipes and aliases, and the shell text that a call of one runs."""

import posixpath
import re
import shlex
import sys
from collections.abc import Iterator

from .command import RECIPE_MARKS, Command, Include
from .invocation import UNKNOWN_TO_SHELL

NAMES = ("justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile")

_NAME = r"[A-Za-z_][\w-]*+"
_STRING = r"""'''.*?'''|\"\"\".*?\"\"\"|```.*?```|'[^']*+'|"(?>(?:[^"\\]|\\.)*)"|`[^`]*+`"""
_TOKEN = re.compile(rf"(?P<string>{_STRING})|(?P<skipped>#[^\n]*|\\\n)|.", re.DOTALL)
_BODY = re.compile(r"(?>(?:[ \t][^\n]*+\n|\n)*)")
_RECIPE = re.compile(rf"(?>(?:\[[^\]]*+\]\s*+)*)@?({_NAME})[^:]*+:(?!=)")
_ALIAS = re.compile(rf"alias\s+({_NAME})\s*:=\s*(\S*)")
_MODULE = re.compile(rf"mod\??\s+({_NAME})\s*(?:''\s*)?$")
_IMPORT = re.compile(r"import\??\s*x?''\s*$")
_OTHER = re.compile(rf"(?:set|unexport)\s|(?:(?:export|eager)\s+)?{_NAME}(?:\(.*\))?\s*:=|\[|$")
_VARIABLE = re.compile(r"""^(?:export\s+)?([\w-]+)\s*:=\s*(["'])([^"']*)\2\s*$""", re.MULTILINE)
_PARAMETER = re.compile(r"""([+*]?)\$?([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")
_IN_A_FOLDER = ("mod.just", "[jJ]ustfile", ".[jJ]ustfile")
_THIS_SYSTEM = ("unix", {"darwin": "macos"}.get(sys.platform, "linux"))
_SYSTEMS = {"unix", "linux", "macos", "windows", "openbsd", "freebsd", "netbsd", "dragonfly"}


def parse(source: str, text: str) -> Iterator[Command | Include]:
    text += "\n"
    folder, position = posixpath.dirname(source), 0
    attributes: set[str] = set()
    elsewhere: list[Command] = []  # for another system: each stands only if it has no twin
    while position < len(text):
        start = position
        outline, strings, position = _statement(text, position)
        for marks in re.findall(r"^(?>(?:\[[^\]]*+\]\s*+)+)", outline):
            attributes.update(re.findall(_NAME, marks))
        if alias := _ALIAS.match(outline):
            yield Command(alias[1], source, text[start:position].strip(), "", (alias[2],))
        elif _IMPORT.match(outline):
            yield Include(posixpath.join(folder, strings[0]))
        elif module := _MODULE.match(outline):
            name = module[1]
            place = strings[0] if strings else name  # a file, or a folder
            first = place if strings else f"{name}.just"
            for file in (first, *(f"{place}/{inner}" for inner in _IN_A_FOLDER)):
                yield Include(posixpath.join(folder, file), f"{name}::")
        elif recipe := _RECIPE.match(outline):
            body = _BODY.match(text, position)
            position = body.end() if body else position
            needs = tuple(re.findall(_NAME, outline[recipe.end() :]))
            steps = body[0] if body else ""
            command = Command(recipe[1], source, text[start:position].strip(), steps, needs)
            command = command._replace(has_shell_per_line=not steps.lstrip().startswith("#!"))
            systems, attributes = attributes & _SYSTEMS, set[str]()
            if systems and systems.isdisjoint(_THIS_SYSTEM):
                elsewhere.append(command)
            else:
                yield command
        elif not _OTHER.match(outline.strip()):
            raise ValueError(f"line {_line_at(text, start)} is no recipe, variable or setting")
    yield from elsewhere


def _statement(text: str, start: int) -> tuple[str, list[str], int]:
    """One statement with its strings emptied, those strings, and where the statement ends."""
    outline: list[str] = []
    strings: list[str] = []
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token["string"]:
            outline.append("''")
            strings.append(token[0][1:-1])
        elif token[0] == "\n" and depth <= 0:
            return "".join(outline), strings, token.end()
        elif token[0] in "'\"`":
            break
        elif not token["skipped"]:
            outline.append(token[0])
            depth += (token[0] in "([{") - (token[0] in ")]}")
    raise ValueError(f"line {_line_at(text, start)} opens a quote or bracket that never closes")


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def variables_in(text: str) -> dict[str, str]:
    """The justfile's variables whose value is a plain string."""
    return {found[1]: found[3] for found in _VARIABLE.finditer(text)}


def take_parameters(recipe: Command, waiting: list[str]) -> dict[str, str]:
    """A recipe takes as many of the words after its name as it has parameters."""
    heading = re.match(r"""@?[\w-]+((?:"[^"]*"|'[^']*'|[^:])*)""", recipe.definition)
    values: dict[str, str] = {}
    for many, name, default in _PARAMETER.findall(heading[1] if heading else ""):
        count = len(waiting) if many else 1
        if taken := waiting[:count]:
            values[name] = " ".join(taken)
        elif not default or default[0] in "\"'":
            values[name] = "".join(shlex.split(default))
        del waiting[:count]
    return values


def shell_texts(recipe: Command, values: dict[str, str]) -> list[str]:
    body = re.sub(
        r"\{\{\s*(.*?)\s*\}\}", lambda name: values.get(name[1], UNKNOWN_TO_SHELL), recipe.body
    )
    if body.lstrip().startswith("#!"):
        return [body] if re.match(r"\s*#!.*sh\b", body) else []
    return [RECIPE_MARKS.sub("", line) for line in body.replace("\\\n", " ").split("\n")]
