"""A Makefile's targets and variables. No function is called and no condition is evaluated."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .command import RECIPE_MARKS, Command, Include, UnreadSource
from .invocation import UNKNOWN_TO_SHELL, Scope, Word

NAMES = ("GNUmakefile", "makefile", "Makefile")

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_DEFINE = re.compile(rf"{_MODIFIERS}define\s+[^\s:=]")
_INCLUDE = re.compile(r"[-s]?include\s+(?![:=])(.*)")
_DIRECTIVE = re.compile(
    r"(?:ifn?eq|ifn?def|else|endif|export|unexport|undefine|vpath|-?load)(?:\s+(?!:)|\(|$)"
)
_CONDITION = re.compile(r"ifn?(?:eq|def)\b")
_ASSIGNS = re.compile(r"[^:=;]*(?::{1,3}=|=)")
_ASSIGNMENT = re.compile(
    rf"(?:(?P<targets>[^:=]+):\s*)??(?P<modifiers>{_MODIFIERS})"
    r"(?P<name>[\w.]+)\s*(?P<operator>:{1,3}=|[?+!]?=)\s*(?P<value>.*)"
)
_RULE = re.compile(r"((?:\\.|[^:\\])*?)&?::?(.*)")
_COMMENT = re.compile(r"(?<!\\)#.*")
_EXPANSION = re.compile(r"\$\([^()]*\)|\$\{[^{}]*\}")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_REFERENCE = re.compile(r"\$(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^{}]*\}|.)")
_UNKNOWN = "$(shell)"
_MAX_NESTING, _LONGEST_INCLUDE = 20, 10_000
_DEEPEST_VALUE, _LONGEST_VALUE = 8, 20_000


class Assignment(NamedTuple):
    name: str
    operator: str
    value: str
    modifiers: str  # such as `export`
    targets: list[str]  # the only ones for which it holds, if any
    is_conditional: bool


def parse(source: str, text: str) -> Iterator[Command | UnreadSource | Include | Assignment]:
    definitions: dict[str, list[str]] = {}
    current: list[list[str]] | None = None  # the definitions that a recipe line belongs to
    assignments: list[Assignment] = []
    variable_lines: list[str] = []  # where a computed name may come from
    computes_names = False
    recipe_prefix = "\t"
    open_conditions = 0

    def assign(code: str) -> None:
        if found := _ASSIGNMENT.fullmatch(code):
            name, operator, value, modifiers = found.group("name", "operator", "value", "modifiers")
            targets, is_conditional = (found["targets"] or "").split(), open_conditions > 0
            assignments.append(
                Assignment(name, operator, value, modifiers, targets, is_conditional)
            )

    lines = _logical_lines(text)
    for number, line in lines:
        if line.startswith(recipe_prefix) and current is not None:
            for definition in current:
                definition.append(f"\t{line[1:].strip()}")
            continue
        code = _COMMENT.sub("", line).strip()
        outline = _without_expansions(code)
        if _DEFINE.match(code):
            for inner in _define_body(number, lines):
                variable_lines.append(inner)
                assign(inner)
        elif include := _INCLUDE.match(code):
            yield from _included(source, include[1], _last_written(assignments))
        elif _ASSIGNS.match(outline) and not re.match(r"(?:else\s+)?ifn?eq\b", code):
            variable_lines.append(code)
            assign(code)
            current = None
            if code.startswith(".RECIPEPREFIX"):
                recipe_prefix = code.partition("=")[2].strip()[:1] or "\t"
        elif not code or _DIRECTIVE.match(code):
            open_conditions += bool(_CONDITION.match(code)) - code.startswith("endif")
        elif rule := _RULE.match(outline):
            if _ASSIGNS.match(rule[2]):  # a variable for one target does not define that target
                assign(code)
                continue
            names = rule[1].replace("\\:", ":").split()
            computes_names |= any("$" in name for name in names)
            current = [definitions.setdefault(name, []) for name in names if _is_command(name)]
            for definition in current:
                definition.append(code)
        elif "$" in outline:
            computes_names |= "eval" in code
            variable_lines.append(code)
        else:
            raise ValueError(f"line {number} is no rule, variable or tab-indented recipe")
    values = _last_written(assignments)
    yield from assignments
    is_one_shell = re.search(r"(?m)^\.ONESHELL\s*:", text) is not None
    for name, rules in definitions.items():
        yield _command(name, source, rules, values)._replace(has_shell_per_line=not is_one_shell)
    if computes_names:
        cause = "it computes some of its targets' names"
        yield UnreadSource(source, cause, "\n".join(variable_lines))


def _last_written(assignments: Iterable[Assignment]) -> dict[str, str]:
    """The values that go into a target's body, of which rows store a digest."""
    return {
        found.name: found.value
        for found in assignments
        if not (found.targets or found.operator in ("+=", "!=") or "." in found.name)
    }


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


class Variables:
    """The values in one call of make, as far as the Makefile and the command line settle them."""

    def __init__(
        self, assignments: Iterable[Assignment], given: dict[str, Word], scope: Scope
    ) -> None:
        self._given = {name: _as_value(word) for name, word in given.items()}
        self._values = {name: _as_value(word) for name, word in scope.variables.items()}
        self._values |= {"MAKE": "make", "CURDIR": str(scope.folder)}
        self._of_target: dict[tuple[str, str], str] = {}
        self._exported = set(given)
        for assignment in assignments:
            self._assign(assignment)

    def _assign(self, assignment: Assignment) -> None:
        name, operator, value, modifiers, targets, is_conditional = assignment
        if is_conditional or operator == "!=":
            value = _UNKNOWN
        if "export" in modifiers:
            self._exported.add(name)
        if "override" in modifiers:
            self._given.pop(name, None)
        if operator == "+=":
            value = f"{self._values.get(name, '')} {value}"
        elif operator == "?=":
            value = self._values.get(name, value)
        for target in targets:
            self._of_target[target, name] = value
        if not targets:
            self._values[name] = value

    def value(self, name: str, target: str = "") -> str:
        """The variable's value, unexpanded. To make, a variable that nothing sets is empty."""
        usual = self._of_target.get((target, name), self._values.get(name, ""))
        return self._given.get(name, usual)

    def exported(self) -> dict[str, Word]:
        values = {name: self.value(name) for name in self._exported}
        return {name: Word(value, "$" not in value) for name, value in values.items()}

    def shell_texts(self, target: Command) -> Iterator[str]:
        """The recipe's lines. What is unknown becomes a variable that the shell cannot know."""
        for line in target.definition.split("\n"):
            if not line.startswith("\t"):
                line = line.partition(";")[2]
            if line:
                yield RECIPE_MARKS.sub("", self._expand(line, target))

    def _expand(self, line: str, target: Command, depth: int = 0) -> str:
        automatic = {"$": "$", "@": target.name, "<": "".join(target.needs[:1])}
        automatic["^"] = " ".join(target.needs)

        def value_of(reference: re.Match[str]) -> str:
            name = reference[0][1:].strip("(){}")
            if name in automatic:
                return automatic[name]
            is_plain = reference[0] != _UNKNOWN and re.fullmatch(r"[\w.]+", name)
            if not is_plain or depth > _DEEPEST_VALUE:
                return UNKNOWN_TO_SHELL
            value = self._expand(self.value(name, target.name), target, depth + 1)
            return value if len(value) < _LONGEST_VALUE else UNKNOWN_TO_SHELL

        return _REFERENCE.sub(value_of, line)


def _as_value(word: Word) -> str:
    return word.text if word.is_known else _UNKNOWN
