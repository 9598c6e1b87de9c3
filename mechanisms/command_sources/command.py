"""A named piece of shell text: a script of a manifest, a Make target, a CI job or a git hook."""

import re

from msgspec import Struct

Words = tuple[str, ...]


class Step(Struct, frozen=True):
    """One of the pieces between `&&`, `||`, `;` and line ends."""

    text: str
    calls: tuple[Words, ...]  # the simple commands in it
    words: Words  # every word, without its quotes and without where output goes
    acts: bool  # it writes a file or tests a condition, whatever it calls


class Command(Struct, frozen=True, cache_hash=True):
    name: str
    source: str
    definition: str  # as it is written
    body: str  # the shell text that it runs
    needs: tuple[str, ...] = ()  # commands or files that it has run first
    settings: tuple[str, ...] = ()  # what else decides what it does, such as a job's matrix
    stub: str = ""  # why it cannot fail, whatever it runs
    steps: tuple[Step, ...] | None = None  # the body, if it has been parsed already


class UnreadSource(Struct, frozen=True):
    """A source of commands, or a part of one, that could not be read."""

    source: str
    cause: str
    text: str | None  # None: it may define any name

    def covers(self, name: str) -> bool:
        word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        return self.text is None or re.search(word, self.text) is not None


class Commands(Struct, frozen=True):
    defined: dict[str, Command] = {}
    unread_sources: tuple[UnreadSource, ...] = ()

    def doubt_about(self, name: str) -> UnreadSource | None:
        return next((source for source in self.unread_sources if source.covers(name)), None)
