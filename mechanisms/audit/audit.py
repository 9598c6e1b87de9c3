"""The audit: for each recorded Try, whether its mechanism still protects anything."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...host.cache import Cache
from ...ledgers.audit_history import (
    MOST_IN_A_ROW,
    audit_history,
    is_notable,
    note_sealed_passes,
    passed_sealed_in_audits,
)
from ...ledgers.facts import Facts
from ...ledgers.gather_facts import with_caches
from ...ledgers.weeks import RecordedWeeks, WeekRow
from ...ledgers.workspace import Workspace
from ...models.draft import Draft
from ...models.evidence import (
    BROKEN,
    QUIET,
    UNCOMMITTED,
    AuditState,
    Incident,
    MechanismState,
    TryKey,
    WeekAudit,
    incidents_of,
)
from ...models.paths import ItemPath
from ...models.week import Week
from ..reading.code.outline import digest
from ..reading.project_tree import ProjectTree
from ..receipts import work_tree
from .entry import AuditEntry, by_reference, worst_of
from .in_force import RecordedTry, Retirements, Successor, WeekSummary
from .past import Past
from .survival import Survival
from .use import MechanismUses

if TYPE_CHECKING:
    from .case_runs import RunOptions

TryFilter = Callable[[RecordedTry], bool]

WEEKS_CHECKED = 8
_NEVER_RUN = "it has not been run"
_NOTHING_KNOWN = MechanismState()
# What a run may make of each state that reading finds.
_JUDGED_AS: dict[AuditState, AuditState] = {
    "gone": "removed",
    "merged": "gone",
    "changed": "edited-to-pass",
    "moved": "edited-to-pass",
}


class Audit:
    """Judges each recorded Try by today's project.

    Until `run` is called, what only a run can show is taken from the last audit. That is this
    machine's own if the facts have caches and `is_from_rows` is false, and otherwise the rows'.
    If the facts hold the receipts of a draft, its `replaces` count already.
    """

    def __init__(
        self,
        root: Path,
        facts: Facts,
        rows: Sequence[WeekRow] | None = None,
        tree: ProjectTree | None = None,
        is_from_rows: bool = False,
    ) -> None:
        self._past, self._facts = Past(tree or work_tree(root, facts), facts), facts
        self._rows = facts.weeks.winners() if rows is None else rows
        self._history = audit_history(facts.weeks)
        self._known, self._weeks_run = self._history.states, self._history.weeks_run
        if local := None if is_from_rows else _local_audit(facts):
            self._known = {found.reference: found for found in local.changes}
            self._weeks_run = set(facts.weeks) if local.ran else self._weeks_run
        self._entries: dict[tuple[Week, ItemPath], AuditEntry] = {}
        self._newly_sealed: set[str] = set()
        self.ran = 0  # how many cases
        self._ran_in_whole = local.ran if local else 0  # in the last audit that left out no Try

    @cached_property
    def _weeks(self) -> list[WeekSummary]:
        proofs = self._facts.proof_history
        weeks = {row.week: WeekSummary.of(row, proofs) for row in self._rows}
        receipts = self._facts.receipts
        if week := receipts.week:
            successors = [
                Successor(old, week, citation.reference or "a new Try", old in receipt.unrelated)
                for citation, receipt in receipts.cited.items()
                for old, state in receipt.replaced.items()
                if state == "gone"
            ]
            recorded = weeks.get(week, WeekSummary(week))
            weeks[week] = recorded._replace(successors=[*recorded.successors, *successors])
        return [weeks[week] for week in sorted(weeks)]

    @cached_property
    def _retired(self) -> Retirements:
        return Retirements(self._weeks)

    @cached_property
    def _survival(self) -> Survival:
        return Survival(self._past, self._facts, self._weeks, self._history.states)

    def _tries(self) -> Iterator[RecordedTry]:
        return (recorded for week in self._weeks for recorded in week.tries)

    def run(self, options: RunOptions, only: TryFilter | None = None) -> list[str]:
        """Run the case of every Try in force, and return the test files that were not reached.

        What was known of those still stands, and of any Try that `only` leaves out.
        Raises Refused if the runs are cancelled.
        """
        from .case_runs import CaseRuns  # a check runs nothing, and need not load the sandbox

        facts, workspace = self._facts, Workspace(self._past.now.root)
        proved = {row.reference for row in facts.proofs if row.state in ("bites", "passes")}
        sealed = proved | passed_sealed_in_audits(workspace, facts.weeks)
        runs = CaseRuns(self._past, facts, options, self._known, sealed)
        in_force = (one for one in filter(only, self._tries()) if one not in self._retired)
        runs.run([self._traced(self._read(recorded)) for recorded in in_force])
        self._entries = {_key(entry.recorded): self._completed(entry) for entry in runs.entries}
        self.ran = len({entry.reference for entry in runs.entries if entry.ran})
        self._newly_sealed = runs.passed_sealed - proved - self._history.sealed
        states = self._states(map(self._traced, self.entries(only)))
        if only:
            states = self._known | states
        else:
            self._ran_in_whole = self.ran
        self._known = {name: found for name, found in states.items() if is_notable(found)}
        return runs.not_reached

    def remember(self, workspace: Workspace) -> None:
        """Let `status`, `draft`, `check` and the next audit know what the runs showed."""

        def lasting(found: MechanismState) -> MechanismState:
            # Uncommitted work changes under its verdict, which is final only once a row has it.
            is_open = found.commit == UNCOMMITTED and self._history.is_news(found)
            return found.with_changes(is_judged=False) if is_open else found

        states = list(map(lasting, self._known.values()))
        cache = _local_audits(with_caches(workspace, self._facts))
        cache.store("latest", WeekAudit(ran=self._ran_in_whole, changes=states))
        note_sealed_passes(workspace, self._newly_sealed)

    # The entries.

    def entries(self, only: TryFilter | None = None) -> Iterator[AuditEntry]:
        """The entry of every recorded Try, oldest first."""
        return map(self._entry, filter(only, self._tries()))

    def of(self, row: WeekRow) -> list[AuditEntry]:
        weeks = (week for week in self._weeks if week.week == row.week)
        return [self._entry(recorded) for week in weeks for recorded in week.tries]

    def with_use(self) -> Iterator[AuditEntry]:
        """The entries with what was seen of their use, which takes the whole journal."""
        uses = MechanismUses(self._past.now, self._facts, self._weeks)
        for entry in self.entries():
            is_there = entry.state not in ("gone", "removed", "merged", "unknown")
            today = entry.found.name_today if is_there else ""
            yield entry._replace(use=uses.of(entry.recorded, today))

    def in_full(self) -> Iterator[AuditEntry]:
        """The same with each one's commit, and the diffs of what is new or needs an answer."""
        from .diffs import diffs_of

        for entry in map(self._traced, self.with_use()):
            is_news = entry.state != "alive" and self._history.is_news(entry.with_its_try)
            if is_news or entry.found.needs_answer:
                yield entry._replace(is_news=is_news, diffs=diffs_of(entry.found, self._past))
            else:
                yield entry

    def _entry(self, recorded: RecordedTry) -> AuditEntry:
        if (key := _key(recorded)) not in self._entries:
            entry = self._completed(self._read(recorded))
            # Only an alarm is worth a search of git in a command that has to be quick.
            self._entries[key] = self._traced(entry) if entry.found.is_broken else entry
        return self._entries[key]

    def _known_of(self, entry: AuditEntry) -> MechanismState:
        """What broke and was retired says nothing of a later Try on the same mechanism."""
        known = self._known.get(entry.reference, _NOTHING_KNOWN)
        return _NOTHING_KNOWN if known.is_dropped and not entry.found.is_dropped else known

    def _read(self, recorded: RecordedTry) -> AuditEntry:
        """What reading finds today, with an earlier verdict on that very state."""
        entry = self._survival.of(recorded)
        known = self._known.get(recorded.reference, _NOTHING_KNOWN)
        has_run = recorded.has_passed or known.has_run
        has_run |= recorded.week in self._weeks_run and not known.not_run
        if (has_run, recorded in self._retired) != (entry.found.has_run, False):
            entry = entry.with_found(is_dropped=recorded in self._retired, has_run=has_run)
        found, known = entry.found, self._known_of(entry)
        if (known.version, known.moved_to) != (found.version, found.moved_to):
            return entry
        is_its_verdict = known.state in (found.state, _JUDGED_AS.get(found.state))
        if known.is_judged and is_its_verdict and not known.is_about_a_run:
            return entry.with_verdict(known)
        stored = self._history.states.get(recorded.reference, _NOTHING_KNOWN)
        return entry.with_found(is_judged=True) if found.version == stored.settled != "" else entry

    def _traced(self, entry: AuditEntry) -> AuditEntry:
        """Uncommitted work may have been committed since, so it is traced again."""
        found = entry.found
        has_cause = found.state in (*BROKEN, *QUIET) and not found.is_about_a_run
        is_traced = found.commit and (
            found.commit != UNCOMMITTED or found.last_good == self._past.head
        )
        if found.is_dropped or not has_cause or is_traced:
            return entry
        return self._survival.traced(entry)

    def _completed(self, entry: AuditEntry) -> AuditEntry:
        """Fill in from the last audit whatever this one has not found out."""
        known = self._known_of(entry)
        if _still_stands(known, entry):
            entry = entry.with_verdict(known)
            if not known.is_about_a_run:
                entry = entry.with_found(is_judged=False)
        elif not entry.ran and (entry.case or (entry.successor and not entry.found.is_judged)):
            cause = (
                entry.found.not_run or known.not_run or ("" if entry.found.has_run else _NEVER_RUN)
            )
            entry = entry.with_found(not_run="it is retired" if entry.found.is_dropped else cause)
        if known.is_graded and known.is_same_as(entry.found):
            entry = entry.with_found(is_graded=True)
        return entry

    # What a week's draft and its row take from the audit.

    def incidents(
        self, week: Week | None = None, only: Callable[[RecordedTry], bool] = lambda _: True
    ) -> list[Incident]:
        """What has broken, and the quiet changes that the last audit found and no row has told.

        With a week, it is of the earlier weeks' Try items, whatever that week says of them.
        """
        tries = [one for one in self._tries() if (week is None or one.week < week) and only(one)]
        entries = self._with_grades(tries, week, Draft()) if week else map(self._entry, tries)
        states = {
            name: found
            for name, found in self._known.items()
            if found.state in QUIET and self._history.is_news(found)
        }
        latest = {recorded.key: recorded.reference for recorded in tries}  # words may be used again
        keys: dict[str, set[TryKey]] = {}
        for name, broken in by_reference(one for one in entries if one.found.is_broken).items():
            states[name] = self._traced(worst_of(broken)).with_its_try
            keys[name] = {one.recorded.key for one in broken if latest[one.recorded.key] == name}
        return [incident._replace(tries=keys) for incident in incidents_of(states.values())]

    def stopped(self) -> list[MechanismState]:
        """The cases in force that once ran, and that the last audit could not run."""
        return [found for found in self._known.values() if found.not_run and found.has_run]

    def add_to(
        self, facts: Facts, week: Week, only: Callable[[RecordedTry], bool] = lambda _: True
    ) -> Facts:
        """The facts with what a check of the week must know of the earlier weeks' mechanisms."""
        incidents, stopped = self.incidents(week, only), self.stopped()
        return replace(
            facts, receipts=replace(facts.receipts, incidents=incidents, stopped=stopped)
        )

    def for_row(self, week: Week, draft: Draft, weeks: RecordedWeeks) -> WeekAudit:
        """What the draft's row is to store, when it follows these weeks."""
        states = self._states(map(self._traced, self._with_grades(self._tries(), week, draft)))
        return WeekAudit(
            ran=self.ran,
            commit=self._past.head,
            sealed=sorted(self._newly_sealed)[:MOST_IN_A_ROW],
            changes=audit_history(weeks).changes_to(states),
        )

    def _with_grades(
        self, tries: Iterable[RecordedTry], week: Week, draft: Draft
    ) -> Iterator[AuditEntry]:
        """The entries as they stand once the draft's grades replace its week's recorded ones."""
        grades = WeekSummary(week).with_grades(draft)
        weeks = {summary.week: summary for summary in self._weeks}
        weeks[week] = weeks.get(week, grades).with_grades(draft)
        retired = Retirements(weeks[name] for name in sorted(weeks))
        graded = retired.mechanisms_of((*grades.upheld, *grades.dropped))
        for entry in map(self._entry, tries):
            found, is_dropped = entry.found, entry.recorded in retired
            is_graded = found.state in BROKEN and (found.is_graded or entry.reference in graded)
            if (is_dropped, is_graded) == (found.is_dropped, found.is_graded):
                yield entry
            else:
                yield entry.with_found(is_dropped=is_dropped, is_graded=is_graded)

    def _states(self, entries: Iterable[AuditEntry]) -> dict[str, MechanismState]:
        """Each mechanism's state, as a row stores it."""
        # Where nothing runs at all, the row's count of runs says so.
        runs_any = self.ran or self._weeks_run
        states: dict[str, MechanismState] = {}
        for name, of_mechanism in by_reference(entries).items():
            entry = worst_of(of_mechanism)
            if not (runs_any or entry.found.has_run):
                entry = entry.with_found(not_run="")
            if entry.found.version:
                entry = entry.with_found(settled=self._settled_version(entry.found))
            states[name] = entry.with_its_try
        return states

    def _settled_version(self, found: MechanismState) -> str:
        is_answered = found.state == "edited-to-pass" and found.is_graded
        if is_answered or (found.state in QUIET and found.is_judged):
            return found.version
        return self._history.states.get(found.reference, _NOTHING_KNOWN).settled


