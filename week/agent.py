"""The agent's actions. The command line and the MCP server both call these, and add no rule.

Each action imports the heavy parts that it needs, so that a small edit does not load them all.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ..documents.tree import Document, Plain
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import with_caches
from ..ledgers.rows import Via
from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..measures.measuring import check_quotas, measure_week
from ..models.draft import Kind
from ..models.findings import Finding
from ..models.json_values import Json
from ..models.measured import QuotaProgress
from ..models.paths import ItemPath, TreePath, dotted
from ..models.week import Week
from .check import CheckReport, check
from .due_draft import document_at, due_week
from .item_edits import ItemEditor
from .parse import parse_draft

if TYPE_CHECKING:
    from .look_up import ReferenceMatch
    from .prove import ProofOptions
    from .record import RecordResult


class EditResult(NamedTuple):
    path: TreePath
    report: CheckReport
    is_removal: bool

    @property
    def place(self) -> ItemPath | None:
        return ItemPath.containing(self.path)

    @property
    def leaves_out_mechanisms(self) -> bool:
        """Whether the draft or an earlier week has mechanisms that were not looked up."""
        validation = self.report.validation
        if validation is None or validation.facts.has_receipts:
            return False
        return bool(validation.tries or validation.previous)

    @property
    def findings(self) -> list[Finding]:
        """The edited item's findings. A removed item has none, as its place is another's now."""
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
        """The facts with the caches switched on. No row may be written from them."""
        return with_caches(self.workspace, self.facts())

    def week(self, named: Week | None) -> Week:
        return named or due_week(self.workspace, self.facts())

    def document(self, week: Week) -> Document:
        return document_at(self.workspace, self.facts(), self.workspace.draft(week), week)

    def edit(
        self,
        week: Week | None,
        change: Callable[[ItemEditor], TreePath],
        is_removal: bool = False,
        is_quick: bool = False,
    ) -> EditResult:
        """With `is_quick`, the mechanisms are looked up only after an edit of a Try or a grade."""
        week, facts = self.week(week), self.facts_for_showing()
        editor = ItemEditor(self.workspace, week, facts)
        path = change(editor)
        if not is_quick or path[2:3] in (("tryNext",), ("priorTryReview",)):
            return EditResult(path, self.check(editor.saved, week), is_removal)
        parsed = parse_draft(editor.saved, facts, week)
        measured = measure_week(self.workspace, facts, week, parsed.draft, survey=False)
        return EditResult(path, check(parsed, facts.with_measured(week, measured)), is_removal)

    def write_draft(self, week: Week, given: Mapping[str, Plain], view: Plain) -> Plain:
        """Merge `given` into the draft. Takes and returns the caller's last view of the draft."""
        written = ItemEditor(self.workspace, week, self.facts()).write(given, view)
        self.notices += written.notices
        return written.view

    def check(self, document: Document, filed_under: Week | None) -> CheckReport:
        from .look_up import look_up_and_check

        facts = self.facts_for_showing()
        return look_up_and_check(self.workspace, facts, parse_draft(document, facts, filed_under))

    def record(
        self,
        document: Document,
        filed_under: Week | None,
        reason: str | None,
        options: ProofOptions,
    ) -> RecordResult:
        from .record import prove_and_record, with_reason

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
        self, week: Week, kind: Kind | None, query: str, only_new: bool
    ) -> list[ReferenceMatch]:
        from .look_up import search_references, survey, unclaimed_work

        facts, claimed = survey(self.workspace, self.facts_for_showing(), week)
        self.notices += [why for its_kind, why in facts.receipts.unread if kind in (None, its_kind)]
        found = search_references(facts, claimed, kind, query)
        if not only_new:
            return found
        new = {(match.kind, match.reference) for match in unclaimed_work(facts, claimed)}
        return [match for match in found if (match.kind, match.reference) in new]

    def check_quotas(self, week: Week | None) -> tuple[Week, list[QuotaProgress]]:
        """Count a week's quotas, by default the running week's, and note that in the journal."""
        from ..mechanisms.audit.use import note_quota_check

        facts = self.facts()
        week = week or facts.policy.week_at(facts.now)
        quotas = check_quotas(self.workspace, facts, week)
        note_quota_check(self, week, quotas)
        return week, quotas
