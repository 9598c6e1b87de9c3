"""The testCommand that fits a project: from its test script, lock file and virtual environment."""

import re
from collections.abc import Iterator, Sequence

from ...shell.command import Words
from ...shell.steps import reached_from, steps_in
from ..project_tree import ProjectTree
from . import RUNNERS, runner_of
from .compiled_runners import CARGO, GO
from .javascript_runners import BUN, JEST, MOCHA, NODE, VITEST
from .python_runners import PYTEST, UNITTEST
from .runner import Runner

_SCRIPT_NAMES = ("test", "test:unit", "unit", "tests", "check")
# The options of a test script that decide how a file is loaded. The rest choose files or output.
_WITH_A_VALUE = re.compile(
    r"-r|--(?:config|import|require|loader|preload|env|env-file|ui|environment|features|tags)|-c|-tags"
)
_ALONE = re.compile(
    rf"(?:{_WITH_A_VALUE.pattern})=.*|--experimental-(?!test-cov).*|--globals|--all-features"
)
_PACKAGES = {JEST: "jest", VITEST: "vitest", MOCHA: "mocha"}
_PYTEST_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini", "Pipfile", "requirements*.txt")
_LOCK_FILES = {"pnpm-lock.yaml": ["pnpm", "exec"], "yarn.lock": ["yarn"]}
_MOST_TESTS_READ = 20


def proposed_test_command(tree: ProjectTree, tests: Sequence[str]) -> list[str]:
    """The command for the language that has most of the tests. Empty if no runner is found."""
    found = list(_from_scripts(tree))
    found += ((runner, (), list[str]()) for runner in _from_files(tree, tests))
    counts = {
        runner: sum(1 for path in tests if re.fullmatch(runner.runs, path)) for runner in RUNNERS
    }
    if not found:
        return []
    runner, call, settings = max(found, key=lambda entry: counts[entry[0]])
    environment = ["env", *settings] if settings else []
    return [*environment, *_start_of(runner, call, tree), *_loading_options(call), "{path}"]


def _from_scripts(tree: ProjectTree) -> Iterator[tuple[Runner, Words, list[str]]]:
    commands = tree.commands.defined
    for name in filter(commands.__contains__, _SCRIPT_NAMES):
        for step in (
            step for command in reached_from(commands[name], commands) for step in steps_in(command)
        ):
            for call in step.calls:
                if runner := runner_of(call):
                    settings = re.findall(
                        r"""\b([A-Z_]+)=(?:"([^"$]*)"|'([^']*)'|([^\s"'$]+)(?=\s))""", step.text
                    )
                    yield runner, call, [f"{name}={''.join(value)}" for name, *value in settings]


def _from_files(tree: ProjectTree, tests: Sequence[str]) -> Iterator[Runner]:
    def sample(suffixes: tuple[str, ...]) -> str:
        return "".join(
            map(tree.text, [path for path in tests if path.endswith(suffixes)][:_MOST_TESTS_READ])
        )

    javascript, manifest = sample(("js", "ts", "jsx", "tsx")), tree.text("package.json")
    yield from (runner for runner, name in _PACKAGES.items() if f'"{name}":' in manifest)
    if "bun:test" in javascript or tree.files.glob("bun.lock*"):
        yield BUN
    if "node:test" in javascript:
        yield NODE
    python = sample((".py",))
    configs = (tree.text(path) for pattern in _PYTEST_CONFIGS for path in tree.files.glob(pattern))
    has_pytest = (
        "pytest" in python or any("pytest" in text for text in configs) or tree.has("pytest.ini")
    )
    if "TestCase" in python and not has_pytest:
        yield UNITTEST
    elif any(path.endswith(".py") for path in tests) or has_pytest or tree.has("pyproject.toml"):
        yield PYTEST
    if tree.has("go.mod") or any(path.endswith(".go") for path in tests):
        yield GO
    if tree.has("Cargo.toml"):
        yield CARGO


def _start_of(runner: Runner, call: Words, tree: ProjectTree) -> list[str]:
    if runner in (PYTEST, UNITTEST):
        return [*_python(tree), "-m", runner.name]
    if (name := _PACKAGES.get(runner)) is None:
        is_tsx = any(
            word == "tsx" and before != "--import"
            for before, word in zip(("", *call), call, strict=False)
        )
        starts = {BUN: "bun test", GO: "go test", CARGO: "cargo test"}
        return starts.get(runner, "node --import=tsx --test" if is_tsx else "node --test").split()
    if node_options := [word for word in call if word.startswith("--experimental-")]:
        return ["env", f"NODE_OPTIONS={' '.join(node_options)}", f"node_modules/.bin/{name}"]
    if tree.has(f"node_modules/.bin/{name}"):
        return [f"node_modules/.bin/{name}"]
    managers = (words for lock, words in _LOCK_FILES.items() if tree.has(lock))
    return [*next(managers, ["npx", "--no-install"]), name]


def _python(tree: ProjectTree) -> list[str]:
    for folder in (".venv", "venv", "env"):
        if tree.has(f"{folder}/pyvenv.cfg"):
            return [f"{folder}/bin/python"]
    managers = (tool for tool in ("uv", "poetry", "pdm") if tree.has(f"{tool}.lock"))
    return [tool, "run", "python"] if (tool := next(managers, None)) else ["python3"]


def _loading_options(call: Words) -> Iterator[str]:
    is_node = runner_of(call) is NODE
    for word, after in zip(call, (*call[1:], ""), strict=False):
        if "$" in word + after or (word.startswith("--experimental-") and not is_node):
            continue
        if _WITH_A_VALUE.fullmatch(word) and runner_of(call) not in (PYTEST, UNITTEST):
            yield from (word, after)
        elif _ALONE.fullmatch(word):
            yield word
