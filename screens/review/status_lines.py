"""The line that says whether the week can be recorded, and the banner under it."""

from collections.abc import Iterator

from rich.cells import cell_len

from ...authority.report import key_alerts, key_line, unreviewed
from ...models.lines import Line, Span, labelled, line_of
from ...models.text import counted, one_line
from ...reports.week_report import row_status
from .session import ReviewSession


def status_line(session: ReviewSession, width: int) -> Line:
    week = session.week
    coverage = session.progress.coverage
    views = {"zoom ": session.cursor.is_zoomed, "filter ": session.cursor.only_findings}
    modes = "".join(name for name, is_on in views.items() if is_on)
    left: list[Span] = [(f"{week or session.draft.name}  ", "strong"), *_verdict(session)]
    right: list[Span] = [
        (modes, "warn"),
        (f"{coverage.seen}/{coverage.total} seen  ", "muted"),
        _saving(session),
    ]
    room = width - sum(cell_len(text) for text, _ in (*left, *right))
    if week and room > 20:
        left.insert(1, (f"{week.days}  ", "muted"))
        room -= len(week.days) + 2
    return [*left, (" " * max(room, 1), ""), *right]


def _verdict(session: ReviewSession) -> Line:
    report = session.report
    if session.recorded_row and session.is_as_recorded:
        return [("✓ Recorded · ", "good"), *row_status(session.recorded_row, session.facts)[:1]]
    if report.blockers:
        return [(f"✗ Cannot be recorded: {counted(len(report.blockers), 'error')}", "bad")]
    if report.is_pending:
        return [("… Checking against git", "muted")]
    return [(f"✓ Can be recorded: ctrl+s{' supersedes' if session.recorded_row else ''}", "good")]


def _saving(session: ReviewSession) -> Span:
    if not session.draft.is_dirty:
        return ("saved" if session.draft.exists else "", "muted")
    return ("NOT SAVED", "bad") if session.saving.failure else ("saving", "muted")


def alarms(session: ReviewSession) -> Iterator[Line]:
    """What stays on show for as long as it is true."""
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
    yield from key_alerts(session.facts, session.key_standing)
    if reason := session.report.floors_reason:
        yield [(f"! This week's floors were lowered: {one_line(reason)}", "warn")]
    if changed := session.watch.news.changed_routines:
        yield [
            (
                f"! Files have changed under {', '.join(changed)} since you approved "
                "it. V shows which.",
                "warn",
            )
        ]
    if session.watch.failure:
        yield [(f"✗ {session.watch.failure}", "bad")]


def briefing_lines(session: ReviewSession, most_actions: int) -> Iterator[Line]:
    briefing = session.briefing
    if row := session.recorded_elsewhere:
        yield line_of(f"! {row.week} was recorded elsewhere ({row.when}, via {row.via}).", "warn")
    yield from (line_of(f"! {note}", "warn") for note in briefing.notes[:2])
    if not briefing.is_shown:
        return
    enrolments = session.facts.signatures.enrolments
    if enrolments and enrolments[-1].replaces_a_lost_key:
        yield key_line(session.facts.signatures, session.key_standing)
    for line in session.watch.news.troubles:
        yield [*line, (" V opens", "muted")]
    if waiting := unreviewed(session.facts):
        more = f" and {len(waiting) - 1} more" if len(waiting) > 1 else ""
        yield [
            (f"{waiting[-1].week}{more}: recorded headlessly, not yet reviewed.", "warn"),
            (" o opens, esc hides", "muted"),
        ]
    if count := sum(thread.state == "answered" for thread in session.threads()):
        yield [
            (f"{counted(count, 'thread')} answered and not resolved.", "warn"),
            (" C opens", "muted"),
        ]
    if exceptions := session.watch.news.exceptions:
        yield [(f"Protocol: {exceptions}.", "warn"), (" R opens", "muted")]
    hidden = max(len(briefing.actions) - most_actions, 0)
    for number, action in enumerate(briefing.actions[hidden:]):
        more = f" (+{hidden}: o)" if hidden and not number else ""
        yield labelled(f"As operator{more}: ", str(action))
