"""`retro verify` and `retro hook`."""

from collections.abc import Iterator

import click

from ..gates.git_hook import install_hook, uninstall_hook
from ..gates.operator.exceptions import accept_damage
from ..gates.staged_check import check_staged
from ..gates.verify import VerifyResult
from ..gates.verify import verify as verify_ledgers
from ..ledgers.integrity import Damage
from ..ledgers.workspace import Workspace
from ..models.text import counted
from ..reports.lines import Line, labelled, line_of
from .confirmation import confirm_by_typing, operator_at_terminal
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say, whole_text


@click.command()
@click.option(
    "--accept",
    "reason",
    type=whole_text,
    metavar="REASON",
    help="The operator's: accept the damage as it is.",
)
@json_option
def verify(reason: str | None, as_json: bool) -> int:
    """Name each edited, removed or torn row, and each forked or misdated week."""
    workspace = Workspace.here()
    result = verify_ledgers(workspace)
    if reason is not None:
        operator = operator_at_terminal("accept damage to a ledger")
        for damage in result.damage:
            notice(f"{damage.file}:{damage.line}: {damage.message}")
        confirm_by_typing("damage")
        accept_damage(operator, result.damage, reason)
        result = verify_ledgers(workspace)
    for line in result.unchecked:
        notice(line)
    if as_json:
        print_json(result.to_json())
    else:
        print_lines(_verify_lines(result))
    return REFUSED if result.problems else DONE


def _verify_lines(result: VerifyResult) -> Iterator[Line]:
    for problem in result.problems:
        yield from _damage_lines(problem)
    problems = counted(len(result.problems), "problem")
    summary = f"{counted(result.rows, 'row')} in all ledgers: {problems}"
    if result.accepted:
        summary += f", and {result.accepted} that the operator accepted"
    if result.unchecked:
        summary += f". {counted(len(result.unchecked), 'check')} could not be made"
    yield line_of(summary, "bad" if result.problems else "good")
    if result.damage:
        advice = "What cannot be repaired, the operator can accept: retro verify --accept REASON"
        yield line_of(advice, "muted")


def _damage_lines(damage: Damage) -> Iterator[Line]:
    yield [
        (f"{damage.file}:{damage.line}: ", "muted"),
        (f"{damage.kind}: ", "bad"),
        (damage.message, ""),
    ]
    yield labelled("  fix: ", damage.fix)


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
    print_lines(line for problem in ledgers.problems for line in _damage_lines(problem))
    print_lines(line for violation in violations for line in violation_lines(violation))
    return REFUSED if violations or ledgers.damage else DONE
