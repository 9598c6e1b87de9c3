"""The sorts of mechanism. To add one, write a `Sort` here and list it."""

from ...models.references import Kind
from ..tree import Tree
from .ci_jobs import CiJobs
from .commands import DeclaredCommands
from .files import Files
from .git_hooks import GitHooks
from .programs import Programs
from .protocol_rules import ProtocolRules
from .quotas import Quotas
from .sort import Sort
from .test_cases import TestCases

# The last of each kind takes whatever the others do not, and says what is wrong with it.
SORTS: tuple[Sort, ...] = (
    Quotas(),
    ProtocolRules(),
    CiJobs(),
    GitHooks(),
    TestCases(),
    Programs(),
    DeclaredCommands(),
)
FILES = Files()  # what `paths` and `replaces` may name besides


def sort_for(kind: Kind, reference: str, tree: Tree) -> Sort:
    return next(sort for sort in SORTS if sort.kind == kind and sort.takes(reference, tree))
