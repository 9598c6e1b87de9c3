"""What a Make target, a package script or a just recipe runs."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from ...mechanisms.command_sources import justfile, makefile, manifests
from ...mechanisms.command_sources.command import Command
from ...mechanisms.command_sources.source import Parser, read_source
from .invocation import UNKNOWN_TO_SHELL, Launch, Launches, Scope, Word, texts_of
from .launchers import Options, split_assignments, split_options
from .make_variables import MakeVariables
from .source_files import FolderFiles, SourceFiles

_NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_GROUPS = ("run-s", "run-p", "npm-run-all")
TASK_RUNNERS = ("make", "gmake", "just", "pdm", *_NODE_MANAGERS, *_SCRIPT_GROUPS)

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_MAKE_VALUED = "-C --directory -f --file --makefile -I -o -W"
_PACKAGE_FOLDERS = "--prefix -C --dir --cwd -w --workspace"
_RECIPE_MARKS = re.compile(r"^\s*[@+-]*")
_JUST_VARIABLE = re.compile(
    r"""^(?:export\s+)?([\w-]+)\s*:=\s*(["'])([^"']*)\2\s*$""", re.MULTILINE
)
_JUST_PARAMETER = re.compile(r"""([+*]?)\$?([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")


def task_launches(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    """None, if the words start no declared command."""
    if name in ("make", "gmake"):
        return Launches("task", list(_of_make(arguments, scope, files)))
    if name == "just":
        return Launches("task", list(_of_just(arguments, scope, files)))
    if name in _NODE_MANAGERS:
        return _of_node_manager(name, arguments, scope, files)
    if name in _SCRIPT_GROUPS:
        scripts, scope = _scripts_of("package.json", manifests.parse_package, scope, files)
        names = [found for word in arguments for found in fnmatch.filter(scripts, word.text)]
        return Launches("task", [Launch(scripts[found].body, scope) for found in names])
    return None


def python_script_launches(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    """Of a script in pyproject.toml: an entry point, or one of PDM's commands."""
    is_pdm = name == "pdm" and len(arguments) > 1 and arguments[0].text == "run"
    if is_pdm:
        name, arguments = arguments[1].text, arguments[2:]
    scripts, inner = _scripts_of("pyproject.toml", manifests.parse_pyproject, scope, files)
    if name not in scripts:
        return None
    if entry_point := re.fullmatch(r"([\w.]+):[\w.]+", scripts[name].body):
        program = files.module_file(entry_point[1], inner)
        return program and Launches("task", [Launch([program, *arguments], scope)])
    return Launches("task", [_with_arguments(scripts[name], arguments, inner)]) if is_pdm else None


def python_script_names(files: SourceFiles) -> list[str]:
    return list(_scripts_of("pyproject.toml", manifests.parse_pyproject, Scope(None), files)[0])


def _commands(folder: FolderFiles, names: Sequence[str], parse: Parser) -> dict[str, Command]:
    """What the first file of these names defines."""
    commands: dict[str, Command] = {}
    present = [name for name in names if folder.has(name)]
    if not present:
        return commands
    for found in read_source(folder, present[0], parse):
        if isinstance(found, Command):
            commands.setdefault(found.name, found)
    return commands


def _scripts_of(
    manifest: str, parse: Parser, scope: Scope, files: SourceFiles
) -> tuple[dict[str, Command], Scope]:
    """The nearest manifest's scripts, and the scope in which they run."""
    if (path := files.nearest(scope.folder, manifest)) is None:
        return {}, scope
    scripts = _commands(FolderFiles(files, path.parent), [manifest], parse)
    return scripts, replace(scope.of_child([Word("sh")]), folder=path.parent)


def _with_arguments(script: Command, arguments: Sequence[Word], scope: Scope) -> Launch:
    return Launch(f'{script.body} "$@"', replace(scope, arguments=[Word("sh"), *arguments]))


def _all_options(arguments: Sequence[Word], valued: str) -> Options:
    """For a program whose options may stand anywhere."""
    given: list[tuple[str, Word]] = []
    operands: list[Word] = []
    while arguments:
        options = split_options(arguments, valued)
        given += options.given
        operands += options.rest[:1]
        arguments = options.rest[1:]
    return Options(given, operands)


def _of_node_manager(
    name: str, arguments: Sequence[Word], scope: Scope, files: SourceFiles
) -> Launches | None:
    if name == "npm":  # it keeps every option before `--` for itself
        end = [*texts_of(arguments), "--"].index("--")
        options = _all_options(arguments[:end], _PACKAGE_FOLDERS)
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
    scripts, inner = _scripts_of("package.json", manifests.parse_package, scope, files)
    if words and not words[0].is_known:
        bodies = "\n".join(script.body for script in scripts.values())
        return Launches("task", [_unread(bodies, inner)])
    if not words or (script := scripts.get(words[0].text)) is None:
        is_file = name == "bun" and words and files.is_file(scope.path_of(words[0]))
        return Launches.of_words([Word("node"), *words], scope) if is_file else Launches("tool")
    around = [Launch(scripts[hook].body, inner) for hook in script.needs]
    return Launches("task", [*around, _with_arguments(script, words[1:], inner)])


def _unread(text: str, scope: Scope) -> Launch:
    return Launch(text, scope, is_unread=True)


def _with_needs(names: Iterable[str], commands: Mapping[str, Command]) -> list[Command]:
    reached = [name for name in dict.fromkeys(names) if name in commands]
    for name in reached:
        reached += [need for need in commands[name].needs if need in commands.keys() - reached]
    return [commands[name] for name in reached]


def _of_make(arguments: Sequence[Word], scope: Scope, files: SourceFiles) -> Iterator[Launch]:
    options = _all_options(arguments, _MAKE_VALUED)
    if options.values("-n --dry-run --just-print -q --question -v --version -h --help"):
        return
    for word in options.values("-C --directory"):
        scope = scope.moved_to(word)
    folder = FolderFiles(files, scope.folder or files.root)
    named = [posixpath.normpath(word.text) for word in options.values("-f --file --makefile")]
    named = [name for name in named if not name.startswith(("/", ".."))]
    targets = _commands(folder, named or _MAKEFILES, makefile.parse)
    given = split_assignments([word for word in options.rest if "=" in word.text])[0]
    scope = replace(scope.of_child(), folder=folder.root)
    variables = MakeVariables("\n".join(folder.texts), given, scope)
    goals = [word.text for word in options.rest if not re.search(r"=|^\d+$", word.text)]
    goals = goals or variables.value(".DEFAULT_GOAL").split() or list(targets)[:1]
    if not goals or any(goal not in targets for goal in goals):  # a pattern may make it
        yield _unread("\n".join(folder.texts), scope)
    scope = scope.with_environment(variables.exported())
    for target in _with_needs(goals, targets):
        recipe = [variables.expand(line, target) for line in _recipe_of(target)]
        recipe = [_RECIPE_MARKS.sub("", line) for line in recipe]
        if ".ONESHELL" in variables.text:
            recipe = ["\n".join(recipe)]
        yield from (Launch(line, scope) for line in recipe)


def _recipe_of(target: Command) -> Iterator[str]:
    for line in target.definition.split("\n"):
        if line.startswith("\t"):
            yield line
        elif ";" in line:
            yield line.partition(";")[2]


def _of_just(arguments: Sequence[Word], scope: Scope, files: SourceFiles) -> Iterator[Launch]:
    options = split_options(arguments, "-f --justfile -d --working-directory")
    if options.values("-n --dry-run -l --list -s --show --summary"):
        return
    named: list[Path | None] = [scope.path_of(word) for word in options.values("-f --justfile")]
    if (path := next(iter(named), None) or files.nearest(scope.folder, *_JUSTFILES)) is None:
        return
    folder = FolderFiles(files, path.parent)
    recipes = _commands(folder, [path.name], justfile.parse)
    scope = replace(scope.of_child(), folder=path.parent)
    text = "\n".join(folder.texts)
    given, rest = split_assignments(options.rest)
    values = {found[1]: found[3] for found in _JUST_VARIABLE.finditer(text)}
    values |= {name: word.text for name, word in given.items()}
    waiting = texts_of(rest) or list(recipes)[:1]
    while waiting:
        if not (reached := _with_needs([waiting.pop(0)], recipes)):
            yield _unread(text, scope)
            return
        is_alias = reached[0].definition.startswith("alias ") and len(reached) > 1
        called = reached[1] if is_alias else reached[0]
        for recipe in reached:
            own = _take_parameters(recipe, waiting) if recipe is called else {}
            yield from (Launch(line, scope) for line in _just_lines(recipe, values | own))


def _take_parameters(recipe: Command, waiting: list[str]) -> dict[str, str]:
    """A recipe takes as many of the words after its name as it has parameters."""
    heading = re.match(r"""@?[\w-]+((?:"[^"]*"|'[^']*'|[^:])*)""", recipe.definition)
    values: dict[str, str] = {}
    for many, name, default in _JUST_PARAMETER.findall(heading[1] if heading else ""):
        count = len(waiting) if many else 1
        if taken := waiting[:count]:
            values[name] = " ".join(taken)
        elif not default or default[0] in "\"'":
            values[name] = "".join(shlex.split(default))
        del waiting[:count]
    return values


def _just_lines(recipe: Command, values: dict[str, str]) -> list[str]:
    body = re.sub(
        r"\{\{\s*(.*?)\s*\}\}", lambda name: values.get(name[1], UNKNOWN_TO_SHELL), recipe.body
    )
    if body.lstrip().startswith("#!"):
        return [body] if re.match(r"\s*#!.*sh\b", body) else []
    return [_RECIPE_MARKS.sub("", line) for line in body.replace("\\\n", " ").split("\n")]
