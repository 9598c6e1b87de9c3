"""The sorts of mechanism. To add one, write a `Sort` here and list it."""

from ...models.references import Kind
from ..runners.discovery import tests_run_by
from ..tree import Tree
from .ci_jobs import CiJobs
from .commands import DeclaredCommands
from .files import Files
from .git_hooks import GitHooks
from .programs import Programs
from .protocol_rules import ProtocolRules
from .quotas import Quotas
from .runnable import Runnable
from .sort import Sort
from .test_cases import TestCases

TESTS = TestCases()
# The last of each kind takes whatever the others do not, and says what is wrong with it.
SORTS: tuple[Sort, ...] = (
    Quotas(),
    ProtocolRules(),
    CiJobs(),
    GitHooks(),
    TESTS,
    Programs(),
    DeclaredCommands(),
)
FILES = Files()  # what `paths` and `replaces` may name besides


def sort_for(kind: Kind, reference: str, tree: Tree) -> Sort:
    return next(sort for sort in SORTS if sort.kind == kind and sort.takes(reference, tree))


def never_run(tests: set[str], tree: Tree) -> set[str]:
    """Those of the test files that no command, job or hook of the project would run."""
    left = set(tests)
    for sort in reversed(SORTS):  # the declared commands are the quickest to read
        if left and isinstance(sort, Runnable):
            commands = sort.commands(tree)
            for command in commands.defined.values():
                left.difference_update(tests_run_by(command, left, tree) if left else ())
            if any(doubt.text is None for doubt in commands.doubts):
                return set()
    return left
