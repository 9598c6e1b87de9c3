"""Whether a command does any work, and what it gained: steps of its own, and whatever it starts.

A command starts the programs that its text names, and a bare test runner starts all the tests. A
pattern that is given to a linter or a file tool starts nothing. If several unchanged commands start
one changed program, only one of them counts.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...host.project_files import GENERATED_FOLDERS
from ...host.project_history import is_ignored
from ...ledgers.secrets import TOKEN_SHAPES
from ...models.paths import leaves_project
from ...models.receipts import FoundWork, WorkPiece
from ...shell.command import Command, Words
from ...shell.steps import (
    IDLE,
    Step,
    called_by,
    calls_in,
    files_run,
    only_calls,
    program_started_by,
    programs_started_by,
    reached_from,
    steps_of,
    unwrapped,
)
from ..reading.code.outline import Program, digest, joined_words, likeness
from ..reading.config_files import is_stored_setting, without_versions
from ..reading.languages import language_run_by
from ..reading.project_tree import ProjectTree, once_per_tree, read_program
from ..runners.discovery import tests_run_by
from .history_window import HistoryWindow
from .program_work import work_in_code

_BUILD_FOLDERS = {*GENERATED_FOLDERS, "dist", "build", "out", "target", ".venv"}
# Rows store digests of a command's steps, without those that are idle behind these wrappers alone.
_UNSTORED_WRAPPERS = re.compile(r"(?:(?:env|exec|time|npx|(?:uv|poetry|pdm) run|bundle exec) )*")
_UNSTORED_STEP = re.compile(r"(?:\.|source) .*(?:husky|activate)")
_SETS_UP_THE_SHELL = re.compile(r"(?:.*/)?(?:husky\.sh|activate(?:\.\w+)?)")
FETCHES = "fetch"  # a step of a CI job that may put any file in place


@once_per_tree
def why_stub(command: Command, tree: ProjectTree) -> str:
    """Why the command cannot fail or do any work. Empty if it can."""
    reached = reached_from(command, tree.commands.defined)
    for started in reached:
        if missing := _missing_file(started, tree):
            return f"runs {missing}, which does not exist"
    if command.stub:
        return command.stub
    does_work = any(_does_work(started, tree) for started in reached)
    return "" if does_work else "only prints or exits"


def _does_work(command: Command, tree: ProjectTree) -> bool:
    """Whether the command does anything itself, besides starting other commands of the project."""
    if any(need not in tree.commands.defined for need in command.needs):
        return True
    for folder, call, step in calls_in(command):
        if call and only_calls(call, tree.commands.defined):
            continue
        if step.acts or (call and not _is_idle_call(call, tree, folder)):
            return True
    return False


def _is_idle_step(step: Step, tree: ProjectTree, as_stored: bool) -> bool:
    """Whether the step is left out of its command's digest and of its work."""
    if re.match(r"[\d&]?[<>]", step.text):  # rows count `>&2 echo` as a step
        return False
    for call in step.calls:
        wrappers = call[: len(call) - len(unwrapped(call))]
        if not _UNSTORED_WRAPPERS.fullmatch("".join(f"{word} " for word in wrappers)):
            return False
    return not step.acts and all(_is_idle_call(call, tree, "", as_stored) for call in step.calls)


def _is_idle_call(call: Words, tree: ProjectTree, folder: str, as_stored: bool = False) -> bool:
    """Whether the call only prints, exits or sets up the shell."""

    def is_idle(program: Program) -> bool:
        # Rows store digests without the steps that start a mere `sys.exit(main())`.
        return program.has_no_own_work if as_stored else program.is_idle

    first, *rest = unwrapped(call)
    if first in IDLE or (first in (".", "source") and any(map(_SETS_UP_THE_SHELL.fullmatch, rest))):
        return True
    language = language_run_by(posixpath.basename(first))
    if language and len(rest) > 1 and rest[0] in ("-e", "-c", "-p", "-r", "--eval"):
        opening = "<?php " if first == "php" else ""
        return is_idle(read_program(language, opening + rest[1]))
    paths = list(_files_started(call, folder))
    if len(paths) != 1 or program_started_by(call) not in call or "--test" in rest:
        return False
    return tree.is_code(paths[0]) and is_idle(tree.program(paths[0]))


