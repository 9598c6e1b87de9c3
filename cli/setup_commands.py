"""Setting things up: the workspace, hooks, editors, the shell and agents."""

import gc
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from ..hooks.agent_settings import AGENTS, set_agent_hook
from ..ledgers.workspace import NoWorkspace, Workspace
from ..models.choices import SCHEMA_NAMES
from ..models.errors import RetroError
from ..models.lines import line_of
from .entry import answer_event
from .output import (
    DONE,
    REFUSED,
    emit,
    json_option,
    notice,
    print_json,
    print_lines,
    print_text,
    say,
    wants_json,
    whole_text,
)

_AGENT = click.Choice(list(AGENTS), case_sensitive=False)
_agent_option = click.option(
    "--agent",
    type=_AGENT,
    help="This agent's hook, in the project's settings for it, and not git's.",
)


@click.command()
@click.option("--timezone", metavar="ZONE", help="Where weeks begin. Default: this machine's zone.")
@click.option("--media", type=whole_text, metavar="A,B", help="One to nine media, in pane order.")
@click.option(
    "--floors",
    metavar="NAME=N,…",
    help="The least for each medium, as in keep=2,problem=2,newTry=1.",
)
@click.option("--language", metavar="TAG", help="Of the summaries, such as en. Default: ja.")
@click.option(
    "--agent",
    "agents",
    type=_AGENT,
    multiple=True,
    help="Install or renew this agent's hook, and the guide as a skill. It may be repeated.",
)
@json_option
def init(agents: tuple[str, ...], **typed: str | None) -> None:
    """Create .retro/ in this folder. Nothing that you wrote is overwritten."""
    from ..hooks.agent_set_up import agent_set_ups
    from ..host.sandbox import NoSandbox, find_sandbox
    from ..ledgers.new_workspace import DEFAULT_CHOICES, SetUpChoices
    from ..ledgers.policy_file import load_policy
    from ..ledgers.writer import Writer
    from ..week.set_up import demand_in_words, set_up, survey_lines, survey_tests

    workspace, choices = Workspace(Path.cwd()), SetUpChoices(**typed)
    if agents and choices == DEFAULT_CHOICES:
        with suppress(NoWorkspace):  # in a sub-folder, this asks for no second workspace
            workspace = Workspace.here()
    set_ups = agent_set_ups(workspace, agents)
    paths = set_up(Writer(workspace, "cli"), choices)
    for agent in set_ups:
        agent.carry_out()
    created = list(map(workspace.name_of, paths))
    policy, survey = load_policy(workspace), survey_tests(workspace)
    sandbox, why_none = None, ""
    try:
        sandbox = find_sandbox(workspace.root).back_end.name
    except NoSandbox as cause:
        why_none = str(cause)
    if wants_json():
        print_json(
            {
                "root": str(workspace.root),
                "created": created,
                "timezone": policy.timezone,
                "media": list(policy.media),
                "floors": {name: floor.min for name, floor in policy.requirements.floors.items()},
                "summaryLanguage": policy.summary_language,
                "testRoots": policy.test_roots,
                "testCommand": policy.test_command,
                "sandbox": sandbox,
                "cases": survey.cases,
                "casesAdded": {str(week): count for week, count in survey.added.items()},
                "agents": [agent.to_json() for agent in set_ups],
            }
        )
        return
    say(f"Created {', '.join(created)}" if created else f"{workspace.folder} is already set up")
    labels = ", ".join(policy.requirements.labels.values())
    say(f"Media: {labels}. Weeks begin in {policy.timezone}.")
    print_lines(survey_lines(survey))
    if sandbox:
        say(f"Tests run sealed. The sandbox here is {sandbox}.")
    else:
        say(f"Tests will not be run: {why_none}.", "warn")
    demand = demand_in_words(policy.requirements)
    say(f"A week needs {demand}, and summaries in {policy.language_name}.")
    policy_file = workspace.name_of(workspace.policy)
    say(
        f"To change that, edit {policy_file}. It is free to change until a week is recorded.",
        "muted",
    )
    print_lines(line for agent in set_ups for line in agent.lines())
    say("Next: `retro` opens the app, and `retro draft` starts a week in a file.", "muted")


@click.command()
@click.argument("name", type=click.Choice(SCHEMA_NAMES))
def schema(name: str) -> None:
    """Print the JSON Schema of a draft, the policy or the protocol."""
    from ..documents.editor_schemas import json_schema

    print_json(json_schema(name))


@click.command()
def guide() -> None:
    """Print the agent's guide, which `retro init --agent` installs as a skill."""
    from ..hooks.agent_set_up import guide_text

    print_text(f"\n{guide_text()}")  # it may be added to a file whose last line has no end
    with suppress(OSError):
        if os.path.samestat(os.fstat(sys.stdout.fileno()), Path("AGENTS.md").stat()):
            notice("not every agent reads AGENTS.md. `retro init --agent NAME` teaches yours.")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the completion script. In bash: eval "$(retro completion bash)"."""
    if script := get_completion_class(shell):
        print_text(script(ctx.find_root().command, {}, "retro", "_RETRO_COMPLETE").source() + "\n")


@click.command()
def mcp() -> None:
    """Serve the agent's actions over MCP, on standard input and output."""
    workspace = Workspace.here()
    if find_spec("mcp") is None:
        raise RetroError(
            "the MCP server is an extra. In a clone, run: pipx install --force '.[mcp]'"
        )
    from .mcp_server import serve

    gc.set_threshold(10_000)  # it runs for long, unlike a command
    serve(workspace)


# `retro hook`.


@click.group()
def hook() -> None:
    """Checks that need no remembering: before each commit, and before the agent's tool calls."""


@hook.command()
@_agent_option
@json_option
def install(agent: str | None) -> None:
    """Add the check to git's pre-commit hook or to an agent's, and keep what is there."""
    from ..hooks.git_hook import install_hook

    workspace = Workspace.here()
    path, is_changed = (
        set_agent_hook(workspace, agent, is_wanted=True) if agent else install_hook(workspace)
    )
    said = [f"{'Added the check to' if is_changed else 'The check is already in'} {path}"]
    if agent and is_changed:
        settings = AGENTS[agent]
        said += (settings.next_step, f"Commit {settings.file}, or no worktree will have the hook.")
    emit({"hook": str(path), "changed": is_changed}, map(line_of, said))


@hook.command()
@_agent_option
@json_option
def uninstall(agent: str | None) -> None:
    """Take the check out of git's hook or an agent's, and leave the rest as it was."""
    from ..hooks.git_hook import uninstall_hook

    here = Workspace.here()
    path, is_changed = (
        set_agent_hook(here, agent, is_wanted=False) if agent else uninstall_hook(here)
    )
    emit(
        {"hook": str(path), "changed": is_changed},
        f"{'Took the check out of' if is_changed else 'The check is not in'} {path}",
    )


@hook.command("agent")
def answer_agent() -> int:
    """Answer one event on standard input: a conversation's start, or a tool call's start or end."""
    from ..host import clock

    return answer_event(clock.now().timestamp())


@hook.command()
def run() -> int:
    """Check what is staged. A fork or a broken cap is shown, and does not stop a merge."""
    from ..hooks.git_hook import check_staged
    from ..ledgers.verify import damage_lines
    from ..protocol.report import violation_lines

    ledgers, violations = check_staged(Workspace.here())
    print_lines(line for problem in ledgers.problems for line in damage_lines(problem))
    print_lines(line for violation in violations for line in violation_lines(violation))
    return REFUSED if violations or ledgers.damage else DONE
