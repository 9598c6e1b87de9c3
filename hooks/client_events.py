"""The events of Claude Code, Codex and Gemini CLI, read into one shape, and their answers."""

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH109, PTH110, PTH112, PTH118, PTH120, PTH123

import json
import os
import re
import sys
import time

from ..ledgers.journal import journal_folders
from ..shell.patch import PATCH_TOOL, patched_files

WORKSPACE_FOLDER = ".retro"
MONITOR_TOOL = "Monitor"  # Claude Code's, which always runs its command in the background
SHELL_TOOLS = ("Bash", MONITOR_TOOL, "run_shell_command")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
TURN_END_EVENTS = ("Stop", "AfterAgent")
LET_THROUGH, BLOCKED = 0, 2

_AFTER_EVENTS = ("PostToolUse", "PostToolUseFailure", "AfterTool")
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")
_WORD = r"""(?>(?:[^\s;&|()<>'"\\]|'[^']*'|"[^"]*"|\\.)+)"""
_MOST_PLACES, _LONGEST_READ = 30, 4000  # of a command, which may hold a whole file


class HookEvent:
    """One event from an agent's client. A tool that we do not know has no command and no edits.

    Raises ValueError if the data is no event.
    """

    def __init__(self, data: bytes | str) -> None:
        self.received = time.monotonic()
        self._fields = fields = _mapping(json.loads(data))
        self._tool = _text(fields, "tool_name")
        self._given = given = _mapping(fields.get("tool_input"))
        self.name = _text(fields, "hook_event_name") or "PreToolUse"
        self.is_start, self.is_after = self.name == "SessionStart", self.name in _AFTER_EVENTS
        self.is_turn_end = self.name in TURN_END_EVENTS
        self.is_continued = fields.get("stop_hook_active") is True  # a hook has held this turn
        if not (self._tool or self.is_start or self.is_turn_end):
            raise ValueError("it has no tool_name")
        self.agent = "claude"
        if self.name in ("BeforeTool", "AfterTool", "AfterAgent"):
            self.agent = "gemini"
        elif "turn_id" in fields:
            self.agent = "codex"
        self.command = _text(given, "command") if self._tool in SHELL_TOOLS else ""
        # Gemini gives its calls no id.
        self.call = _text(fields, "session_id") + (_text(fields, "tool_use_id") or self.command)
        # What tells this event from a later one for the same command. It may be empty.
        self.stamp = _text(fields, "tool_use_id", "timestamp")
        inner = _text(given, "dir_path", "workdir")
        # Codex lets the model choose a folder for each command, and may not pass it on.
        # A program that has a ruled one's name, and is not in the event's folder, is unchecked.
        self.is_folder_sure = self.agent != "codex" or bool(inner)
        self.move_to(os.path.join(_text(fields, "cwd") or os.getcwd(), inner))

    def move_to(self, folder: str) -> None:
        """Sets where the call starts, and the checkouts of the project that it reaches."""
        self.folder = os.path.realpath(folder)
        paths = self._edited_paths()
        self.edited = [os.path.normpath(os.path.join(self.folder, path)) for path in paths]
        # If Gemini is to replace in a file that is not there, it seeks one whose path ends so.
        is_sought = self._tool == "replace" and not os.path.exists(self.edited[0])
        is_new_file = self._given.get("old_string") == ""
        self.sought = paths[-1] if is_sought and not is_new_file else ""
        # The agent may have left the project, and still run its programs.
        homes = (self.folder, *map(os.environ.get, _PROJECT_VARIABLES), ".")
        named = [root_above(place) for place in (*self.edited, *self._named_paths())]
        own = next(filter(None, (root_above(home) for home in homes if home)), None)
        found = list(dict.fromkeys(filter(None, (own, *named))))
        self.roots = [root for root in found if is_same_project(root, found[0])]
        self.root = found[0] if found else ""

    def _named_paths(self) -> list[str]:
        words = [unquoted(word) for word in re.findall(_WORD, self.command[:_LONGEST_READ])]
        pairs = zip(("", *words), words, strict=False)
        paths = [word for before, word in pairs if "/" in word or before in ("cd", "pushd", "-C")]
        places = (os.path.join(self.folder, os.path.expanduser(path)) for path in paths)  # noqa: PTH111
        return list(filter(os.path.exists, list(dict.fromkeys(places))[:_MOST_PLACES]))

    def _edited_paths(self) -> list[str]:
        if self._tool == PATCH_TOOL:
            return patched_files(_text(self._given, "command"))
        if self._tool not in EDIT_TOOLS:
            return []
        path = _text(self._given, "file_path", "notebook_path")
        if self.agent == "gemini" and path.startswith("@"):  # it takes a mention for its file
            return [path, path[1:].lstrip("/")]
        return [path]

    # What an event after a command says of it.

    @property
    def _response(self) -> dict[str, object]:
        return _mapping(self._fields.get("tool_response"))

    @property
    def is_in_background(self) -> bool:
        """Whether the command runs on after this event. No event then comes at its end."""
        said = _text(self._response, "llmContent").removeprefix("<untrusted_context>\n")
        is_moved = "backgroundTaskId" in self._response or said.startswith("Command moved to back")
        is_asked = self._given.get("run_in_background") or self._given.get("is_background")
        return is_moved or bool(is_asked) or self._tool == MONITOR_TOOL

    @property
    def seconds(self) -> float | None:
        milliseconds = self._fields.get("duration_ms")
        return milliseconds / 1000 if isinstance(milliseconds, int | float) else None

    @property
    def output(self) -> str:
        parts = [_text(self._response, name) for name in ("stdout", "stderr", "llmContent")]
        try:  # Claude Code puts only the start of a long output in the event
            with open(_text(self._response, "persistedOutputPath"), "rb") as file:
                parts[0] = file.read(1 << 24).decode(errors="replace")
        except (OSError, ValueError):
            pass
        return "\n".join(filter(None, (_text(self._fields, "error", "tool_response"), *parts)))

    @property
    def status(self) -> int | None:
        """The exit status of the whole call, if the client gives one. Codex does not."""
        if self.agent == "codex" or self.is_in_background or self._response.get("interrupted"):
            return None
        if self.agent == "gemini":
            return _gemini_status(self._response)
        if self.name == "PostToolUseFailure":
            said = re.match(r"Exit code (\d{1,3})\b", _text(self._fields, "error"))
            return int(said[1]) if said else None
        # It calls the status 1 of grep, diff and their like a success.
        return None if "returnCodeInterpretation" in self._response else 0

    # Answering.

    def block(self, text: str) -> int:
        print(text, file=sys.stderr)
        if self.agent != "gemini":
            return BLOCKED
        print(json.dumps({"decision": "deny", "reason": text}))
        return LET_THROUGH  # any other status would be shown as the hook's own failure

    def tell(self, text: str) -> int:
        """Pass a text to the model. This grants nothing, so the client's own rules apply.

        At the end of a turn only the person is told, since a word to the model would hold it.
        """
        if text and self.is_turn_end:
            print(json.dumps({"systemMessage": text}))
        elif text:
            context = {"hookEventName": self.name, "additionalContext": text}
            answer: dict[str, object] = {"hookSpecificOutput": context}
            if not self.is_start:
                print(text, file=sys.stderr)
                answer["systemMessage"] = text
            print(json.dumps(answer))
        return LET_THROUGH


