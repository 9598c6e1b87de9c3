"""Finding the stored proof that still holds for a test."""

from collections.abc import Callable, Sequence
from functools import cached_property

from ..ledgers.rows import ProofRow
from ..models.receipts import StoredProof
from .code.outline import digest
from .kinds import split_reference
from .project_tree import ProjectTree
from .sorts import TESTS


def hash_of_test(reference: str, tree: ProjectTree) -> str:
    """A digest of the cases that the reference names, with their set-up."""
    return digest(
        *sorted(digest(case.digest, case.context) for case in TESTS.cases(reference, tree))
    )


class StoredProofs:
    def __init__(
        self, rows: Sequence[ProofRow], tree: ProjectTree, work_hash: Callable[[], str]
    ) -> None:
        """`rows` are those of one week."""
        self._tree, self._compute_work_hash = tree, work_hash
        self._by_file: dict[str, list[ProofRow]] = {}
        for row in sorted(rows, key=lambda row: row.seconds):
            self._by_file.setdefault(split_reference(row.reference)[0], []).append(row)

    @cached_property
    def _work_hash(self) -> str:
        return self._compute_work_hash()

    def proof_of(self, reference: str) -> StoredProof | None:
        row = self._row_for(reference)
        return StoredProof(row.state, row.detail, row.passed, row.when) if row else None

    def _row_for(self, reference: str) -> ProofRow | None:
        """A failure that no pass has followed, or else a proof of things as they are now."""
        path = split_reference(reference)[0]
        if path not in self._by_file:
            return None
        own_hash = hash_of_test(reference, self._tree)
        own = [
            row for row in self._by_file[path] if row.reference == reference or row.hash == own_hash
        ]
        # Format 1 judged whole files, and its rows have no hash.
        by_file = [row for row in self._by_file[path] if not row.hash]
        decided = [row for row in (*by_file, *own) if row.passed or row.state == "fails"]
        if decided and decided[-1].state == "fails":  # no edit and no time-out clears it
            return decided[-1]
        current = [row for row in own if (row.hash, row.work) == (own_hash, self._work_hash)]
        passed = [row for row in current if row.passed]
        return (passed or current)[-1] if current else None
