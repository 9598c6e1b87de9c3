"""Setting a project up, with a policy that fits the tests that it has."""

from collections.abc import Sequence
from pathlib import Path

from ..host.trees import Folder
from ..ledgers.setup import create_workspace
from ..mechanisms.runners.proposal import proposed_test_command
from ..mechanisms.sorts import TESTS
from ..mechanisms.test_roots import proposed_roots
from ..mechanisms.tree import Tree


def set_up(
    root: Path, timezone: str | None = None, media: Sequence[str] | None = None
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    tree = Tree.on_disk(root, proposed_roots(Folder(root).paths))
    command = proposed_test_command(tree, list(TESTS.references(tree)))
    return create_workspace(root, tree.test_roots.roots, command, timezone, media)


def count_cases(root: Path, test_roots: Sequence[str]) -> tuple[int, int]:
    """How many cases can be cited, and in how many files."""
    tree = Tree.on_disk(root, test_roots)
    counts = [len(TESTS.resolve(path, tree).parts) for path in TESTS.references(tree)]
    return sum(counts), sum(map(bool, counts))
