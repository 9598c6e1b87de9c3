"""Setting things up: the workspace, editors, the shell and agents."""

import gc
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from ..documents.editor_schemas import SCHEMAS, json_schema
from ..gates.set_up import count_cases, set_up
from ..gates.writer import Writer
from ..ledgers.policy_file import load_policy
from ..ledgers.workspace import Workspace
from ..models.errors import RetroError
from ..models.text import counted
from .output import json_option, print_json, print_text, say, whole_text


@click.command()
@click.option("--timezone", metavar="ZONE", help="Where weeks begin. Default: this machine's zone.")
@click.option("--media", type=whole_text, metavar="A,B", help="One to nine media, in pane order.")
@json_option
def init(timezone: str | None, media: str | None, as_json: bool) -> None:
    """Create .retro/ in this folder. No file that is already there is changed."""
    workspace = Workspace(Path.cwd())
    names = None if media is None else [n.strip() for n in re.split("[,、]", media) if n.strip()]
    created = [
        workspace.name_of(path) for path in set_up(Writer(workspace, "cli"), timezone, names)
    ]
    policy = load_policy(workspace)
    cases, test_files = count_cases(workspace.root, policy.test_roots)
    if as_json:
        settings = {"timezone": policy.timezone, "media": list(policy.media)}
        settings |= {
            "testRoots": policy.test_roots,
            "testCommand": policy.test_command,
            "cases": cases,
        }
        print_json({"root": str(workspace.root), "created": created, **settings})
        return
    say(f"Created {', '.join(created)}" if created else f"{workspace.folder} is already set up")
    labels = ", ".join(policy.requirements.labels.values())
    say(f"Media: {labels}. Weeks begin in {policy.timezone}.")
    found = f"{counted(cases, 'test case')} in {counted(test_files, 'file')}"
    say(f"Found {found}. Test roots: {', '.join(policy.test_roots)}")
    runner = " ".join(policy.test_command) or "none was found, so set testCommand in the policy"
    say(f"Test command: {runner}")
    say("Next: `retro` opens the UI, and `retro draft` starts a week in a file.", "muted")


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
