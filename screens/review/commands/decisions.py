"""The operator's decisions: comments, a looser policy, and one week's floors."""

import asyncio
from collections.abc import Callable
from functools import partial

from ....authority.keys import request_to_sign
from ....authority.reviewing import (
    add_comment,
    toggle_thread,
    waiting_comments,
    with_comment,
    withdraw_comments,
)
from ....authority.waivers import accept_policy, lower_floors, propose_floors
from ....models.draft import Review
from ....models.lines import Line, line_of
from ....models.paths import ItemPath
from ....models.policy import WEEK_FLOORS
from ....models.text import says_something
from ....reports.week_reading import conversation
from ...dialogs.dialog import CommentDialog, FloorsDialog, ReasonDialog
from ...dialogs.signing import SigningDialog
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


# Accepting a looser policy, and lowering one week's floors.


def ask_to_accept_policy(screen: SessionScreen) -> None:
    session = screen.session
    shown = session.facts.loosenings
    lines = [line_of("From now on:", "muted")]
    lines += (line_of(f"- {loosening.message}") for loosening in shown)
    decide = partial(accept_policy, session.operator, shown)
    _ask_reason(screen, "Accept the looser policy?", lines, "Accept", decide)


def ask_to_lower_floors(screen: SessionScreen) -> None:
    session, week = screen.session, screen.session.week
    if week is None:
        return

    def chosen(floors: dict[str, int]) -> None:
        change = propose_floors(session.facts, week, floors)
        if not change.descriptions:
            screen.say("No floor was lowered.", "warn")
            return
        lines = [line_of(f"For {week} alone, and shown wherever it is read:", "muted")]
        lines += map(line_of, change.descriptions)
        decide = partial(lower_floors, session.operator, change)
        _ask_reason(screen, "Lower the floors?", lines, "Lower", decide)

    requirements = session.requirements
    highest = {
        name: max(requirements.floor(name, medium).min for medium in requirements.labels)
        for name in WEEK_FLOORS
    }
    screen.ask(FloorsDialog(f"The floors of {week}", highest), chosen)


def _ask_reason(
    screen: SessionScreen, title: str, lines: list[Line], verb: str, decide: Callable[[str], object]
) -> None:
    unsent, floor = screen.session.unsent["reason"], screen.session.facts.reason_floor

    async def signed(_: object = None) -> None:
        unsent.text = ""
        await screen.sync(now=True)

    async def decided(reason: str) -> None:
        operator = screen.session.operator
        if request_to_sign(operator):
            screen.ask(SigningDialog(title, lines, operator, lambda _: decide(reason)), signed)
        else:
            await asyncio.to_thread(decide, reason)
            await signed()

    screen.ask(ReasonDialog(title, lines, verb, floor, unsent.text, unsent.keep), decided)
