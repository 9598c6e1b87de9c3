"""Whether the ledgers are whole, and what a merge has left unsettled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..host.file_history import is_shallow
from ..host.git import Git, GitError
from ..ledgers.integrity import Damage, Inspection
from ..ledgers.ledger import DECISIONS, LEDGERS, LEVERAGE, WEEKS
from ..ledgers.workspace import Workspace
from ..models.errors import Refused
from ..models.facts import Facts
from ..models.rows import Row, Via
from ..models.text import counted
from .foreign_evidence import EvidenceCheck
from .week.baseline import require_reason
from .week.facts import gather_facts_around

UNSETTLED = ("fork", "cap")  # not damage: each has its own remedy, and cannot be accepted


@dataclass(frozen=True)
class Verdict:
    problems: list[Damage]
    rows: int
    accepted: int
    unchecked: list[str]  # what could not be checked, and why


def verify(workspace: Workspace, committing_in: Git | None = None) -> Verdict:
    """With `committing_in`, the workspace is that repository's staged files, held against HEAD."""
    facts = gather_facts_around(workspace, None)
    evidence = EvidenceCheck(facts)
    inspections = {
        ledger: Inspection.of(workspace, ledger, evidence.note if ledger is WEEKS else None)
        for ledger in LEDGERS
    }
    git, unchecked = _history(committing_in or Git(workspace.root))
    damage: list[Damage] = []
    for inspection in inspections.values():
        try:
            removed = list(inspection.removed(git, latest_only=bool(committing_in)))
        except GitError as cause:
            unchecked.append(f"rows cut from the end of {inspection.name} would go unseen: {cause}")
            removed = list(inspection.removed(None, latest_only=False))
        if count := inspection.unhashed_versions:
            versions = counted(count, "old version")
            unchecked.append(f"{versions} of {inspection.name} were compared by length alone")
        damage += sorted((*inspection.damage, *removed), key=lambda one: one.line)
    if not committing_in:  # a merge can bring this about, and must not be stopped
        damage += _foreign_evidence(evidence, git, inspections[WEEKS])
    if count := evidence.rows_without_commits:
        unchecked.append(
            f"the evidence of {counted(count, 'week')} was not dated: this clone lacks its commits"
        )
    accepted = {key for row in facts.decisions.of("accept-damage") for key in row.texts("damage")}
    problems = [one for one in damage if one.key not in accepted]
    settled = len(damage) - len(problems)
    problems += (*_forks(facts, inspections[WEEKS]), *_broken_caps(facts, inspections[LEVERAGE]))
    return Verdict(problems, sum(len(one.ids) for one in inspections.values()), settled, unchecked)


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


def _history(git: Git) -> tuple[Git | None, list[str]]:
    """The repository if there is one, and what it cannot show."""
    try:
        is_cut_short = is_shallow(git)
    except GitError as cause:
        return None, [f"rows cut from a ledger's end would go unseen: {cause}"]
    unseen = "rows that earlier commits removed would go unseen: the clone is shallow"
    return git, [f"{unseen}. Run `git fetch --unshallow`"] if is_cut_short else []


def _foreign_evidence(check: EvidenceCheck, git: Git | None, weeks: Inspection) -> Iterator[Damage]:
    for row, fault in check.faults(git, weeks.ids):
        message = f"row {row.short_id} of {row.week} has another week's evidence: {fault}"
        fix = f"If the row is not committed, delete it. Otherwise supersede {row.week}."
        yield Damage("evidence", weeks.name, weeks.ids.get(row.id) or 1, message, fix, row.id)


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
