"""`retro leverage`."""

from zoneinfo import ZoneInfo

import click

from ..authority.adoption import (
    Proposal,
    log_win,
    propose_adoption,
    propose_install,
    propose_unconfined_trial,
    resume_routines,
)
from ..authority.operator import Operator
from ..ledgers.gather_facts import facts_despite_policy, gather_facts
from ..ledgers.workspace import Workspace
from ..leverage.gate import automation_name, find_automation, unit_for
from ..leverage.routine import run_routine
from ..leverage.schedulers import SCHEDULERS, access_warning, scheduler_for
from ..leverage.statuses import (
    automation_details,
    automation_headline,
    automation_statuses,
    board_line,
    is_spare_start,
    owes_no_start,
)
from ..leverage.trials import put_on_trial, sweep_trials
from ..models.leverage import LEVERAGE_STATUSES, OUTPUTS, LeverageStatus
from ..models.lines import indented, line_of
from ..week.agent import Agent
from .arguments import TextCommand, as_agent, open_workspace
from .operator_commands import operator_at_terminal, unlock
from .output import DONE, FAILED, json_option, notice, print_json, print_lines, say, whole_text

name_argument = click.argument("name", type=automation_name)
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
    as_json: bool,
    **terms: object,
) -> None:
    """Add an item, or change what is given of one."""
    terms["outputs"] = None if outputs is None else outputs.split(",")
    terms["command"] = list(command) or None
    _agent().describe_automation(name, status, terms)
    _print_item(name, as_json)


@leverage.command("list")
@json_option
def list_items(as_json: bool) -> None:
    """List the items with their health, the cap in use, and what waits for adoption."""
    with as_agent() as agent:
        statuses, facts = agent.automations()
    if as_json:
        print_json([status.to_json() for status in statuses])
        return
    print_lines([board_line(facts)])
    for status in statuses:
        print_lines([automation_headline(status)])
        if status.item.status != "retired":
            print_lines(indented(automation_details(status, output_lines=3), 9))


@leverage.command("set")
@name_argument
@click.argument("status", type=_STATUS, metavar="STATUS")
@json_option
def set_status(name: str, status: LeverageStatus, as_json: bool) -> None:
    """Set idea, building or retired. Retiring removes the unit."""
    _agent().set_automation_status(name, status)
    _print_item(name, as_json)


@leverage.command()
@name_argument
@click.option("--install", is_flag=True, help="† Install it, which makes the item live.")
@json_option
def schedule(name: str, install: bool, as_json: bool) -> None:
    """Print the unit that would run an item. Nothing is written."""
    if install:
        operator = operator_at_terminal("install a schedule")
        _sign(operator, propose_install(operator, name), "", as_json)
        return
    workspace, facts = open_workspace()
    item, kind = find_automation(facts, name), scheduler_for(facts.policy.leverage.scheduler)
    unit = unit_for(workspace, facts, item, "trial" if item.status == "trial" else "live")
    text = SCHEDULERS[kind].render(unit)
    if warning := access_warning(kind, workspace.root):
        notice(warning)
    if as_json:
        print_json({"name": name, "scheduler": kind, "unit": unit.name, "text": text})
    else:
        print_lines(map(line_of, text.splitlines()))


@leverage.command()
@name_argument
@click.option("--unconfined", is_flag=True, help="† Run it without the sandbox.")
@json_option
def trial(name: str, unconfined: bool, as_json: bool) -> None:
    """Put an item on trial, if it meets every condition and its first run succeeds."""
    if unconfined:
        operator = operator_at_terminal("start a trial without a sandbox")
        _sign(operator, propose_unconfined_trial(operator, name), "", as_json)
    else:
        put_on_trial(_agent(), name)
        _print_item(name, as_json)


def _time_zone(typed: str) -> ZoneInfo:
    try:
        return ZoneInfo(typed)
    except (LookupError, OSError):
        raise ValueError("it is no time zone such as America/New_York") from None


@leverage.command()
@name_argument
@click.option(
    "--if-due-in",
    "zone",
    type=_time_zone,
    metavar="ZONE",
    help="For units: do nothing unless its schedule says now in this time zone.",
)
@click.option(
    "--if-owed", is_flag=True, help="For units: do nothing unless a start is due or was missed."
)
@json_option
def run(name: str, zone: ZoneInfo | None, if_owed: bool, as_json: bool) -> int:
    """Start a trial or a live item once, as its unit does. Its status is passed on."""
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
    if as_json:
        print_json(
            {
                "name": name,
                "exitCode": done.status,
                "output": done.output,
                "evaluation": outcome.evaluation,
            }
        )
    elif done.status is not None:
        print_lines(map(line_of, done.output.splitlines()))
    if outcome.evaluation:
        notice(f"{name}: {outcome.evaluation}")
    if done.status is None and done.output:  # it says why there is no status
        notice(f"{name}: {done.output}")
    return FAILED if done.status is None else done.status


@leverage.command()
@json_option
def sweep(as_json: bool) -> None:
    """Evict the trials that are out of time."""
    evicted = sweep_trials(Workspace.here())
    if as_json:
        print_json({"evicted": evicted})
    else:
        say(f"Evicted: {', '.join(evicted) or 'none'}.")


@leverage.command()
@json_option
def pause(as_json: bool) -> None:
    """Keep every routine from starting, until the operator resumes."""
    _agent().pause_routines()
    _print_board(as_json)


@leverage.command()
@json_option
def resume(as_json: bool) -> None:
    """† Let routines start again."""
    operator = operator_at_terminal("resume routines")
    if operator.facts().board.paused_since:
        unlock(operator)
        resume_routines(operator)
    _print_board(as_json)


@leverage.command()
@name_argument
@click.option(
    "--win", type=whole_text, required=True, metavar="TEXT", help="What it has done for you."
)
@json_option
def adopt(name: str, win: str, as_json: bool) -> None:
    """† Make an item live by relying on it."""
    operator = operator_at_terminal("adopt an item")
    _sign(operator, propose_adoption(operator, name), win, as_json)


@leverage.command(cls=TextCommand)
@name_argument
@click.argument("text", type=whole_text)
@json_option
def win(name: str, text: str, as_json: bool) -> None:
    """† Log what a trial or a live item has done for you."""
    operator = operator_at_terminal("log a win")
    find_automation(operator.facts(), name)
    unlock(operator)
    log_win(operator, name, text)
    _print_item(name, as_json)


def _agent() -> Agent:
    return Agent(Workspace.here(), "cli")


def _sign(operator: Operator, proposal: Proposal, win: str, as_json: bool) -> None:
    for label, text in proposal.lines:
        notice(f"{label:<9}{text}")
    unlock(operator)
    proposal.carry_out(win)
    _print_item(proposal.name, as_json)


def _print_item(name: str, as_json: bool) -> None:
    workspace = Workspace.here()
    statuses = automation_statuses(workspace, facts_despite_policy(workspace))
    status = next(status for status in statuses if status.item.name == name)
    if status.warning:
        notice(status.warning)
    if as_json:
        print_json(status.to_json())
    else:
        print_lines([automation_headline(status)])


def _print_board(as_json: bool) -> None:
    facts = facts_despite_policy(Workspace.here())
    if as_json:
        print_json({"paused": facts.board.paused_since is not None})
    else:
        print_lines([board_line(facts)])
