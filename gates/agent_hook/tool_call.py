"""What an agent is about to do, from the event of Claude Code, Codex or Gemini CLI."""

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH109, PTH112, PTH118, PTH120

import json
import os
import re

WORKSPACE_FOLDER = ".retro"
SHELL_TOOLS = ("Bash", "run_shell_command", "shell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
PATCH_TOOL = "apply_patch"

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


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
