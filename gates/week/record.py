"""The only code that appends a week."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...ledgers.drafts import move_aside
from ...ledgers.ledger import WEEKS
from ...ledgers.week_index import read_around
from ...ledgers.workspace import Workspace
from ...models.document import Node, Source
from ...models.errors import explain
from ...models.rows import Json, Via, WeekRow
from ...models.week import Week
from .baseline import raise_baseline
from .case import Case
from .check import Report, check
from .facts import facts_for
from .headless import judge
from .prove import Proving, due_for_proof, prove
from .reading import tidy, week_in
from .rules.review import place_comments
from .rules.supersede import REASON


@dataclass(frozen=True)
class Outcome:
    report: Report
    row: WeekRow | None = None
    moved_draft: Path | None = None
    notice: str | None = None

    def to_json(self) -> Json:
        stamp = {"id": self.row.id, "recordedAt": self.row.text("recordedAt")} if self.row else {}
        return self.report.to_json() | stamp


def with_reason(source: Source, reason: str | None) -> Source:
    if reason is None or source.root is None or not source.root.fields:
        return source
    return replace(source, root=source.root.set(REASON, reason))


def prove_and_record(
    workspace: Workspace, source: Source, via: Via, filed_under: Week | None, proving: Proving
) -> Outcome:
    """What every front end calls. The tests run before the lock is taken, as they may take long."""
    case = judge(workspace, source, filed_under).case
    if case and case.week and (tests := due_for_proof(case, proving.retries)):
        prove(workspace, case.facts, case.week, tests, via, proving)
    return record(workspace, source, via, filed_under)


def record(
    workspace: Workspace,
    source: Source,
    via: Via,
    filed_under: Week | None = None,
    now: datetime | None = None,
) -> Outcome:
    """Check the draft against facts gathered under the lock, and append it if it passes."""
    with workspace.locked():
        reading = read_around(workspace, week_in(source, filed_under))
        facts = facts_for(workspace, source, filed_under, now, reading)
        report = check(source, facts, filed_under)
        if not (report.ok and report.case and report.week and source.root):
            return Outcome(report)
        content = _row_content(report.case, source.root, report.week, report.unverified())
        if not report.case.is_imported:
            raise_baseline(workspace, facts, via)
        row = WEEKS.append(workspace, content, via, facts.local_now, reading)
        try:
            return Outcome(report, row, move_aside(workspace, row))
        except OSError as error:  # the row is on disk, so this must not read as a failure
            return Outcome(report, row, notice=f"the draft was not moved aside: {explain(error)}")


def _row_content(case: Case, root: Node, week: Week, unverified: int) -> Json:
    media: Json = {}
    for name in case.standard.labels:
        written = case.draft.media[name].to_json() if name in case.draft.media else {}
        if written or not case.is_imported:
            media[name] = {"summaryJa": "", "keep": [], "problem": [], "tryNext": [], **written}
    document = tidy(root, case.standard)
    for path, _ in case.draft.items():
        if (node := document.get(path)) and (remarks := node.comments()):
            media[str(path[1])][path[2]][path[3]]["remarks"] = remarks
    counted: set[str] = set()
    for path, item in () if case.is_imported else case.draft.tries():
        if evidence := case.evidence(path, item):
            media[str(path[1])]["tryNext"][path[3]]["evidence"] = evidence.to_json()
            counted.update(evidence.novelty.counted_ids if evidence.novelty else ())
    content: Json = {"week": str(week), "media": media}
    replaced = [row.id for row in case.facts.weeks.standing(week)]
    if replaced:
        content["supersede"] = case.draft.supersede.to_json()
    if lowering := case.facts.decisions.week_floors(week):
        content["loweredFloors"] = {"reason": lowering.text("reason"), "decision": lowering.id}
    if answered := [comment.id for comment in place_comments(case)]:
        content["answers"] = answered
    if not case.is_imported:
        content |= case.standard.to_json() | {"unverified": unverified}
    # Last and in this order, for `week_index` to find without parsing the row.
    imported = {"imported": True} if case.is_imported else {}
    return content | {"countedStates": sorted(counted), **imported, "supersedes": replaced}
