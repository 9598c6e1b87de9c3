"""The queue at the gate: what runs, what waits, and output against value."""

import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from ..gates.leverage.files import changed_files
from ..gates.leverage.routine import time_left
from ..ledgers.routine_runs import LatestRun, latest_run, output_folder
from ..ledgers.workspace import Workspace
from ..models.facts import Facts
from ..models.leverage import Item
from ..models.text import counted
from .lines import QUOTE_BAR, Line, Tone, labelled, spaced

_ORDER: dict[str, Tone] = {
    "trial": "accent",
    "building": "",
    "live": "good",
    "idea": "muted",
    "retired": "muted",
}


@dataclass(frozen=True)
class Standing:
    item: Item
    days_left: int | None
    days_waiting: int | None
    changed: list[str]
    latest: LatestRun | None
    folder: str

    def to_json(self) -> dict[str, object]:
        item, latest = self.item, self.latest
        return {
            "name": item.name,
            "status": item.status,
            **item.terms.model_dump(by_alias=True),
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
            and {"at": latest.at, "exitCode": latest.status, "output": latest.output},
            "outputFolder": self.folder,
        }

    def headline(self) -> Line:
        item, runs = self.item, self.latest.count if self.latest else 0
        value = (
            f"{counted(runs, 'run')}, {counted(len(item.wins), 'win')}" if item.is_running else ""
        )
        notes = spaced(
            ("UNCONFINED" * item.entered.unconfined, "bad"),
            ("FILES CHANGED" * bool(self.changed), "bad"),
            (f"evicted: {item.entered.text}" * item.was_evicted, "warn"),
            (f"{item.terms.minutes} min" * (item.status == "live"), ""),
            ("" if self.days_left is None else f"{counted(self.days_left, 'day')} left", "warn"),
            (
                "" if self.days_waiting is None else f"waiting {counted(self.days_waiting, 'day')}",
                "",
            ),
            (value, "muted"),
        )
        return [(f"{item.status:<9}", _ORDER[item.status]), (item.name, "strong"), *notes]

    def details(self, output_lines: int) -> Iterator[Line]:
        terms = self.item.terms
        is_idle = self.item.is_running and terms.schedule and not self.item.entered.scheduler
        fields = {
            "purpose": terms.purpose,
            "command": shlex.join(terms.command),
            "schedule": terms.schedule + " (no unit installed)" * bool(is_idle),
            "outputs": ", ".join(terms.outputs),
            "evaluator": terms.evaluator,
        }
        yield from (labelled(f"{name}: ", text) for name, text in fields.items() if text)
        if self.changed:
            yield labelled(
                "changed since the operator approved it: ", ", ".join(self.changed), "bad"
            )
        yield from (
            labelled(f"win {at:%Y-%m-%d}: ", win.text, "good") for at, win in self.item.wins[-3:]
        )
        if self.latest and self.item.is_running:
            ending = (
                "did not finish" if self.latest.status is None else f"status {self.latest.status}"
            )
            yield labelled("latest run: ", f"{self.latest.at}, {ending}; files in {self.folder}")
            for line in self.latest.output.strip().splitlines()[-output_lines:]:
                yield [(QUOTE_BAR, "accent"), (line, "muted")]


def standings(workspace: Workspace, facts: Facts) -> list[Standing]:
    def standing(item: Item) -> Standing:
        left = (
            max(math.ceil(time_left(facts, item) / timedelta(days=1)), 0)
            if item.status == "trial"
            else None
        )
        waiting = max((facts.now - item.finished_at).days, 0) if item.finished_at else None
        folder = workspace.name_of(output_folder(workspace, item.name))
        changed = changed_files(workspace.root, item)
        return Standing(item, left, waiting, changed, latest_run(workspace, item.name), folder)

    items = sorted(
        facts.board.items.values(), key=lambda item: (list(_ORDER).index(item.status), item.since)
    )
    return list(map(standing, items))


def board_line(facts: Facts) -> Line:
    board, limits = facts.board, facts.limits.leverage
    paused = f"PAUSED since {board.paused_since:%Y-%m-%d %H:%M}" if board.paused_since else ""
    is_over = board.upkeep > limits.maintenance_cap_minutes
    return [
        (
            f"Upkeep {board.upkeep}/{limits.maintenance_cap_minutes} minutes a week",
            "bad" if is_over else "strong",
        ),
        *spaced(
            (f"Trials {len(board.having('trial'))}/{limits.max_trials}", "strong"), (paused, "bad")
        ),
    ]
