"""Which of the programs that a command starts a rule is about."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ...models.protocol import ProtocolRule
from ...shell.invocation import Invocation, Word, texts_of
from .flags import FlagNames, gives_flag

_LOOKS_LIKE_A_PATH = re.compile(r"/|\.[A-Za-z]\w{0,6}$")


class Subject(NamedTuple):
    """An invocation that a rule is about, or may be."""

    invocation: Invocation
    arguments: Sequence[Word]  # where its flags are looked for
    doubt: str = ""  # why the rule may not be about it after all


def key_word(rule: ProtocolRule) -> str:
    """A text that any command which the rule is about must hold; empty if there is none."""
    if rule.program:
        stem = posixpath.splitext(rule.program)[0]
        parts = [part for part in stem.split("/") if part not in ("__main__", "__init__", "index")]
        literals = (_longest_literal(part) for part in reversed(parts))
        return next((literal for literal in literals if literal), "")
    return _longest_literal(rule.when)


def _longest_literal(pattern: str) -> str:
    return max(re.findall(r"\w+", re.sub(r"\[[^\]]*\]", "?", pattern)), key=len, default="")


def subjects_of(
    rule: ProtocolRule, command: Invocation, root: Path, is_deliberate: bool
) -> list[Subject]:
    """A rule that names no command is about each that gives its flag.

    If none does, it is about the command as a whole, where that was handed to us on purpose.
    """
    if rule.names_commands:
        return list(_RuleMatcher(rule, root).subjects(command))
    programs = [inner for inner in command.walk() if inner.kind == "program"]
    subjects = [
        Subject(program, program.arguments)
        for program in programs
        if gives_flag(rule, program.arguments)
    ]
    if subjects or not is_deliberate:
        return subjects
    return [Subject(command, _final_arguments(command))]


def _final_arguments(invocation: Invocation) -> Sequence[Word]:
    """Those of the programs at which a wrapper or a task ends."""
    if invocation.kind == "program" or not invocation.started:
        return invocation.arguments
    return [word for inner in invocation.started for word in _final_arguments(inner)]


class _RuleMatcher:
    def __init__(self, rule: ProtocolRule, root: Path) -> None:
        self._rule, self._root = rule, root

    def subjects(self, invocation: Invocation) -> Iterator[Subject]:
        """The innermost that match: `make bench` is judged by the benchmark that it starts."""
        inner = [found for started in invocation.started for found in self.subjects(started)]
        if invocation.kind == "program" and self._matches(invocation):
            # A script may hand its flag on under another name, or give the flag itself.
            inner = [found for found in inner if gives_flag(self._rule, found.arguments)]
            if self._gives_flag(invocation) or not inner:
                yield Subject(invocation, invocation.arguments)
            yield from inner
        elif inner:
            yield from inner
        elif self._matches(invocation):
            yield Subject(invocation, _final_arguments(invocation))
        elif doubt := self._doubt_about(invocation):
            yield Subject(invocation, invocation.arguments, doubt)

    def _matches(self, invocation: Invocation) -> bool:
        rule = self._rule
        if invocation.kind == "unread":
            return False
        if rule.program:
            is_program = self._is_program(invocation, rule.program)
            return is_program and (not rule.when or self._line_matches(invocation))
        return self._line_matches(invocation) and not self._only_mentions(invocation)

    def _is_program(self, invocation: Invocation, pattern: str) -> bool:
        if "/" not in pattern:
            return fnmatchcase(invocation.name, pattern)
        patterns = {pattern, pattern.replace("**/", "")}
        paths = self._paths_of(invocation)
        if not self._is_located(invocation):  # as in `"$ROOT"/bench/tau.py`
            paths = [invocation.program.text]
            patterns.add(f"*/{pattern}")
        return any(fnmatchcase(path, spelling) for path in paths for spelling in patterns)

    def _is_located(self, invocation: Invocation) -> bool:
        is_on_path = invocation.program.is_known and "/" not in invocation.program.text
        return is_on_path or invocation.scope.path_of(invocation.program) is not None

    def _paths_of(self, invocation: Invocation) -> list[str]:
        """The program's place from the root, as it is reached and behind any link."""
        program, scope = invocation.program, invocation.scope
        if "/" not in program.text:
            search = scope.variables.get("PATH")
            folders = search.text.split(":") if search else os.get_exec_path()
            places = filter(None, (scope.path_of(Word(folder)) for folder in folders))
            program = Word(shutil.which(program.text, path=":".join(map(str, places))) or "\0")
        if (path := scope.path_of(program)) is None:
            return []
        pairs = ((path, self._root), (Path(os.path.realpath(path)), self._root.resolve()))
        return [str(path.relative_to(root)) for path, root in pairs if path.is_relative_to(root)]

    def _line_matches(self, invocation: Invocation, arguments: list[str] | None = None) -> bool:
        if arguments is None:
            arguments = texts_of(invocation.arguments)
        typed = invocation.program.text
        spellings = [typed, typed.removeprefix("./")]
        if "/" in typed:
            spellings += self._paths_of(invocation)
        return any(self._fits([program, *arguments]) for program in spellings)

    def _fits(self, texts: Sequence[str]) -> bool:
        """The folders above the project say nothing about a command."""
        line = re.sub(rf"{re.escape(str(self._root))}(?:/|\b)", "", " ".join(texts))
        return fnmatchcase(line, self._rule.when)

    def _only_mentions(self, invocation: Invocation) -> bool:
        """Whether `when` fits through something that the program is given, and does not run."""
        arguments = texts_of(invocation.arguments)
        if not self._fits(["", *arguments]) or self._line_matches(invocation, []):
            return False
        if invocation.kind == "wrapper":
            return any(self._fits(texts_of(inner.words)) for inner in invocation.started)
        if invocation.kind in ("tool", "shell"):
            return True
        others = [word.text for word in invocation.arguments if not _is_path(word, invocation)]
        is_task = invocation.kind == "task"
        return not (is_task or self._fits(["", *others]) or self._gives_flag(invocation))

    def _gives_flag(self, invocation: Invocation) -> bool:
        return gives_flag(self._rule, invocation.arguments)

    def _doubt_about(self, invocation: Invocation) -> str:
        program, key = invocation.program, key_word(self._rule)
        is_named = bool(key) and key in program.text
        long_names = [name for name in self._rule.flag_names if name.startswith("--")]
        has_flag = bool(list(FlagNames(long_names).values_in(invocation.arguments)))
        if not program.is_known and (is_named or has_flag):
            return "which program it starts is not known before it runs"
        named = posixpath.basename(self._rule.program or "")
        if not self._is_located(invocation) and fnmatchcase(invocation.name, named):
            return "the folder in which it starts is not known before it runs"
        if self._rule.program and invocation.kind == "program" and not invocation.started:
            return self._doubt_about_launcher(invocation, self._rule.program)
        return ""

    def _doubt_about_launcher(self, invocation: Invocation, pattern: str) -> str:
        """A program that we do not know is given the rule's program, and then its flag."""
        for index, word in enumerate(invocation.arguments, 1):
            rest = Invocation(invocation.words[index:], invocation.scope)
            if word.is_known and self._gives_flag(rest) and self._is_program(rest, pattern):
                return f"{invocation.name} may start {word.text}"
        return ""


def _is_path(word: Word, invocation: Invocation) -> bool:
    path = invocation.scope.path_of(word)
    return bool(_LOOKS_LIKE_A_PATH.search(word.text) or (path and os.path.lexists(path)))
