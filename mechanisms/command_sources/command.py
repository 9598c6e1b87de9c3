"""A named piece of shell text: a script of a manifest, a Make target, a CI job or a git hook."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Command:
    name: str
    source: str
    definition: str  # as it is written
    body: str  # the shell text that it runs
    needs: tuple[str, ...] = ()  # commands or files that it has run first
    settings: tuple[str, ...] = ()  # what else decides what it does, such as a job's matrix
    stub: str = ""  # why it cannot fail, whatever it runs


@dataclass(frozen=True)
class Doubt:
    """A source of commands, or a part of one, that could not be read."""

    source: str
    cause: str
    text: str | None  # None: it may define any name

    def covers(self, name: str) -> bool:
        word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        return self.text is None or re.search(word, self.text) is not None


@dataclass(frozen=True)
class Commands:
    defined: dict[str, Command] = field(default_factory=dict[str, Command])
    doubts: tuple[Doubt, ...] = ()

    def doubt_about(self, name: str) -> Doubt | None:
        return next((doubt for doubt in self.doubts if doubt.covers(name)), None)
