"""Whether the ledgers are whole, and what a merge has left unsettled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..host.git import GitError
from ..ledgers.integrity import Damage, Inspection
from ..ledgers.ledger import DECISIONS, LEDGERS, LEVERAGE, WEEKS
from ..ledgers.workspace import Workspace
from ..models.errors import Refused
from ..models.facts import Facts
from ..models.rows import Row, Via
from .week.baseline import require_reason
from .week.facts import gather_facts_around

UNSETTLED = ("fork", "cap")  # not damage: each has its own remedy, and cannot be accepted


@dataclass(frozen=True)
class Verdict:
    problems: list[Damage]
    rows: int
    accepted: int
    no_history: str | None  # why git could not be asked


def verify(
    workspace: Workspace, history_in: Path | None = None, latest_only: bool = False
) -> Verdict:
    """`history_in` is the real project, where `workspace` is an export of its staged files."""
    facts = gather_facts_around(workspace, None)
    inspections = {ledger: Inspection.of(workspace, ledger) for ledger in LEDGERS}
    damage: list[Damage] = []
    no_history = None
    for inspection in inspections.values():
        try:
            removed = list(
                inspection.removed(
                    None if no_history else history_in or workspace.root, latest_only
                )
            )
        except GitError as cause:
            no_history, removed = str(cause), list(inspection.removed(None, latest_only))
        damage += sorted((*inspection.damage, *removed), key=lambda one: one.line)
    accepted = {key for row in facts.decisions.of("accept-damage") for key in row.texts("damage")}
    problems = [one for one in damage if one.key not in accepted]
    settled = len(damage) - len(problems)
    problems += (*_forks(facts, inspections[WEEKS]), *_broken_caps(facts, inspections[LEVERAGE]))
    return Verdict(problems, sum(len(one.ids) for one in inspections.values()), settled, no_history)


def accept_damage(workspace: Workspace, damage: Sequence[Damage], reason: str, via: Via) -> Row:
    """The operator's word that this damage is known and will not be repaired."""
    if not damage:
        raise Refused("there is no damage to accept.")
    with workspace.locked():
        facts = gather_facts_around(workspace, None)
        require_reason(reason, facts)
        content = {
            "action": "accept-damage",
            "reason": reason,
            "damage": [one.key for one in damage],
        }
        return DECISIONS.append(workspace, content, via, facts.local_now)


def _forks(facts: Facts, weeks: Inspection) -> Iterator[Damage]:
    for week in facts.weeks.forked():
        rows = facts.weeks.standing(week)
        message = f"{week} is forked: rows {' and '.join(row.short_id for row in rows)} both stand"
        fix = f"Compare them with `retro diff {week}`, then supersede the week once."
        yield Damage("fork", weeks.name, weeks.ids.get(rows[-1].id) or 1, message, fix)


def _broken_caps(facts: Facts, leverage: Inspection) -> Iterator[Damage]:
    board, limits = facts.board, facts.limits.leverage
    for status, have, cap, unit in (
        ("live", board.upkeep, limits.maintenance_cap_minutes, "minutes of upkeep"),
        ("trial", len(board.having("trial")), limits.max_trials, "trials"),
    ):
        if have > cap:
            names = ", ".join(item.name for item in board.items.values() if item.status == status)
            message = f"there are {have} {unit}, and the cap is {cap}"
            yield Damage("cap", leverage.name, leverage.lines, message, f"Retire one of: {names}.")
