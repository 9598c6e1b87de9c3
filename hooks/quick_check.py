"""Reading an agent's tool call, and letting an ordinary one through without loading any library.

The full check leaves a watch list: the words without which no rule or guard can concern a command.
It also leaves a note of each command that it found nothing to say about. Either holds only while
the files that it was made from stay as they are. In any doubt, the full check decides.
"""

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH109, PTH112, PTH118, PTH120

import json
import os
import re

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH110, PTH116, PTH123


WORKSPACE_FOLDER = ".retro"
SHELL_TOOLS = ("Bash", "run_shell_command", "shell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
PATCH_TOOL = "apply_patch"

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


FileStates = dict[str, list[int] | None]

CACHE_FOLDER = f"{WORKSPACE_FOLDER}/local/cache/agent-hook"
WATCH_LIST = f"{CACHE_FOLDER}/watch.json"
OPEN_RUNS = f"{WORKSPACE_FOLDER}/local/hook-runs.json"

_SIMPLE_COMMAND = r"""(?s)(?:[^;&|\n'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)++"""
_HIDES_A_COMMAND = r"\$[(']|`|[<>]\(|<<|#.*\n"


class ToolCall:
    def __init__(self, agent: str, folder: str, command: str, edited: list[str]) -> None:
        self.agent, self.folder, self.command = agent, folder, command
        self.edited = [os.path.realpath(os.path.join(folder, path)) for path in edited]
        self.root = _root_for(folder)  # None: there is no workspace


def read_event(data: bytes | str) -> ToolCall:
    """Raises ValueError if it is no event. Any other tool gives an empty call."""
    event = _fields(json.loads(data))
    tool, given = _text(event, "tool_name"), _fields(event.get("tool_input"))
    if not tool:
        raise ValueError("it has no tool_name")
    inner = _text(given, "dir_path", "workdir")
    folder = os.path.realpath(os.path.join(_text(event, "cwd") or os.getcwd(), inner))
    command, edited = "", list[str]()
    if tool in SHELL_TOOLS:
        command = _command_in(given)
    elif tool == PATCH_TOOL:
        edited = patched_files(_text(given, "command"))
    elif tool in EDIT_TOOLS:
        edited = [_text(given, "file_path", "notebook_path")]
    return ToolCall(_agent_of(event), folder, command, edited)


def patched_files(patch: str) -> list[str]:
    return re.findall(_PATCHED_FILE, patch)


def _agent_of(event: dict[str, object]) -> str:
    if event.get("hook_event_name") == "BeforeTool":
        return "gemini"
    return "codex" if "turn_id" in event else "claude"


def _command_in(given: dict[str, object]) -> str:
    match given.get("command"):
        case [*words]:  # pyright: ignore[reportUnknownVariableType]
            import shlex

            return shlex.join(map(str, words))  # pyright: ignore[reportUnknownArgumentType]
        case _:
            return _text(given, "command")


def _fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}  # pyright: ignore[reportUnknownVariableType]


def _text(fields: dict[str, object], *names: str) -> str:
    values = (fields.get(name) for name in names)
    return next((value for value in values if isinstance(value, str)), "")


def _root_for(folder: str) -> str | None:
    """The agent may have left the project, and still run its programs."""
    project = (os.environ.get(name) for name in _PROJECT_VARIABLES)
    for start in filter(None, (folder, *project, ".")):
        above, below = os.path.realpath(start), ""
        while above != below:
            if os.path.isdir(os.path.join(above, WORKSPACE_FOLDER)):
                return above
            above, below = os.path.dirname(above), above
    return None


# Letting an ordinary call through without loading the protocol or parsing the shell.


class WatchList:
    def __init__(self, root: str) -> None:
        with open(f"{root}/{WATCH_LIST}", "rb") as file:
            stored = json.load(file)
        self.files: FileStates = stored["files"]
        self.guarded: str = stored["guarded"]  # a regular expression, as are the next two
        self.ruled: str = stored["ruled"]
        self.opaque: str = stored["opaque"]  # what may start a ruled program without naming it
        self.tools: list[str] = stored["tools"]  # programs that no rule is about


def is_ordinary(call: ToolCall) -> bool:
    if any(f"/{WORKSPACE_FOLDER}/ledgers/" in path.lower() for path in call.edited):
        return False
    if call.root is None:
        return True
    if os.path.exists(f"{call.root}/{OPEN_RUNS}"):
        return False
    try:
        return not call.command or _names_nothing(call, call.root) or _has_passed(call)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, re.error):
        return False


def may_be_ruled(call: ToolCall) -> bool:
    """For when the full check has failed. The last watch list decides, however old it is."""
    try:
        watch = WatchList(call.root or "")
        is_repair = f"{WORKSPACE_FOLDER}/protocol." in call.command
        is_named = re.search(watch.ruled, _what_may_run(call, watch)) is not None
    except (OSError, ValueError, LookupError, TypeError, re.error):
        return False
    return bool(call.command) and is_named and not is_repair


def _names_nothing(call: ToolCall, root: str) -> bool:
    watch = WatchList(root)
    if not _are_unchanged(watch.files):
        return False
    if re.search(watch.guarded, _unquoted(f"{_place_of(call)}\n{call.command}")):
        return False
    text = _what_may_run(call, watch)
    return not (text and re.search(f"{watch.ruled}|{watch.opaque}", text))


def _what_may_run(call: ToolCall, watch: WatchList) -> str:
    """The command without its parts that only handle files, and with the folder that it runs in."""
    parts = [call.command]
    if not re.search(_HIDES_A_COMMAND, call.command):
        parts = re.findall(_SIMPLE_COMMAND, re.sub(r"[<>]&[\d-]", "", call.command))
        parts = [part for part in parts if [*part.split(), ":"][0] not in watch.tools]
    return _unquoted("\n".join([*parts, _place_of(call).replace("/", " ")])) if parts else ""


def _place_of(call: ToolCall) -> str:
    return call.folder.removeprefix(call.root or "")


def _unquoted(text: str) -> str:
    return re.sub(r"""\\\n|['"\\]""", "", text)


def note_for(call: ToolCall) -> str:
    """The file that says that this very command has passed. It holds none of its words."""
    import hashlib

    digest = hashlib.sha256(ascii((call.folder, call.command)).encode()).hexdigest()
    return f"{call.root}/{CACHE_FOLDER}/passed-{digest[:32]}.json"


def _has_passed(call: ToolCall) -> bool:
    with open(note_for(call), "rb") as file:
        return _are_unchanged(json.load(file))


def _are_unchanged(files: FileStates) -> bool:
    return bool(files) and all(state_of(path) == state for path, state in files.items())


def state_of(path: str) -> list[int] | None:
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return None
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
