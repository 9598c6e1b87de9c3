"""`retro operator`, `retro policy` and `retro verify`, and asking for the key's passphrase."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ledgers.workspace import Workspace
from ..models.errors import Refused, RetroError
from ..models.lines import plain_text
from ..models.text import counted, slug
from ..models.week import Week
from .arguments import open_workspace, parse_week
from .output import DONE, REFUSED, emit, json_option, notice, whole_text

if TYPE_CHECKING:
    from ..authority.keys import KeyRequest
    from ..authority.operator import Operator
    from ..authority.waivers import FloorChange
    from ..host.ssh_keygen import PrivateKey
    from ..ledgers.facts import Facts


def operator_at_terminal(action: str) -> Operator:
    from ..authority.operator import Operator

    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused(
            f"only the operator can {action}, at a terminal. No option stands in for that."
        )
    return Operator(Workspace.here(), "cli")


def unlock(operator: Operator) -> None:
    """Get ready to sign. The first time, that makes a key and enrols it."""
    from ..authority.keys import request_to_sign, take_key

    if request := request_to_sign(operator):
        take_key(operator, request, ask_for_key(request))


def ask_for_key(request: KeyRequest) -> PrivateKey:
    from ..authority.keys import open_key
    from ..authority.report import request_lines

    for line in request_lines(request):
        notice(plain_text(line))
    if request.public:
        return open_key(request, _ask_hidden("Passphrase"))
    return open_key(
        request, _ask_hidden("New passphrase"), _ask_hidden("The same passphrase again")
    )


def _ask_hidden(prompt: str) -> str:
    try:
        return click.prompt(prompt, default="", show_default=False, hide_input=True, err=True)
    except UnicodeError:
        raise Refused("what was typed is not UTF-8. Nothing was changed.") from None


# `retro operator`.


@click.group()
def operator() -> None:
    """The operator's decisions, and the key that signs each that widens what the agent may do."""


@operator.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option(
    "--lost",
    type=whole_text,
    metavar="REASON",
    help="The enrolled key cannot sign for the new one. The log keeps the reason.",
)
@json_option
def key(file: Path | None, lost: str | None) -> None:
    """Enrol the SSH key in FILE, or replace the enrolled one. With no FILE, make one.

    If FILE is the enrolled key, this machine only learns that it is yours, and where it is.
    """
    from ..authority.keys import enrolled_key, recognise_key, request_to_enrol, take_key

    person = operator_at_terminal("enrol a key")
    workspace = person.workspace
    is_new = not (file and recognise_key(workspace, file))
    if is_new:
        request, old_key = request_to_enrol(workspace, file, lost), None
        if request.replaces and not lost:
            old = enrolled_key(workspace)
            notice("The enrolled key signs for the new one, so its passphrase comes first.")
            old_key = ask_for_key(old)
        take_key(person, request, ask_for_key(request), old_key, lost or "")
    row = person.facts().signatures.enrolments[-1]
    said = f"{row.fingerprint} is the enrolled key. This machine now knows it as yours."
    if is_new:
        said = f"Enrolled {row.fingerprint}."
    emit({"fingerprint": row.fingerprint, "publicKey": row.public_key, "new": is_new}, said)


@operator.command()
@json_option
def log() -> None:
    """List every action in the operator's name, each as signed, unsigned or invalid."""
    from ..authority.report import key_alerts, key_line, log_line, operator_log
    from ..ledgers.enrolled_key import key_standing
    from ..ledgers.gather_facts import gather_facts

    workspace = Workspace.here()
    facts = gather_facts(workspace)
    actions, standing = operator_log(facts), key_standing(workspace, facts.signatures)
    about_key = [key_line(facts.signatures, standing), *key_alerts(facts, standing)]
    emit(actions, [*map(log_line, actions), *about_key])


@operator.command()
@click.argument("id_", metavar="ID")
@json_option
def withdraw(id_: str) -> None:
    """Take back an approval or a note that is still open. `retro status` gives each one's ID.

    A decision whose approval is taken back stands as declined.
    """
    from ..authority.reviewing import withdraw_instruction
    from ..week.instructions import instruction_in_words

    taken = withdraw_instruction(operator_at_terminal("withdraw an approval or a note"), id_)
    emit({"withdrawn": taken.id}, f"Withdrew {instruction_in_words(taken)}.")


# `retro policy`.


