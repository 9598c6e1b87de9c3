"""Reading a command down to the programs that it starts: through wrappers, scripts and tasks.

Nothing is run. A computed program or folder, a Make pattern rule and an unknown launcher stay
unknown. Text that is piped into a shell is not followed.
"""

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from ..host.project_files import WorkTree
from . import justfile, makefile
from .command import Command
from .declared import Parser, by_name, parse_package, parse_pyproject, read_source
from .invocation import Invocation, Scope, Word, texts_of
from .script import ScriptWalker, TooLong
from .wrappers import (
    Launch,
    Launches,
    all_options,
    fields_in,
    interpreted_by,
    launches_of,
    split_assignments,
    split_options,
)

_NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_GROUPS = ("run-s", "run-p", "npm-run-all")
TASK_RUNNERS = ("make", "gmake", "just", "pdm", *_NODE_MANAGERS, *_SCRIPT_GROUPS)

_MAKE_VALUED = "-C --directory -f --file --makefile -I -o -W"
_PACKAGE_FOLDERS = "--prefix -C --dir --cwd -w --workspace"
_DEEPEST, _MOST_INVOCATIONS = 24, 3000
_SHELL_SHEBANG = re.compile(r"#![^\n]*[/ ](?:ba|da|z|k|a)?sh\b")
_LARGEST_FILE_BYTES = 1_000_000


class SourceFiles:
    """Remembers each path that it was asked about, since a verdict holds while those stay."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.consulted: set[Path] = set()

    def is_file(self, path: Path | None) -> bool:
        if path is None:
            return False
        self.consulted.add(path)
        return os.path.isfile(path)  # noqa: PTH113 - false for a name too long

    def text(self, path: Path | None) -> str:
        """The content of a text file in the project. It is empty for any other path."""
        if path is None or not path.is_relative_to(self.root) or not self.is_file(path):
            return ""
        try:
            with path.open("rb") as file:
                data = file.read(_LARGEST_FILE_BYTES)
        except OSError:
            return ""
        if b"\0" in data:
            return ""
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def folders_up_from(self, folder: Path | None) -> Iterator[Path]:
        """The folder and its parents within the project. An unknown one is taken for the root."""
        start = folder or self.root
        return (above for above in (start, *start.parents) if above.is_relative_to(self.root))

    def nearest(self, folder: Path | None, *names: str) -> Path | None:
        paths = (above / name for above in self.folders_up_from(folder) for name in names)
        return next(filter(self.is_file, paths), None)

    def module_file(self, module: str, scope: Scope) -> Word | None:
        """The file behind a Python module of the project."""
        stem = module.replace(".", "/")
        for top in (scope.folder or self.root, self.root, self.root / "src"):
            for ending in (".py", "/__main__.py", "/__init__.py"):
                if self.is_file(path := top / f"{stem}{ending}"):
                    return Word(str(path))
        return None


class _FolderFiles(WorkTree):
    """A folder as the readers of Makefiles and justfiles see it."""

    def __init__(self, files: SourceFiles, folder: Path) -> None:
        super().__init__(folder)
        self._files = files
        self.texts: list[str] = []  # of all that was read

    def has(self, path: str) -> bool:
        return self._files.is_file(self.root / path)

    def read(self, path: str) -> bytes | None:
        self.texts.append(self._files.text(self.root / path))
        return self.texts[-1].encode()

    def glob(self, pattern: str) -> list[str]:
        self._files.consulted.add((self.root / pattern).parent)
        return super().glob(pattern)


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
        try:
            return ScriptWalker(self.read_words).read(text, scope)
        except (TooLong, RecursionError):
            return [Invocation.unread(text, scope)]

    def _follow(self, launch: Launch) -> list[Invocation]:
        scope = reduce(Scope.moved_to, launch.folders, launch.scope)
        if not isinstance(launch.what, str):
            return [self.read_words(launch.what, scope)]
        if launch.is_unread:
            return [Invocation.unread(launch.what, scope)]
        return self.read_text(launch.what, replace(scope, stdin=None))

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
            _follow_task_runner(name, arguments, scope, self.files)
            or (name == "pdm" and _follow_python_script(name, arguments, scope, self.files))
            or launches_of(words, scope)
            or _follow_interpreter(words, scope, self.files)
            or _follow_python_script(name, arguments, scope, self.files)
            or Launches("program")
        )


def _is_installed(program: Path) -> bool:
    """Whether npm installed the program, or it lies in a Python environment."""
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


def _follow_interpreter(words: Sequence[Word], scope: Scope, files: SourceFiles) -> Launches | None:
    if (interpreted := interpreted_by(words)) is None:
        return None
    if not interpreted.words:
        return Launches("tool")
    script, *arguments = interpreted.words
    if interpreted.is_module:
        script = files.module_file(script.text, scope) or script
    spellings = [script._replace(text=script.text + ending) for ending in interpreted.endings]
    script = next((word for word in spellings if files.is_file(scope.path_of(word))), script)
    return Launches.of_words([script, *arguments], scope)


# The commands that a project declares, as each task runner starts them.


def _follow_task_runner(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    """What make, just, npm or the like starts. None if it starts no declared command."""
    if name in ("make", "gmake"):
        return Launches("task", list(_follow_make(arguments, scope, files)))
    if name == "just":
        return Launches("task", list(_follow_just(arguments, scope, files)))
    if name in _NODE_MANAGERS:
        return _follow_node_manager(name, arguments, scope, files)
    if name in _SCRIPT_GROUPS:
        scripts, scope = _scripts_of("package.json", parse_package, scope, files)
        names = [found for word in arguments for found in fnmatch.filter(scripts, word.text)]
        return Launches("task", [Launch(scripts[found].body, scope) for found in names])
    return None


def _follow_python_script(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    """What a script of pyproject.toml starts: an entry point, or one of PDM's commands."""
    is_pdm = name == "pdm" and len(arguments) > 1 and arguments[0].text == "run"
    if is_pdm:
        name, arguments = arguments[1].text, arguments[2:]
    scripts, inner = _scripts_of("pyproject.toml", parse_pyproject, scope, files)
    if name not in scripts:
        return None
    if entry_point := re.fullmatch(r"([\w.]+):[\w.]+", scripts[name].body):
        program = files.module_file(entry_point[1], inner)
        return program and Launches("task", [Launch([program, *arguments], scope)])
    if not is_pdm:
        return None
    return Launches("task", [_with_arguments(scripts[name], arguments, inner)])


