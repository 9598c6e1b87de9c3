"""`retro verify` and `retro hook`."""

from collections.abc import Iterator

import click

from ..gates import verify as integrity
from ..gates.commit import check_staged
from ..gates.hook_script import install_hook, uninstall_hook
from ..ledgers.integrity import Damage
from ..ledgers.workspace import Workspace
from ..models.text import counted
from ..reports.lines import Line, labelled
from .operator import confirm_by_typing, require_terminal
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
    verdict = integrity.verify(workspace)
    if reason is not None:
        require_terminal("accept damage to a ledger")
        damage = [one for one in verdict.problems if one.kind not in integrity.UNSETTLED]
        for one in damage:
            notice(f"{one.file}:{one.line}: {one.message}")
        confirm_by_typing("damage")
        integrity.accept_damage(workspace, damage, reason, "cli")
        verdict = integrity.verify(workspace)
    for line in verdict.unchecked:
        notice(line)
    if as_json:
        problems = [one.to_json() for one in verdict.problems]
        print_json(
            {
                "ok": not problems,
                "rows": verdict.rows,
                "accepted": verdict.accepted,
                "problems": problems,
                "unchecked": verdict.unchecked,
            }
        )
    else:
        print_lines(line for one in verdict.problems for line in _damage_lines(one))
        accepted = f", and {verdict.accepted} that the operator accepted" * bool(verdict.accepted)
        unmade = f". {counted(len(verdict.unchecked), 'check')} could not be made"
        remarks = accepted + unmade * bool(verdict.unchecked)
        say(
            f"{counted(verdict.rows, 'row')} in all ledgers: "
            f"{counted(len(verdict.problems), 'problem')}{remarks}",
            "bad" if verdict.problems else "good",
        )
        if any(one.kind not in integrity.UNSETTLED for one in verdict.problems):
            say(
                "What cannot be repaired, the operator can accept: retro verify --accept REASON",
                "muted",
            )
    return REFUSED if verdict.problems else DONE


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
    from ..reports.runs import violation_lines

    problems, violations = check_staged(Workspace.here())
    print_lines(line for one in problems for line in _damage_lines(one))
    print_lines(line for one in violations for line in violation_lines(one))
    return (
        REFUSED
        if violations or any(one.kind not in integrity.UNSETTLED for one in problems)
        else DONE
    )
