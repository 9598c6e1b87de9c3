"""The lists beside the review: the audit, the week's events, its runs, and the threads."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textual.binding import Binding

from ..authority.operator import Operator
from ..authority.reviewing import toggle_thread
from ..ledgers.facts import Facts
from ..ledgers.run_log import Run
from ..mechanisms.audit.audit import AuditEntry
from ..mechanisms.audit.code import find_mechanism_code, other_changed_files
from ..mechanisms.audit.code_report import changed_code_lines, mechanism_code_lines
from ..mechanisms.audit.report import audit_lines, survival_span
from ..models.errors import RetroError, explain
from ..models.lines import Line, Tone, line_of, spaced
from ..models.policy import Requirements
from ..models.text import counted, one_line
from ..models.week import Week
from ..protocol.report import exception_lines, gap_lines, run_details, run_line
from ..protocol.run_history import ProtocolGap
from ..reports.week_reading import item_evidence, thread_lines
from ..week.events import WeekEvent
from ..week.threads import Thread
from .browser import Browser

_ORDER = ("answered", "waiting", "resolved")
_TONES: dict[str, Tone] = {"answered": "good", "waiting": "warn", "resolved": "muted"}


class AuditScreen(Browser[AuditEntry | Sequence[AuditEntry], None]):
    def __init__(self, root: Path, facts: Facts, entries: Sequence[AuditEntry]) -> None:
        super().__init__()
        self._root, self._facts, self._audited = root, facts, entries

    def on_mount(self) -> None:
        notable = [
            entry for entry in reversed(self._audited) if entry.state not in ("alive", "prose")
        ]
        notable.sort(key=lambda entry: not entry.is_lost)
        self.show(line_of("Are past mechanisms still there?"), [self._audited, *notable])

    def line(self, entry: AuditEntry | Sequence[AuditEntry]) -> Line:
        if not isinstance(entry, AuditEntry):
            return line_of(f"All {len(entry)} Try", "strong")
        return [(f"{entry.week} ", "muted"), survival_span(entry), (f" {entry.reference}", "")]

    def reading(self, entry: AuditEntry | Sequence[AuditEntry]) -> Iterator[Line]:
        facts = self._facts
        if not isinstance(entry, AuditEntry):
            yield from audit_lines(entry, facts.policy.week_at(facts.now))
            return
        yield line_of(entry.item.text, "strong")
        yield [survival_span(entry), *spaced((entry.detail, "muted"))]
        yield item_evidence(entry.item)
        found = find_mechanism_code(self._root, facts, entry.week, {entry.path: entry.item}, True)
        for backing in found.values():
            yield from mechanism_code_lines(backing, facts.policy.zone)
        for file, before, now in other_changed_files(self._root, facts, entry):
            yield line_of(f"! {file}, which it runs, has changed since:", "warn")
            yield from changed_code_lines(file, before, now, context=1)


# What happened in the week, each fact one key away from being an item.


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


# The week's runs and overrides, and the protocol's audit.


class RunsScreen(Browser[Run | Sequence[ProtocolGap], None]):
    def __init__(self, week: Week, runs: Sequence[Run], gaps: Sequence[ProtocolGap]) -> None:
        super().__init__()
        self._week, self._runs, self._gaps = week, runs, gaps

    def on_mount(self) -> None:
        overrides = sum(run.override is not None for run in self._runs)
        title = f"{self._week}: {counted(len(self._runs), 'run')}, {counted(overrides, 'override')}"
        self.show(line_of(title), [self._gaps, *reversed(self._runs)])

    def line(self, entry: Run | Sequence[ProtocolGap]) -> Line:
        if isinstance(entry, Run):
            return run_line(entry)[1:]
        return line_of(
            f"Overrides, and the protocol's audit: {counted(len(entry), 'gap')}", "strong"
        )

    def reading(self, entry: Run | Sequence[ProtocolGap]) -> Iterable[Line]:
        if isinstance(entry, Run):
            return run_details(entry)
        overridden = (run for run in self._runs if run.override)
        lines = [
            line
            for run in overridden
            for line in (run_line(run), *exception_lines(run), line_of(""))
        ]
        return [*lines, *gap_lines(entry)]


# Every thread: those of the open week, then those of recorded weeks.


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
