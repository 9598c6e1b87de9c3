"""The MCP server. It has no operator action, and starts no command but the tests of a proof."""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations

from ..documents.tree import Plain
from ..host.git import repository_of
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError, explain
from ..models.item_fields import ITEM_FIELDS, ItemField
from ..models.json_values import Json, mapping, sequence
from ..models.paths import TreePath, dotted
from ..models.text import closest, did_you_mean, quoted
from ..week.agent import Agent
from .mcp_tools import DESTRUCTIVE, PAGED, READ_ONLY, Tools

MOST_CHARACTERS = 18_000
_CLIPS = (MOST_CHARACTERS, 2000, 400, 80, 20)

_INSTRUCTIONS = (
    "Call status as you start work. To write a week's retrospective: draft, then write_draft with "
    "all media, repair its findings, then record. A Try must cite a mechanism that exists; draft "
    "lists the new ones. `week` is such as 2026-W31, and defaults to the week due for review. A "
    "path is spelt as in a finding. With `expect`, an edit is refused unless the item's text "
    "starts so. In a linked git worktree, give its folder as `project`. A long reply has "
    "`page.nextOffset`: pass that as `offset` for more, to `check` after an edit or a record."
)
# Gemini CLI adds this to every tool's arguments, to order its own calls.
_CLIENTS_OWN = "wait_for_previous"
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PROJECT = inspect.Parameter("project", _KEYWORD, default="", annotation=str)
_OFFSET = inspect.Parameter("offset", _KEYWORD, default=0, annotation=int)


def serve(workspace: Workspace) -> None:
    server = _Server("retrogate", instructions=_INSTRUCTIONS, log_level="WARNING")
    views: dict[Path, Plain] = {}
    for name, method in inspect.getmembers(Tools, inspect.isfunction):
        if not name.startswith("_"):
            server.add_tool(
                _as_tool(method, workspace, views),
                description=" ".join(str(method.__doc__).split()).format(fields=_field_names()),
                annotations=_tool_annotations(name),
                structured_output=False,
            )
    server.run("stdio")


