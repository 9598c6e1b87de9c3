"""The `retro` command."""

import gc
import importlib
import io
import keyword
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command's module and summary. Modules load on use, which keeps `retro --help` quick.
COMMANDS = {
    "edit": ("edit", "Review a week in the terminal UI (the default)"),
    "demo": ("edit", "Build a sample project and open it"),
    "init": ("setup", "Create the workspace in this folder"),
    "draft": ("week", "Start a week's draft"),
    "item": ("items", "Add, set, remove or reply to one item of a draft"),
    "check": ("week", "List every finding and counter; record nothing"),
    "record": ("week", "Prove and check a week, then append it to the ledger"),
    "show": ("history", "Print a week's winning row"),
    "log": ("history", "List all rows, superseded ones too"),
    "diff": ("history", "Show what each rewrite of a week changed"),
    "report": ("reporting", "Write up the weeks, also as Markdown or HTML"),
    "stats": ("reporting", "Show what the floors do to the writer"),
    "prove": ("receipts", "Run the cited tests, with and without the week's work"),
    "audit": ("receipts", "Say whether past mechanisms are still there"),
    "policy": ("policy", "Show the rules in force; accept a loosening"),
    "leverage": ("leverage", "Automations: build, trial, adopt, retire"),
    "preflight": ("running", "Check a command against the protocol"),
    "run": ("running", "Check a command, run it and record its window"),
    "shell-init": ("running", "Give a bash script the same check and record"),
    "runs": ("protocol", "List and compare recorded runs"),
    "protocol": ("protocol", "Check result files; audit the protocol"),
    "refs": ("references", "List the references that a Try can cite"),
    "quota": ("references", "Declare and list stock quotas"),
    "verify": ("ledgers", "Check the ledgers' integrity"),
    "import": ("importing", "Bring in weeks from before this tool"),
    "hook": ("ledgers", "Check ledgers and result files before each commit"),
    "guide": ("setup", "Print a guide for AGENTS.md"),
    "mcp": ("setup", "Serve the agent's actions over MCP"),
    "schema": ("setup", "Print a JSON Schema for editors"),
    "completion": ("setup", "Print the shell completion script"),
}
_FOR_SHELL_INIT = {"run-start": ("running", ""), "run-end": ("running", "")}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (entry := (COMMANDS | _FOR_SHELL_INIT).get(cmd_name)):
            return None
        module = importlib.import_module(f".{entry[0]}", __package__)
        return getattr(module, cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = (name for name in COMMANDS if name.startswith(incomplete))
        items = [CompletionItem(name, help=COMMANDS[name][1]) for name in names]
        return items + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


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
    """Weekly retrospectives as receipts: a Try is recorded only if its mechanism exists.

    The weekly loop is `retro draft`, edit the file, `retro check`, `retro record`.
    """
    if folder:
        os.chdir(folder)
    if ctx.invoked_subcommand:
        return None
    from .edit import edit

    return ctx.invoke(edit)


def main() -> None:
    gc.set_threshold(0)  # a command makes many objects and almost no garbage
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that no child is left running
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    from .output import run

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(retro, sys.argv[1:])
    gc.freeze()  # or Python would walk every object once more on its way out
    sys.exit(status)
