"""The brief: how a week went, what the operator must decide, and what should worry them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from rich.cells import cell_len, set_cell_size

from ..authority.report import unreviewed
from ..leverage.statuses import AutomationStatus, automation_details
from ..measures.measuring import named_figures
from ..measures.report import figure_lines, promise_lines, sparkline
from ..models.activity import RunException, WeekActivity
from ..models.findings import Finding
from ..models.lines import HANG, Line, Span, Tone, labelled, line_of, spaced
from ..models.measured import Judgement, NamedFigure
from ..models.measures import HISTORY_WEEKS, end_note, plain_number, spelt
from ..models.paths import SUMMARY, ItemPath
from ..models.text import counted, one_line
from ..models.week import Week
from ..protocol.report import run_line
from ..week.answers import OwnerDecision, owner_decisions
from ..week.events import exceptions_of
from ..week.threads import recorded_threads
from .data_reading import News
from .outline import Entry, Section, item_entry
from .week_reading import WeekReading, finding_in_brief, thread_lines

WENT, DECIDE, WORRY = "How did it go?", "What must I decide?", "What should worry me?"

_MOST_LISTED = 3  # of one sort; more become one entry that opens to them
_OUTPUT_LINES = 5
_MARK_TONES: dict[str, Tone] = {"✓": "good", "✗": "bad", "!": "warn", "?": "accent", "·": "muted"}
# Warnings that the brief says in other words, or that the reader leads with.
_SAID_ELSEWHERE = ("proof.unknown", "prior.ungraded")


def brief_of(reading: WeekReading) -> list[Section]:
    """Always the three sections. Until the news is in, none of them says that there is nothing."""
    if (week := reading.validation.week) is None:
        return []
    brief = _Brief(reading, week, reading.news or News())
    nothing = _entry("·", "Nothing" if reading.news else "Looking…", "muted")
    return [
        Section(WENT, list(brief.went())),
        Section(DECIDE, list(brief.to_decide()) or [nothing._replace(key=(DECIDE,))]),
        Section(WORRY, list(brief.worries()) or [nothing._replace(key=(WORRY,))]),
    ]


def _entry(
    mark: str,
    text: str,
    tone: Tone = "",
    remark: str = "",
    evidence: Sequence[Line] = (),
    subject: object = None,
) -> Entry:
    line = [(mark, _MARK_TONES[mark]), HANG, (one_line(text), tone)]
    line += spaced((one_line(remark), "muted"))
    return Entry((mark, text), line, evidence=lambda: evidence, subject=subject)


def _or_folded(mark: str, title: str, entries: list[Entry]) -> list[Entry]:
    if len(entries) <= _MOST_LISTED:
        return entries
    lines = [line for entry in entries for line in entry.lines()]
    return [_entry(mark, f"{len(entries)} {title}", evidence=lines)._replace(key=(title,))]


class _Brief:
    def __init__(self, reading: WeekReading, week: Week, news: News) -> None:
        self._reading, self._week, self._news = reading, week, news
        self._facts, self._label = reading.validation.facts, reading.validation.requirements.label
        self._findings = [found for group in reading.findings.values() for found in group]
        self._activity = exceptions_of(news.runs)
        if reading.row:
            self._activity = reading.row.body.activity or WeekActivity()

    def went(self) -> Iterator[Entry]:
        yield from self._measures()
        yield from self._promises()
        yield from self._proofs()
        yield from self._runs()
        yield from self._summaries()

    def to_decide(self) -> Iterator[Entry]:
        yield from self._repairs()
        yield from self._owner_decisions()
        yield from self._waiting_routines()
        for loosening in self._facts.loosenings:
            yield _entry("?", f"Accept that {loosening.message}?", subject=loosening)
        yield from self._replies()
        yield from self._unreviewed_weeks()

    def worries(self) -> Iterator[Entry]:
        yield from self._routines_in_trouble()
        yield from self._exceptions()
        yield from self._warnings()

    # How did it go?

    def _measures(self) -> Iterator[Entry]:
        definitions = self._reading.validation.data.measured.definitions
        if figures := self._figures():
            is_running = self._facts.now < self._week.end(self._facts.policy.zone)
            yield from _figure_entries(figures, is_running)
        elif self._facts.receipts is None:
            yield _entry("·", "Counting the measures…", "muted")
        elif not definitions.failure:
            yield _entry(
                "·",
                "No measure is defined, so no figure here is counted from your data.",
                remark="`retro measure example` shows how to add one.",
            )
        if definitions.failure:
            yield _entry("✗", f"The measures cannot be read: {definitions.failure}")

    def _figures(self) -> list[NamedFigure]:
        """Today's count of each measure, but a figure that the week recorded stands."""
        measured = self._reading.validation.data.measured
        figures = {named.name: named for named in named_figures(measured, self._week)}
        for item in self._reading.statements.values():
            if item.figure and item.figure.value is not None:
                figures[item.measure] = NamedFigure(item.measure, self._week, item.figure)
        return list(figures.values())

    def _promises(self) -> Iterator[Entry]:
        judgements = self._reading.data.judgements
        if not judgements:
            return
        counts = Counter(judgement.outcome for judgement in judgements)
        outcomes = [name for name in ("met", "missed", "open", "unknown") if counts[name]]
        tally = ", ".join(f"{counts[name]} {name}" for name in outcomes)
        lines = list(promise_lines(judgements, suggests=False))
        yield _entry("·", f"Promises: {tally}", evidence=lines)._replace(key=("promises",))
        missed = [_missed(judgement) for judgement in judgements if judgement.outcome == "missed"]
        yield from missed[-_MOST_LISTED:]

    def _proofs(self) -> Iterator[Entry]:
        new = [item for item in self._reading.tries.values() if item.is_new]
        if not new or self._reading.validation.is_imported:
            return
        proved = sum(bool(item.evidence and item.evidence.is_proved) for item in new)
        meaning = "Proved: its test fails without the week's work, or the data shows its quota."
        text = f"{counted(len(new), 'new Try item')}, {proved or 'none'} of them proved"
        yield _entry("·", text, evidence=[line_of(meaning, "muted")])._replace(key=("proofs",))

    def _runs(self) -> Iterator[Entry]:
        runs = self._news.runs
        counts = {
            "refused by a rule": sum(run.state == "refused" for run in runs),
            "failed": sum(run.has_failed for run in runs),
            "never ended": sum(run.state == "lost" for run in runs),
        }
        if tally := ", ".join(f"{count} {what}" for what, count in counts.items() if count):
            entry = _entry("·", f"{counted(len(runs), 'run')}: {tally}")
            yield entry._replace(key=("runs",), evidence=partial(map, run_line, runs))
        wins = [_entry("✓", f"{win.routine}: {win.text}") for win in self._activity.wins]
        yield from _or_folded("✓", "wins by routines", wins)

    def _summaries(self) -> Iterator[Entry]:
        labels = {
            name: one_line(self._label(name)) for name in self._reading.validation.draft.media
        }
        width = max(map(cell_len, labels.values()), default=0) + 1
        for name, label in labels.items():
            lead: Span = (set_cell_size(label, width), "strong")
            yield item_entry(self._reading, ItemPath(name, SUMMARY), lead)

    # What must I decide?

    def _repairs(self) -> Iterator[Entry]:
        """A comment that waits, and a looser rule, are nothing that the operator could repair."""
        errors = [
            finding
            for finding in self._findings
            if finding.is_error and finding.rule not in ("review.open", "policy.loosened")
        ]
        if errors:
            text = f"Repair {counted(len(errors), 'error')}, or hand the week back?"
            lines = list(map(finding_in_brief, errors))
            yield _entry("?", text, evidence=lines, subject=errors[0])._replace(key=("repairs",))

    def _owner_decisions(self) -> Iterator[Entry]:
        if not self._reading.validation.is_imported:
            decisions = owner_decisions(self._facts, self._week, self._reading.validation.draft)
            yield from map(self._owner_decision, decisions)

    def _owner_decision(self, decision: OwnerDecision) -> Entry:
        is_own = decision.week == self._week
        origin = self._label(decision.place.medium) + ("" if is_own else f", {decision.week}")
        entry = _entry("?", decision.text, "strong", origin)
        notes = [line_of(one_line(decision.operation), "muted")]
        if answer := decision.answer:
            mark, verb = ("✓", "Approved") if decision.is_approved else ("✗", "Declined")
            entry = _entry(mark, f"{verb}: {decision.text}", remark=origin)
            notes = [labelled("operator: ", answer.text)] if answer.text else []
        entry = entry._replace(key=(decision.week, decision.place), notes=notes, subject=decision)
        if not is_own:
            return entry
        item = item_entry(self._reading, decision.place)
        return entry._replace(evidence=item.evidence, place=item.place)

    def _waiting_routines(self) -> Iterator[Entry]:
        for status in self._news.routines:
            if status.days_waiting is None:
                continue
            item = status.item
            remark = f"waiting {counted(status.days_waiting, 'day')}"
            if status.days_left is not None:
                remark = f"on trial, {counted(status.days_left, 'day')} left"
            text = f"Adopt the routine {item.name}? {item.terms.purpose}"
            yield _routine_entry("?", text, remark, status)

    def _replies(self) -> Iterator[Entry]:
        others = recorded_threads(self._facts, but=self._week)
        for thread in (*self._reading.threads.values(), *others):
            if thread.state != "answered":
                continue
            is_own = thread.week == self._week
            subject = thread.subject or self._reading.title_of(thread.place)
            entry = _entry("?", f"Reply on: {subject}", remark="" if is_own else str(thread.week))
            yield entry._replace(
                key=("thread", thread.key),
                notes=list(thread_lines(thread))[:-1],
                subject=thread,
                place=thread.place if is_own else None,
            )

    def _unreviewed_weeks(self) -> Iterator[Entry]:
        weeks = [row.week for row in unreviewed(self._facts) if row.week != self._week]
        if weeks:
            more = f" Or {counted(len(weeks) - 1, 'earlier week')}?" if weeks[1:] else ""
            yield _entry(
                "?", f"Sign off {weeks[-1]}, which the agent recorded?{more}", subject=weeks[-1]
            )

    # What should worry me?

    def _routines_in_trouble(self) -> Iterator[Entry]:
        for status in self._news.routines:
            name, health = status.item.name, status.health
            if health and health.is_trouble:
                text = f"The routine {name} is {health.health}"
                yield _routine_entry("✗", text, health.detail, status)
            if status.changed:
                text = f"The routine {name} has changed since it was approved"
                yield _routine_entry("!", text, ", ".join(status.changed), status)

    def _exceptions(self) -> Iterator[Entry]:
        news = self._news
        if news.protocol_fault:
            text = "The protocol cannot be read, so nothing runs"
            yield _entry("✗", text, evidence=[line_of(news.protocol_fault)])
        overrides = [self._exception("Overridden", found) for found in self._activity.overrides]
        yield from _or_folded("!", "commands overrode a rule", overrides)
        unchecked = [self._exception("Not checked", found) for found in self._activity.unchecked]
        yield from _or_folded("!", "commands could not be checked", unchecked)
        changes = [
            _entry("!", f"The rule {gap.subject} was {gap.kind}", remark=gap.detail)
            for gap in news.rule_changes
        ]
        yield from _or_folded("!", "changes to the protocol's rules", changes)

    def _exception(self, label: str, found: RunException) -> Entry:
        """A row holds only the command's harmless words. This machine may know the rest."""
        runs = (run for run in self._news.runs if run.start.timestamp == found.at)
        same = (run.command_line for run in runs if run.committed_line == found.command)
        times = f", {found.count} times" if found.count > 1 else ""
        details = {"on": found.at[:10], "rules": ", ".join(found.rules)}
        details["wrote"] = ", ".join(found.results)
        evidence = [labelled(f"{name}: ", text) for name, text in details.items() if text]
        command = next(same, found.command)
        return _entry("!", f"{label}{times}: {found.reason}", "", command, evidence)

    def _warnings(self) -> Iterator[Entry]:
        warnings = [
            self._finding_entry(finding)
            for finding in self._findings
            if not finding.is_error and finding.rule not in _SAID_ELSEWHERE
        ]
        yield from _or_folded("!", "warnings about the week's items", warnings)

    def _finding_entry(self, finding: Finding) -> Entry:
        place = finding.item
        where = self._reading.title_of(place) if place else ""
        entry = _entry("!", finding.message, "", where, [line_of(finding.fix)], finding)
        return entry._replace(key=(finding.rule, finding.path), place=place)


