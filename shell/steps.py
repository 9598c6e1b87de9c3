"""What a command does, as far as its text shows: its steps, and the commands and files it runs."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, islice
from typing import NamedTuple

from tree_sitter import Node

from .command import FILE_TEST, QUOTED, Command, Words, string_content
from .invocation import Scope, known_words, texts_of
from .reader import TASK_RUNNERS
from .script import SUBSHELLS, expand_all, parse, source_of
from .wrappers import FILE_TOOLS, SHELLS, Launch, interpreted_by, launches_of

IDLE = {"echo", "printf", "exit", "true", "false", ":", "set", "cd", "sleep", "export", "dirname"}
_RUNNERS = {*TASK_RUNNERS, "poetry", "uv"} - {"gmake"}  # rows store its steps as plain words
# A pattern that is given to one of these, as in `eslint src/*.js`, names no program that it runs.
_PATTERN_TOOLS = FILE_TOOLS - {"pytest", "ls"}
_SCRIPT = re.compile(r".+\.(?:[cm]?[jt]sx?|py|rb|php|pl|go|jl|r|sh|bash|zsh|bats)", re.IGNORECASE)
_MOST_CALLS = 50  # that are followed inside one
UNKNOWN_FOLDER = "$"
STARTING_FOLDER = "$GITHUB_WORKSPACE"  # in which each step of a CI job begins


class Step(NamedTuple):
    """One of the pieces between `&&`, `||`, `;` and line ends."""

    text: str
    calls: tuple[Words, ...]  # the simple commands in it
    words: Words  # every word, without its quotes and without where output goes
    acts: bool  # it writes a file or tests a condition, whatever it calls
    # Where each call runs, or the step itself if it has none: its line, then each subshell.
    shells: tuple[tuple[int, ...], ...] = ((0,),)


class Call(NamedTuple):
    """A simple command, with the folder in which it starts."""

    folder: str
    words: Words  # none, for a step that calls nothing
    step: Step

    @property
    def is_idle(self) -> bool:
        return bool(self.words) and self.words[0] in IDLE

    @property
    def opens_step(self) -> bool:
        """Whether it is its step's first call. A later one may depend on a condition."""
        return self.words in self.step.calls[:1]


@lru_cache(maxsize=1024)
def steps_of(body: str) -> tuple[Step, ...]:
    text = re.sub(r"(?m)^[ \t]*[@+-]*[ \t]*(?=[^\s-])|^[ \t]+", _strip_recipe_marks, body)
    text = text.replace("$(MAKE)", "make").replace("$$", "$")
    line_of_row = list(accumulate((not row.endswith("\\") for row in text.split("\n")), initial=0))
    try:
        return tuple(_step(node, line_of_row) for node in _statements(_parts(parse(text))))
    except RecursionError:
        return (Step(body, (), tuple(body.split()), acts=True),)


def _strip_recipe_marks(start: re.Match[str]) -> str:
    """Make and just mark a line with @, - or +. On a continued line, a dash begins a flag."""
    is_continued = start.string.endswith("\\\n", 0, start.start())
    return start[0] if is_continued else ""


# A step's normal form. Rows store digests of its words, so none of this may change what it gives.

_GROUPS = ("program", "list", "compound_statement", "do_group", "subshell", "declaration_command")
_STRINGS = (
    *("word", "string", "raw_string", "ansi_c_string"),
    *("heredoc_body", "extglob_pattern", "regex"),
)
_PLAIN_PIECES = ("string_content", "heredoc_content")
_PUNCTUATION = {*"()[]{},;:.$`\n\0", "${", "$(", "do", "then", "function", "export"}
# These mean more than their part, even when they have only one.
_NEVER_REDUCED = (
    *_GROUPS,
    *("command", "array", "variable_assignment", "test_command", "file_redirect"),
    *("else_clause", "case_item", "case_statement", "number"),
)


def _parts(node: Node) -> list[Node]:
    """The node's children, without comments, operators and redirects that touch no file."""
    parts = [part for part in _parts_and_operators(node) if not _is_operator(part)]
    if node.type == "declaration_command":
        return [part for part in parts if part.type == "variable_assignment"]
    return parts


def _parts_and_operators(node: Node) -> list[Node]:
    children = (child for child in node.children if child.type != "comment")
    return [_unwrap_node(child) for child in children if not _is_punctuation(child)]


def _unwrap_node(node: Node) -> Node:
    """A node that only wraps another is that other: `"$NAME"` is the word NAME."""
    if node.type in _NEVER_REDUCED or _is_plain_string(node):
        return node
    has_no_operators = node.type in (*_STRINGS, "redirected_statement")
    inner = _parts(node) if has_no_operators else _parts_and_operators(node)
    return inner[0] if len(inner) == 1 else node


