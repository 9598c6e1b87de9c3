"""Reading one command source, and the files that it includes."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from ...host.project_files import ProjectFiles
from ...models.paths import leaves_project
from ...models.text import decode
from .command import Command, UnreadSource

MAX_SOURCE_BYTES = 2_000_000


class Include(Struct, frozen=True):
    pattern: str  # relative to the project's root
    prefix: str = ""  # what goes before the names that the file defines


Parser = Callable[[str, str], Iterable[Command | UnreadSource | Include]]


def read_source(
    files: ProjectFiles, first_file: str, parse: Parser
) -> Iterator[Command | UnreadSource]:
    """What the file and those that it includes define. A parser raises ValueError to give up."""
    waiting, seen = [(first_file, "")], {first_file}
    for name, prefix in waiting:
        for found in _parsed(files, name, parse):
            if isinstance(found, Include):
                included = [file for file in _matching(files, found.pattern) if file not in seen]
                seen.update(included)
                waiting += [(file, prefix + found.prefix) for file in included]
            elif isinstance(found, Command):
                yield replace(found, name=prefix + found.name)
            else:
                yield found


def _parsed(
    files: ProjectFiles, name: str, parse: Parser
) -> list[Command | UnreadSource | Include]:
    data = b""
    try:
        data = files.read(name) or b""
        if len(data) > MAX_SOURCE_BYTES:
            return [UnreadSource(name, "it is larger than 2 MB", None)]
        return list(parse(name, decode(data)))
    except OSError as error:
        return [UnreadSource(name, error.strerror or "it cannot be read", None)]
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        return [UnreadSource(name, cause, data.decode(errors="replace").replace("\0", ""))]


def _matching(files: ProjectFiles, pattern: str) -> list[str]:
    pattern = re.sub(r"\*+", "*", posixpath.normpath(pattern))
    is_unfit = pattern == "." or leaves_project(pattern) or len(pattern) > 200 or "\0" in pattern
    return [] if is_unfit else files.glob(pattern)
