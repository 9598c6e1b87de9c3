"""Choosing between two versions of a field."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, cast

from ...models.findings import dotted
from ...models.merge import Choice, Conflict
from ...reports.lines import Line
from .. import dialogs

if TYPE_CHECKING:
    from .screen import ReviewScreen

# A dialog that opened in mid-sentence would take the next keys as its answer.
_QUIET_SECONDS = 0.7
_BUTTONS = {"both": "Keep both", "ours": "Keep mine", "theirs": "Take the file's"}


def offer_conflict(screen: ReviewScreen) -> None:
    session = screen.session
    is_quiet = time.monotonic() - session.edited_at > _QUIET_SECONDS
    open_ones = [one for one in session.draft.conflicts if one not in session.choices]
    if open_ones and is_quiet and screen.is_active and not session.is_choosing:
        _ask(screen, open_ones[0])


def _ask(screen: ReviewScreen, conflict: Conflict) -> None:
    session = screen.session
    lines: list[Line] = [
        [(dotted(conflict.path), "muted")],
        [],
        [("Yours", "accent")],
        [(conflict.ours, "")],
        [],
        [("The file's", "accent")],
        [(conflict.theirs, "")],
    ]

    async def chosen(choice: str) -> None:
        session.choices[conflict], session.is_choosing = cast("Choice", choice), False
        await screen.sync(now=True)

    session.is_choosing = True
    screen.ask(
        dialogs.Question("You both changed this field", lines, _BUTTONS), chosen, otherwise="both"
    )
