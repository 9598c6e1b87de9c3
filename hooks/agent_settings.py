"""Putting the hook into an agent's settings for this project, and taking it out."""

import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..host.files import read_if_present, replace_file
from ..host.git import Git, GitError
from ..host.process import own_command
from ..ledgers.workspace import Workspace
from ..models.choices import MOST_TURN_SECONDS
from ..models.errors import RetroError
from .client_events import TURN_END_EVENTS

_TOKEN = re.compile(
    r'(?>(?:[\s\ufeff]|//[^\n]*|/\*.*?\*/)*)("(?>(?:[^"\\]|\\.)*)"|[\w.+-]+|.|\Z)', re.DOTALL
)
_CLOSING = {"{": "}", "[": "]"}
_DEEPEST = 100
_EMPTY = "{}\n"
# The audit also reads, before and after it waits for tests. Gemini CLI's own limit is 60 seconds.
_TURN_TIMEOUT = 2 * MOST_TURN_SECONDS

_OUR_COMMAND = re.compile(r"(?:test -x .* \|\| exec )?retro hook agent")
_NOT_INSTALLED = "This project uses Retrogate, but retro is not installed, so nothing is checked."


# Adding to someone else's JSON file and taking out again, with its layout and comments kept.


@dataclass
class JsonNode:
    start: int  # of its key, if it has one
    end: int = 0
    key: str | None = None
    value: object = None  # of a scalar
    bracket: str = ""  # of a container, which opens at `opening`
    opening: int = 0
    entries: list["JsonNode"] = field(default_factory=list["JsonNode"])

    def get(self, key: str) -> "JsonNode | None":
        return next((entry for entry in reversed(self.entries) if entry.key == key), None)


def parse_json_text(text: str) -> JsonNode:
    """Parse JSON that may hold comments. Raises a ValueError that names the line."""
    parser = _JsonParser(text)
    root = parser.node(depth=0)
    parser.expect("")
    return root


class _JsonParser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [(found[1], found.start(1)) for found in _TOKEN.finditer(text)][::-1]

    def node(self, depth: int) -> JsonNode:
        token, start = self._tokens[-1]
        if token not in _CLOSING or depth > _DEEPEST:
            return JsonNode(start, start + len(token), value=self._scalar())
        self._tokens.pop()
        node = JsonNode(start, bracket=token, opening=start)
        while self._tokens[-1][0] != _CLOSING[token]:
            if node.entries:
                self.expect(",")
            node.entries.append(self._member(depth) if token == "{" else self.node(depth + 1))
        node.end = self._tokens.pop()[1] + 1
        return node

    def _member(self, depth: int) -> JsonNode:
        token, start = self._tokens[-1]
        if not token.startswith('"'):
            raise self._unexpected()
        key = str(self._scalar())
        self.expect(":")
        member = self.node(depth + 1)
        member.start, member.key = start, key
        return member

    def _scalar(self) -> object:
        try:
            value = json.loads(self._tokens[-1][0])
        except ValueError:
            raise self._unexpected() from None
        self._tokens.pop()
        return value

    def expect(self, token: str) -> None:
        if self._tokens[-1][0] != token:
            raise self._unexpected()
        self._tokens.pop()

    def _unexpected(self) -> ValueError:
        token, start = self._tokens[-1]
        line = self._text.count("\n", 0, start) + 1
        return ValueError(f"line {line} has an unexpected {token[:20] or 'end'}")


def with_entry(text: str, container: JsonNode, key: str | None, value: object) -> str:
    """Add an entry at the container's end, with the text's own indentation and line ends."""
    newline = "\r\n" if "\r\n" in text else "\n"
    first_indented = re.search(r'\n([ \t]+)"', text)
    step = first_indented[1] if first_indented else "  "
    outer = _indent_at(text, container.opening)
    entry = json.dumps(value, indent=step)
    if key is not None:
        entry = f"{json.dumps(key)}: {entry}"
    entry = f"\n{entry}".replace("\n", newline + outer + step)
    if container.entries:
        place = container.entries[-1].end
        return f"{text[:place]},{entry}{text[place:]}"
    place = container.opening + 1
    return f"{text[:place]}{entry}{newline}{outer}{text[place:]}"


