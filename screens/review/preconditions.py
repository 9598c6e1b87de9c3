"""What the actions need. Each function says why its need is not met, or gives None if it is."""

from ...authority.reviewing import why_not_sign_off
from ...models.paths import SUMMARY
from ...week.instructions import open_instructions
from .session import ReviewSession


def draft(session: ReviewSession) -> str | None:
    return None if session.draft.is_loaded else "the draft does not parse; E opens it"


def row(session: ReviewSession) -> str | None:
    return draft(session) or (None if session.row else "choose an item first")


def item(session: ReviewSession) -> str | None:
    return draft(session) or (None if session.row and session.row.item else "choose an item first")


def text(session: ReviewSession) -> str | None:
    return None if session.row and session.row.section == SUMMARY else item(session)


def media(session: ReviewSession) -> str | None:
    return item(session) if len(session.requirements.labels) > 1 else "there is only one medium"


def instruction(session: ReviewSession) -> str | None:
    return None if open_instructions(session.facts) else "none is open"


def week(session: ReviewSession) -> str | None:
    return None if session.week else "the draft names no valid week"


def readable_week(session: ReviewSession) -> str | None:
    return draft(session) or week(session)


def test_command(session: ReviewSession) -> str | None:
    if not session.facts.policy.runs_tests:
        return "the policy has no testCommand"
    return readable_week(session)


def loosening(session: ReviewSession) -> str | None:
    return None if session.facts.loosenings else "nothing in it is looser"


def findings(session: ReviewSession) -> str | None:
    return None if session.shown_findings else "there are none"


def edit(session: ReviewSession, redo: bool = False) -> str | None:
    return None if session.edits.can_step(redo) else "there is none"


def unreviewed_row(session: ReviewSession) -> str | None:
    if session.recorded_row is None:
        return "it is not recorded"
    if not session.is_as_recorded:
        return "this is a rewrite, not the recorded week; H shows that"
    return why_not_sign_off(session.recorded_row, session.facts)


def code(session: ReviewSession) -> str | None:
    return None if session.mechanism_code else "choose a Try that has code behind it"


def thread(session: ReviewSession) -> str | None:
    if session.thread is None:
        return "choose an item that has a comment"
    return "the agent has not replied yet" if session.thread.state == "waiting" else None
