"""Restricted machines for real processes. Each list goes before a command.

As a script, this file binds itself with a seccomp filter and then becomes the command.
"""

import ctypes
import errno
import os
import struct
import sys
from pathlib import Path

from retrogate.host.sandbox.landlock.kernel import CALLS, call

WITH_NO_SANDBOX = [sys.executable, __file__, "bare"]
IN_AN_AGENTS_SANDBOX = [sys.executable, __file__, "agent"]
SUPERVISED_ALREADY = [sys.executable, __file__, "supervised"]  # as under WSL's mirrored network


def only(back_end):
    """The variables with which a real process takes that back end."""
    if back_end != "landlock":
        return dict(os.environ)
    (folder := Path.home() / "old-bubblewrap").mkdir(exist_ok=True)
    (folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Unknown option' >&2\nexit 1\n")
    (folder / "bwrap").chmod(0o755)
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}


def restrict(machine):
    mount = 165 if os.uname().machine == "x86_64" else 40
    errors = {
        "bare": {mount: errno.EPERM, CALLS["landlock_create_ruleset"]: errno.ENOSYS},
        "agent": {CALLS[name]: errno.EPERM for name in ("bind", "listen", "connect")},
        "supervised": {},
    }[machine]
    steps = [(0x20, 0, 0, 0)]
    for number, error in errors.items():
        steps += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50000 + error)]
    steps.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    call("prctl", 38, 1)
    return call("seccomp", 1, 8 if machine == "supervised" else 0, program)


if __name__ == "__main__":
    restrict(sys.argv[1])
    if sys.argv[1] == "supervised":  # the listener counts for as long as it is open
        sys.exit(os.spawnvp(os.P_WAIT, sys.argv[2], sys.argv[2:]))
    os.execvp(sys.argv[2], sys.argv[2:])
