"""Programs that start another: wrappers such as `env`, shells, interpreters and `retro run`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .invocation import (
    OVERRIDE_VARIABLE,
    UNKNOWN_TO_SHELL,
    InvocationKind,
    Scope,
    Word,
    known_words,
    texts_of,
)

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash")
# They read, list, move or check the files that they are given, and run none of them.
FILE_TOOLS = frozenset(
    """: [ awk basename bat black cat cd chmod chown cmp code column cp cut date df diff dirname du
    echo egrep eslint exit false fd fgrep file gh git grep gzip head jq kill less ln ls man md5sum
    mkdir more mv mypy nano nl open pgrep pip pip3 pkill popd prettier printf ps pushd pwd pyright
    pytest read readlink realpath rg rm rmdir ruff sed set sha256sum shellcheck shift sleep sort
    stat tail tar tee test touch tr tree true type uniq unzip vi vim wc which yq zip""".split()  # noqa: SIM905
)
SELDOM_FAILS = ("cd", "pushd", "export", "set", "source", ".", "echo", "mkdir")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*t?")


class Launch(NamedTuple):
    """One thing that a launcher starts: a program's words, or a shell's text."""

    what: Sequence[Word] | str
    scope: Scope
    folders: Sequence[Word] = ()  # entered first, one after another
    is_unread: bool = False  # the text holds whatever is started, and it is not known where


class Launches(NamedTuple):
    kind: InvocationKind
    launches: Sequence[Launch] = ()

    @classmethod
    def of_words(
        cls, words: Sequence[Word], scope: Scope, folders: Sequence[Word] = ()
    ) -> "Launches":
        return cls("wrapper", [Launch(words, scope, folders)]) if words else cls("tool")


class Wrapper(NamedTuple):
    """How to get past a program's own options, to the command that it starts."""

    valued: str = ""  # the options that take a value
    operands: int = 0  # its own, before the command
    folder: str = ""  # the options that name the folder to run in
    elsewhere: str = ""  # the options that choose a folder without naming it
    inert: str = ""  # the options with which it starts nothing


_UV = Wrapper(
    "--with -w --with-editable --with-requirements --python -p --project --package --extra "
    "--group --only-group --no-group --env-file --index --index-url --from --cache-dir",
    folder="--directory",
)
_NPX = Wrapper(
    "-p --package -w --workspace -F --filter",
    folder="-C --dir --prefix --cwd",
    elsewhere="-w --workspace -ws --workspaces -F --filter -r --recursive",
)
_COVERAGE = Wrapper(
    "-r --reporter -o --reports-dir --report-dir -x --exclude -n --include --require --lines"
)
_CONDA = Wrapper("-n --name -p --prefix", folder="--cwd")
_WRAPPERS = {
    **dict.fromkeys(("nohup", "setsid", "builtin", "busybox", "unbuffer", "chronic"), Wrapper()),
    **dict.fromkeys(("bundle exec", "pipenv run", "hatch run", "rye run", "cross-env"), Wrapper()),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm exec", "yarn exec"), _NPX),
    **dict.fromkeys(("pnpm dlx", "yarn dlx", "bun x"), _NPX),
    **dict.fromkeys(("c8", "nyc"), _COVERAGE),
    **dict.fromkeys(
        ("dotenv", "dotenv run", "dotenvx run", "env-cmd"), Wrapper("-e -f -v --file --env-file")
    ),
    **dict.fromkeys(("doppler run", "op run"), Wrapper("-p --project -c --config --env-file")),
    "cross-env-shell": Wrapper(),
    "xvfb-run": Wrapper("-n -s -e -f --server-num --server-args"),
    "env": Wrapper("-u --unset", folder="-C --chdir"),
    "exec": Wrapper("-a"),
    "command": Wrapper(inert="-v -V"),
    "time": Wrapper("-f --format -o --output"),
    "timeout": Wrapper("-s --signal -k --kill-after", operands=1),
    "nice": Wrapper("-n --adjustment"),
    "ionice": Wrapper("-c --class -n --classdata"),
    "taskset": Wrapper(operands=1),
    "flock": Wrapper("-w --timeout -E", operands=1),
    "stdbuf": Wrapper("-i -o -e"),
    "caffeinate": Wrapper("-t -w"),
    "sudo": Wrapper("-u --user -g --group -p -C", folder="-D --chdir"),
    "watch": Wrapper("-n --interval"),
    "xargs": Wrapper("-n -P -I -L -d -a -s -E"),
    "poetry run": Wrapper(folder="-C --directory"),
    "pdm run": Wrapper("-p --project --venv"),
    "pipx run": Wrapper("--spec --python"),
    "coverage run": Wrapper("--source --rcfile --include --omit"),
}
_NODE = Wrapper(
    "-r --require --import --loader --experimental-loader --env-file",
    inert="-e --eval -p --print -c --check",
)
_INTERPRETERS = {
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "deno run"), _NODE),
    "python": Wrapper("-W -X", inert="-c"),
    "ruby": Wrapper("-I -r", inert="-e -c"),
    "perl": Wrapper("-I", inert="-e -E -c -pe -ne"),
    "php": Wrapper("-d", inert="-r -l"),
    "Rscript": Wrapper(inert="-e"),
    "julia": Wrapper("-t", inert="-e"),
    "go run": Wrapper("-tags -ldflags"),
}


