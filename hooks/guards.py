"""What is never the agent's to do: changing a ledger by hand, and the operator's commands."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..ledgers.workspace import FOLDER, Workspace
from ..shell.invocation import REDIRECT, Invocation, Word, texts_of
from ..shell.wrappers import split_options
from .quick_check import PATCH_TOOL, patched_files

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

_CHANGES_EVERY_OPERAND = frozenset(
    (REDIRECT, "tee", "rm", "unlink", "mv", "truncate", "shred", "sponge", "gzip", "patch")
) | {"ed", "ex", "vi", "vim", "nvim", "nano", "emacs"}
_CHANGES_LAST_OPERAND = ("cp", "install", "ln", "rsync")
_EDITS_IN_PLACE = ("sed", "perl", "ruby", "awk", "gawk", "yq")
_IN_PLACE = re.compile(r"-[a-hj-zE]*i|--in-?place")
_LEDGER_IN_CODE = rf"""["'][^"']*\{FOLDER}/ledgers/[^"']*["']"""
_CODE_THAT_WRITES = re.compile(
    rf"""{_LEDGER_IN_CODE}(?:,\s*(?:mode=)?["'](?:[wa]|r\+)|\)\.(?:write_|unlink|open\(["'][wa]))"""
    rf"|(?:(?:write|append)File|unlink|remove|rm|truncate)\w*\(\s*{_LEDGER_IN_CODE}"
)


def edit_refusals(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if f"/{FOLDER}/ledgers/" in path.lower():
            yield _ledger_refusal(path[path.lower().rindex(f"{FOLDER}/ledgers/") :])


def command_refusals(workspace: Workspace, command: Invocation) -> Iterator[str]:
    """Of what the agent typed. The project's own scripts and tasks are not looked into."""
    yield from _operators_refusal(command)
    for target in _changed_by(command):
        if _is_ledger(workspace, command, target):
            yield _ledger_refusal(target.text)
    if command.name.startswith(("python", "node")):
        code = "\n".join([*texts_of(command.arguments), command.scope.stdin or ""])
        if _CODE_THAT_WRITES.search(code):
            yield _ledger_refusal(f"{FOLDER}/ledgers")
    if command.kind in ("wrapper", "shell"):
        for inner in command.started:
            yield from command_refusals(workspace, inner)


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


def _changed_by(command: Invocation) -> list[Word]:
    name, texts = command.name, texts_of(command.arguments)
    operands = [word for word in command.arguments if not word.text.startswith("-")]
    if name in _CHANGES_EVERY_OPERAND and not (name == "gzip" and "-c" in texts):
        return operands
    if name in _EDITS_IN_PLACE and any(map(_IN_PLACE.match, texts)):
        return operands
    if name in _CHANGES_LAST_OPERAND:
        return _after(command, "-t") or _copies(command, operands)
    if name == "sort":
        return _after(command, "-o")
    if name == "dd":
        return [Word(text.removeprefix("of=")) for text in texts if text.startswith("of=")]
    if name == "find" and "-delete" in texts:
        return [word for word in operands[:1] if "ledgers" in word.text]
    if name == PATCH_TOOL:
        return [
            Word(path) for path in patched_files("\n".join([*texts, command.scope.stdin or ""]))
        ]
    return []


def _after(command: Invocation, option: str) -> list[Word]:
    pairs = zip(command.arguments, command.arguments[1:], strict=False)
    return [value for before, value in pairs if before.text == option]


def _copies(command: Invocation, operands: list[Word]) -> list[Word]:
    """A copy into a folder changes only the files of the same names there."""
    if len(operands) < 2:
        return []
    *sources, target = operands
    path = command.scope.path_of(target)
    if path is None or not os.path.isdir(path):  # noqa: PTH112
        return [target]
    return [Word(f"{target.text.rstrip('/')}/{Path(source.text).name}") for source in sources]


def _is_ledger(workspace: Workspace, command: Invocation, target: Word) -> bool:
    """Or a folder of the workspace that holds them."""
    if (path := command.scope.path_of(target)) is None:
        return f"{FOLDER}/ledgers" in target.text
    matches = (path, *map(Path, glob.glob(str(path))))  # noqa: PTH207
    ledgers = workspace.ledgers.resolve()
    return any(
        real.is_relative_to(ledgers) or real == ledgers.parent
        for real in (Path(os.path.realpath(match)) for match in matches)
    )
