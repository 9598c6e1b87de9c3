"""What an agent does to a week. The command line and the MCP server both call this.

Imports inside a method keep `retro check`, which runs most often, from loading the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..gates.week.check import Report
from ..gates.week.facts import due_week, gather_facts, gather_facts_around
from ..gates.week.headless import judge, source_at, survey
from ..ledgers.workspace import Workspace
from ..models.document import Source
from ..models.findings import Finding, Location, dotted, is_within
from ..models.references import Kind
from ..models.rows import Json, Quota, Via
from ..models.week import Week

if TYPE_CHECKING:
    from ..gates.week.choices import Choice
    from ..gates.week.edits import Editor
    from ..gates.week.prove import Proving
    from ..gates.week.record import Outcome
    from ..reports.opening import Opening


@dataclass(frozen=True)
class Edit:
    path: Location
    report: Report
    is_removal: bool

    @property
    def findings(self) -> list[Finding]:
        """The item's own. A removed item has none: its place is its neighbour's now."""
        own = (one for one in self.report.findings if is_within(one.path, self.path[:4]))
        return [] if self.is_removal else list(own)

    def to_json(self) -> Json:
        errors = len(self.report.errors)
        return {
            "path": dotted(self.path),
            **self.report.to_json(),
            "errors": errors,
            "warnings": len(self.report.findings) - errors,
            "findings": [one.to_json() for one in self.findings],
        }


@dataclass(frozen=True)
class Agent:
    workspace: Workspace
    via: Via
    notices: list[str] = field(default_factory=list[str])  # for the front end to pass on

    def draft(self, week: Week | None) -> "Opening":
        from ..reports.opening import open_draft

        facts = gather_facts(self.workspace)
        self.notices.extend(facts.notices)
        return open_draft(self.workspace, facts, week or due_week(self.workspace))

    def source(self, week: Week) -> Source:
        return source_at(self.workspace, self.workspace.draft(week), week)

    def edit(
        self, week: Week | None, change: "Callable[[Editor], Location]", is_removal: bool = False
    ) -> Edit:
        from ..gates.week.edits import Editor

        week = week or due_week(self.workspace)
        path = change(Editor(self.workspace, week, gather_facts_around(self.workspace, week)))
        return Edit(path, self.check(self.source(week), week), is_removal)

    def check(self, source: Source, filed_under: Week | None) -> Report:
        report = judge(self.workspace, source, filed_under)
        self.notices.extend(report.case.facts.notices if report.case else ())
        return report

    def record(
        self, source: Source, filed_under: Week | None, reason: str | None, proving: "Proving"
    ) -> "Outcome":
        from ..gates.week.record import prove_and_record, with_reason

        source = with_reason(source, reason)
        outcome = prove_and_record(self.workspace, source, self.via, filed_under, proving)
        self.notices.extend(case.facts.notices if (case := outcome.report.case) else ())
        if moved := outcome.moved_draft:
            self.notices.append(f"the week's draft is now {self.workspace.name_of(moved)}")
        if outcome.notice:
            self.notices.append(outcome.notice)
        return outcome

    def refs(self, week: Week | None, kind: Kind | None, query: str) -> "list[Choice]":
        from ..gates.week.choices import choices

        week = week or due_week(self.workspace)
        facts, claimed = survey(self.workspace, gather_facts_around(self.workspace, week), week)
        unread = facts.receipts.unread if facts.receipts else ()
        self.notices.extend(facts.notices)
        self.notices.extend(why for of_kind, why in unread if kind in (None, of_kind))
        return choices(facts, claimed, kind, query)

    def declare_quota(self, week: Week, name: str, target: int, medium: str | None) -> Quota:
        from ..gates.week.quotas import declare_quota

        self.notices.extend(gather_facts_around(self.workspace, None).notices)
        return declare_quota(self.workspace, week, name, target, medium, self.via)
