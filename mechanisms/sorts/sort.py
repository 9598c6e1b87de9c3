"""The questions that every sort of mechanism answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from ...models.draft import Kind
from ...models.receipts import Lookup, Mechanism, Work
from ...models.text import closest, did_you_mean, one_line
from ..code.outline import digest
from ..history_window import HistoryWindow
from ..project_tree import ProjectTree

_MOST_MARKS = 8


class Resolved(Struct, frozen=True):
    """What a reference names, and how it is shown."""

    lookup: Lookup
    whole: Mechanism | None = None
    parts: Sequence[Mechanism] = ()  # those in it that are no stubs

    @classmethod
    def of(cls, reference: str, parts: Sequence[Mechanism], message: str) -> "Resolved":
        whole = parts[0]
        if parts[1:]:
            whole = Mechanism(
                reference,
                whole.source,
                whole.line,
                whole.text,
                " ".join(part.words for part in parts),
                {reference: digest(*sorted(one for part in parts for one in part.hashes.values()))},
                [mark for part in parts for mark in part.marks[:1]][:_MOST_MARKS],
            )
        return cls(Lookup("found", message), whole, parts)


class MechanismSort(ABC):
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
    def work(self, reference: str, window: HistoryWindow) -> Work:
        """What it gained in the window. Each gain names the mechanism that it backs."""

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        """The references that this file, which is no code, defines."""
        return ()

    def unread(self, tree: ProjectTree) -> Iterable[str]:
        """Why more may exist than `references` gives."""
        return ()


@lru_cache(maxsize=1024)
def suggestion(typed: str, names: frozenset[str], cutoff: float = 0.7) -> str:
    """The sentence that opens a fix, or nothing."""
    near = closest(typed[:200], names, cutoff)
    return did_you_mean(near and one_line(near))
