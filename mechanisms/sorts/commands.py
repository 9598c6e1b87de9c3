"""A command that the project declares: a script of a manifest, a Make target or a just recipe."""

from ..command_sources.command import Commands
from ..tree import Tree
from .runnable import Runnable


class DeclaredCommands(Runnable):
    kind = "cli"
    noun = "command"
    where_to_add = "package.json, pyproject.toml, a Makefile or a justfile"
    are_declared = True

    def read(self, tree: Tree) -> Commands:
        return tree.commands
