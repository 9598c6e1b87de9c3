"""The `retro` command."""

import gc
import importlib
import io
import keyword
import os
import signal
import sys
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from .output import run

# By group: each command's module and summary. A module loads when its command is named, and a
# command imports the models and the features only as it runs. That keeps --help quick.
GROUPS = {
    "The weekly loop": {
        "status": ("week", "Say where the running week stands"),
        "done": ("week", "Say what was done about an approval or a note"),
        "draft": ("week", "Start a week's draft"),
        "refs": ("mechanism", "List the tests and commands that a Try can cite"),
        "item": ("item", "Add, set, remove or reply to one item of a draft"),
        "measure": ("measure", "Show the figures computed from the project's data"),
        "quota": ("measure", "Promise a number for a week"),
        "check": ("week", "List every finding and counter; record nothing"),
        "prove": ("mechanism", "Run the cited tests, with and without the week's work"),
        "record": ("week", "Prove and check a week, then append it to the ledger"),
        "edit": ("app", "Review a week in the app (the default)"),
    },
    "Reading what is recorded": {
        "show": ("history", "Print a recorded week"),
        "log": ("history", "List all rows, superseded ones too"),
        "diff": ("history", "Show what each rewrite of a week changed"),
        "report": ("history", "Write up the weeks, also as Markdown or HTML"),
        "stats": ("history", "Show counts and trends over all weeks"),
        "audit": ("mechanism", "Say whether past mechanisms are still there"),
        "verify": ("operator", "Find edited, removed, torn and forged rows"),
    },
    "Automations and the protocol": {
        "leverage": ("leverage", "Automations: build, trial, adopt, retire"),
        "protocol": ("protocol", "Check result files; audit the protocol"),
        "preflight": ("run", "Check a command against the protocol"),
        "run": ("run", "Check a command, run it and record the run"),
        "shell-init": ("run", "Give a bash script the same check and record"),
        "runs": ("protocol", "List and compare recorded runs"),
    },
    "Set-up": {
        "init": ("setup", "Create the workspace in this folder"),
        "demo": ("app", "Build a sample project and open it"),
        "policy": ("operator", "Show the rules in force; accept a looser policy"),
        "operator": ("operator", "Enrol the operator's key; list or withdraw decisions"),
        "import": ("history", "Bring in weeks from before this tool"),
        "hook": ("setup", "Check each commit, and each of the agent's commands"),
        "guide": ("setup", "Print the agent's guide"),
        "mcp": ("setup", "Serve the agent's actions over MCP"),
        "schema": ("setup", "Print a JSON Schema for editors"),
        "completion": ("setup", "Print the shell completion script"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
_FOR_SHELL_INIT = {"run-start": ("run", ""), "run-end": ("run", "")}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (entry := (COMMANDS | _FOR_SHELL_INIT).get(cmd_name)):
            return None
        module = importlib.import_module(f".{entry[0]}_commands", __package__)
        function = cmd_name.replace("-", "_")
        return getattr(module, f"{function}_" if keyword.iskeyword(function) else function)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = (name for name in COMMANDS if name.startswith(incomplete))
        items = [CompletionItem(name, help=COMMANDS[name][1]) for name in names]
        return items + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:<10}", entry[1]) for name, entry in group.items()])


@click.group(
    cls=LazyCommands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 1 a rule refused it; 2 it could not be carried out.",
)
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Run as if started in DIR.",
)
@click.version_option(package_name="retrogate")
@click.pass_context
def retro(ctx: click.Context, folder: Path | None) -> int | None:
    """Weekly retrospectives in which each intention must name a test, command or quota that exists.

    New here? `retro demo` opens a sample project, and `retro init` sets up yours.
    """
    if folder:
        os.chdir(folder)
    if ctx.invoked_subcommand:
        return None
    from .app_commands import edit

    return ctx.invoke(edit)


def main() -> None:
    gc.set_threshold(0)  # a command makes many objects and almost no garbage
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that no child is left running
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(retro, sys.argv[1:])
    gc.freeze()  # or Python would walk every object once more on its way out
    sys.exit(status)
