"""Letting an ordinary call through without loading the protocol or parsing the shell.

The full check leaves a watch list: the words without which no rule or guard can concern a command.
It also leaves a note of each command that it found nothing to say about. Either holds only while
the files that it was made from stay as they are. In any doubt, the full check decides.
"""

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH110, PTH116, PTH123

import json
import os
import re

from .tool_call import WORKSPACE_FOLDER, ToolCall

FileStates = dict[str, list[int] | None]

CACHE_FOLDER = f"{WORKSPACE_FOLDER}/local/cache/agent-hook"
WATCH_LIST = f"{CACHE_FOLDER}/watch.json"
OPEN_RUNS = f"{WORKSPACE_FOLDER}/local/hook-runs.json"

_SIMPLE_COMMAND = r"""(?s)(?:[^;&|\n'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)++"""
_HIDES_A_COMMAND = r"\$[(']|`|[<>]\(|<<|#.*\n"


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
