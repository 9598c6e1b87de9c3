"""Gathering the facts that a week is judged by."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from ...host import clock
from ...ledgers.ledger import DECISIONS, LEVERAGE, PROOFS, QUOTAS, WEEKS, Reading
from ...ledgers.policy_file import read_policy
from ...ledgers.token_shapes import token_shapes
from ...ledgers.week_index import read_around
from ...ledgers.workspace import Workspace
from ...mechanisms.receipts import gather_receipts
from ...models.decisions import Decisions
from ...models.document import Source
from ...models.draft import Citation
from ...models.facts import Facts
from ...models.rows import WeekRow, Weeks
from ...models.week import Week
from .reading import cited_in, week_in


def gather_facts(workspace: Workspace, now: datetime | None = None) -> Facts:
    """All but the receipts, which depend on what a draft cites: see `with_receipts`."""
    return _gather(workspace, WEEKS.read(workspace), now)


def gather_facts_around(workspace: Workspace, week: Week | None) -> Facts:
    """Quicker, and enough to judge or edit one week: the far weeks' content is not read."""
    return _gather(workspace, read_around(workspace, week), None)


def _gather(workspace: Workspace, reading: Reading[WeekRow], now: datetime | None) -> Facts:
    policy, policy_source = read_policy(workspace)
    weeks, quotas = Weeks(reading.rows), QUOTAS.read(workspace)
    forks = [
        f"{week} is forked: two branches recorded it. See `retro diff {week}`"
        for week in weeks.forked()
    ]
    decisions, proofs = DECISIONS.read(workspace), PROOFS.read(workspace)
    leverage = LEVERAGE.read(workspace)
    return Facts(
        now=now or clock.now(),
        policy=policy,
        weeks=weeks,
        decisions=Decisions(decisions.rows),
        quota_rows=quotas.rows,
        proofs=proofs.rows,
        leverage_rows=leverage.rows,
        policy_source=policy_source,
        token_shapes=token_shapes(workspace),
        notices=(
            *forks,
            *reading.notices,
            *quotas.notices,
            *decisions.notices,
            *proofs.notices,
            *leverage.notices,
        ),
    )


def with_receipts(
    workspace: Workspace,
    facts: Facts,
    week: Week | None,
    wanted: Collection[Citation],
    survey: bool = False,
) -> Facts:
    return replace(facts, receipts=gather_receipts(workspace.root, facts, week, wanted, survey))


def facts_for(
    workspace: Workspace,
    source: Source,
    filed_under: Week | None,
    now: datetime | None = None,
    reading: Reading[WeekRow] | None = None,
) -> Facts:
    """The facts with the receipts that this draft calls for."""
    week = week_in(source, filed_under)
    facts = _gather(workspace, reading or read_around(workspace, week), now)
    return with_receipts(workspace, facts, week, cited_in(source))


def due_week(workspace: Workspace) -> Week:
    """The week to review when none is named."""
    policy = read_policy(workspace)[0]
    this_week = policy.week_at(clock.now())
    if ended := [week for week in workspace.drafted_weeks() if week < this_week]:
        return ended[0]
    row = Weeks(read_around(workspace, this_week - 1).rows).winner(this_week - 1)
    if row is None or (row.recorded_at and row.recorded_at < this_week.start(policy.zone)):
        return this_week - 1
    return this_week
