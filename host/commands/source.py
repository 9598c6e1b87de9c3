"""Reading one command source, and the files that it includes."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...models.facts import Command, Doubt
from ...models.references import leaves_project
from ..files import decode

MAX_SOURCE_BYTES = 2_000_000


@dataclass(frozen=True)
class Include:
    pattern: str  # relative to the project's root
    prefix: str = ""  # what goes before the names that the file defines


Parser = Callable[[str, str], Iterable[Command | Doubt | Include]]


def first_present(project: Path, *names: str) -> str | None:
    """The first name that the folder holds in exactly that spelling."""
    present = {entry.name for entry in project.iterdir()}
    return next((name for name in names if name in present), None)


def read_source(project: Path, name: str | None, parse: Parser) -> Iterator[Command | Doubt]:
    """What a source defines. One that does not parse, by raising ValueError, is a doubt."""
    waiting = [(name, "")] if name else []
    seen = {name}
    while waiting:
        name, prefix = waiting.pop(0)
        for found in _parsed(project / name, name, parse):
            if isinstance(found, Include):
                included = [file for file in _matching(project, found.pattern) if file not in seen]
                seen.update(included)
                waiting += [(file, prefix + found.prefix) for file in included]
            else:
                yield (
                    replace(found, name=prefix + found.name)
                    if isinstance(found, Command)
                    else found
                )


def _parsed(path: Path, name: str, parse: Parser) -> list[Command | Doubt | Include]:
    data = b""
    try:
        if not path.is_file() or path.stat().st_size > MAX_SOURCE_BYTES:
            return [Doubt(name, "it is not a regular file of at most 2 MB", None)]
        data = path.read_bytes()
        return list(parse(name, decode(data).replace("\r\n", "\n")))
    except OSError as error:
        return [Doubt(name, error.strerror or "it cannot be read", None)]
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        return [Doubt(name, cause, data.decode(errors="replace").replace("\0", ""))]


def _matching(project: Path, pattern: str) -> list[str]:
    pattern = posixpath.normpath(pattern).replace("**", "*")
    if pattern == "." or leaves_project(pattern):
        return []
    matches = (path for path in project.glob(pattern) if path.is_file())
    return sorted(path.relative_to(project).as_posix() for path in matches)
