"""Making sure that a person is there, before anything is done in the operator's name."""

import sys

import click

from ..gates.operator.authority import Operator
from ..ledgers.workspace import Workspace
from ..models.errors import Refused


def operator_at_terminal(action: str) -> Operator:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused(
            f"only the operator can {action}, at a terminal. No option stands in for that."
        )
    return Operator(Workspace.here(), "cli")


def confirm_by_typing(name: str) -> None:
    typed = click.prompt(f"Type {name} to confirm", default="", show_default=False, err=True)
    if typed.strip() != name:
        raise Refused(f"that was not {name}. Nothing was changed.")
