"""`retro verify`, `retro import` and `retro hook`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ..gates import verify as integrity
from ..gates.commit import check_staged, install_hook
from ..gates.week.importing import OldWeek, import_weeks
from ..ledgers.import_file import read_old_weeks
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
    """Name each edited, removed or torn row, each forked week and each broken cap."""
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
    if verdict.no_history:
        notice(f"rows cut from a ledger's end would go unseen: {verdict.no_history}")
    if as_json:
        problems = [one.to_json() for one in verdict.problems]
        print_json(
            {
                "ok": not problems,
                "rows": verdict.rows,
                "accepted": verdict.accepted,
                "problems": problems,
            }
        )
    else:
        print_lines(line for one in verdict.problems for line in _damage_lines(one))
        accepted = f", and {verdict.accepted} that the operator accepted" * bool(verdict.accepted)
        say(
            f"{counted(verdict.rows, 'row')} in all ledgers: "
            f"{counted(len(verdict.problems), 'problem')}{accepted}",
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


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_(file: Path, as_json: bool) -> None:
    """Bring in weeks from before this tool, from JSON Lines, JSON or YAML. It is safe to repeat."""
    workspace = Workspace.here()
    old_weeks = [OldWeek(*row) for row in read_old_weeks(file)]
    weeks = [str(row.week) for row in import_weeks(workspace, old_weeks)]
    if as_json:
        print_json({"imported": weeks, "alreadyThere": len(old_weeks) - len(weeks)})
    else:
        say(
            f"Imported {counted(len(weeks), 'row')} as unverified; "
            f"{len(old_weeks) - len(weeks)} were already there."
        )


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
