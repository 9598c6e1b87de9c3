"""Scripts in package.json and pyproject.toml."""

import json
from collections.abc import Iterator
from functools import reduce

from ...models.json_values import mapping, sequence
from .command import Command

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
    import tomllib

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
