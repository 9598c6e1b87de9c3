"""The line that says whether the week can be recorded, and the banner under it."""

from collections.abc import Iterator

from rich.cells import cell_len

from ...ledgers.local_state import Remembered
from ...models.text import counted, one_line
from ...reports.briefing import actions_to_show, operator_actions, unreviewed
from ...reports.lines import Line, Span, line_of
from ...reports.week import standing
from .session import Session


def status_line(session: Session, width: int, modes: str) -> Line:
    week = session.week
    seen, total = session.progress.tally(session.document)
    left: list[Span] = [(f"{week or session.draft.name}  ", "strong"), *_verdict(session)]
    right: list[Span] = [(modes, "warn"), (f"{seen}/{total} seen  ", "muted"), _saving(session)]
    room = width - sum(cell_len(text) for text, _ in (*left, *right))
    if week and room > 20:
        left.insert(1, (f"{week.days}  ", "muted"))
        room -= len(week.days) + 2
    return [*left, (" " * max(room, 1), ""), *right]


def _verdict(session: Session) -> Line:
    report = session.report
    if session.row and session.is_as_recorded:
        return [("✓ Recorded · ", "good"), *standing(session.row, session.facts)[:1]]
    if report.blockers:
        return [(f"✗ Cannot be recorded: {counted(len(report.blockers), 'error')}", "bad")]
    if report.is_pending:
        return [("… Checking against git", "muted")]
    return [(f"✓ Can be recorded: ctrl+s{' supersedes' if session.row else ''}", "good")]


def _saving(session: Session) -> Span:
    if not session.draft.is_dirty:
        return ("saved" if session.draft.exists else "", "muted")
    return ("NOT SAVED", "bad") if session.save_failure else ("saving", "muted")


def alarms(session: Session) -> Iterator[Line]:
    """What stays on show for as long as it is true."""
    draft = session.draft
    kept = " Your edits are kept aside." if draft.is_dirty and draft.is_safe else ""
    if session.save_failure:
        risk = kept or " Your latest edits are only in this window."
        yield [(f"✗ Could not save: {session.save_failure}.{risk * draft.is_dirty}", "bad")]
    if draft.unreadable:
        yield [(f"✗ {draft.name} does not parse and is left untouched. E opens it.{kept}", "bad")]
    elif draft.conflicts:
        yield [("! The draft changed on disk in a field that you edited too.", "warn")]
    elif draft.is_waiting:
        yield [(f"! {draft.name} looks half-written or is gone. Waiting a moment.{kept}", "warn")]
    if reason := session.report.floors_reason:
        yield [(f"! This week's floors were lowered: {one_line(reason)}", "warn")]
    if changed := session.watch.changed_routines:
        yield [
            (
                f"! Files have changed under {', '.join(changed)} since you approved "
                "it. V shows which.",
                "warn",
            )
        ]
    if session.watch.failure:
        yield [(f"✗ {session.watch.failure}", "bad")]


class Briefing:
    """What is announced on opening, until the operator dismisses it."""

    def __init__(self, session: Session, is_opening: bool) -> None:
        self._session = session
        self._acknowledged = Remembered(session.workspace, "acknowledged")
        self._is_opening = is_opening
        self.actions = actions_to_show(session.facts, self._acknowledged.read())
        self._known_at_opening = [action.row.id for action in operator_actions(session.facts)]
        self._notes = list(session.facts.notices) if is_opening else []
        if session.draft.was_recovered:
            self._notes.insert(0, "Recovered edits that had not reached the draft.")

    def lines(self, most_actions: int) -> Iterator[Line]:
        if row := self._session.recorded_elsewhere:
            yield [(f"! {row.week} was recorded elsewhere ({row.when}, via {row.via}).", "warn")]
        yield from (line_of(f"! {note}", "warn") for note in self._notes[:2])
        if not self._is_opening:
            return
        if waiting := unreviewed(self._session.facts):
            more = f" and {len(waiting) - 1} more" if len(waiting) > 1 else ""
            yield [
                (f"{waiting[-1].week}{more}: recorded headlessly, not yet reviewed.", "warn"),
                (" o opens, esc hides", "muted"),
            ]
        if exceptions := self._session.watch.exceptions:
            yield [(f"Protocol: {exceptions}.", "warn"), (" R opens", "muted")]
        hidden = max(len(self.actions) - most_actions, 0)
        for number, action in enumerate(self.actions[hidden:]):
            more = f" (+{hidden}: o)" if hidden and not number else ""
            yield [(f"As operator{more}: ", "muted"), (str(action), "")]

    def dismiss(self, actions_read: int) -> None:
        """Hide it. The actions are acknowledged only if all of them were on show."""
        self._session.recorded_elsewhere, self._notes = None, []
        was_shown, self._is_opening = self._is_opening, False
        if was_shown and len(self.actions) <= actions_read:
            self.acknowledge()

    def acknowledge(self) -> None:
        self._acknowledged.write(self._known_at_opening)
        self.actions = []
