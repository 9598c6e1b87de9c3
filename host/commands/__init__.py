"""The commands that a project defines, read without running anything."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ...models.facts import Command, Commands, Doubt
from . import justfile, makefile, manifests

READERS: tuple[Callable[[Path], Iterator[Command | Doubt]], ...] = (
    manifests.package_scripts,
    manifests.pyproject_scripts,
    makefile.targets,
    justfile.recipes,
)


def read_commands(project: Path) -> Commands:
    """Where two sources define a name, the earlier reader's stands."""
    defined: dict[str, Command] = {}
    doubts: list[Doubt] = []
    for reader in READERS:
        for found in reader(project):
            if isinstance(found, Doubt):
                doubts.append(found)
            else:
                defined.setdefault(found.name, found)
    return Commands(defined, tuple(doubts))