def _routine_entry(mark: str, text: str, remark: str, status: AutomationStatus) -> Entry:
    entry = _entry(mark, text, remark=remark, subject=status)
    return entry._replace(evidence=partial(automation_details, status, _OUTPUT_LINES))


def _missed(judgement: Judgement) -> Entry:
    promise = judgement.promise
    result = f"{judgement.amount}, and it promised {promise.expect.bounds}"
    lines = list(promise_lines([judgement], suggests=False))
    entry = _entry("✗", f"Missed: {promise.text}", remark=result, evidence=lines)
    return entry._replace(key=("missed", *promise.key))


def _figure_entries(figures: list[NamedFigure], is_running: bool) -> Iterator[Entry]:
    """As a table: the trend, the figure, its change, and what it is."""
    amounts = [named.figure.numbers for named in figures]
    changes = ["so far" if is_running else change_of(named) for named in figures]
    widths = max(map(len, amounts)), max(map(len, changes))
    for named, amount, change in zip(figures, amounts, changes, strict=True):
        figure = named.figure
        line: Line = [
            (sparkline(figure.history).ljust(HISTORY_WEEKS), "accent"),
            (f"  {amount:>{widths[0]}}", "warn" if figure.value is None else "strong"),
            (f"  {change:<{widths[1]}} ", "muted"),
            HANG,
            (one_line(named.label or named.name), ""),
            (end_note(figure.data_ends), "warn"),
        ]
        evidence = partial(figure_lines, named.name, figure)
        yield Entry(("measure", named.name), line, evidence=evidence, subject=named)


def change_of(named: NamedFigure) -> str:
    """Against the week before. Up is not always good, so it gets no colour."""
    definition = named.figure.definition
    if definition and definition.is_stock:
        return ""
    *_, before, value = None, None, *named.figure.history
    if before is None or value is None:
        return ""
    change = plain_number(value - before)
    if change == 0:
        return "same"
    return f"{'▲' if change > 0 else '▼'} {spelt(abs(change))}"
