"""Every recorded week, read-only, with the rows that it replaced."""

from collections.abc import Iterator

from textual.binding import Binding

from ..gates.week import operator
from ..gates.week.facts import gather_facts
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError, explain
from ..models.facts import Facts
from ..models.rows import WeekRow
from ..models.week import Week
from ..reports.difference import rewrite_lines
from ..reports.history import Gap, timeline, totals
from ..reports.lines import Line, line_of
from ..reports.week import provenance, standing, week_lines
from .browser import Browser


class HistoryScreen(Browser[WeekRow | Gap, Week]):
    """Answers with a week to open for editing."""

    BINDINGS = [Binding("s", "sign_off"), Binding("r", "rewrite")]
    KEYS = (("s", "sign off"), ("r", "rewrite"))
    WHEN_EMPTY = "No week is recorded yet."

    def __init__(self, workspace: Workspace, facts: Facts, start_at: Week | None) -> None:
        super().__init__()
        self._workspace, self._facts, self._start_at = workspace, facts, start_at

    def on_mount(self) -> None:
        self._fill(self._facts.weeks.winner(self._start_at))

    def _fill(self, at: WeekRow | None = None) -> None:
        entries: list[WeekRow | Gap] = []
        for entry in reversed(timeline(self._facts)):
            entries += (
                [entry] if isinstance(entry, Gap) else reversed(self._facts.weeks.rows(entry))
            )
        self.show(line_of("History"), entries, entries.index(at) if at else None)

    def line(self, entry: WeekRow | Gap) -> Line:
        if isinstance(entry, Gap):
            return [(str(entry), "strong"), ("  not recorded", "warn")]
        if entry is not self._facts.weeks.winner(entry.week):
            return [(f"  └ {provenance(entry)}  ", "muted"), *standing(entry, self._facts)]
        counts = " ".join(f"{title} {count:>2}" for title, count in totals(entry).items())
        return [(str(entry.week), "strong"), (f"  {counts}  ", ""), *standing(entry, self._facts)]

    def reading(self, entry: WeekRow | Gap) -> Iterator[Line]:
        if isinstance(entry, Gap):
            yield line_of(f"{entry} is not recorded. Press r to open it.")
            return
        for rewrite in reversed(self._facts.weeks.rewrites(entry.week)):
            if entry.id in (rewrite[0].id, rewrite[1].id):
                yield from rewrite_lines(*rewrite, self._facts.policy)
                yield []
        yield from week_lines(entry, self._facts)

    def action_rewrite(self) -> None:
        if entry := self.selected:
            self.dismiss(entry.last if isinstance(entry, Gap) else entry.week)

    def action_sign_off(self) -> None:
        row = self.selected
        if not isinstance(row, WeekRow):
            self.keys.flash("Not signed off: this week is not recorded.", "warn")
        elif why_not := operator.why_not_sign_off(row, self._facts):
            self.keys.flash(f"Not signed off: {why_not}.", "warn")
        else:
            try:
                operator.sign_off(self._workspace, row)
                self._facts = gather_facts(self._workspace)
            except (RetroError, OSError) as error:
                self.keys.flash(explain(error), "bad")
            self._fill()