def _missing_file(command: Command, tree: ProjectTree) -> str | None:
    """A file that the command runs, and that neither exists nor could be made on the way.

    A file that git ignores, or that an earlier step names, may be built.
    """
    earlier = " ".join(command.needs)
    if any(step.words[:1] == (FETCHES,) for step in steps_of(command.body)):
        return None
    for call in calls_in(command):
        for path in _files_started(call.words, call.folder) if call.opens_step else ():
            if tree.has(path) or path in tree.commands.defined:
                continue
            name = posixpath.basename(path)
            # `sh -c "cc -o x x.c && ./x"` makes its file within one step.
            may_be_made = (
                name in earlier or " ".join(call.words).count(name) > 1 or _is_built(path, tree)
            )
            is_beside_it = tree.has(posixpath.join(posixpath.dirname(command.source), path))
            if not (may_be_made or is_beside_it):
                return path
        earlier += f" {call.step.text}"
    return None


def _is_built(path: str, tree: ProjectTree) -> bool:
    return not _BUILD_FOLDERS.isdisjoint(path.split("/")) or is_ignored(tree.root, path)


def _files_started(call: Words, folder: str) -> Iterator[str]:
    """The project's files that the call runs, where its text alone settles their paths."""
    for inner_folder, written in programs_started_by(call, folder):
        path = posixpath.normpath(posixpath.join(inner_folder, written))
        if re.fullmatch(r"[\w./@+-]+", inner_folder + written) and not leaves_project(path):
            yield path


# What a command gained: steps of its own, and whatever it starts.

# The share of its words that an edited step, or a renamed command, has in common with what it was.
_STEPS_ALIKE, _COMMANDS_ALIKE = 0.4, 0.5


@once_per_tree
def working_steps(command: Command, tree: ProjectTree) -> dict[str, Step]:
    """Each step that does something, under a key that ignores quoting, versions and the runner."""
    return _working_steps(command, tree, as_stored=False)


def _working_steps(command: Command, tree: ProjectTree, as_stored: bool) -> dict[str, Step]:
    commands = tree.commands.defined
    steps = {
        f"run {need}": Step(need, (), (need,), True) for need in command.needs if need in commands
    }
    for step in steps_of(command.body):
        if len(step.calls) == 1 and only_calls(step.calls[0], commands):
            steps[" ".join(("run", *called_by(step.calls[0], commands)))] = step
        elif (
            not _is_idle_step(step, tree, as_stored) and step.text != f"./{command.source}"
        ):  # a hook is a program
            words = (word.removeprefix("./") for word in step.words)
            steps[without_versions(" ".join(words))] = step
    return steps


@once_per_tree
def own_digest(command: Command, tree: ProjectTree) -> str:
    """The digest that a row stores of the command itself, without what it starts."""
    stored = command if command.stored_body is None else command._replace(body=command.stored_body)
    keys = _working_steps(stored, tree, as_stored=True)
    steps = [key for key in keys if not _UNSTORED_STEP.match(key)]
    # With no step left, only a command that needs a file can have been recorded.
    steps = steps or _working_steps(command, tree, as_stored=bool(command.needs))
    settings = filter(is_stored_setting, command.settings)
    return digest(*steps, *settings)


class CommandVersions(NamedTuple):
    """The commands, jobs or hooks at a window's two ends. A step can move between them."""

    before: Mapping[str, Command]
    after: Mapping[str, Command]
    are_declared: bool = False  # the project's own commands, and not jobs or hooks


def work_of_command(name: str, peers: CommandVersions, window: HistoryWindow) -> FoundWork:
    if name not in peers.after:
        return FoundWork(why_not=f"git shows no {name} in the week")
    declared = CommandVersions(window.before.commands.defined, window.after.commands.defined, True)
    own, *called = reached_from(peers.after[name], declared.after)
    own_work = _work_in_steps(own, peers, window)
    files = [path for command in (own, *called) for path in files_run(command, window.touched)]
    if peers.are_declared:
        files += tests_run_by(own, window.touched_tests, window.after)
    in_commands = [_work_in_steps(command, declared, window) for command in called]
    code_files = filter(window.after.is_code, dict.fromkeys(files))
    in_programs = [work_in_code(path, window) for path in code_files]
    pieces = list(own_work.pieces)
    for work in (*in_commands, *in_programs):
        pieces += (piece._replace(is_indirect=True) for piece in work.pieces)
    if pieces:
        return FoundWork(pieces)
    reasons = [work.why_not or work.stub for work in (own_work, *in_programs[:2])]
    if in_programs:
        return FoundWork(why_not="; ".join(reasons))
    return FoundWork(why_not=f"{reasons[0]}, nor did a file that it runs")


