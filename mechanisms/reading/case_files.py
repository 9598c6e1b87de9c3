"""Where a project's tests are: matching the policy's `testRoots`, and proposing them."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from ...host.project_files import GENERATED_FOLDERS
from ...models.errors import RetroError
from ...models.paths import is_under
from .languages import language_of, may_be_code

_TEST_FOLDER = r"(?i:tests?|specs?|e2e|testing|features)|t|.+[-_]tests"
_TEST_NAME = re.compile(r"(?:^test_.*|.*(?:[._](?:test|spec)|Tests?|Spec))\.\w+")
_DJANGO_TESTS = (
    "**/tests.py",
    "**/tests_*.py",
)  # `manage.py test` finds these, and pytest does not
_NOT_TESTS = {"fixtures", "testdata", "sample", "samples", "examples", "third_party"}
_MOST_NAMESAKES = 3  # more folders of one name become a glob


class TestRoots:
    """The policy's `testRoots`: folders, globs, and globs after `!` that leave files out."""

    __test__ = False

    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = tuple(roots)
        self._prefixes = tuple(map(_as_prefix, roots))

    def __contains__(self, path: str) -> bool:
        is_taken = f"{path}/".startswith(self._prefixes) or self._globbed(path)
        return is_taken and not self._left_out(path)

    def hidden_folder_of(self, path: str) -> str | None:
        """A hidden or generated folder that holds the path, unless a root names that folder."""
        folders = path.split("/")[:-1]
        for depth, name in enumerate(folders, 1):
            folder = "/".join(folders[:depth])
            is_hidden = name.startswith(".") or name in GENERATED_FOLDERS
            if is_hidden and not any(is_under(root, folder) for root in self.roots):
                return folder
        return None

    def among(self, paths: Collection[str]) -> list[str]:
        return [
            path
            for path in paths
            if path in self and may_be_test(path) and not self.hidden_folder_of(path)
        ]

    @cached_property
    def _globbed(self) -> Callable[[str], bool]:
        return _matcher(
            [root for root in self.roots if re.search(r"[*?\[]", root) and root[0] != "!"]
        )

    @cached_property
    def _left_out(self) -> Callable[[str], bool]:
        return _matcher([root[1:] for root in self.roots if root[0] == "!"])


def _as_prefix(root: str) -> str:
    return "" if root == "." else f"{root}/"


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from pathspec import PathSpec  # most projects name their test roots without a glob

    try:
        return PathSpec.from_lines("gitignore", patterns).match_file
    except (ValueError, re.error) as cause:
        raise RetroError(
            f".retro/policy.yaml: a glob in testRoots or testCommands cannot be read: {cause}"
        ) from None


def is_named_as_test(path: str) -> bool:
    return _TEST_NAME.fullmatch(posixpath.basename(path)) is not None


def may_be_test(path: str) -> bool:
    """Whether the file is code, or is named as a test and is no known type of data."""
    is_data = re.search(r"\.(?:md|txt|json|ya?ml|toml|csv|snap|html|xml|log|svg|png|map)$", path)
    return may_be_code(path) or (is_named_as_test(path) and not is_data)


def proposed_roots(paths: Collection[str]) -> list[str]:
    """The test folders that there are, and where each of the project's languages keeps tests.

    The second kind takes in tests that are yet to be written, in packages that have none today.
    """
    nothing = TestRoots(())
    own = [path for path in paths if may_be_test(path) and not nothing.hidden_folder_of(path)]
    own = [path for path in own if _NOT_TESTS.isdisjoint(path.split("/")[:-1])]
    languages = filter(None, map(language_of, own))
    globs = sorted({pattern for entry in languages for pattern in entry.test_patterns.split()})
    if any(posixpath.basename(path) in ("manage.py", "tests.py") for path in own):
        globs += _DJANGO_TESTS
    by_convention = TestRoots(globs)
    folders: dict[str, set[str]] = {}
    for path in own:
        names = path.split("/")[:-1]
        depth = next((i for i, name in enumerate(names) if re.fullmatch(_TEST_FOLDER, name)), None)
        if depth is not None and "." in posixpath.basename(path):
            if depth == 0 or (path not in by_convention and names[depth] != "features"):
                folders.setdefault(names[depth], set()).add("/".join(names[: depth + 1]))
        elif is_named_as_test(path) and path not in by_convention:
            globs.append(_glob_for(path))
    roots: list[str] = []
    for name, places in sorted(folders.items()):
        if len(places) > _MOST_NAMESAKES:
            places = {f"**/{name}/**"}
        roots += sorted(places)
    return list(dict.fromkeys((*(roots or ("test", "tests")), *globs)))


def _glob_for(path: str) -> str:
    name = posixpath.basename(path)
    if ending := re.search(r"(?:[._](?:test|spec)|Tests?|Spec)\.\w+$", name):
        return f"**/*{ending[0]}"
    return f"**/test_*{posixpath.splitext(name)[1]}"
