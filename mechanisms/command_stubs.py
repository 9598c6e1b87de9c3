"""Whether a command, with all that it calls, does any work."""

import posixpath
import re

from ..host.project_files import GENERATED_FOLDERS
from ..host.project_history import is_ignored
from ..models.paths import leaves_project
from .command_sources.command import Command, Step, Words
from .languages import language_run_by
from .outline_cache import read_program
from .project_tree import ProjectTree
from .shell_steps import (
    IDLE,
    only_calls,
    program_started_by,
    reached_from,
    steps_in,
    unwrapped,
    with_folders,
)

_BUILD_FOLDERS = {*GENERATED_FOLDERS, "dist", "build", "out", "target", ".venv"}
FETCHES = "fetch"  # a step of a CI job that may put any file in place


def why_stub(command: Command, tree: ProjectTree) -> str:
    """Why the command cannot fail or do any work. Empty if it can."""
    reached = reached_from(command, tree.commands.defined)
    for started in reached:
        if missing := _missing_file(started, tree):
            return f"runs {missing}, which does not exist"
    if command.stub:
        return command.stub
    return "" if any(_does_work(started, tree) for started in reached) else "only prints or exits"


def _does_work(command: Command, tree: ProjectTree) -> bool:
    """Whether it does anything itself, besides starting other commands of the project."""
    if any(need not in tree.commands.defined for need in command.needs):
        return True
    return any(
        not (_only_starts_commands(step, tree) or is_idle(step, tree, folder))
        for folder, step in with_folders(command)
    )


def _only_starts_commands(step: Step, tree: ProjectTree) -> bool:
    return bool(step.calls) and all(only_calls(call, tree.commands.defined) for call in step.calls)


def is_idle(step: Step, tree: ProjectTree, folder: str = "") -> bool:
    """Whether the step only prints, exits or sets up the shell."""
    return not step.acts and all(_is_idle_call(call, tree, folder) for call in step.calls)


def _is_idle_call(call: Words, tree: ProjectTree, folder: str) -> bool:
    first, *rest = unwrapped(call)
    if first in IDLE or (first in (".", "source") and re.search("husky|activate", "".join(rest))):
        return True
    language = language_run_by(posixpath.basename(first))
    if language and rest[1:] and rest[0] in ("-e", "-c", "-p", "-r", "--eval"):
        return read_program(language, f"<?php {rest[1]}" if first == "php" else rest[1]).is_idle
    path = _path_of(program_started_by(call), folder)
    return (
        path is not None
        and tree.is_code(path)
        and tree.program(path).is_idle
        and "--test" not in rest
    )


def _missing_file(command: Command, tree: ProjectTree) -> str | None:
    """A file that it runs, and that neither exists nor could be made on the way."""
    earlier = " ".join(command.needs)
    if any(step.words[:1] == (FETCHES,) for step in steps_in(command)):
        return None
    for folder, step in with_folders(command):
        path = _path_of(program_started_by(step.calls[0]), folder) if step.calls else None
        if path and not tree.has(path) and path not in tree.commands.defined:
            may_be_made = posixpath.basename(path) in earlier or _is_built(path, tree)
            is_beside_it = tree.has(posixpath.join(posixpath.dirname(command.source), path))
            if not (may_be_made or is_beside_it):
                return path
        earlier += f" {step.text}"
    return None


def _is_built(path: str, tree: ProjectTree) -> bool:
    return not _BUILD_FOLDERS.isdisjoint(path.split("/")) or is_ignored(tree.root, path)


def _path_of(written: str | None, folder: str) -> str | None:
    """The file's path from the project's root, if the command's text alone settles it."""
    if not (written and re.fullmatch(r"[\w./@+-]+", folder + written)):
        return None
    path = posixpath.normpath(posixpath.join(folder, written))
    return None if leaves_project(path) else path
