"""`retro policy`."""

import click

from ..gates.week.baseline import (
    accept_policy,
    accept_week_floors,
    reason_floor,
)
from ..gates.week.rules.supersede import reason_shortfall
from ..models.errors import RetroError
from ..models.facts import Facts
from ..models.policy import WEEK_FLOORS, Standard
from ..models.text import slug
from ..models.week import Week
from ..reports.policy import floor_changes, policy_lines
from .arguments import open_workspace, parse_week
from .operator import confirm_by_typing, require_terminal
from .output import json_option, notice, print_json, print_lines, say, whole_text


@click.group()
def policy() -> None:
    """The rules in force, and the operator's say over loosening them."""


@policy.command()
@json_option
def show(as_json: bool) -> None:
    """Print the policy, and whatever in it is looser than the accepted one."""
    _, facts = open_workspace()
    if not as_json:
        print_lines(policy_lines(facts))
        return
    print_json(
        {
            "policy": facts.policy.in_full(),
            "accepted": facts.accepted_policy and facts.accepted_policy.in_full(),
            "loosened": [loosening.message for loosening in facts.loosenings],
            "weekFloors": [row.data for row in facts.decisions.of("week-floors")],
        }
    )


def _floor(typed: str) -> tuple[str, int]:
    name, _, number = typed.partition("=")
    known = next((floor for floor in WEEK_FLOORS if slug(floor) == slug(name)), None)
    if known is None or not number.strip().isdecimal():
        raise ValueError(f"write it as keep=2. The floors are: {', '.join(WEEK_FLOORS)}")
    return known, int(number)


@policy.command()
@click.option(
    "--week", type=parse_week, metavar="WEEK", help="Lower the floors for this week alone."
)
@click.option(
    "--floor",
    "floors",
    type=_floor,
    multiple=True,
    metavar="NAME=N",
    help="With --week: a floor to lower.",
)
@click.option("--reason", type=whole_text, metavar="TEXT", help="Why. It is asked for if left out.")
@json_option
def accept(
    week: Week | None, floors: tuple[tuple[str, int], ...], reason: str | None, as_json: bool
) -> None:
    """Accept a loosened policy. This is the operator's, and needs a terminal.

    With --week, only floors are lowered, and for that week alone: those named by --floor, or
    those lowered in policy.yaml, or else the numbers that are asked for.
    """
    if floors and not week:
        raise click.UsageError("--floor needs --week. To lower a floor for good, edit policy.yaml.")
    require_terminal("accept a looser policy")
    workspace, facts = open_workspace()
    standard = week and _week_standard(week, dict(floors), facts)
    changes = (
        floor_changes(_usual(facts), standard)
        if standard
        else [one.message for one in facts.loosenings]
    )
    if not changes:
        raise RetroError(
            "nothing is looser than the accepted policy, so there is nothing to accept."
        )
    notice(
        "\n".join(
            [f"For {week} alone:" if week else "From now on:", *(f"  {one}" for one in changes)]
        )
    )
    reason = reason or _ask_reason(facts)
    confirm_by_typing(str(week or "policy"))
    if week and standard:
        row = accept_week_floors(workspace, week, standard, reason, "cli")
    else:
        row = accept_policy(workspace, facts.loosenings, reason, "cli")
    if as_json:
        print_json(row.data)
    else:
        say(f"Lowered the floors of {week}." if week else "Accepted the policy.")


def _usual(facts: Facts) -> Standard:
    return (facts.accepted_policy or facts.policy).standard


def _week_standard(week: Week, floors: dict[str, int], facts: Facts) -> Standard:
    standard = facts.policy.standard
    if not floors and not floor_changes(_usual(facts), standard):
        for name in WEEK_FLOORS[:4]:
            floors[name] = click.prompt(
                f"{name} in {week}", standard.floor(name).min, type=click.IntRange(0), err=True
            )
    return standard.lowered(floors)


def _ask_reason(facts: Facts) -> str:
    floor = reason_floor(facts)
    while shortfall := reason_shortfall(
        reason := whole_text(click.prompt("Reason", err=True)), floor
    ):
        notice(shortfall)
    return reason
