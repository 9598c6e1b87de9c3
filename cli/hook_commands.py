"""`retro hook`."""

import click

from ..gates.agent_hook.settings import AGENTS, install_agent_hook, uninstall_agent_hook
from ..gates.git_hook import install_hook, uninstall_hook
from ..gates.staged_check import check_staged
from ..ledgers.workspace import Workspace
from ..reports.damage_report import damage_lines
from ..reports.runs_report import violation_lines
from .output import DONE, REFUSED, json_option, print_json, print_lines, say
from .pre_tool_hook import answer_event

_agent_option = click.option(
    "--agent",
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="This agent's hook, in the project's settings for it, and not git's.",
)


@click.group()
def hook() -> None:
    """Checks that need no remembering: before each commit, and before the agent's tool calls."""


@hook.command()
@_agent_option
@json_option
def install(agent: str | None, as_json: bool) -> None:
    """Add the check to git's pre-commit hook or to an agent's, and keep what is there."""
    workspace = Workspace.here()
    path, is_changed = install_agent_hook(workspace, agent) if agent else install_hook(workspace)
    if as_json:
        print_json({"hook": str(path), "changed": is_changed})
        return
    say(f"{'Added the check to' if is_changed else 'The check is already in'} {path}")
    if agent and is_changed:
        say(AGENTS[agent].next_step)


@hook.command()
@_agent_option
@json_option
def uninstall(agent: str | None, as_json: bool) -> None:
    """Take the check out of git's hook or an agent's, and leave the rest as it was."""
    here = Workspace.here()
    path, is_changed = uninstall_agent_hook(here, agent) if agent else uninstall_hook(here)
    if as_json:
        print_json({"hook": str(path), "changed": is_changed})
    else:
        say(f"{'Took the check out of' if is_changed else 'The check is not in'} {path}")


@hook.command("agent")
def answer_agent() -> int:
    """Check one pre-tool event on standard input. Status 2 blocks the call; 0 lets it through."""
    return answer_event()


@hook.command()
def run() -> int:
    """Check what is staged. A fork or a broken cap is shown, and does not stop a merge."""
    ledgers, violations = check_staged(Workspace.here())
    print_lines(line for problem in ledgers.problems for line in damage_lines(problem))
    print_lines(line for violation in violations for line in violation_lines(violation))
    return REFUSED if violations or ledgers.damage else DONE