def with_recent_incidents(
    tree: ProjectTree, facts: Facts, week: Week, weeks_back: int | None = WEEKS_CHECKED
) -> Facts:
    """Add the incidents among the last few weeks' mechanisms, and those that are known already.

    A check looks no further, since it must not slow down with the years. None looks at all weeks.
    """
    winners, local = facts.weeks.winners(), _local_audit(facts)
    recent = [row.week for row in winners if row.week < week][-(weeks_back or 0) :]
    if not recent:
        return facts
    known = local.changes if local else audit_history(facts.weeks).states.values()
    older = {(found.week, found.reference) for found in known if found.is_broken}
    older_weeks = {name for name, _ in older}
    rows = [row for row in winners if row.week >= recent[0] or str(row.week) in older_weeks]
    return Audit(tree.root, facts, rows, tree).add_to(
        facts, week, only=lambda one: one.week in recent or (str(one.week), one.reference) in older
    )


def _key(recorded: RecordedTry) -> tuple[Week, ItemPath]:
    return recorded.week, recorded.path


def _still_stands(known: MechanismState, entry: AuditEntry) -> bool:
    """Whether an earlier alarm holds, since no run has yet judged what reading finds today."""
    found = entry.found
    if known.is_about_a_run:
        return bool(entry.case) and not entry.ran
    if found.is_judged or known.state not in BROKEN or known.state != _JUDGED_AS.get(found.state):
        return False
    # Another edit does not end an alarm, unless that has had its answer.
    return bool(entry.successor) or (bool(found.version) and not known.is_graded)


def _local_audit(facts: Facts) -> WeekAudit | None:
    return _local_audits(facts).load("latest", WeekAudit)


def _local_audits(facts: Facts) -> Cache:
    """The cache of this machine's last audit, which lapses as the next row is recorded."""
    return Cache(facts.cache_folder, "audit", digest(*(row.id for row in facts.weeks.all_rows())))
