"""What a command does, as far as its text shows: its steps, and the commands and files it runs."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from .code import Code, is_program

Step = tuple[str, ...]

_WORD = re.compile(r"""(?<!\S)#.*|(&&|\|\||[;\n|]|[<>]++&?|(?:"[^"]*+"|'[^']*+'|[^\s;|<>&])++|&)""")
_SEPARATORS = ("&&", "||", ";", "\n")
_IDLE = {"echo", "printf", "exit", "true", "false", ":", "set", "cd", "sleep"}
_RUNNERS = {
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "make",
    "$(MAKE)",
    "just",
    "pdm",
    "poetry",
    "uv",
    "run-s",
    "run-p",
    "npm-run-all",
}
_TEST_RUNNERS = {"--test", "pytest", "unittest", "jest", "vitest", "mocha", "ava", "bats"}


@dataclass(frozen=True)
class Command:
    name: str
    source: str
    definition: str  # as it is written
    body: str  # the shell text that it runs
    needs: tuple[str, ...] = ()  # commands or files that it has run first

    @property
    def steps(self) -> tuple[Step, ...]:
        return _steps(self.body)

    def code(self, renamed: Mapping[str, str] | None = None) -> Code:
        """One line for each step. With `renamed`, files go by the names that they had before."""
        steps = (*((need,) for need in self.needs), *self.steps)
        return Code.of_lines(
            [(renamed or {}).get(word.removeprefix("./"), word.removeprefix("./")) for word in step]
            for step in steps
        )


@lru_cache(maxsize=1024)
def _steps(body: str) -> tuple[Step, ...]:
    steps: list[list[str]] = [[]]
    for word in filter(None, _WORD.findall(body.replace("\\\n", " "))):
        if word in _SEPARATORS:
            steps.append([])
        elif word := word if steps[-1] else word.lstrip("@-+"):  # make's and just's line marks
            steps[-1].append(word)
    return tuple(tuple(step) for step in steps if step)


def reached_from(name: str, commands: Mapping[str, Command]) -> list[Command]:
    """The command, and every command of the project that it runs in turn."""
    reached = [commands[name]] if name in commands else []
    for command in reached:
        named = [
            *command.needs,
            *(one for step in command.steps for one in _called(step, commands)),
        ]
        reached += [
            commands[one]
            for one in dict.fromkeys(named)
            if one in commands and commands[one] not in reached
        ]
    return reached


def _called(step: Step, commands: Collection[str]) -> list[str]:
    runner = next((index for index, word in enumerate(step) if word in _RUNNERS), None)
    if runner is None or _IDLE.intersection(step[:1]):
        return []
    return [name for word in step[runner + 1 :] for name in _matching(word.strip("'\""), commands)]


def _matching(word: str, names: Collection[str]) -> list[str]:
    if "*" in word:
        return fnmatch.filter(names, word.replace("**/", "*"))
    return [word] if word in names else []


def is_stub(name: str, commands: Mapping[str, Command]) -> bool:
    """Whether the command, with all that it calls, only echoes or exits."""

    def is_idle(step: Step) -> bool:
        acts = any(re.search(r"^[|<]|^>>?$|\$\((?!MAKE\))|`", word) for word in step)
        only_calls = step[0] in _RUNNERS and step[-1] in commands and not step[3:]
        return (step[0] in _IDLE and not acts) or only_calls

    return all(
        all(map(is_idle, command.steps)) and all(need in commands for need in command.needs)
        for command in reached_from(name, commands)
    )


def named_programs(command: Command) -> Iterator[str]:
    """The paths, or patterns, by which the command may name a program of the project."""
    folder = ""
    for step in [list(step) for step in (command.needs, *command.steps) if step]:
        words = [word.strip("'\"").rpartition("=")[2] for word in step]
        if step[:1] == ["cd"] and len(words) > 1:
            folder = posixpath.join(folder, words[1])
        for before, word in zip(("", *words), words, strict=False):
            if not word or word[0] in "-<>|&" or before.startswith(">") or step[0] in _IDLE:
                continue
            paths = [
                word,
                *(f"{word}.{suffix}" for suffix in ("js", "mjs", "ts") if before == "node"),
            ]
            if before == "-m" or re.fullmatch(r"[\w.]+:[\w.]+", word):
                module = word.partition(":")[0].replace(".", "/")
                forms = (".py", "/__main__.py", "/__init__.py")
                paths = [f"{top}{module}{form}" for top in ("", "src/") for form in forms]
            yield from (posixpath.normpath(posixpath.join(folder, path)) for path in paths)


def files_run(command: Command, among: Collection[str], test_roots: Sequence[str]) -> list[str]:
    """Those of the given files that the command runs. What they import is not followed."""
    named = list(named_programs(command))
    if _TEST_RUNNERS.intersection(word for step in command.steps for word in step):
        # A runner that is told no place looks under the test roots by itself.
        places = [one for one in named if "/" in one or "." in one.strip(".") or one in test_roots]
        named += [f"{folder}/*" for folder in places or test_roots]
    matches = (path for word in named for path in _matching(word, among))
    return list(dict.fromkeys(filter(is_program, matches)))
