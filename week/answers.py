"""What waits for the operator's answer, and what the operator has told the agent."""

from collections.abc import Iterator
from typing import NamedTuple

from ..ledgers.decisions import Answer, Approved, Comment, Note, NoteWithdrawn, Remark, answer_key
from ..ledgers.draft_file import read_draft
from ..ledgers.facts import Facts
from ..ledgers.weeks import AskedDecision, asked_decisions
from ..ledgers.workspace import Workspace
from ..models.draft import SECTIONS, Draft
from ..models.paths import ItemPath
from ..models.text import comparable, counted, quoted
from ..models.week import Week
from .instructions import Instruction, instructions, open_instructions
from .parse import parse_draft
from .threads import threads_in

_LONGEST_QUOTE = 400


class OwnerDecision(NamedTuple):
    week: Week
    place: ItemPath
    text: str
    operation: str
    answer: Answer | None

    @property
    def is_approved(self) -> bool:
        return isinstance(self.answer, Approved)


def owner_decisions(facts: Facts, week: Week, draft: Draft) -> list[OwnerDecision]:
    """The decisions that the week asks of the owner, then the unanswered earlier ones."""
    answers = facts.decisions.answers
    earlier = (row for row in facts.weeks.winners() if row.week < week and not row.is_imported)
    asks = {row.week: row.asks for row in earlier} | {week: asked_decisions(draft)}
    decisions = [
        OwnerDecision(
            asked_in,
            ItemPath(ask.medium, "tryNext", ask.index),
            ask.text,
            ask.operation,
            answers.get(answer_key(asked_in, ask.medium, ask.text, ask.operation)),
        )
        for asked_in, ask in _without_restated(asks)
    ]
    own = [decision for decision in decisions if decision.week == week]
    return own + [old for old in reversed(decisions) if old.week != week and not old.answer]


def _without_restated(
    asks: dict[Week, list[AskedDecision]],
) -> Iterator[tuple[Week, AskedDecision]]:
    """The decisions, less each `existing` Try that only restates an earlier one."""
    known: set[tuple[str, str]] = set()
    for week, of_week in asks.items():
        for ask in of_week:
            terms = comparable(ask.text), comparable(ask.operation)
            if ask.is_new or terms not in known:
                yield week, ask
            known.add(terms)


def answer_in_words(answer: Answer, limit: int = 48) -> str:
    verb = "approved" if isinstance(answer, Approved) else "declined"
    note = f": {quoted(answer.text, limit)}" if answer.text else ""
    return f"{verb} {quoted(answer.item, limit)} ({answer.week}){note}"


def comments_to_answer(workspace: Workspace, facts: Facts) -> list[str]:
    """Each comment that has no reply yet, in a sentence that says how to give one."""
    comments = {comment.id: comment for comment in facts.decisions.of(Comment)}
    weeks = sorted(filter(None, {Week.read(comment.week) for comment in comments.values()}))
    sentences: list[str] = []
    for week in (week for week in weeks if facts.decisions.pending_comments(week, facts.weeks)):
        document = read_draft(workspace, workspace.draft(week))
        draft = parse_draft(document, facts, week).draft if document else Draft()
        for thread in threads_in(draft, week, facts):
            if thread.state == "waiting" and (comment := comments.get(thread.key)):
                reply = f"`retro item reply {thread.place} TEXT --week {week}`"
                sentences.append(f"{_remark_in_words(comment)}. Answer with {reply}")
    return sentences


def recent_answers(facts: Facts) -> list[str]:
    """What the operator said since the last recorded week and needs no `done`, oldest first.

    One that is given on a Monday thus stays for that week, and is in its draft.
    """
    since = 0.0
    if latest := max(facts.weeks, default=None):
        since = min(latest.end(facts.policy.zone).timestamp(), facts.weeks.rows(latest)[0].seconds)
    rows = [row for row in facts.decisions.rows if isinstance(row, Answer | Note | NoteWithdrawn)]
    left_out = {row_id for row in rows for row_id in row.supersedes}
    left_out.update(row.id for row in instructions(facts))
    return [_in_words(row) for row in rows if row.seconds >= since and row.id not in left_out]


def _in_words(row: Answer | Note | NoteWithdrawn) -> str:
    if isinstance(row, NoteWithdrawn):
        return f"withdrew the note {quoted(row.text, _LONGEST_QUOTE)}"
    if isinstance(row, Answer):
        return answer_in_words(row, _LONGEST_QUOTE)
    return _remark_in_words(row)


def _with_next_step(instruction: Instruction) -> str:
    step = "Do it, then" if isinstance(instruction, Approved) else "Keep to it, or once it is done"
    return f"{_in_words(instruction)}. {step}: `retro done {instruction.short_id} TEXT`"


def _remark_in_words(remark: Comment | Note) -> str:
    words = quoted(remark.text, _LONGEST_QUOTE)
    if isinstance(remark, Note):
        return f"left a note on {_subject_of(remark)}: {words}"
    if remark.findings:
        findings = counted(len(remark.findings), "finding")
        return f"handed {remark.week} back with {findings}, which `retro check` lists: {words}"
    return f"commented on {_subject_of(remark)}: {words}"


def _subject_of(remark: Remark) -> str:
    if not remark.medium:
        return remark.week
    if remark.section not in SECTIONS:
        return f"{remark.medium} in {remark.week}"
    part = quoted(remark.item) if remark.item else f"the {SECTIONS[remark.section]} list"
    return f"{part} of {remark.medium} in {remark.week}"


def operators_words(workspace: Workspace, facts: Facts) -> list[str]:
    """What waits for a reply, the open approvals, the open notes and the rest, latest first."""
    latest_first = open_instructions(facts)[::-1]
    notes_last = sorted(latest_first, key=lambda row: isinstance(row, Note))
    return [
        *comments_to_answer(workspace, facts),
        *map(_with_next_step, notes_last),
        *reversed(recent_answers(facts)),
    ]