def without_entry(text: str, container: JsonNode, entry: JsonNode) -> str:
    """Take an entry out of its container, with its comma and the space before it."""
    index = container.entries.index(entry)
    start = len(text[: entry.start].rstrip())
    if len(container.entries) == 1:
        return text[:start] + re.sub(r"^\r?\n[ \t]*", "", text[entry.end :])
    if index == 0:
        comma = _comma_after(text, entry)
        return text[:start] + text[entry.end : comma] + text[comma + 1 :]
    comma = _comma_after(text, container.entries[index - 1])
    kept = text[comma + 1 : entry.start]  # a comment keeps the line end that closes it
    return text[:comma] + (kept if kept.strip() else "") + text[entry.end :]


def _comma_after(text: str, entry: JsonNode) -> int:
    found = _TOKEN.match(text, entry.end)
    return found.start(1) if found else entry.end


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


# Our entries in each agent's settings.


class AgentSettings(NamedTuple):
    title: str
    file: str
    skill: str
    tools: dict[str, tuple[str, ...]]  # for each event; none for an event that has no tool
    next_step: str
    matcher: str = "^({})$"  # around the names of the tools
    local_file: str = ""  # the only one that it reads when it is started in a sub-folder
    ticks_a_second: int = 1  # the unit of its time-outs


# Gemini CLI reads Codex's folder too, and would complain of a second skill with the same name.
_SHARED_SKILL = ".agents/skills/retro/SKILL.md"

AGENTS = {
    "claude": AgentSettings(
        "Claude Code",
        ".claude/settings.json",
        ".claude/skills/retro/SKILL.md",
        {
            "SessionStart": (),
            "PreToolUse": ("Bash", "Monitor", "Edit", "MultiEdit", "Write", "NotebookEdit"),
            "PostToolUse": ("Bash", "Monitor"),
            "PostToolUseFailure": ("Bash",),
            "Stop": (),
        },
        "Start Claude Code again; /hooks lists it.",
        matcher="{}",
        local_file=".claude/settings.local.json",
    ),
    "codex": AgentSettings(
        "Codex",
        ".codex/hooks.json",
        _SHARED_SKILL,
        {
            "SessionStart": (),
            "PreToolUse": ("Bash", "apply_patch"),
            "PostToolUse": ("Bash",),
            "Stop": (),
        },
        "Trust the project, and each entry under /hooks: until then Codex skips it without a word.",
    ),
    "gemini": AgentSettings(
        "Gemini CLI",
        ".gemini/settings.json",
        _SHARED_SKILL,
        {
            "SessionStart": (),
            "BeforeTool": ("run_shell_command", "write_file", "replace"),
            "AfterTool": ("run_shell_command",),
            "AfterAgent": (),
        },
        "Start Gemini CLI again, at the project's root, and trust that folder; /hooks lists it.",
        ticks_a_second=1000,
    ),
}


def set_agent_hook(workspace: Workspace, agent: str, is_wanted: bool) -> tuple[Path, bool]:
    """Install the hook or take it out. Returns the settings file, and whether anything changed."""
    settings = AGENTS[agent]
    changes = hook_changes(workspace, settings, is_wanted)
    save_hook_changes(workspace, settings, changes)
    return workspace.root / settings.file, bool(changes)


def has_agent_hook(workspace: Workspace) -> bool:
    """Whether any agent's settings name the hook. Settings that cannot be read name none."""
    for settings in AGENTS.values():
        with suppress(RetroError, OSError):
            if hook_changes(workspace, settings, is_wanted=False):
                return True
    return False


def hook_changes(workspace: Workspace, settings: AgentSettings, is_wanted: bool) -> dict[Path, str]:
    """The new text of each settings file that must change. Raises if one cannot be read."""
    changes: dict[Path, str] = {}
    for name in filter(None, (settings.file, settings.local_file)):
        path = workspace.root / name
        old = read_utf8(path)
        old = new = old if old.strip() else _EMPTY
        for event in settings.tools:
            if is_wanted:
                new = _add_our_handler(path, new, event, settings)
            else:
                new = _remove_our_handlers(path, new, event)
        if new != old:
            changes[path] = new
    return changes


def save_hook_changes(
    workspace: Workspace, settings: AgentSettings, changes: dict[Path, str]
) -> None:
    for path, text in changes.items():
        if text != _EMPTY or path.is_symlink():
            replace_file(path, text.encode())
            continue
        path.unlink()
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    if changes and settings.local_file:
        _keep_out_of_git(workspace, settings.local_file)


