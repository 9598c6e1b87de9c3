"""`retro hook`."""

import click

from ..gates.git_hook import install_hook, uninstall_hook
from ..gates.staged_check import check_staged
from ..ledgers.workspace import Workspace
from ..reports.damage_report import damage_lines
from .output import DONE, REFUSED, json_option, print_json, print_lines, say


@click.group()
def hook() -> None:
    """A pre-commit check of the ledgers and result files. Drafts never block a commit."""


@hook.command()
@json_option
def install(as_json: bool) -> None:
    """Add the check to git's pre-commit hook, and keep what that already does."""
    path, is_changed = install_hook(Workspace.here())
    if as_json:
        print_json({"hook": str(path), "changed": is_changed})
    else:
        say(f"{'Added the check to' if is_changed else 'The check is already in'} {path}")


@hook.command()
@json_option
def uninstall(as_json: bool) -> None:
    """Take the check out of git's pre-commit hook, and leave the rest as it was."""
    path, is_changed = uninstall_hook(Workspace.here())
    if as_json:
        print_json({"hook": str(path), "changed": is_changed})
    else:
        say(f"{'Took the check out of' if is_changed else 'The check is not in'} {path}")


@hook.command()
def run() -> int:
    """Check what is staged. A fork or a broken cap is shown, and does not stop a merge."""
    from ..reports.runs_report import violation_lines

    ledgers, violations = check_staged(Workspace.here())
    print_lines(line for problem in ledgers.problems for line in damage_lines(problem))
    print_lines(line for violation in violations for line in violation_lines(violation))
    return REFUSED if violations or ledgers.damage else DONE
