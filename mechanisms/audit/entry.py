"""An entry of the audit: a recorded Try, and what has become of its mechanism."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...ledgers.secrets import TOKEN_SHAPES
from ...models.draft import Try
from ...models.evidence import BROKEN, QUIET, UNCOMMITTED, WORST_FIRST, AuditState, MechanismState
from ...models.json_values import Json
from ...models.paths import ItemPath
from ...models.week import Week
from ..existence import TESTS
from ..reading.excerpts import masked_code
from ..reading.project_tree import ProjectTree
from .in_force import RecordedTry, Successor
from .use import MechanismUse

_LONGEST_TEXT = 200  # of a Try, as a later row repeats it
_VERDICT = (
    *("state", "detail", "is_judged", "is_skipped"),
    *("commit", "subject", "last_good", "last_name"),
)


class Diff(NamedTuple):
    """Some code as it was before an incident, and after it."""

    file: str
    before: str
    after: str


class AuditEntry(NamedTuple):
    recorded: RecordedTry
    found: MechanismState
    case: str = ""  # today's reference of the case that it rests on, if that is there
    is_case: bool = False  # the mechanism itself is a case, and no command that runs one
    successor: Successor | None = None
    ran: bool = False  # in this audit
    output: str = ""  # of its failure. It is never stored
    is_news: bool = False  # no row has told of its state yet
    diffs: Sequence[Diff] = ()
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
    def state(self) -> AuditState:
        return self.found.state

    @property
    def is_in_force(self) -> bool:
        return not self.found.is_dropped and self.state not in ("merged", "removed", "prose")

    @property
    def is_lost(self) -> bool:
        """Whether it is broken and not retired. An edited case is excused by any grade."""
        found = self.found
        return found.is_broken and not (found.state == "edited-to-pass" and found.is_graded)

    @property
    def has_stopped_running(self) -> bool:
        return self.is_in_force and bool(self.found.not_run) and self.found.has_run

    @property
    def survives(self) -> bool | None:
        """Whether the mechanism still protects. It is None if that is unknown or needless."""
        if self.state in BROKEN:
            return False
        return None if self.found.not_run or self.state in ("unknown", "removed", "prose") else True

    def with_found(self, **changes: object) -> AuditEntry:
        return self._replace(found=self.found.with_changes(**changes))

    def with_verdict(self, verdict: MechanismState) -> AuditEntry:
        """The entry with an audit's verdict and its cause, in place of what reading found."""
        return self.with_found(**{name: getattr(verdict, name) for name in _VERDICT})

    def name_in(self, tree: ProjectTree) -> str:
        """The reference of its case in some version of the project. Empty if that has none."""
        names = self.case, self.found.name_before, self.recorded.claim.test
        return next((name for name in names if name and TESTS.cases(name, tree)), "")

    @property
    def with_its_try(self) -> MechanismState:
        """Its state in the form that stands alone, as a row stores it."""
        found, without_tokens = self.found, TOKEN_SHAPES.without_tokens
        if found.is_dropped or not found.not_run:
            found = found.with_changes(not_run="", has_run=False)
        is_of_note = found.state in (*BROKEN, "removed") or (
            found.state in QUIET and not found.is_dropped
        )
        if not is_of_note:
            return MechanismState(
                reference=found.reference,
                state=found.state,
                not_run=without_tokens(found.not_run),
                has_run=found.has_run,
            )
        return found.with_changes(
            detail=without_tokens(found.detail),
            subject=without_tokens(found.subject)[:_LONGEST_TEXT],
            not_run=without_tokens(found.not_run),
            week=str(self.week),
            medium=self.path.medium,
            text=without_tokens(self.recorded.text)[:_LONGEST_TEXT],
        )

    def to_json(self) -> Json:
        found, versions = self.found, None
        if self.diffs and self.is_case and not (found.is_about_a_run or found.state == "unwired"):
            file, before, after = self.diffs[0]
            versions = {"recorded": masked_code(file, before), "today": masked_code(file, after)}
        return {
            "week": str(self.week),
            "medium": self.path.medium,
            "text": self.recorded.text,
            "kind": self.recorded.kind,
            "reference": self.recorded.claim.reference or self.reference or None,
            "mechanism": self.reference or None,
            "state": found.state,
            "detail": found.detail,
            "commit": None if found.commit in ("", UNCOMMITTED) else found.commit,
            "incident": found.incident if found.state in (*BROKEN, *QUIET) else None,
            "dropped": found.is_dropped,
            "ran": self.ran,
            "notRun": found.not_run or None,
            "versions": versions,
            "use": self.use and self.use.to_json(),
        }


def worst_of(entries: Sequence[AuditEntry]) -> AuditEntry:
    """The entry that speaks for a mechanism: the latest of those in the worst state."""
    return min(
        reversed(entries), key=lambda one: (one.found.is_dropped, WORST_FIRST.index(one.state))
    )


def by_reference(entries: Iterable[AuditEntry]) -> dict[str, list[AuditEntry]]:
    """The entries of each mechanism, oldest first, by the name under which it was recorded."""
    grouped: dict[str, list[AuditEntry]] = {}
    for entry in entries:
        if entry.state != "prose":
            grouped.setdefault(entry.reference, []).append(entry)
    return grouped


def mechanisms_among(entries: Iterable[AuditEntry]) -> list[AuditEntry]:
    """One entry for each mechanism as it is named today, with its use since its first Try.

    What broke comes first, and then the newest.
    """
    grouped: dict[str, list[AuditEntry]] = {}
    for entry in entries:
        if entry.state != "prose":
            grouped.setdefault(entry.found.name_today, []).append(entry)
    mechanisms: list[AuditEntry] = []
    for group in reversed(grouped.values()):
        uses = (entry.use for entry in group if entry.use)
        most = max(uses, key=lambda use: (use.stops, use.runs, use.idle_weeks), default=None)
        mechanisms.append(worst_of(group)._replace(use=most))
    return sorted(mechanisms, key=lambda one: (not one.is_lost, not one.found.is_broken))
