"""Leaving the open week: for another one, or for good."""

import asyncio
from collections.abc import Callable

from ....models.lines import line_of
from ....models.paths import ItemPath
from ....models.week import Week
from ...dialogs.dialog import ChoiceDialog
from ..session import ReviewSession
from ..session_screen import SessionScreen
from .item_editing import close_form
from .reading import open_reader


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
    question = ChoiceDialog("Leave and lose them?", lines, {"stay": "Stay", "leave": "Leave"})
    screen.ask(question, lambda answer: answer == "leave" and go())


async def quit_app(screen: SessionScreen) -> None:
    def go() -> None:
        draft = screen.session.draft
        note = f"edits that have not reached {draft.name} will return when you open it"
        screen.app.exit(note if draft.is_dirty and draft.is_safe else None)

    await _leave(screen, go)


async def open_week(screen: SessionScreen, week: Week, read_from: ItemPath | None = None) -> None:
    """Open a week in the panes or, with `read_from`, in the reader at that place."""
    old = screen.session

    def start_reading(session: ReviewSession) -> None:
        session.cursor.has_moved = session.select(read_from)
        session.cursor.mode = "read"

    async def go() -> None:
        new = await asyncio.to_thread(ReviewSession, old.workspace, old.facts, week)
        if read_from:
            await new.sync(now=True)
            start_reading(new)
        screen.post_message(screen.Replaced(new))

    if week != old.filed_under:
        await _leave(screen, go)
    elif read_from:
        start_reading(old)
        open_reader(screen)