def python_script_names(files: SourceFiles) -> list[str]:
    return list(_scripts_of("pyproject.toml", parse_pyproject, Scope(None), files)[0])


def _scripts_of(
    manifest: str, parse: Parser, scope: Scope, files: SourceFiles
) -> tuple[dict[str, Command], Scope]:
    """The nearest manifest's scripts, and the scope in which they run."""
    if (path := files.nearest(scope.folder, manifest)) is None:
        return {}, scope
    scripts = by_name(read_source(_FolderFiles(files, path.parent), manifest, parse))
    return scripts, replace(scope.of_child([Word("sh")]), folder=path.parent)


def _with_arguments(script: Command, arguments: Sequence[Word], scope: Scope) -> Launch:
    return Launch(f'{script.body} "$@"', replace(scope, arguments=[Word("sh"), *arguments]))


def _follow_node_manager(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    if name == "npm":  # it keeps every option before `--` for itself
        end = [*texts_of(arguments), "--"].index("--")
        options = all_options(arguments[:end], _PACKAGE_FOLDERS)
        words = [*options.rest, *arguments[end + 1 :]]
    else:
        options = split_options(arguments, _PACKAGE_FOLDERS)
        words = [word for word in options.rest if word.text != "--"]
    for folder in options.values(_PACKAGE_FOLDERS):
        scope = scope.moved_to(folder)
    verb = words[0].text if words else ""
    if verb == "exec":
        return None
    if verb in ("run", "run-script"):
        words = split_options(words[1:], "").rest
    elif name == "npm" and verb not in ("test", "start", "stop", "restart"):
        return Launches("tool")
    scripts, inner = _scripts_of("package.json", parse_package, scope, files)
    if words and not words[0].is_known:
        bodies = "\n".join(script.body for script in scripts.values())
        return Launches("task", [Launch(bodies, inner, is_unread=True)])
    if not words or (script := scripts.get(words[0].text)) is None:
        if name == "bun" and words and files.is_file(scope.path_of(words[0])):
            return Launches.of_words([Word("node"), *words], scope)
        return Launches("tool")
    around = [Launch(scripts[hook].body, inner) for hook in script.needs]
    return Launches("task", [*around, _with_arguments(script, words[1:], inner)])


def _with_needs(names: Iterable[str], commands: Mapping[str, Command]) -> list[Command]:
    reached = [name for name in dict.fromkeys(names) if name in commands]
    for name in reached:
        reached += [need for need in commands[name].needs if need in commands.keys() - reached]
    return [commands[name] for name in reached]


def _follow_make(arguments: Sequence[Word], scope: Scope, files: SourceFiles) -> Iterator[Launch]:
    options = all_options(arguments, _MAKE_VALUED)
    if options.values("-n --dry-run --just-print -q --question -v --version -h --help"):
        return
    for word in options.values("-C --directory"):
        scope = scope.moved_to(word)
    folder = _FolderFiles(files, scope.folder or files.root)
    named = [posixpath.normpath(word.text) for word in options.values("-f --file --makefile")]
    named = [name for name in named if not name.startswith(("/", ".."))]
    first_file = next(filter(folder.has, named or makefile.NAMES), None)
    declared = list(read_source(folder, first_file, makefile.parse)) if first_file else []
    targets, text = by_name(declared), "\n".join(folder.texts)
    assignments = [found for found in declared if isinstance(found, makefile.Assignment)]
    given = split_assignments([word for word in options.rest if "=" in word.text])[0]
    scope = replace(scope.of_child(), folder=folder.root)
    variables = makefile.Variables(assignments, given, scope)
    goals = [word.text for word in options.rest if not re.search(r"=|^\d+$", word.text)]
    goals = goals or variables.value(".DEFAULT_GOAL").split() or list(targets)[:1]
    if not goals or any(goal not in targets for goal in goals):  # a pattern may make it
        yield Launch(text, scope, is_unread=True)
    scope = scope.with_environment(variables.exported())
    for target in _with_needs(goals, targets):
        recipe = list(variables.shell_texts(target))
        if ".ONESHELL" in text:
            recipe = ["\n".join(recipe)]
        yield from (Launch(line, scope) for line in recipe)


def _follow_just(arguments: Sequence[Word], scope: Scope, files: SourceFiles) -> Iterator[Launch]:
    options = split_options(arguments, "-f --justfile -d --working-directory")
    if options.values("-n --dry-run -l --list -s --show --summary"):
        return
    named: list[Path | None] = [scope.path_of(word) for word in options.values("-f --justfile")]
    if (path := next(iter(named), None) or files.nearest(scope.folder, *justfile.NAMES)) is None:
        return
    folder = _FolderFiles(files, path.parent)
    recipes = by_name(read_source(folder, path.name, justfile.parse))
    scope = replace(scope.of_child(), folder=path.parent)
    text = "\n".join(folder.texts)
    given, rest = split_assignments(options.rest)
    values = justfile.variables_in(text) | {name: word.text for name, word in given.items()}
    waiting = texts_of(rest) or list(recipes)[:1]
    while waiting:
        if not (reached := _with_needs([waiting.pop(0)], recipes)):
            yield Launch(text, scope, is_unread=True)
            return
        is_alias = reached[0].definition.startswith("alias ") and len(reached) > 1
        called = reached[1] if is_alias else reached[0]
        for recipe in reached:
            own = justfile.take_parameters(recipe, waiting) if recipe is called else {}
            yield from (Launch(line, scope) for line in justfile.shell_texts(recipe, values | own))
