"""The audit: for each recorded Try, whether its mechanism still protects anything."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...ledgers.facts import Facts
from ...ledgers.gather_facts import with_caches
from ...ledgers.secrets import TOKEN_SHAPES
from ...ledgers.weeks import RecordedWeeks, WeekRow
from ...ledgers.workspace import Workspace
from ...models.draft import Draft, Kind, Try
from ...models.evidence import BROKEN, WORST_FIRST, AuditState, MechanismState, WeekAudit
from ...models.json_values import Json
from ...models.paths import ItemPath
from ...models.receipts import BrokenMechanism
from ...models.week import Week
from ..kinds import split_reference
from ..reading.excerpts import masked_code
from ..reading.project_tree import ProjectTree
from ..receipts import work_tree
from .in_force import (
    KnownStates,
    RecordedTry,
    Retirements,
    Successor,
    WeekSummary,
    keep_locally,
    latest_states,
    recorded_states,
)
from .survival import Survival, SurvivalCheck
from .use import MechanismUse, MechanismUses

if TYPE_CHECKING:
    from .case_runs import CaseRun, FoundClaim, RunOptions

_WEEKS_CHECKED = 8
_LONGEST_TEXT = 200  # of a Try, as a later row repeats it
_NEVER_RUN = "it has not been run"


class AuditEntry(NamedTuple):
    """A recorded Try, and what has become of its mechanism."""

    recorded: RecordedTry
    state: AuditState
    detail: str
    today: str  # the reference by which the mechanism goes now, if it is there
    is_dropped: bool  # a later week retired it
    is_graded: bool = False  # a week has graded it since it broke
    ran: bool = False  # in this audit
    not_run: str = ""  # why nothing is known of whether its case passes
    versions: tuple[str, str] | None = None  # its case as it was recorded, and as it is
    output: str = ""  # of its failure. It is never stored
    use: MechanismUse | None = None  # None: nothing was watching

    @property
    def week(self) -> Week:
        return self.recorded.week

    @property
    def path(self) -> ItemPath:
        return self.recorded.path

    @property
    def item(self) -> Try:
        return self.recorded.item

    @property
    def reference(self) -> str:
        """The case that the Try was given, or else what it cites."""
        return self.recorded.reference

    @property
    def is_broken(self) -> bool:
        return self.state in BROKEN and not self.is_dropped

    @property
    def is_lost(self) -> bool:
        """Whether it is broken and not retired. An edited case is excused by any grade."""
        return self.is_broken and not (self.state == "edited-to-pass" and self.is_graded)

    @property
    def survives(self) -> bool | None:
        """Whether the mechanism still protects. It is None if that is unknown."""
        if self.state in BROKEN:
            return False
        return None if self.not_run or self.state in ("unknown", "prose") else True

    def to_json(self) -> Json:
        file = split_reference(self.reference)[0]
        recorded_text, text_today = (masked_code(file, text) for text in self.versions or ("", ""))
        return {
            "week": str(self.week),
            "medium": self.path.medium,
            "text": self.recorded.text,
            "kind": self.recorded.kind,
            "reference": self.recorded.claim.reference or self.reference or None,
            "mechanism": self.reference or None,
            "state": self.state,
            "detail": self.detail,
            "dropped": self.is_dropped,
            "ran": self.ran,
            "notRun": self.not_run or None,
            "versions": self.versions and {"recorded": recorded_text, "today": text_today},
            "use": self.use and self.use.to_json(),
        }


class AuditedMechanism(NamedTuple):
    """A mechanism, with the Try items that rest on it, oldest first."""

    reference: str
    entries: Sequence[AuditEntry]
    worst: AuditEntry  # the latest of those in the worst state, which speaks for it

    @classmethod
    def of(cls, reference: str, entries: Sequence[AuditEntry]) -> AuditedMechanism:
        return cls(reference, entries, min(reversed(entries), key=_gravity))

    @property
    def kind(self) -> Kind | None:
        return self.worst.recorded.kind

    @property
    def is_in_force(self) -> bool:
        return not self.worst.is_dropped and self.worst.state != "merged"

    @property
    def use(self) -> MechanismUse | None:
        """The use that was seen since the mechanism's first Try was recorded."""
        uses = (entry.use for entry in self.entries if entry.use)
        return max(uses, key=lambda use: (use.stops, use.runs, use.idle_weeks), default=None)


