"""Scripts in package.json and pyproject.toml."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path

from ...models.facts import Command, Doubt
from ...models.rows import mapping
from .source import first_present, read_source

_SCRIPT_TABLES = (
    "project.scripts",
    "project.gui-scripts",
    "tool.poetry.scripts",
    "tool.pdm.scripts",
)


def package_scripts(project: Path) -> Iterator[Command | Doubt]:
    for found in read_source(project, first_present(project, "package.json"), parse_package):
        # The main source: while it is broken, no name is called absent.
        yield replace(found, text=None) if isinstance(found, Doubt) else found


def pyproject_scripts(project: Path) -> Iterator[Command | Doubt]:
    return read_source(project, first_present(project, "pyproject.toml"), parse_pyproject)


def parse_package(source: str, text: str) -> Iterator[Command]:
    for name, script in mapping(mapping(json.loads(text)).get("scripts")).items():
        if isinstance(script, str):
            yield Command(name, source, script)


def parse_pyproject(source: str, text: str) -> Iterator[Command]:
    document = tomllib.loads(text)
    for table in _SCRIPT_TABLES:
        scripts = reduce(lambda parent, key: mapping(parent.get(key)), table.split("."), document)
        for name, script in scripts.items():
            if name != "_":  # pdm's shared options
                definition = script if isinstance(script, str) else json.dumps(script, default=str)
                yield Command(name, source, definition)
