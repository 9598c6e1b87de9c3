"""Which tests a command would run, as far as its text shows."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from ...models.paths import is_under
from ...shell.command import Command, Words
from ...shell.steps import (
    UNKNOWN_FOLDER,
    calls_in,
    files_run,
    program_started_by,
    reached_from,
    unwrapped,
)
from ..reading.project_tree import ProjectTree, once_per_tree
from . import RUNNERS, runner_of
from .compiled_runners import CARGO, GO
from .go_build_tags import tags_lacking
from .javascript_runners import MOCHA, PLAYWRIGHT
from .packages import commands_in, has_any, packages_at
from .runner import Runner, folder_with, folders_above, path_in

_JS_SUFFIXES = tuple(
    f".{module}{language}" for module in ("", "c", "m") for language in ("js", "jsx", "ts", "tsx")
)
# Runners whose choice of files is not known here, with the endings of the files that each can run.
_OTHER_RUNNERS: dict[str, str | tuple[str, ...]] = {
    r"tox|nox|hatch": ".py",
    r"ava|tap|borp|uvu|karma|cypress|deno test"
    r"|(?:react-scripts|ng|nx) .*test": _JS_SUFFIXES,
    r"gotestsum|ginkgo": ".go",
    r"nextest|llvm-cov|tarpaulin": ".rs",
    r"rake|rails test|parallel_rspec": ".rb",
    r"mvnw?|gradlew?": (".java", ".kt", ".scala", ".groovy"),
    r"phpunit|pest|composer .*test": ".php",
    r"bats": ".bats",
    r"(?:mix|dotnet|swift|dart|flutter|zig build|bazel) test|ctest|prove": "",
}
# Settings with which a project widens its runner's search.
_WIDER_SEARCH = {
    "jest.config.*": "testMatch|testRegex",
    "package.json": "testMatch|testRegex",
    "vite*.config.*": r"\binclude\b",
    "playwright.config.*": "testMatch",
    "pytest.ini": "python_files",
    "pyproject.toml": "python_files",
    ".mocharc*": "spec|extension",
    ".rspec": "--pattern|--default-path",
}
_TAKES_A_VALUE = re.compile(
    r"-[cCrpk]|--(?:config|import|require|loader|preload|ignore|settings|project|cov|out\w*|manifest-path)"
)
_HAS_A_TEST_COMMAND = re.compile(r"(?:.*/)?(?:go|cargo|bun|playwright|manage\.py)")
_RUNS_NOTHING = re.compile(
    r"-h|--(?:help|version|co|collect-only|listTests|no-run|dry-run)|-?-list"
)
# Calls that start a script of other packages than the one that they stand in.
_STARTS_IN_PACKAGES = re.compile(
    r"(?:^|[ /])(?:turbo|lerna|(?:npm|pnpm|yarn|bun|make) (?:.* )?"
    r"(?:-[rwCF]|-ws|--(?:recursive|filter|prefix|dir|cwd)|-{0,2}workspaces?))(?:[ =]|$)"
)


def tests_run_by(command: Command, tests: Collection[str], tree: ProjectTree) -> list[str]:
    """The tests that a command runs, also through the commands and scripts that it starts."""
    return _tests_run_from(".", command, tests, tree)


def tests_started_by(call: Words, folder: str, tree: ProjectTree) -> list[str]:
    """The test files that a call runs if it is a runner itself, unlike `pip install pytest`."""
    line, runner = " ".join(call), runner_of(call)
    if runner is None:
        is_runner = any(re.match(rf"(?:{starts})(?:[ :]|$)", line) for starts in _OTHER_RUNNERS)
    else:
        program, *rest = runner.program
        is_through_program = call[0].startswith(program.rstrip("3")) and " ".join(rest) in line
        is_runner = is_through_program or runner_of(call[: max(len(rest), 1)]) is runner
    if not is_runner or any(map(_RUNS_NOTHING.fullmatch, call)):
        return []
    tests = tree.test_files
    if runner and (filters := _filters(call, runner, folder, tree)):
        tests = [path for path in tests if any(word in path.replace("/", ".") for word in filters)]
    return _found_by(call, folder, tests, tree)


def _filters(call: Words, runner: Runner, folder: str, tree: ProjectTree) -> list[str]:
    """The words that pick tests by a part of their name, and are no path."""
    filters: list[str] = []
    for before, word in pairwise(call):
        is_own = word in (*runner.program, "run", "discover") or "-" in (word[:1], before[:1])
        if not is_own and not any(_places((before, word), folder, tree)):
            filters.append(re.sub(r"\.[A-Z].*", "", word).replace("/", "."))  # without a class
    return filters


def runner_patterns(tests: Collection[str]) -> Iterator[str]:
    """A pattern for the command of each runner that can run one of these files."""
    for runner in RUNNERS:
        if any(re.fullmatch(runner.runs, path) for path in tests):
            yield runner.starts
    for starts, endings in _OTHER_RUNNERS.items():
        if any(path.endswith(endings) for path in tests):
            yield rf"(?:^|[ /])(?:{starts})(?:[ :]|$)"


def _tests_run_from(
    package: str, command: Command, tests: Collection[str], tree: ProjectTree
) -> list[str]:
    declared = commands_in(package, tree)
    reached = reached_from(command, declared)
    scripts = [script for started in reached for script in _scripts_started(started, package, tree)]
    for script in scripts:
        reached += reached_from(script, declared)
    inside = {posixpath.relpath(path, package): path for path in tests if is_under(path, package)}
    found = [inside[path] for started in reached for path in files_run(started, inside)]
    for started in reached:
        for folder, call in _working_calls(started, package):
            found += _found_by(call, folder, tests, tree)
            if _STARTS_IN_PACKAGES.search(" ".join(call)):
                found += run_by_their_packages(tests, tree, package, call)
    return list(dict.fromkeys(found))


def is_only_guessed(runner: Runner, folder: str, test: str, tree: ProjectTree) -> bool:
    """Whether neither the test nor its package says that this runner is the one for it."""
    set_up = [package for package in packages_at(folder, tree) if package.is_set_up]
    own = [package for package in set_up if package.runner is runner]
    commands = commands_in(folder, tree)
    if "test" in commands and not own:
        return True  # the package starts its tests in a way of its own
    if runner.is_meant_by(test, tree):
        return False
    if any(package.runner.runs == runner.runs for package in set_up if package not in own):
        return True
    calls = (call for command in commands.values() for _, call in _working_calls(command, folder))
    if any(test in _found_by_other_runners(call, [test]) for call in calls):
        return True
    return not any(_found_by(one.call or runner.program, folder, [test], tree) for one in own)


def run_by_their_packages(
    tests: Collection[str], tree: ProjectTree, below: str = ".", names: Words | None = None
) -> Iterator[str]:
    """The tests that a package's own commands run: any of them, or those with these names."""
    by_package: dict[str, list[str]] = {}
    for path in tests:
        for folder in folders_above(path):
            if folder != below and is_under(folder, below):
                by_package.setdefault(folder, []).append(path)
    for package, own in by_package.items():
        for name, command in commands_in(package, tree).items():
            if names is None or name in names:
                yield from _tests_run_from(package, command, own, tree)


