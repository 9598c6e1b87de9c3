"""What the sorts that are shell text have in common: declared commands, CI jobs and git hooks."""

import re
from abc import abstractmethod
from collections.abc import Iterable

from ...models.paths import leaves_project
from ...models.receipts import Lookup, Mechanism, Work
from ...models.text import KnownNames, one_line, quoted
from ...shell.command import Command, Commands
from ...shell.steps import named_programs, reached_from
from ..code.outline import digest, excerpt, joined_words
from ..command_stubs import why_stub
from ..command_work import CommandVersions, own_digest, work_of_command
from ..history_window import HistoryWindow
from ..kinds import split_reference
from ..project_tree import ProjectTree
from .sort import MechanismSort, Resolved

_END_OF_KEY = re.compile(r"""["']?(?:\s*[:=]| \w)""")


class ShellSort(MechanismSort):
    noun: str
    where_to_add: str
    are_declared = False

    @abstractmethod
    def read(self, tree: ProjectTree) -> Commands:
        """All of this sort, each under its reference."""

    def commands(self, tree: ProjectTree) -> Commands:
        return tree.once(type(self), lambda: self.read(tree))

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return sorted(self.commands(tree).defined)

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        if not (self.are_declared or self.takes(path, tree)):
            return ()
        defined = self.commands(tree).defined
        return [name for name, command in defined.items() if command.source == path]

    def unread(self, tree: ProjectTree) -> Iterable[str]:
        unread_sources = self.commands(tree).unread_sources
        return [
            f"{doubt.source} may define more {self.noun}s: {doubt.cause}"
            for doubt in unread_sources
        ]

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Resolved:
        commands, shown = self.commands(tree), quoted(reference, 120)
        named = self._named(reference, commands)
        stubs = {command.name: _why_stub(command, tree) for command in named}
        if live := [_mechanism(command, tree) for command in named if not stubs[command.name]]:
            return Resolved.of(reference, live, f"defined in {live[0].source}")
        if named:
            message = one_line(f"{quoted(named[0].name, 120)} {stubs[named[0].name]}")
            stub = Lookup("stub", message, "Make it do the work before citing it.")
            return Resolved(stub, _mechanism(named[0], tree))
        near = self._names(tree).suggestion(reference) if suggest else ""
        if doubt := self._doubt(reference, commands):
            message = one_line(f"{shown} was not verified: {doubt}")
            return Resolved(Lookup("unknown", message, f"{near}Repair that to have it checked."))
        fix = f"{near}Add it to {self.where_to_add} before citing it."
        return Resolved(Lookup("missing", f"the project defines no {self.noun} {shown}", fix))

    def work(self, reference: str, window: HistoryWindow) -> Work:
        before, after = self.commands(window.before), self.commands(window.after)
        for commands in (before, after):
            if not self._named(reference, commands) and (doubt := self._doubt(reference, commands)):
                return Work(doubt=f"as it was then, {doubt}")
        peers = CommandVersions(before.defined, after.defined, self.are_declared)
        names = [command.name for command in self._named(reference, self.commands(window.now))]
        live = [name for name in names if self.resolve(name, window.now).parts]
        works = {name: work_of_command(name, peers, window) for name in live}
        gains = [gain._replace(mechanism=name) for name in works for gain in works[name].gains]
        return Work(gains, "; ".join(work.why_not for work in list(works.values())[:2]))

    def _names(self, tree: ProjectTree) -> KnownNames:
        return tree.once(("names", type(self)), lambda: KnownNames(self.commands(tree).defined))

    def _named(self, reference: str, commands: Commands) -> list[Command]:
        """A file of jobs or hooks stands for all that it defines."""
        if reference in commands.defined:
            return [commands.defined[reference]]
        in_file = () if self.are_declared else commands.defined.values()
        return [command for command in in_file if command.source == reference]

    def _doubt(self, reference: str, commands: Commands) -> str | None:
        path = split_reference(reference)[0]
        of_its_file = next(
            (doubt for doubt in commands.unread_sources if doubt.source == path), None
        )
        doubt = commands.doubt_about(reference) if self.are_declared else of_its_file
        return doubt and f"{doubt.source} cannot be read ({doubt.cause})"


def _why_stub(command: Command, tree: ProjectTree) -> str:
    return tree.once(("stub", command), lambda: why_stub(command, tree))


def _mechanism(command: Command, tree: ProjectTree) -> Mechanism:
    """The command with all that it runs: other commands, and the project's programs."""

    def describe() -> Mechanism:
        reached = reached_from(command, tree.commands.defined)
        hashes = {started.name: own_digest(started, tree) for started in reached}
        words = [started.body for started in reached]
        for path in sorted({path for started in reached for path in named_programs(started)}):
            if _is_program(path, tree):
                program = tree.program(path)
                hashes[path] = digest(*program.logic)
                words.append(program.words)
        return Mechanism(
            command.name,
            command.source,
            _line_of(command, tree),
            excerpt(command.definition.split("\n")),
            joined_words(words),
            hashes,
            [hashes[command.name]],
        )

    return tree.once(("mechanism", command), describe)


def _is_program(path: str, tree: ProjectTree) -> bool:
    return not leaves_project(path) and tree.is_code(path)


def _line_of(command: Command, tree: ProjectTree) -> int:
    """The first line on which its name stands as a key, a target or an id."""
    text = tree.once(("text", command.source), lambda: tree.text(command.source))
    name = command.name.rpartition("::")[2]
    position = text.find(name)
    while position >= 0:
        lead = text[max(position - 200, 0) : position].rpartition("\n")[2]
        opens_key = not lead.strip(" \t@") or lead.endswith(("'", '"'))
        is_key = opens_key and _END_OF_KEY.match(text, position + len(name))
        if is_key or ("id:" in lead and re.search(r"\bid: *$", lead)):
            return text.count("\n", 0, position) + 1
        position = text.find(name, position + 1)
    return 1