def _is_punctuation(node: Node) -> bool:
    return not node.is_named and (node.type in _PUNCTUATION or node.is_missing)


def _is_operator(node: Node) -> bool:
    if node.type == "file_redirect":
        return re.search(r"/dev/|[<>]&", source_of(node)) is not None
    if node.type == "test_operator":
        return not FILE_TEST.fullmatch(source_of(node))
    return not node.is_named


def _is_plain_string(node: Node) -> bool:
    pieces = node.named_children
    return node.type in _STRINGS and all(piece.type in _PLAIN_PIECES for piece in pieces)


def _statements(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.type in _GROUPS:
            yield from _statements(_parts(node))
        else:
            yield node


def _step(node: Node, line_of_row: Sequence[int]) -> Step:
    inside = list(_walk(node))
    calls = {inner: call for inner in inside if inner.type == "command" and (call := _call(inner))}
    acts = node.is_error or any(inner.type in ("test_command", "file_redirect") for inner in inside)
    shells = ((line_of_row[at.start_point.row], *_subshells_around(at)) for at in calls or [node])
    text = " ".join(source_of(node).split())
    return Step(text, tuple(calls.values()), tuple(_words(node)), acts, tuple(shells))


def _subshells_around(node: Node) -> list[int]:
    """The position of each subshell that holds the node, outermost first."""
    starts: list[int] = []
    while outer := node.parent:
        if outer.type in SUBSHELLS:
            starts.insert(0, outer.start_byte)
        node = outer
    return starts


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for part in _parts(node):
        yield from _walk(part)


def _call(command: Node) -> Words:
    nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    call = tuple(texts_of(expand_all(nodes, Scope(None))))
    only_ends = re.fullmatch(r"(?:exit|return)(?: 0)?", " ".join(call))
    return () if only_ends else call


def _words(node: Node) -> Iterator[str]:
    """An input adds the word `file`, and a loop over a pattern the word `glob`."""
    source, parts = source_of(node), _parts(node)
    if node.type in _PLAIN_PIECES:
        yield string_content(source) or _unquoted(source)
    elif _is_plain_string(node):
        quoted = QUOTED.fullmatch(source)
        inner = quoted[2] if quoted else source.removeprefix(":")
        yield string_content(inner) or _unquoted(source)
    elif not node.child_count:
        yield source
    elif node.type in ("concatenation", "number") or _is_hollow(node):
        yield _unquoted(source)
    elif node.type == "file_redirect":
        if not source.lstrip("012&").startswith(">"):
            yield from (word for part in parts for word in _words(part))
            yield "file"
    else:
        for index, part in enumerate(parts):
            if index == 1 and node.type == "for_statement" and any(map(_is_glob, parts[1:-1])):
                yield "glob"
            yield from _words(part)


def _is_hollow(node: Node) -> bool:
    """Whether nothing stands in it but punctuation, or names that it only declares."""
    if node.type in (*_STRINGS, "declaration_command"):
        return not _parts(node)
    return not _parts_and_operators(node)


def _is_glob(node: Node) -> bool:
    is_one_word = _is_plain_string(node) or not node.child_count
    return is_one_word and re.search(r"[*?]", source_of(node)) is not None


def _unquoted(source: str) -> str:
    return re.sub("[\"']", "", source)


# The commands and files that a command runs.


def calls_in(command: Command, start: str = "") -> Iterator[Call]:
    """Walk the command's steps and follow each `cd`, for as long as its shell lasts.

    That is one line of a Make or just recipe, one step of a GitHub Actions or CircleCI job, or a
    subshell up to its closing bracket.
    """
    folders: dict[tuple[int, ...], str] = {(): start}
    for step in steps_of(command.body):
        for words, place in zip(step.calls or [()], step.shells, strict=True):
            shell = place if command.has_shell_per_line else place[1:]
            inside_out = (shell[:depth] for depth in range(len(shell), -1, -1))
            folder = next(folders[outer] for outer in inside_out if outer in folders)
            yield Call(folder, words, step)
            if words == ("cd", STARTING_FOLDER):
                folders[shell] = start
            elif words and words[0] in ("cd", "pushd", "popd"):
                folders[shell] = _enter(folder, words[-1] if len(words) > 1 else "-")


def _enter(folder: str, target: str) -> str:
    if "$" in target or target == "-":
        return UNKNOWN_FOLDER
    return posixpath.normpath(posixpath.join(folder, target))


def called_by(call: Words, commands: Collection[str]) -> list[str]:
    """The project's commands that the call starts through a runner such as npm or make."""
    runner = next((index for index, word in enumerate(call) if word in _RUNNERS), None)
    if runner is None or call[0] in IDLE:
        return []
    return [name for word in call[runner + 1 :] for name in _names_matching(word, commands)]


def only_calls(call: Words, commands: Collection[str]) -> bool:
    """Whether the call does nothing but start commands of the project."""
    rest = (word for word in call[1:] if word not in ("run", "run-script", "-s", "--silent"))
    is_runner = call[0] in _RUNNERS and len(call) > 1
    return is_runner and all(_names_matching(word, commands) for word in rest)


def reached_from(command: Command, commands: Mapping[str, Command]) -> list[Command]:
    """The command, and every command of the project that it runs in turn."""
    reached = [command]
    for current in reached:
        calls = (call for step in steps_of(current.body) for call in step.calls)
        named = [*current.needs, *(name for call in calls for name in called_by(call, commands))]
        known = (commands[name] for name in dict.fromkeys(named) if name in commands)
        reached += [other for other in known if other not in reached]
    return reached


def _launch_behind(call: Words) -> Launch | None:
    """What the call starts, if it is a wrapper or a shell and its words leave no doubt."""
    launches = launches_of(known_words(call), Scope(None))
    if call[0] in (".", "source", "find", "xargs") or not (launches and launches.launches):
        return None
    launch = launches.launches[0]
    if not isinstance(launch.what, str):
        first, before = launch.what[0].text, call[-len(launch.what) - 1 :][0]
        if re.fullmatch(r"--?\w[\w-]*", before) and "/" in first and not _SCRIPT.fullmatch(first):
            return None  # the path may be the value of an option that is not known here
    return launch


def unwrapped(call: Words) -> Words:
    """The call without its wrappers, such as `timeout 60` or `uv run`."""
    for _ in range(_MOST_CALLS):
        launch = _launch_behind(call)
        if call[0] in SHELLS or launch is None or isinstance(launch.what, str):
            break
        call = tuple(texts_of(launch.what))
    return call


def programs_started_by(call: Words, folder: str = "") -> Iterator[tuple[str, str]]:
    """The folder and name of each file that the call runs, also behind a wrapper or `sh -c`."""
    waiting = [(folder, call)]
    for folder, call in islice(waiting, _MOST_CALLS):
        if (launch := _launch_behind(call)) is None:
            if program := _program_of(call):
                yield folder, program
            continue
        folder = reduce(_enter, texts_of(launch.folders), folder)
        if not isinstance(launch.what, str):
            waiting.append((folder, tuple(texts_of(launch.what))))
            continue
        inner_calls = calls_in(Command("", "", "", launch.what), folder)
        waiting += ((inner.folder, inner.words) for inner in inner_calls if inner.opens_step)


def program_started_by(call: Words) -> str | None:
    """The file that the call runs, spelt as in the call, if it runs exactly one."""
    match list(programs_started_by(call)):
        case [("", program)]:
            written = (program, program.removeprefix("./"))
            return next(filter(call.__contains__, written), program)
        case _:
            return None


def _program_of(call: Words) -> str | None:
    if call[0] in ("pnpm", "yarn") and call[1:2] in (("node",), ("tsx",), ("ts-node",)):
        call = call[1:]
    if call[0] in ("bun", "deno", "bats"):  # each takes a script as node does
        call = ("node", *(word for word in call[1:] if word != "run"))
    interpreted = interpreted_by(known_words(word for word in call if word != "--test"))
    if interpreted is None:
        is_path = "/" in call[0] and not call[0].startswith("@")  # `npx @scope/package`
        return call[0] if is_path else None
    script = "".join(texts_of(interpreted.words[:1]))
    is_file = _SCRIPT.fullmatch(script) and not interpreted.is_module
    return script if is_file else None


def named_programs(command: Command) -> Iterator[str]:
    """The paths, or patterns, by which the command may name a program of the project."""
    yield from command.needs
    working = ((call.folder, call.step) for call in calls_in(command) if not call.is_idle)
    for folder, step in dict.fromkeys(working):
        words = [word.rpartition("=")[2] for word in step.words]
        if step.calls and all(unwrapped(call)[0] in _PATTERN_TOOLS for call in step.calls):
            words = [word for word in words if "*" not in word]
        for before, word in zip(("", *words), words, strict=False):
            if word and word[0] != "-":
                for path in _spellings(before, word):
                    yield posixpath.normpath(posixpath.join(folder.strip(UNKNOWN_FOLDER), path))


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
    matches = (path for word in named for path in _names_matching(word, among))
    return list(dict.fromkeys(matches))


def _names_matching(word: str, names: Collection[str]) -> list[str]:
    if "*" in word:
        return fnmatch.filter(names, word.replace("**/", "*"))
    return [word] if word in names else []
