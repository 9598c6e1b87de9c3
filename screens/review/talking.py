"""The operator's comments. Each goes to the decisions ledger first, then into the draft."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from ...gates.week import operator
from ...gates.week.rules.review import place_comments
from ...models.document import Node
from ...models.draft import Review
from ...models.findings import Location
from ...models.text import comparable, says_something
from ...reports.lines import Line
from ...reports.week import conversation
from .. import dialogs
from .outline import Row, row_path

if TYPE_CHECKING:
    from .screen import ReviewScreen


def comment(screen: ReviewScreen, at: Location | None = None) -> None:
    """Comment on the row under the cursor, or deal with the comment that belongs `at` a path."""
    session, row = screen.session, screen.live_row
    if not (row and session.week and session.report.case):
        return
    week, place = session.week, row_path(at) if at else row.path
    item = row.item if row.path == place else None
    asked, reply = (item.text_at(("review", key)) if item else "" for key in ("comment", "reply"))
    unanswered = "" if says_something(reply) else asked
    # A new comment replaces those here that still wait, whether or not the draft has kept them.
    waiting = [
        one
        for one, (path, is_present) in place_comments(session.report.case).items()
        if path == place and (not is_present or comparable(one.text) == comparable(unanswered))
    ]
    lines: list[Line] = [[(row.text if item or not waiting else waiting[0].item, "strong")]]
    if asked and not unanswered:
        lines += conversation(Review(comment=asked, reply=reply))
    if waiting and not unanswered:
        lines.append([("The draft no longer holds this comment of yours.", "warn")])
    lines.append([("The week cannot be recorded until the agent replies.", "muted")])
    unsent = session.unsent["comment"]

    async def answered(text: str) -> None:
        workspace = session.workspace
        if text:
            about = row.text if item or not waiting else waiting[0].item
            await asyncio.to_thread(operator.comment, workspace, week, place, about, text, waiting)
        elif waiting:
            await asyncio.to_thread(operator.withdraw, workspace, week, waiting)
        unsent.text = ""
        now = screen.live_row
        if item and now and now.item and now.key == row.key:
            session.edit(_with_comment(session.document, now, text), undoable=False)
        await screen.sync(now=True)

    start = unanswered or (waiting[0].text if waiting else unsent.text)
    screen.ask(
        dialogs.CommentDialog(lines, start, bool(unanswered or waiting), unsent.keep), answered
    )


def _with_comment(document: Node, row: Row, text: str) -> Node:
    """An answered exchange moves to `earlier`; an unanswered comment is replaced."""
    path = (*row.path, "review")
    asked, reply = (document.text_at((*path, key)) for key in ("comment", "reply"))
    if says_something(reply):
        if not text:
            return document
        exchange = Node.of({"comment": asked, "reply": reply})
        document = document.insert(
            (*path, "earlier"), len(document.items_at((*path, "earlier"))), exchange
        )
    if text:
        return document.set((*path, "comment"), text).set((*path, "reply"), None)
    document = document.remove((*path, "comment")).remove((*path, "reply"))
    return document if document.items_at((*path, "earlier")) else document.remove(path)
