"""Gathering the facts that a week is judged by."""

from datetime import datetime

from ...host import clock
from ...host.commands import read_commands
from ...host.test_files import scan_tests
from ...ledgers.ledger import DECISIONS, QUOTAS, WEEKS
from ...ledgers.policy_file import load_policy
from ...ledgers.workspace import Workspace
from ...models.decisions import Decisions
from ...models.facts import Catalog, Facts
from ...models.rows import Weeks
from ...models.week import Week
from .quotas import in_force


def gather_facts(workspace: Workspace, now: datetime | None = None) -> Facts:
    policy = load_policy(workspace)
    weeks, quotas, decisions = (
        WEEKS.read(workspace),
        QUOTAS.read(workspace),
        DECISIONS.read(workspace),
    )
    catalog = Catalog(
        scan_tests(workspace.root, policy.test_roots),
        read_commands(workspace.root),
        in_force(quotas.rows),
    )
    notices = (*weeks.notices, *quotas.notices, *decisions.notices)
    return Facts(
        now or clock.now(), policy, catalog, Weeks(weeks.rows), Decisions(decisions.rows), notices
    )


def due_week(workspace: Workspace, facts: Facts) -> Week:
    """The week to review when none is named."""
    this_week = facts.policy.week_at(facts.now)
    if ended := [week for week in workspace.drafted_weeks() if week < this_week]:
        return ended[0]
    row = facts.weeks.winner(this_week - 1)
    if row is None or (row.recorded_at and row.recorded_at < this_week.start(facts.policy.zone)):
        return this_week - 1
    return this_week
