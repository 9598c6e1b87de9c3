"""What should worry the operator about a week, and which changes need not."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property, partial

from ..measures.report import figure_lines
from ..measures.sharp_moves import SharpMove, sharp_move
from ..mechanisms.audit.code_report import proof_lines
from ..mechanisms.audit.in_force import later_failures
from ..mechanisms.audit.report import diff_lines
from ..mechanisms.kinds import ESCAPE_HATCHES, split_reference
from ..models.draft import Try
from ..models.evidence import (
    Incident,
    MechanismState,
    StoredReceipt,
    incidents_of,
    not_run_by_cause,
)
from ..models.lines import Line, labelled, line_of, spaced
from ..models.measured import NamedFigure
from ..models.measures import spelt
from ..models.paths import ItemPath
from ..models.receipts import StoredProof
from ..models.text import one_line
from ..models.week import Week
from ..week.rules.review_rules import grades_of
from .brief_entries import (
    MOST_LISTED,
    exception_entry,
    finding_entry,
    fold_if_many,
    marked_entry,
    routine_entry,
    say_cause_once,
)
from .data_reading import News
from .follow_through import overdue_approvals
from .outline import Entry
from .week_reading import WeekReading, incident_states

_SPRAWL_WEEKS, _SPRAWL_PLACES, _SPRAWL_SHARE = 4, 30, 0.9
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


class Worries:
    def __init__(self, reading: WeekReading, week: Week, causes_said: set[str]) -> None:
        self._reading, self._week, self._causes_said = reading, week, causes_said
        self._facts, self._label = reading.validation.facts, reading.validation.requirements.label
        self._news, self._tries, self._activity = (
            reading.news or News(),
            reading.tries,
            reading.activity,
        )

    def entries(self, is_alone: bool = False) -> Iterator[Entry]:
        yield from self._sharp_moves()
        yield from self._broken_mechanisms(is_alone)
        yield from self._routines_in_trouble()
        if not is_alone:
            yield from overdue_approvals(self._facts)
        yield from self._returning_problems()
        yield from self._hollow_tests()
        if not is_alone:
            yield from self._sprawl()
        yield from self._exceptions()
        if lowered := self._facts.decisions.lowered_floors(self._week):
            yield marked_entry("!", f"The week's floors were lowered: {lowered.reason}")
        yield from self._warnings()

    def _sharp_moves(self) -> Iterator[Entry]:
        """Nobody has said which way is good for a measure, so a rise is told as a fall is."""
        entries = [
            _move_entry(shown.named, move)
            for shown in self._reading.data.week_figures
            if shown.is_final and (move := sharp_move(shown.named.figure))
        ]
        yield from fold_if_many("!", "measures moved sharply", entries)

    def _sprawl(self) -> Iterator[Entry]:
        """Say when, over four weeks, nearly every Try has started a file or a command of its own.

        A new case in a file that is cited already builds on it, and so does a Try that replaces
        an older mechanism. A quota ends with its week, and leaves nothing to keep up.
        """
        earlier = [row for row in self._facts.weeks.winners() if row.week < self._week]
        if len(earlier) < _SPRAWL_WEEKS - 1:
            return
        drafts = [row.draft for row in earlier[1 - _SPRAWL_WEEKS :]]
        citations: Counter[str] = Counter()
        for draft in (*drafts, self._reading.validation.draft):
            for _, item in draft.tries():
                cited = item.mechanization
                if cited.reference and cited.kind not in ("quota", *ESCAPE_HATCHES):
                    references = cited.reference, *item.mechanized.replaces
                    citations.update(split_reference(name)[0] for name in references)
        once = sum(count == 1 for count in citations.values())
        if once >= _SPRAWL_PLACES and once >= _SPRAWL_SHARE * len(citations):
            text = (
                f"Citations have flattened into sprawl: {once} of the {len(citations)} files and "
                f"commands of the last {_SPRAWL_WEEKS} weeks were cited only once"
            )
            advice = "A Try can add to a mechanism that is there, or merge some with `replaces`."
            yield marked_entry("!", text)._replace(
                key=("sprawl",), notes=[line_of(advice, "muted")]
            )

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
        alarms.sort(key=lambda incident: not self._is_open(incident))
        entries = list(map(self._alarm, alarms))
        yield from entries[:MOST_LISTED]
        is_any_open = any(map(self._is_open, alarms[MOST_LISTED:]))
        yield from fold_if_many(
            "✗" if is_any_open else "!", "more incidents", entries[MOST_LISTED:]
        )
        broken = {found.reference for incident in alarms for found in incident.alarms}
        yield from self._later_failures(broken, is_alone)
        yield from self._cases_not_run()

    def _is_open(self, incident: Incident) -> bool:
        return any(self._reading.as_graded(found).needs_answer for found in incident.alarms)

    def _alarm(self, incident: Incident) -> Entry:
        grades = grades_of(incident, self._reading.validation.draft).values()
        grade = next((grade.verdict for grade in grades if grade.verdict), "")
        is_open = self._is_open(incident)
        answer = "" if is_open else f"; graded {grade}" if grade else "; answered"
        today = (one for one in self._facts.receipts.incidents if one.name == incident.name)
        subject = next((one for one in today if one.needs_answer), None)
        entry = marked_entry("✗" if is_open else "!", incident.title, "", incident.tally + answer)
        notes = list(map(_touched_try, incident.alarms[:MOST_LISTED]))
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

    def quiet_incidents(self) -> Iterator[Entry]:
        """Ordinary upkeep takes one line. A weakening that no run can show is in its diffs."""
        quiet = [incident for incident in self._incidents if not incident.alarms]

        def evidence() -> Iterator[Line]:
            for incident in quiet:
                yield [(incident.title, "strong"), *spaced((incident.tally, "muted"))]
                yield from self._incident_lines(incident)

        if quiet:
            whole = Incident([found for incident in quiet for found in incident.mechanisms])
            entry = marked_entry("·", f"Earlier mechanisms, with {whole.all_clear}: {whole.tally}")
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
                entry = marked_entry("✗", text, remark=f"a Try of {week}", evidence=lines)
                failed.setdefault(evidence.test, entry._replace(place=place))

        for place, proof in self._reading.proofs.items():
            if proof.is_later and proof.state == "fails":
                add(self._week, self._tries[place], proof, place)
        for recorded, proof in () if is_alone else later_failures(self._facts):
            if recorded.week != self._week:
                add(recorded.week, recorded.item, proof, None)
        yield from fold_if_many("✗", "tests failed in a later proof", list(failed.values()))

    def _cases_not_run(self) -> Iterator[Entry]:
        """Those that the week's row was first to note, and all that once ran and no longer can."""
        row = self._reading.row
        states = (*(row.audit.changes if row else ()), *self._facts.receipts.stopped)
        latest = {found.reference: found for found in states}
        for cause, references in not_run_by_cause(latest.values()).items():
            entries = [marked_entry("!", f"A test could not be run: {name}") for name in references]
            *others, last = fold_if_many("!", "tests could not be run", entries)
            why = line_of(one_line(say_cause_once(cause, self._causes_said)), "muted")
            yield from (*others, last._replace(key=("not run", last.key, cause), notes=[why]))

    def _returning_problems(self) -> Iterator[Entry]:
        returning = sorted(self._reading.returning.items(), key=lambda pair: -len(pair[1].weeks))
        entries = [
            marked_entry("!", f"Back again: {problem.text}", remark=problem.summary)._replace(
                place=place
            )
            for place, problem in returning
        ]
        yield from fold_if_many("!", "Problems are back", entries)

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
        yield from fold_if_many("!", "new tests are of code that nothing uses", dead)
        yield from fold_if_many("!", "new tests pass without the week's work", idle)

    def _about_try(self, title: str, place: ItemPath, evidence: list[Line]) -> Entry:
        text, medium = self._tries[place].text, self._label(place.medium)
        return marked_entry("!", f"{title}: {text}", "", medium, evidence)._replace(place=place)

    def _routines_in_trouble(self) -> Iterator[Entry]:
        for status in self._news.routines:
            name, health = status.item.name, status.health
            if health and health.is_trouble:
                text = f"The routine {name} is {health.health}"
                yield routine_entry("✗", text, health.detail, status)
            if status.changed:
                text = f"The routine {name} has changed since it was approved"
                yield routine_entry("!", text, ", ".join(status.changed), status)

    def _exceptions(self) -> Iterator[Entry]:
        news = self._news
        if news.protocol_fault:
            text = "The protocol cannot be read, so nothing runs"
            yield marked_entry("✗", text, evidence=[line_of(news.protocol_fault)])
        overrides = [
            exception_entry(self._news, "Overridden", found) for found in self._activity.overrides
        ]
        yield from fold_if_many("!", "commands overrode a rule", overrides)
        unchecked = [
            exception_entry(self._news, "Not checked", found) for found in self._activity.unchecked
        ]
        yield from fold_if_many("!", "commands could not be checked", unchecked)
        changes = [
            marked_entry("!", f"The rule {gap.subject} was {gap.kind}", remark=gap.detail)
            for gap in news.rule_changes
        ]
        yield from fold_if_many("!", "changes to the protocol's rules", changes)

    def _warnings(self) -> Iterator[Entry]:
        warnings = [
            finding_entry(self._reading, finding)
            for finding in self._reading.all_findings
            if not finding.is_error and finding.rule not in _SAID_ELSEWHERE
        ]
        yield from fold_if_many("!", "warnings about the week's items", warnings)


def _move_entry(named: NamedFigure, move: SharpMove) -> Entry:
    change = move.now - move.before
    verb = "rose" if change > 0 else "fell"
    share = f" by {abs(change) / move.before:,.0%}," if move.before > 0 else ""
    amounts = f"from {spelt(move.before)} to {spelt(move.now)}{named.figure.span_note}"
    entry = marked_entry("!", f"{named.label or named.name} {verb}{share} {amounts}")
    evidence = partial(figure_lines, named.name, named.figure)
    return entry._replace(key=("move", named.name), evidence=evidence)


def _touched_try(found: MechanismState) -> Line:
    what = f"{_WHAT_HAPPENED[found.state]}: {one_line(found.text)}"
    return [(what, ""), *spaced((f"a Try of {found.week}", "muted"))]
