"""What a command gained: steps of its own, and whatever it starts."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..models.receipts import Gain, Work
from ..shell.command import Command
from ..shell.steps import (
    Step,
    called_by,
    files_run,
    only_calls,
    program_started_by,
    reached_from,
    steps_in,
    unwrapped,
)
from .code.outline import digest, joined_words, likeness
from .command_stubs import is_idle
from .config_files import without_versions
from .history_window import HistoryWindow
from .program_work import work_in_code
from .project_tree import ProjectTree
from .runners.discovery import tests_run_by

# The share of its words that an edited step, or a renamed command, has in common with what it was.
_STEPS_ALIKE, _COMMANDS_ALIKE = 0.4, 0.5


def working_steps(command: Command, tree: ProjectTree) -> dict[str, Step]:
    """Each step that does something, under a key that ignores quoting, versions and the runner."""
    return tree.once(("steps", command), lambda: _working_steps(command, tree))


def _working_steps(command: Command, tree: ProjectTree) -> dict[str, Step]:
    commands = tree.commands.defined
    steps = {
        f"run {need}": Step(need, (), (need,), True) for need in command.needs if need in commands
    }
    for step in steps_in(command):
        if len(step.calls) == 1 and only_calls(step.calls[0], commands):
            steps[" ".join(("run", *called_by(step.calls[0], commands)))] = step
        elif not is_idle(step, tree) and step.text != f"./{command.source}":  # a hook is a program
            words = (word.removeprefix("./") for word in step.words)
            steps[without_versions(" ".join(words))] = step
    return steps


def own_digest(command: Command, tree: ProjectTree) -> str:
    """A digest of the command itself, without what it starts."""
    return tree.once(
        ("digest", command), lambda: digest(*working_steps(command, tree), *command.settings)
    )


class CommandVersions(NamedTuple):
    """The commands of one sort, at a window's two ends. A step can move between them."""

    before: Mapping[str, Command]
    after: Mapping[str, Command]
    are_declared: bool = False  # the project's own commands, and not jobs or hooks


def work_of_command(name: str, peers: CommandVersions, window: HistoryWindow) -> Work:
    if name not in peers.after:
        return Work(why_not=f"git shows no {name} in the week")
    declared = CommandVersions(window.before.commands.defined, window.after.commands.defined, True)
    own, *called = reached_from(peers.after[name], declared.after)
    own_work = _work_in_steps(own, peers, window)
    files = [path for command in (own, *called) for path in files_run(command, window.touched)]
    if peers.are_declared:
        files += tests_run_by(own, window.touched_tests, window.after)
    in_commands = [_work_in_steps(command, declared, window) for command in called]
    code_files = filter(window.after.is_code, dict.fromkeys(files))
    in_programs = [work_in_code(path, window) for path in code_files]
    gains = list(own_work.gains)
    for work in (*in_commands, *in_programs):
        gains += (gain._replace(is_indirect=True) for gain in work.gains)
    if gains:
        return Work(gains)
    reasons = [work.why_not or work.stub for work in (own_work, *in_programs[:2])]
    if in_programs:
        return Work(why_not="; ".join(reasons))
    return Work(why_not=f"{reasons[0]}, nor did a file that it runs")


def _work_in_steps(command: Command, peers: CommandVersions, window: HistoryWindow) -> Work:
    label = f"command {command.name}" if peers.are_declared else command.name
    old = peers.before.get(command.name)
    if old and _logic_of(old) == _logic_of(command):
        return Work(why_not=f"{label} did not change")
    steps = working_steps(command, window.after)
    is_alias = peers.are_declared and len(steps) == 1 and next(iter(steps)).startswith("run ")
    if not old:
        if twin := _twin(command, peers, window):
            return Work(why_not=f"{label} is a rename or copy of {twin}, and did not change")
        if is_alias:
            return Work(why_not=f"{label} only starts another command, which did not change")
        old = _renamed_from(steps, peers, window)
    gains = list(_gains(command, old, label, peers, window))
    return Work(gains, why_not=f"{label} gained no step")


def _logic_of(command: Command) -> tuple[object, ...]:
    return command.body, command.needs, command.settings


def _gains(
    command: Command, old: Command | None, label: str, peers: CommandVersions, window: HistoryWindow
) -> Iterator[Gain]:
    def gain(what: str, name: str, *pieces: str) -> Gain:
        return Gain(
            id=digest("step", command.source, *pieces),
            name=name,
            what=what,
            file=command.source,
            words=joined_words(pieces),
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
        if (
            key in old_steps
            or key in moved
            or (peers.are_declared and _starts_new_code(key, step, window))
        ):
            continue
        was = max(gone, key=lambda other: likeness(other, key), default=None)
        if was is None or (
            likeness(was, key) < _STEPS_ALIKE and was.split()[:1] != key.split()[:1]
        ):
            added.append(key)
            continue
        gone.remove(was)
        if _without_renamed_files(was, window) != _without_renamed_files(key, window):
            edited.append(key)
    yield from (gain("new step", f"{label}: {steps[key].text[:60]}", key) for key in added)
    if edited and not added:
        yield gain("logic changed", label, *edited)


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
    own = own_digest(command, window.after)
    twins = (name for name, old in peers.before.items() if own_digest(old, window.before) == own)
    return next(twins, None)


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
