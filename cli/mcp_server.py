"""The MCP server. It has no operator action, and starts no command but the tests of a proof."""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable, Iterator
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ..host.git import repository_of
from ..ledgers.workspace import Workspace
from ..models.draft import text_key
from ..models.errors import RetroError, explain
from ..models.item_fields import ITEM_FIELDS
from ..models.json_values import Json, mapping, sequence
from ..models.paths import TreePath, dotted
from ..models.text import closest, did_you_mean, quoted
from ..week.agent import Agent
from .mcp_tools import DESTRUCTIVE, PAGED, READ_ONLY, Tools

MOST_CHARACTERS = 18_000
_CLIPS = (MOST_CHARACTERS, 2000, 400, 80, 20)

_INSTRUCTIONS = (
    "Write the weekly retrospective: draft, then add_item and set_field until check is ok, then "
    "record. A Try must cite a mechanism that exists; refs lists them. Take numbers from measure, "
    "and cite it on the item. `week` is such as 2026-W31, and defaults to the week due for review. "
    "A path is spelt as in a finding. If you work in a linked git worktree, give its folder as "
    "`project`. A long reply has `page.nextOffset`: pass that as `offset` for more. After an edit "
    "or a record, `check` lists all the findings."
)
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PROJECT = inspect.Parameter("project", _KEYWORD, default="", annotation=str)
_OFFSET = inspect.Parameter("offset", _KEYWORD, default=0, annotation=int)


# Cutting a reply into pages that an agent's context can hold.


def page_of(reply: Json, offset: int = 0) -> Json:
    """The reply with as many of its lists' entries as fit, counted through all its lists in turn.

    A reply that fits whole is unchanged. Any other gets `page`, which says how to go on.
    """
    if offset <= 0 and _size(reply) <= MOST_CHARACTERS:
        return reply
    entries = list(_entries(reply, ()))
    page: Json = {}
    for clip in _CLIPS:  # only a single huge text makes it go past the first
        page = _filled(reply, entries, max(offset, 0), clip)
        if _size(page) <= MOST_CHARACTERS:
            break
    return page


def _filled(reply: Json, entries: list[tuple[TreePath, object]], offset: int, clip: int) -> Json:
    page: Json = _clipped(_without_entries(reply), clip)
    waiting = entries[offset:]
    starts_at = dotted(waiting[0][0]) if waiting else None
    page["page"] = {"entries": len(entries), "startsAt": starts_at, "nextOffset": None}
    room = MOST_CHARACTERS - _size(page) - 20
    for taken, (path, entry) in enumerate(waiting):
        shown = _clipped(entry, clip)
        room -= _size(shown, depth=len(path)) + 4 * len(path)
        if room < 0 and taken:
            page["page"]["nextOffset"] = offset + taken
            break
        holder: Any = page
        for step in path[:-1]:
            holder = holder[step]
        holder.append(shown)
    return page


def _size(value: object, depth: int = 0) -> int:
    """As the SDK writes it out, at that depth of indentation."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return len(text) + 2 * depth * (text.count("\n") + 1)


def _entries(value: object, path: TreePath) -> Iterator[tuple[TreePath, object]]:
    yield from (((*path, index), entry) for index, entry in enumerate(sequence(value)))
    for key, child in mapping(value).items():
        yield from _entries(child, (*path, key))


def _without_entries(value: object) -> object:
    if fields := mapping(value):
        return {key: _without_entries(child) for key, child in fields.items()}
    return [] if sequence(value) else value


def _clipped(value: object, most: int) -> Any:
    if fields := mapping(value):
        return {key: _clipped(child, most) for key, child in fields.items()}
    if entries := sequence(value):
        rest = [f"… and {len(entries) - most} more"] if len(entries) > most else []
        return [_clipped(entry, most) for entry in entries[:most]] + rest
    return clipped_text(value, most) if isinstance(value, str) else value


def clipped_text(text: str, most: int = MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… and {len(text) - most} more characters"


class _StrictServer(MCPServer[None]):
    """The SDK drops an argument that it does not know, so a slip would switch a guard off."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> Any:
        for tool in (tool for tool in await self.list_tools() if tool.name == name):
            known = list(tool.input_schema["properties"])
            if unknown := next((given for given in arguments if given not in known), None):
                raise ToolError(
                    f"{name} takes no {quoted(unknown)}. {did_you_mean(closest(unknown, known))}"
                    f"It takes: {', '.join(known)}. Nothing was changed."
                )
        return await super().call_tool(name, arguments, context)


def serve(workspace: Workspace) -> None:
    server = _StrictServer("retrogate", instructions=_INSTRUCTIONS, log_level="WARNING")
    for name, method in inspect.getmembers(Tools, inspect.isfunction):
        if not name.startswith("_"):
            hints = ToolAnnotations(
                read_only_hint=name in READ_ONLY,
                destructive_hint=name in DESTRUCTIVE,
                open_world_hint=name == "record",  # a test may do anything
            )
            description = (inspect.getdoc(method) or "").format(fields=_field_names())
            server.add_tool(_as_tool(method, workspace), description=description, annotations=hints)
    server.run("stdio")


def _field_names() -> str:
    """What each section's items have beside their text. `[]` marks a list."""
    sections: list[str] = []
    for section, fields in ITEM_FIELDS.items():
        others = (field for name, field in fields.items() if name != text_key(section))
        names = (f"{field.name}[]" if field.is_list else field.name for field in others)
        sections.append(f"{section} has {', '.join(names)}")
    return "; ".join(sections)


def _as_tool(method: Callable[..., Any], home: Workspace) -> Callable[..., Any]:
    """Adds what all tools share: the project, notices, pages, and a message for each failure."""

    @functools.wraps(method)
    async def call(project: str = "", offset: int = 0, **arguments: object) -> Json:
        try:
            agent = Agent(_workspace_at(project, home), "mcp")
            if inspect.iscoroutinefunction(method):
                reply = await method(Tools(agent), **arguments)
            else:
                reply = await asyncio.to_thread(method, Tools(agent), **arguments)
        except (RetroError, OSError, ValueError) as error:
            # The SDK hides the message of any failure that is not a ToolError.
            raise ToolError(clipped_text(explain(error))) from error
        return page_of({"notices": agent.notices, **reply}, offset)

    signature = inspect.signature(method)
    _, *own = signature.parameters.values()
    shared = [_PROJECT, _OFFSET] if method.__name__ in PAGED else [_PROJECT]
    setattr(call, "__signature__", signature.replace(parameters=[*own, *shared]))  # noqa: B010
    return call


def _workspace_at(project: str, home: Workspace) -> Workspace:
    """The server was given one repository, and `record` runs code, so it keeps to that one."""
    if not project:
        return home
    folder = (home.root / project).resolve()
    if not folder.is_dir():
        raise RetroError(f"the project {folder} is no folder.")
    workspace = Workspace.around(folder)
    if workspace != home and repository_of(workspace.root) != repository_of(home.root):
        raise RetroError(f"{workspace.root} is no worktree of {home.root}, which this server has.")
    return workspace
