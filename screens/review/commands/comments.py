"""The operator's comments. Each goes to the decisions ledger first, then into the draft."""

import asyncio

from ....gates.operator.reviewing import (
    add_comment,
    waiting_comments,
    with_comment,
    withdraw_comments,
)
from ....gates.operator.threads import toggle_thread
from ....models.draft import Review
from ....models.paths import ItemPath
from ....models.text import says_something
from ....reports.lines import line_of
from ....reports.week_reading import conversation
from ...dialogs.text_dialogs import CommentDialog
from ..session_screen import SessionScreen


def write_comment(screen: SessionScreen, place: ItemPath | None = None) -> None:
    """Comment on the row under the cursor, or deal with the comments that belong at `place`."""
    session, row = screen.session, screen.session.row
    week, validation = session.week, session.report.validation
    if not (row and week and validation):
        return
    place = place or row.place
    item = validation.statements.get(place)
    review = (item and item.review) or Review()
    is_answered = says_something(review.reply)
    unanswered = "" if is_answered else review.comment
    waiting = waiting_comments(validation, place)
    subject = waiting[0].item if waiting and not item else row.text
    lines = [line_of(subject, "strong")]
    if is_answered:
        lines += conversation(Review(comment=review.comment, reply=review.reply))
    if waiting and not unanswered:
        lines.append(line_of("The draft no longer holds this comment of yours.", "warn"))
    lines.append(line_of("The week cannot be recorded until the agent replies.", "muted"))
    unsent = session.unsent["comment"]

    async def send(text: str) -> None:
        operator = session.operator
        if text:
            await asyncio.to_thread(add_comment, operator, week, place, subject, text, waiting)
        elif waiting:
            await asyncio.to_thread(withdraw_comments, operator, week, waiting)
        unsent.text = ""
        if item and (moved := row.within(session.root)):
            session.edit(with_comment(session.root, moved.place, text), undoable=False)
        await screen.sync(now=True)

    start = unanswered or (waiting[0].text if waiting else unsent.text)
    screen.ask(CommentDialog(lines, start, bool(unanswered or waiting), unsent.keep), send)


async def resolve_or_reopen(screen: SessionScreen) -> None:
    if thread := screen.session.thread:
        is_resolved = await asyncio.to_thread(toggle_thread, screen.session.operator, thread)
        screen.session.see(thread.place)
        await screen.sync(now=True)
        screen.say(
            "Resolved. r reopens it." if is_resolved else "Reopened. c asks the agent again."
        )
