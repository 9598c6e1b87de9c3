"""The agent's actions. The command line and the MCP server both call these, and add no rule."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..documents.tree import Document, Plain
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import facts_despite_policy, with_caches
from ..ledgers.rows import QuotaRow, Via
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..leverage.agent_moves import describe_automation, pause_routines, set_automation_status
from ..leverage.statuses import AutomationStatus, automation_statuses
from ..measures.measuring import check_quotas, declare_quota, list_figures
from ..mechanisms.audit.use import note_quota_check
from ..models.draft import Kind
from ..models.findings import Finding
from ..models.json_values import Json
from ..models.leverage import LeverageStatus
from ..models.measured import NamedFigure, QuotaProgress
from ..models.paths import ItemPath, TreePath, dotted
from ..models.week import Week
from ..protocol.admission import Admission, RunRequest, admit
from .check import CheckReport
from .item_edits import ItemEditor
from .look_up import ReferenceMatch, look_up_and_check, search_references, survey, unclaimed_work
from .parse import parse_draft
from .prove import ProofOptions
from .record import RecordResult, prove_and_record, with_reason
from .start_draft import StartedDraft, document_at, due_week, start_draft
from .status import Status, week_status


class EditResult(NamedTuple):
    path: TreePath
    report: CheckReport
    is_removal: bool

    @property
    def place(self) -> ItemPath | None:
        return ItemPath.containing(self.path)

    @property
    def findings(self) -> list[Finding]:
        """The item's own. A removed item has none: its place is its neighbour's now."""
        if self.is_removal:
            return []
        return [finding for finding in self.report.findings if finding.item == self.place]

    def to_json(self) -> Json:
        errors = len(self.report.errors)
        return {
            "path": dotted(self.path),
            **self.report.to_json(),
            "errors": errors,
            "warnings": len(self.report.findings) - errors,
            "findings": [finding.to_json() for finding in self.findings],
        }


class Agent(Writer):
    """Serves one command or tool call. A week of None is the one that is due for review."""

    def __init__(self, workspace: Workspace, via: Via) -> None:
        super().__init__(workspace, via)
        self.notices: list[str] = []  # for the front end to pass on

    def facts(self) -> Facts:
        facts = super().facts()
        self.notices += [notice for notice in facts.notices if notice not in self.notices]
        return facts

    def facts_for_showing(self) -> Facts:
        """With the caches. No row may follow from these."""
        return with_caches(self.workspace, self.facts())

    def week(self, named: Week | None) -> Week:
        return named or due_week(self.workspace, self.facts())

    def document(self, week: Week) -> Document:
        return document_at(self.workspace, self.facts(), self.workspace.draft(week), week)

    def status(self) -> Status:
        return week_status(self.workspace, self.facts_for_showing())

    def start_draft(self, week: Week | None) -> StartedDraft:
        return start_draft(self.workspace, self.facts_for_showing(), self.week(week))

    def edit(
        self, week: Week | None, change: Callable[[ItemEditor], TreePath], is_removal: bool = False
    ) -> EditResult:
        week = self.week(week)
        path = change(ItemEditor(self.workspace, week, self.facts()))
        return EditResult(path, self.check(self.document(week), week), is_removal)

    def write_draft(self, week: Week, given: Mapping[str, Plain], view: Plain) -> Plain:
        """`view` is the draft as the caller last knew it, if it does. Returns the next one."""
        written = ItemEditor(self.workspace, week, self.facts()).write(given, view)
        self.notices += written.notices
        return written.view

    def check(self, document: Document, filed_under: Week | None) -> CheckReport:
        facts = self.facts_for_showing()
        return look_up_and_check(self.workspace, facts, parse_draft(document, facts, filed_under))

    def record(
        self,
        document: Document,
        filed_under: Week | None,
        reason: str | None,
        options: ProofOptions,
    ) -> RecordResult:
        parsed = parse_draft(with_reason(document, reason), self.facts(), filed_under)
        result = prove_and_record(self, parsed, options)
        if result.notice:
            self.notices.append(result.notice)
        elif result.moved_draft:
            moved = self.workspace.name_of(result.moved_draft)
            self.notices.append(f"the week's draft is now {moved}")
        return result

    def recorded_row(self, week: Week | None) -> WeekRow:
        """The winning row of a week, by default of the latest recorded one."""
        weeks = self.facts().weeks
        return weeks.require(week or max(weeks, default=None))

    def references(
        self, week: Week | None, kind: Kind | None, query: str, only_new: bool
    ) -> list[ReferenceMatch]:
        facts, claimed = survey(self.workspace, self.facts_for_showing(), self.week(week))
        unread = facts.receipts.unread if facts.receipts else ()
        self.notices += [why for its_kind, why in unread if kind in (None, its_kind)]
        found = search_references(facts, claimed, kind, query)
        if not only_new:
            return found
        new = {(match.kind, match.reference) for match in unclaimed_work(facts, claimed)}
        return [match for match in found if (match.kind, match.reference) in new]

    def figures(self, week: Week | None, name: str | None, most_rows: int) -> list[NamedFigure]:
        return list_figures(
            self.workspace, self.facts_for_showing(), self.week(week), name, most_rows
        )

    def declare_quota(
        self, week: Week, name: str, target: int, medium: str | None, measure: str | None = None
    ) -> QuotaRow:
        return declare_quota(self, week, name, target, medium, measure or "")

    def check_quotas(self, week: Week | None) -> tuple[Week, list[QuotaProgress]]:
        """Here a week of None is the one that is running, as a publishing script means it."""
        facts = self.facts()
        week = week or facts.policy.week_at(facts.now)
        quotas = check_quotas(self.workspace, facts, week)
        note_quota_check(self, week, quotas)
        return week, quotas

    def automations(self) -> tuple[list[AutomationStatus], Facts]:
        """A broken policy must not make a pause or a retirement look as if it had failed."""
        facts = facts_despite_policy(self.workspace)
        return automation_statuses(self.workspace, facts), facts

    def describe_automation(
        self, name: str, status: LeverageStatus | None, changes: Mapping[str, object]
    ) -> None:
        describe_automation(self, name, status, changes)

    def set_automation_status(self, name: str, status: LeverageStatus) -> None:
        set_automation_status(self, name, status)

    def pause_routines(self) -> None:
        pause_routines(self)

    def preflight(self, request: RunRequest) -> Admission:
        return admit(self, request)
