"""Recording a week: the only code that appends a checked one to the ledger."""

import gc
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..documents.tree import Document, Node
from ..documents.yaml_reader import read_document
from ..documents.yaml_writer import dump_yaml
from ..host.files import replace_file
from ..ledgers.draft_file import draft_bytes, move_aside
from ..ledgers.facts import Facts
from ..ledgers.ledger import LEDGERS, WEEKS
from ..ledgers.rows import ids_of
from ..ledgers.weeks import Coverage, LoweredFloors, WeekBody, WeekRow, asked_decisions
from ..ledgers.workspace import Workspace, require_committable, write_ignore_rules
from ..ledgers.writer import Writer, update_baseline
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.case_runs import RunOptions
from ..models.draft import Draft, Grade, Item, Medium, Supersede, Try
from ..models.errors import explain
from ..models.json_values import Json
from ..models.measured import DroppedTry
from ..models.measures import without_cells
from ..models.paths import ItemPath
from ..models.policy import Floors
from ..models.text import says_something
from ..models.week import Week
from .check import CheckReport, check
from .events import week_activity
from .look_up import with_receipts
from .parse import ParsedDraft
from .prove import ProofOptions, due_for_proof, prove
from .rules.review_rules import REASON, grades_of, mechanisms_graded_by, place_comments
from .validation import Validation

_CLEARED_BY_A_RUN = ("proof.fails", "prior.contradicted")
_LAPSED = "a file of the project changed while its tests ran, so their proofs do not count"


class RecordResult(NamedTuple):
    report: CheckReport
    row: WeekRow | None = None
    moved_draft: Path | None = None
    notice: str | None = None

    def to_json(self) -> Json:
        stamp = {"id": self.row.id, "recordedAt": self.row.timestamp} if self.row else {}
        return self.report.to_json() | stamp


def with_reason(document: Document, reason: str | None) -> Document:
    """The draft with a reason for superseding its week."""
    if reason is None or document.root is None or not document.root.fields:
        return document
    return document._replace(root=document.root.set(REASON, reason))


def as_rewrite(parsed: ParsedDraft, reason: str, of: WeekRow) -> ParsedDraft:
    """The draft as a rewrite of that very row, so that one recorded meanwhile is noticed."""
    based_on = parsed.draft.based_on or of.id
    draft = parsed.draft.with_changes(supersede=Supersede(reason=reason), based_on=based_on)
    return parsed._replace(document=with_reason(parsed.document, reason), draft=draft)


def prove_and_record(
    writer: Writer, parsed: ParsedDraft, options: ProofOptions, coverage: Coverage | None = None
) -> RecordResult:
    """Run the tests that are due, and append the week if it passes. Tests run without the lock."""
    workspace = writer.workspace
    draft_before = _draft_as_read(workspace, parsed)
    with writer.locked() as facts:
        write_ignore_rules(workspace)
        require_committable(workspace, (ledger.path(workspace) for ledger in LEDGERS))
        facts = with_receipts(workspace, facts, parsed)
        report, audit = check(parsed, facts), Audit(workspace.root, facts)
        tests = due_for_proof(report.validation, options.retries) if report.validation else []
        runs_old_cases = _is_due_for_audit(report, facts)
        if not (parsed.week and (tests or runs_old_cases)):
            return _append_if_ok(writer, parsed, facts, audit, coverage, draft_before)
    proofs = prove(writer, facts, parsed.week, tests, options) if tests else []
    if runs_old_cases and not any(proof.state == "fails" for proof in proofs):
        gc.collect()  # a command runs with the collector off, and the audit needs the room
        audit.run(RunOptions(options.on_audit, options.stop, options.seconds))
        audit.remember(workspace)
    with writer.locked() as facts:
        facts = with_receipts(workspace, facts, parsed)
        result = _append_if_ok(writer, parsed, facts, audit, coverage, draft_before)
    validation = result.report.validation
    if result.row and validation and due_for_proof(validation, retries=False):
        return result._replace(notice="; ".join(filter(None, (_LAPSED, result.notice))))
    return result


def record(writer: Writer, parsed: ParsedDraft) -> RecordResult:
    """Check the draft and append it if it passes, running no test. For sample history."""
    draft_before = _draft_as_read(writer.workspace, parsed)
    with writer.locked() as facts:
        facts = with_receipts(writer.workspace, facts, parsed)
        audit = Audit(writer.workspace.root, facts)
        return _append_if_ok(writer, parsed, facts, audit, None, draft_before)


def _is_due_for_audit(report: CheckReport, facts: Facts) -> bool:
    """Whether to run the cases in force. They are slow, so all else must be in order first."""
    has_cases = facts.policy.runs_tests and any(facts.weeks)
    is_ready = all(error.rule in _CLEARED_BY_A_RUN for error in report.errors)
    return bool(has_cases) and is_ready and not facts.settled_row(report.week)


def _draft_as_read(workspace: Workspace, parsed: ParsedDraft) -> bytes | None:
    """The week's draft file as the caller read it, or as it is now if they read something else."""
    if parsed.week is None:
        return None
    path, document = workspace.draft(parsed.week), parsed.document
    if document.name == workspace.name_of(path) and document.data is not None:
        return document.data
    return draft_bytes(path)


