"""One screen for what protects the business: each mechanism's audit, and the week's runs."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from ..ledgers.facts import Facts
from ..ledgers.workspace import Workspace
from ..mechanisms.audit.audit import Audit
from ..mechanisms.audit.case_runs import RunOptions
from ..mechanisms.audit.code import find_mechanism_code, other_changed_files
from ..mechanisms.audit.code_report import changed_code_lines, mechanism_code_lines
from ..mechanisms.audit.entry import AuditEntry, by_reference, mechanisms_among
from ..mechanisms.audit.report import (
    audit_lines,
    diff_lines,
    incident_line,
    incident_lines,
    incidents_among,
    mechanism_lines,
    survival_span,
    use_span,
)
from ..models.errors import RetroError, explain
from ..models.lines import BLANK, Line, indented, line_of
from ..models.text import counted, one_line
from ..models.week import Week
from ..protocol.report import gap_lines, run_details, run_line
from ..protocol.run_history import week_of_runs
from ..week.events import WeekEvent, week_events
from ..week.validation import Validation
from .browser import Browser, BrowserEntry, Offer
from .styling import without_red

_BROKEN, _USEFUL, _IDLE = "What broke", "What stopped the most", "What never ran"
_INCIDENTS, _OTHERS, _RETIRED = "Incidents", "The rest in force", "Retired, removed or merged"
# The screen shows these as the runs that they are about, with nothing masked.
_SHOWN_ELSEWHERE = ("override", "unchecked", "failed-run", "lost-run", "gap")
_STATE_CELLS = 17


class MechanismsScreen(Browser[WeekEvent]):
    """Answers with something that happened, to be made an item."""

    def __init__(self, workspace: Workspace, facts: Facts, draft: Validation | None) -> None:
        super().__init__("Mechanisms")
        self._workspace, self._facts, self._draft = workspace, facts, draft
        self._audit = Audit(workspace.root, facts)
        self._offers = {"r": Offer("run the tests", self._run_tests)}

    async def on_mount(self) -> None:
        await self.attempt(self._fill)

    async def _fill(self, _: object = None) -> None:
        self.show(await asyncio.to_thread(lambda: list(self._all_entries())))

    def _run_tests(self) -> None:
        def run(report: Callable[[int, int], None], stop: threading.Event) -> None:
            self._audit.run(RunOptions(report, stop))
            self._audit.remember(self._workspace)

        self.wait_for("Running the tests in force", partial(asyncio.to_thread, run), self._fill)

    def _all_entries(self) -> Iterator[BrowserEntry]:
        facts, audited = self._facts, list(self._audit.in_full())
        overview = partial(audit_lines, audited, facts.policy.week_at(facts.now))
        yield BrowserEntry(line_of("Overview", "strong"), overview, self._offers)
        groups: defaultdict[str, list[BrowserEntry]] = defaultdict(list)
        entries = by_reference(audited)
        for incident in incidents_among(audited):
            text = partial(incident_lines, incident, entries)
            line = incident_line(incident)
            groups[_INCIDENTS].append(BrowserEntry(line, text, self._offers, incident.name))
        for worst in sorted(mechanisms_among(audited), key=_stops, reverse=True):
            groups[_group_of(worst)].append(self._mechanism_entry(worst, entries[worst.reference]))
        for title in (_INCIDENTS, _BROKEN, _USEFUL, _IDLE):
            yield from _under_heading(title, groups[title])
        if self._draft and (week := self._draft.week):
            yield from _under_heading(f"Runs of {week}", list(self._run_entries(week)))
            events = week_events(self._workspace, facts, week, self._draft.claimed_pieces())
            missed = [
                self._event_entry(event) for event in events if event.type not in _SHOWN_ELSEWHERE
            ]
            yield from _under_heading("What the draft may have missed", missed)
        for title in (_OTHERS, _RETIRED):
            yield from _under_heading(title, groups[title])

    def _mechanism_entry(self, entry: AuditEntry, tries: list[AuditEntry]) -> BrowserEntry:
        root, facts = self._workspace.root, self._facts

        def text() -> Iterator[Line]:
            yield from mechanism_lines(entry, tries)
            yield from (*indented([[use_span(entry.use)]], 4), BLANK)
            if entry.diffs and entry.found.version:
                yield from diff_lines(entry.diffs)
                return
            found = find_mechanism_code(root, facts, entry.week, {entry.path: entry.item}, True)
            for code in found.values():
                yield from mechanism_code_lines(code, facts.policy.zone)
            for file, before, now in other_changed_files(root, facts, entry):
                yield line_of(f"! {file}, which it runs, has changed since:", "warn")
                yield from changed_code_lines(file, before, now, context=1)

        state, tone = survival_span(entry)
        if _group_of(entry) == _USEFUL:
            state, tone = counted(_stops(entry), "stop"), "good"
        line: Line = [(f"{state:<{_STATE_CELLS}} ", tone), (one_line(entry.recorded.text), "")]
        return BrowserEntry(line, text, self._offers, entry.found.name_today)

    def _run_entries(self, week: Week) -> Iterator[BrowserEntry]:
        try:
            runs, gaps = week_of_runs(self._workspace, self._facts.policy, week)
        except RetroError as error:
            fault = line_of(explain(error), "bad")
            yield BrowserEntry(fault, lambda: [fault])
            return
        if gaps:
            title = line_of(f"{counted(len(gaps), 'gap')} in the protocol")
            yield BrowserEntry(title, partial(gap_lines, gaps))
        yield from (
            BrowserEntry(without_red(run_line(run)[1:]), partial(run_details, run))
            for run in reversed(runs)
        )

    def _event_entry(self, event: WeekEvent) -> BrowserEntry:
        item = "a Try that cites it" if event.kind else "a Problem about it"
        text = [line_of(event.text), BLANK, line_of(f"a starts {item}.", "muted")]
        return BrowserEntry(
            [
                (f"{event.type:<{_STATE_CELLS}} ", "good" if event.kind else "warn"),
                (one_line(event.text), ""),
            ],
            lambda: text,
            {"a": Offer("make it an item", lambda: self.dismiss(event))},
        )


def _group_of(mechanism: AuditEntry) -> str:
    if not mechanism.is_in_force:
        return _RETIRED
    if mechanism.found.is_broken:
        return _BROKEN
    if mechanism.use and mechanism.use.is_idle:
        return _IDLE
    return _USEFUL if _stops(mechanism) else _OTHERS


def _stops(mechanism: AuditEntry) -> int:
    return mechanism.use.stops if mechanism.use else 0


def _under_heading(title: str, entries: list[BrowserEntry]) -> list[BrowserEntry]:
    inset = [entry._replace(line=[("  ", ""), *entry.line]) for entry in entries]
    return [BrowserEntry(line_of(title, "strong")), *inset] if entries else []
