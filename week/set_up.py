"""Setting a project up, with a policy that fits the tests that it has."""

import tempfile
from collections.abc import Iterator, Sequence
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
from ..ledgers.writer import Writer
from ..mechanisms.existence import TESTS
from ..mechanisms.reading.case_files import proposed_roots
from ..mechanisms.reading.project_tree import ProjectTree
from ..mechanisms.receipts import WeekOfWork, work_tree
from ..mechanisms.runners import runner_of
from ..mechanisms.runners.launch import (
    TestLaunch,
    launch_for,
    missing_program,
    proposed_test_command,
)
from ..models.lines import Line, line_of
from ..models.policy import Policy, Requirements
from ..models.text import counted
from ..models.week import Week

_RECENT_WEEKS = 4
_MOST_NAMED = 3


@dataclass(frozen=True)
class TestSurvey:
    """What a project's tests look like, for choosing floors that it can meet."""

    __test__ = False

    roots: Sequence[str]
    command: Sequence[str]
    cases: int
    files: int
    added: dict[Week, int]  # new cases in each recent week; empty if git cannot show them
    launches: dict[TestLaunch, str]  # how each package's tests run, and the program that it lacks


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
    """Survey the tests under the policy that `set_up` would write, and write nothing."""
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
    launches = _launches(files, facts.policy, tree)
    missing = {launch: missing_program(launch, tree) for launch in launches}
    return TestSurvey(roots, command, sum(counts.values()), len(files), added, missing)


def _launches(tests: Sequence[str], policy: Policy, tree: ProjectTree) -> list[TestLaunch]:
    """How the tests are run. While there are none, the testCommand stands for them."""
    launches = list(dict.fromkeys(filter(None, (launch_for(path, policy, tree) for path in tests))))
    if launches or not (command := tuple(policy.test_command)):
        return launches
    return [TestLaunch(".", runner_of(command), command)]


def _cases_added(tree: ProjectTree, facts: Facts, week: Week) -> int:
    zone = facts.policy.zone
    with project_history(tree.root, week.start(zone), week.end(zone)) as history:
        weekly = WeekOfWork(tree, facts, week, history)
        works = (weekly.work(TESTS, path) for path in weekly.windows[0].touched_tests)
        return sum(piece.window == "week" for work in works for piece in work.pieces)


# What was found in a project that is being set up.


def survey_lines(survey: TestSurvey) -> Iterator[Line]:
    found = f"{counted(survey.cases, 'test case')} in {counted(survey.files, 'file')}"
    yield line_of(f"Found {found}. Test roots: {', '.join(survey.roots)}")
    runner = " ".join(survey.command) or "none was found, so set testCommand in the policy"
    yield line_of(f"Test command: {runner}")
    yield from _package_lines(survey)
    if not survey.added:
        yield line_of("git cannot show which of them are new.", "warn")
        return
    *earlier, this_week = survey.added.values()
    counts = ", ".join(map(str, earlier))
    yield line_of(
        f"New cases in the last {len(earlier)} weeks: {counts}; this week so far: {this_week}"
    )


def _package_lines(survey: TestSurvey) -> Iterator[Line]:
    """The runners that packages bring, and the programs that are missing."""
    packages: dict[str, list[str]] = {}
    lacking: dict[str, list[str]] = {}
    for launch, missing in survey.launches.items():
        is_usual = (launch.package, launch.words) == (".", survey.command)
        if launch.runner and not (is_usual or launch.is_declared):
            packages.setdefault(launch.runner.name, []).append(launch.package)
        if missing:
            lacking.setdefault(missing, []).append(launch.package)
    for runner, folders in packages.items():
        which = " that are written for it" if "." in folders else ""
        yield line_of(f"{runner} runs the tests in {_name_folders(folders)}{which}.")
    for program, folders in lacking.items():
        effect = f"Until it is, no test in {_name_folders(folders)} can be proved."
        yield line_of(f"{program} is not installed. {effect}", "warn")


def _name_folders(folders: Sequence[str]) -> str:
    names = ["the project's root" if folder == "." else folder for folder in folders]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def demand_in_words(requirements: Requirements) -> str:
    """What the floors ask of a whole week."""
    keep, problem, new_try = (
        sum(requirements.floor(name, medium).min for medium in requirements.labels)
        for name in ("keep", "problem", "newTry")
    )
    return f"{keep} Keep, {problem} Problem and {new_try} new Try"
