"""The MCP server's tools."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from mcp.server.mcpserver import Context

from ..documents.tree import Node, Plain
from ..hooks.agent_settings import has_agent_hook
from ..ledgers.gather_facts import facts_despite_policy
from ..leverage.agent_moves import describe_automation, pause_routines, set_automation_status
from ..leverage.gate import automation_name
from ..leverage.statuses import automation_statuses
from ..measures.measuring import declare_quota, list_figures
from ..mechanisms.proofs.prover import Proof
from ..models.choices import Kind, LeverageStatus
from ..models.errors import RetroError
from ..models.json_values import Json
from ..models.paths import TreePath
from ..models.text import quoted
from ..models.week import Week
from ..protocol.admission import RunRequest, admit
from ..week.agent import Agent
from ..week.instructions import instruction_in_words, say_done
from ..week.item_edits import ItemEditor
from ..week.prove import ProofOptions, proofs_as_json, state_in_words
from ..week.skeleton import floor_notes
from ..week.start_draft import start_draft
from ..week.status import week_status
from .arguments import parse_week

READ_ONLY = ("status", "check", "show", "refs", "measure", "quota_check", "leverage_list")
PAGED = (*READ_ONLY, "draft")  # these can be called again for the next page
DESTRUCTIVE = ("write_draft", "set_field", "remove_item", "reply", "leverage_add", "leverage_set")


def _without_judgements(report: Json) -> Json:
    """The report without the verdicts on earlier promises, which `draft` and `check` give."""
    return {key: value for key, value in report.items() if key != "judged"}


class Tools:
    """Each public method is a tool. Its docstring is all that a model is told: keep it short."""

    def __init__(self, agent: Agent, views: dict[Path, Plain]) -> None:
        """`views` outlasts the call: each draft as this client last read or wrote it."""
        self._agent, self._views = agent, views

    def status(self, full: bool = False) -> Json:
        """Where the running week stands. Call it first."""
        workspace, facts = self._agent.workspace, self._agent.facts_for_showing()
        status = week_status(workspace, facts, full, has_agent_hook(workspace))
        return {"status": (status.full_text if full else status.text).split("\n")}

    def done(self, id: str, text: str) -> Json:
        """Say what you did about an approval or a note."""
        instruction, _ = say_done(self._agent, id, text)
        return {"closed": instruction_in_words(instruction)}

    def draft(self, week: str | None = None) -> Json:
        """Start or read the draft, with its floors, facts and figures."""
        agent = self._agent
        started = start_draft(agent.workspace, agent.facts_for_showing(), self._week(week))
        content = self._views[started.path] = self._content(started.week)
        floors: dict[str, list[str]] = defaultdict(list)
        for medium in started.facts.requirements(started.week).labels:
            notes = floor_notes(medium, started.facts, started.week)
            floors["; ".join(f"{field}: {note}" for field, note in notes.items())].append(medium)
        return {
            "draft": content,
            "floors": {", ".join(media): notes for notes, media in floors.items()},
            "facts": {title: list(map(str, entries)) for title, entries in started.lists.items()},
        }

    def write_draft(self, draft: Json, week: str | None = None) -> Json:
        """Write many items at once, and check: {{media: {{NAME: {{summaryJa, keep: [], ...}}}}}}.

        A given summary or list is replaced. The rest, and others' edits, stay. A dot means a
        nested object: {fields}.
        """
        named = draft.get("week")
        chosen = self._week(week or (named and str(named)))
        if named and Week.read(str(named)) != chosen:
            raise RetroError(f"the draft is of {quoted(str(named))}, not of {chosen}.")
        path = self._agent.workspace.draft(chosen)
        self._views[path] = self._agent.write_draft(chosen, draft, self._views.get(path))
        return _without_judgements(self.check(str(chosen)))

    def add_item(
        self,
        medium: str,
        section: str,
        text: str,
        fields: dict[str, str | list[str]] | None = None,
        week: str | None = None,
    ) -> Json:
        """Append an item. `fields` are as in write_draft: {{kind: cli}}."""
        return self._edit(week, lambda editor: editor.add(medium, section, text, fields or {}))

    def set_field(
        self,
        path: str,
        value: str | None = None,
        values: list[str] | None = None,
        expect: str | None = None,
        week: str | None = None,
    ) -> Json:
        """Set a field such as bluesky.tryNext[2].what. A list takes `values`."""
        if value is None and values is None:
            raise RetroError("give `value`, or `values`. An empty one clears the field.")
        given = values or [value or ""]
        return self._edit(week, lambda editor: editor.set(path, given, expect))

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
        """Answer the operator's comment. `comment` puts back a removed one."""
        return self._edit(week, lambda editor: editor.reply(path, text, comment, expect))

    def check(self, week: str | None = None) -> Json:
        """Every finding and counter of the draft."""
        chosen = self._week(week)
        return self._agent.check(self._agent.document(chosen), chosen).to_json()

    async def record(
        self, context: Context[None], week: str | None = None, supersede: str | None = None
    ) -> Json:
        """Run the tests, and record the week if it passes. `supersede`: why it is redone."""
        chosen, loop = self._week(week), asyncio.get_running_loop()
        document = self._agent.document(chosen)

        proved = 0

        def report(done: int, total: int, message: str) -> None:
            progress = context.report_progress(done, total, message)
            asyncio.run_coroutine_threadsafe(progress, loop).result()

        def on_proof(proof: Proof, done: int, total: int) -> None:
            nonlocal proved
            proved = done
            report(done, total, f"{state_in_words(proof)} {proof.reference}")

        def on_audit(done: int, total: int) -> None:
            if done:  # progress may only grow
                report(proved + done, proved + total, "running the cases in force")

        options = ProofOptions(on_proof, on_audit=on_audit)
        try:
            outcome = await asyncio.to_thread(
                self._agent.record, document, chosen, supersede, options
            )
        finally:
            options.stop.set()  # the client may have cancelled the call
        if outcome.row:
            self._views.pop(self._agent.workspace.draft(chosen), None)
        return _without_judgements(outcome.to_json())

    def show(self, week: str) -> Json:
        """A recorded week's row, with today's proofs."""
        row = self._agent.recorded_row(self._week(week))
        return {"row": row.data, **proofs_as_json([row], self._agent.facts())}

    def refs(
        self, kind: Kind | None = None, query: str = "", new: bool = False, week: str | None = None
    ) -> Json:
        """What a Try can cite. `new`: only the week's work that no Try has."""
        found = self._agent.references(self._week(week), kind, query, new)
        if new:
            return {"references": [{"kind": m.kind, "reference": m.reference} for m in found]}
        return {"references": [match.to_json() for match in found]}

    def measure(self, name: str | None = None, week: str | None = None, rows: int = 0) -> Json:
        """The week's figures, their history, and `rows` rows of each."""
        workspace, facts = self._agent.workspace, self._agent.facts_for_showing()
        figures = list_figures(workspace, facts, self._week(week), name, rows)
        found = [named.to_json() for named in figures]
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
        """Declare a quota, which a Try can cite by its week. `measure` counts it."""
        return declare_quota(
            self._agent, parse_week(week), name, target, medium, measure or ""
        ).data

    def quota_check(self, week: str | None = None) -> Json:
        """Each quota's progress, by default in the running week."""
        chosen, quotas = self._agent.check_quotas(parse_week(week) if week else None)
        return {"week": str(chosen), "quotas": [quota.to_json() for quota in quotas]}

    def leverage_list(self) -> Json:
        """The automations' statuses and wins."""
        # A broken policy must not make a pause or a retirement look as if it had failed.
        facts = facts_despite_policy(self._agent.workspace)
        statuses = automation_statuses(self._agent.workspace, facts)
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
        """Describe an automation. Nothing is run."""
        terms = {
            "purpose": purpose,
            "command": command,
            "outputs": outputs,
            "schedule": schedule,
            "minutes": minutes,
            "evaluator": evaluator,
        }
        describe_automation(self._agent, automation_name(name), status, terms)
        return self.leverage_list()

    def leverage_set(self, name: str, status: LeverageStatus) -> Json:
        """Set an automation to idea, building or retired."""
        set_automation_status(self._agent, automation_name(name), status)
        return self.leverage_list()

    def leverage_pause(self) -> Json:
        """Pause every routine. Only the operator resumes."""
        pause_routines(self._agent)
        return self.leverage_list()

    def preflight(
        self, command: list[str], fields: dict[str, str] | None = None, override: str | None = None
    ) -> Json:
        """Ask if the protocol allows a command. An override is recorded."""
        return admit(self._agent, RunRequest(command, fields or {}, override)).to_json()

    def _week(self, typed: str | None) -> Week:
        return self._agent.week(parse_week(typed) if typed else None)

    def _edit(
        self, week: str | None, change: Callable[[ItemEditor], TreePath], is_removal: bool = False
    ) -> Json:
        chosen = self._week(week)
        path = self._agent.workspace.draft(chosen)
        view = Node.of(self._views.get(path)).content()
        knew_it = view and path.exists() and view == Node.of(self._content(chosen)).content()
        result = self._agent.edit(chosen, change, is_removal)
        if knew_it:  # its own edit must not count as someone else's
            self._views[path] = self._content(chosen)
        return _without_judgements(result.to_json())

    def _content(self, week: Week) -> Plain:
        root = self._agent.document(week).root
        return root and root.plain()
