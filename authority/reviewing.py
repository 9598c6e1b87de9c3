"""The operator's review: comments, notes, answers to owner decisions, and signing a week off."""

from collections.abc import Sequence

from ..documents.tree import Node
from ..ledgers.decisions import (
    Approved,
    Comment,
    CommentWithdrawn,
    Declined,
    Note,
    NoteWithdrawn,
    SignOff,
    ThreadMarked,
)
from ..ledgers.facts import Facts
from ..ledgers.ledger import DECISIONS
from ..ledgers.rows import RowT, ids_of
from ..ledgers.secrets import TOKEN_SHAPES
from ..ledgers.weeks import Coverage, WeekRow
from ..models.errors import Refused
from ..models.paths import ItemPath
from ..models.text import comparable, says_something
from ..models.week import Week
from ..week.answers import OwnerDecision
from ..week.instructions import Instruction, open_instruction
from ..week.rules.review_rules import place_comments
from ..week.threads import Thread
from ..week.validation import Validation
from .operator import Operator


def waiting_comments(validation: Validation, place: ItemPath) -> list[Comment]:
    """The comments on a place that have no reply, whether or not the draft still holds them."""
    item = validation.draft.subjects().get(place)
    review = item.review if item else None
    unanswered = review.comment if review and not says_something(review.reply) else ""
    return [
        placed.comment
        for placed in place_comments(validation)
        if placed.place == place
        and (not placed.is_in_draft or comparable(placed.comment.text) == comparable(unanswered))
    ]


def add_comment(
    operator: Operator,
    week: Week,
    place: ItemPath,
    item_text: str,
    text: str,
    replaces: Sequence[Comment] = (),
    findings: Sequence[str] = (),
) -> Comment:
    """Keep a comment outside the draft, where deleting it from the file cannot close it.

    One on the whole week, with the `findings` that are open, hands the week back.
    """
    row = Comment(
        week=str(week),
        medium=place.medium,
        section=place.section,
        item=TOKEN_SHAPES.without_tokens(item_text),  # the comment may be about that very token
        text=text,
        withdraws=[comment.id for comment in replaces],
        findings=list(map(TOKEN_SHAPES.without_tokens, findings)),
    )
    return _append(operator, row)


def add_note(operator: Operator, week: Week, place: ItemPath, item_text: str, text: str) -> Note:
    item = TOKEN_SHAPES.without_tokens(item_text)
    row = Note(week=str(week), medium=place.medium, section=place.section, item=item, text=text)
    return _append(operator, row)


def answer_decision(
    operator: Operator, decision: OwnerDecision, is_approved: bool, note: str = ""
) -> Approved | Declined:
    """Approve or decline an owner decision, in place of any earlier answer."""
    row_type = Approved if is_approved else Declined
    row = row_type(
        week=str(decision.week),
        medium=decision.place.medium,
        section=decision.place.section,
        item=decision.text,
        operation=decision.operation,
        text=note,
        supersedes=ids_of(decision.answer),
    )
    return _append(operator, row)


def withdraw_instruction(operator: Operator, typed_id: str) -> Instruction:
    """Take back an open note or approval. A decision then stands as declined, and asks no more."""
    with operator.locked() as facts:
        taken = open_instruction(facts, typed_id)
        if isinstance(taken, Note):
            row = NoteWithdrawn(week=taken.week, about=taken.id, text=taken.text)
        else:
            row = Declined(
                week=taken.week,
                medium=taken.medium,
                section=taken.section,
                item=taken.item,
                operation=taken.operation,
                supersedes=[taken.id],
            )
        operator.append(DECISIONS, row)
    return taken


def withdraw_comments(operator: Operator, week: Week, comments: Sequence[Comment]) -> None:
    texts = " / ".join(comment.text for comment in comments)
    row = CommentWithdrawn(
        week=str(week),
        text=TOKEN_SHAPES.without_tokens(texts),
        withdraws=[comment.id for comment in comments],
    )
    _append(operator, row)


def with_comment(root: Node, place: ItemPath, text: str) -> Node:
    """Put a comment into the draft. An empty text takes an unanswered comment out."""
    comment, reply, earlier = ((*place.review, key) for key in ("comment", "reply", "earlier"))
    if says_something(root.text_at(reply)):
        if not text:
            return root
        exchange = Node.of({"comment": root.text_at(comment), "reply": root.text_at(reply)})
        root = root.append(earlier, exchange)
    if text:
        return root.set(comment, text).set(reply, None)
    root = root.remove(comment).remove(reply)
    return root if root.items_at(earlier) else root.remove(place.review)


def why_not_sign_off(row: WeekRow, facts: Facts) -> str | None:
    winner = facts.weeks.winner(row.week)
    if row.is_imported:
        return "an imported week is not reviewed"
    if winner is None or row.id != winner.id:
        return "only a week's winning row can be signed off"
    return "it is already reviewed" if facts.decisions.has_reviewed(row) else None


def sign_off(operator: Operator, row: WeekRow, coverage: Coverage) -> None:
    with operator.locked() as facts:
        if why_not := why_not_sign_off(row, facts):
            raise Refused(f"Not signed off: {why_not}.")
        operator.append(DECISIONS, SignOff(week=str(row.week), row=row.id, coverage=coverage))


def toggle_thread(operator: Operator, thread: Thread) -> bool:
    """Resolve an answered thread, or reopen a resolved one. Returns whether it is resolved now."""
    if thread.state == "waiting":
        raise Refused("the agent has not replied yet. To take the comment back, withdraw it.")
    is_resolved = thread.state == "answered"
    row = ThreadMarked(week=str(thread.week), comment=thread.key, resolved=is_resolved)
    _append(operator, row)
    return is_resolved


def _append(operator: Operator, row: RowT) -> RowT:
    with operator.workspace.locked():
        return operator.append(DECISIONS, row)
