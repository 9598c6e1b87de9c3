"""Whether a command, with all that it calls, does any work."""

import posixpath
import re
from collections.abc import Iterator

from ..host.project_files import GENERATED_FOLDERS
from ..host.project_history import is_ignored
from ..models.paths import leaves_project
from ..shell.command import Command, Words
from ..shell.steps import (
    IDLE,
    Step,
    only_calls,
    program_started_by,
    programs_started_by,
    reached_from,
    steps_in,
    unwrapped,
    with_folders,
)
from .languages import language_run_by
from .outline_cache import read_program
from .project_tree import ProjectTree

_BUILD_FOLDERS = {*GENERATED_FOLDERS, "dist", "build", "out", "target", ".venv"}
# Rows store digests of a command's steps, without those that are idle behind these wrappers alone.
_UNSTORED_WRAPPERS = re.compile(r"(?:(?:env|exec|time|npx|(?:uv|poetry|pdm) run|bundle exec) )*")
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
        not (_only_starts_commands(step, tree) or _does_nothing(step, tree, folder))
        for folder, step in with_folders(command)
    )


def _only_starts_commands(step: Step, tree: ProjectTree) -> bool:
    return bool(step.calls) and all(only_calls(call, tree.commands.defined) for call in step.calls)


def is_idle(step: Step, tree: ProjectTree) -> bool:
    """Whether the step is left out of its command's digest and of its work."""
    if re.match(r"[\d&]?[<>]", step.text):  # rows count `>&2 echo` as a step
        return False
    for call in step.calls:
        wrappers = call[: len(call) - len(unwrapped(call))]
        if not _UNSTORED_WRAPPERS.fullmatch("".join(f"{word} " for word in wrappers)):
            return False
    return _does_nothing(step, tree, "")


def _does_nothing(step: Step, tree: ProjectTree, folder: str) -> bool:
    """Whether the step only prints, exits or sets up the shell."""
    return not step.acts and all(_is_idle_call(call, tree, folder) for call in step.calls)


def _is_idle_call(call: Words, tree: ProjectTree, folder: str) -> bool:
    first, *rest = unwrapped(call)
    if first in IDLE or (first in (".", "source") and re.search("husky|activate", "".join(rest))):
        return True
    language = language_run_by(posixpath.basename(first))
    if language and rest[1:] and rest[0] in ("-e", "-c", "-p", "-r", "--eval"):
        return read_program(language, f"<?php {rest[1]}" if first == "php" else rest[1]).is_idle
    paths = list(_files_started(call, folder))
    if len(paths) != 1 or program_started_by(call) not in call or "--test" in rest:
        return False
    return tree.is_code(paths[0]) and tree.program(paths[0]).is_idle


def _missing_file(command: Command, tree: ProjectTree) -> str | None:
    """A file that it runs, and that neither exists nor could be made on the way."""
    earlier = " ".join(command.needs)
    if any(step.words[:1] == (FETCHES,) for step in steps_in(command)):
        return None
    for folder, step in with_folders(command):
        for path in _files_started(step.calls[0], folder) if step.calls else ():
            if tree.has(path) or path in tree.commands.defined:
                continue
            name = posixpath.basename(path)
            # `sh -c "cc -o x x.c && ./x"` makes its file within one step.
            may_be_made = (
                name in earlier or " ".join(step.calls[0]).count(name) > 1 or _is_built(path, tree)
            )
            is_beside_it = tree.has(posixpath.join(posixpath.dirname(command.source), path))
            if not (may_be_made or is_beside_it):
                return path
        earlier += f" {step.text}"
    return None


def _is_built(path: str, tree: ProjectTree) -> bool:
    return not _BUILD_FOLDERS.isdisjoint(path.split("/")) or is_ignored(tree.root, path)


def _files_started(call: Words, folder: str) -> Iterator[str]:
    """Their paths from the project's root, where the command's text alone settles them."""
    for inner_folder, written in programs_started_by(call, folder):
        path = posixpath.normpath(posixpath.join(inner_folder, written))
        if re.fullmatch(r"[\w./@+-]+", inner_folder + written) and not leaves_project(path):
            yield path
