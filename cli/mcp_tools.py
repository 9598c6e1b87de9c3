"""The MCP server's tools."""

import asyncio
from collections.abc import Callable

from mcp.server.mcpserver import Context

from ..leverage.gate import automation_name
from ..mechanisms.proofs.prover import Proof
from ..models.draft import Kind
from ..models.errors import RetroError
from ..models.json_values import Json
from ..models.leverage import LeverageStatus
from ..models.paths import TreePath
from ..models.week import Week
from ..protocol.admission import RunRequest
from ..week.agent import Agent
from ..week.item_edits import ItemEditor
from ..week.prove import ProofOptions
from .arguments import parse_week

READ_ONLY = ("check", "show", "refs", "measure", "quota_check", "leverage_list")
PAGED = (*READ_ONLY, "draft")  # these can be called again for the next page
DESTRUCTIVE = ("set_field", "remove_item", "reply", "leverage_add", "leverage_set")

_NOT_GIVEN = "(not given)"  # the SDK would parse a text as JSON if it were `str | None`


class Tools:
    """Each public method is a tool."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def draft(self, week: str | None = None) -> Json:
        """Start the week's draft unless it has one. Returns its content and the week's facts."""
        started = self._agent.start_draft(self._week(week))
        root = self._agent.document(started.week).root
        return {"draft": root and root.plain(), **started.to_json()}

    def add_item(
        self,
        medium: str,
        section: str,
        text: str,
        fields: dict[str, str | list[str]] | None = None,
        week: str | None = None,
    ) -> Json:
        """Append to keep, problem, tryNext or priorTryReview. Their `fields`: {fields}."""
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

        A list takes `values`; every other field takes `value`.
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
        return self._agent.check(self._agent.document(chosen), chosen).to_json()

    async def record(
        self, context: Context[None], week: str | None = None, supersede: str | None = None
    ) -> Json:
        """Prove the new cases, then record the draft if it passes.

        The proofs run the policy's testCommand, and may take minutes. `supersede` says why a
        recorded week is rewritten.
        """
        chosen, loop = self._week(week), asyncio.get_running_loop()
        document = self._agent.document(chosen)

        def on_proof(proof: Proof, done: int, total: int) -> None:
            progress = context.report_progress(done, total, f"{proof.state} {proof.reference}")
            asyncio.run_coroutine_threadsafe(progress, loop).result()

        options = ProofOptions(on_proof)
        try:
            outcome = await asyncio.to_thread(
                self._agent.record, document, chosen, supersede, options
            )
        finally:
            options.stop.set()  # the client may have cancelled the call
        return outcome.to_json()

    def show(self, week: str) -> Json:
        """A recorded week's winning row."""
        return {"row": self._agent.recorded_row(self._week(week)).data}

    def refs(self, kind: Kind | None = None, query: str = "", week: str | None = None) -> Json:
        """The references that a Try can cite. The week's unclaimed work comes first."""
        found = self._agent.references(self._week(week), kind, query, False)
        return {"references": [match.to_json() for match in found]}

    def measure(self, name: str | None = None, week: str | None = None, rows: int = 0) -> Json:
        """The week's figures from the project's data, each with its last eight weeks.

        `rows` is how many of the rows behind each figure to list.
        """
        found = [named.to_json() for named in self._agent.figures(self._week(week), name, rows)]
        # Apart from their figures, so that many rows can be read a page at a time.
        listed = {figure["name"]: figure.pop("rows") for figure in found if "rows" in figure}
        return {"figures": found, "rows": listed}

    def quota_declare(
        self,
        week: str,
        name: str,
        target: int,
        medium: str | None = None,
        measure: str | None = None,
    ) -> Json:
        """Declare a quota, which a Try of kind quota can cite by its week. `measure` counts it."""
        return self._agent.declare_quota(parse_week(week), name, target, medium, measure).data

    def quota_check(self, week: str | None = None) -> Json:
        """Each quota's progress. `week` defaults to the one that is running."""
        chosen, quotas = self._agent.check_quotas(parse_week(week) if week else None)
        return {"week": str(chosen), "quotas": [quota.to_json() for quota in quotas]}

    def leverage_list(self) -> Json:
        """The automations, with their statuses and wins."""
        statuses, facts = self._agent.automations()
        return {
            "paused": bool(facts.board.paused_since),
            "items": [status.to_json() for status in statuses],
        }

    def leverage_add(
        self,
        name: str,
        status: LeverageStatus | None = None,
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
        self._agent.describe_automation(automation_name(name), status, terms)
        return self.leverage_list()

    def leverage_set(self, name: str, status: LeverageStatus) -> Json:
        """Set an automation to idea, building or retired."""
        self._agent.set_automation_status(automation_name(name), status)
        return self.leverage_list()

    def leverage_pause(self) -> Json:
        """Keep every routine from starting. Only the operator resumes."""
        self._agent.pause_routines()
        return self.leverage_list()

    def preflight(
        self, command: list[str], fields: dict[str, str] | None = None, override: str | None = None
    ) -> Json:
        """Check a command against the protocol without starting it. An override is recorded."""
        return self._agent.preflight(RunRequest(command, fields or {}, override)).to_json()

    def _week(self, typed: str | None) -> Week:
        return self._agent.week(parse_week(typed) if typed else None)

    def _edit(
        self, week: str | None, change: Callable[[ItemEditor], TreePath], is_removal: bool = False
    ) -> Json:
        return self._agent.edit(self._week(week), change, is_removal).to_json()
