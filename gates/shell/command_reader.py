"""Reading a command down to the programs that it starts."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from .declared_tasks import python_script_launches, task_launches
from .invocation import Invocation, Launch, Launches, Scope, Word, texts_of
from .launchers import fields_in, launches_of, split_assignments, split_options
from .source_files import SourceFiles

_DEEPEST, _MOST_INVOCATIONS = 24, 3000
_SHELL_SHEBANG = re.compile(r"#![^\n]*[/ ](?:ba|da|z|k|a)?sh\b")


class CommandReader:
    def __init__(self, root: Path) -> None:
        self.files = SourceFiles(root)
        self._open: list[tuple[Sequence[Word], Path | None]] = []  # the callers, outermost first
        self._count = 0

    def read_words(self, words: Sequence[Word], scope: Scope) -> Invocation:
        variables, command = split_assignments(words)
        if command:
            words, scope = command, scope.with_environment(variables)
        self._count += 1
        if len(self._open) > _DEEPEST or self._count > _MOST_INVOCATIONS:
            return Invocation.unread(" ".join(texts_of(words)), scope)
        if (words, scope.folder) in self._open:  # it calls itself
            return Invocation(words, scope, "tool")
        self._open.append((words, scope.folder))
        try:
            launches = self._launches(words, scope)
            started = [inner for launch in launches.launches for inner in self._follow(launch)]
        finally:
            self._open.pop()
        if launches.kind == "program":
            scope = _with_shell_init(scope, started)
        return Invocation(words, scope, launches.kind, started)

    def read_text(self, text: str, scope: Scope) -> list[Invocation]:
        from .script_walker import ScriptWalker, TooLong

        try:
            return ScriptWalker(self.read_words).read(text, scope)
        except (TooLong, RecursionError):
            return [Invocation.unread(text, scope)]

    def _follow(self, launch: Launch) -> list[Invocation]:
        if isinstance(launch.what, str):
            if launch.is_unread:
                return [Invocation.unread(launch.what, launch.scope)]
            return self.read_text(launch.what, replace(launch.scope, stdin=None))
        return [self.read_words(launch.what, launch.scope)]

    def _launches(self, words: Sequence[Word], scope: Scope) -> Launches:
        program, arguments = words[0], words[1:]
        if not program.is_known:
            return Launches("program")
        name = posixpath.basename(program.text)
        path = scope.path_of(program) if "/" in program.text else None
        if path and not _is_installed(path) and (text := self.files.text(path)):
            # The project's own, though it may be named like a tool.
            if not _is_shell_script(name, text):
                return Launches("program")
            inner = replace(scope.of_child(list(words)), is_in_file=True)
            return Launches("program", [Launch(text, inner)])
        return (
            task_launches(name, arguments, scope, self.files)
            or (name == "pdm" and python_script_launches(name, arguments, scope, self.files))
            or launches_of(name, arguments, scope, self.files)
            or python_script_launches(name, arguments, scope, self.files)
            or Launches("program")
        )


def _is_installed(program: Path) -> bool:
    """By npm, or into a Python environment."""
    settings = program.parent.parent / "pyvenv.cfg"
    return program.parent.name == ".bin" or os.path.exists(settings)  # noqa: PTH110


def _is_shell_script(name: str, text: str) -> bool:
    if text.startswith("#!"):
        return _SHELL_SHEBANG.match(text) is not None
    return posixpath.splitext(name)[1] in ("", ".sh", ".bash")


def _with_shell_init(scope: Scope, started: Sequence[Invocation]) -> Scope:
    """A script that calls `retro shell-init` checks itself, with the fields that it gives there."""
    for invocation in started:
        texts = texts_of(invocation.words)
        if "shell-init" in texts:
            options = split_options(invocation.words[texts.index("shell-init") + 1 :], "--field")
            fields = scope.fields | fields_in(options)
            return replace(scope, checker=scope.checker or "shell-init", fields=fields)
    return scope