def run_by_rake(tests: Collection[str], tree: ProjectTree) -> Iterator[str]:
    """A Rakefile's tasks are Ruby, so all that is read of them is that one of them runs tests."""
    for path in tests:
        if path.endswith(".rb") and (folder := folder_with("Rakefile", path, tree)):
            tasks = tree.text(path_in(folder, "Rakefile"))
            if re.search(r"RSpec::Core::RakeTask|TestTask|\.load_tasks", tasks):
                yield path


def _scripts_started(command: Command, package: str, tree: ProjectTree) -> Iterator[Command]:
    for folder, call in _working_calls(command, package):
        path = path_in(folder or package, program_started_by(call) or ".")
        if not path.startswith(("/", "..")) and tree.is_shell(path):
            yield Command(path, path, "", tree.text(path))


def _working_calls(command: Command, package: str) -> Iterator[tuple[str | None, Words]]:
    """Each call that is not idle, with its folder, or with None if a variable decides that."""
    for call in calls_in(command, package):
        if call.words and not call.is_idle:
            yield None if UNKNOWN_FOLDER in call.folder else call.folder, call.words


def _found_by(
    call: Words, folder: str | None, tests: Collection[str], tree: ProjectTree
) -> list[str]:
    tests = [path for path in tests if not tags_lacking(path, call, tree)]
    if (runner := runner_of(call)) is None:
        return list(_found_by_other_runners(call, tests))
    if runner is GO and folder:
        folder = path_in(folder, _value_of("-C", call) or ".")
    start = folder or "."
    places = list(_places(call, start, tree)) or [start]
    held = [path for path in tests if any(_holds(place, path) for place in places)]
    if runner is MOCHA and places != [start]:  # it takes any file of a folder that it is given
        return [path for path in held if re.fullmatch(runner.runs, path)]
    found = [path for path in held if _is_searched_for(path, runner, start, tree)]
    # Under `xargs`, `find` or the like, it may start in any folder.
    if folder and unwrapped(call)[0] == runner.program[0] and "$" not in "".join(call):
        if runner is GO:
            return [path for path in found if _go_reaches(path, call, folder, tree)]
        if runner is CARGO:
            return [path for path in found if _cargo_reaches(path, call, folder, tree)]
    return found


