"""What the actions need. Each function says why its need is not met, or gives None if it is."""

from ...authority.reviewing import why_not_sign_off
from ...models.paths import SUMMARY
from .session import ReviewSession


def needs_row(session: ReviewSession) -> str | None:
    if not session.draft.is_loaded:
        return "the draft does not parse; E opens it in your editor"
    return None if session.row else "select an item first"


def needs_draft(session: ReviewSession) -> str | None:
    return None if session.draft.is_loaded else needs_row(session)


def needs_item(session: ReviewSession) -> str | None:
    if session.row and not session.row.item:
        return "select an item first"
    return needs_row(session)


def needs_text(session: ReviewSession) -> str | None:
    return None if session.row and session.row.section == SUMMARY else needs_item(session)


def needs_other_medium(session: ReviewSession) -> str | None:
    has_several = len(session.requirements.labels) > 1
    return needs_item(session) if has_several else "there is only one medium"


def needs_prior_try(session: ReviewSession) -> str | None:
    is_prior_try = session.row and session.row.item and session.row.section == "priorTryReview"
    return None if is_prior_try else "select an item under Prior Try first"


def needs_week(session: ReviewSession) -> str | None:
    return None if session.week else "the draft names no valid week"


def needs_text_of_week(session: ReviewSession) -> str | None:
    return needs_week(session) or needs_text(session)


def needs_readable_week(session: ReviewSession) -> str | None:
    return needs_draft(session) or needs_week(session)


def needs_test_command(session: ReviewSession) -> str | None:
    if not session.facts.policy.test_command:
        return "the policy has no testCommand"
    return needs_readable_week(session)


def needs_loosening(session: ReviewSession) -> str | None:
    return None if session.facts.loosenings else "nothing in it is looser"


def needs_findings(session: ReviewSession) -> str | None:
    return None if session.shown_findings else "there are no findings"


def needs_step(session: ReviewSession, redo: bool) -> str | None:
    return None if session.edits.can_step(redo) else "there is none"


def needs_unreviewed_row(session: ReviewSession) -> str | None:
    if session.recorded_row is None:
        return "this week is not recorded"
    if not session.is_as_recorded:
        return "this is a rewrite, not the recorded row; H shows that"
    return why_not_sign_off(session.recorded_row, session.facts)


def needs_backing(session: ReviewSession) -> str | None:
    return None if session.backing else "select a Try that has code behind it"


def needs_thread(session: ReviewSession) -> str | None:
    thread = session.thread
    if thread and thread.state == "waiting":
        return "the agent has not replied yet"
    return None if thread else "select an item that has a comment"
