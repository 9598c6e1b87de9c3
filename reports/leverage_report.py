"""The automations, written out: what runs, what waits, and runs against wins."""

import shlex
from collections.abc import Iterable, Iterator

from ..gates.leverage.health import RoutineHealth
from ..gates.leverage.statuses import AutomationStatus
from ..ledgers.facts import Facts
from ..ledgers.routine_runs import PastRun
from ..models.text import counted, one_line
from .lines import QUOTE_BAR, Line, Span, Tone, labelled, spaced

_TONES: dict[str, Tone] = {"trial": "accent", "building": "", "live": "good"}


def automation_headline(status: AutomationStatus) -> Line:
    item = status.item
    notes: list[Span] = []
    if status.health and status.health.is_trouble:
        notes.append((status.health.health.upper(), "bad"))
    if item.entered.unconfined:
        notes.append(("UNCONFINED", "bad"))
    if status.changed:
        notes.append(("FILES CHANGED", "bad"))
    if item.was_evicted:
        notes.append((f"evicted: {item.entered.text}", "warn"))
    if item.status == "live":
        notes.append((f"{item.terms.minutes} min", ""))
    if status.days_left is not None:
        notes.append((f"{counted(status.days_left, 'day')} left", "warn"))
    if status.days_waiting is not None:
        notes.append((f"waiting {counted(status.days_waiting, 'day')}", ""))
    if item.is_running:
        runs = status.latest.count if status.latest else 0
        notes.append((f"{counted(runs, 'run')}, {counted(len(item.wins), 'win')}", "muted"))
    tone = _TONES.get(item.status, "muted")
    return [(f"{item.status:<9}", tone), (item.name, "strong"), *spaced(*notes)]


def automation_details(status: AutomationStatus, output_lines: int) -> Iterator[Line]:
    item, terms, latest = status.item, status.item.terms, status.latest
    schedule = terms.schedule
    if item.is_running and schedule and not item.entered.scheduler:
        schedule += " (no unit installed)"
    fields = {
        "purpose": terms.purpose,
        "command": shlex.join(terms.command),
        "schedule": schedule,
        "outputs": ", ".join(terms.outputs),
        "evaluator": terms.evaluator,
    }
    yield from (labelled(f"{name}: ", text) for name, text in fields.items() if text)
    if status.health and status.health.is_trouble:
        yield labelled(f"{status.health.health}: ", one_line(status.health.detail), "bad")
    if status.changed:
        yield labelled("changed since the operator approved it: ", ", ".join(status.changed), "bad")
    for moment, win in item.wins[-3:]:
        yield labelled(f"win {moment:%Y-%m-%d}: ", win.text, "good")
    if latest and item.is_running:
        if latest.earlier:
            yield [("recent runs:", "muted"), *map(_run_mark, latest.history)]
        ending = "did not finish" if latest.status is None else f"status {latest.status}"
        when = f"{latest.at:%a %Y-%m-%d %H:%M}"
        yield labelled("latest run: ", f"{when}, {ending}; files in {status.folder}")
        for line in latest.output.strip().splitlines()[-output_lines:]:
            yield [(QUOTE_BAR, "accent"), (line, "muted")]


def _run_mark(run: PastRun) -> Span:
    return (" ok", "good") if run.status == 0 else (" failed", "bad")


def trouble_lines(troubles: Iterable[RoutineHealth]) -> Iterator[Line]:
    for trouble in troubles:
        yield labelled(f"{trouble.name} is {trouble.health}: ", one_line(trouble.detail), "bad")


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
