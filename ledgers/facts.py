"""The facts: the policy and the ledgers at one moment, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from ..documents.tree import Document
from ..models.measured import Measured
from ..models.policy import Floor, Policy, Requirements
from ..models.receipts import NO_RECEIPTS, Receipts
from ..models.week import Week
from .decisions import Decisions, StoredProtocol
from .leverage_board import LeverageBoard, LeverageRow
from .loosening import Loosening, limit_loosenings, loosenings, within_limits
from .proof_history import ProofHistory
from .rows import ProofRow, QuotaRow
from .signatures import Signatures
from .weeks import RecordedWeeks, WeekRow


@dataclass(frozen=True)
class Facts:
    now: datetime
    policy: Policy
    weeks: RecordedWeeks
    decisions: Decisions
    quota_rows: list[QuotaRow]
    proofs: list[ProofRow]
    proof_history: ProofHistory  # a field, so that every copy of the facts shares its index
    leverage_rows: list[LeverageRow]  # as stored; `board` has those that count
    signatures: Signatures
    policy_document: Document
    notices: tuple[str, ...]  # ledger lines that were skipped
    receipts: Receipts = NO_RECEIPTS
    measured: Measured = field(default_factory=Measured)
    protocol_loosenings: Sequence[Loosening] = ()
    policy_saved_at: datetime | None = None  # only if a week that is still open had ended by then
    cache_folder: str = ""  # without one, whatever follows from these facts is computed anew

    @property
    def has_receipts(self) -> bool:
        """Whether the mechanisms have been looked up."""
        return self.receipts is not NO_RECEIPTS

    def with_measured(self, week: Week | None, measured: Measured) -> "Facts":
        return replace(self, measured=replace(measured, week=week))

    @property
    def local_now(self) -> datetime:
        return self.now.astimezone(self.policy.zone)

    @cached_property
    def created_at(self) -> datetime:
        """When the workspace was created: `retro init` leaves the first row."""
        rows = (*self.decisions.rows, *self.quota_rows, *self.leverage_rows)
        return min((row.recorded_at for row in rows if row.recorded_at), default=self.now)

    @cached_property
    def first_checked_week(self) -> Week | None:
        return next((row.week for row in self.weeks.winners() if not row.is_imported), None)

    @cached_property
    def accepted_policy(self) -> Policy | None:
        """None until the first week is recorded: till then the policy is being set up."""
        baseline = self.decisions.baseline
        return baseline.policy if baseline and self.first_checked_week else None

    @property
    def accepted_protocol(self) -> StoredProtocol | None:
        baseline = self.decisions.baseline
        return baseline.protocol if baseline and self.first_checked_week else None

    @property
    def accepted_requirements(self) -> Requirements:
        return (self.accepted_policy or self.policy).requirements

    @property
    def reason_floor(self) -> Floor:
        """From the accepted policy, or lowering this very floor would need no reason."""
        return self.accepted_requirements.floor("overrideReason")

    @cached_property
    def loosenings(self) -> list[Loosening]:
        """Where the policy file or the protocol is looser than what the operator has accepted."""
        accepted = self.accepted_policy
        of_weeks = loosenings(accepted, self.policy) if accepted else []
        return list(dict.fromkeys((*of_weeks, *self.limit_loosenings, *self.protocol_loosenings)))

    @property
    def unaccepted_test_setting(self) -> str | None:
        """A key that says how tests run, if it has changed without the operator."""
        changed = {loosening.path[:1] for loosening in self.loosenings}
        keys = "testCommand", "testCommands", "testsMayUse"
        return next((key for key in keys if (key,) in changed), None)

    @cached_property
    def board(self) -> LeverageBoard:
        ignored = {entry.row.id for entry in self.signatures.ignored_moves}
        return LeverageBoard(self.leverage_rows, ignored)

    @cached_property
    def accepted_limits(self) -> Policy | None:
        """None until there has been a trial."""
        baseline = self.decisions.leverage_baseline
        has_had_trial = any(row.status == "trial" for row in self.leverage_rows)
        return baseline.policy if baseline and has_had_trial else None

    @cached_property
    def limit_loosenings(self) -> list[Loosening]:
        if self.accepted_limits is None:
            return []
        return list(limit_loosenings(self.accepted_limits, self.policy))

    @cached_property
    def limits(self) -> Policy:
        """What routines run under: a loosening has no effect until the operator accepts it."""
        if self.accepted_limits is None:
            return self.policy
        return within_limits(self.accepted_limits, self.policy)

    def settled_row(self, week: Week | None) -> WeekRow | None:
        """The week's winning row, once its grace has passed and it binds any rewrite."""
        row = self.weeks.winner(week)
        is_settled = row and (row.is_imported or self.now >= self.policy.grace_end(row.week))
        return row if is_settled else None

    def requirements(self, week: Week | None) -> Requirements:
        """The media and floors that a draft of this week is held to."""
        if week not in self._requirements:
            self._requirements[week] = self._requirements_of(week)
        return self._requirements[week]

    @cached_property
    def _requirements(self) -> dict[Week | None, Requirements]:
        return {}

    def _requirements_of(self, week: Week | None) -> Requirements:
        row = self.settled_row(week)
        usual = row.requirements(self.policy) if row else self._unsettled_requirements(week)
        if (decision := self.decisions.lowered_floors(week)) is None:
            return usual
        floors = decision.floors.over(usual.floors)
        lowered = Requirements.of(decision.media_policy or self.policy.media, floors)
        by_medium = {name: lowered.medium_floors.get(name, floors) for name in usual.labels}
        return Requirements(usual.labels, floors, by_medium)

    def _unsettled_requirements(self, week: Week | None) -> Requirements:
        """Today's media and floors, but a floor that was raised after a week does not bind it.

        The time of the policy's last change says whether it was. Touching the file gains nothing:
        the floors never fall below a baseline, to which anyone could have put the file back.
        """
        today, saved_at = self.policy.requirements, self.policy_saved_at
        if row := self.weeks.winner(week):
            return today.no_higher_than(row.requirements(self.policy))
        if not (week and saved_at and self.accepted_policy):
            return today
        end = week.end(self.policy.zone)
        if end <= saved_at <= self.now and (baseline := self.decisions.baseline_at(end)):
            return today.no_higher_than(baseline.policy.requirements)
        return today
