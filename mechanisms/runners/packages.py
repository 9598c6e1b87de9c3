"""The package that a test belongs to, and the runner that this package has set up for it."""

import re
from collections.abc import Collection, Iterator, Mapping
from glob import escape
from typing import NamedTuple

from ...host.project_files import ProjectFiles
from ...models.paths import is_under
from ...shell.command import Command, Words
from ...shell.declared import read_commands
from ...shell.steps import calls_in, reached_from
from ..reading.case_files import is_named_as_test
from ..reading.project_tree import ProjectTree, once_per_tree
from . import RUNNERS, runner_of
from .javascript_runners import PLAYWRIGHT
from .python_runners import DJANGO, PYTEST_DJANGO
from .runner import Runner, folders_above, path_in

_SCRIPT_NAMES = ("test", "test:unit", "unit", "tests", "spec", "check")
_SETTING = re.compile(r"""\b([A-Z_]+)=(?:"([^"$]*)"|'([^']*)'|([^\s"'$]+)(?=\s))""")
# With these a root's configuration runs each package under the package's own.
_GATHERS = {
    "vite*.config.*": "projects|workspace",
    "vitest.workspace.*": "",
    "jest.config.*": "projects",
}


class Package(NamedTuple):
    """A folder of the project, with one runner that it uses."""

    folder: str
    runner: Runner
    is_configured: bool = False
    call: Words = ()  # by which its test script starts the runner, if it does
    settings: Words = ()  # the variables that the script sets for it, as NAME=value

    @property
    def is_set_up(self) -> bool:
        """Whether it configures or starts the runner, and does not only depend on it."""
        return self.is_configured or bool(self.call)


def package_of(path: str, tree: ProjectTree, usual: Runner | None = None) -> Package | None:
    """The nearest package with a runner for the file. `usual` is preferred where none is set up."""
    chosen = (_choice_in(folder, path, tree, usual) for folder in folders_above(path))
    found = [package for package in chosen if package]
    if not found:
        runners = [runner for runner in RUNNERS if re.fullmatch(runner.runs, path)]
        meant = (runner for runner in runners if runner.is_meant_by(path, tree))
        runner = usual if usual in runners else next(meant, None)
        return runner and Package(".", runner)
    package, *outer_ones = found
    for outer in outer_ones:
        if _is_left_to(outer, package, tree):
            package = outer
    return package


def suits(runner: Runner, path: str, tree: ProjectTree) -> bool:
    """Whether the runner may be meant for the file. Playwright runs only its own specs."""
    if runner is PLAYWRIGHT and not runner.is_meant_by(path, tree):
        return False
    return re.fullmatch(runner.runs, path) is not None


def _choice_in(folder: str, path: str, tree: ProjectTree, usual: Runner | None) -> Package | None:
    def is_meant(package: Package) -> bool:
        return package.runner.is_meant_by(path, tree)

    able = [entry for entry in packages_at(folder, tree) if suits(entry.runner, path, tree)]
    if set_up := [package for package in able if package.is_set_up]:
        return max(set_up, key=lambda entry: (is_meant(entry), entry.runner is usual))
    if re.search(r"(?:^|/)(?:tests?|spec)$", folder):
        return None  # a list of what the tests need makes no package of their folder
    return max(able, key=lambda entry: (entry.runner is usual, is_meant(entry)), default=None)


def _is_left_to(outer: Package, inner: Package, tree: ProjectTree) -> bool:
    """Whether the project runs the inner package's tests from the outer one."""
    if outer.runner is not inner.runner:
        return False
    if not inner.is_set_up:
        return outer.is_set_up
    if not (outer.call and outer.is_configured):
        return False
    if inner.is_configured:
        return not inner.call and has_any(_GATHERS, outer.folder, tree)
    return not any(word.startswith(("--config", "-c")) for word in inner.call)


@once_per_tree
def packages_at(folder: str, tree: ProjectTree) -> list[Package]:
    """A package for each runner that the folder uses, first those that its scripts start."""
    packages = [
        Package(folder, runner, has_any(runner.configs, folder, tree), call, settings)
        for runner, call, settings in _runner_calls(commands_in(folder, tree))
    ]
    scripted = {package.runner for package in packages}
    for runner in (runner for runner in RUNNERS if runner not in scripted):
        is_configured = has_any(runner.configs, folder, tree)
        if runner is DJANGO and is_configured and _has_pytest_django(folder, tree):
            continue
        if is_configured or has_any(runner.hints, folder, tree):
            packages.append(Package(folder, runner, is_configured))
    return packages


def _has_pytest_django(folder: str, tree: ProjectTree) -> bool:
    above = folders_above(path_in(folder, "manage.py"))
    return any(has_any(PYTEST_DJANGO, place, tree) for place in above)


def _runner_calls(commands: Mapping[str, Command]) -> Iterator[tuple[Runner, Words, Words]]:
    names = [name for name in _SCRIPT_NAMES if name in commands]
    names += (name for name in commands if name.startswith("test:") and name not in names)
    for command in (found for name in names for found in reached_from(commands[name], commands)):
        for folder, call, step in calls_in(command):
            if call and folder in ("", ".") and (runner := runner_of(call)):
                settings = _SETTING.findall(step.text)
                yield runner, call, tuple(f"{name}={''.join(rest)}" for name, *rest in settings)


def has_any(signs: Mapping[str, str], folder: str, tree: ProjectTree) -> bool:
    """Whether the folder has a file that fits one of the globs, with that glob's pattern in it."""
    files = _Folder(tree.files, folder)
    return any(
        re.search(pattern, tree.text(path_in(folder, name)))
        for glob, pattern in signs.items()
        for name in files.glob(glob)
        if not is_named_as_test(name)  # as `vitest.config.test.js` is
    )


@once_per_tree
def commands_in(folder: str, tree: ProjectTree) -> Mapping[str, Command]:
    """The scripts, targets and recipes that a package declares."""
    if folder == ".":
        return tree.commands.defined
    return read_commands(_Folder(tree.files, folder)).defined


class _Folder(NamedTuple):
    """The files of one folder, as if it were the project."""

    files: ProjectFiles
    folder: str

    def read(self, path: str) -> bytes | None:
        return self.files.read(path_in(self.folder, path))

    def blob_id(self, path: str) -> str | None:
        return self.files.blob_id(path_in(self.folder, path))

    def glob(self, pattern: str) -> list[str]:
        return self._own(self.files.glob(path_in(escape(self.folder), pattern)))

    @property
    def paths(self) -> Collection[str]:
        return self._own(self.files.paths)

    def _own(self, paths: Collection[str]) -> list[str]:
        return [
            path.removeprefix(f"{self.folder}/") for path in paths if is_under(path, self.folder)
        ]
