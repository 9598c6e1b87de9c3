"""`retro leverage`."""

import click

from ..gates.leverage import agent, operator, routine
from ..gates.leverage.desk import find, item_name, unit_for
from ..gates.week.facts import gather_facts
from ..host.schedulers import SCHEDULERS, scheduler_for
from ..ledgers.workspace import Workspace
from ..models.leverage import OUTPUTS, STATUSES, Status
from ..reports.leverage import board_line, standings
from .arguments import open_workspace
from .operator import confirm_by_typing, require_terminal
from .output import FAILED, json_option, notice, print_json, print_lines, say, whole_text
from .text_command import TextCommand

name_argument = click.argument("name", type=item_name)
_STATUS = click.Choice(STATUSES, case_sensitive=False)


@click.group()
def leverage() -> None:
    """Automations: the agent may build and trial one, and only a person makes it live.

    A command marked † is the operator's. It needs a terminal, at which the name is typed.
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
    status: Status | None,
    outputs: str | None,
    command: tuple[str, ...],
    as_json: bool,
    **terms: object,
) -> None:
    """Add an item, or change what is given of one."""
    terms["outputs"] = None if outputs is None else outputs.split(",")
    terms["command"] = list(command) or None
    agent.describe(Workspace.here(), name, status, terms, "cli")
    _print_item(name, as_json)


@leverage.command("list")
@json_option
def list_items(as_json: bool) -> None:
    """List the items, the cap in use, and what waits for adoption."""
    workspace, facts = open_workspace()
    if as_json:
        print_json([one.to_json() for one in standings(workspace, facts)])
        return
    print_lines([board_line(facts)])
    for one in standings(workspace, facts):
        print_lines([one.headline()])
        for line in one.details(output_lines=3) if one.item.status != "retired" else ():
            print_lines([[(" " * 9, ""), *line]])


@leverage.command("set")
@name_argument
@click.argument("status", type=_STATUS, metavar="STATUS")
@json_option
def set_status(name: str, status: Status, as_json: bool) -> None:
    """Set idea, building or retired. Retiring removes the unit."""
    agent.set_status(Workspace.here(), name, status, "cli")
    _print_item(name, as_json)


@leverage.command()
@name_argument
@click.option("--install", is_flag=True, help="† Install it, which makes the item live.")
@json_option
def schedule(name: str, install: bool, as_json: bool) -> None:
    """Print the unit that would run an item. Nothing is written."""
    if install:
        require_terminal("install a schedule")
        _confirm(operator.install(Workspace.here(), name, "cli"), "", as_json)
        return
    workspace, facts = open_workspace()
    item, kind = find(facts, name), scheduler_for(facts.policy.leverage.scheduler)
    unit = unit_for(workspace, facts, item, "trial" if item.status == "trial" else "live")
    text = SCHEDULERS[kind].render(unit)
    if as_json:
        print_json({"name": name, "scheduler": kind, "unit": unit.name, "text": text})
    else:
        print_lines([(line, "")] for line in text.splitlines())


@leverage.command()
@name_argument
@click.option("--unconfined", is_flag=True, help="† Run it without the sandbox.")
@json_option
def trial(name: str, unconfined: bool, as_json: bool) -> None:
    """Put an item on trial, if it meets every condition."""
    if unconfined:
        require_terminal("start a trial without a sandbox")
        _confirm(operator.unconfined_trial(Workspace.here(), name, "cli"), "", as_json)
    else:
        agent.trial(Workspace.here(), name, "cli")
        _print_item(name, as_json)


@leverage.command()
@name_argument
@json_option
def run(name: str, as_json: bool) -> int:
    """Start a trial or a live item once, as its unit does. Its status is passed on."""
    outcome = routine.run(Workspace.here(), name)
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
        print_lines([(line, "")] for line in done.output.splitlines())
    for remark in filter(None, (outcome.evaluation, done.status is None and done.output)):
        notice(f"{name}: {remark}")
    return FAILED if done.status is None else done.status


@leverage.command()
@json_option
def sweep(as_json: bool) -> None:
    """Evict the trials that are out of time."""
    evicted = routine.sweep(Workspace.here())
    if as_json:
        print_json({"evicted": evicted})
    else:
        say(f"Evicted: {', '.join(evicted) or 'none'}.")


@leverage.command()
@json_option
def pause(as_json: bool) -> None:
    """Keep every routine from starting, until the operator resumes."""
    agent.pause(Workspace.here(), "cli")
    _print_board(as_json)


@leverage.command()
@json_option
def resume(as_json: bool) -> None:
    """† Let routines start again."""
    require_terminal("resume routines")
    workspace = Workspace.here()
    confirm_by_typing("resume")
    operator.resume(workspace, "cli")
    _print_board(as_json)


@leverage.command()
@name_argument
@click.option(
    "--win", type=whole_text, required=True, metavar="TEXT", help="What it has done for you."
)
@json_option
def adopt(name: str, win: str, as_json: bool) -> None:
    """† Make an item live by relying on it."""
    require_terminal("adopt an item")
    _confirm(operator.adopt(Workspace.here(), name, "cli"), win, as_json)


@leverage.command(cls=TextCommand)
@name_argument
@click.argument("text", type=whole_text)
@json_option
def win(name: str, text: str, as_json: bool) -> None:
    """† Log what a trial or a live item has done for you."""
    require_terminal("log a win")
    workspace, facts = open_workspace()
    confirm_by_typing(find(facts, name).name)
    operator.log_win(workspace, name, text, "cli")
    _print_item(name, as_json)


def _confirm(proposal: operator.Proposal, win: str, as_json: bool) -> None:
    for label, text in proposal.lines:
        notice(f"{label:<9}{text}")
    confirm_by_typing(proposal.name)
    proposal.carry_out(win)
    _print_item(proposal.name, as_json)


def _print_item(name: str, as_json: bool) -> None:
    workspace, facts = open_workspace()
    standing = next(one for one in standings(workspace, facts) if one.item.name == name)
    if as_json:
        print_json(standing.to_json())
    else:
        print_lines([standing.headline()])


def _print_board(as_json: bool) -> None:
    facts = gather_facts(Workspace.here())
    if as_json:
        print_json({"paused": facts.board.paused_since is not None})
    else:
        print_lines([board_line(facts)])
