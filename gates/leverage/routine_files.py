"""The project files that a routine's command names."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...host.project_files import WorkTree
from ...ledgers.leverage_board import Automation
from ...mechanisms.code.outline import digest
from ...mechanisms.format_1 import line_hash_of
from ...mechanisms.languages import language_of
from ...mechanisms.outline_cache import read_program
from ...models.paths import leaves_project
from ...models.text import decode
from ...shell.command import Command
from ...shell.declared import read_commands
from ...shell.steps import named_programs, reached_from


def named_files(root: Path, command: Sequence[str]) -> dict[str, bytes]:
    """Also through the project's commands that it calls, whose definitions count as files."""
    # Each word alone too, so that the script inside `sh -c "…"` is read as one.
    body = "\n".join((shlex.join(command), *(word for word in command if " " in word)))
    own = Command("", "", body, body.replace(f"{root}/", ""))
    reached = reached_from(own, read_commands(WorkTree(root)).defined)
    named = {path for called in reached for path in named_programs(called)}
    paths = sorted(path for path in named if not leaves_project(path))
    files = {path: data for path in paths if (data := WorkTree(root).read(path)) is not None}
    for called in reached[1:]:
        files[f"{called.source}: {called.name}"] = called.definition.encode(errors="replace")
    return files


def file_hashes(root: Path, command: Sequence[str]) -> dict[str, str]:
    files = named_files(root, command).items()
    return {path: hashlib.sha256(data).hexdigest() for path, data in files}


def fingerprints(root: Path, command: Sequence[str]) -> tuple[str, str]:
    """The same for as long as the command and its code are, whatever the item is called.

    The first is the one to store. The second is the one that a row of format 1 would hold.
    """

    def of(codes: list[str]) -> str:
        return hashlib.sha256(repr((list(command), codes)).encode()).hexdigest()[:20]

    files = named_files(root, command).items()
    programs = (
        read_program(language_of(path, data), decode(data, "replace")) for path, data in files
    )
    codes = [digest(program.words, *program.logic) for program in programs]
    return of(codes), of([line_hash_of(path, data) for path, data in files])


def changed_files(root: Path, item: Automation) -> list[str]:
    """What differs from when the operator let the item run outside a sandbox."""
    if not (item.is_running and item.entered.by == "operator"):
        return []
    then, now = item.entered.files, file_hashes(root, item.terms.command)
    return sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))
