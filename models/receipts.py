"""What the work tree and git show about the mechanisms that a week cites."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .draft import Try
from .policy import StretchName
from .references import canonical_path, canonical_reference, leaves_project
from .week import Week


class Subject(NamedTuple):
    """Something that can have been built."""

    type: Literal["file", "command"]
    name: str


def cited_subject(kind: str | None, reference: str) -> Subject | None:
    if kind == "commit-gate":
        return Subject("file", reference)
    return Subject("command", reference) if kind == "cli" else None


def subjects_of(item: Try) -> list[Subject]:
    cited = cited_subject(item.mechanization.kind, item.mechanization.reference)
    paths = (
        Subject("file", path) for path in item.mechanized.paths if path and not leaves_project(path)
    )
    return list(dict.fromkeys((cited, *paths) if cited else paths))


def readings_of(replaced: str) -> tuple[Subject, Subject]:
    """An entry of `replaces` does not say its kind."""
    return Subject("file", canonical_path(replaced)), Subject(
        "command", canonical_reference("cli", replaced)
    )


def wanted_by(tries: Iterable[Try]) -> frozenset[Subject]:
    return frozenset(
        subject
        for item in tries
        for subjects in (subjects_of(item), *map(readings_of, item.mechanized.replaces))
        for subject in subjects
    )


@dataclass(frozen=True)
class Change:
    """A file, a command's definition or a quota that gained something."""

    name: str
    before: str  # digests of the code; empty if there was none
    after: str
    gained: int  # lines, which is how many Try items it can carry
    is_uncommitted: bool = False
    texts: tuple[str, str] = field(default=("", ""), compare=False)  # for showing the difference


@dataclass(frozen=True)
class Look:
    """What one stretch of history shows about one subject."""

    changes: tuple[Change, ...] = ()
    why_not: str = ""
    is_unknown: bool = False


@dataclass(frozen=True)
class Stretch:
    """From the week's start to its end, or to the end of its grace."""

    name: StretchName
    commit: str | None
    looks: dict[Subject, Look]


@dataclass(frozen=True)
class Presence:
    """A subject as it is in the work tree."""

    hashes: dict[str, str]  # of each part; empty if it is not there
    is_stub: bool = False


@dataclass(frozen=True)
class Receipts:
    week: Week
    present: dict[Subject, Presence]  # a subject that is not here has not been asked about yet
    declined: str | None = None  # why history cannot be consulted
    start: str | None = None
    existed: frozenset[Subject] = frozenset()  # at the start
    stretches: tuple[Stretch, ...] = ()

    def changes(self, subject: Subject) -> tuple[Change, ...]:
        looks = (stretch.looks[subject] for stretch in self.stretches if subject in stretch.looks)
        return next((look.changes for look in looks if look.changes), ())
