"""What is never the agent's to do: changing a ledger by hand, and the operator's commands.

The guard on the ledgers is a courtesy: `retro verify` finds any edit. In doubt, a command passes.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..ledgers.workspace import FOLDER
from ..shell.invocation import REDIRECT, Invocation, texts_of
from ..shell.wrappers import all_options, split_options
from .client_events import PATCH_TOOL, is_same_project, patched_files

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

_CHANGES_EVERY_OPERAND = (REDIRECT, "tee", "rm", "unlink", "shred", "sponge")
_IN_PLACE = re.compile(r"-[npErsuz0]*i|--in-place")
_OPENED_TO_WRITE = re.compile(
    r"""(?:\bopen\(|\b(write|append)File(?:Sync)?\()["'](?P<path>[^"']+)["'](?(1)|, *["'][wa])"""
)


def edit_refusals(root: str, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        real = os.path.realpath(path)
        found = re.fullmatch(rf"(?is)(.*)/(\{FOLDER}(?:/ledgers(?:/[^/]+\.jsonl)?)?)", real)
        if found and os.path.isdir(f"{found[1]}/{FOLDER}") and is_same_project(found[1], root):  # noqa: PTH112
            yield _ledger_refusal(found[2])


def command_refusals(root: str, command: Invocation) -> Iterator[str]:
    """Say why a guard refuses what the agent typed. Scripts and tasks are not looked into."""
    yield from _operators_refusal(command)
    if folder := command.scope.folder:
        for target in _files_changed_by(command, folder):
            matches = glob.glob(target, root_dir=folder) or [target]  # noqa: PTH207
            yield from edit_refusals(root, (str(folder / match) for match in matches))
    if command.kind in ("wrapper", "shell"):
        for inner in command.started:
            yield from command_refusals(root, inner)


def _files_changed_by(command: Invocation, folder: Path) -> list[str]:
    name, texts = command.name, [text for text in texts_of(command.arguments) if "\0" not in text]
    operands = [text for text in texts if not text.startswith("-")]
    code = "\n".join([*texts, command.scope.stdin or ""])
    if name in _CHANGES_EVERY_OPERAND:
        return operands
    if name in ("sed", "perl") and any(map(_IN_PLACE.match, texts)):
        return operands
    if name in ("cp", "mv") and operands and not all_options(command.arguments, "-t").values("-t"):
        *sources, target = operands
        written = [target]
        if os.path.isdir(folder / target):  # noqa: PTH112
            written = [f"{target}/{Path(source).name}" for source in sources]
        return [*written, *sources] if name == "mv" else written
    if name == "truncate":
        files = texts_of(all_options(command.arguments, "-r --reference").rest)
        return [text for text in files if text in texts]
    if name == "sort":
        return texts_of(all_options(command.arguments, "-o").values("-o"))
    if name == "dd":
        return [text.removeprefix("of=") for text in texts if text.startswith("of=")]
    if name == "find" and texts[1:] in (["-delete"], ["-name", "*.jsonl", "-delete"]):
        return texts[:1]
    if re.fullmatch(r"python[\d.]*|node(js)?", name):
        return [found["path"] for found in _OPENED_TO_WRITE.finditer(code)]
    return patched_files(code) if name == PATCH_TOOL else []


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
