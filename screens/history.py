"""Every recorded week, read-only, with the rows that it replaced."""

from collections.abc import Iterator

from textual import getters
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.screen import Screen
from textual.widgets import OptionList

from ..gates.week import operator
from ..gates.week.facts import gather_facts
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError, explain
from ..models.facts import Facts
from ..models.rows import WeekRow
from ..models.week import Week
from ..reports.difference import rewrite_lines
from ..reports.history import Gap, timeline, totals
from ..reports.lines import Line
from ..reports.week import provenance, standing, week_lines
from .text import styled
from .widgets.key_bar import KeyBar
from .widgets.lines_view import LinesView

_KEYS = (
    ("enter", "read"),
    ("pagedown", "scroll"),
    ("s", "sign off"),
    ("r", "rewrite"),
    ("escape", "back"),
)


class HistoryScreen(Screen[Week | None]):
    """Answers with a week to open for editing."""

    app = getters.app[App[object]](App)
    CSS_PATH = "history.tcss"
    AUTO_FOCUS = "OptionList"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]
    BINDINGS = [
        Binding("escape,q", "back"),
        Binding("s", "sign_off"),
        Binding("r", "rewrite"),
        Binding("pagedown,space", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(self, workspace: Workspace, facts: Facts, start_at: Week | None) -> None:
        super().__init__()
        self._workspace, self._facts, self._start_at = workspace, facts, start_at
        self._entries: list[WeekRow | Gap] = []
        self._list, self._text = OptionList(id="weeks"), LinesView()
        self._reader = VerticalScroll(self._text, id="reader")
        self._keys = KeyBar(self.app.simulate_key)

    def compose(self) -> ComposeResult:
        self._list.border_title, self._reader.border_title = "History", "Read-only"
        yield Container(self._list, self._reader, id="history")
        yield self._keys

    def on_mount(self) -> None:
        self._keys.show(_KEYS)
        self._fill()
        if self._entries:
            start = self._facts.weeks.winner(self._start_at or max(self._facts.weeks))
            self._list.highlighted = next(
                (i for i, one in enumerate(self._entries) if one is start), 0
            )
        else:
            self._text.show([[("No week is recorded yet.", "muted")]])

    def _fill(self) -> None:
        self._entries = []
        for entry in reversed(timeline(self._facts)):
            self._entries += (
                [entry] if isinstance(entry, Gap) else reversed(self._facts.weeks.rows(entry))
            )
        self._list.set_options(styled(self._line(entry)) for entry in self._entries)

    def _line(self, entry: WeekRow | Gap) -> Line:
        if isinstance(entry, Gap):
            return [(str(entry), "strong"), ("  not recorded", "warn")]
        if entry is not self._facts.weeks.winner(entry.week):
            return [(f"  └ {provenance(entry)}  ", "muted"), *standing(entry, self._facts)]
        counts = " ".join(f"{title} {count:>2}" for title, count in totals(entry).items())
        return [(str(entry.week), "strong"), (f"  {counts}  ", ""), *standing(entry, self._facts)]

    @property
    def _selected(self) -> WeekRow | Gap | None:
        return None if self._list.highlighted is None else self._entries[self._list.highlighted]

    def on_option_list_option_highlighted(self) -> None:
        self._keys.end_flash()
        self._text.show(self._reading())
        self._reader.scroll_home(animate=False)

    def on_option_list_option_selected(self) -> None:
        self.set_focus(self._reader)

    def _reading(self) -> Iterator[Line]:
        row = self._selected
        if not isinstance(row, WeekRow):
            yield [(f"{row} was never recorded. Press r to write it now.", "")]
            return
        for rewrite in reversed(self._facts.weeks.rewrites(row.week)):
            if row.id in (rewrite[0].id, rewrite[1].id):
                yield from rewrite_lines(*rewrite, self._facts.policy)
                yield []
        yield from week_lines(row, self._facts)

    def action_page(self, direction: int) -> None:
        self._reader.scroll_relative(y=direction * (self._reader.size.height - 2), animate=False)

    def action_back(self) -> None:
        if self.focused is self._reader:
            self.set_focus(self._list)
        else:
            self.dismiss(None)

    def action_rewrite(self) -> None:
        if entry := self._selected:
            self.dismiss(entry.last if isinstance(entry, Gap) else entry.week)

    def action_sign_off(self) -> None:
        row, position = self._selected, self._list.highlighted
        if not isinstance(row, WeekRow) or row is not self._facts.weeks.winner(row.week):
            self._keys.flash("Only a week's winning row can be signed off.", "warn")
        elif self._facts.decisions.has_reviewed(row):
            self._keys.flash(f"{row.week} is already reviewed.", "warn")
        else:
            try:
                operator.sign_off(self._workspace, row)
                self._facts = gather_facts(self._workspace)
            except (RetroError, OSError) as error:
                self._keys.flash(explain(error), "bad")
                return
            self._fill()
            self._list.highlighted = position
