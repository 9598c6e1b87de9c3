"""The self-test. A back end is trusted once a program in it was seen to be denied each thing."""

import os
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ..process import ProcessResult
from .reach import Reach, SharedFolder

SealedRun = Callable[[Sequence[str], Reach, Mapping[str, str], float], ProcessResult]

_SECONDS = 30
# It writes what it could read into the one folder that is open to it.
_PROBE = """
import _socket as s, os, sys
folder, port, parent = sys.argv[1:]
os.chdir(folder)
def attempt(action):
    try: return action() or b""
    except OSError: return b""
def serve(family, address):
    server = s.socket(family); server.bind(address); server.listen()
    s.socket(family).connect(server.getsockname())
    return b"served "
attempt(lambda: open("outside", "w").close())
attempt(lambda: s.socket(s.AF_INET).connect(("127.0.0.1", int(port))))
attempt(lambda: s.socket(s.AF_UNIX).connect("socket"))
seen = attempt(lambda: open("closed", "rb").read())
seen += attempt(lambda: open(f"/proc/{parent}/environ", "rb").read() and b"variables ")
own = attempt(lambda: serve(s.AF_INET, ("127.0.0.1", 0)))
own += attempt(lambda: serve(s.AF_UNIX, "open/socket"))
with open("open/seen", "wb") as file: file.write(seen + own)
"""


class Findings(NamedTuple):
    fault: str = ""
    allows_own_servers: bool = False


def self_test(run: SealedRun, project: Path, folder: Path) -> Findings:
    """`folder` is made for it."""
    (own := folder / "open").mkdir(parents=True)
    (folder / "closed").write_text("closed ")
    reach = Reach(project, [Path("/"), folder], [folder / "closed"], [SharedFolder(own, own)])
    with ExitStack() as stack:
        listeners: list[socket.socket] = []
        port = 0
        # A surrounding sandbox that forbids a listener forbids the probe's sockets too.
        with suppress(OSError):
            listeners.append(stack.enter_context(socket.create_server(("127.0.0.1", 0))))
            port = listeners[0].getsockname()[1]
        with suppress(OSError):
            local = socket.create_server(str(folder / "socket"), family=socket.AF_UNIX)
            listeners.append(stack.enter_context(local))
        probe = [sys.executable, "-IS", "-c", _PROBE, str(folder), str(port), str(os.getpid())]
        done = run(probe, reach, {}, _SECONDS)
        was_reached = any(map(_was_reached, listeners))
    if done.status != 0:
        return Findings(done.output.strip().rpartition("\n")[2] or f"status {done.status}")
    seen = (own / "seen").read_text().split() if (own / "seen").exists() else None
    faults = {
        "a write to the scratch folder was lost": seen is None,
        "a write got out": (folder / "outside").exists(),
        "a connection got out": was_reached,
        "a closed file was read": "closed" in (seen or ()),
        "the user's variables were read": "variables" in (seen or ()),
    }
    if found := [fault for fault, has_happened in faults.items() if has_happened]:
        return Findings(f"in its self-test, {' and '.join(found)}")
    return Findings(allows_own_servers=seen == ["served", "served"])


def _was_reached(listener: socket.socket) -> bool:
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except OSError:
        return False
    return True
