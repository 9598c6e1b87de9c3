"""The questions that every sort of mechanism answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...models.draft import Kind
from ...models.receipts import FoundWork, Lookup, Mechanism
from ..code.outline import digest
from ..novelty.history_window import HistoryWindow
from ..project_tree import ProjectTree

MOST_MARKS = 8  # digests that a row stores, by which the audit finds a mechanism that has moved


class Resolved(NamedTuple):
    """What a reference names, and how it is shown."""

    lookup: Lookup
    whole: Mechanism | None = None
    parts: Sequence[Mechanism] = ()  # those in it that are no stubs

    @classmethod
    def of(cls, reference: str, parts: Sequence[Mechanism], message: str) -> "Resolved":
        """A reference that was found. Several parts are shown as the first, and hashed as one."""
        first, found = parts[0], Lookup("found", message)
        if len(parts) == 1:
            return cls(found, first, parts)
        hashes = sorted(part_hash for part in parts for part_hash in part.hashes.values())
        whole = Mechanism(
            reference,
            first.source,
            first.line,
            first.text,
            words=" ".join(part.words for part in parts),
            hashes={reference: digest(*hashes)},
            marks=[mark for part in parts for mark in part.marks[:1]][:MOST_MARKS],
        )
        return cls(found, whole, parts)


class MechanismSort(ABC):
    """One sort of thing that a Try can cite, such as a test case or a CI job."""

    kind: Kind

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        """Whether a reference of its kind is meant as one of this sort."""
        return True

    @abstractmethod
    def references(self, tree: ProjectTree) -> Iterable[str]:
        """What exists. A reference may name several mechanisms, as a test file does."""

    @abstractmethod
    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Resolved:
        """Whether it is there, and is no stub. `suggest` looks for a near miss."""

    @abstractmethod
    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        """What it gained in the window. Each piece names the mechanism that it backs."""

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        """The references that this file, which is no code, defines."""
        return ()

    def unread(self, tree: ProjectTree) -> Iterable[str]:
        """Why more may exist than `references` gives."""
        return ()
