"""Setting a project up, with a policy that fits the tests that it has."""

from collections.abc import Sequence
from pathlib import Path

from ..host.project_files import WorkTree
from ..ledgers.decisions import WorkspaceCreated
from ..ledgers.ledger import DECISIONS
from ..ledgers.new_workspace import create_files
from ..mechanisms.project_tree import ProjectTree
from ..mechanisms.runners.proposal import proposed_test_command
from ..mechanisms.sorts import TESTS
from ..mechanisms.test_roots import proposed_roots
from .writer import Writer


def set_up(
    writer: Writer, timezone: str | None = None, media: Sequence[str] | None = None
) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    workspace = writer.workspace
    tree = ProjectTree.on_disk(workspace.root, proposed_roots(WorkTree(workspace.root).paths))
    command = proposed_test_command(tree, list(TESTS.references(tree)))
    created = create_files(workspace, tree.test_roots.roots, command, timezone, media)
    if not DECISIONS.path(workspace).exists():
        with workspace.locked():  # `retro import` takes only weeks that had ended by now
            writer.append(DECISIONS, WorkspaceCreated())
    return created


def count_cases(root: Path, test_roots: Sequence[str]) -> tuple[int, int]:
    """How many cases can be cited, and in how many files."""
    tree = ProjectTree.on_disk(root, test_roots)
    counts = [len(TESTS.resolve(path, tree).parts) for path in TESTS.references(tree)]
    return sum(counts), sum(map(bool, counts))
