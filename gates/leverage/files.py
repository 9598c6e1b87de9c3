"""The project files that a routine's command names."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...host.trees import Folder
from ...models.code import code_of
from ...models.facts import Facts
from ...models.leverage import Item
from ...models.references import leaves_project
from ...models.scripts import Command, named_programs, reached_from

_OWN = ""  # no project command has this name


def named_files(root: Path, facts: Facts, command: Sequence[str]) -> dict[str, bytes]:
    """Also through the project's commands that it calls, whose definitions count as files."""
    # Each word alone too, so that the script inside `sh -c "…"` is read as one.
    body = "\n".join((shlex.join(command), *(word for word in command if " " in word)))
    own = Command(_OWN, "", body, body.replace(f"{root}/", ""))
    reached = reached_from(_OWN, {**facts.catalog.commands.defined, _OWN: own})
    paths = sorted(
        {path for one in reached for path in named_programs(one) if not leaves_project(path)}
    )
    files = {path: data for path in paths if (data := Folder(root).read(path)) is not None}
    return files | {
        f"{one.source}: {one.name}": one.definition.encode(errors="replace") for one in reached[1:]
    }


def file_hashes(root: Path, facts: Facts, command: Sequence[str]) -> dict[str, str]:
    files = named_files(root, facts, command).items()
    return {path: hashlib.sha256(data).hexdigest() for path, data in files}


def fingerprint(root: Path, facts: Facts, command: Sequence[str]) -> str:
    """The same for as long as the command and its code are, whatever the item is called."""
    codes = [code_of(path, data).digest for path, data in named_files(root, facts, command).items()]
    return hashlib.sha256(repr((list(command), codes)).encode()).hexdigest()[:20]


def changed_files(root: Path, facts: Facts, item: Item) -> list[str]:
    """What differs from when the operator let the item run outside a sandbox."""
    if not (item.is_running and item.entered.by == "operator"):
        return []
    then, now = item.entered.files, file_hashes(root, facts, item.terms.command)
    return sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))