class Options(NamedTuple):
    given: list[tuple[str, Word]]  # each option, with its value or else an empty word
    rest: Sequence[Word]

    def values(self, names: str) -> list[Word]:
        return [value for name, value in self.given if name in names.split()]


def split_options(words: Sequence[Word], valued: str) -> Options:
    """The options that stand before the first operand."""
    given: list[tuple[str, Word]] = []
    index = 0
    while index < len(words) and words[index].text.startswith("-"):
        word = words[index]
        index += 1
        if word.text == "--":
            break
        name, sign, value = word.text.partition("=")
        if not sign and name in valued.split() and index < len(words):
            given.append((name, words[index]))
            index += 1
        elif name[:2] in valued.split():
            given.append((name[:2], word._replace(text=word.text[2:])))
        else:
            given.append((name, word._replace(text=value)))
    return Options(given, words[index:])


def all_options(arguments: Sequence[Word], valued: str) -> Options:
    """Split the arguments of a program whose options may also follow its operands."""
    given: list[tuple[str, Word]] = []
    operands: list[Word] = []
    while arguments:
        options = split_options(arguments, valued)
        given += options.given
        operands += options.rest[:1]
        arguments = options.rest[1:]
    return Options(given, operands)


def split_assignments(words: Sequence[Word]) -> tuple[dict[str, Word], Sequence[Word]]:
    """The `NAME=value` words at the start, and the rest."""
    variables: dict[str, Word] = {}
    while words and _ASSIGNMENT.match(words[0].text):
        name, _, value = words[0].text.partition("=")
        variables[name], words = Word(value, words[0].is_known), words[1:]
    return variables, words


def launches_of(words: Sequence[Word], scope: Scope) -> Launches | None:
    """What a wrapper or a shell starts. None for any other program that may run code."""
    name, arguments = posixpath.basename(words[0].text), words[1:]
    if name in FILE_TOOLS:
        return Launches("tool")
    if name in SHELLS:
        return _follow_shell(arguments, scope)
    if name == "uv":  # its options may also stand before `run`
        options = split_options(arguments, f"{_UV.valued} {_UV.folder}")
        before = arguments[: len(arguments) - len(options.rest)]
        arguments = [*options.rest[:1], *before, *options.rest[1:]]
    for count in (2, 1, 0):
        key = " ".join((name, *texts_of(arguments[:count])))
        if key in _WRAPPERS:
            return _follow_wrapper(key, arguments[count:], scope)
        if key in _INTERPRETERS:
            return None
    if name in ("uv", "poetry", "pdm", "conda", "go"):
        return Launches("tool")
    return _follow_other_launcher(name, arguments, scope)


def _follow_wrapper(key: str, arguments: Sequence[Word], scope: Scope) -> Launches:
    wrapper = _WRAPPERS[key]
    options = split_options(arguments, f"{wrapper.valued} {wrapper.folder} -S")
    if options.values(wrapper.inert):
        return Launches("tool")
    variables, command = split_assignments(options.rest[wrapper.operands :])
    scope, folders = scope.with_environment(variables), options.values(wrapper.folder)
    if options.values(wrapper.elsewhere):
        folders = [Word(UNKNOWN_TO_SHELL, is_known=False)]
    if key in ("xargs", "watch"):
        scope = scope.repeating()
    if key == "env" and (split := options.values("-S")):
        return _launch_text([*split, Word(shlex.join(texts_of(command)))], scope, folders)
    if key in ("watch", "cross-env-shell") or (key == "flock" and texts_of(command[:1]) == ["-c"]):
        return _launch_text([word for word in command if word.text != "-c"], scope)
    if key == "xargs" and command:
        command = _with_input(command, texts_of(options.values("-I")))
    elif wrapper is _UV or key == "coverage run":
        if options.values("-m --module"):
            command = [*known_words(("python", "-m")), *command]
        elif command and command[0].text.endswith(".py"):
            command = [Word("python"), *command]
    return Launches.of_words(command, scope, folders)


def _with_input(command: Sequence[Word], marks: list[str]) -> list[Word]:
    """The command, with unknown words where `xargs` or `find` puts in what it reads."""
    if not marks:
        return [*command, Word("$(input)", is_known=False, may_split=True)]
    return [word._replace(is_known=word.is_known and marks[0] not in word.text) for word in command]


