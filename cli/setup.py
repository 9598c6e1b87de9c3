"""`retro init`."""

import re
from pathlib import Path

import click

from ..ledgers.policy_file import load_policy
from ..ledgers.setup import create_workspace
from ..ledgers.workspace import Workspace
from .output import json_option, print_json, say, whole_text


@click.command()
@click.option("--timezone", metavar="ZONE", help="Where weeks begin. Default: this machine's zone.")
@click.option("--media", type=whole_text, metavar="A,B", help="One to nine media, in pane order.")
@json_option
def init(timezone: str | None, media: str | None, as_json: bool) -> None:
    """Create .retro/ in this folder. No file that is already there is changed."""
    workspace = Workspace(Path.cwd())
    names = None if media is None else [n.strip() for n in re.split("[,、]", media) if n.strip()]
    created = [
        workspace.name_of(path) for path in create_workspace(workspace.root, timezone, names)
    ]
    policy = load_policy(workspace)
    if as_json:
        settings = {"timezone": policy.timezone, "media": list(policy.media)}
        print_json({"root": str(workspace.root), "created": created, **settings})
        return
    say(f"Created {', '.join(created)}" if created else f"{workspace.folder} is already set up")
    say(f"Media: {', '.join(policy.standard.labels.values())}. Weeks begin in {policy.timezone}.")
    say("Next: `retro` opens the UI, and `retro draft` starts a week in a file.", "muted")
