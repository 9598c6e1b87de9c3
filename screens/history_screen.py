"""Every recorded week, read-only, with the rows that it replaced."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.binding import Binding

from ..authority.operator import Operator
from ..authority.reviewing import sign_off, why_not_sign_off
from ..ledgers.facts import Facts
from ..ledgers.weeks import Coverage, WeekRow
from ..models.errors import RetroError, explain
from ..models.lines import Line, line_of
from ..models.week import Week
from ..reports.history import UnrecordedWeeks, ledger_timeline, rewrite_lines, totals
from ..reports.week_report import provenance, row_status, week_lines
from ..week.seen_items import SeenItems
from .browser import Browser
from .dialogs.signing import sign_off_question


class WeekChoice(NamedTuple):
    week: Week
    is_for_reading: bool


class HistoryScreen(Browser[WeekRow | UnrecordedWeeks, WeekChoice]):
    """Answers with a week to open."""

    BINDINGS = [Binding("s", "sign_off"), Binding("r", "open(False)"), Binding("v", "open(True)")]
    KEYS = (("v", "read"), ("s", "sign off"), ("r", "rewrite"))
    WHEN_EMPTY = "No week is recorded yet."

    def __init__(self, operator: Operator, facts: Facts, start_at: Week | None) -> None:
        super().__init__()
        self._operator, self._facts, self._start_at = operator, facts, start_at

    def on_mount(self) -> None:
        self._fill(self._facts.weeks.winner(self._start_at))

    def _fill(self, at: WeekRow | None = None) -> None:
        entries: list[WeekRow | UnrecordedWeeks] = []
        for entry in reversed(ledger_timeline(self._facts)):
            if isinstance(entry, UnrecordedWeeks):
                entries.append(entry)
            else:
                entries += reversed(self._facts.weeks.rows(entry))
        self.show(line_of("History"), entries, entries.index(at) if at else None)

    def line(self, entry: WeekRow | UnrecordedWeeks) -> Line:
        if isinstance(entry, UnrecordedWeeks):
            return [(str(entry), "strong"), ("  not recorded", "warn")]
        if entry is not self._facts.weeks.winner(entry.week):
            return [(f"  └ {provenance(entry)}  ", "muted"), *row_status(entry, self._facts)]
        counts = " ".join(f"{title} {count:>2}" for title, count in totals(entry).items())
        return [(str(entry.week), "strong"), (f"  {counts}  ", ""), *row_status(entry, self._facts)]

    def reading(self, entry: WeekRow | UnrecordedWeeks) -> Iterator[Line]:
        if isinstance(entry, UnrecordedWeeks):
            yield line_of(f"{entry} is not recorded. Press r to open it.")
            return
        for rewrite in reversed(self._facts.weeks.rewrites(entry.week)):
            if entry.id in (rewrite[0].id, rewrite[1].id):
                yield from rewrite_lines(*rewrite, self._facts.policy)
                yield []
        yield from week_lines(self._operator.workspace, entry, self._facts)

    def action_open(self, is_for_reading: bool) -> None:
        if entry := self.selected:
            week = entry.last if isinstance(entry, UnrecordedWeeks) else entry.week
            self.dismiss(WeekChoice(week, is_for_reading))

    def action_sign_off(self) -> None:
        row = self.selected
        if not isinstance(row, WeekRow):
            self.keys.flash("Not signed off: this week is not recorded.", "warn")
            return
        if why_not := why_not_sign_off(row, self._facts):
            self.keys.flash(f"Not signed off: {why_not}.", "warn")
            return
        seen = SeenItems(self._operator.workspace, str(row.week))
        progress = seen.progress(row.draft.statements())

        def answered(answer: str | None) -> None:
            if answer == "sign":
                self._sign_off(row, progress.coverage)

        self.app.push_screen(sign_off_question(row, progress, self._facts), answered)

    def _sign_off(self, row: WeekRow, coverage: Coverage) -> None:
        try:
            sign_off(self._operator, row, coverage)
            self._facts = self._operator.facts()
        except (RetroError, OSError) as error:
            self.keys.flash(explain(error), "warn")
        self._fill()
