"""The commands that a project defines, read without running anything."""

import importlib

from msgspec.structs import replace

from ...host.project_files import ProjectFiles
from .command import Command, Commands, UnreadSource
from .source import read_source

# Each parser, with the names that its file may have. It is imported only if there is such a file.
_PARSERS = {
    "manifests:parse_package": ("package.json",),
    "manifests:parse_pyproject": ("pyproject.toml",),
    "makefile:parse": ("GNUmakefile", "makefile", "Makefile"),
    "justfile:parse": ("justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile"),
}


def read_commands(files: ProjectFiles) -> Commands:
    """Where two sources define a name, the earlier one's stands."""
    defined: dict[str, Command] = {}
    unread_sources: list[UnreadSource] = []
    for parser, names in _PARSERS.items():
        if (name := next(filter(files.glob, names), None)) is None:
            continue
        module, _, function = parser.partition(":")
        parse = getattr(importlib.import_module(f".{module}", __name__), function)
        for found in read_source(files, name, parse):
            if isinstance(found, Command):
                defined.setdefault(found.name, found)
            elif name == "package.json":
                # The main source: while it is broken, no name is called absent.
                unread_sources.append(replace(found, text=None))
            else:
                unread_sources.append(found)
    return Commands(defined, tuple(unread_sources))
