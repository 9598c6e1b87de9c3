"""`retro policy`."""

import click

from ..gates.operator.exceptions import FloorChange, accept_policy, lower_floors, propose_floors
from ..ledgers.decisions import FloorsLowered
from ..ledgers.facts import Facts
from ..ledgers.rows import Row
from ..models.errors import RetroError
from ..models.policy import WEEK_FLOORS
from ..models.text import slug
from ..models.week import Week
from ..reports.policy_report import policy_lines
from .arguments import open_workspace, parse_week
from .output import json_option, notice, print_json, print_lines, say, whole_text
from .passphrase import operator_at_terminal, unlock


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
            "weekFloors": [row.data for row in facts.decisions.of(FloorsLowered)],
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
    """Accept a loosened policy or protocol. This is the operator's, and is signed.

    With --week, only floors are lowered, and for that week alone: those named by --floor, or
    those lowered in policy.yaml, or else the numbers that are asked for.
    """
    if floors and not week:
        raise click.UsageError("--floor needs --week. To lower a floor for good, edit policy.yaml.")
    operator = operator_at_terminal("accept a looser policy")
    _, facts = open_workspace()
    if week:
        change = _floor_change(facts, week, dict(floors))
        reason = _reason_for(f"For {week} alone:", change.descriptions, reason, facts)
        unlock(operator)
        row: Row = lower_floors(operator, change, reason)
    else:
        messages = [loosening.message for loosening in facts.loosenings]
        reason = _reason_for("From now on:", messages, reason, facts)
        unlock(operator)
        row = accept_policy(operator, facts.loosenings, reason)
    if as_json:
        print_json(row.data)
    else:
        say(f"Lowered the floors of {week}." if week else "Accepted the policy.")


def _floor_change(facts: Facts, week: Week, floors: dict[str, int]) -> FloorChange:
    """Asks for the numbers if neither --floor nor the policy file gives any."""
    if not floors and not propose_floors(facts, week, {}).descriptions:
        for name in WEEK_FLOORS[:4]:
            usual = facts.policy.requirements.floor(name).min
            floors[name] = click.prompt(
                f"{name} in {week}", usual, type=click.IntRange(0), err=True
            )
    return propose_floors(facts, week, floors)


def _reason_for(heading: str, changes: list[str], reason: str | None, facts: Facts) -> str:
    """Show the changes, and ask for the reason if none is given."""
    if not changes:
        raise RetroError(
            "nothing is looser than the accepted policy, so there is nothing to accept."
        )
    notice("\n  ".join([heading, *changes]))
    while not reason:
        reason = whole_text(click.prompt("Reason", err=True))
        if shortfall := facts.reason_floor.why_not_a_reason(reason):
            notice(shortfall)
            reason = None
    return reason
