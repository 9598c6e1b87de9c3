"""The floor is not the writer's to lower."""

from collections.abc import Iterator

from ....models.findings import Finding
from ....models.text import one_line
from ..case import Case


def policy_is_accepted(case: Case) -> Iterator[Finding]:
    facts = case.facts
    has_own_floors = facts.decisions.week_floors(case.week) is not None
    for loosening in facts.loosenings:
        if loosening.is_floor and has_own_floors:
            continue
        spot = facts.policy_source.root and facts.policy_source.root.nearest(loosening.path)
        yield Finding(
            "policy.loosened",
            ("policy", *loosening.path),
            one_line(f"{loosening.message}, and the operator has not accepted that"),
            "Change it back, or have the operator run `retro policy accept`.",
            file=facts.policy_source.name,
            line=spot.line if spot else 1,
            column=spot.column if spot else 1,
        )
