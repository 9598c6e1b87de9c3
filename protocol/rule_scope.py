"""Which of the programs that a command starts a rule is about, and which flags they are given."""

import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..ledgers.protocol_file import last_sound_rules, protocol_paths
from ..ledgers.workspace import Workspace
from ..models.paths import canonical_path, is_under_glob
from ..models.protocol import ProtocolRule, number_in
from ..shell.changed_files import files_changed_by
from ..shell.invocation import Invocation, Word, texts_of
from ..shell.wrappers import split_options

_LOOKS_LIKE_A_PATH = re.compile(r"/|\.[A-Za-z]\w{0,6}$")

_SCOPE = re.compile(r"""\b(program|when|flag|edits)["']?[ \t]*:[ \t]*["']?([^"',}#\r\n]+)""")


class RuledCommand(NamedTuple):
    """An invocation that a rule is about, or may be."""

    invocation: Invocation
    arguments: Sequence[Word]  # where its flags are looked for
    doubt: str = ""  # why the rule may not be about it after all
    edited: str = ""  # the file that it changes, if the rule is about edits


def ruled_commands(
    rule: ProtocolRule, command: Invocation, root: Path, is_deliberate: bool
) -> list[RuledCommand]:
    """Find the parts of a command that a rule is about.

    A rule that names no command is about each program that is given its flag. If none is, and the
    check was asked for (`is_deliberate`), the rule is about the command as a whole.
    """
    if rule.edits:
        return list(_edits_in(command, rule.edits, root))
    if rule.names_commands:
        return list(_RuleMatcher(rule, root).find_in(command))
    programs = [inner for inner in command.walk() if inner.kind == "program"]
    commands = [
        RuledCommand(program, program.arguments)
        for program in programs
        if gives_flag(rule, program.arguments)
    ]
    if commands or not is_deliberate:
        return commands
    return [RuledCommand(command, _final_arguments(command))]


def _edits_in(command: Invocation, pattern: str, root: Path) -> Iterator[RuledCommand]:
    """Find the parts of a command that are sure to change a file that fits the pattern."""
    for inner in command.walk():
        paths = files_changed_by(inner) if inner.scope.is_certain else []
        if not all(word.is_known for word in inner.arguments):
            paths = [path for path in paths if not re.search(r"[$`]", str(path))]
        names = (name for path in paths for name in _names_that_fit(path, pattern, root))
        if name := next(names, ""):
            yield RuledCommand(inner, inner.arguments, edited=name)


def _names_that_fit(path: Path, pattern: str, root: Path) -> Iterator[str]:
    """The path's names that fit the pattern or, of a folder, those of the files in it."""
    for name in _names_from_root(path, root):
        if is_under_glob(canonical_path(name), pattern):
            yield name
        elif os.path.isdir(path):  # noqa: PTH112
            inside = (file for file in root.glob(pattern) if file.is_relative_to(root / name))
            yield from (str(file.relative_to(root)) for file in inside)


def _names_from_root(path: Path, root: Path) -> list[str]:
    """A file's place in the project, as it is reached and behind any link."""
    pairs = ((Path(os.path.normpath(path)), root), (Path(os.path.realpath(path)), root.resolve()))
    return [str(place.relative_to(top)) for place, top in pairs if place.is_relative_to(top)]


def _final_arguments(invocation: Invocation) -> Sequence[Word]:
    """The arguments of the programs that a wrapper or a task starts in the end."""
    if invocation.kind == "program" or not invocation.started:
        return invocation.arguments
    return [word for inner in invocation.started for word in _final_arguments(inner)]


