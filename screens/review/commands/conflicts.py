"""Choosing between two versions of a field."""

import time
from typing import cast

from ....documents.merge import Conflict, Resolution
from ....models.paths import dotted
from ....reports.lines import BLANK, line_of
from ...dialogs.dialog import Question
from ..session_screen import SessionScreen

# A dialog that opened in mid-sentence would take the next keys as its answer.
_QUIET_SECONDS = 0.7
_BUTTONS = {"both": "Keep both", "ours": "Keep mine", "theirs": "Take the file's"}


class ConflictAsker:
    def __init__(self, screen: SessionScreen) -> None:
        self._screen, self._is_asking = screen, False

    def ask_next(self) -> None:
        session = self._screen.session
        is_quiet = time.monotonic() - session.saving.edited_at > _QUIET_SECONDS
        conflicts = session.draft.conflicts
        waiting = [conflict for conflict in conflicts if conflict.key not in session.resolutions]
        if waiting and is_quiet and self._screen.is_active and not self._is_asking:
            self._ask(waiting[0])

    def _ask(self, conflict: Conflict) -> None:
        lines = [line_of(dotted(conflict.path), "muted")]
        for title, text in (("Yours", conflict.ours), ("The file's", conflict.theirs)):
            lines += (BLANK, line_of(title, "accent"), line_of(text))

        async def chosen(answer: str) -> None:
            self._screen.session.resolutions[conflict.key] = cast("Resolution", answer)
            self._is_asking = False
            await self._screen.sync(now=True)

        self._is_asking = True
        question = Question("You both changed this field", lines, _BUTTONS)
        self._screen.ask(question, chosen, otherwise="both")
