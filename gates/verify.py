"""Whether the ledgers are whole, and what a merge has left unsettled."""

from collections.abc import Iterator

from msgspec import Struct

from ..host.file_history import is_shallow
from ..host.git import Git, GitError
from ..ledgers.decisions import DamageAccepted
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.integrity import Damage, Inspection
from ..ledgers.ledger import LEDGERS, LEVERAGE, WEEKS
from ..ledgers.workspace import Workspace
from ..models.json_values import Json
from ..models.text import counted
from .foreign_evidence import EvidenceCheck

_UNSETTLED = ("fork", "cap")  # not damage: each has its own remedy, and cannot be accepted


class VerifyResult(Struct, frozen=True):
    problems: list[Damage]
    rows: int
    accepted: int
    unchecked: list[str]  # what could not be checked, and why

    @property
    def damage(self) -> list[Damage]:
        """The problems that stop a commit, and that the operator may accept."""
        return [problem for problem in self.problems if problem.kind not in _UNSETTLED]

    def to_json(self) -> Json:
        return {
            "ok": not self.problems,
            "rows": self.rows,
            "accepted": self.accepted,
            "problems": [problem.to_json() for problem in self.problems],
            "unchecked": self.unchecked,
        }


def verify(workspace: Workspace, committing_in: Git | None = None) -> VerifyResult:
    """With `committing_in`, the workspace is that repository's staged files, held against HEAD."""
    facts = gather_facts(workspace)
    inspections = {ledger: Inspection.of(workspace, ledger) for ledger in LEDGERS}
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
        damage += sorted((*inspection.damage, *removed), key=lambda problem: problem.line)
    if not committing_in:  # a merge can bring this about, and must not be stopped
        evidence = EvidenceCheck(facts)
        damage += _foreign_evidence(evidence, git, inspections[WEEKS])
        if count := evidence.rows_without_commits:
            weeks = counted(count, "week")
            unchecked.append(f"the evidence of {weeks} was not dated: this clone lacks its commits")
    accepted = {key for row in facts.decisions.of(DamageAccepted) for key in row.damage}
    problems = [problem for problem in damage if problem.key not in accepted]
    settled = len(damage) - len(problems)
    problems += (*_forks(facts, inspections[WEEKS]), *_broken_caps(facts, inspections[LEVERAGE]))
    rows = sum(len(inspection.ids) for inspection in inspections.values())
    return VerifyResult(problems, rows, settled, unchecked)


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
