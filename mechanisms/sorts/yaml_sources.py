"""Reading the YAML files in which other tools define jobs and hooks."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import takewhile

from ...models.json_values import Json, mapping, sequence
from ...shell.command import Command, Commands, UnreadSource
from ..config_files import load_yaml
from ..project_tree import ProjectTree


def commands_in(
    tree: ProjectTree, paths: Iterable[str], read: Callable[[str, str, Json], Iterable[Command]]
) -> Commands:
    """`read` is given each file's path, text and content."""
    defined: dict[str, Command] = {}
    unread_sources: list[UnreadSource] = []
    for path in paths:
        try:
            text = tree.text(path)
            for command in read(path, text, _mapping_in(text)):
                defined.setdefault(command.name, command)
        except (ValueError, OSError) as error:
            unread_sources.append(
                UnreadSource(path, getattr(error, "strerror", None) or str(error), None)
            )
    return Commands(defined, tuple(unread_sources))


@lru_cache(maxsize=256)  # an open UI asks every second
def _mapping_in(text: str) -> Json:
    return mapping(load_yaml(text))


def with_merges(value: object) -> Json:
    """A mapping, with what its `<<` key brings in."""
    fields = mapping(value)
    merged = sequence(fields.get("<<")) or [fields.get("<<")]
    inherited = {key: inner for other in merged for key, inner in mapping(other).items()}
    return {key: inner for key, inner in (inherited | fields).items() if key != "<<"}


def block_of(text: str, heading: str) -> str:
    """The lines of the entry that begins with this heading, for showing."""
    found = re.search(rf"(?m)^( *)(?:- )?{re.escape(heading)}[ \t]*(?:[#&].*)?$", text)
    if found is None:
        return heading
    first, *rest = text[found.start() :].split("\n")
    inside = takewhile(lambda line: not line.strip() or line.startswith(f"{found[1]} "), rest)
    return "\n".join((first, *inside)).rstrip()
