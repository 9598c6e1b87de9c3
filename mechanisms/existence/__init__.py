"""The finders of mechanisms. To add one, write a `MechanismFinder` here and list it."""

from ...models.draft import Kind
from ..reading.project_tree import ProjectTree
from ..runners.discovery import run_by_rake, run_by_their_packages, tests_run_by
from .cases import TestCases
from .files import PlainFiles, Programs
from .finder import MechanismFinder
from .protocol_rules import ProtocolRules
from .quotas import Quotas
from .shell_texts import CiJobs, DeclaredCommands, GitHooks, ShellFinder

TESTS = TestCases()
# The last of each kind takes whatever the others do not, and says what is wrong with it.
FINDERS: tuple[MechanismFinder, ...] = (
    Quotas(),
    ProtocolRules(),
    CiJobs(),
    GitHooks(),
    TESTS,
    Programs(),
    DeclaredCommands(),
)
FILES = PlainFiles()  # what `paths` and `replaces` may name besides


def finder_for(kind: Kind, reference: str, tree: ProjectTree) -> MechanismFinder:
    return next(
        finder for finder in FINDERS if finder.kind == kind and finder.takes(reference, tree)
    )


def never_run(tests: set[str], tree: ProjectTree) -> set[str]:
    """Those of the test files that no command, job or hook of the project would run.

    This goes by their text, in every package of a workspace, and by the files that each runner
    finds. `go test ./...` reaches no nested module, and no file behind a build tag that it lacks.
    """
    left = set(tests)
    for finder in reversed(FINDERS):  # the declared commands are the quickest to read
        if left and isinstance(finder, ShellFinder):
            commands = finder.commands(tree)
            for command in commands.defined.values():
                if left:
                    left.difference_update(tests_run_by(command, left, tree))
            if any(source.text is None for source in commands.unread_sources):
                return set()
    return left.difference(run_by_their_packages(left, tree), run_by_rake(left, tree))
