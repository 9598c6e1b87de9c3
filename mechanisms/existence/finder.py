"""A finder looks for the mechanisms of one type, such as test cases or CI jobs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ...models.draft import Kind
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt
from ..novelty.history_window import HistoryWindow
from ..reading.code.outline import digest
from ..reading.project_tree import ProjectTree

MOST_MARKS = 8  # digests that a row stores, by which the audit finds a mechanism that has moved


def receipt_for(reference: str, parts: Sequence[Mechanism], message: str) -> Receipt:
    """The receipt of a reference that was found.

    If it names several mechanisms, the first is shown and one digest covers them all.
    """
    first, found = parts[0], Existence("found", message)
    if len(parts) == 1:
        return Receipt(found, first, parts)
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
    return Receipt(found, whole, parts)


class MechanismFinder(ABC):
    """Says which mechanisms of its type exist, which are stubs, and what each gained."""

    kind: Kind

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        """Whether a reference of this kind is spelt as one of this finder's mechanisms."""
        return True

    @abstractmethod
    def references(self, tree: ProjectTree) -> Iterable[str]:
        """List what can be cited. A reference may name several mechanisms, as a test file does."""

    @abstractmethod
    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        """Say whether the mechanism exists and is no stub. `suggest` looks for a near miss."""

    @abstractmethod
    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        """Find what it gained in the window. Each piece names the mechanism that it backs."""

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        """List the references that a manifest, a workflow or another such file defines."""
        return ()

    def unread(self, tree: ProjectTree) -> Iterable[str]:
        """Give the reasons why the list of `references` may be incomplete."""
        return ()
