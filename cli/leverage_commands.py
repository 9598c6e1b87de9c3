"""`retro leverage`."""

from __future__ import annotations

from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from ..ledgers.workspace import Workspace
from ..models.choices import LEVERAGE_STATUSES, OUTPUTS, LeverageStatus
from ..models.lines import indented, line_of
from .arguments import TextCommand, open_workspace, open_writer
from .operator_commands import operator_at_terminal, unlock
from .output import DONE, FAILED, emit, json_option, notice, whole_text

if TYPE_CHECKING:
    from ..authority.adoption import Proposal
    from ..authority.operator import Operator


def _parse_name(typed: str) -> str:
    from ..leverage.gate import automation_name

    return automation_name(typed)


name_argument = click.argument("name", type=_parse_name)
_STATUS = click.Choice(LEVERAGE_STATUSES, case_sensitive=False)


@click.group()
def leverage() -> None:
    """Automations: the agent may build and trial one, and only a person makes it live.

    A command marked † is the operator's. It needs a terminal and the key's passphrase.
    """


@leverage.command()
@name_argument
@click.option(
    "--status", type=_STATUS, metavar="S", help="idea (the default), building or retired."
)
@click.option("--purpose", type=whole_text, metavar="TEXT", help="What it is for.")
@click.option("--minutes", type=int, metavar="N", help="Its upkeep, in minutes a week.")
@click.option("--outputs", metavar="A,B", help=f"Of: {', '.join(OUTPUTS)}.")
@click.option(
    "--schedule", metavar="WHEN", help='Such as "daily 09:00", in the policy\'s time zone.'
)
@click.option(
    "--evaluator", type=whole_text, metavar="E", help="operator, or one named in the policy."
)
@click.argument("command", type=whole_text, nargs=-1, metavar="[-- CMD…]")
@json_option
def add(
    name: str,
    status: LeverageStatus | None,
    outputs: str | None,
    command: tuple[str, ...],
    **terms: object,
) -> None:
    """Add an item, or change what is given of one."""
    from ..leverage.agent_moves import describe_automation

    terms["outputs"] = None if outputs is None else outputs.split(",")
    terms["command"] = list(command) or None
    describe_automation(open_writer(), name, status, terms)
    _print_item(name)


@leverage.command("list")
@json_option
def list_items() -> None:
    """List the items with their health, the cap in use, and what waits for adoption."""
    from ..ledgers.gather_facts import facts_despite_policy
    from ..leverage.statuses import (
        automation_details,
        automation_headline,
        automation_statuses,
        board_line,
    )

    workspace = Workspace.here()
    facts = facts_despite_policy(workspace)
    statuses = automation_statuses(workspace, facts)
    lines = [board_line(facts)]
    for status in statuses:
        lines.append(automation_headline(status))
        if status.item.status != "retired":
            lines += indented(automation_details(status, output_lines=3), 9)
    emit(statuses, lines)


@leverage.command("set")
@name_argument
@click.argument("status", type=_STATUS, metavar="STATUS")
@json_option
def set_status(name: str, status: LeverageStatus) -> None:
    """Set idea, building or retired. Retiring removes the unit."""
    from ..leverage.agent_moves import set_automation_status

    set_automation_status(open_writer(), name, status)
    _print_item(name)


@leverage.command()
@name_argument
@click.option("--install", is_flag=True, help="† Install it, which makes the item live.")
@json_option
def schedule(name: str, install: bool) -> None:
    """Print the unit that would run an item. Nothing is written."""
    from ..authority.adoption import propose_install
    from ..leverage.gate import find_automation, unit_for
    from ..leverage.schedulers import SCHEDULERS, access_warning, scheduler_for

    if install:
        operator = operator_at_terminal("install a schedule")
        _sign_and_carry_out(operator, propose_install(operator, name), "")
        return
    workspace, facts = open_workspace()
    item, kind = find_automation(facts, name), scheduler_for(facts.policy.leverage.scheduler)
    unit = unit_for(workspace, facts, item, "trial" if item.status == "trial" else "live")
    text = SCHEDULERS[kind].render(unit)
    if warning := access_warning(kind, workspace.root):
        notice(warning)
    emit(
        {"name": name, "scheduler": kind, "unit": unit.name, "text": text},
        map(line_of, text.splitlines()),
    )


@leverage.command()
@name_argument
@click.option("--unconfined", is_flag=True, help="† Run it without the sandbox.")
@json_option
def trial(name: str, unconfined: bool) -> None:
    """Put an item on trial, if it meets every condition and its first run succeeds."""
    from ..authority.adoption import propose_unconfined_trial
    from ..leverage.trials import put_on_trial

    if unconfined:
        operator = operator_at_terminal("start a trial without a sandbox")
        _sign_and_carry_out(operator, propose_unconfined_trial(operator, name), "")
    else:
        put_on_trial(open_writer(), name)
        _print_item(name)


