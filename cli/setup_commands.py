"""Setting things up: the workspace, editors, the shell and agents."""

import gc
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from ..documents.editor_schemas import SCHEMAS, json_schema
from ..gates.set_up import set_up, survey_tests
from ..gates.writer import Writer
from ..ledgers.new_workspace import SetUpChoices
from ..ledgers.policy_file import load_policy
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError
from ..reports.set_up_report import demand_in_words, survey_lines
from .output import json_option, print_json, print_lines, print_text, say, whole_text


@click.command()
@click.option("--timezone", metavar="ZONE", help="Where weeks begin. Default: this machine's zone.")
@click.option("--media", type=whole_text, metavar="A,B", help="One to nine media, in pane order.")
@click.option(
    "--floors",
    metavar="NAME=N,…",
    help="The least for each medium, as in keep=2,problem=2,newTry=1.",
)
@click.option("--language", metavar="TAG", help="Of the summaries, such as en. Default: ja.")
@json_option
def init(as_json: bool, **choices: str | None) -> None:
    """Create .retro/ in this folder. Nothing that is already there is overwritten."""
    workspace = Workspace(Path.cwd())
    paths = set_up(Writer(workspace, "cli"), SetUpChoices(**choices))
    created = list(map(workspace.name_of, paths))
    policy, survey = load_policy(workspace), survey_tests(workspace)
    if as_json:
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
                "cases": survey.cases,
                "casesAdded": {str(week): count for week, count in survey.added.items()},
            }
        )
        return
    say(f"Created {', '.join(created)}" if created else f"{workspace.folder} is already set up")
    labels = ", ".join(policy.requirements.labels.values())
    say(f"Media: {labels}. Weeks begin in {policy.timezone}.")
    print_lines(survey_lines(survey))
    demand = demand_in_words(policy.requirements)
    say(f"A week needs {demand}, and summaries in {policy.language_name}.")
    policy_file = workspace.name_of(workspace.policy)
    say(
        f"To change that, edit {policy_file}. It is free to change until a week is recorded.",
        "muted",
    )
    say("Next: `retro` opens the app, and `retro draft` starts a week in a file.", "muted")


@click.command()
@click.argument("name", type=click.Choice(list(SCHEMAS)))
@click.option("--json", "_", is_flag=True, hidden=True)
def schema(name: str, _: bool) -> None:
    """Print the JSON Schema of a draft, the policy or the protocol."""
    print_json(json_schema(name))


@click.command()
def guide() -> None:
    """Print a short guide to paste into AGENTS.md."""
    print_text(files("retrogate.cli").joinpath("guide.md").read_text("utf-8"))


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
