"""The line that says whether the week can be recorded, and the one line of banner under it."""

from collections.abc import Iterator

from rich.cells import cell_len

from ...authority.report import key_alerts, key_line, unreviewed
from ...models.lines import Line, Span, line_of
from ...models.text import counted, one_line
from ...reports.week_report import row_status
from .session import ReviewSession

_VERDICT_MARKS = {"good": "✓ ", "bad": "✗ ", "muted": "… "}


def status_line(session: ReviewSession, width: int) -> Line:
    week, coverage = session.week, session.progress.coverage
    left: list[Span] = [(f"{week or session.draft.name}  ", "strong"), *_verdict_spans(session)]
    right: list[Span] = [
        (f"{coverage.seen}/{coverage.total} seen", "muted"),
        *_saving_spans(session),
    ]
    if session.proving:
        right.insert(0, ("proving {}/{}  ".format(*session.proving), "accent"))
    room = width - sum(cell_len(text) for text, _ in (*left, *right))
    if week and room > 20:
        left.insert(1, (f"{week.days}  ", "muted"))
        room -= len(week.days) + 2
    return [*left, (" " * max(room, 1), ""), *right]


def _verdict_spans(session: ReviewSession) -> Line:
    if session.recorded_row and session.is_as_recorded:
        return [("✓ Recorded · ", "good"), *row_status(session.recorded_row, session.facts)[:1]]
    verdict = session.report.verdict
    words = verdict.words.removeprefix("is ").capitalize()
    if verdict.state == "refused":
        words += f": {counted(len(verdict.repairs), 'error')}"
        words += " so far" if session.report.is_pending else ""
    elif verdict.state in ("ready", "needs-reason"):
        words += ": ctrl+s"
    return [(_VERDICT_MARKS.get(verdict.tone, "") + words, verdict.tone)]


def _saving_spans(session: ReviewSession) -> Iterator[Span]:
    if session.draft.is_dirty:
        yield ("  NOT SAVED", "bad") if session.saving.failure else ("  saving", "muted")
    elif session.draft.exists:
        yield "  saved", "muted"


def banner(session: ReviewSession) -> list[Line]:
    """The most urgent line, if there is any. Escape hides a notice, and never an alarm."""
    lines = list(_alarms(session))
    if session.cursor.mode == "browse":
        lines += (line for line in _notices(session) if line not in session.hidden_notices)
    return lines[:1]


def _alarms(session: ReviewSession) -> Iterator[Line]:
    draft = session.draft
    kept = " Your edits are kept aside." if draft.is_dirty and draft.is_safe else ""
    if session.saving.failure:
        risk = kept or " Your latest edits are only in this window."
        risk = risk if draft.is_dirty else ""
        yield [(f"✗ Could not save: {session.saving.failure}.{risk}", "bad")]
    if draft.unreadable:
        yield [(f"✗ {draft.name} does not parse and is left untouched. E opens it.{kept}", "bad")]
    elif draft.conflicts:
        yield [("! The draft changed on disk in a field that you edited too.", "warn")]
    elif draft.is_waiting:
        yield [(f"! {draft.name} looks half-written or is gone. Waiting a moment.{kept}", "warn")]
    if session.watch.failure:
        yield [(f"✗ {session.watch.failure}", "bad")]
    if alerts := list(key_alerts(session.facts, session.key_standing)):
        more = f"  H shows {len(alerts) - 1} more" if len(alerts) > 1 else ""
        yield [*alerts[0], (more, "muted")]


def _notices(session: ReviewSession) -> Iterator[Line]:
    facts = session.facts
    if row := session.recorded_elsewhere:
        yield line_of(f"{row.week} was recorded elsewhere, on {row.when}.", "warn")
    if session.draft.was_recovered:
        yield line_of("Recovered edits that had not reached the draft.", "warn")
    yield from (line_of(notice, "warn") for notice in facts.notices)
    if actions := session.unacknowledged:
        more = f" and {len(actions) - 1} more" if len(actions) > 1 else ""
        yield [("In your name: ", "warn"), (f"{actions[-1].summary}{more}", ""), _key_hint("H")]
    enrolments = facts.signatures.enrolments
    if enrolments and enrolments[-1].replaces_a_lost_key:
        yield key_line(facts.signatures, session.key_standing)
    if reason := session.report.floors_reason:
        yield line_of(f"This week's floors were lowered: {one_line(reason)}", "warn")
    if waiting := [row.week for row in unreviewed(facts) if row.week != session.week]:
        more = f" and {len(waiting) - 1} more" if len(waiting) > 1 else ""
        yield [
            (f"The agent recorded {waiting[-1]}{more}, not yet reviewed.", "warn"),
            _key_hint("H"),
        ]


def _key_hint(key: str) -> Span:
    return f"  {key} opens", "muted"