class _RuleMatcher:
    def __init__(self, rule: ProtocolRule, root: Path) -> None:
        self._rule, self._root = rule, root

    def find_in(self, invocation: Invocation) -> Iterator[RuledCommand]:
        """Find the innermost matches, so that `make bench` is judged by what it starts."""
        inner = [found for started in invocation.started for found in self.find_in(started)]
        if invocation.kind == "program" and self._matches(invocation):
            # A script may hand its flag on under another name, or give the flag itself.
            inner = [found for found in inner if gives_flag(self._rule, found.arguments)]
            if self._gives_flag(invocation) or not inner:
                yield RuledCommand(invocation, invocation.arguments)
            yield from inner
        elif inner:
            yield from inner
        elif self._matches(invocation):
            yield RuledCommand(invocation, _final_arguments(invocation))
        elif doubt := self._doubt_about(invocation):
            yield RuledCommand(invocation, invocation.arguments, doubt)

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
        path = invocation.scope.path_of(invocation.program)
        if is_on_path or path is None:
            return is_on_path
        return invocation.scope.is_folder_sure or os.path.lexists(path)

    def _paths_of(self, invocation: Invocation) -> list[str]:
        """The program's place from the root, as it is reached and behind any link."""
        program, scope = invocation.program, invocation.scope
        if "/" not in program.text:
            search = scope.variables.get("PATH")
            folders = search.text.split(":") if search else os.get_exec_path()
            places = filter(None, (scope.path_of(Word(folder)) for folder in folders))
            program = Word(shutil.which(program.text, path=":".join(map(str, places))) or "\0")
        path = scope.path_of(program)
        return _names_from_root(path, self._root) if path else []

    def _line_matches(self, invocation: Invocation, arguments: list[str] | None = None) -> bool:
        if arguments is None:
            arguments = texts_of(invocation.arguments)
        typed = invocation.program.text
        spellings = [typed, typed.removeprefix("./")]
        if "/" in typed:
            spellings += self._paths_of(invocation)
        lines = [[program, *arguments] for program in spellings]
        if invocation.name == "git" and arguments:  # `git -C shop push` is a `git push`
            lines.append(["git", *texts_of(split_options(invocation.arguments, "-C -c").rest)])
        return any(map(self._fits_when, lines))

    def _fits_when(self, texts: Sequence[str]) -> bool:
        """Whether the words fit `when`. The folders above the project are left out of paths."""
        line = re.sub(rf"{re.escape(str(self._root))}(?:/|\b)", "", " ".join(texts))
        return fnmatchcase(line, self._rule.when)

    def _only_mentions(self, invocation: Invocation) -> bool:
        """Whether `when` fits through something that the program is given, and does not run.

        That is an argument of `ls`, `git`, `grep`, `pytest` and their like, or a path that another
        program is given without the rule's flag. A rule about such a tool must name it.
        """
        arguments = texts_of(invocation.arguments)
        if not self._fits_when(["", *arguments]) or self._line_matches(invocation, []):
            return False
        if invocation.kind == "wrapper":
            return any(self._fits_when(texts_of(inner.words)) for inner in invocation.started)
        if invocation.kind in ("tool", "shell"):
            return True
        others = [word.text for word in invocation.arguments if not _is_path(word, invocation)]
        is_task = invocation.kind == "task"
        return not (is_task or self._fits_when(["", *others]) or self._gives_flag(invocation))

    def _gives_flag(self, invocation: Invocation) -> bool:
        return gives_flag(self._rule, invocation.arguments)

    def _doubt_about(self, invocation: Invocation) -> str:
        program = invocation.program
        is_named = _has_key_word(self._rule, program.text)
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
        """Name the doubt if an unknown program is given the rule's program and then its flag."""
        for index, word in enumerate(invocation.arguments, 1):
            rest = Invocation(invocation.words[index:], invocation.scope)
            if word.is_known and self._gives_flag(rest) and self._is_program(rest, pattern):
                return f"{invocation.name} may start {word.text}"
        return ""


def _is_path(word: Word, invocation: Invocation) -> bool:
    path = invocation.scope.path_of(word)
    return bool(_LOOKS_LIKE_A_PATH.search(word.text) or (path and os.path.lexists(path)))


def key_word(rule: ProtocolRule) -> str:
    """A text that any command which the rule is about must hold; empty if there is none."""
    if rule.edits:  # its first name, unless the command has a pattern in that place
        return _longest_literal(rule.edits.partition("/")[0])
    if rule.program:
        stem = posixpath.splitext(rule.program)[0]
        parts = [part for part in stem.split("/") if part not in ("__main__", "__init__", "index")]
        literals = (_longest_literal(part) for part in reversed(parts))
        return next((literal for literal in literals if literal), "")
    return _longest_literal(rule.when)


def _has_key_word(rule: ProtocolRule, text: str) -> bool:
    """Whether the text has the rule's key word, as a whole word unless a wildcard touches it."""
    key, pattern = key_word(rule), rule.program or rule.when
    start = "" if re.search(rf"[*?\]]{key}", pattern) else r"(?<![^\W_])"
    end = "" if re.search(rf"{key}[*?\[]", pattern) else r"(?![^\W_])"
    return bool(key and re.search(start + key + end, text))


