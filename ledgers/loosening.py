"""How a policy differs from the accepted one in ways that are not plainly tighter."""

from collections.abc import Iterator
from typing import NamedTuple

from ..models.leverage import minutes_in
from ..models.paths import TreePath, is_under
from ..models.policy import LeverageLimits, Policy


class Loosening(NamedTuple):
    path: TreePath  # in policy.yaml
    message: str
    is_floor: bool = False
    file: str = ""  # with its line, for a rule of the protocol
    line: int = 1


def loosenings(accepted: Policy, policy: Policy) -> list[Loosening]:
    return [*_floors(accepted, policy), *_others(accepted, policy)]


def _floors(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    old, new = accepted.requirements, policy.requirements
    for name in old.floors:
        general = old.floor(name).min, new.floor(name).min
        if general[1] < general[0]:
            yield Loosening(
                ("floors", name), "the {} floor fell from {} to {}".format(name, *general), True
            )
        for medium in (medium for medium in old.labels if medium in new.labels):
            own = old.floor(name, medium).min, new.floor(name, medium).min
            if own[1] < own[0] and own != general:
                message = "{}'s {} floor fell from {} to {}".format(medium, name, *own)
                yield Loosening(("media", medium, "floors", name), message, True)


def _others(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    for medium in accepted.media:
        if medium not in policy.media:
            yield Loosening(("media",), f"the medium {medium} was dropped")
    for root in policy.test_roots:
        if root[0] != "!" and not any(is_under(root, old) for old in accepted.test_roots):
            yield Loosening(("testRoots",), f"the test roots now take in {root}")
    for root in accepted.test_roots:
        if root[0] == "!" and root not in policy.test_roots:
            yield Loosening(("testRoots",), f"the test roots no longer leave out {root[1:]}")
    if policy.grace_days > accepted.grace_days:
        yield Loosening(
            ("graceDays",), f"graceDays rose from {accepted.grace_days} to {policy.grace_days}"
        )
    yield from _zone(accepted, policy)
    if policy.test_command != accepted.test_command:
        old = " ".join(accepted.test_command) or "none"
        new = " ".join(policy.test_command) or "none"
        yield Loosening(("testCommand",), f"the test command changed from `{old}` to `{new}`")
    if policy.tests_may_use.network and not accepted.tests_may_use.network:
        yield Loosening(("testsMayUse", "network"), "tests may now use the network")
    for name in policy.tests_may_use.env:
        if name not in accepted.tests_may_use.env:
            yield Loosening(("testsMayUse", "env"), f"tests may now use the variable {name}")


def _zone(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    if policy.timezone != accepted.timezone:
        yield Loosening(
            ("timezone",), f"the time zone changed from {accepted.timezone} to {policy.timezone}"
        )


_CEILINGS = ("maintenanceCapMinutes", "maxTrials", "trialGraceDays", "trialSeconds")


def limit_loosenings(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    """The same for the limits on automations, which bind from the first trial on."""
    old, new = accepted.leverage.to_json(), policy.leverage.to_json()
    for name in _CEILINGS:
        if new[name] > old[name]:
            yield Loosening(("leverage", name), f"{name} rose from {old[name]} to {new[name]}")
    if minutes_in(old["protectedHours"]).keys() - minutes_in(new["protectedHours"]).keys():
        yield Loosening(
            ("leverage", "protectedHours"),
            f"the protected hours no longer cover {', '.join(old['protectedHours'])}",
        )
    for name, command in new["evaluators"].items():
        if old["evaluators"].get(name) != command:
            yield Loosening(
                ("leverage", "evaluators", name),
                f"the evaluator {name} is now `{' '.join(command)}`",
            )
    yield from _zone(accepted, policy)


def within_limits(accepted: Policy, policy: Policy) -> Policy:
    """The policy with every loosening of those limits undone, and every tightening kept."""
    old, new = accepted.leverage.to_json(), policy.leverage.to_json()
    new |= {name: min(old[name], new[name]) for name in _CEILINGS}
    new["protectedHours"] = list(dict.fromkeys(old["protectedHours"] + new["protectedHours"]))
    new["evaluators"] = {
        name: command for name, command in old["evaluators"].items() if name in new["evaluators"]
    }
    leverage = LeverageLimits.model_validate(new)
    return policy.with_changes(leverage=leverage, timezone=accepted.timezone)
