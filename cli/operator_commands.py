"""`retro operator`."""

from pathlib import Path

import click

from ..gates.enrolled_key import key_standing
from ..gates.operator.keys import enrolled_key, recognise_key, request_to_enrol, take_key
from ..ledgers.gather_facts import gather_facts
from ..ledgers.workspace import Workspace
from ..reports.key_report import key_alerts, key_line, log_line
from ..reports.operator_log import operator_log
from .output import json_option, notice, print_json, print_lines, say, whole_text
from .passphrase import ask_for_key, operator_at_terminal


@click.group()
def operator() -> None:
    """The operator's key, which signs each decision that widens what the agent may do."""


@operator.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option(
    "--lost",
    type=whole_text,
    metavar="REASON",
    help="The enrolled key cannot sign for the new one. The log keeps the reason.",
)
@json_option
def key(file: Path | None, lost: str | None, as_json: bool) -> None:
    """Enrol the SSH key in FILE, or replace the enrolled one. With no FILE, make one.

    If FILE is the enrolled key, this machine only learns that it is yours, and where it is.
    """
    person = operator_at_terminal("enrol a key")
    workspace = person.workspace
    is_new = not (file and recognise_key(workspace, file))
    if is_new:
        request, old_key = request_to_enrol(workspace, file, lost), None
        if request.replaces and not lost:
            old = enrolled_key(workspace)
            notice("The enrolled key signs for the new one, so its passphrase comes first.")
            old_key = ask_for_key(old)
        take_key(person, request, ask_for_key(request), old_key, lost or "")
    row = person.facts().signatures.enrolments[-1]
    if as_json:
        print_json({"fingerprint": row.fingerprint, "publicKey": row.public_key, "new": is_new})
    elif is_new:
        say(f"Enrolled {row.fingerprint}.")
    else:
        say(f"{row.fingerprint} is the enrolled key. This machine now knows it as yours.")


@operator.command()
@json_option
def log(as_json: bool) -> None:
    """List every action in the operator's name, each as signed, unsigned or invalid."""
    workspace = Workspace.here()
    facts = gather_facts(workspace)
    actions, standing = operator_log(facts), key_standing(workspace, facts.signatures)
    if as_json:
        print_json([action.to_json() for action in actions])
        return
    print_lines(map(log_line, actions))
    print_lines([key_line(facts.signatures, standing), *key_alerts(facts, standing)])
