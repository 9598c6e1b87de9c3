"""The commands that a project defines, read without running anything."""

from collections.abc import Callable, Iterator

from ...host.trees import Files
from . import justfile, makefile, manifests
from .command import Command, Commands, Doubt

READERS: tuple[Callable[[Files], Iterator[Command | Doubt]], ...] = (
    manifests.package_scripts,
    manifests.pyproject_scripts,
    makefile.targets,
    justfile.recipes,
)


def read_commands(files: Files) -> Commands:
    """Where two sources define a name, the earlier reader's stands."""
    defined: dict[str, Command] = {}
    doubts: list[Doubt] = []
    for reader in READERS:
        for found in reader(files):
            if isinstance(found, Doubt):
                doubts.append(found)
            else:
                defined.setdefault(found.name, found)
    return Commands(defined, tuple(doubts))
