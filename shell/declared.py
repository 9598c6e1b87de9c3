"""A project's declared commands: in package.json, pyproject.toml, a Makefile or a justfile."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import reduce

from ..host.project_files import ProjectFiles
from ..models.json_values import mapping, sequence
from ..models.paths import leaves_project
from ..models.text import decode
from . import justfile, makefile
from .command import Command, Commands, Include, UnreadSource

Declared = Command | UnreadSource | makefile.Assignment
Parser = Callable[[str, str], Iterable[Declared | Include]]

MAX_SOURCE_BYTES = 2_000_000
_SCRIPT_TABLES = (
    "project.scripts",
    "project.gui-scripts",
    "tool.poetry.scripts",
    "tool.pdm.scripts",
)


def parse_package(source: str, text: str) -> Iterator[Command]:
    scripts = mapping(mapping(json.loads(text)).get("scripts"))
    for name, script in scripts.items():
        if isinstance(script, str):
            hooks = tuple(hook for hook in (f"pre{name}", f"post{name}") if hook in scripts)
            yield Command(name, source, script, script, hooks)


def parse_pyproject(source: str, text: str) -> Iterator[Command]:
    document = tomllib.loads(text)
    for table in _SCRIPT_TABLES:
        scripts = reduce(lambda parent, key: mapping(parent.get(key)), table.split("."), document)
        for name, script in scripts.items():
            if name != "_":  # pdm's shared options
                definition = script if isinstance(script, str) else json.dumps(script, default=str)
                yield Command(name, source, definition, "\n".join(_shell_texts(script)))


def _shell_texts(script: object) -> list[str]:
    """A script is a string, or a table such as PDM's `{cmd = "…"}`."""
    values = [value for key, value in mapping(script).items() if key != "help"] or [script]
    return [" ".join(map(str, sequence(value))) or str(value) for value in values]


# Each parser, with the names that its file may have.
_PARSERS: dict[Parser, tuple[str, ...]] = {
    parse_package: ("package.json",),
    parse_pyproject: ("pyproject.toml",),
    makefile.parse: makefile.NAMES,
    justfile.parse: justfile.NAMES,
}


def read_commands(files: ProjectFiles) -> Commands:
    """Where two sources define a name, the earlier one's stands.

    The order is package.json, pyproject.toml, the Makefile, the justfile. If a source cannot be
    parsed, each name in its text is unknown. If a Makefile computes its targets, so is a name that
    stands in a variable, and if it computes an `include`, so is any name that was not found.
    """
    declared: list[Declared] = []
    for parse, names in _PARSERS.items():
        if name := next(filter(files.glob, names), None):
            declared += read_source(files, name, parse)
    unread_sources = [found for found in declared if isinstance(found, UnreadSource)]
    for index, unread in enumerate(unread_sources):
        if unread.source == "package.json":
            # The main source: while it is broken, no name is called absent.
            unread_sources[index] = unread._replace(text=None)
    return Commands(by_name(declared), tuple(unread_sources))


def by_name(declared: Iterable[Declared]) -> dict[str, Command]:
    commands: dict[str, Command] = {}
    for found in declared:
        if isinstance(found, Command):
            commands.setdefault(found.name, found)
    return commands


def read_source(files: ProjectFiles, first_file: str, parse: Parser) -> Iterator[Declared]:
    """What the file and those that it includes define. A parser raises ValueError to give up."""
    waiting, seen = [(first_file, "")], {first_file}
    for name, prefix in waiting:
        for found in _parsed(files, name, parse):
            if isinstance(found, Include):
                included = [file for file in _matching(files, found.pattern) if file not in seen]
                seen.update(included)
                waiting += [(file, prefix + found.prefix) for file in included]
            elif isinstance(found, Command):
                yield found._replace(name=prefix + found.name)
            else:
                yield found


def _parsed(files: ProjectFiles, name: str, parse: Parser) -> list[Declared | Include]:
    data = b""
    try:
        data = files.read(name) or b""
        if len(data) > MAX_SOURCE_BYTES:
            return [UnreadSource(name, "it is larger than 2 MB", None)]
        return list(parse(name, decode(data)))
    except OSError as error:
        return [UnreadSource(name, error.strerror or "it cannot be read", None)]
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        return [UnreadSource(name, cause, data.decode(errors="replace").replace("\0", ""))]


def _matching(files: ProjectFiles, pattern: str) -> list[str]:
    pattern = re.sub(r"\*+", "*", posixpath.normpath(pattern))
    is_unfit = pattern == "." or leaves_project(pattern) or len(pattern) > 200 or "\0" in pattern
    return [] if is_unfit else files.glob(pattern)
