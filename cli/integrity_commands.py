"""`retro verify`."""

from pathlib import Path

import click

from ..gates.operator.exceptions import accept_damage
from ..gates.verify import restore_rows
from ..gates.verify import verify as verify_ledgers
from ..host.ssh_keygen import read_public_key
from ..ledgers.workspace import Workspace
from ..models.text import counted
from ..reports.damage_report import verify_lines
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, whole_text
from .passphrase import operator_at_terminal, unlock


@click.command()
@click.option(
    "--accept",
    "reason",
    type=whole_text,
    metavar="REASON",
    help="The operator's: accept the damage as it is.",
)
@click.option(
    "--key",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also fail unless this public key is the enrolled one.",
)
@click.option("--restore", is_flag=True, help="First put back the removed rows that git still has.")
@json_option
def verify(reason: str | None, key_file: Path | None, restore: bool, as_json: bool) -> int:
    """Name each edited, removed, torn or badly signed row, and each forked or misdated week."""
    workspace = Workspace.here()
    key = read_public_key(key_file) if key_file else None
    if restore:
        notice(f"put back {counted(restore_rows(workspace), 'row')}")
    result = verify_ledgers(workspace, key=key)
    if reason is not None:
        operator = operator_at_terminal("accept damage to a ledger")
        for damage in result.damage:
            notice(f"{damage.file}:{damage.line}: {damage.message}")
        if result.damage:
            unlock(operator)
        accept_damage(operator, result.damage, reason)
        result = verify_ledgers(workspace, key=key)
    for line in result.unchecked:
        notice(line)
    if as_json:
        print_json(result.to_json())
    else:
        print_lines(verify_lines(result))
    return REFUSED if result.problems else DONE
