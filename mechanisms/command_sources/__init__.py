"""The commands that a project defines, read without running anything."""

from collections.abc import Callable, Iterator

from ...host.project_files import ProjectFiles
from . import justfile, makefile, manifests
from .command import Command, Commands, UnreadSource

READERS: tuple[Callable[[ProjectFiles], Iterator[Command | UnreadSource]], ...] = (
    manifests.package_scripts,
    manifests.pyproject_scripts,
    makefile.targets,
    justfile.recipes,
)


def read_commands(files: ProjectFiles) -> Commands:
    """Where two sources define a name, the earlier reader's stands."""
    defined: dict[str, Command] = {}
    doubts: list[UnreadSource] = []
    for reader in READERS:
        for found in reader(files):
            if isinstance(found, UnreadSource):
                doubts.append(found)
            else:
                defined.setdefault(found.name, found)
    return Commands(defined, tuple(doubts))
