"""The MCP server. It has no operator action, and starts no command but the tests of a proof."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ..gates.leverage import agent
from ..gates.leverage.desk import item_name
from ..gates.protocol.runs import Request, admit
from ..gates.week import record as recorder
from ..gates.week.choices import choices
from ..gates.week.edits import Editor
from ..gates.week.facts import due_week, gather_facts, gather_facts_around
from ..gates.week.headless import judge, source_at, survey
from ..gates.week.prove import Proving
from ..gates.week.quotas import declare_quota
from ..ledgers.workspace import Workspace
from ..mechanisms.proving import Proof
from ..models.document import Source
from ..models.errors import RetroError, explain
from ..models.findings import Location, dotted
from ..models.leverage import Status
from ..models.references import Kind
from ..models.week import Week
from ..reports.leverage import standings
from ..reports.opening import open_draft
from .arguments import parse_week, recorded_rows

Json = dict[str, Any]

_NOT_GIVEN = "(not given)"  # the SDK would parse a text as JSON if it were `str | None`
_INSTRUCTIONS = (
    "Write the weekly retrospective: draft, then add_item and set_field until check is ok, then "
    "record. A Try must cite a mechanism that exists; refs lists them. `week` is such as 2026-W31, "
    "and defaults to the week due for review. A path is spelt as in a finding."
)


class Tools:
    """Each public method is a tool."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def draft(self, week: str | None = None) -> Json:
        """Start the week's draft unless it has one. Returns its content and the week's facts."""
        opening = open_draft(self._workspace, gather_facts(self._workspace), self._week(week))
        root = self._source(opening.week).root
        return opening.to_json() | {"draft": root and root.plain()}

    def add_item(
        self,
        medium: str,
        section: str,
        text: str,
        fields: dict[str, str | list[str]] | None = None,
        week: str | None = None,
    ) -> Json:
        """Append to keep, problem, tryNext or priorTryReview.

        A Try's fields are operation, kind, reference, note, status, what, paths and replaces.
        A grade's are verdict and note.
        """
        return self._edit(week, lambda editor: editor.add(medium, section, text, fields or {}))

    def set_field(
        self,
        path: str,
        value: str = _NOT_GIVEN,
        values: list[str] | None = None,
        expect: str | None = None,
        week: str | None = None,
    ) -> Json:
        """Set a field such as bluesky.tryNext[2].what. `expect` must start the item's text.

        paths and replaces take `values`; every other field takes `value`.
        """
        if value == _NOT_GIVEN and values is None:
            raise RetroError("give `value`, or `values`. An empty one clears the field.")
        return self._edit(
            week,
            lambda editor: editor.set(path, [value] if values is None else values, expect),
        )

    def remove_item(self, path: str, expect: str | None = None, week: str | None = None) -> Json:
        """Remove an item, such as bluesky.keep[0]."""
        return self._edit(week, lambda editor: editor.remove(path, expect))

    def reply(
        self, path: str, text: str, comment: str | None = None, week: str | None = None
    ) -> Json:
        """Answer the operator's comment on an item. `comment` puts back one that was removed."""
        return self._edit(week, lambda editor: editor.reply(path, text, comment))

    def check(self, week: str | None = None) -> Json:
        """Every finding and counter of the draft. Nothing is recorded."""
        chosen = self._week(week)
        return judge(self._workspace, self._source(chosen), chosen).to_json()

    async def record(
        self, context: Context[None], week: str | None = None, supersede: str | None = None
    ) -> Json:
        """Prove the new cases, then record the draft if it passes.

        The proofs run the policy's testCommand, and may take minutes. `supersede` says why a
        recorded week is rewritten.
        """
        chosen, loop = self._week(week), asyncio.get_running_loop()
        source = recorder.with_reason(self._source(chosen), supersede)

        def on_proof(proof: Proof, done: int, total: int) -> None:
            progress = context.report_progress(done, total, f"{proof.state} {proof.reference}")
            asyncio.run_coroutine_threadsafe(progress, loop).result()

        proving = Proving(on_proof)
        try:
            outcome = await asyncio.to_thread(
                recorder.prove_and_record, self._workspace, source, "mcp", chosen, proving
            )
        finally:
            proving.stop.set()  # the client may have cancelled the call
        return outcome.to_json()

    def show(self, week: str) -> Json:
        """A recorded week's winning row."""
        chosen = self._week(week)
        facts = gather_facts_around(self._workspace, chosen)
        return {"row": recorded_rows(chosen, facts)[-1].data, "notices": facts.notices}

    def refs(self, kind: Kind | None = None, query: str = "", week: str | None = None) -> Json:
        """The references that a Try can cite. The week's unclaimed work comes first."""
        chosen = self._week(week)
        facts, claimed = survey(
            self._workspace, gather_facts_around(self._workspace, chosen), chosen
        )
        return {"references": [one.to_json() for one in choices(facts, claimed, kind, query)]}

    def quota_declare(self, week: str, name: str, target: int, medium: str | None = None) -> Json:
        """Declare a stock quota, which a Try of kind quota can then cite by its week."""
        return declare_quota(self._workspace, parse_week(week), name, target, medium, "mcp").data

    def leverage_list(self) -> Json:
        """The automations, with their statuses and wins."""
        facts = gather_facts_around(self._workspace, None)
        return {
            "paused": bool(facts.board.paused_since),
            "items": [one.to_json() for one in standings(self._workspace, facts)],
        }

    def leverage_add(
        self,
        name: str,
        status: Status | None = None,
        purpose: str | None = None,
        command: list[str] | None = None,
        outputs: list[str] | None = None,
        schedule: str | None = None,
        minutes: int | None = None,
        evaluator: str | None = None,
    ) -> Json:
        """Describe an automation as idea, building or retired. Nothing is run or scheduled."""
        terms = {
            "purpose": purpose,
            "command": command,
            "outputs": outputs,
            "schedule": schedule,
            "minutes": minutes,
            "evaluator": evaluator,
        }
        agent.describe(self._workspace, item_name(name), status, terms, "mcp")
        return self.leverage_list()

    def leverage_set(self, name: str, status: Status) -> Json:
        """Set an automation to idea, building or retired."""
        agent.set_status(self._workspace, item_name(name), status, "mcp")
        return self.leverage_list()

    def leverage_pause(self) -> Json:
        """Keep every routine from starting. Only the operator resumes."""
        agent.pause(self._workspace, "mcp")
        return self.leverage_list()

    def preflight(
        self, command: list[str], fields: dict[str, str] | None = None, override: str | None = None
    ) -> Json:
        """Check a command against the protocol without starting it. An override is recorded."""
        return admit(self._workspace, Request(command, fields or {}, override), "mcp").to_json()

    def _week(self, typed: str | None) -> Week:
        return parse_week(typed) if typed else due_week(self._workspace)

    def _source(self, week: Week) -> Source:
        return source_at(self._workspace, self._workspace.draft(week), week)

    def _edit(self, week: str | None, change: Callable[[Editor], Location]) -> Json:
        chosen = self._week(week)
        path = change(Editor(self._workspace, chosen, gather_facts_around(self._workspace, chosen)))
        return {"path": dotted(path), **self.check(str(chosen))}


def serve(workspace: Workspace) -> None:
    server = MCPServer[None]("retrogate", instructions=_INSTRUCTIONS, log_level="WARNING")
    for name, tool in inspect.getmembers(Tools(workspace), inspect.ismethod):
        if not name.startswith("_"):
            server.add_tool(_explaining(tool))
    server.run("stdio")


def _explaining(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the message of any failure that is not a ToolError."""

    @functools.wraps(tool)
    async def call(**arguments: object) -> Json:
        try:
            if inspect.iscoroutinefunction(tool):
                return await tool(**arguments)
            return await asyncio.to_thread(tool, **arguments)
        except (RetroError, OSError, ValueError) as error:
            raise ToolError(explain(error)) from error

    return call
