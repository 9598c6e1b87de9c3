"""The brief: how a week went, what the operator must decide, and what should worry them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

from rich.cells import cell_len, set_cell_size

from ..authority.report import unreviewed
from ..ledgers.decisions import Note
from ..leverage.statuses import AutomationStatus, automation_details
from ..measures.measuring import named_figures
from ..measures.report import figure_lines, promise_lines, sparkline
from ..measures.week_figures import figure_counts
from ..mechanisms.audit.code_report import proof_lines
from ..mechanisms.audit.in_force import later_failures
from ..mechanisms.audit.report import diff_lines
from ..models.activity import RunException, WeekActivity
from ..models.draft import Draft, Try
from ..models.evidence import (
    Incident,
    MechanismState,
    StoredReceipt,
    incidents_of,
    not_run_by_cause,
)
from ..models.findings import ITEM_FLOORS, Finding, MediumCounters
from ..models.lines import HANG, Line, Span, Tone, labelled, line_of, spaced
from ..models.measured import Judgement, NamedFigure
from ..models.measures import HISTORY_WEEKS, spelt
from ..models.paths import SUMMARY, ItemPath
from ..models.receipts import StoredProof
from ..models.series import plain_number
from ..models.text import counted, one_line, quoted
from ..models.week import Week
from ..protocol.report import run_line
from ..protocol.watching import watching_in_words
from ..week.answers import OwnerDecision, owner_decisions
from ..week.check_report import figure_counts_line, new_evidence, rests_on_line
from ..week.events import exceptions_of
from ..week.prove import due_for_proof
from ..week.rules.mechanism_rules import how_to_prove_later, not_run_in_words
from ..week.rules.review_rules import grades_of
from ..week.threads import Thread, recorded_threads
from ..week.validation import recorded_counters
from .data_reading import News
from .outline import Entry, Section, item_entry
from .week_reading import WeekReading, exchange_lines, incident_states

WENT, DECIDE, WORRY = "How did it go?", "What must I decide?", "What should worry me?"

_MOST_LISTED = 3  # of one sort; more become one entry that opens to them
_OUTPUT_LINES = 5
_MARK_TONES: dict[str, Tone] = {"✓": "good", "✗": "bad", "!": "warn", "?": "accent", "·": "muted"}
# Warnings that the brief says in other words, or that the reader leads with.
_SAID_ELSEWHERE = (
    "prior.broken",
    "prior.ungraded",
    "problem.returned",
    "proof.unknown",
    "reference.unused",
)
_WHAT_HAPPENED = {
    "gone": "A mechanism is gone",
    "failing": "A gate fails",
    "edited-to-pass": "A test was edited to pass",
    "unwired": "A gate is no longer used",
    "removed": "Removed with its feature",
    "merged": "Merged",
    "moved": "Moved",
    "changed": "Changed",
}


def brief_of(reading: WeekReading, causes_said: set[str] | None = None) -> list[Section]:
    """The brief's three sections, with all that waits for the operator today.

    The briefs of one report share `causes_said`, so that it says once why tests were not run.
    """
    if (week := reading.validation.week) is None:
        return []
    brief = _Brief(reading, week, causes_said)
    sections = [
        Section(WENT, [*brief.measures(), *brief.went()]),
        Section(DECIDE, [*brief.repairs(), *brief.asked(), *brief.waiting(), *brief.said()]),
        Section(WORRY, list(brief.worries())),
    ]
    has_old_tests = reading.validation.facts.policy.runs_tests and reading.validation.previous
    if reading.news and has_old_tests and not (reading.row or sections[-1].entries):
        remark = "Earlier weeks' tests run as this one is recorded, or with r in Mechanisms."
        sections[-1].entries.append(_entry("·", "Nothing so far.", "muted", remark))
    nothing = _entry("·", "Nothing" if reading.news else "Looking…", "muted")
    for section in sections:
        if not section.entries:
            section.entries.append(nothing._replace(key=(section.title,)))
    return sections


def brief_of_row(
    reading: WeekReading, week: Week, causes_said: set[str] | None = None
) -> list[Section]:
    """The brief of a row alone. Today is not looked at, so empty sections are left out."""
    brief = _Brief(reading, week, causes_said)
    sections = [
        Section(WENT, [*brief.figures(is_alone=True), *brief.went()]),
        Section(DECIDE, [*brief.asked(is_alone=True), *brief.said()]),
        Section(WORRY, list(brief.worries(is_alone=True))),
    ]
    return [section for section in sections if section.entries]


def _entry(
    mark: str,
    text: str,
    tone: Tone = "",
    remark: str = "",
    evidence: Sequence[Line] = (),
    subject: object = None,
) -> Entry:
    line: list[Span] = [(mark, _MARK_TONES[mark]), HANG, (one_line(text), tone)]
    line += spaced((one_line(remark), "muted"))
    return Entry((mark, text), line, evidence=lambda: evidence, subject=subject)


def _fold_if_many(mark: str, title: str, entries: list[Entry]) -> list[Entry]:
    if len(entries) <= _MOST_LISTED:
        return entries
    lines = [line for entry in entries for line in entry.lines(is_open=True)]
    return [_entry(mark, f"{len(entries)} {title}", evidence=lines)._replace(key=(title,))]


class _Brief:
    def __init__(self, reading: WeekReading, week: Week, causes_said: set[str] | None) -> None:
        self._causes_said = set[str]() if causes_said is None else causes_said
        self._reading, self._week, self._news = reading, week, reading.news or News()
        self._facts, self._label = reading.validation.facts, reading.validation.requirements.label
        self._tries, self._activity = reading.tries, exceptions_of(self._news.runs)
        if reading.row:
            self._activity = reading.row.body.activity or WeekActivity()

    # How did it go?

    def measures(self) -> Iterator[Entry]:
        definitions = self._reading.validation.data.measured.definitions
        yield from (figures := list(self.figures()))
        if definitions.failure:
            yield _entry("✗", f"The measures cannot be read: {definitions.failure}")
        elif not self._facts.has_receipts:
            yield _entry("·", "Counting the measures…", "muted")
        elif not figures:
            text = "No measure is defined, so nothing here is counted from the business's data."
            yield _entry("·", text, remark="`retro measure example` shows how to add one.")

    def figures(self, is_alone: bool = False) -> Iterator[Entry]:
        """Today's count of each measure, but a figure that the week recorded stands.

        A week that is shown alone has no stock of today, and is printed with every entry open.
        """
        measured = self._reading.validation.data.measured
        today = named_figures(measured, self._week)
        figures = {named.name: named for named in today if named.figure.history or not is_alone}
        recorded: set[str] = set()
        for item in self._reading.statements.values():
            if item.figure and item.figure.value is not None:
                figures[item.measure] = NamedFigure(item.measure, self._week, item.figure)
                recorded.add(item.measure)
        changes = [self._change(named, name in recorded) for name, named in figures.items()]
        entries = _figure_entries(list(figures.values()), changes)
        for entry, named in zip(entries, figures.values(), strict=True):
            needs_no_more = is_alone and named.figure.value is not None
            yield entry._replace(evidence=tuple) if needs_no_more else entry

    def _change(self, named: NamedFigure, is_recorded: bool) -> str:
        """A figure's change from the week before. Up is not always good, so it has no colour."""
        figure, zone = named.figure, self._facts.policy.zone
        if figure.value is None:
            return ""
        if not figure.history:  # a stock, which has no weeks
            return "" if is_recorded else "today"
        row = self._reading.row if is_recorded else None
        counted_at = (row and row.recorded_at) or self._facts.now
        if counted_at < self._week.end(zone):
            return "so far"
        if (before := [None, *figure.history][-2]) is None:
            return ""
        if (change := plain_number(figure.value - before)) == 0:
            return "same"
        return f"{'▲' if change > 0 else '▼'} {spelt(abs(change))}"

    def went(self) -> Iterator[Entry]:
        yield from self._promises()
        yield from self._summaries()
        yield from self._counts()
        yield from self._not_run()
        yield from self._quiet_incidents()
        yield from self._runs()
        yield from self._watching()

    def _promises(self) -> Iterator[Entry]:
        judgements = self._reading.data.judgements
        if not judgements:
            return
        counts = Counter(judgement.outcome for judgement in judgements)
        outcomes = [name for name in ("met", "missed", "open", "unknown") if counts[name]]
        tally = ", ".join(f"{counts[name]} {name}" for name in outcomes)
        lines = list(promise_lines(judgements, suggests=False))
        yield _entry("·", f"Promises: {tally}", evidence=lines)._replace(key=("promises",))
        missed = [
            self._missed(judgement) for judgement in judgements if judgement.outcome == "missed"
        ]
        yield from missed[-_MOST_LISTED:]

    def _missed(self, judgement: Judgement) -> Entry:
        promise, name = judgement.promise, judgement.promise.expect.measure
        definition = self._reading.validation.data.measured.definitions.measures.get(name)
        label = (definition and definition.label) or name
        result = f"{label}: {judgement.amount}, and it promised {promise.expect.bounds}"
        entry = _entry("✗", f"Missed: {promise.text}", remark=result)
        return entry._replace(key=("missed", *promise.key))

    def _counts(self) -> Iterator[Entry]:
        """How much was written and built, which opens to each medium's floors."""
        row, validation = self._reading.row, self._reading.validation
        if validation.is_imported:
            return
        by_medium = recorded_counters(row, self._facts) if row else validation.counters
        lines = [_floors_line(self._label(name), found) for name, found in by_medium.items()]
        figures = figure_counts(validation.draft, None if row else validation.data.figures)
        lines += filter(None, [figure_counts_line(figures)])
        recorded = (item.evidence for item in self._tries.values() if item.is_new)
        proved = rests_on_line(recorded if row else new_evidence(validation))
        if not any(counters["newTry"].have for counters in by_medium.values()):
            proved = line_of("No new Try")
        elif not row and (due := due_for_proof(validation, retries=False)):
            to_come = f"{counted(len(due), 'new test')} still to be run"
            has_proof = any(counters["newTry"].proved for counters in by_medium.values())
            proved = [*proved, *spaced((to_come, "muted"))] if has_proof else line_of(to_come)
        yield Entry(("counts",), [("·", "muted"), HANG, *proved], evidence=lambda: lines)

    def _not_run(self) -> Iterator[Entry]:
        causes = Counter(
            proof.detail for proof in self._reading.proofs.values() if proof.is_not_run
        )
        advice = [line_of(how_to_prove_later(self._week), "muted")]
        for cause, count in causes.items():
            text = not_run_in_words(count, self._say_cause_once(cause))
            yield _entry("·", text)._replace(key=("not run", cause), notes=advice)

    def _say_cause_once(self, cause: str) -> str:
        is_said = cause in self._causes_said
        self._causes_said.add(cause)
        return "the cause is given above" if is_said else cause

    def _runs(self) -> Iterator[Entry]:
        activity, runs = self._activity, self._news.runs
        failed = [run for run in runs if run.has_failed]
        lost = [run for run in runs if run.state == "lost"]
        refused = sum(found.count for found in activity.refusals)
        counts = {"refused by a rule": refused, "failed": len(failed), "never ended": len(lost)}
        parts = [counted(activity.runs, "run")]
        parts += (f"{count} {what}" for what, count in counts.items() if count)
        lines = [self._exception("Refused", found).line for found in activity.refusals]
        lines += map(run_line, (*failed, *lost))
        if activity.runs:
            yield _entry("·", ", ".join(parts), evidence=lines)._replace(key=("runs",))
        wins = [_entry("✓", win.text, remark=f"a win by {win.routine}") for win in activity.wins]
        yield from _fold_if_many("✓", "wins by routines", wins)

    def _watching(self) -> Iterator[Entry]:
        """A row from before the hook kept its days says nothing of them."""
        reading, today = self._reading, self._facts.local_now.date()
        days = self._activity.watched_days if reading.row else self._news.watched_days
        if reading.has_full_record or (reading.news and not reading.row):
            yield _entry("·", watching_in_words(days, self._week, today), "muted")

    def _summaries(self) -> Iterator[Entry]:
        labels = {
            name: one_line(self._label(name)) for name in self._reading.validation.draft.media
        }
        width = max(map(cell_len, labels.values()), default=0) + 1
        for name, label in labels.items():
            lead: Span = (set_cell_size(label, width), "strong")
            yield item_entry(self._reading, ItemPath(name, SUMMARY), lead)

    # What must I decide?

    def repairs(self) -> Iterator[Entry]:
        if errors := errors_to_repair(self._reading):
            text = f"Repair {counted(len(errors), 'error')}, or hand the week back?"
            yield _entry("?", text, subject=errors[0])._replace(key=("repairs",))

    def asked(self, is_alone: bool = False) -> Iterator[Entry]:
        """Owner decisions and replies: the week's own and, unless it is alone, other weeks'."""
        validation, threads = self._reading.validation, list(self._reading.threads.values())
        draft = Draft() if validation.is_imported else validation.draft
        decisions = owner_decisions(self._facts, self._week, draft)
        yield from (self._owner_decision(one) for one in decisions if one.week == self._week)
        if not is_alone:
            # The older ones come up as the later ones are answered.
            earlier = [self._owner_decision(one) for one in decisions if one.week != self._week]
            yield from earlier[:_MOST_LISTED]
            yield from _fold_if_many("·", "older decisions have no answer", earlier[_MOST_LISTED:])
            threads += recorded_threads(self._facts, but=self._week)
        answered = (thread for thread in threads if thread.state == "answered")
        yield from (self._thread("?", "The agent replied", thread) for thread in answered)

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

    def _thread(self, mark: str, title: str, thread: Thread) -> Entry:
        is_own = thread.week == self._week
        subject = thread.subject or self._reading.title_of(thread.place)
        entry = _entry(
            mark, f"{title}: {quoted(subject)}", remark="" if is_own else str(thread.week)
        )
        return entry._replace(
            key=("thread", thread.key),
            notes=list(exchange_lines(thread.exchanges[-1:])),
            evidence=partial(exchange_lines, thread.exchanges[:-1]),
            subject=thread,
            place=thread.place if is_own else None,
        )

    def waiting(self) -> Iterator[Entry]:
        """Routines, looser rules and other weeks."""
        for status in self._news.routines:
            if status.days_waiting is None:
                continue
            remark = f"waiting {counted(status.days_waiting, 'day')}"
            if status.days_left is not None:
                remark = f"on trial, {counted(status.days_left, 'day')} left"
            text = f"Adopt the routine {status.item.name}? {status.item.terms.purpose}"
            yield _routine_entry("?", text, remark, status)
        for loosening in self._facts.loosenings:
            yield _entry("?", f"Accept a looser rule? {loosening.message}", subject=loosening)
        if weeks := [row.week for row in unreviewed(self._facts) if row.week != self._week]:
            remark = f"and {counted(len(weeks) - 1, 'earlier week')}" if len(weeks) > 1 else ""
            text = f"Sign off {weeks[-1]}, which the agent recorded?"
            yield _entry("?", text, remark=remark, subject=weeks[-1])

    def said(self) -> Iterator[Entry]:
        """What the operator has said of the week, and no item shows or no reply answers yet."""
        entries: list[Entry] = []
        for thread in self._reading.threads.values():
            if thread.state == "waiting":
                entries.append(self._thread("·", "Waits for the agent", thread))
            elif thread.state == "resolved" and thread.place not in self._reading.statements:
                entries.append(self._thread("·", "Resolved", thread))
        for note in self._facts.decisions.of(Note):
            if note.week == str(self._week):
                subject = note.item or self._label(note.medium)
                entries.append(_entry("·", f"Note to the agent: {note.text}", remark=subject))
        yield from _fold_if_many("·", "comments and notes to the agent", entries)

    # What should worry me?

    def worries(self, is_alone: bool = False) -> Iterator[Entry]:
        yield from self._broken_mechanisms(is_alone)
        yield from self._routines_in_trouble()
        yield from self._returning_problems()
        yield from self._hollow_tests()
        yield from self._exceptions()
        if lowered := self._facts.decisions.lowered_floors(self._week):
            yield _entry("!", f"The week's floors were lowered: {lowered.reason}")
        yield from self._warnings()

    @cached_property
    def _incidents(self) -> list[Incident]:
        reading = self._reading
        own = reading.code.today.values()
        return incidents_of(
            incident_states(self._facts, self._week, reading.is_recorded, own).values()
        )

    def _broken_mechanisms(self, is_alone: bool) -> Iterator[Entry]:
        """The incidents that the week's row told of, and those that have no answer today."""
        alarms = [incident for incident in self._incidents if incident.alarms]
        # The later ones come up as the first are answered.
        alarms.sort(key=lambda incident: bool(self._grade_of(incident)))
        entries = list(map(self._alarm, alarms))
        yield from entries[:_MOST_LISTED]
        yield from _fold_if_many("✗", "more incidents", entries[_MOST_LISTED:])
        broken = {found.reference for incident in alarms for found in incident.alarms}
        yield from self._later_failures(broken, is_alone)
        yield from self._cases_not_run()

    def _grade_of(self, incident: Incident) -> str:
        grades = grades_of(incident, self._reading.validation.draft).values()
        return next((grade.verdict for grade in grades if grade.verdict), "")

    def _alarm(self, incident: Incident) -> Entry:
        grade = self._grade_of(incident)
        is_open = incident.needs_answer and not grade
        answer = "" if is_open else f"; graded {grade}" if grade else "; answered"
        today = (one for one in self._facts.receipts.incidents if one.name == incident.name)
        subject = next((one for one in today if one.needs_answer), None)
        entry = _entry("✗" if is_open else "!", incident.title, "", incident.tally + answer)
        notes = list(map(_touched_try, incident.alarms[:_MOST_LISTED]))
        evidence = partial(self._incident_lines, incident, len(notes))
        key = "incident", incident.name
        return entry._replace(key=key, notes=notes, evidence=evidence, subject=subject)

    def _incident_lines(self, incident: Incident, named: int = 0) -> Iterator[Line]:
        """Each mechanism with its diff. The Try items of the first few are named already."""
        shown: set[object] = set()
        for number, found in enumerate(incident.mechanisms):
            if number >= named:
                yield _touched_try(found)
            yield line_of(found.what_broke, "muted")
            diffs = self._reading.code.diffs.get(found.reference, ())
            yield from diff_lines(diff for diff in diffs if diff not in shown)
            shown.update(diffs)

    def _quiet_incidents(self) -> Iterator[Entry]:
        """Ordinary upkeep takes one line. A weakening that no run can show is in its diffs."""
        quiet = [incident for incident in self._incidents if not incident.alarms]

        def evidence() -> Iterator[Line]:
            for incident in quiet:
                yield [(incident.title, "strong"), *spaced((incident.tally, "muted"))]
                yield from self._incident_lines(incident)

        if quiet:
            whole = Incident([found for incident in quiet for found in incident.mechanisms])
            entry = _entry("·", f"Earlier mechanisms, with {whole.all_clear}: {whole.tally}")
            yield entry._replace(key=("quiet",), evidence=evidence)

    def _later_failures(self, broken: Collection[str], is_alone: bool) -> Iterator[Entry]:
        """The tests that failed in a proof after their recording, other than the `broken`."""
        failed: dict[str, Entry] = {}

        def add(week: Week, item: Try, proof: StoredProof, place: ItemPath | None) -> None:
            evidence = item.evidence or StoredReceipt()
            if evidence.test not in broken and evidence.mechanism not in broken:
                lines = [labelled("test: ", evidence.test)]
                lines += proof_lines(item, proof, week, self._facts)
                lines.append(line_of(f"`retro prove {week}` shows its output.", "muted"))
                text = f"Its test failed in a later proof: {item.text}"
                entry = _entry("✗", text, remark=f"a Try of {week}", evidence=lines)
                failed.setdefault(evidence.test, entry._replace(place=place))

        for place, proof in self._reading.proofs.items():
            if proof.is_later and proof.state == "fails":
                add(self._week, self._tries[place], proof, place)
        for recorded, proof in () if is_alone else later_failures(self._facts):
            if recorded.week != self._week:
                add(recorded.week, recorded.item, proof, None)
        yield from _fold_if_many("✗", "tests failed in a later proof", list(failed.values()))

    def _cases_not_run(self) -> Iterator[Entry]:
        """Those that the week's row was first to note, and all that once ran and no longer can."""
        row = self._reading.row
        states = (*(row.audit.changes if row else ()), *self._facts.receipts.stopped)
        latest = {found.reference: found for found in states}
        for cause, references in not_run_by_cause(latest.values()).items():
            entries = [_entry("!", f"A test could not be run: {name}") for name in references]
            *others, last = _fold_if_many("!", "tests could not be run", entries)
            why = line_of(one_line(self._say_cause_once(cause)), "muted")
            yield from (*others, last._replace(key=("not run", last.key, cause), notes=[why]))

    def _returning_problems(self) -> Iterator[Entry]:
        returning = sorted(self._reading.returning.items(), key=lambda pair: -len(pair[1].weeks))
        entries = [
            _entry("!", f"Back again: {problem.text}", remark=problem.summary)._replace(place=place)
            for place, problem in returning
        ]
        yield from _fold_if_many("!", "Problems are back", entries)

    def _hollow_tests(self) -> Iterator[Entry]:
        """New tests that show nothing of the week's work."""
        dead: list[Entry] = []
        idle: list[Entry] = []
        for place, item in self._tries.items():
            if not (item.is_new and (evidence := item.evidence)):
                continue
            test = labelled("test: ", evidence.test)
            if evidence.wiring and evidence.wiring.unused:
                unused = labelled("unused: ", ", ".join(evidence.wiring.unused))
                dead.append(self._about_try("Tests code that nothing uses", place, [test, unused]))
            if evidence.proof == "passes" and not evidence.on_prose:
                idle.append(self._about_try("Its test passes without the work", place, [test]))
        yield from _fold_if_many("!", "new tests are of code that nothing uses", dead)
        yield from _fold_if_many("!", "new tests pass without the week's work", idle)

    def _about_try(self, title: str, place: ItemPath, evidence: list[Line]) -> Entry:
        text, medium = self._tries[place].text, self._label(place.medium)
        return _entry("!", f"{title}: {text}", "", medium, evidence)._replace(place=place)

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
        yield from _fold_if_many("!", "commands overrode a rule", overrides)
        unchecked = [self._exception("Not checked", found) for found in self._activity.unchecked]
        yield from _fold_if_many("!", "commands could not be checked", unchecked)
        changes = [
            _entry("!", f"The rule {gap.subject} was {gap.kind}", remark=gap.detail)
            for gap in news.rule_changes
        ]
        yield from _fold_if_many("!", "changes to the protocol's rules", changes)

    def _exception(self, label: str, found: RunException) -> Entry:
        """A row holds only the command's harmless words. This machine may know the rest."""
        runs = (run for run in self._news.runs if run.start.timestamp == found.at)
        same = (run.command_line for run in runs if run.committed_line == found.command)
        times = f"{found.count} times" if found.count > 1 else ""
        title = ", ".join(filter(None, (label, times, found.doubt)))
        details = {"on": found.at[:10], "rules": ", ".join(found.rules)}
        details["wrote"] = ", ".join(found.results)
        evidence = [labelled(f"{name}: ", text) for name, text in details.items() if text]
        command = next(same, found.command)
        return _entry("!", f"{title}: {found.reason}", "", command, evidence)

    def _warnings(self) -> Iterator[Entry]:
        warnings = [
            finding_entry(self._reading, finding)
            for finding in self._reading.all_findings
            if not finding.is_error and finding.rule not in _SAID_ELSEWHERE
        ]
        yield from _fold_if_many("!", "warnings about the week's items", warnings)


