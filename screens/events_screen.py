"""What happened in the week, each fact one key away from being an item."""

from collections.abc import Iterator, Sequence

from textual.binding import Binding

from ..gates.week.week_events import WeekEvent
from ..reports.lines import Line, line_of
from .browser import Browser


class EventsScreen(Browser[WeekEvent, WeekEvent]):
    """Answers with the fact to write about."""

    BINDINGS = [Binding("a", "take")]
    KEYS = (("a", "make it an item"),)
    WHEN_EMPTY = "Nothing that the ledgers or git know of is left to write about."

    def __init__(self, title: str, medium: str, events: Sequence[WeekEvent]) -> None:
        super().__init__()
        self._title, self._medium, self._events = title, medium, events

    def on_mount(self) -> None:
        self.show(line_of(self._title), self._events)

    def line(self, entry: WeekEvent) -> Line:
        return [
            (f"{entry.type:<11}", "good" if entry.kind else "warn"),
            (entry.text.partition("\n")[0], ""),
        ]

    def reading(self, entry: WeekEvent) -> Iterator[Line]:
        item = "a Try that cites it" if entry.kind else "a Problem with this as its comment"
        yield from (line_of(entry.text), line_of(""))
        yield line_of(f"a starts {item}, in {self._medium}. The words are yours to write.", "muted")

    def action_take(self) -> None:
        if self.selected:
            self.dismiss(self.selected)
