"""Putting the hook into an agent's settings for this project, and taking it out."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from ...documents.json_text import JsonNode, parse_json_text, with_entry, without_entry
from ...host.files import read_if_present, replace_file
from ...host.machine import own_command
from ...ledgers.workspace import Workspace
from ...models.errors import RetroError

_OURS = re.compile(r"(?:test -x .* \|\| exec )?retro hook agent")


class AgentSettings(NamedTuple):
    file: str
    event: str
    matcher: str
    next_step: str


AGENTS = {
    "claude": AgentSettings(
        ".claude/settings.json",
        "PreToolUse",
        "Bash|Edit|MultiEdit|Write|NotebookEdit",
        "Start Claude Code again; /hooks lists it.",
    ),
    "codex": AgentSettings(
        ".codex/hooks.json",
        "PreToolUse",
        "^(Bash|apply_patch)$",
        "Codex runs it once you have trusted the project, and the hook under /hooks.",
    ),
    "gemini": AgentSettings(
        ".gemini/settings.json",
        "BeforeTool",
        "^(run_shell_command|write_file|replace)$",
        "Start Gemini CLI again, in a folder that it trusts; /hooks lists it.",
    ),
}


def install_agent_hook(workspace: Workspace, agent: str) -> tuple[Path, bool]:
    """Returns the settings file, and whether it was changed. All else in it stays as it is."""
    settings = AGENTS[agent]
    path = workspace.root / settings.file
    old = _text_of(path)
    text = old if old.strip() else "{}\n"
    installed = [chain[-1].get("command") for chain in _our_handlers(path, text, settings)]
    if [command and command.value for command in installed] == [_hook_command()]:
        return path, False
    text = _without_ours(path, text, settings)
    group = {
        "matcher": settings.matcher,
        "hooks": [{"type": "command", "command": _hook_command()}],
    }
    root = _parsed(path, text, settings)
    if (hooks := root.get("hooks")) is None:
        text = with_entry(text, root, "hooks", {settings.event: [group]})
    elif (groups := hooks.get(settings.event)) is None:
        text = with_entry(text, hooks, settings.event, [group])
    else:
        text = with_entry(text, groups, None, group)
    replace_file(path, text.encode())
    return path, True


def uninstall_agent_hook(workspace: Workspace, agent: str) -> tuple[Path, bool]:
    settings = AGENTS[agent]
    path = workspace.root / settings.file
    old = _text_of(path)
    if not old.strip() or (new := _without_ours(path, old, settings)) == old:
        return path, False
    if new == "{}\n" and not path.is_symlink():
        path.unlink()
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    else:
        replace_file(path, new.encode())
    return path, True


def _hook_command() -> str:
    """The agent's PATH may lack this installation, and another machine may have its own."""
    retro = own_command()
    own = f"test -x {shlex.quote(retro[0])} && exec {shlex.join(retro)} hook agent"
    return f"{own} || exec retro hook agent"


def _text_of(path: Path) -> str:
    try:
        return (read_if_present(path) or b"").decode()
    except UnicodeError:
        raise RetroError(f"{path} is not UTF-8, so it was left alone.") from None


def _parsed(path: Path, text: str, settings: AgentSettings) -> JsonNode:
    try:
        root = parse_json_text(text)
    except ValueError as cause:
        raise RetroError(f"{path} is not JSON, so it was left alone: {cause}.") from None
    hooks = root.get("hooks")
    groups = hooks and hooks.get(settings.event)
    for node, name, bracket in (
        (root, "it", "{"),
        (hooks, "hooks", "{"),
        (groups, settings.event, "["),
    ):
        if node and node.bracket != bracket:
            raise RetroError(f"{path} was left alone: {name} should begin with {bracket}.")
    return root


def _our_handlers(path: Path, text: str, settings: AgentSettings) -> list[list[JsonNode]]:
    """Each with the containers around it, outermost first."""
    root = _parsed(path, text, settings)
    if not ((hooks := root.get("hooks")) and (groups := hooks.get(settings.event))):
        return []
    return [
        [root, hooks, groups, group, handlers, handler]
        for group in groups.entries
        if (handlers := group.get("hooks"))
        for handler in handlers.entries
        if (command := handler.get("command")) and _OURS.fullmatch(str(command.value))
    ]


def _without_ours(path: Path, text: str, settings: AgentSettings) -> str:
    """A container that held nothing else goes too."""
    while found := _our_handlers(path, text, settings):
        root, hooks, groups, group, handlers, handler = found[0]
        removals = ((handlers, handler), (groups, group), (hooks, groups))
        shared = (removal for removal in removals if len(removal[0].entries) > 1)
        text = without_entry(text, *next(shared, (root, hooks)))
    return text