def _gemini_status(response: dict[str, object]) -> int | None:
    """Read the status from the lines after the output, which may itself hold such lines."""
    said = _text(response, "llmContent").removeprefix("<untrusted_context>\n")
    trailer = said.removeprefix(f"Output: {_text(response, 'returnDisplay')}\n")[-400:]
    if endings := re.findall(r"(?m)^(Exit Code|Signal): (\d{1,3})$", trailer):
        kind, number = endings[-1]
        return int(number) + 128 * (kind == "Signal")
    return 0 if said.startswith("Output:") and not response.get("error") else None


def unquoted(text: str) -> str:
    return re.sub(r"""\\\n|['"\\]""", "", text)


def root_above(place: str) -> str:
    """The root of the workspace that holds the place; empty if there is none."""
    above, below = os.path.realpath(place), ""
    while above != below:
        if os.path.isdir(os.path.join(above, WORKSPACE_FOLDER)):
            return above
        above, below = os.path.dirname(above), above
    return ""


def is_same_project(root: str, other: str) -> bool:
    """Whether two roots are worktrees of one project. A copy is another project."""
    return root == other or journal_folders(root)[0] == journal_folders(other)[0]


def _mapping(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}  # pyright: ignore[reportUnknownVariableType]


def _text(fields: dict[str, object], *names: str) -> str:
    values = (fields.get(name) for name in names)
    return next((value for value in values if isinstance(value, str)), "")