def _work_in_steps(command: Command, peers: CommandVersions, window: HistoryWindow) -> FoundWork:
    label = f"command {command.name}" if peers.are_declared else command.name
    old = peers.before.get(command.name)
    if old and _logic_of(old) == _logic_of(command):
        return FoundWork(why_not=f"{label} did not change")
    steps = working_steps(command, window.after)
    is_alias = peers.are_declared and len(steps) == 1 and next(iter(steps)).startswith("run ")
    if not old:
        if twin := _twin(command, peers, window):
            return FoundWork(why_not=f"{label} is a rename or copy of {twin}, and did not change")
        if is_alias:
            return FoundWork(why_not=f"{label} only starts another command, which did not change")
        old = _renamed_from(steps, peers, window)
    pieces = list(_pieces(command, old, label, peers, window))
    return FoundWork(pieces, why_not=f"{label} gained no step")


def _logic_of(command: Command) -> tuple[object, ...]:
    return command.body, command.needs, command.settings


def _pieces(
    command: Command, old: Command | None, label: str, peers: CommandVersions, window: HistoryWindow
) -> Iterator[WorkPiece]:
    def piece(what: str, name: str, *texts: str) -> WorkPiece:
        return WorkPiece(
            id=digest("step", command.source, *texts),
            name=name,
            what=what,
            file=command.source,
            words=joined_words(texts),
            before=old.definition if old else "",
            after=command.definition,
            command=command.name if peers.are_declared else "",
        )

    steps = working_steps(command, window.after)
    old_steps = working_steps(old, window.before) if old else {}
    gone = [key for key in old_steps if key not in steps]
    moved = _lost_steps(peers, window)
    added: list[str] = []
    edited = sorted(set(command.settings) - set(old.settings)) if old else []
    for key, step in steps.items():
        is_old = key in old_steps or key in moved
        if is_old or (peers.are_declared and _starts_new_code(key, step, window)):
            continue
        was = max(gone, key=lambda other: likeness(other, key), default=None)
        if was is None or not _is_edit(was, key):
            added.append(key)
            continue
        gone.remove(was)
        if _without_renamed_files(was, window) != _without_renamed_files(key, window):
            edited.append(key)
    for key in added:  # its name goes into the row
        yield piece("new step", f"{label}: {TOKEN_SHAPES.masked(steps[key].text)[:60]}", key)
    if edited and not added:
        yield piece("logic changed", label, *edited)


def _is_edit(old_key: str, key: str) -> bool:
    return likeness(old_key, key) >= _STEPS_ALIKE or old_key.split()[:1] == key.split()[:1]


def _starts_new_code(key: str, step: Step, window: HistoryWindow) -> bool:
    """A step that only starts a new command or program is the same piece of work as that."""
    if key.startswith("run "):
        return not any(name in window.before.commands.defined for name in key.split()[1:])
    if len(step.calls) != 1 or not (program := program_started_by(step.calls[0])):
        return False
    path = program.removeprefix("./")
    is_new = window.after.has(path) and not window.before.has(path)
    return is_new and unwrapped(step.calls[0])[-1] == program


def _without_renamed_files(key: str, window: HistoryWindow) -> list[str]:
    """The step's words, without the files that were added or deleted in the window."""

    def came_or_went(word: str) -> bool:
        return word in window.touched and window.before.has(word) != window.after.has(word)

    return [word for word in key.split() if not came_or_went(word)]


def _twin(command: Command, peers: CommandVersions, window: HistoryWindow) -> str | None:
    """The name of an old command that did exactly what this one does."""
    steps = list(working_steps(command, window.after))
    for name, old in peers.before.items():
        if old.settings == command.settings and list(working_steps(old, window.before)) == steps:
            return name
    return None


def _renamed_from(
    steps: Mapping[str, Step], peers: CommandVersions, window: HistoryWindow
) -> Command | None:
    """The command, now gone, that had about these steps."""
    gone = [old for name, old in peers.before.items() if name not in peers.after]
    scores = {
        likeness(" ".join(working_steps(old, window.before)), " ".join(steps)): old for old in gone
    }
    best = max(scores, default=0)
    return scores[best] if best >= _COMMANDS_ALIKE else None


def _lost_steps(peers: CommandVersions, window: HistoryWindow) -> set[str]:
    """The steps that any command lost. One that turns up in another command has only moved."""
    lost: set[str] = set()
    for name, old in peers.before.items():
        if (new := peers.after.get(name)) != old:
            kept = working_steps(new, window.after) if new else {}
            lost.update(key for key in working_steps(old, window.before) if key not in kept)
    return lost
