"""The rules in force, and how they differ from the accepted ones."""

from collections.abc import Iterator

from ..models.facts import Facts
from ..models.policy import Standard
from .lines import Line, labelled, line_of


def floor_changes(usual: Standard, lowered: Standard) -> list[str]:
    changes = {
        f"{name} {old} → {new}": None
        for medium in usual.labels
        for name in usual.floors
        if (new := lowered.floor(name, medium).min) < (old := usual.floor(name, medium).min)
    }
    return list(changes)


def policy_lines(facts: Facts) -> Iterator[Line]:
    policy, standard = facts.policy, facts.policy.standard
    yield labelled("Media: ", ", ".join(standard.labels.values()))
    yield labelled("Time zone: ", f"{policy.timezone}, with {policy.grace_days} days of grace")
    yield labelled("Test roots: ", ", ".join(policy.test_roots))
    yield labelled("Test command: ", " ".join(policy.test_command) or "none")
    limits = policy.leverage.model_dump(by_alias=True).items()
    yield labelled(
        "Leverage: ",
        ", ".join(f"{name} {value}" for name, value in limits if value not in ([], {})),
    )
    yield line_of("Floors:", "muted")
    for name, floor in standard.floors.items():
        own = {medium: standard.floor(name, medium).min for medium in standard.labels}
        others = "".join(
            f" ({medium}: {least})" for medium, least in own.items() if least != floor.min
        )
        yield [(f"  {name:<16}{floor.min:>3}{others}  ", ""), (floor.why, "muted")]
    for row in facts.decisions.of("week-floors"):
        yield [(f"{row.text('week')} has lowered floors: ", "warn"), (row.text("reason"), "")]
    yield []
    if facts.accepted_policy is None and not facts.loosenings:
        yield line_of("The policy is being set up. The first recorded week makes it the baseline.")
    elif facts.loosenings:
        yield line_of("Not accepted by the operator, so no week can be recorded:", "bad")
        yield from (line_of(f"  - {loosening.message}") for loosening in facts.loosenings)
    else:
        yield line_of("Nothing is looser than the accepted policy.", "good")
