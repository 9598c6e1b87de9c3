"""Targets in a Makefile. No function is called and no condition is evaluated."""

import re
from collections.abc import Iterator

from .command import Command, UnreadSource
from .source import Include

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_DEFINE = re.compile(rf"{_MODIFIERS}define\s+[^\s:=]")
_INCLUDE = re.compile(r"[-s]?include\s+(?![:=])(.*)")
_DIRECTIVE = re.compile(
    r"(?:ifn?eq|ifn?def|else|endif|export|unexport|undefine|vpath|-?load)(?:\s+(?!:)|\(|$)"
)
_ASSIGNMENT = re.compile(r"[^:=;]*(?::{1,3}=|=)")
_RULE = re.compile(r"((?:\\.|[^:\\])*?)&?::?(.*)")
_COMMENT = re.compile(r"(?<!\\)#.*")
_EXPANSION = re.compile(r"\$\([^()]*\)|\$\{[^{}]*\}")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_SIMPLE_VALUE = re.compile(rf"{_MODIFIERS}(\w+)\s*[:?]*=\s*(.*)")
_MAX_NESTING, _LONGEST_INCLUDE = 20, 10_000


def parse(source: str, text: str) -> Iterator[Command | UnreadSource | Include]:
    definitions: dict[str, list[str]] = {}
    current: list[list[str]] | None = None  # the definitions that a recipe line belongs to
    variables: list[str] = []
    computes_names = False
    recipe_prefix = "\t"
    lines = _logical_lines(text)
    for number, line in lines:
        if line.startswith(recipe_prefix) and current is not None:
            for definition in current:
                definition.append(f"\t{line[1:].strip()}")
            continue
        code = _COMMENT.sub("", line).strip()
        outline = _without_expansions(code)
        if _DEFINE.match(code):
            variables += _define_body(number, lines)
        elif include := _INCLUDE.match(code):
            yield from _included(source, include[1], _values(variables))
        elif _ASSIGNMENT.match(outline) and not re.match(r"(?:else\s+)?ifn?eq\b", code):
            variables.append(code)
            current = None
            if code.startswith(".RECIPEPREFIX"):
                recipe_prefix = code.partition("=")[2].strip()[:1] or "\t"
        elif not code or _DIRECTIVE.match(code):
            continue
        elif rule := _RULE.match(outline):
            if _ASSIGNMENT.match(rule[2]):
                continue  # a variable for one target does not define that target
            names = rule[1].replace("\\:", ":").split()
            computes_names |= any("$" in name for name in names)
            current = [definitions.setdefault(name, []) for name in names if _is_command(name)]
            for definition in current:
                definition.append(code)
        elif "$" in outline:
            computes_names |= "eval" in code
            variables.append(code)
        else:
            raise ValueError(f"line {number} is no rule, variable or tab-indented recipe")
    values = _values(variables)
    yield from (_command(name, source, lines, values) for name, lines in definitions.items())
    if computes_names:
        yield UnreadSource(source, "it computes some of its targets' names", "\n".join(variables))


def _values(variables: list[str]) -> dict[str, str]:
    return {found[1]: found[2] for found in map(_SIMPLE_VALUE.fullmatch, variables) if found}


def _included(source: str, names: str, values: dict[str, str]) -> Iterator[Include | UnreadSource]:
    known = {"CURDIR": ".", **values}
    for _ in range(_MAX_NESTING):
        names = _VARIABLE.sub(lambda found: known.get(found[1], found[0]), names)[:_LONGEST_INCLUDE]
        names = re.sub(r"\$\(wildcard ([^$()]*)\)", r"\1", names)
    yield from (Include(name) for name in _without_expansions(names).split() if "$" not in name)
    if "$" in names and not re.search(r"\.d\b|\.env\b", names):  # those define no commands
        yield UnreadSource(source, "it computes the name of a file that it includes", None)


def _command(name: str, source: str, lines: list[str], values: dict[str, str]) -> Command:
    """`lines` are the target's rules and, after a tab, their recipes."""
    needs: list[str] = []
    recipe: list[str] = []
    for line in lines:
        line = _EXPANSION.sub(lambda variable: values.get(variable[0][2:-1], variable[0]), line)
        if line.startswith("\t"):
            recipe.append(line)
        else:
            after_targets = re.split(r"(?<!\\):+", line, maxsplit=1)[-1]
            prerequisites, _, inline = after_targets.partition(";")
            needs += prerequisites.replace("|", " ").replace("\\:", ":").split()
            recipe.append(inline)
    return Command(name, source, "\n".join(lines), "\n".join(recipe), tuple(needs))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        continued = (len(line) - len(line.rstrip("\\"))) % 2 == 1
        parts.append(line[:-1] if continued else line)
        if not continued:
            yield number - len(parts) + 1, " ".join(parts)
            parts = []


def _define_body(start: int, lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    depth = 1
    for _, line in lines:
        depth += bool(_DEFINE.match(line.strip())) - (line.split()[:1] == ["endef"])
        if depth == 0:
            return
        yield line
    raise ValueError(f"the define on line {start} has no endef")


def _without_expansions(code: str) -> str:
    """Reduce each `$(…)` to `$`, so that a colon or an equals sign inside it is not seen."""
    for _ in range(_MAX_NESTING):
        code, found = _EXPANSION.subn("$", code)
        if not found:
            break
    return code


def _is_command(name: str) -> bool:
    return not re.search(r"[$%]|^\.[^/]*$", name)
