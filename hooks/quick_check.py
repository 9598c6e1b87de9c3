"""Letting an ordinary tool call through, before and after it runs, without loading any library.

The full check leaves a watch list: the words without which no rule, guard or mechanism can concern
a command. It also leaves a note of each command that it found nothing to say about. Either holds
only while the files that it was made from stay as they are. In any doubt, the full check decides.
"""

# Every tool call pays for what this module imports, so it does without pathlib and typing.
# ruff: noqa: PTH103, PTH108, PTH116, PTH120, PTH123

import fcntl
import json
import os
import re
import time
from binascii import crc32
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress

from ..ledgers.journal import journal_folders
from .client_events import WORKSPACE_FOLDER, HookEvent, unquoted

FileStates = dict[str, list[int] | None]

CACHE_FOLDER = f"{WORKSPACE_FOLDER}/local/cache/agent-hook"
WATCH_LIST = f"{CACHE_FOLDER}/watch.json"

_SIMPLE_COMMAND = r"""(?s)(?>(?:[^;&|\n'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+)"""
_HIDES_A_COMMAND = r"\$[(']|`|[<>]\(|<<|#.*\n"
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, re.error)
_DELIVERED_BYTES = 1 << 14  # some hundreds of events


class WatchList:
    """The stored patterns by which a command is known to need the full check."""

    def __init__(self, root: str) -> None:
        with open(f"{root}/{WATCH_LIST}", "rb") as file:
            stored = json.load(file)
        self.files: FileStates = stored["files"]
        self.guarded: str = stored["guarded"]  # a regular expression, as are the next four
        self.edited: str = stored["edited"]  # the paths that a guard or a rule may be about
        self.ruled: str = stored["ruled"]
        self.cited: str = stored["cited"]  # what may run a mechanism
        self.opaque: str = stored["opaque"]  # what may start a ruled program without naming it
        self.tools: list[str] = stored["tools"]  # programs that are neither ruled nor cited

    def is_concerned(self, event: HookEvent) -> bool:
        """Whether a rule, a guard (before a command) or a mechanism (after it) may apply."""
        if not event.command:
            paths = (*event.edited, *map(os.path.realpath, event.edited))
            return bool(event.sought) or any(re.search(self.edited, path) for path in paths)
        place = event.folder.removeprefix(event.root)
        if not event.is_after and re.search(self.guarded, unquoted(f"{place}\n{event.command}")):
            return True
        programs = self._what_may_run(event.command)
        hidden = f"{self.opaque}|{self.cited}" if event.is_after else self.opaque
        return bool(programs and re.search(hidden, programs)) or self.names_a_rule(event)

    def names_a_rule(self, event: HookEvent) -> bool:
        """Whether a rule's word is in the command, or in a folder that it runs in or enters."""
        text = self._what_may_run(event.command, keeps_folders=True)
        place = event.folder.removeprefix(event.root)
        return bool(self._what_may_run(event.command) and re.search(self.ruled, f"{text}\n{place}"))

    def _what_may_run(self, command: str, keeps_folders: bool = False) -> str:
        """The command without its parts that only handle files."""
        if re.search(_HIDES_A_COMMAND, command):
            return unquoted(command)
        idle = {*self.tools, ":"}
        if keeps_folders:
            idle -= {"cd", "pushd"}
        parts = re.findall(_SIMPLE_COMMAND, re.sub(r"[<>]&[\d-]", "", command))
        return unquoted("\n".join(part for part in parts if [*part.split(), ":"][0] not in idle))


def is_ordinary(event: HookEvent) -> bool:
    if not (event.command or event.edited):
        return True
    try:
        watch_lists = map(WatchList, event.roots)
        if all(
            are_unchanged(watch.files) and not watch.is_concerned(event) for watch in watch_lists
        ):
            return True
        return bool(event.command) and not event.is_after and _has_passed(event)
    except _UNREADABLE:
        return False


def may_be_ruled(event: HookEvent) -> bool:
    """Whether the last watch list, however old, finds a rule. Used if the full check failed."""
    try:
        is_repair = f"{WORKSPACE_FOLDER}/protocol." in event.command
        return WatchList(event.root).names_a_rule(event) and not is_repair
    except _UNREADABLE:
        return False


def passed_note_path(event: HookEvent) -> str:
    """The file that says that this very command has passed. It holds none of its words."""
    import hashlib

    digest = hashlib.sha256(ascii((event.agent, event.folder, event.command)).encode()).hexdigest()
    return f"{event.root}/{CACHE_FOLDER}/passed-{digest[:32]}.json"


def _has_passed(event: HookEvent) -> bool:
    with open(passed_note_path(event), "rb") as file:
        return are_unchanged(json.load(file))


def are_unchanged(files: FileStates) -> bool:
    return bool(files) and all(state_of(path) == state for path, state in files.items())


def state_of(path: str) -> list[int] | None:
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return None
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


# What the event before a command leaves for the one after it.


class OpenCall:
    def __init__(
        self,
        folder: str,  # where it starts. Claude Code's later event gives where it ended
        runs: list[tuple[str, str, bool]] | None = None,  # see `full_check.OpenRun`
        notice: str = "",  # what the client passes on to the model only afterwards
        opened: float | None = None,
    ) -> None:
        self.folder, self.runs, self.notice = folder, runs or [], notice
        self.opened = opened or time.monotonic()

    def leave_for(self, event: HookEvent) -> None:
        """Save this for the event after the command. A failure only costs a run its end."""
        with suppress(OSError):
            os.makedirs(calls_folder(event.root), exist_ok=True)
            with open(_open_call_path(event), "w") as file:
                file.write(json.dumps(vars(self)))

    @classmethod
    def take(cls, event: HookEvent) -> "tuple[OpenCall, int] | None":
        """Read and delete the saved call. Also returns its start by the file system's clock."""
        try:
            with open(path := _open_call_path(event), "rb") as file:
                os.unlink(path)
                return cls(**json.load(file)), os.fstat(file.fileno()).st_mtime_ns
        except _UNREADABLE:
            return None


def calls_folder(root: str) -> str:
    """The folder of open calls. Worktrees share it, since a command may end in another one."""
    return f"{os.path.dirname(journal_folders(root)[0])}/open-calls"


def _open_call_path(event: HookEvent) -> str:
    return f"{calls_folder(event.root)}/{crc32(ascii(event.call).encode()):08x}.json"


# A client sends an event once for each entry that calls us, and two of its files may have one.


@contextmanager
def delivery_of(event: HookEvent) -> Generator[bool]:
    """Gives whether this is the event's first delivery. In doubt, it is.

    Other deliveries wait for the block. If the block raises, the next of them is the first.
    """
    with ExitStack() as stack:
        file, earlier = None, b""
        if event.stamp:
            with suppress(OSError):
                os.makedirs(calls_folder(event.root), exist_ok=True)
                file = stack.enter_context(open(f"{calls_folder(event.root)}/delivered", "a+b", 0))
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                earlier = file.read()
        call = crc32(ascii((event.call, event.command)).encode())
        line = f"{(event.name, event.stamp, call)!a}\n".encode()
        yield line not in earlier
        if file and line not in earlier:
            with suppress(OSError):
                if len(earlier) > 2 * _DELIVERED_BYTES:
                    file.truncate(0)
                    file.write(earlier[-_DELIVERED_BYTES:])
                file.write(line)
