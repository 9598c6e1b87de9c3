"""The accepted policy: how it is set, raised, and loosened by the operator."""

from ...ledgers.ledger import DECISIONS
from ...ledgers.workspace import Workspace
from ...models.errors import Refused
from ...models.facts import Facts
from ...models.loosening import Loosening
from ...models.policy import Floor, Standard
from ...models.rows import Json, Row, Via
from ...models.week import Week
from .facts import gather_facts
from .rules.supersede import reason_shortfall


def raise_baseline(workspace: Workspace, facts: Facts, via: Via) -> None:
    """A week is about to be recorded under this policy, which makes it the one to hold to."""
    accepted = facts.accepted_policy
    if not facts.loosenings and (accepted is None or accepted.in_full() != facts.policy.in_full()):
        _append_policy(workspace, facts, {"action": "baseline"}, via)


def raise_limits(workspace: Workspace, facts: Facts, via: Via) -> None:
    """Make the policy's limits on automations the ones to hold to."""
    accepted = facts.accepted_limits
    if accepted is None or (accepted.leverage, accepted.timezone) != (
        facts.policy.leverage,
        facts.policy.timezone,
    ):
        earlier = [row.id for row in facts.decisions.limits[-1:]]
        policy = {key: facts.policy.in_full()[key] for key in ("timezone", "leverage")}
        DECISIONS.append(
            workspace,
            {"action": "limits", "policy": policy, "supersedes": earlier},
            via,
            facts.local_now,
        )


def reason_floor(facts: Facts) -> Floor:
    """From the accepted policy, or lowering this very floor would need no reason."""
    return (facts.accepted_policy or facts.policy).standard.floor("overrideReason")


def accept_policy(workspace: Workspace, shown: list[Loosening], reason: str, via: Via) -> Row:
    """Accept the loosenings that the operator was shown, and no others."""
    with workspace.locked():
        facts = gather_facts(workspace)
        require_reason(reason, facts)
        if facts.loosenings != shown:
            raise Refused("the policy has changed since it was shown. Nothing was accepted.")
        changes = [loosening.message for loosening in shown]
        row = _append_policy(
            workspace, facts, {"action": "accept-policy", "reason": reason, "changes": changes}, via
        )
        if facts.limit_loosenings:
            raise_limits(workspace, facts, via)
        return row


def accept_week_floors(
    workspace: Workspace, week: Week, standard: Standard, reason: str, via: Via
) -> Row:
    with workspace.locked():
        facts = gather_facts(workspace)
        require_reason(reason, facts)
        earlier = facts.decisions.week_floors(week)
        content = {
            "action": "week-floors",
            "week": str(week),
            "reason": reason,
            **standard.to_json(),
        }
        content["supersedes"] = [earlier.id] if earlier else []
        return DECISIONS.append(workspace, content, via, facts.local_now)


def require_reason(reason: str, facts: Facts) -> None:
    if shortfall := reason_shortfall(reason, reason_floor(facts)):
        raise Refused(f"{shortfall}. {reason_floor(facts).why}.")


def _append_policy(workspace: Workspace, facts: Facts, content: Json, via: Via) -> Row:
    earlier = [row.id for row in facts.decisions.policies[-1:]]
    row = content | {"policy": facts.policy.in_full(), "supersedes": earlier}
    return DECISIONS.append(workspace, row, via, facts.local_now)