class _Server(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        """The tools with trimmed schemas, since a client puts this list into every conversation."""
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _trim_schema(tool.input_schema)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> Any:
        """Refuse an unknown argument. The SDK would drop it, and a misspelt guard with it."""
        arguments = {key: value for key, value in arguments.items() if key != _CLIENTS_OWN}
        for tool in (tool for tool in await self.list_tools() if tool.name == name):
            known = list(tool.input_schema["properties"])
            if unknown := next((given for given in arguments if given not in known), None):
                raise ToolError(
                    f"{name} takes no {quoted(unknown)}. {did_you_mean(closest(unknown, known))}"
                    f"It takes: {', '.join(known)}. Nothing was changed."
                )
        return await super().call_tool(name, arguments, context)


def _trim_schema(schema: Json) -> Json:
    """The schema without titles, defaults and `or null`, which tell a model nothing."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        return _trim_schema(choices[0])
    lean = {key: value for key, value in schema.items() if key not in ("title", "default")}
    if "properties" in lean:
        lean["properties"] = {name: _trim_schema(part) for name, part in lean["properties"].items()}
    return lean


def _tool_annotations(name: str) -> ToolAnnotations:
    if name in READ_ONLY:
        return ToolAnnotations(read_only_hint=True)
    # The policy may give the tests that `record` runs a network.
    return ToolAnnotations(destructive_hint=name in DESTRUCTIVE, open_world_hint=name == "record")


def _field_names() -> str:
    def spelt(field: ItemField) -> str:
        if field.choices:
            return f"{dotted(field.path)}={'|'.join(field.choices)}"
        return dotted(field.path) + ("[]" if field.is_list else "")

    return "; ".join(
        f"{section}: {' '.join(map(spelt, fields.values()))}"
        for section, fields in ITEM_FIELDS.items()
    )


def _as_tool(
    method: Callable[..., Any], home: Workspace, views: dict[Path, Plain]
) -> Callable[..., Any]:
    """Adds what all tools share: the project, notices, pages, and a message for each failure."""

    @functools.wraps(method)
    async def call(project: str = "", offset: int = 0, **arguments: object) -> CallToolResult:
        try:
            agent = Agent(_workspace_at(project, home), "mcp")
            tools = Tools(agent, views)
            if inspect.iscoroutinefunction(method):
                reply = await method(tools, **arguments)
            else:
                reply = await asyncio.to_thread(method, tools, **arguments)
        except (RetroError, OSError, ValueError) as error:
            # The SDK hides the message of any failure that is not a ToolError.
            raise ToolError(clipped_text(explain(error))) from error
        page = page_of({"notices": agent.notices, **reply}, offset)
        return CallToolResult(
            content=[TextContent(text=_compact_json(page))], structured_content=page
        )

    signature = inspect.signature(method)
    _, *own = signature.parameters.values()
    shared = [_PROJECT, _OFFSET] if method.__name__ in PAGED else [_PROJECT]
    setattr(call, "__signature__", signature.replace(parameters=[*own, *shared]))  # noqa: B010
    return call


def _workspace_at(project: str, home: Workspace) -> Workspace:
    """The workspace of a call. It must be in the server's repository, as `record` runs code."""
    if not project:
        return home
    folder = (home.root / project).resolve()
    if not folder.is_dir():
        raise RetroError(f"the project {folder} is no folder.")
    workspace = Workspace.around(folder)
    if workspace != home and repository_of(workspace.root) != repository_of(home.root):
        raise RetroError(f"{workspace.root} is no worktree of {home.root}, which this server has.")
    return workspace


# Cutting a reply into pages that an agent's context can hold.


def page_of(reply: Json, offset: int = 0) -> Json:
    """The reply with as many of its lists' entries as fit, counted through all its lists in turn.

    A reply that fits whole is unchanged. Any other gets `page`, which says how to go on.
    """
    if offset <= 0 and _size(reply) <= MOST_CHARACTERS:
        return reply
    entries = list(_list_entries(reply, ()))
    page: Json = {}
    for clip in _CLIPS:  # only a single huge text makes it go past the first
        page = _fill_page(reply, entries, max(offset, 0), clip)
        if _size(page) <= MOST_CHARACTERS:
            break
    return page


def _fill_page(reply: Json, entries: list[tuple[TreePath, object]], offset: int, clip: int) -> Json:
    page: Json = _clip_value(_without_entries(reply), clip)
    waiting = entries[offset:]
    starts_at = dotted(waiting[0][0]) if waiting else None
    page["page"] = {"entries": len(entries), "startsAt": starts_at, "nextOffset": None}
    room = MOST_CHARACTERS - _size(page) - 20
    for taken, (path, entry) in enumerate(waiting):
        shown = _clip_value(entry, clip)
        room -= _size(shown) + 1
        if room < 0 and taken:
            page["page"]["nextOffset"] = offset + taken
            break
        holder: Any = page
        for step in path[:-1]:
            holder = holder[step]
        holder.append(shown)
    return page


def _size(value: object) -> int:
    return len(_compact_json(value))


def _compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _list_entries(value: object, path: TreePath) -> Iterator[tuple[TreePath, object]]:
    yield from (((*path, index), entry) for index, entry in enumerate(sequence(value)))
    for key, child in mapping(value).items():
        yield from _list_entries(child, (*path, key))


def _without_entries(value: object) -> object:
    if fields := mapping(value):
        return {key: _without_entries(child) for key, child in fields.items()}
    return [] if sequence(value) else value


def _clip_value(value: object, most: int) -> Any:
    if fields := mapping(value):
        return {key: _clip_value(child, most) for key, child in fields.items()}
    if entries := sequence(value):
        rest = [f"… and {len(entries) - most} more"] if len(entries) > most else []
        return [_clip_value(entry, most) for entry in entries[:most]] + rest
    return clipped_text(value, most) if isinstance(value, str) else value


def clipped_text(text: str, most: int = MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… and {len(text) - most} more characters"
