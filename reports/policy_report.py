"""The rules in force, and how they differ from the accepted ones."""

from collections.abc import Iterator

from ..ledgers.decisions import FloorsLowered
from ..ledgers.facts import Facts
from .lines import Line, labelled, line_of


def policy_lines(facts: Facts) -> Iterator[Line]:
    policy, requirements = facts.policy, facts.policy.requirements
    yield labelled("Media: ", ", ".join(requirements.labels.values()))
    yield labelled("Time zone: ", f"{policy.timezone}, with {policy.grace_days} days of grace")
    yield labelled("Test roots: ", ", ".join(policy.test_roots))
    yield labelled("Test command: ", " ".join(policy.test_command) or "none")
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
