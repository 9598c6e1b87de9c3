"""Where each automation stands: its time left, its wait for adoption and its latest run."""

import math
from datetime import timedelta
from typing import NamedTuple

from ...ledgers.facts import Facts
from ...ledgers.leverage_board import Automation
from ...ledgers.routine_runs import LatestRun, latest_run, output_folder
from ...ledgers.workspace import Workspace
from ...models.leverage import LeverageStatus
from .health import RoutineHealth, routine_health
from .routine import time_left
from .routine_files import changed_files

_ORDER: tuple[LeverageStatus, ...] = ("trial", "building", "live", "idea", "retired")


class AutomationStatus(NamedTuple):
    item: Automation
    days_left: int | None
    days_waiting: int | None
    changed: list[str]
    latest: LatestRun | None
    folder: str
    health: RoutineHealth | None = None

    def to_json(self) -> dict[str, object]:
        item, latest, health = self.item, self.latest, self.health
        history = latest.history if latest else []
        return {
            "name": item.name,
            "status": item.status,
            "health": health and health.health,
            "healthDetail": health and health.detail,
            **item.terms.model_dump(),
            "scheduler": item.entered.scheduler or None,
            "unconfined": item.entered.unconfined,
            "evicted": item.was_evicted,
            "daysLeft": self.days_left,
            "daysWaiting": self.days_waiting,
            "changedFiles": self.changed,
            "wins": [
                {"at": at.isoformat(), "by": win.by, "text": win.text} for at, win in item.wins
            ],
            "runs": latest.count if latest else 0,
            "latestRun": latest
            and {"at": latest.at.isoformat(), "exitCode": latest.status, "output": latest.output},
            "history": [
                {"at": run.at.isoformat(), "exitCode": run.status, "seconds": run.seconds}
                for run in history
            ],
            "outputFolder": self.folder,
        }


def automation_statuses(workspace: Workspace, facts: Facts) -> list[AutomationStatus]:
    items = sorted(
        facts.board.items.values(), key=lambda item: (_ORDER.index(item.status), item.since)
    )
    return [_status_of(item, workspace, facts) for item in items]


def _status_of(item: Automation, workspace: Workspace, facts: Facts) -> AutomationStatus:
    days_left = None
    if item.status == "trial":
        days_left = max(math.ceil(time_left(facts, item) / timedelta(days=1)), 0)
    return AutomationStatus(
        item,
        days_left,
        item.days_waiting(facts.now),
        changed_files(workspace.root, item),
        latest_run(workspace, item.name),
        workspace.name_of(output_folder(workspace, item.name)),
        routine_health(workspace, facts, item),
    )
