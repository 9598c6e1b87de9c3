"""Setting a project up, with a policy that fits the tests that it has."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..host.git import GitError
from ..host.project_files import WorkTree
from ..host.project_history import project_history
from ..ledgers.decisions import WorkspaceCreated
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.ledger import DECISIONS
from ..ledgers.new_workspace import DEFAULT_CHOICES, SetUpChoices, create_files
from ..ledgers.workspace import Workspace
from ..mechanisms.gather_receipts import work_tree
from ..mechanisms.project_tree import ProjectTree
from ..mechanisms.runners import runner_of
from ..mechanisms.runners.launch import Launch, launch_for, missing_program, proposed_test_command
from ..mechanisms.sorts import TESTS
from ..mechanisms.test_roots import proposed_roots
from ..mechanisms.weekly_gains import WeeklyGains
from ..models.week import Week
from .writer import Writer

_RECENT_WEEKS = 4


@dataclass(frozen=True)
class TestSurvey:
    """What a project's tests look like, for choosing floors that it can meet."""

    __test__ = False

    roots: Sequence[str]
    command: Sequence[str]
    cases: int
    files: int
    added: dict[Week, int]  # new cases in each recent week; empty if git cannot show them
    launches: dict[Launch, str]  # how each package's tests run, and what is not installed for it


def set_up(writer: Writer, choices: SetUpChoices = DEFAULT_CHOICES) -> list[Path]:
    """Write whichever of the workspace's files are missing, and return those."""
    workspace = writer.workspace
    created = create_files(workspace, *_proposed_test_settings(workspace.root), choices)
    if not DECISIONS.path(workspace).exists():
        with workspace.locked():  # `retro import` takes only weeks that had ended by now
            writer.append(DECISIONS, WorkspaceCreated())
    return created


def _proposed_test_settings(root: Path) -> tuple[Sequence[str], Sequence[str]]:
    tree = ProjectTree.on_disk(root, proposed_roots(WorkTree(root).paths))
    return tree.test_roots.roots, proposed_test_command(tree, list(TESTS.references(tree)))


def survey_tests(workspace: Workspace) -> TestSurvey:
    facts = gather_facts(workspace)
    return _survey(work_tree(workspace.root, facts), facts)


def survey_before_set_up(root: Path) -> TestSurvey:
    """Under the policy that `set_up` would write. Nothing is written into the project."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Workspace(Path(folder))
        create_files(scratch, *_proposed_test_settings(root))
        facts = gather_facts(scratch)
        return _survey(work_tree(root, facts), facts)


def _survey(tree: ProjectTree, facts: Facts) -> TestSurvey:
    counts = {path: len(TESTS.resolve(path, tree).parts) for path in TESTS.references(tree)}
    files = [path for path, count in counts.items() if count]
    this_week = facts.policy.week_at(facts.now)
    weeks = [this_week - back for back in range(_RECENT_WEEKS, -1, -1)]
    try:
        added = {week: _cases_added(tree, facts, week) for week in weeks}
    except GitError:
        added = {}
    roots, command = facts.policy.test_roots, tuple(facts.policy.test_command)
    launches = _launches(files, command, tree) if command else []
    missing = {launch: missing_program(launch, tree) for launch in launches}
    return TestSurvey(roots, command, sum(counts.values()), len(files), added, missing)


def _launches(tests: Sequence[str], command: tuple[str, ...], tree: ProjectTree) -> list[Launch]:
    launches = filter(None, (launch_for(path, command, tree) for path in tests))
    return list(dict.fromkeys(launches)) or [Launch(".", runner_of(command), command)]


def _cases_added(tree: ProjectTree, facts: Facts, week: Week) -> int:
    zone = facts.policy.zone
    with project_history(tree.root, week.start(zone), week.end(zone)) as history:
        weekly = WeeklyGains(tree, facts, week, history)
        works = (weekly.work(TESTS, path) for path in weekly.windows[0].touched_tests)
        return sum(gain.window == "week" for work in works for gain in work.gains)
