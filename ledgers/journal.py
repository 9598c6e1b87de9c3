"""The journal: what the hooks and runs saw of ordinary work, on this machine, day by day.

It lies in git's own folder, so all worktrees share it and no commit or checkout meets it. It holds
no output, and no word of a command but the harmless ones. protocol/watching.py reads it.
"""

# Every tool call of the agent pays for what this module imports, so it does without pathlib.
# ruff: noqa: PTH103, PTH108, PTH110, PTH118, PTH120, PTH123, PTH208

import os
import time

KEPT_DAYS = 120  # on which anything was seen
_QUARTER_HOUR = 900  # in every time zone, a day begins at one

# The kinds of line, which end the names of their files.
WATCHED, ENTRIES, NAMES, RUN_ROWS, FAILURES = "watched", "entries", "names", "runs", "failures"


def add_line(root: str, kind: str, seconds: float, line: bytes) -> None:
    """Append a line to the day's file. A journal that cannot be written must stop no work."""
    for folder in journal_folders(root):
        path = f"{folder}/{_day_of(seconds)}.{kind}"
        try:
            if not os.path.exists(path):
                os.makedirs(folder, exist_ok=True)
                _forget_old_days(folder)
            # One write at the end needs no lock. Its first byte ends any line that was torn.
            with open(path, "ab", buffering=0) as file:
                file.write(b"\n" + line)
            return
        except OSError:
            continue


def add_line_once(root: str, kind: str, seconds: float, line: bytes) -> None:
    """Append a line, unless the day has it already."""
    if line not in lines_in(root, kind, seconds, seconds):
        add_line(root, kind, seconds, line)


def lines_in(root: str, kind: str, since: float = 0, until: float | None = None) -> list[bytes]:
    """The lines of the UTC days that this span touches, day by day."""
    first, last = _day_of(since), _day_of(until or 2**35)
    files = [(name, folder) for folder in journal_folders(root) for name in _names_in(folder)]
    lines: list[bytes] = []
    for name, folder in sorted(files):
        day, _, ending = name.partition(".")
        if ending == kind and first <= day <= last:
            lines += filter(None, _content_of(f"{folder}/{name}").split(b"\n"))
    return lines


def mark_watching(root: str, seconds: float) -> None:
    """Note that the agent's hook was at work in this quarter of an hour."""
    add_line_once(root, WATCHED, seconds, b"%d" % (seconds - seconds % _QUARTER_HOUR))


def journal_folders(root: str) -> list[str]:
    """The folder that all worktrees share, and then this checkout's own.

    The second serves outside git, and in an agent's sandbox, where git's folder is read-only.
    """
    own = f"{root}/.retro/local/journal"
    top = root
    while not os.path.exists(f"{top}/.git"):
        if top == os.path.dirname(top):
            return [own]
        top = os.path.dirname(top)
    # In a linked worktree, `.git` is a file that names a folder, whose `commondir` names the main.
    git = os.path.join(top, _path_in(f"{top}/.git").removeprefix("gitdir: ") or ".git")
    if not os.path.exists(f"{git}/HEAD"):
        return [own]
    common = os.path.join(git, _path_in(f"{git}/commondir"))
    return [os.path.normpath(f"{common}/retrogate/{root.removeprefix(top)}/journal"), own]


def _forget_old_days(folder: str) -> None:
    """Days are counted, so that a clock which is once wrong empties nothing."""
    names = _names_in(folder)
    old_days = sorted({name.partition(".")[0] for name in names})[:-KEPT_DAYS]
    for name in names:
        if name.partition(".")[0] in old_days:
            os.unlink(f"{folder}/{name}")


def _day_of(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def _path_in(file: str) -> str:
    return os.fsdecode(_content_of(file).rstrip(b"\r\n"))


def _content_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
