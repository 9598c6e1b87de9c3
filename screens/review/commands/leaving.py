"""Leaving the open week: for another one, or for good."""

import asyncio
from collections.abc import Callable

from ....models.lines import Line, Span, line_of
from ....models.paths import ItemPath
from ....models.week import Week
from ....reports.week_report import row_status
from ...dialogs.dialog import Question
from ...dialogs.picker import Picker, PickerEntry
from ..session import ReviewSession
from ..session_screen import SessionScreen
from .item_editing import close_form
from .reading import open_reader

_RECENT_WEEKS = 8
TOP = ItemPath("", "")  # no row has this place, so reading from it starts at the top


async def _leave(screen: SessionScreen, go: Callable[[], object]) -> None:
    close_form(screen)
    await screen.sync(now=True)
    if screen.session.draft.is_safe:
        await screen.attempt(go)
        return
    lines = [
        line_of(f"Could not save: {screen.session.saving.failure}.", "bad"),
        line_of(
            "Your latest edits are only in this window. Saving is retried while it stays open."
        ),
    ]
    question = Question("Leave and lose them?", lines, {"stay": "Stay", "leave": "Leave"})
    screen.ask(question, lambda answer: answer == "leave" and go())


async def quit_app(screen: SessionScreen) -> None:
    def go() -> None:
        draft = screen.session.draft
        note = f"edits that have not reached {draft.name} will return when you open it"
        screen.app.exit(note if draft.is_dirty and draft.is_safe else None)

    await _leave(screen, go)


async def open_week(screen: SessionScreen, week: Week, read_from: ItemPath | None = None) -> None:
    """In the panes or, with `read_from`, in the reader."""
    old = screen.session

    def start_reading(session: ReviewSession) -> None:
        session.cursor.has_moved = session.select(read_from)
        session.cursor.mode = "read"

    async def go() -> None:
        new = await asyncio.to_thread(ReviewSession, old.workspace, old.facts, week, is_first=False)
        if read_from:
            await new.sync(now=True)
            start_reading(new)
        screen.post_message(screen.Replaced(new))

    if week != old.filed_under:
        await _leave(screen, go)
    elif read_from:
        start_reading(old)
        open_reader(screen)


def switch_week(screen: SessionScreen) -> None:
    facts, drafted = screen.session.facts, screen.session.workspace.drafted_weeks()
    this_week = facts.policy.week_at(facts.now)

    def line(week: Week) -> Line:
        spans: list[Span] = [(f"{week}  {week.days:<17}", "strong")]
        if row := facts.weeks.winner(week):
            spans.append(("recorded · ", ""))
            spans += row_status(row, facts)
        else:
            spans.append(("not recorded", "muted"))
        if week in drafted:
            spans.append((" · has a draft", "accent"))
        return spans

    weeks = {*drafted, *facts.weeks, *(this_week - back for back in range(_RECENT_WEEKS))}
    entries = [PickerEntry(week, line(week)) for week in sorted(weeks, reverse=True)]
    screen.ask(Picker("Open a week", entries), lambda week: open_week(screen, week))
