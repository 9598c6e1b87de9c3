"""The exceptions that only the operator can grant: a looser policy, lower floors, known damage."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ...ledgers.decisions import DamageAccepted, FloorsLowered, PolicyAccepted
from ...ledgers.facts import Facts
from ...ledgers.integrity import Damage
from ...ledgers.ledger import DECISIONS
from ...ledgers.loosening import Loosening
from ...ledgers.protocol_loosening import stored_protocol
from ...ledgers.rows import ids_of
from ...models.errors import Refused
from ...models.policy import WEEK_FLOORS, Floors, Requirements
from ...models.week import Week
from ..baselines import update_leverage_baseline
from .authority import Operator


def accept_policy(operator: Operator, shown: list[Loosening], reason: str) -> PolicyAccepted:
    """Accept the loosenings that the operator was shown, and no others."""
    with operator.locked() as facts:
        _require_reason(reason, facts)
        if facts.loosenings != shown:
            raise Refused("the policy has changed since it was shown. Nothing was accepted.")
        row = PolicyAccepted(
            reason=reason,
            changes=[loosening.message for loosening in shown],
            stored_policy=facts.policy.in_full(),
            protocol=stored_protocol(operator.workspace, facts.accepted_protocol),
            supersedes=ids_of(facts.decisions.baseline),
        )
        accepted = operator.append(DECISIONS, row)
        if facts.limit_loosenings:
            update_leverage_baseline(operator, facts)
        return accepted


class FloorChange(NamedTuple):
    """Lower floors for one week, as they are shown to the operator."""

    week: Week
    requirements: Requirements
    descriptions: list[str]  # none if no floor is lowered


def propose_floors(facts: Facts, week: Week, floors: Mapping[str, int]) -> FloorChange:
    """The policy file's floors, with none above the given numbers."""
    in_force = facts.requirements(week)
    if floors and facts.decisions.lowered_floors(week):  # what was lowered before stays so
        earlier = {
            name: max(in_force.floor(name, medium).min for medium in in_force.labels)
            for name in WEEK_FLOORS
        }
        floors = earlier | dict(floors)
    lowered = facts.policy.requirements.lowered(floors)
    # The file may be above the accepted policy or below it, and a recorded week has its own.
    usual = facts.accepted_requirements, facts.policy.requirements, in_force
    descriptions: list[str] = []
    for medium, name in product(lowered.labels, lowered.floors):
        old = max(each.floor(name, medium).min for each in usual if medium in each.labels)
        new = lowered.floor(name, medium).min
        if new < old:
            descriptions.append(f"{name} {old} → {new}")
    return FloorChange(week, lowered, list(dict.fromkeys(descriptions)))


def lower_floors(operator: Operator, change: FloorChange, reason: str) -> FloorsLowered:
    with operator.locked() as facts:
        _require_reason(reason, facts)
        row = FloorsLowered(
            week=str(change.week),
            reason=reason,
            floors=Floors.of(change.requirements.floors),
            media_policy=change.requirements.stored_media(),
            supersedes=ids_of(facts.decisions.lowered_floors(change.week)),
        )
        return operator.append(DECISIONS, row)


def accept_damage(operator: Operator, damage: Sequence[Damage], reason: str) -> None:
    """Record that this damage to the ledgers is known and will not be repaired."""
    if not damage:
        raise Refused("there is no damage to accept.")
    with operator.locked() as facts:
        _require_reason(reason, facts)
        keys = [problem.key for problem in damage]
        operator.append(DECISIONS, DamageAccepted(reason=reason, damage=keys))


def _require_reason(reason: str, facts: Facts) -> None:
    floor = facts.reason_floor
    if shortfall := floor.why_not_a_reason(reason):
        raise Refused(f"{shortfall}. {floor.why}.")