def _gravity(entry: AuditEntry) -> tuple[bool, int]:
    return entry.is_dropped, WORST_FIRST.index(entry.state)


def by_mechanism(entries: Iterable[AuditEntry]) -> list[AuditedMechanism]:
    """What broke comes first, and then the newest. A mechanism goes by its name of today."""
    grouped: dict[str, list[AuditEntry]] = {}
    for entry in entries:
        if entry.state != "prose":
            grouped.setdefault(entry.today or entry.reference, []).append(entry)
    mechanisms = [AuditedMechanism.of(*group) for group in reversed(grouped.items())]
    return sorted(mechanisms, key=lambda one: (not one.worst.is_lost, not one.worst.is_broken))


class Audit:
    """Judges each recorded Try by today's project.

    Until `run` is called, what only a run can show is taken from `known`.
    If the facts hold the receipts of a draft, its `replaces` count already.
    """

    def __init__(
        self,
        root: Path,
        facts: Facts,
        known: KnownStates | None = None,
        rows: Sequence[WeekRow] | None = None,
        tree: ProjectTree | None = None,
    ) -> None:
        self._tree, self._facts = tree or work_tree(root, facts), facts
        self._known = known or latest_states(facts)
        self._rows = facts.weeks.winners() if rows is None else rows
        self._runs: dict[FoundClaim, CaseRun] = {}
        self.ran = 0  # how many cases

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
    def _survival(self) -> SurvivalCheck:
        return SurvivalCheck(self._tree, self._facts, self._weeks)

    def _tries(self) -> Iterator[RecordedTry]:
        return (recorded for week in self._weeks for recorded in week.tries)

    def run(self, options: RunOptions) -> None:
        """Run the case of every Try in force. Raises Refused if it is stopped."""
        from .case_runs import CaseRuns  # a check runs nothing, and need not load the sandbox

        in_force = (recorded for recorded in self._tries() if recorded not in self._retired)
        subjects = {(recorded.claim, self._survival.of(recorded)) for recorded in in_force}
        self._runs = CaseRuns(self._tree, self._facts, options).run(subjects)
        self.ran = len({claim.name for (claim, _), run in self._runs.items() if not run.not_run})

    def of_all(self) -> Iterator[AuditEntry]:
        """The entry of every recorded Try, with what was seen of its use."""
        uses = MechanismUses(self._tree, self._facts, self._weeks)
        for entry in map(self._entry, self._tries()):
            yield entry._replace(use=uses.of(entry.recorded, entry.today))

    def of(self, row: WeekRow) -> list[AuditEntry]:
        """The entries of one week. They lack their use, which would take the whole journal."""
        weeks = (week for week in self._weeks if week.week == row.week)
        return [self._entry(recorded) for week in weeks for recorded in week.tries]

    def _entry(self, recorded: RecordedTry) -> AuditEntry:
        found = self._survival.of(recorded)
        known = self._known.states.get(recorded.reference, MechanismState())
        is_dropped = recorded in self._retired
        entry = AuditEntry(recorded, found.state, found.detail, found.today, is_dropped)
        run = self._runs.get((recorded.claim, found))
        if run and not run.not_run:
            entry = _apply_run(entry, run)
        elif _only_a_run_shows(known.state, found) and (is_dropped or not known.is_dropped):
            entry = entry._replace(state=known.state, detail=known.detail)
        elif found.case or found.is_rewritten:
            entry = entry._replace(not_run=run.not_run if run else self._why_not_run(entry, known))
        # A grade answers for one edit of a case, and not for the next.
        is_as_known = (known.state, known.version) == (entry.state, found.version)
        return entry._replace(is_graded=known.is_graded and is_as_known)

    def _why_not_run(self, entry: AuditEntry, known: MechanismState) -> str:
        if entry.is_dropped:
            return "it is retired"
        has_passed = entry.recorded.has_passed or entry.week in self._known.weeks_run
        return known.not_run or ("" if has_passed else _NEVER_RUN)

    # What a week's draft and its row take from the audit.

    def broken_before(
        self, week: Week, only: Callable[[RecordedTry], bool] = lambda _: True
    ) -> list[BrokenMechanism]:
        """The mechanisms of earlier weeks that are in force and broken, whatever the week says."""
        tries = [recorded for recorded in self._tries() if recorded.week < week and only(recorded)]
        latest = {recorded.key: recorded.reference for recorded in tries}  # words may be used again
        broken: list[BrokenMechanism] = []
        for mechanism in _by_recorded_name(self._apply_grades(tries, week, Draft())):
            if mechanism.worst.is_broken:
                keys = (entry.recorded.key for entry in mechanism.entries if entry.is_broken)
                own = {key for key in keys if latest[key] == mechanism.reference}
                broken.append(BrokenMechanism(self._state_of(mechanism.worst), own))
        return broken

    def for_row(self, week: Week, draft: Draft, weeks: RecordedWeeks) -> WeekAudit:
        """What the draft's row is to store, when it follows these weeks."""
        states = self._states(self._apply_grades(self._tries(), week, draft))
        return WeekAudit(ran=self.ran, changes=recorded_states(weeks).changes_to(states))

    def _apply_grades(
        self, tries: Iterable[RecordedTry], week: Week, draft: Draft
    ) -> Iterator[AuditEntry]:
        """The entries as they stand once the draft's grades replace its week's recorded ones."""
        retired = Retirements(
            summary.with_grades(draft) if summary.week == week else summary
            for summary in self._weeks
        )
        graded = retired.mechanisms_of(WeekSummary(week).with_grades(draft).upheld)
        for entry in map(self._entry, tries):
            is_graded = entry.is_graded or entry.reference in graded
            yield entry._replace(is_dropped=entry.recorded in retired, is_graded=is_graded)

    def remember(self, workspace: Workspace) -> None:
        """Let `status`, `draft` and `check` know what the runs showed."""
        states = self._states(map(self._entry, self._tries())).values()
        keep_locally(with_caches(workspace, self._facts), self.ran, states)

    def _states(self, entries: Iterable[AuditEntry]) -> dict[str, MechanismState]:
        return {one.reference: self._state_of(one.worst) for one in _by_recorded_name(entries)}

    def _state_of(self, entry: AuditEntry) -> MechanismState:
        found = MechanismState(reference=entry.reference, state=entry.state)
        without_tokens = TOKEN_SHAPES.without_tokens
        if entry.state in BROKEN:
            return found.with_changes(
                detail=without_tokens(entry.detail),
                version=self._survival.of(entry.recorded).version,
                week=str(entry.week),
                medium=entry.path.medium,
                text=without_tokens(entry.recorded.text)[:_LONGEST_TEXT],
                is_graded=entry.is_graded,
                is_dropped=entry.is_dropped,
            )
        # Where nothing runs at all, the row's count of runs says so.
        could_run = self.ran or self._known.weeks_run or entry.recorded.has_passed
        if could_run and not entry.is_dropped:
            return found.with_changes(not_run=without_tokens(entry.not_run))
        return found


