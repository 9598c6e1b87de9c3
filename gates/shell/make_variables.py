"""A Makefile's variables, as far as its text and the command line settle them."""

import re

from ...mechanisms.command_sources.command import Command
from .invocation import UNKNOWN_TO_SHELL, Scope, Word

_ASSIGNMENT = re.compile(
    r"(?P<target>[^\t:=#][^:=#]*:\s*)?(?P<marks>(?:(?:export|override)\s+)*)"
    r"(?P<name>[\w.]+)\s*(?P<operator>:{1,3}=|[?+!]?=)\s*(?P<value>[^#]*)"
)
_REFERENCE = re.compile(r"\$(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^{}]*\}|.)")
_UNKNOWN = "$(shell)"
_DEEPEST, _LONGEST = 8, 20_000


class MakeVariables:
    def __init__(self, text: str, given: dict[str, Word], scope: Scope) -> None:
        self.text = text
        self._given = {name: self._as_value(word) for name, word in given.items()}
        self._values = {name: self._as_value(word) for name, word in scope.variables.items()}
        self._values |= {"MAKE": "make", "CURDIR": str(scope.folder)}
        self._of_target: dict[tuple[str, str], str] = {}
        self._exported = set(given)
        depth = 0
        for line in text.replace("\\\n", " ").split("\n"):
            if re.match(r" *ifn?(?:eq|def)\b", line):
                depth += 1
            elif re.match(r" *endif\b", line):
                depth -= 1
            elif not line.startswith("\t") and (found := _ASSIGNMENT.match(line.strip())):
                self._assign(found, is_conditional=depth > 0)

    @staticmethod
    def _as_value(word: Word) -> str:
        return word.text if word.is_known else _UNKNOWN

    def _assign(self, found: re.Match[str], is_conditional: bool) -> None:
        name, operator, value = found["name"], found["operator"], found["value"].strip()
        if is_conditional or operator == "!=":
            value = _UNKNOWN
        if "export" in found["marks"]:
            self._exported.add(name)
        if "override" in found["marks"]:
            self._given.pop(name, None)
        if operator == "+=":
            value = f"{self._values.get(name, '')} {value}"
        elif operator == "?=":
            value = self._values.get(name, value)
        if found["target"]:
            for target in found["target"].rstrip(": ").split():
                self._of_target[target, name] = value
        else:
            self._values[name] = value

    def value(self, name: str, target: str = "") -> str:
        """As it is written. To make, a variable that nothing sets is empty."""
        usual = self._of_target.get((target, name), self._values.get(name, ""))
        return self._given.get(name, usual)

    def exported(self) -> dict[str, Word]:
        values = {name: self.value(name) for name in self._exported}
        return {name: Word(value, "$" not in value) for name, value in values.items()}

    def expand(self, line: str, target: Command, depth: int = 0) -> str:
        """The shell's text. What is unknown becomes a variable that the shell cannot know."""
        automatic = {"$": "$", "@": target.name, "<": "".join(target.needs[:1])}
        automatic["^"] = " ".join(target.needs)

        def value_of(reference: re.Match[str]) -> str:
            name = reference[0][1:].strip("(){}")
            if name in automatic:
                return automatic[name]
            if reference[0] == _UNKNOWN or depth > _DEEPEST or not re.fullmatch(r"[\w.]+", name):
                return UNKNOWN_TO_SHELL
            value = self.expand(self.value(name, target.name), target, depth + 1)
            return value if len(value) < _LONGEST else UNKNOWN_TO_SHELL

        return _REFERENCE.sub(value_of, line)
