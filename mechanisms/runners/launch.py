"""The command that runs a test in its package, and the testCommand that fits a project.

A package decides which of the known runners starts, and how it loads files. Its script is never
run, so only the policy can name another program or have a test judged by its exit status.
"""

import os
import posixpath
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...host.files import read_if_present
from ...host.process import run_unattended
from ...models.policy import Policy, folder_and_words
from ...shell.command import Words
from ..reading.case_files import TestRoots
from ..reading.project_tree import ProjectTree
from . import runner_of
from .javascript_runners import JEST, MOCHA, NODE, PLAYWRIGHT, VITEST
from .packages import Package, package_of, packages_at, suits
from .python_runners import DJANGO, PYTEST, UNITTEST
from .ruby_runner import RSPEC
from .runner import Runner, folder_with, path_in

# The options of a test script that decide how a file is loaded, and how long a case may take.
# The rest choose files or output.
_WITH_A_VALUE = re.compile(
    r"-[rcI]|-tags|--(?:config|import|require|loader|preload|env|env-file|ui|environment"
    r"|features|tags|settings|timeout|test-timeout|testTimeout|hookTimeout)"
)
_ALONE = re.compile(
    rf"(?:{_WITH_A_VALUE.pattern})=.*|--experimental-(?!test-cov).*|--globals|--all-features"
)
_SETTING = re.compile(r"\w+=.*", re.DOTALL)
_PICKS_A_PROGRAM = re.compile(r"(?:PATH|LD_\w+|DYLD_\w+)=")
_INSTALLED_IN_PROJECT = re.compile(r"(?!/)(.*?)(?:node_modules/|\.?v?env/bin/).*")
_PYTHON_SECONDS = 10
_FROM_NPM = (JEST, VITEST, MOCHA, PLAYWRIGHT)
_JS_MANAGERS = {"pnpm-lock.yaml": ("pnpm", "exec"), "yarn.lock": ("yarn",)}


class TestLaunch(NamedTuple):
    """How some of the project's tests are run."""

    package: str  # the folder in which the command starts
    runner: Runner | None  # None: only the command's exit status counts
    words: Words
    is_declared: bool = False  # by the policy's testCommands

    @property
    def batches(self) -> str | None:
        """Which files one start can take together. A path inside a word stands for one file."""
        can_list = not any("{path}" in word and word != "{path}" for word in self.words)
        return self.runner.batches if self.runner and can_list else None

    def __str__(self) -> str:
        command = f"`{' '.join(self.words)}`"
        return command if self.package == "." else f"{command} in {self.package}"


class _CommandParts(NamedTuple):
    settings: Words  # NAME=value
    start: Words  # up to the word that names the runner
    options: Words

    @classmethod
    def of(cls, command: Words) -> "_CommandParts":
        settings, rest = (), command
        if command[0] == "env" and (settings := tuple(takewhile(_SETTING.fullmatch, command[1:]))):
            rest = command[len(settings) + 1 :]
        end = next((end for end in range(len(rest)) if runner_of(rest[:end])), len(rest))
        return cls(settings, rest[:end], rest[end:])

    @property
    def words(self) -> Words:
        environment = ("env", *self.settings) if self.settings else ()
        return *environment, *self.start, *self.options


def launch_for(path: str, policy: Policy, tree: ProjectTree) -> TestLaunch | None:
    """How to run a test file. None if neither the policy nor its package has a runner for it.

    The first that fits applies: a glob of `testCommands`; a testCommand that names no known runner;
    the runner of the test's package, or of the root if that runs the package; another runner of the
    root for which the test was written; and the testCommand.
    """
    if globs := [glob for glob in policy.test_commands if path in _files_fitting(glob)]:
        folder, words = folder_and_words(policy.test_commands[max(sorted(globs), key=len)])
        return TestLaunch(folder, runner_of(words), words, is_declared=True)
    return _worked_out(path, tuple(policy.test_command), tree) if policy.test_command else None


@cache
def _files_fitting(glob: str) -> TestRoots:
    return TestRoots([glob])


def _worked_out(path: str, test_command: Words, tree: ProjectTree) -> TestLaunch | None:
    usual = runner_of(test_command)
    as_written = TestLaunch(".", usual, test_command)
    if usual is None:
        return as_written
    if (package := package_of(path, tree, usual)) is None:
        return None
    if package.folder == "." and not _takes_over(package, usual, path, tree):
        return as_written
    command = _command_of(package, tree)
    start = _CommandParts.of(test_command).start
    if package.runner is not usual or _has_own_install(package, start, tree):
        start = command.start
    start = tuple(_seen_from(package.folder, word) for word in start)
    return TestLaunch(package.folder, package.runner, command._replace(start=start).words)


def _takes_over(package: Package, usual: Runner, path: str, tree: ProjectTree) -> bool:
    """Whether another runner of the root has a better claim to the file than the testCommand's."""
    if package.runner is usual:
        return False
    is_its_own = package.is_set_up and package.runner.is_meant_by(path, tree)
    return is_its_own or not suits(usual, path, tree)


def proposed_test_command(tree: ProjectTree, tests: Sequence[str]) -> list[str]:
    """The command of the runner that has most of the tests. Empty if no runner is found."""
    packages = [package for path in tests if (package := package_of(path, tree))]
    if any(package.runner is PYTEST for package in packages):  # it runs unittest's cases too
        packages = [package for path in tests if (package := package_of(path, tree, PYTEST))]
    at_root = packages_at(".", tree)
    if not (packages or at_root):
        return []
    counts = Counter(package.runner for package in packages)
    busiest = max((*packages, *at_root), key=lambda package: counts[package.runner])
    # In the root the testCommand runs as it is written, so it has to suit the tests there.
    in_root = [package for package in packages if package.folder == "."]
    alike = [package for package in in_root if package.runner.runs == busiest.runner.runs]
    chosen = Counter(alike).most_common(1)[0][0] if alike else busiest
    command = _command_of(chosen, tree)
    words = command.words if chosen.folder == "." else command.start
    return [*words, "{path}"]


