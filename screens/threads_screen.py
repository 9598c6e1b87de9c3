"""Every thread: those of the open week, then those of recorded weeks."""

from collections.abc import Iterable

from textual.binding import Binding

from ..gates.operator.authority import Operator
from ..gates.operator.threads import Thread, toggle_thread
from ..models.errors import RetroError, explain
from ..models.policy import Requirements
from ..models.text import one_line
from ..reports.lines import Line, Tone, line_of
from ..reports.week_reading import thread_lines
from .browser import Browser

_ORDER = ("answered", "waiting", "resolved")
_TONES: dict[str, Tone] = {"answered": "good", "waiting": "warn", "resolved": "muted"}


class ThreadsScreen(Browser[Thread, Thread]):
    """Answers with a thread to go to."""

    BINDINGS = [Binding("r", "resolve"), Binding("g", "go")]
    KEYS = (("r", "resolve/reopen"), ("g", "go to the item"))
    WHEN_EMPTY = "There is no comment yet. c on an item or a summary writes one."

    def __init__(
        self, operator: Operator, threads: Iterable[Thread], requirements: Requirements
    ) -> None:
        super().__init__()
        self._operator, self._requirements = operator, requirements
        self._threads = sorted(threads, key=lambda thread: _ORDER.index(thread.state))

    def on_mount(self) -> None:
        self._fill()

    def _fill(self) -> None:
        count = sum(thread.state != "resolved" for thread in self._threads)
        self.show(line_of(f"Threads: {count} open of {len(self._threads)}"), self._threads)

    def line(self, entry: Thread) -> Line:
        return [
            (f"{entry.state:<9}", _TONES[entry.state]),
            (f"{entry.week} {self._requirements.label(entry.place.medium)}  ", "muted"),
            (one_line(entry.exchanges[-1].comment), ""),
        ]

    def reading(self, entry: Thread) -> Iterable[Line]:
        return [line_of(entry.subject, "strong"), *thread_lines(entry)]

    def action_go(self) -> None:
        if self.selected:
            self.dismiss(self.selected)

    def action_resolve(self) -> None:
        if (thread := self.selected) is None:
            return
        try:
            is_resolved = toggle_thread(self._operator, thread)
        except (RetroError, OSError) as error:
            self.keys.flash(explain(error), "warn")
            return
        changed = thread._replace(state="resolved" if is_resolved else "answered")
        self._threads[self._threads.index(thread)] = changed
        self._fill()
