"""A program with its arguments, and the shell's state in which it is started."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

OVERRIDE_VARIABLE = "PROTOCOL_OVERRIDE"
UNKNOWN_TO_SHELL = "${__computed}"  # stands in a shell text for a value that cannot be known
REDIRECT = ">"  # stands as the program of an invocation whose one argument is written to

# A wrapper passes its words on, a shell reads a text, and a task is a command that the project
# declares. A tool only handles the files that it is given. An unread text could not be followed.
InvocationKind = Literal["program", "wrapper", "shell", "task", "tool", "unread"]
Checker = Literal["run", "shell-init"]


class Word(NamedTuple):
    text: str  # an unknown part stays as it was written
    is_known: bool = True
    may_split: bool = False  # it may turn out to be several words, or none


def known_words(texts: Iterable[str]) -> list[Word]:
    return [Word(text) for text in texts]


def texts_of(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]


@dataclass(slots=True)
class Scope:
    """What is known of a shell at one point. A variable that is not listed is unknown."""

    folder: Path | None
    variables: dict[str, Word] = field(default_factory=dict[str, Word])
    exported: set[str] = field(default_factory=set[str])
    arguments: list[Word] | None = None  # $0, $1 and so on
    stdin: str | None = None
    is_in_file: bool = False
    is_certain: bool = True  # False in a branch of a script file, which may never be taken
    is_folder_sure: bool = True  # False where the command may have been started in another
    may_repeat: bool = False  # True where it may be in a loop's later round
    checker: Checker | None = None  # what will check the command again as it starts
    fields: dict[str, str] = field(default_factory=dict[str, str])  # given to that checker

    def copy(self) -> "Scope":
        return replace(self, variables=dict(self.variables), exported=set(self.exported))

    def with_environment(self, variables: dict[str, Word]) -> "Scope":
        exported = self.exported | variables.keys()
        return replace(self, variables=self.variables | variables, exported=exported)

    def repeating(self) -> "Scope":
        return replace(self, may_repeat=True)

    def of_child(self, arguments: list[Word] | None = None) -> "Scope":
        """The scope of a shell that this one starts, which sees only exported variables."""
        passed = {name: word for name, word in self.variables.items() if name in self.exported}
        return replace(self, variables=passed, exported=set(passed), arguments=arguments)

    def path_of(self, word: Word) -> Path | None:
        if not word.is_known or "\0" in word.text:
            return None
        if word.text.startswith("/"):
            return Path(os.path.normpath(word.text))
        return self.folder and Path(os.path.normpath(self.folder / word.text))

    def moved_to(self, word: Word) -> "Scope":
        """The scope after a `cd`. If the folder does not exist yet, the result is unknown."""
        path = self.path_of(word)
        return replace(self, folder=path if path and os.path.isdir(path) else None)  # noqa: PTH112


class Invocation(NamedTuple):
    words: Sequence[Word]
    scope: Scope
    kind: InvocationKind = "program"
    started: Sequence["Invocation"] = ()  # what it starts in turn

    @classmethod
    def unread(cls, text: str, scope: Scope) -> "Invocation":
        """Stands for a text that may run anything that it mentions."""
        return cls([Word(text, is_known=False)], scope, "unread")

    @property
    def program(self) -> Word:
        return self.words[0]

    @property
    def name(self) -> str:
        return posixpath.basename(self.program.text)

    @property
    def arguments(self) -> Sequence[Word]:
        return self.words[1:]

    @property
    def override(self) -> Word | None:
        is_given = OVERRIDE_VARIABLE in self.scope.exported
        return self.scope.variables.get(OVERRIDE_VARIABLE) if is_given else None

    def walk(self) -> Iterator["Invocation"]:
        yield self
        for inner in self.started:
            yield from inner.walk()
