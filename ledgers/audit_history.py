"""What audits have found. A week's row stores only what changed since the row before it."""

from collections.abc import Collection, Mapping
from functools import lru_cache

from ..models.evidence import BROKEN, QUIET, MechanismState
from ..models.week import Week
from .weeks import RecordedWeeks
from .workspace import LocalSet, Workspace

# A row stays far below the size that the ledger takes. The next row gets the rest.
MOST_IN_A_ROW = 2000


class AuditHistory:
    def __init__(self, weeks: RecordedWeeks) -> None:
        self.states: dict[str, MechanismState] = {}  # by reference; only the notable ones
        self.news: dict[Week, dict[str, MechanismState]] = {}  # what each week was first to tell
        self.weeks_run: set[Week] = set()  # their cases passed, but for those in `states`
        self.commits: list[str] = []  # that the rows were recorded on, the newest first
        self.last_run_on = ""  # the commit of the latest row that ran the cases in force
        self.sealed: set[str] = set()
        self._listed: set[tuple[str, ...]] = set()
        earlier: list[Week] = []
        weeks_run = 0
        for row in sorted(weeks.all_rows(), key=lambda row: row.seconds):
            for found in row.audit.changes:
                self._add(row.week, found)
            if row.audit.ran:
                weeks_run, self.last_run_on = len(earlier), row.audit.commit
            self.commits[:0] = filter(None, [row.audit.commit])
            self.sealed.update(row.audit.sealed)
            earlier.append(row.week)
        self.weeks_run.update(earlier[:weeks_run])

    def _add(self, week: Week, found: MechanismState) -> None:
        if found.state == "edited-to-pass" and found.is_graded:  # as format 4 did not say
            found = found.with_changes(is_judged=True, settled=found.version)
        if self.is_news(found):
            self.news.setdefault(week, {})[found.reference] = found
        self._listed.add(_event_of(found))
        self.states[found.reference] = found
        if not is_notable(found):
            del self.states[found.reference]

    def is_news(self, found: MechanismState) -> bool:
        """Whether it is an alarm or a quiet change of a Try in force that no row has told yet."""
        if not found.week or (found.is_dropped and not found.is_graded):
            return False
        if found.state in BROKEN:
            return not found.is_same_as(self.states.get(found.reference, MechanismState()))
        return found.state in QUIET and _event_of(found) not in self._listed

    def changes_to(self, today: Mapping[str, MechanismState]) -> list[MechanismState]:
        """The states that the next row must store. `today` has every recorded mechanism."""
        changes = [
            found
            for reference, found in today.items()
            if (is_notable(found) or reference in self.states)
            and found != self.states.get(reference)
        ]
        taken_out = sorted(self.states.keys() - today.keys())  # by a rewrite
        changes += (MechanismState(reference=name, state="prose") for name in taken_out)
        return sorted(changes, key=lambda change: not change.is_broken)[:MOST_IN_A_ROW]


@lru_cache(maxsize=1)
def audit_history(weeks: RecordedWeeks) -> AuditHistory:
    return AuditHistory(weeks)


def is_notable(found: MechanismState) -> bool:
    return bool(found.week or found.not_run)


def _event_of(found: MechanismState) -> tuple[str, ...]:
    return found.reference, found.state, found.version, found.moved_to


# A case that has passed sealed needs nothing more. If it reaches out later, it has lost its guard.


def passed_sealed_in_audits(workspace: Workspace, weeks: RecordedWeeks) -> set[str]:
    """The cases that passed sealed in a row's audit, or in any audit on this machine."""
    return audit_history(weeks).sealed | (_local_passes(workspace).read() or set())


def note_sealed_passes(workspace: Workspace, cases: Collection[str]) -> None:
    local = _local_passes(workspace)
    if not (known := local.read() or set()).issuperset(cases):
        local.write(known.union(cases))


def _local_passes(workspace: Workspace) -> LocalSet:
    return LocalSet(workspace, "passed-sealed")