def _keep_out_of_git(workspace: Workspace, name: str) -> None:
    """Have git ignore the file while it exists, since it holds a person's own choices."""
    with suppress(GitError):
        path = workspace.root / Git(workspace.root).path("--git-path", "info/exclude")
        lines = f"\n# retrogate\n**/{name}\n".encode()
        rules = (read_if_present(path) or b"").replace(lines, b"")
        replace_file(path, rules + lines * (workspace.root / name).exists())


def _add_our_handler(path: Path, text: str, event: str, settings: AgentSettings) -> str:
    """Add our handler for an event. An old one is renewed in place, and keeps its timeout."""
    command, installed = _hook_command(event), _our_handlers(path, text, event)
    for *_, handler in reversed(installed):
        if (old := handler.get("command")) and old.value != command:
            text = f'{text[: old.start]}"command": {json.dumps(command)}{text[old.end :]}'
    unseen = [
        tool
        for tool in settings.tools[event]
        if not any(_matches_tool(tool, group) for *_, group, _, _ in installed)
    ]
    if installed and not unseen:
        return text
    group: dict[str, object] = {}
    if unseen:
        group["matcher"] = settings.matcher.format("|".join(unseen))
    entry: dict[str, object] = {"type": "command", "command": command}
    if event in TURN_END_EVENTS:
        entry["timeout"] = _TURN_TIMEOUT * settings.ticks_a_second
    group["hooks"] = [entry]
    root = _parse_settings(path, text, event)
    if (hooks := root.get("hooks")) is None:
        return with_entry(text, root, "hooks", {event: [group]})
    if (groups := hooks.get(event)) is None:
        return with_entry(text, hooks, event, [group])
    return with_entry(text, groups, None, group)


def _matches_tool(tool: str, group: JsonNode) -> bool:
    matcher = group.get("matcher")
    if matcher is None or matcher.value in ("", "*"):
        return True
    try:
        return re.fullmatch(str(matcher.value), tool) is not None
    except re.error:
        return False


def _hook_command(event: str) -> str:
    """The shell line that calls this installation of `retro`, or else the one on PATH.

    The settings are committed, so they also reach people who have no `retro`.
    """
    retro = own_command()
    own = f"test -x {shlex.quote(retro[0])} && exec {shlex.join(retro)} hook agent"
    # The event is read to its end, or a client that is still writing it gets a broken pipe.
    absent = "! command -v retro >/dev/null && cat >/dev/null"
    if event == "SessionStart":
        context = {"hookEventName": event, "additionalContext": _NOT_INSTALLED}
        answer = {"systemMessage": _NOT_INSTALLED, "hookSpecificOutput": context}
        absent += f" && echo {shlex.quote(json.dumps(answer))}"
    return f"{own} || {absent} || exec retro hook agent"


def read_utf8(path: Path) -> str:
    try:
        return (read_if_present(path) or b"").decode()
    except UnicodeError:
        raise RetroError(f"{path} is not UTF-8, so it was left alone.") from None


def _parse_settings(path: Path, text: str, event: str) -> JsonNode:
    try:
        root = parse_json_text(text)
    except ValueError as cause:
        raise RetroError(f"{path} is not JSON, so it was left alone: {cause}.") from None
    hooks = root.get("hooks")
    groups = hooks and hooks.get(event)
    for node, name, bracket in ((root, "it", "{"), (hooks, "hooks", "{"), (groups, event, "[")):
        if node and node.bracket != bracket:
            raise RetroError(f"{path} was left alone: {name} should begin with {bracket}.")
    return root


def _our_handlers(path: Path, text: str, event: str) -> list[list[JsonNode]]:
    """Find our handlers for an event. Each comes after its containers, outermost first."""
    root = _parse_settings(path, text, event)
    if not ((hooks := root.get("hooks")) and (groups := hooks.get(event))):
        return []
    return [
        [root, hooks, groups, group, handlers, handler]
        for group in groups.entries
        if (handlers := group.get("hooks"))
        for handler in handlers.entries
        if (command := handler.get("command")) and _OUR_COMMAND.fullmatch(str(command.value))
    ]


def _remove_our_handlers(path: Path, text: str, event: str) -> str:
    """Take our handlers for an event out, with any container that held nothing else."""
    while found := _our_handlers(path, text, event):
        root, hooks, groups, group, handlers, handler = found[0]
        removals = ((handlers, handler), (groups, group), (hooks, groups))
        shared = (removal for removal in removals if len(removal[0].entries) > 1)
        text = without_entry(text, *next(shared, (root, hooks)))
    return text