@click.group()
def policy() -> None:
    """The rules in force, and the operator's say over loosening them."""


@policy.command()
@json_option
def show() -> None:
    """Print the policy, and whatever in it is looser than the accepted one."""
    from ..authority.waivers import policy_lines
    from ..ledgers.decisions import FloorsLowered

    _, facts = open_workspace()
    result = {
        "policy": facts.policy.in_full(),
        "accepted": facts.accepted_policy and facts.accepted_policy.in_full(),
        "loosened": [loosening.message for loosening in facts.loosenings],
        "weekFloors": [row.data for row in facts.decisions.of(FloorsLowered)],
    }
    emit(result, policy_lines(facts))


def _parse_floor(typed: str) -> tuple[str, int]:
    from ..models.policy import WEEK_FLOORS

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
    type=_parse_floor,
    multiple=True,
    metavar="NAME=N",
    help="With --week: a floor to lower.",
)
@click.option("--reason", type=whole_text, metavar="TEXT", help="Why. It is asked for if left out.")
@json_option
def accept(week: Week | None, floors: tuple[tuple[str, int], ...], reason: str | None) -> None:
    """Accept a loosened policy or protocol. This is the operator's, and is signed.

    With --week, only floors are lowered, and for that week alone: those named by --floor, or
    those lowered in policy.yaml, or else the numbers that are asked for.
    """
    from ..authority.keys import request_to_sign
    from ..authority.waivers import accept_policy, lower_floors

    if floors and not week:
        raise click.UsageError("--floor needs --week. To lower a floor for good, edit policy.yaml.")
    operator = operator_at_terminal("accept a looser policy")
    request_to_sign(operator)  # a missing key is said before anything is typed
    _, facts = open_workspace()
    if week:
        change = _floor_change(facts, week, dict(floors))
        reason = _ask_reason(f"For {week} alone:", change.descriptions, reason, facts)
        unlock(operator)
        row = lower_floors(operator, change, reason)
    else:
        messages = [loosening.message for loosening in facts.loosenings]
        reason = _ask_reason("From now on:", messages, reason, facts)
        unlock(operator)
        row = accept_policy(operator, facts.loosenings, reason)
    emit(row.data, f"Lowered the floors of {week}." if week else "Accepted the policy.")


def _floor_change(facts: Facts, week: Week, floors: dict[str, int]) -> FloorChange:
    """Asks for the numbers if neither --floor nor the policy file gives any."""
    from ..authority.waivers import propose_floors
    from ..models.policy import WEEK_FLOORS

    if not floors and not propose_floors(facts, week, {}).descriptions:
        for name in WEEK_FLOORS[:4]:
            usual = facts.policy.requirements.floor(name).min
            floors[name] = click.prompt(
                f"{name} in {week}", usual, type=click.IntRange(0), err=True
            )
    return propose_floors(facts, week, floors)


def _ask_reason(heading: str, changes: list[str], reason: str | None, facts: Facts) -> str:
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


# `retro verify`.


@click.command()
@click.option(
    "--accept",
    "reason",
    type=whole_text,
    metavar="REASON",
    help="The operator's: accept the damage as it is.",
)
@click.option(
    "--key",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also fail unless this public key is the enrolled one.",
)
@click.option("--restore", is_flag=True, help="First put back the removed rows that git still has.")
@json_option
def verify(reason: str | None, key_file: Path | None, restore: bool) -> int:
    """Name each edited, removed, torn or badly signed row, and each forked or misdated week."""
    from ..authority.waivers import accept_damage
    from ..host.ssh_keygen import read_public_key
    from ..ledgers.verify import restore_rows, verify_lines
    from ..ledgers.verify import verify as verify_ledgers

    workspace = Workspace.here()
    key = read_public_key(key_file) if key_file else None
    if restore:
        notice(f"put back {counted(restore_rows(workspace), 'row')}")
    result = verify_ledgers(workspace, key=key)
    if reason is not None:
        operator = operator_at_terminal("accept damage to a ledger")
        for damage in result.damage:
            notice(f"{damage.file}:{damage.line}: {damage.message}")
        if result.damage:
            unlock(operator)
        accept_damage(operator, result.damage, reason)
        result = verify_ledgers(workspace, key=key)
    for line in result.unchecked:
        notice(line)
    emit(result, verify_lines(result))
    return REFUSED if result.problems else DONE
