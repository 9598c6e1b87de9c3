"""The MCP server's tools."""

import asyncio
from collections.abc import Callable

from mcp.server.mcpserver import Context

from ..gates.leverage import agent as leverage
from ..gates.leverage.desk import item_name
from ..gates.protocol.runs import Request, admit
from ..gates.week.edits import Editor
from ..gates.week.facts import due_week, gather_facts_around
from ..gates.week.prove import Proving
from ..mechanisms.proving import Proof
from ..models.errors import RetroError
from ..models.findings import Location
from ..models.leverage import Status
from ..models.references import Kind
from ..models.rows import Json
from ..models.week import Week
from ..reports.leverage import standings
from .agent_actions import Agent
from .arguments import parse_week, recorded_rows

READ_ONLY = ("check", "show", "refs", "leverage_list")
PAGED = (*READ_ONLY, "draft")  # these can be called again for the next page
DESTRUCTIVE = ("set_field", "remove_item", "reply", "leverage_add", "leverage_set")

_NOT_GIVEN = "(not given)"  # the SDK would parse a text as JSON if it were `str | None`


class Tools:
    """Each public method is a tool."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._workspace = agent, agent.workspace

    def draft(self, week: str | None = None) -> Json:
        """Start the week's draft unless it has one. Returns its content and the week's facts."""
        opening = self._agent.draft(self._week(week))
        root = self._agent.source(opening.week).root
        return {"draft": root and root.plain(), **opening.to_json()}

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
        return self._edit(week, lambda editor: editor.remove(path, expect), is_removal=True)

    def reply(
        self,
        path: str,
        text: str,
        comment: str | None = None,
        expect: str | None = None,
        week: str | None = None,
    ) -> Json:
        """Answer the operator's comment on an item. `comment` puts back one that was removed."""
        return self._edit(week, lambda editor: editor.reply(path, text, comment, expect))

    def check(self, week: str | None = None) -> Json:
        """Every finding and counter of the draft. Nothing is recorded."""
        chosen = self._week(week)
        return self._agent.check(self._agent.source(chosen), chosen).to_json()

    async def record(
        self, context: Context[None], week: str | None = None, supersede: str | None = None
    ) -> Json:
        """Prove the new cases, then record the draft if it passes.

        The proofs run the policy's testCommand, and may take minutes. `supersede` says why a
        recorded week is rewritten.
        """
        chosen, loop = self._week(week), asyncio.get_running_loop()
        source = self._agent.source(chosen)

        def on_proof(proof: Proof, done: int, total: int) -> None:
            progress = context.report_progress(done, total, f"{proof.state} {proof.reference}")
            asyncio.run_coroutine_threadsafe(progress, loop).result()

        proving = Proving(on_proof)
        try:
            outcome = await asyncio.to_thread(
                self._agent.record, source, chosen, supersede, proving
            )
        finally:
            proving.stop.set()  # the client may have cancelled the call
        return outcome.to_json()

    def show(self, week: str) -> Json:
        """A recorded week's winning row."""
        chosen = self._week(week)
        facts = gather_facts_around(self._workspace, chosen)
        self._agent.notices.extend(facts.notices)
        return {"row": recorded_rows(chosen, facts)[-1].data}

    def refs(self, kind: Kind | None = None, query: str = "", week: str | None = None) -> Json:
        """The references that a Try can cite. The week's unclaimed work comes first."""
        found = self._agent.refs(self._week(week), kind, query)
        return {"references": [one.to_json() for one in found]}

    def quota_declare(self, week: str, name: str, target: int, medium: str | None = None) -> Json:
        """Declare a stock quota, which a Try of kind quota can then cite by its week."""
        return self._agent.declare_quota(parse_week(week), name, target, medium).data

    def leverage_list(self) -> Json:
        """The automations, with their statuses and wins."""
        facts = gather_facts_around(self._workspace, None)
        self._agent.notices.extend(facts.notices)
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
        leverage.describe(self._workspace, item_name(name), status, terms, "mcp")
        return self.leverage_list()

    def leverage_set(self, name: str, status: Status) -> Json:
        """Set an automation to idea, building or retired."""
        leverage.set_status(self._workspace, item_name(name), status, "mcp")
        return self.leverage_list()

    def leverage_pause(self) -> Json:
        """Keep every routine from starting. Only the operator resumes."""
        leverage.pause(self._workspace, "mcp")
        return self.leverage_list()

    def preflight(
        self, command: list[str], fields: dict[str, str] | None = None, override: str | None = None
    ) -> Json:
        """Check a command against the protocol without starting it. An override is recorded."""
        return admit(self._workspace, Request(command, fields or {}, override), "mcp").to_json()

    def _week(self, typed: str | None) -> Week:
        return parse_week(typed) if typed else due_week(self._workspace)

    def _edit(
        self, week: str | None, change: Callable[[Editor], Location], is_removal: bool = False
    ) -> Json:
        return self._agent.edit(self._week(week), change, is_removal).to_json()