def _parse_time_zone(typed: str) -> ZoneInfo:
    try:
        return ZoneInfo(typed)
    except (LookupError, OSError):
        raise ValueError("it is no time zone such as America/New_York") from None


@leverage.command()
@name_argument
@click.option(
    "--if-due-in",
    "zone",
    type=_parse_time_zone,
    metavar="ZONE",
    help="For units: do nothing unless its schedule says now in this time zone.",
)
@click.option(
    "--if-owed", is_flag=True, help="For units: do nothing unless a start is due or was missed."
)
@json_option
def run(name: str, zone: ZoneInfo | None, if_owed: bool) -> int:
    """Start a trial or a live item once, as its unit does. Its status is passed on."""
    from ..ledgers.gather_facts import gather_facts
    from ..leverage.gate import find_automation
    from ..leverage.routine import run_routine
    from ..leverage.statuses import is_spare_start, owes_no_start

    workspace = Workspace.here()
    if zone or if_owed:
        facts = gather_facts(workspace)
        item = find_automation(facts, name)
        if zone and is_spare_start(workspace, facts, item, zone):
            notice(f"{name} is not due in {zone}")
            return DONE
        if if_owed and owes_no_start(workspace, facts, item):
            notice(f"{name} has missed no start")
            return DONE
    outcome = run_routine(workspace, name)
    done = outcome.run
    emit(
        {
            "name": name,
            "exitCode": done.status,
            "output": done.output,
            "evaluation": outcome.evaluation,
        },
        [] if done.status is None else map(line_of, done.output.splitlines()),
    )
    if outcome.evaluation:
        notice(f"{name}: {outcome.evaluation}")
    if done.status is None and done.output:  # it says why there is no status
        notice(f"{name}: {done.output}")
    return FAILED if done.status is None else done.status


@leverage.command()
@json_option
def sweep() -> None:
    """Evict the trials that are out of time."""
    from ..leverage.trials import sweep_trials

    evicted = sweep_trials(Workspace.here())
    emit({"evicted": evicted}, f"Evicted: {', '.join(evicted) or 'none'}.")


@leverage.command()
@json_option
def pause() -> None:
    """Keep every routine from starting, until the operator resumes."""
    from ..leverage.agent_moves import pause_routines

    pause_routines(open_writer())
    _print_board()


@leverage.command()
@json_option
def resume() -> None:
    """† Let routines start again."""
    from ..authority.adoption import resume_routines

    operator = operator_at_terminal("resume routines")
    if operator.facts().board.paused_since:
        unlock(operator)
        resume_routines(operator)
    _print_board()


@leverage.command()
@name_argument
@click.option(
    "--win", type=whole_text, required=True, metavar="TEXT", help="What it has done for you."
)
@json_option
def adopt(name: str, win: str) -> None:
    """† Make an item live by relying on it."""
    from ..authority.adoption import propose_adoption

    operator = operator_at_terminal("adopt an item")
    _sign_and_carry_out(operator, propose_adoption(operator, name), win)


@leverage.command(cls=TextCommand)
@name_argument
@click.argument("text", type=whole_text)
@json_option
def win(name: str, text: str) -> None:
    """† Log what a trial or a live item has done for you."""
    from ..authority.adoption import log_win
    from ..leverage.gate import find_automation

    operator = operator_at_terminal("log a win")
    find_automation(operator.facts(), name)
    unlock(operator)
    log_win(operator, name, text)
    _print_item(name)


def _sign_and_carry_out(operator: Operator, proposal: Proposal, win: str) -> None:
    for label, text in proposal.lines:
        notice(f"{label:<9}{text}")
    unlock(operator)
    proposal.carry_out(win)
    _print_item(proposal.name)


def _print_item(name: str) -> None:
    from ..ledgers.gather_facts import facts_despite_policy
    from ..leverage.statuses import automation_headline, automation_statuses

    workspace = Workspace.here()
    statuses = automation_statuses(workspace, facts_despite_policy(workspace))
    status = next(status for status in statuses if status.item.name == name)
    if status.warning:
        notice(status.warning)
    emit(status, [automation_headline(status)])


def _print_board() -> None:
    from ..ledgers.gather_facts import facts_despite_policy
    from ..leverage.statuses import board_line

    facts = facts_despite_policy(Workspace.here())
    emit({"paused": facts.board.paused_since is not None}, [board_line(facts)])