def missing_program(launch: TestLaunch, tree: ProjectTree) -> str:
    """The name of a program that the command needs and this machine lacks, if there is one."""
    program = _CommandParts.of(launch.words).start[0]
    wanted = str(tree.root / launch.package / program) if "/" in program else program
    if not (place := shutil.which(wanted)):
        return program
    if launch.runner and launch.runner in _FROM_NPM and program in ("npx", "pnpm", "yarn"):
        name, manifest = launch.runner.program[0], path_in(launch.package, "package.json")
        places = (f"node_modules/.bin/{name}", ".pnp.cjs")
        if not (shutil.which(name) or any(folder_with(place, manifest, tree) for place in places)):
            return name
    is_python = re.fullmatch(r"python[\d.]*", posixpath.basename(program))
    if launch.runner and launch.runner in (PYTEST, DJANGO) and is_python:
        name = launch.runner.name
        return "" if _has_module(name.lower(), Path(place), tree.root) else name
    return ""


def _has_module(name: str, python: Path, root: Path) -> bool:
    if not python.is_relative_to(root):
        asked = [str(python), "-B", "-c", f"import {name}"]
        return run_unattended(asked, python.parent, os.environ, _PYTHON_SECONDS).status != 1
    # The project's own programs run only in the sandbox, so its environment is read instead.
    environment = python.parent.parent
    places = list(environment.glob("lib*/*/site-packages"))
    for links in environment.glob("lib*/*/site-packages/*.pth"):
        places += map(Path, links.read_text("utf-8", "replace").splitlines())
    settings = read_if_present(environment / "pyvenv.cfg") or b""
    has_own = any(os.path.isdir(place / name) for place in places)  # noqa: PTH112 - false for a name too long
    return has_own or b"system-site-packages = false" not in settings


def _command_of(package: Package, tree: ProjectTree) -> _CommandParts:
    """The package's own test command. Its program's path starts at the project's root."""
    settings = [setting for setting in package.settings if not _PICKS_A_PROGRAM.match(setting)]
    for_node = [word for word in package.call if word.startswith("--experimental-")]
    if for_node and package.runner in _FROM_NPM:
        settings.append(f"NODE_OPTIONS={' '.join(for_node)}")
    _, start = next(_installs(package, tree), (".", package.runner.program))
    return _CommandParts(tuple(settings), start, tuple(_loading_options(package)))


def _installs(package: Package, tree: ProjectTree) -> Iterator[tuple[str, Words]]:
    """Each folder that provides the package's runner and the words that start it, best first."""

    def nearest(name: str) -> list[str]:
        return list(filter(None, [folder_with(name, path_in(package.folder, "_"), tree)]))

    program, *rest = package.runner.program
    if package.runner in _FROM_NPM:
        script = f"node_modules/.bin/{program}"
        yield from ((folder, (path_in(folder, script), *rest)) for folder in nearest(script))
        for lock, manager in _JS_MANAGERS.items():
            yield from ((folder, (*manager, program, *rest)) for folder in nearest(lock))
        yield ".", ("npx", "--no-install", program, *rest)
    elif package.runner in (PYTEST, UNITTEST, DJANGO):
        for name in (".venv", "venv", "env"):
            for folder in nearest(f"{name}/pyvenv.cfg"):
                yield folder, (path_in(folder, f"{name}/bin/python"), *rest)
        for tool in ("uv", "poetry", "pdm"):
            yield from (
                (folder, (tool, "run", "python", *rest)) for folder in nearest(f"{tool}.lock")
            )
    elif package.runner is RSPEC:
        # Without a lock file nothing was bundled, and Bundler would want every gem of the Gemfile.
        yield from ((folder, ("bundle", "exec", program)) for folder in nearest("Gemfile.lock"))


def _loading_options(package: Package) -> Iterator[str]:
    call = package.call
    if package.runner in (PYTEST, UNITTEST):
        return
    for before, word, after in zip(("", *call), call, (*call[1:], ""), strict=False):
        if "$" in word + after or (
            word.startswith("--experimental-") and package.runner is not NODE
        ):
            continue
        if word == "--ui" and package.runner is not MOCHA:
            continue  # for the others it opens a window, and takes no value
        if word == "tsx" and package.runner is NODE and not _WITH_A_VALUE.fullmatch(before):
            yield "--import=tsx"
        elif _WITH_A_VALUE.fullmatch(word):
            yield from (word, after)
        elif _ALONE.fullmatch(word):
            yield word


def _has_own_install(package: Package, start: Words, tree: ProjectTree) -> bool:
    """Whether the package's runner is another copy than the one that these words start."""
    folder, _ = next(_installs(package, tree), (".", ()))
    in_project = _INSTALLED_IN_PROJECT.fullmatch(start[0])
    is_another_packages = in_project is not None and in_project[1] not in ("", "./")
    return folder != "." or is_another_packages


def _seen_from(folder: str, word: str) -> str:
    """A word of a command, with a path from the project's root made to start at the folder."""
    if folder == "." or "/" not in word or word[0] in "/-":
        return word
    return posixpath.relpath(word, folder)
