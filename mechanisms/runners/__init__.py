"""The test runners whose own report is read. To add one, write a `Runner` here and list it."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from .compiled_runners import CARGO, GO
from .javascript_runners import BUN, JEST, MOCHA, NODE, PLAYWRIGHT, VITEST
from .python_runners import DJANGO, PYTEST, UNITTEST
from .ruby_runner import RSPEC
from .runner import Runner

RUNNERS = (PYTEST, UNITTEST, DJANGO, JEST, VITEST, MOCHA, BUN, NODE, PLAYWRIGHT, GO, CARGO, RSPEC)

_RUNNER_FILES = re.compile(
    r"conftest\.py|manage\.py|pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini"
    r"|go\.(?:mod|sum|work)|Cargo\.toml|.*[.-]lock(?:\.\w+)?"
    r"|package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(?:\.yml)?|\.pnp\..*|bunfig\.toml"
    r"|[jt]sconfig.*\.json|\.babelrc|\.mocharc.*"
    r"|(?:jest|vitest|vite|playwright|babel)\.(?:config|setup|workspace|projects|shared)\..*"
    r"|Gemfile|.*\.gemspec|\.rspec|\.simplecov|\.ruby-version"
)


def is_runner_file(path: str) -> bool:
    """Whether it is a manifest or a runner's configuration, without which no case could run."""
    return _RUNNER_FILES.fullmatch(posixpath.basename(path)) is not None


def runner_of(words: Sequence[str]) -> Runner | None:
    """The runner that these words start. Inside a script, as in `sh -c`, none is looked for."""
    return _runner_in(" ".join(word for word in words if " " not in word))


@lru_cache(maxsize=1024)
def _runner_in(line: str) -> Runner | None:
    return next((runner for runner in RUNNERS if re.search(runner.starts, line)), None)
