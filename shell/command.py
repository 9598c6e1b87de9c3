"""A named piece of shell text: a script of a manifest, a Make target, a CI job or a git hook."""

import re
from typing import NamedTuple

Words = tuple[str, ...]

RECIPE_MARKS = re.compile(r"^\s*[@+-]*")  # with which make and just may begin a line
# Rows store digests of what these two match, and of what `string_content` gives.
QUOTED = re.compile(r"""[a-zA-Z]{0,2}#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)
FILE_TEST = re.compile(r"-[a-hkprsuwxLS]")


def string_content(text: str) -> str:
    """A string's text, which is the same in either kind of quotes and at any indentation."""
    text = text.replace("\\'", "'").replace('\\"', '"')
    return " ".join(text.split()) if "\n" in text else text


class Command(NamedTuple):
    name: str
    source: str
    definition: str  # as it is written
    body: str  # the shell text that it runs
    needs: tuple[str, ...] = ()  # commands or files that it has run first
    settings: tuple[str, ...] = ()  # what else decides what it does, such as a job's matrix
    stub: str = ""  # why it cannot fail, whatever it runs
    has_shell_per_line: bool = False  # as in a recipe, where a `cd` lasts only for its line
    stored_body: str | None = None  # what rows store a digest of, if that is not the body


class UnreadSource(NamedTuple):
    """A source of commands, or a part of one, that could not be read."""

    source: str
    cause: str
    text: str | None  # None: it may define any name

    def covers(self, name: str) -> bool:
        word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        return self.text is None or re.search(word, self.text) is not None


class Commands(NamedTuple):
    defined: dict[str, Command]
    unread_sources: tuple[UnreadSource, ...] = ()

    def doubt_about(self, name: str) -> UnreadSource | None:
        return next((source for source in self.unread_sources if source.covers(name)), None)


class Include(NamedTuple):
    """Files whose commands a Makefile or a justfile takes in."""

    pattern: str  # relative to the project's root
    prefix: str = ""  # what goes before the names that the file defines
