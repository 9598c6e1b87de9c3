"""What is never the agent's to do: changing a ledger by hand, and the operator's commands.

The guard on the ledgers is a courtesy: `retro verify` finds any edit. In doubt, a command passes.
"""

import os
import re
from collections.abc import Iterator

from ..ledgers.workspace import FOLDER
from ..shell.changed_files import files_changed_by
from ..shell.invocation import Invocation, texts_of
from ..shell.wrappers import split_options
from .client_events import is_same_project

# The words after `retro`, the option that makes them the operator's, and what to do instead.
_OPERATORS_COMMANDS = (
    ("leverage adopt", "", "Put the item on trial with `retro leverage trial`, and ask them"),
    ("leverage win", "", "Say what the routine did in the week's draft"),
    ("leverage resume", "", "Ask them to resume"),
    ("leverage schedule", "--install", "Put the item on trial with `retro leverage trial`"),
    ("leverage trial", "--unconfined", "Leave out --unconfined, or ask them"),
    ("policy accept", "", "Change the file back, or ask them to accept it"),
    ("verify", "--accept", "Restore the ledger with git, or ask them to accept the damage"),
    ("operator key", "", "Ask them to enrol the key"),
    ("edit", "", "Use `retro item` and `retro check`, or edit the draft's file"),
)
_GROUPS = "|".join(dict.fromkeys(words.split()[0] for words, _, _ in _OPERATORS_COMMANDS))
# No guard can concern a command in which this is not found.
GUARDED_WORDS = (
    rf"(?i)\.retro(?!/[^l*?\[${{])|ledgers|retro(?:gate)?(?![\w/.-]| +(?!{_GROUPS})[a-z])"
)
# No guard can concern an editing tool's call unless this is found in its file's path.
GUARDED_PATHS = r"(?i:/\.retro/ledgers/)"


def command_refusals(root: str, command: Invocation) -> Iterator[str]:
    """Say why a guard refuses what the agent typed. Scripts and tasks are not looked into."""
    yield from _operators_refusal(command)
    yield from _edit_refusals(root, command)
    if command.kind in ("wrapper", "shell"):
        for inner in command.started:
            yield from command_refusals(root, inner)


def _edit_refusals(root: str, command: Invocation) -> Iterator[str]:
    for path in files_changed_by(command):
        real = os.path.realpath(path)
        found = re.fullmatch(rf"(?is)(.*)/(\{FOLDER}(?:/ledgers(?:/[^/]+\.jsonl)?)?)", real)
        if found and os.path.isdir(f"{found[1]}/{FOLDER}") and is_same_project(found[1], root):  # noqa: PTH112
            yield _ledger_refusal(found[2])


def _ledger_refusal(name: str) -> str:
    return (
        f"{name}: the ledgers are written by retro alone, and only added to. To correct a recorded "
        "week, edit its draft (`retro draft WEEK`) and record it again with a reason. Quotas and "
        "automations have `retro quota` and `retro leverage`. To undo damage, use `git restore`."
    )


def _operators_refusal(command: Invocation) -> Iterator[str]:
    if command.name not in ("retro", "retrogate"):
        return
    own = split_options(command.arguments, "-C")
    texts = texts_of(own.rest) or ["edit"]  # which `retro` alone opens
    options = {text.partition("=")[0] for text in texts_of(command.arguments)}
    if options & {"--help", "-h", "--version"}:
        return
    for words, option, advice in _OPERATORS_COMMANDS:
        is_named = texts[: len(words.split())] == words.split()
        if is_named and (not option or option in options):
            name = f"retro {words} {option}".strip()
            yield f"`{name}` is the operator's, at their own terminal. {advice}."
