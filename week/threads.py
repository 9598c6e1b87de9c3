"""Threads: the comments on one thing, with their replies. Only the operator closes one."""

from typing import Literal, NamedTuple

from ..ledgers.decisions import Comment, ThreadMarked
from ..ledgers.facts import Facts
from ..ledgers.rows import row_id
from ..models.draft import Draft, Exchange
from ..models.paths import ItemPath
from ..models.text import comparable, says_something
from ..models.week import Week
from .rules.review_rules import exchanges_of

ThreadState = Literal["waiting", "answered", "resolved"]


class Thread(NamedTuple):
    week: Week
    place: ItemPath
    subject: str  # the item's text; blank for a list or the week
    exchanges: list[Exchange]
    key: str  # the id of its latest comment
    state: ThreadState


def threads_in(draft: Draft, week: Week, facts: Facts) -> list[Thread]:
    """The week's threads, also those whose comment was taken out of the draft unanswered."""
    decisions = facts.decisions
    comments = [comment for comment in decisions.of(Comment) if comment.week == str(week)]
    marks = {mark.comment: mark.resolved for mark in decisions.of(ThreadMarked)}
    row = facts.weeks.winner(week)
    # Before format 3 a thread could not be resolved, and ended with the review of its week.
    was_closed_by_review = bool(row and row.v < 3 and decisions.has_reviewed(row))
    threads: list[Thread] = []
    for place, item in draft.subjects().items():
        if not (exchanges := exchanges_of(item)):
            continue
        key = _key_of(exchanges[-1], week, place, comments)
        state: ThreadState = "resolved" if marks.get(key, was_closed_by_review) else "answered"
        if not all(says_something(exchange.reply) for exchange in exchanges):
            state = "waiting"
        threads.append(Thread(week, place, item.text, exchanges, key, state))
    present = {comparable(exchange.comment) for thread in threads for exchange in thread.exchanges}
    for comment in decisions.pending_comments(week, facts.weeks):
        if comparable(comment.text) not in present:
            place = ItemPath(comment.medium, comment.section)
            exchange = Exchange(comment=comment.text)
            threads.append(Thread(week, place, comment.item, [exchange], comment.id, "waiting"))
    return threads


def _key_of(exchange: Exchange, week: Week, place: ItemPath, comments: list[Comment]) -> str:
    """A comment's id. One that was typed into the file has no row, so its words give the id."""
    words = comparable(exchange.comment)
    same = [comment for comment in comments if comparable(comment.text) == words]
    own = [comment for comment in same if comment.medium == place.medium] or same
    return own[-1].id if own else row_id({"week": str(week), "comment": words})


def recorded_threads(facts: Facts, but: Week | None) -> list[Thread]:
    """The threads of the recorded weeks other than `but`, the latest week first."""
    commented = {comment.week for comment in facts.decisions.of(Comment)} - {str(but)}
    rows = (row for row in reversed(facts.weeks.winners()) if str(row.week) in commented)
    return [thread for row in rows for thread in threads_in(row.draft, row.week, facts)]