def _launch_text(words: Sequence[Word], scope: Scope, folders: Sequence[Word] = ()) -> Launches:
    """An unknown part is still written as an expansion, so the inner shell finds it unknown."""
    text = " ".join(texts_of(words))
    if not all(word.is_known for word in words):
        text = text.replace("{}", UNKNOWN_TO_SHELL)
    return Launches("shell", [Launch(text, scope, folders)])


def _follow_shell(arguments: Sequence[Word], scope: Scope) -> Launches:
    letters = ""
    while arguments and re.match(r"[-+].", arguments[0].text):
        option = arguments[0].text
        own = "" if option.startswith("--") else option[1:]
        letters += own
        arguments = arguments[2:] if own.lower().endswith("o") else arguments[1:]
    if "n" in letters:
        return Launches("tool")
    if "c" in letters:
        return _launch_text(arguments[:1], scope.of_child(list(arguments[1:]) or [Word("sh")]))
    if arguments and "s" not in letters:
        return Launches.of_words([_as_path(arguments[0]), *arguments[1:]], scope)
    return _launch_text([Word(scope.stdin or "")], scope.of_child([Word("sh"), *arguments]))


def _follow_other_launcher(name: str, arguments: Sequence[Word], scope: Scope) -> Launches | None:
    texts = texts_of(arguments)
    if name == "eval":
        return _launch_text(arguments, scope)
    if name in ("source", ".") and arguments:
        return Launches.of_words([_as_path(arguments[0]), *arguments[1:]], scope)
    if name == "script":
        places = [
            index for index, text in enumerate(texts) if re.fullmatch(r"-\w*c|--command", text)
        ]
        if places:
            return _launch_text(arguments[places[0] + 1 : places[0] + 2], scope.of_child())
        return Launches.of_words(split_options(arguments, "").rest[1:], scope)
    if name == "find":
        start = next((index for index, text in enumerate(texts) if text == "-exec"), len(texts))
        command = [word for word in arguments[start + 1 :] if word.text not in (";", "+")]
        return Launches.of_words(_with_input(command, ["{}"]), scope.repeating())
    if name in ("retro", "retrogate"):
        return _follow_retro_run(arguments, scope)
    return None


def _follow_retro_run(arguments: Sequence[Word], scope: Scope) -> Launches:
    own = split_options(arguments, "-C")
    if texts_of(own.rest[:1]) != ["run"]:
        return Launches("tool")
    options = split_options(own.rest[1:], "--field --override")
    variables, command = split_assignments(options.rest)
    for reason in options.values("--override"):
        variables[OVERRIDE_VARIABLE] = reason
    scope = replace(scope, checker="run", fields=scope.fields | fields_in(options))
    return Launches.of_words(command, scope.with_environment(variables), own.values("-C"))


def fields_in(options: Options) -> dict[str, str]:
    pairs = (word.text.partition("=") for word in options.values("--field"))
    return {name.strip(): value for name, _, value in pairs}


class Interpreted(NamedTuple):
    """What an interpreter is given to run."""

    words: Sequence[Word]  # the script and its arguments; none, if it runs no file
    is_module: bool = False  # the first word is a Python module's name
    endings: tuple[str, ...] = ()  # what the interpreter may add to the script's path


def interpreted_by(words: Sequence[Word]) -> Interpreted | None:
    """The script or module that an interpreter is given. None if the program is no interpreter."""
    name = _PYTHON.sub("python", posixpath.basename(words[0].text))
    for count in (1, 0):
        if interpreter := _INTERPRETERS.get(" ".join((name, *texts_of(words[1:][:count])))):
            arguments = words[1 + count :]
            break
    else:
        return None
    if name == "python" and (module := _module_and_arguments(arguments)):
        return Interpreted(module, is_module=True)
    options = split_options(arguments, interpreter.valued)
    if options.values(f"{interpreter.inert} - --test") or not options.rest:
        return Interpreted(())
    endings = ("", ".js", "/index.js") if interpreter is _NODE else ()
    return Interpreted([_as_path(options.rest[0]), *options.rest[1:]], endings=endings)


def _module_and_arguments(arguments: Sequence[Word]) -> Sequence[Word]:
    """What follows Python's own `-m`."""
    for index, word in enumerate(arguments):
        if found := re.fullmatch(r"-[uBOEIPsS]*m(.*)", word.text):
            rest = arguments[index + 1 :]
            return [word._replace(text=found[1]), *rest] if found[1] else rest
        is_value = index > 0 and arguments[index - 1].text in ("-W", "-X")
        if not (word.text.startswith("-") or is_value):
            break
    return []


def _as_path(script: Word) -> Word:
    """An interpreter looks for its script in the folder, not on PATH."""
    if "/" in script.text or not script.is_known:
        return script
    return Word(f"./{script.text}")