def recently_broken(
    tree: ProjectTree, facts: Facts, week: Week, weeks_back: int = _WEEKS_CHECKED
) -> list[BrokenMechanism]:
    """The broken mechanisms among those of the last few weeks and those known to be broken.

    A check or a draft looks no further, since it must not slow down with the years.
    """
    winners, known = facts.weeks.winners(), latest_states(facts)
    if not (recent := [row.week for row in winners if row.week < week][-weeks_back:]):
        return []
    older = {(one.week, one.reference) for one in known.states.values() if one.is_broken}
    older_weeks = {name for name, _ in older}
    rows = [row for row in winners if row.week >= recent[0] or str(row.week) in older_weeks]
    return Audit(tree.root, facts, known, rows, tree).broken_before(
        week, only=lambda one: one.week in recent or (str(one.week), one.reference) in older
    )


def _by_recorded_name(entries: Iterable[AuditEntry]) -> list[AuditedMechanism]:
    return by_mechanism(entry._replace(today="") for entry in entries)[::-1]


def _apply_run(entry: AuditEntry, run: CaseRun) -> AuditEntry:
    if run.state:
        entry = entry._replace(state=run.state, detail=run.detail)
    elif run.detail and entry.state == "changed":
        entry = entry._replace(detail=run.detail)
    return entry._replace(ran=True, versions=run.versions, output=run.output)


def _only_a_run_shows(state: AuditState, found: Survival) -> bool:
    """Whether an earlier run's verdict can still be true of what reading finds today."""
    if found.state == "merged":
        return state == "gone" and found.is_rewritten
    if state == "edited-to-pass":
        return found.is_rewritten and found.state != "unwired"
    return state == "failing" and bool(found.case)
