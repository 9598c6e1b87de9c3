"""The brief: how a week went, what the operator must decide, and what should worry them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from rich.cells import cell_len, set_cell_size

from ..authority.report import unreviewed
from ..measures.report import figure_lines, promise_lines, sparkline
from ..mechanisms.audit.use import stops_in
from ..models.draft import Draft
from ..models.findings import ITEM_FLOORS, MediumCounters
from ..models.lines import HANG, Line, Span, labelled, line_of, spaced
from ..models.measured import Judgement, NamedFigure
from ..models.measures import HISTORY_WEEKS, spelt
from ..models.paths import SUMMARY, ItemPath
from ..models.series import plain_number
from ..models.text import counted, one_line, quoted
from ..models.week import Week
from ..protocol.report import run_line
from ..protocol.watching import watching_in_words
from ..week.answers import OwnerDecision, owner_decisions
from ..week.check import Verdict
from ..week.check_report import figure_counts_line, new_evidence, rests_on_line
from ..week.prove import due_for_proof
from ..week.rules.mechanism_rules import how_to_prove_later, not_run_in_words
from ..week.threads import Thread, recorded_threads
from ..week.validation import recorded_counters
from .brief_entries import (
    MOST_LISTED,
    exception_entry,
    fold_if_many,
    marked_entry,
    routine_entry,
    say_cause_once,
)
from .data_reading import News, ShownFigure
from .follow_through import done_entries, note_entries
from .outline import Entry, Section, item_entry
from .week_reading import WeekReading, exchange_lines
from .worries import Worries

WENT, DECIDE, WORRY = "How did it go?", "What must I decide?", "What should worry me?"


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
        Section(WORRY, list(brief.worries.entries())),
    ]
    has_old_tests = reading.validation.facts.policy.runs_tests and reading.validation.previous
    if reading.news and has_old_tests and not (reading.row or sections[-1].entries):
        remark = "Earlier weeks' tests run as this one is recorded, or with r in Mechanisms."
        sections[-1].entries.append(marked_entry("·", "Nothing so far.", "muted", remark))
    nothing = marked_entry("·", "Nothing" if reading.news else "Looking…", "muted")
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
        Section(DECIDE, [*brief.asked(is_alone=True), *brief.said(is_alone=True)]),
        Section(WORRY, list(brief.worries.entries(is_alone=True))),
    ]
    return [section for section in sections if section.entries]


class _Brief:
    def __init__(self, reading: WeekReading, week: Week, causes_said: set[str] | None) -> None:
        self._causes_said = set[str]() if causes_said is None else causes_said
        self._reading, self._week, self._news = reading, week, reading.news or News()
        self._facts, self._label = reading.validation.facts, reading.validation.requirements.label
        self._tries, self._activity = reading.tries, reading.activity
        self.worries = Worries(reading, week, self._causes_said)

    # How did it go?

    def measures(self) -> Iterator[Entry]:
        definitions = self._reading.validation.data.measured.definitions
        yield from (figures := list(self.figures()))
        if definitions.failure:
            yield marked_entry("✗", f"The measures cannot be read: {definitions.failure}")
        elif not self._facts.has_receipts:
            yield marked_entry("·", "Counting the measures…", "muted")
        elif not figures:
            text = "No measure is defined, so nothing here is counted from the business's data."
            yield marked_entry("·", text, remark="`retro measure example` shows how to add one.")

    def figures(self, is_alone: bool = False) -> Iterator[Entry]:
        """A week shown alone has no stock of today, and is printed with every entry open."""
        shown = [
            one
            for one in self._reading.data.week_figures
            if one.is_recorded or one.named.figure.history or not is_alone
        ]
        figures = [one.named for one in shown]
        entries = _figure_entries(figures, list(map(_change, shown)))
        for entry, named in zip(entries, figures, strict=True):
            needs_no_more = is_alone and named.figure.value is not None
            yield entry._replace(evidence=tuple) if needs_no_more else entry

    def went(self) -> Iterator[Entry]:
        yield from self._promises()
        yield from self._summaries()
        yield from done_entries(self._facts, self._week, self._news)
        yield from self._counts()
        yield from self._not_run()
        yield from self.worries.quiet_incidents()
        yield from self._stops()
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
        yield marked_entry("·", f"Promises: {tally}", evidence=lines)._replace(key=("promises",))
        missed = [
            self._missed(judgement) for judgement in judgements if judgement.outcome == "missed"
        ]
        yield from missed[-MOST_LISTED:]

    def _missed(self, judgement: Judgement) -> Entry:
        promise, name = judgement.promise, judgement.promise.expect.measure
        definition = self._reading.validation.data.measured.definitions.measures.get(name)
        label = (definition and definition.label) or name
        result = f"{label}: {judgement.amount}, and it promised {promise.expect.bounds}"
        entry = marked_entry("✗", f"Missed: {promise.text}", remark=result, is_settled=True)
        return entry._replace(key=("missed", *promise.key))

    def _counts(self) -> Iterator[Entry]:
        """How much was written and built, which opens to each medium's floors."""
        row, validation = self._reading.row, self._reading.validation
        if validation.is_imported:
            return
        by_medium = recorded_counters(row, self._facts) if row else validation.counters
        lines = [_floors_line(self._label(name), found) for name, found in by_medium.items()]
        lines += filter(None, [figure_counts_line(self._reading.data.backing.counts)])
        recorded = (item.evidence for item in self._tries.values() if item.is_new)
        proved = rests_on_line(recorded if row else new_evidence(validation))
        if not (row or self._facts.has_receipts):
            proved = line_of("Looking up the new Try items…", "muted")
        elif not any(counters["newTry"].have for counters in by_medium.values()):
            proved = line_of("No new Try")
        elif not row and (due := due_for_proof(validation, retries=False)):
            to_come = f"{counted(len(due), 'new test')} still to be run"
            has_proof = any(counters["newTry"].proved for counters in by_medium.values())
            proved = [*proved, *spaced((to_come, "muted"))] if has_proof else line_of(to_come)
        yield Entry(("counts",), [("·", "muted"), HANG, *proved], evidence=lambda: lines)
        labelled_media = {self._label(name): found for name, found in by_medium.items()}
        yield marked_entry("·", _held_to(labelled_media), "muted")._replace(key=("floors",))

    def _not_run(self) -> Iterator[Entry]:
        causes = Counter(
            proof.detail for proof in self._reading.proofs.values() if proof.is_not_run
        )
        advice = [line_of(how_to_prove_later(self._week), "muted")]
        for cause, count in causes.items():
            text = not_run_in_words(count, say_cause_once(cause, self._causes_said))
            yield marked_entry("·", text)._replace(key=("not run", cause), notes=advice)

    def _stops(self) -> Iterator[Entry]:
        """Among these is each break that the agent mended as its turn ended."""
        if stops := stops_in(self._news.use or self._activity.use):
            text = f"{counted(stops.total(), 'stop')} by {counted(len(stops), 'mechanism')}"
            lines = [
                labelled(f"{counted(count, 'stop')}: ", one_line(name))
                for name, count in stops.most_common()
            ]
            yield marked_entry("·", text, evidence=lines)._replace(key=("stops",))

    def _runs(self) -> Iterator[Entry]:
        activity, runs = self._activity, self._news.runs
        failed = [run for run in runs if run.has_failed]
        lost = [run for run in runs if run.state == "lost"]
        refused = sum(found.count for found in activity.refusals)
        counts = {"refused by a rule": refused, "failed": len(failed), "never ended": len(lost)}
        parts = [counted(activity.runs, "run")]
        parts += (f"{count} {what}" for what, count in counts.items() if count)
        lines = [exception_entry(self._news, "Refused", found).line for found in activity.refusals]
        lines += map(run_line, (*failed, *lost))
        if activity.runs:
            yield marked_entry("·", ", ".join(parts), evidence=lines)._replace(key=("runs",))
        wins = [
            marked_entry("✓", win.text, remark=f"a win by {win.routine}") for win in activity.wins
        ]
        yield from fold_if_many("✓", "wins by routines", wins)

    def _watching(self) -> Iterator[Entry]:
        """A row from before the hook kept its days says nothing of them."""
        reading, today = self._reading, self._facts.local_now.date()
        days = self._activity.watched_days if reading.row else self._news.watched_days
        if reading.has_full_record or (reading.news and not reading.row):
            yield marked_entry("·", watching_in_words(days, self._week, today), "muted")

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
        """The verdict, where it asks something that no other entry does."""
        verdict = verdict_of(self._reading)
        if verdict.state == "refused":
            text = f"Repair {counted(len(verdict.repairs), 'error')}, or hand the week back?"
            yield marked_entry("?", text, subject=verdict.repairs[0])._replace(key=("repairs",))
        elif verdict.state == "needs-reason":
            yield marked_entry("?", f"{self._week} {verdict.words}")

    def asked(self, is_alone: bool = False) -> Iterator[Entry]:
        """Owner decisions and replies: the week's own and, unless it is alone, other weeks'."""
        validation, threads = self._reading.validation, list(self._reading.threads.values())
        draft = Draft() if validation.is_imported else validation.draft
        decisions = owner_decisions(self._facts, self._week, draft)
        yield from (self._owner_decision(one) for one in decisions if one.week == self._week)
        if not is_alone:
            # The older ones come up as the later ones are answered.
            earlier = [self._owner_decision(one) for one in decisions if one.week != self._week]
            yield from earlier[:MOST_LISTED]
            yield from fold_if_many("·", "older decisions have no answer", earlier[MOST_LISTED:])
            threads += recorded_threads(self._facts, but=self._week)
        answered = (thread for thread in threads if thread.state == "answered")
        yield from (self._thread("?", "The agent replied", thread) for thread in answered)

    def _owner_decision(self, decision: OwnerDecision) -> Entry:
        is_own = decision.week == self._week
        origin = self._label(decision.place.medium) + ("" if is_own else f", {decision.week}")
        entry = marked_entry("?", decision.text, "strong", origin)
        notes = [line_of(one_line(decision.operation), "muted")]
        if answer := decision.answer:
            mark, verb = ("✓", "Approved") if decision.is_approved else ("✗", "Declined")
            entry = marked_entry(mark, f"{verb}: {decision.text}", remark=origin, is_settled=True)
            notes = [labelled("operator: ", answer.text)] if answer.text else []
        entry = entry._replace(key=(decision.week, decision.place), notes=notes, subject=decision)
        if not is_own:
            return entry
        item = item_entry(self._reading, decision.place)
        return entry._replace(evidence=item.evidence, place=item.place)

    def _thread(self, mark: str, title: str, thread: Thread) -> Entry:
        is_own = thread.week == self._week
        subject = thread.subject or self._reading.title_of(thread.place)
        entry = marked_entry(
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
            yield routine_entry("?", text, remark, status)
        for loosening in self._facts.loosenings:
            yield marked_entry("?", f"Accept a looser rule? {loosening.message}", subject=loosening)
        if weeks := [row.week for row in unreviewed(self._facts) if row.week != self._week]:
            remark = f"and {counted(len(weeks) - 1, 'earlier week')}" if len(weeks) > 1 else ""
            text = f"Sign off {weeks[-1]}, which the agent recorded?"
            yield marked_entry("?", text, remark=remark, subject=weeks[-1])

    def said(self, is_alone: bool = False) -> Iterator[Entry]:
        """What the operator has said of the week, and no item shows or no reply answers yet."""
        entries: list[Entry] = []
        for thread in self._reading.threads.values():
            if thread.state == "waiting":
                entries.append(self._thread("·", "Waits for the agent", thread))
            elif thread.state == "resolved" and thread.place not in self._reading.statements:
                entries.append(self._thread("·", "Resolved", thread))
        entries += note_entries(self._reading, self._week, is_alone)
        yield from fold_if_many("·", "comments and notes to the agent", entries)


def verdict_of(reading: WeekReading) -> Verdict:
    """A recorded week has nothing left to repair."""
    return Verdict.of(() if reading.row else reading.all_findings)


def _held_to(by_medium: Mapping[str, MediumCounters]) -> str:
    """Say the week's floors. Media that have the same ones are named together."""
    media: dict[str, list[str]] = {}
    for label, counters in by_medium.items():
        floors = (f"{counters[name].need} {title}" for name, title in ITEM_FLOORS.items())
        media.setdefault(", ".join(floors), []).append(label)
    if len(media) == 1:
        return f"Held to at least {next(iter(media))} in each medium."
    groups = (f"{floors} in {', '.join(labels)}" for floors, labels in media.items())
    return f"Held to at least {'; '.join(groups)}."


def _floors_line(label: str, counters: MediumCounters) -> Line:
    spans: list[Span] = []
    for name, title in ITEM_FLOORS.items():
        counter = counters[name]
        mark, tone = ("✓", "") if counter.met else ("✗", "bad")
        spans.append((f"{mark} {title} {counter.have} (floor {counter.need})", tone))
    return [(label, "muted"), *spaced(*spans, (counters["newTry"].proofs, ""))]


def _change(shown: ShownFigure) -> str:
    """A figure's change from the week before. Up is not always good, so it has no colour."""
    figure = shown.named.figure
    if figure.value is None:
        return ""
    if not figure.history:  # a stock, which has no weeks
        return "" if shown.is_recorded else "today"
    if not shown.is_final:
        return "so far"
    if figure.before is None:
        return ""
    if (change := plain_number(figure.value - figure.before)) == 0:
        return "same"
    return f"{'▲' if change > 0 else '▼'} {spelt(abs(change))}"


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
