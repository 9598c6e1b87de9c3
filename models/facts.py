"""Everything outside a draft that the validator needs, gathered beforehand."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from .decisions import Decisions
from .document import Source
from .leverage import Board
from .loosening import Loosening, limit_loosenings, loosenings, within_limits
from .mechanisms import Receipts
from .policy import Policy, Standard
from .rows import ProofRow, Quota, Row, WeekRow, Weeks, standard_in
from .shape import salvage
from .tokens import TokenShapes
from .week import Week


@dataclass(frozen=True)
class Facts:
    now: datetime
    policy: Policy
    weeks: Weeks
    decisions: Decisions
    quota_rows: list[Quota]
    proofs: list[ProofRow]
    leverage_rows: list[Row]
    policy_source: Source
    token_shapes: TokenShapes
    notices: tuple[str, ...]  # ledger lines that were skipped
    receipts: Receipts | None = None  # None: the mechanisms have not been looked at yet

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
        if not (self.decisions.policies and self.first_checked_week):
            return None
        return salvage(Policy, self.decisions.policies[-1].data.get("policy"))[0]

    @cached_property
    def loosenings(self) -> list[Loosening]:
        of_weeks = loosenings(self.accepted_policy, self.policy) if self.accepted_policy else []
        return list(dict.fromkeys((*of_weeks, *self.limit_loosenings)))

    @cached_property
    def board(self) -> Board:
        return Board(self.leverage_rows)

    @cached_property
    def accepted_limits(self) -> Policy | None:
        """None until there has been a trial."""
        if not (
            self.decisions.limits
            and any(row.text("status") == "trial" for row in self.leverage_rows)
        ):
            return None
        return salvage(Policy, self.decisions.limits[-1].data.get("policy"))[0]

    @cached_property
    def limit_loosenings(self) -> list[Loosening]:
        return (
            list(limit_loosenings(self.accepted_limits, self.policy))
            if self.accepted_limits
            else []
        )

    @cached_property
    def limits(self) -> Policy:
        """What routines run under: a loosening has no effect until the operator accepts it."""
        return (
            within_limits(self.accepted_limits, self.policy)
            if self.accepted_limits
            else self.policy
        )

    def settled_row(self, week: Week | None) -> WeekRow | None:
        """The week's winning row, once its grace has passed and it binds any rewrite."""
        row = self.weeks.winner(week)
        is_settled = row and (row.is_imported or self.now >= self.policy.grace_end(row.week))
        return row if is_settled else None

    def standard(self, week: Week | None) -> Standard:
        if week not in self._standards:
            row = self.settled_row(week)
            standard = row.standard(self.policy) if row else self.policy.standard
            if lowering := self.decisions.week_floors(week):
                own = standard_in(lowering, standard, self.policy.media)
                floors = {name: own.medium_floors.get(name, own.floors) for name in standard.labels}
                standard = Standard(standard.labels, own.floors, floors)
            self._standards[week] = standard
        return self._standards[week]

    @cached_property
    def _standards(self) -> dict[Week | None, Standard]:
        return {}
