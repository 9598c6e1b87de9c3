"""Reading a workspace's policy and ledgers into `Facts`."""

from datetime import datetime

from ..host import clock
from .decisions import Decisions
from .facts import Facts
from .ledger import DECISIONS, LEVERAGE, PROOFS, QUOTAS, WEEKS
from .policy_file import read_policy
from .token_library import token_shapes
from .weeks import RecordedWeeks
from .workspace import Workspace


def gather_facts(workspace: Workspace, now: datetime | None = None) -> Facts:
    """All but the receipts, which depend on what a draft cites."""
    policy, policy_document = read_policy(workspace)
    week_rows = WEEKS.read(workspace)
    quotas = QUOTAS.read(workspace)
    decisions = DECISIONS.read(workspace)
    proofs = PROOFS.read(workspace)
    leverage = LEVERAGE.read(workspace)
    weeks = RecordedWeeks(week_rows.rows)
    notices = [
        f"{week} is forked: two branches recorded it. See `retro diff {week}`"
        for week in weeks.forked()
    ]
    for contents in (week_rows, quotas, decisions, proofs, leverage):
        notices += contents.notices
    return Facts(
        now=now or clock.now(),
        policy=policy,
        weeks=weeks,
        decisions=Decisions(decisions.rows),
        quota_rows=quotas.rows,
        proofs=proofs.rows,
        leverage_rows=leverage.rows,
        policy_document=policy_document,
        token_shapes=token_shapes(workspace),
        notices=tuple(notices),
    )
