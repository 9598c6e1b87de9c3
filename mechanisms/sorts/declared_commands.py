"""A command that the project declares: a script of a manifest, a Make target or a just recipe."""

from ...shell.command import Commands
from ..project_tree import ProjectTree
from .shell_sort import ShellSort


class DeclaredCommands(ShellSort):
    kind = "cli"
    noun = "command"
    where_to_add = "package.json, pyproject.toml, a Makefile or a justfile"
    are_declared = True

    def read(self, tree: ProjectTree) -> Commands:
        return tree.commands