def _longest_literal(pattern: str) -> str:
    return max(re.findall(r"\w+", re.sub(r"\[[^\]]*\]", "?", pattern)), key=len, default="")


# Finding a flag among a program's arguments.


class FlagNames(NamedTuple):
    """The spellings of one flag.

    `--max-steps`, `--max_steps`, an alias and an abbreviation such as `--max-step` are one flag.
    Every occurrence counts, also as `--flag=value`, as `-n5` and after a `--`.
    """

    names: Sequence[str]  # the flag and its aliases
    is_another_flag: Callable[[str], bool] = lambda _: False  # and so no abbreviation of this one

    def takes(self, typed: str) -> bool:
        spelled = _with_dashes(typed)
        names = [_with_dashes(name) for name in self.names]
        if spelled in names:
            return True
        is_long = spelled.startswith("--") and len(spelled) > len("--")
        is_start = is_long and any(name.startswith(spelled) for name in names)
        return is_start and not self.is_another_flag(typed)

    def values_in(self, arguments: Sequence[Word]) -> Iterator[Word | None]:
        """The value at each occurrence of the flag; None where it has none."""
        for word, following in zip(arguments, [*arguments[1:], None], strict=False):
            name, sign, value = word.text.partition("=")
            if sign and self.takes(name):
                yield word._replace(text=value)
            elif self.takes(word.text):
                yield None if following is None or _is_flag(following.text) else following
            elif word.text[:2] in self.names and _is_attached_value(word):
                yield word._replace(text=word.text[2:])


def _with_dashes(flag: str) -> str:
    return flag.replace("_", "-")


def _is_flag(text: str) -> bool:
    return text.startswith("-") and text != "-" and number_in(text) is None


def _is_attached_value(word: Word) -> bool:
    """Whether a short flag has its value attached, as in `-n5` or `-n$N` but not `-name`."""
    return number_in(word.text[2:]) is not None or word.text[2:3] == "$"


def gives_flag(rule: ProtocolRule, arguments: Sequence[Word]) -> bool:
    return bool(list(FlagNames(rule.flag_names).values_in(arguments)))


def hidden_flags(arguments: Sequence[Word], is_given: bool) -> list[Word]:
    """The unknown words that may hold a flag.

    One that follows a flag is taken as its value, unless the flag in question is nowhere else.
    """
    hidden: list[Word] = []
    for before, word in zip([Word(""), *arguments], arguments, strict=False):
        if word.is_known or not re.match(r"-{0,2}[$`{]", word.text):
            continue
        is_value = _is_flag(before.text) and "=" not in before.text and before.text != "--"
        is_list = "@" in word.text or word.text == "$(input)"
        if not is_value or is_list or (word.may_split and not is_given):
            hidden.append(word)
    return hidden


def comparable_value(value: str | None) -> Decimal | str:
    """The form in which values are compared: `200` equals `200.0`, and a bare flag is true."""
    number = number_in(value)
    if number is not None:
        return number
    return "true" if value is None else value


# A protocol that cannot be read stops only the commands that it may be about.


def salvaged_rules(workspace: Workspace) -> list[ProtocolRule]:
    """The rules as they last were sound, and the programs, flags and files still named.

    While the protocol is broken, the hook and the routines stop only what these could be about.
    """
    rules = [rule for rule in last_sound_rules(workspace) if rule.is_about_commands]
    for path in protocol_paths(workspace):
        rules += _rules_named_in(path)
    # No rule may stand in the way of the repair.
    own = [workspace.name_of(path) for path in protocol_paths(workspace)]
    return [
        rule for rule in rules if not any(is_under_glob(name, rule.edits or "") for name in own)
    ]


def _rules_named_in(path: Path) -> Iterator[ProtocolRule]:
    try:
        text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return
    for key, value in _SCOPE.findall(re.sub(r"(?m)^\s*#.*", "", text)):
        if key != "flag" or value.startswith("--"):
            with suppress(ValueError):
                yield ProtocolRule.model_validate({key: value.strip()})


def could_concern(rules: Sequence[ProtocolRule], command: Invocation, root: Path) -> bool:
    return any(ruled_commands(rule, command, root, is_deliberate=False) for rule in rules)
