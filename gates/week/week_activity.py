"""Collecting what a week's row keeps of its runs and routines."""

from ...ledgers.facts import Facts
from ...ledgers.workspace import Workspace
from ...models.activity import WeekActivity
from ...models.week import Week


def week_activity(workspace: Workspace, facts: Facts, week: Week) -> WeekActivity | None:
    """Called under the lock, as the week is recorded."""
    return None
