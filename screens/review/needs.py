"""What actions need. Each function says why its need is not met, or nothing if it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...gates.week.operator import why_not_sign_off
from .outline import SUMMARY

if TYPE_CHECKING:
    from .screen import ReviewScreen


def row(screen: ReviewScreen) -> str | None:
    if not screen.session.draft.is_loaded:
        return "the draft does not parse; E opens it in your editor"
    return None if screen.row else "no row is on show in this pane"


def text(screen: ReviewScreen) -> str | None:
    return None if screen.row and screen.row.section == SUMMARY else item(screen)


def item(screen: ReviewScreen) -> str | None:
    return row(screen) or (None if screen.row and screen.row.item else "select an item first")


def other_medium(screen: ReviewScreen) -> str | None:
    return item(screen) if len(screen.panes) > 1 else "there is only one medium"


def prior_try(screen: ReviewScreen) -> str | None:
    is_prior = screen.row and screen.row.item and screen.row.section == "priorTryReview"
    return None if is_prior else "select an item under Prior Try first"


def commentable_item(screen: ReviewScreen) -> str | None:
    return valid_week(screen) or item(screen)


def valid_week(screen: ReviewScreen) -> str | None:
    return None if screen.session.week else "the draft names no valid week"


def runnable_tests(screen: ReviewScreen) -> str | None:
    if not screen.session.facts.policy.test_command:
        return "the policy has no testCommand"
    return open_week(screen)


def loosening(screen: ReviewScreen) -> str | None:
    return None if screen.session.facts.loosenings else "nothing in it is looser"


def findings(screen: ReviewScreen) -> str | None:
    return None if screen.session.shown_findings else "there are no findings"


def step(screen: ReviewScreen, redo: bool) -> str | None:
    return None if screen.session.edits.can_step(redo) else "there is none"


def unreviewed_row(screen: ReviewScreen) -> str | None:
    session = screen.session
    if session.row is None:
        return "this week is not recorded"
    if not session.is_as_recorded:
        return "this is a rewrite, not the recorded row; H shows that"
    return why_not_sign_off(session.row, session.facts)


def open_week(screen: ReviewScreen) -> str | None:
    return row(screen) or valid_week(screen)