def _is_searched_for(path: str, runner: Runner, folder: str, tree: ProjectTree) -> bool:
    if runner is not PLAYWRIGHT and _is_playwrights_alone(path, runner, tree):
        return False
    if re.fullmatch(runner.finds, posixpath.relpath(path, folder)):
        return True
    is_runnable = re.fullmatch(runner.runs, path) is not None
    return is_runnable and any(_is_widened(above, tree) for above in folders_above(path))


def _is_playwrights_alone(path: str, rival: Runner, tree: ProjectTree) -> bool:
    """Whether it is a spec of Playwright's, which the rival would find and could not run."""
    if rival.runs != PLAYWRIGHT.runs or "@playwright/test" not in tree.text(path):
        return False
    return not rival.is_meant_by(path, tree)


def _go_reaches(path: str, call: Words, folder: str, tree: ProjectTree) -> bool:
    """`./...` stops at the edge of its module, and a folder without the dots at its own."""
    patterns = [word for word in call if word.startswith(".") or word.endswith("...")]
    if {"all", "work"} & set(call) or any(word[0] != "." for word in patterns):
        return True  # import paths, which may span the modules of a go.work
    module = folder_with("go.mod", path, tree) or "."
    for pattern in patterns or ["."]:
        place = path_in(folder, pattern.removesuffix("..."))
        is_below = pattern.endswith("...") and is_under(path, place) and is_under(place, module)
        if is_below or place in (path, folders_above(path)[0]):
            return True
    return False


def _cargo_reaches(path: str, call: Words, folder: str, tree: ProjectTree) -> bool:
    """Unless it is told of more, cargo tests one crate, or the members of a bare workspace."""
    manifest = path_in(folder, _value_of("--manifest-path", call) or "Cargo.toml")
    text = tree.text(manifest)
    takes_more = {"--workspace", "--all", "-p", "--package"} & {word.split("=")[0] for word in call}
    if takes_more or "[package]" not in text or "default-members" in text:
        return True
    return folder_with("Cargo.toml", path, tree) == folders_above(manifest)[0]


def _value_of(option: str, call: Words) -> str | None:
    words = [part for word in call for part in word.split("=", 1)]
    return next((value for name, value in pairwise(words) if name == option), None)


def _found_by_other_runners(call: Words, tests: Collection[str]) -> Iterator[str]:
    for starts, endings in _OTHER_RUNNERS.items():
        # Asking this first spares compiling the patterns of languages that are not in use.
        has_tests = any(path.endswith(endings) for path in tests)
        if has_tests and re.search(rf"(?:^|[ /])(?:{starts})(?:[ :]|$)", " ".join(call)):
            yield from (path for path in tests if path.endswith(endings))


@once_per_tree
def _is_widened(folder: str, tree: ProjectTree) -> bool:
    return has_any(_WIDER_SEARCH, folder, tree)


def _places(call: Words, folder: str, tree: ProjectTree) -> Iterator[str]:
    """The files, folders and globs in which the call tells its runner to look."""
    for before, word in pairwise(call):
        is_subcommand = word == "test" and _HAS_A_TEST_COMMAND.fullmatch(before)
        is_program = not {"node_modules", "bin"}.isdisjoint(word.split("/")[:-1])
        is_program |= word.endswith("manage.py")
        if word[:1] in "-$/" or is_subcommand or is_program or _TAKES_A_VALUE.fullmatch(before):
            continue
        place = path_in(folder, word.partition("::")[0].removesuffix("..."))
        if "*" in place or os.path.exists(tree.root / place):  # noqa: PTH110 - false for a name too long
            yield place


def _holds(place: str, path: str) -> bool:
    pattern = re.sub(r"\{.*?\}", "*", place).replace("**/", "*")
    return place == "." or path.startswith(f"{place}/") or fnmatch.fnmatch(path, pattern)
