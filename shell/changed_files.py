"""The files that a command plainly changes. What a program may do of itself is not guessed at.

Those are the targets of `>`, `tee`, `sed -i`, `rm`, `mv`, `cp` and their like. The rules about
edits and the guard on the ledgers both go by this, and in doubt they let a command pass.
"""

# Unlike pathlib, os.path and glob take a name that is too long for one that does not exist.
# ruff: noqa: PTH110, PTH112, PTH207

import glob
import os
import re
from pathlib import Path

from .invocation import REDIRECT, Invocation, texts_of
from .patch import PATCH_TOOL, patched_files
from .wrappers import all_options

_CHANGES_EVERY_OPERAND = (REDIRECT, "tee", "rm", "unlink", "shred", "sponge")
_IN_PLACE = re.compile(r"-[npErsuz0]*i|--in-place")
_OPENED_TO_WRITE = re.compile(
    r"""(?:\bopen\(|\b(write|append)File(?:Sync)?\()["'](?P<path>[^"']+)["'](?(1)|, *["'][wa])"""
)
# No file is found to be changed by a command in which this is not found.
CHANGING_WORDS = (
    r">(?!&\d| */dev/)|\b(?:tee|rm|unlink|shred|sponge|cp|mv|truncate|sort|dd|delete)\b"
    rf"|\b(?:sed|perl)\b.*(?:{_IN_PLACE.pattern})|(?:open|File|Sync)\(|{PATCH_TOOL}"
)


def files_changed_by(command: Invocation) -> list[Path]:
    """The files and folders that the program itself writes or removes, and not what it starts."""
    folder = command.scope.folder
    return [folder / name for name in _names_changed_by(command, folder)] if folder else []


def _names_changed_by(command: Invocation, folder: Path) -> list[str]:
    name, texts = command.name, [text for text in texts_of(command.arguments) if "\0" not in text]
    code = "\n".join([*texts, command.scope.stdin or ""])
    if name in _CHANGES_EVERY_OPERAND:
        return _operands(texts, folder)
    if name in ("sed", "perl") and any(map(_IN_PLACE.match, texts)):
        operands = _operands(texts, folder)  # all but the last may be its script
        return [text for text in operands if text == operands[-1] or os.path.exists(folder / text)]
    if name in ("cp", "mv") and not all_options(command.arguments, "-t").values("-t"):
        return _copied_or_moved(name, _operands(texts, folder), folder)
    if name == "truncate":
        files = texts_of(all_options(command.arguments, "-r --reference -s --size").rest)
        return _operands([text for text in files if text in texts], folder)
    if name == "sort":
        return texts_of(all_options(command.arguments, "-o").values("-o"))
    if name == "dd":
        return [text.removeprefix("of=") for text in texts if text.startswith("of=")]
    if name == "find" and texts[1:] == ["-delete"]:
        return texts[:1]
    if name == "find" and texts[1::2] == ["-name", "-delete"]:
        near = (f"{texts[0]}/{texts[2]}", f"{texts[0]}/*/{texts[2]}")  # a whole tree takes too long
        return [found for pattern in near for found in glob.glob(pattern, root_dir=folder)]
    if re.fullmatch(r"python[\d.]*|node(js)?", name):
        return [found["path"] for found in _OPENED_TO_WRITE.finditer(code)]
    return patched_files(code) if name == PATCH_TOOL else []


def _operands(texts: list[str], folder: Path) -> list[str]:
    """The words that are no options, with each pattern expanded as the shell would."""
    operands: list[str] = []
    for text in texts:
        if text and not text.startswith("-"):
            is_literal = os.path.exists(folder / text)
            operands += [text] if is_literal else glob.glob(text, root_dir=folder) or [text]
    return operands


def _copied_or_moved(program: str, operands: list[str], folder: Path) -> list[str]:
    sources, written = operands[:-1], operands[-1:]
    if written and os.path.isdir(folder / written[0]):
        written = [f"{written[0]}/{Path(source).name}" for source in sources]
    return [*written, *sources] if program == "mv" else written