def _append_if_ok(
    writer: Writer,
    parsed: ParsedDraft,
    facts: Facts,
    audit: Audit,
    coverage: Coverage | None,
    draft_before: bytes | None,
) -> RecordResult:
    """Check with what the audit found broken, and append the row if the draft passes."""
    if parsed.week:
        facts = audit.add_to(facts, parsed.week)
    report = check(parsed, facts)
    validation = report.validation
    if not (report.ok and validation and report.week):
        return RecordResult(report)
    body = _body_of(validation).with_changes(review=validation.draft.review)
    if not validation.is_imported:
        body = body.with_changes(
            activity=week_activity(writer.workspace, validation.facts, report.week)
        )
        update_baseline(writer, validation.facts)
    row = _row_of(validation, report.week, body, report.unverified())
    found = audit.for_row(report.week, Draft(media=body.media), validation.facts.weeks)
    row = writer.append(WEEKS, row.with_changes(coverage=coverage, audit=found), body)
    try:
        moved = move_aside(writer.workspace, row)
        notice = moved and _keep_late_edits(writer.workspace, row, draft_before, moved)
        return RecordResult(report, row, moved, notice)
    except OSError as error:  # the row is on disk, so this must not read as a failure
        return RecordResult(report, row, notice=f"the draft was not moved aside: {explain(error)}")


def _keep_late_edits(
    workspace: Workspace, row: WeekRow, before: bytes | None, moved: Path
) -> str | None:
    """Put back, as a rewrite of the row, a draft that was edited while the row was being made.

    It is compared only once it is moved, since an editor takes no lock and may save at any moment.
    """
    path, data = workspace.draft(row.week), draft_bytes(moved)
    if data is None or data == before:
        return None
    name = workspace.name_of(path)
    old, new = read_document(name, before or b""), read_document(name, data)
    if new.root and new.root.fields and not new.faults:
        if old.root and _all_text(old.root) == _all_text(new.root):
            return None
        rewrite = new.root.set(("basedOn",), row.id)
        if rewrite.text_at(REASON) in ("", row.reason):
            rewrite = rewrite.set(REASON, None)
        data = dump_yaml(rewrite).encode()
    replace_file(path, data, only_if=lambda: not path.exists())
    return (
        f"the row lacks an edit that was made meanwhile. It is in {name}, which is now a rewrite "
        f"draft: record it with `retro record {row.week} --supersede REASON`"
    )


def _all_text(root: Node) -> object:
    return root.content(), root.comments(), root.below


def _body_of(validation: Validation) -> WeekBody:
    data = validation.data

    def as_recorded(path: ItemPath, item: Item) -> Item:
        node = validation.root.get(path.steps)
        item = item.with_changes(remarks=node.comments() if node else [])
        if figure := data.figures.get(path):
            item = item.with_changes(
                figure=figure.with_changes(detail=without_cells(figure.detail))
            )
        if isinstance(item, Grade):
            return item.with_changes(mechanisms=mechanisms_graded_by(item, validation))
        if not isinstance(item, Try):
            return item
        evidence, definition = validation.evidence(path), data.definition_for(item)
        return item.with_changes(expect=item.expectation, evidence=evidence, definition=definition)

    requirements = validation.requirements
    written = validation.linked_draft.with_items(as_recorded).media
    media = {name: written.get(name, Medium()) for name in requirements.labels}
    if validation.is_imported:
        return WeekBody(
            media={name: medium for name, medium in media.items() if medium != Medium()}
        )
    floors = Floors.of(requirements.floors)
    judged = [found.with_changes(detail=without_cells(found.detail)) for found in data.judgements]
    return WeekBody(
        media=media, floors=floors, media_policy=requirements.stored_media(), judged=judged
    )


def _row_of(validation: Validation, week: Week, body: WeekBody, unverified: int) -> WeekRow:
    facts, recorded = validation.facts, Draft(media=body.media)
    counted: set[str] = set()
    for _, item in recorded.tries():
        if item.evidence and item.evidence.novelty:
            counted.update(item.evidence.novelty.counted_ids)
    row = WeekRow(
        week_name=str(week),
        supersedes=ids_of(*facts.weeks.standing(week)),
        answers=[placed.comment.id for placed in place_comments(validation)],
        unverified=unverified,
        counted_states=sorted(counted),
        promises=list(validation.data.promises(recorded)),
        dropped=[*validation.data.dropped(), *_dropped_with_incidents(validation)],
        asks=asked_decisions(validation.draft),
        is_imported=validation.is_imported,
    )
    if row.supersedes:
        row = row.with_changes(supersede=validation.draft.supersede)
    if decision := facts.decisions.lowered_floors(week):
        row = row.with_changes(
            lowered_floors=LoweredFloors(reason=decision.reason, decision=decision.id)
        )
    return row


def _dropped_with_incidents(validation: Validation) -> Iterator[DroppedTry]:
    """The Try items with a promise that are retired by the grade of their incident."""
    retired: set[object] = set()
    for incident in validation.facts.receipts.incidents:
        grades = grades_of(incident, validation.draft).values()
        if any(grade.verdict == "dropped" and says_something(grade.note) for grade in grades):
            retired.update(*(incident.tries[found.reference] for found in incident.alarms))
    promises = (made for row in validation.facts.weeks.winners() for made in row.promises)
    by_try = {made.try_key: made for made in promises if made.try_key in retired}
    return (DroppedTry(medium=made.medium, text=made.text) for made in by_try.values())
