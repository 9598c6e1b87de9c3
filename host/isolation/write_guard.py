"""Keep a command from writing to a folder: write_guard.py FOLDER COPY COMMAND...

Where the system allows it, the copy takes the folder's place. Elsewhere the folder is made
read-only. This is for machines without bubblewrap. It is a program of its own, because neither step
can be undone, and it imports nothing of the package so that it starts quickly.
"""

import ctypes
import os
import struct
import sys
from pathlib import Path

_NEW_USERS, _NEW_MOUNTS = 0x10000000, 0x20000
_BIND, _PRIVATE_ALL_THE_WAY = 0x1000, 0x44000
# Linux's Landlock: its system calls, and the rights to write, make, remove, link and truncate.
_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_NO_NEW_PRIVILEGES = 38
_WRITE, _MAKE_AND_REMOVE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14


def _cover(folder: str, copy: str) -> bool:
    """Mount the copy over the folder, for this process alone."""
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    if libc.unshare(_NEW_MOUNTS):
        if libc.unshare(_NEW_USERS | _NEW_MOUNTS):
            return False
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    is_private = libc.mount(None, b"/", None, _PRIVATE_ALL_THE_WAY, None) == 0
    return is_private and libc.mount(os.fsencode(copy), os.fsencode(folder), None, _BIND, None) == 0


def _can_cover(folder: str, copy: str) -> bool:
    """Whether `_cover` works. A child tries it, as a failure leaves a process without a user."""
    if (child := os.fork()) == 0:
        has_worked = False
        try:
            has_worked = _cover(folder, copy)
        finally:
            os._exit(0 if has_worked else 1)
    return os.waitpid(child, 0)[1] == 0


def _restrict(folder: Path) -> None:
    """Landlock can only allow, so all that lies beside the way to the folder is allowed."""
    libc = ctypes.CDLL(None)
    version = libc.syscall(_CREATE, None, 0, 1)
    if version < 2:  # the first version would refuse every move between folders
        return
    on_files = _WRITE | (_TRUNCATE if version > 2 else 0)
    on_folders = on_files | _MAKE_AND_REMOVE | _REFER
    rules = libc.syscall(_CREATE, struct.pack("Q", on_folders), 8, 0)
    for step in (folder, *folder.parents[:-1]):
        if not os.access(step.parent, os.R_OK):
            continue
        for other in step.parent.iterdir():
            if other != step and not other.is_symlink():
                _allow(libc, rules, other, on_folders if other.is_dir() else on_files)
    if libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or libc.syscall(_RESTRICT, rules, 0):
        sys.exit(126)


def _allow(libc: ctypes.CDLL, rules: int, path: Path, rights: int) -> None:
    try:
        place = os.open(path, os.O_PATH)
    except OSError:
        return
    libc.syscall(_ADD_RULE, rules, 1, struct.pack("=Qi", rights, place), 0)
    os.close(place)


if __name__ == "__main__":
    guarded, stand_in, *command = sys.argv[1:]
    if sys.platform == "linux":
        if not (_can_cover(guarded, stand_in) and _cover(guarded, stand_in)):
            _restrict(Path(guarded))
    elif os.access("/usr/bin/sandbox-exec", os.X_OK):
        profile = '(version 1)(allow default)(deny file-write* (subpath (param "GUARDED")))'
        command = ["/usr/bin/sandbox-exec", "-D", f"GUARDED={guarded}", "-p", profile, *command]
    os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command])
