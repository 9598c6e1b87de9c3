"""Setting a project up, with a policy that fits the tests that it has."""

from collections.abc import Sequence
from pathlib import Path

from ..host.trees import Folder
from ..ledgers.setup import create_workspace
from ..mechanisms.sorts.test_cases import TestCases
from ..mechanisms.test_roots import proposed_roots
from ..mechanisms.tree import Tree


def set_up(
    root: Path, timezone: str | None = None, media: Sequence[str] | None = None
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    return create_workspace(root, proposed_roots(Folder(root).paths), timezone, media)


def count_cases(root: Path, test_roots: Sequence[str]) -> tuple[int, int]:
    """How many cases can be cited, and in how many files."""
    tests, tree = TestCases(), Tree.on_disk(root, test_roots)
    counts = [len(tests.resolve(path, tree).parts) for path in tests.references(tree)]
    return sum(counts), sum(map(bool, counts))
