"""Asking the person at the terminal for the passphrase of the operator's key."""

import sys

import click

from ..gates.operator.authority import Operator
from ..gates.operator.keys import KeyRequest, open_key, request_to_sign, take_key
from ..host.ssh_keygen import PrivateKey
from ..ledgers.workspace import Workspace
from ..models.errors import Refused
from ..reports.key_report import request_lines
from .output import notice


def operator_at_terminal(action: str) -> Operator:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused(
            f"only the operator can {action}, at a terminal. No option stands in for that."
        )
    return Operator(Workspace.here(), "cli")


def unlock(operator: Operator) -> None:
    """Get ready to sign. The first time, that makes a key and enrols it."""
    if request := request_to_sign(operator):
        take_key(operator, request, ask_for_key(request))


def ask_for_key(request: KeyRequest) -> PrivateKey:
    for line in request_lines(request):
        notice("".join(text for text, _ in line))
    if request.public:
        return open_key(request, _hidden("Passphrase"))
    return open_key(request, _hidden("New passphrase"), _hidden("The same passphrase again"))


def _hidden(prompt: str) -> str:
    try:
        return click.prompt(prompt, default="", show_default=False, hide_input=True, err=True)
    except UnicodeError:
        raise Refused("what was typed is not UTF-8. Nothing was changed.") from None
