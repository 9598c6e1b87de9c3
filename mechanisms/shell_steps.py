"""What a command does, as far as its text shows: its steps, and the commands and files it runs."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from .code.syntax import Role, Syntax
from .command_sources.command import Command, Step, Words
from .languages import language_run_by, may_be_code, suffix_of
from .languages.shell import SHELL

IDLE = {"echo", "printf", "exit", "true", "false", ":", "set", "cd", "sleep", "export", "dirname"}
_RUNNERS = {
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "make",
    "just",
    "pdm",
    "poetry",
    "uv",
    "run-s",
    "run-p",
    "npm-run-all",
}
_WRAPPERS = re.compile(r"(?:(?:env|exec|time|npx|(?:uv|poetry|pdm) run|bundle exec) )*")
_PLAIN_OPTIONS = {"run", "--test", "-u", "-x", "-B", "-eu"}  # of an interpreter: they take no value


def steps_in(command: Command) -> tuple[Step, ...]:
    return steps_of(command.body) if command.steps is None else command.steps


@lru_cache(maxsize=1024)
def steps_of(body: str) -> tuple[Step, ...]:
    text = re.sub(r"(?m)^[ \t]*[@+-]*[ \t]*(?=[^\s-])|^[ \t]+", _unmarked, body)
    text = text.replace("$(MAKE)", "make").replace("$$", "$")
    try:
        return tuple(map(_step, _statements(SHELL.grammar.parse(text))))
    except RecursionError:
        return (Step(body, (), tuple(body.split()), acts=True),)


def _unmarked(start: re.Match[str]) -> str:
    """Make and just mark a line with @, - or +. On a continued line, a dash begins a flag."""
    return start[0] if start.string.endswith("\\\n", 0, start.start()) else ""


def _statements(node: Syntax) -> Iterator[Syntax]:
    if node.role is Role.BLOCK or node.type == "list":
        for child in node.children:
            yield from _statements(child)
    elif node.role is not Role.TOKEN:
        yield node


def _step(node: Syntax) -> Step:
    inside = list(node.walk())
    calls = [
        tuple(_word(word) for word in call.children if word.type != "variable_assignment")
        for call in inside
        if call.role is Role.CALL
    ]
    acts = any(
        inner.role is Role.ASSERT or (inner.type == "file_redirect" and inner.children)
        for inner in inside
    )
    text = " ".join(node.source.split())
    return Step(text, tuple(filter(None, calls)), tuple(_words(node)), acts or node.type == "ERROR")


def _word(node: Syntax) -> str:
    return node.text or re.sub("[\"']", "", node.source)


def _words(node: Syntax) -> Iterator[str]:
    is_output = node.type == "file_redirect" and node.source.lstrip("012&").startswith(">")
    if node.type == "concatenation" or not node.children:
        if node.role is not Role.TOKEN:
            yield _word(node)
    elif not is_output:
        for child in node.children:
            yield from _words(child)


def called_by(call: Words, commands: Collection[str]) -> list[str]:
    """The project's commands that it starts through a runner such as npm or make."""
    runner = next((index for index, word in enumerate(call) if word in _RUNNERS), None)
    if runner is None or call[0] in IDLE:
        return []
    return [name for word in call[runner + 1 :] for name in _matching(word, commands)]


def only_calls(call: Words, commands: Collection[str]) -> bool:
    """Whether it does nothing but start commands of the project."""
    rest = (word for word in call[1:] if word not in ("run", "run-script", "-s", "--silent"))
    is_runner = call[0] in _RUNNERS and len(call) > 1
    return is_runner and all(_matching(word, commands) for word in rest)


def reached_from(command: Command, commands: Mapping[str, Command]) -> list[Command]:
    """The command, and every command of the project that it runs in turn."""
    reached = [command]
    for current in reached:
        calls = (call for step in steps_in(current) for call in step.calls)
        named = [*current.needs, *(name for call in calls for name in called_by(call, commands))]
        known = (commands[name] for name in dict.fromkeys(named) if name in commands)
        reached += [other for other in known if other not in reached]
    return reached


def unwrapped(call: Words) -> Words:
    """Without what only passes the command on, as `npx` or `uv run` does."""
    wrappers = _WRAPPERS.match(" ".join(call[:6]) + " ")
    return call[wrappers[0].count(" ") if wrappers else 0 :] or call


def program_started_by(call: Words) -> str | None:
    """The file that it surely runs, as it is written."""
    first, *rest = unwrapped(call)
    if language_run_by(posixpath.basename(first)) or first in ("go", "perl"):
        script = next((word for word in rest if word not in _PLAIN_OPTIONS), "")
        is_file = suffix_of(script) and may_be_code(script) and not script.startswith("-")
        return script if is_file else None
    return first if "/" in first else None


def with_folders(command: Command) -> Iterator[tuple[str, Step]]:
    """Each step, with the folder that the `cd`s before it lead to."""
    folder = ""
    for step in steps_in(command):
        yield folder, step
        if step.words[:1] == ("cd",):
            folder = posixpath.normpath(posixpath.join(folder, "".join(step.words[1:]) or "~"))
            folder = "$" if "$" in step.text else folder


def named_programs(command: Command) -> Iterator[str]:
    """The paths, or patterns, by which the command may name a program of the project."""
    yield from command.needs
    for folder, step in with_folders(command):
        if step.calls and all(call[0] in IDLE for call in step.calls):
            continue
        words = [word.rpartition("=")[2] for word in step.words]
        for before, word in zip(("", *words), words, strict=False):
            if word and word[0] != "-":
                for path in _spellings(before, word):
                    yield posixpath.normpath(posixpath.join(folder.strip("$"), path))


def _spellings(before: str, word: str) -> list[str]:
    if before == "-m" or re.fullmatch(r"[\w.]+:[\w.]+", word):
        module = word.partition(":")[0].replace(".", "/")
        forms = (".py", "/__main__.py", "/__init__.py")
        return [f"{top}{module}{form}" for top in ("", "src/") for form in forms]
    return [word, *(f"{word}.{suffix}" for suffix in ("js", "mjs", "ts") if before == "node")]


def files_run(command: Command, among: Collection[str]) -> list[str]:
    """Those of the given files that the command names. What they import is not followed."""
    named = list(named_programs(command))
    for before, word in zip(("", *named), named, strict=False):
        if before == "run" and "go" in named:  # a package, which is a folder
            named.append(f"{word}/*.go")
    matches = (path for word in named for path in _matching(word, among))
    return list(dict.fromkeys(filter(may_be_code, matches)))


def _matching(word: str, names: Collection[str]) -> list[str]:
    if "*" in word:
        return fnmatch.filter(names, word.replace("**/", "*"))
    return [word] if word in names else []
