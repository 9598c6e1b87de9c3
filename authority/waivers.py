"""What only the operator can waive: a looser policy, a week's floors, a damaged ledger."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ..ledgers.decisions import DamageAccepted, FloorsLowered, PolicyAccepted
from ..ledgers.facts import Facts
from ..ledgers.integrity import Damage
from ..ledgers.ledger import DECISIONS
from ..ledgers.loosening import Loosening
from ..ledgers.protocol_file import stored_protocol
from ..ledgers.rows import ids_of
from ..ledgers.writer import update_leverage_baseline
from ..models.errors import Refused
from ..models.findings import FLOOR_TITLES
from ..models.lines import Line, labelled, line_of
from ..models.policy import WEEK_FLOORS, Floors, Requirements
from ..models.week import Week
from .operator import Operator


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
    """Lower the policy file's floors to the given numbers, and describe what that changes."""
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
            descriptions.append(f"{FLOOR_TITLES[name]} {old} → {new}")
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


# The rules in force, and how they differ from the accepted ones.


def policy_lines(facts: Facts) -> Iterator[Line]:
    policy, requirements = facts.policy, facts.policy.requirements
    yield labelled("Media: ", ", ".join(requirements.labels.values()))
    yield labelled("Time zone: ", f"{policy.timezone}, with {policy.grace_days} days of grace")
    yield labelled("Test roots: ", ", ".join(policy.test_roots))
    yield labelled("Test command: ", " ".join(policy.test_command) or "none")
    for glob, command in policy.test_commands.items():
        yield labelled(f"Test command for {glob}: ", " ".join(command))
    limits = policy.leverage.to_json().items()
    yield labelled(
        "Leverage: ",
        ", ".join(f"{name} {value}" for name, value in limits if value not in ([], {})),
    )
    yield line_of("Floors:", "muted")
    for name, floor in requirements.floors.items():
        own = {medium: requirements.floor(name, medium).min for medium in requirements.labels}
        others = "".join(
            f" ({medium}: {least})" for medium, least in own.items() if least != floor.min
        )
        yield line_of(f"  {name} {floor.min}{others}")
        if floor.why:
            yield line_of(f"    {floor.why}", "muted")
    for row in facts.decisions.of(FloorsLowered):
        yield [(f"{row.week} has lowered floors: ", "warn"), (row.reason, "")]
    yield []
    if facts.accepted_policy is None and not facts.loosenings:
        yield line_of("The policy is being set up. The first recorded week makes it the baseline.")
    elif facts.loosenings:
        yield line_of("Not accepted by the operator, so no week can be recorded:", "bad")
        yield from (line_of(f"  - {loosening.message}") for loosening in facts.loosenings)
    else:
        yield line_of("Nothing is looser than the accepted policy and protocol.", "good")
