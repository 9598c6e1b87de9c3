"""`retro verify`."""

import click

from ..gates.operator.exceptions import accept_damage
from ..gates.verify import verify as verify_ledgers
from ..ledgers.workspace import Workspace
from ..reports.damage_report import verify_lines
from .confirmation import confirm_by_typing, operator_at_terminal
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, whole_text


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
        print_lines(verify_lines(result))
    return REFUSED if result.problems else DONE
