"""The check that a person is there."""

import sys

import click

from ..models.errors import Refused


def require_terminal(action: str) -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Refused(
            f"only the operator can {action}, at a terminal. No option stands in for that."
        )


def confirm_by_typing(name: str) -> None:
    if (
        click.prompt(f"Type {name} to confirm", default="", show_default=False, err=True).strip()
        != name
    ):
        raise Refused(f"that was not {name}. Nothing was changed.")