def errors_to_repair(reading: WeekReading) -> list[Finding]:
    """A comment waits for the agent, and a looser rule is a decision of its own."""
    errors = (finding for finding in reading.all_findings if finding.is_error)
    return [error for error in errors if error.rule not in ("review.open", "policy.loosened")]


def finding_entry(reading: WeekReading, finding: Finding) -> Entry:
    place = finding.item
    is_in_item = place and place.index is not None  # any other's message names its medium
    where = reading.title_of(place) if place and is_in_item else ""
    entry = _entry("✗" if finding.is_error else "!", finding.message, "", where, subject=finding)
    return entry._replace(key=(finding.rule, finding.path), place=place)


def _floors_line(label: str, counters: MediumCounters) -> Line:
    spans: list[Span] = []
    for name, title in ITEM_FLOORS.items():
        counter = counters[name]
        mark, tone = ("✓", "") if counter.met else ("✗", "bad")
        spans.append((f"{mark} {title} {counter.have} (floor {counter.need})", tone))
    return [(label, "muted"), *spaced(*spans, (counters["newTry"].proofs, ""))]


def _touched_try(found: MechanismState) -> Line:
    what = f"{_WHAT_HAPPENED[found.state]}: {one_line(found.text)}"
    return [(what, ""), *spaced((f"a Try of {found.week}", "muted"))]


def _routine_entry(mark: str, text: str, remark: str, status: AutomationStatus) -> Entry:
    entry = _entry(mark, text, remark=remark, subject=status)
    return entry._replace(evidence=partial(automation_details, status, _OUTPUT_LINES))


def _figure_entries(figures: list[NamedFigure], changes: list[str]) -> Iterator[Entry]:
    """Lay out the figures as a table of trend, amount, change and label."""
    amounts = [named.figure.numbers for named in figures]
    widths = max(map(len, amounts), default=0), max(map(len, changes), default=0)
    for named, amount, change in zip(figures, amounts, changes, strict=True):
        figure = named.figure
        trend = sparkline(figure.history).replace("█", "▇")  # or it would touch the line above
        line: Line = [
            (trend.ljust(HISTORY_WEEKS), "accent"),
            (f"  {amount:>{widths[0]}}", "warn" if figure.value is None else "strong"),
            (f"  {change:<{widths[1]}} ", "muted"),
            HANG,
            (one_line(named.label or named.name), ""),
            (figure.span_note, "warn"),
        ]
        evidence = partial(figure_lines, named.name, figure)
        yield Entry(("measure", named.name), line, evidence=evidence, subject=named)
