"""Which tests a command would run, as far as its text shows."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from ...shell.command import Command, Words
from ...shell.steps import IDLE, files_run, program_started_by, reached_from, with_folders
from ..project_tree import ProjectTree
from . import runner_of

_JS_SUFFIXES = tuple(
    f".{module}{language}" for module in ("", "c", "m") for language in ("js", "jsx", "ts", "tsx")
)
# Runners whose choice of files is not known here, with the endings of the files that each can run.
_OTHER_RUNNERS: dict[str, str | tuple[str, ...]] = {
    r"tox|nox|hatch|manage\.py test": ".py",
    r"ava|tap|borp|uvu|karma|playwright|cypress|deno test"
    r"|(?:react-scripts|ng|turbo|nx|lerna) .*test"
    r"|(?:-r|--recursive|--workspaces?|-ws|--filter|workspaces) .*test": _JS_SUFFIXES,
    r"gotestsum|ginkgo": ".go",
    r"nextest|llvm-cov|tarpaulin": ".rs",
    r"rspec|rake|rails test": ".rb",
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
    "pytest.ini": "python_files",
    "pyproject.toml": "python_files",
    ".mocharc*": "spec|extension",
}
_TAKES_A_VALUE = re.compile(
    r"-[crpk]|--(?:config|import|require|loader|preload|ignore|cov|out\w*|manifest-path)"
)


def tests_run_by(command: Command, tests: Collection[str], tree: ProjectTree) -> list[str]:
    """Also through the commands and the shell scripts that it starts."""
    declared = tree.commands.defined
    reached = reached_from(command, declared)
    scripts = [script for started in reached for script in _scripts_started(started, tree)]
    for script in scripts:
        reached += reached_from(script, declared)
    found = [path for started in reached for path in files_run(started, tests)]
    for started in reached:
        for folder, call in _calls(started):
            found += _found_by(call, folder, tests, tree)
    return list(dict.fromkeys(found))


def _scripts_started(command: Command, tree: ProjectTree) -> Iterator[Command]:
    for folder, call in _calls(command):
        path = posixpath.normpath(posixpath.join(folder, program_started_by(call) or "."))
        if not path.startswith(("/", "..")) and tree.is_shell(path):
            yield Command(path, path, "", tree.text(path))


def _calls(command: Command) -> Iterator[tuple[str, Words]]:
    for folder, step in with_folders(command):
        yield from ((folder.strip("$"), call) for call in step.calls if call[0] not in IDLE)


def _found_by(call: Words, folder: str, tests: Collection[str], tree: ProjectTree) -> list[str]:
    if (runner := runner_of(call)) is None:
        return list(_found_by_other_runners(call, tests))
    files = runner.runs if tree.once("is widened", lambda: _is_widened(tree)) else runner.finds
    places = list(_places(call, folder, tree)) or [folder or "."]
    return [
        path
        for path in tests
        if re.fullmatch(files, path) and any(_holds(place, path) for place in places)
    ]


def _found_by_other_runners(call: Words, tests: Collection[str]) -> Iterator[str]:
    for starts, endings in _OTHER_RUNNERS.items():
        # Asking this first spares compiling the patterns of languages that are not in use.
        has_tests = any(path.endswith(endings) for path in tests)
        if has_tests and re.search(rf"(?:^|[ /])(?:{starts})(?:[ :]|$)", " ".join(call)):
            yield from (path for path in tests if path.endswith(endings))


def _is_widened(tree: ProjectTree) -> bool:
    return any(
        re.search(setting, tree.text(path))
        for pattern, setting in _WIDER_SEARCH.items()
        for path in tree.files.glob(pattern)
    )


def _places(call: Words, folder: str, tree: ProjectTree) -> Iterator[str]:
    """Where the runner is told to look."""
    for before, word in pairwise(call):
        is_subcommand = word == "test" and before in ("go", "cargo", "bun")
        is_program = "node_modules/" in word or "bin/" in word
        if word[:1] in "-$/" or is_subcommand or is_program or _TAKES_A_VALUE.fullmatch(before):
            continue
        place = posixpath.normpath(
            posixpath.join(folder, word.partition("::")[0].removesuffix("..."))
        )
        if "*" in place or os.path.exists(tree.root / place):  # noqa: PTH110 - false for a name too long
            yield place


def _holds(place: str, path: str) -> bool:
    pattern = re.sub(r"\{.*?\}", "*", place).replace("**/", "*")
    return place == "." or path.startswith(f"{place}/") or fnmatch.fnmatch(path, pattern)
