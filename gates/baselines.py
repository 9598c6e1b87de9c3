"""Keeping the policy that later weeks and trials are held to. Only the operator may loosen it."""

from ..ledgers.decisions import Baseline, LeverageBaseline
from ..ledgers.facts import Facts
from ..ledgers.ledger import DECISIONS
from ..ledgers.protocol_loosening import stored_protocol
from ..ledgers.rows import ids_of
from ..models.json_values import Json
from ..models.policy import Policy
from .writer import Writer


def update_baseline(writer: Writer, facts: Facts) -> None:
    """A week is about to be recorded under this policy and protocol, which are held to from now."""
    if facts.loosenings:
        return
    accepted, policy = facts.accepted_policy, facts.policy.in_full()
    protocol = stored_protocol(writer.workspace, facts.accepted_protocol)
    if accepted is None or (accepted.in_full(), facts.accepted_protocol) != (policy, protocol):
        earlier = ids_of(facts.decisions.baseline)
        row = Baseline(stored_policy=policy, protocol=protocol, supersedes=earlier)
        writer.append(DECISIONS, row)


def update_leverage_baseline(writer: Writer, facts: Facts) -> None:
    """Make the policy's limits on automations the ones to hold to."""
    accepted, limits = facts.accepted_limits, _limits_in(facts.policy)
    if accepted is None or _limits_in(accepted) != limits:
        earlier = ids_of(facts.decisions.leverage_baseline)
        writer.append(DECISIONS, LeverageBaseline(stored_policy=limits, supersedes=earlier))


def _limits_in(policy: Policy) -> Json:
    return {"timezone": policy.timezone, "leverage": policy.leverage.to_json()}
