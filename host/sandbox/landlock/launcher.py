"""Starts a command under Landlock and the supervisor, and ends whatever it leaves running.

Both bind only the thread that asks for them, and what that thread starts. So a short-lived thread
starts the command, and the main one stays free to supervise it.
"""

import errno
import os
import signal
import stat
import struct
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from subprocess import Popen

from .kernel import ARCHITECTURE, call
from .supervisor import Supervisor, filter_calls, parent_of

_EXECUTE, _WRITE, _READ, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE | _READ | _TRUNCATE
_SCOPED_SIGNALS = 2
_SET_DEATH_SIGNAL, _SET_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 1, 36, 38
# Where the overlay shows nothing, Landlock can only deny, and programs give up on that.
_ALWAYS_VISIBLE = ("/proc", "/sys", "/dev", "/etc")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts")


def main(words: Sequence[str]) -> None:
    """`network`, `visible=PATH`, `hidden=PATH` and `writable=PATH` go before `--` and a command."""
    end = words.index("--")
    settings: dict[str, list[str]] = {"visible": [], "hidden": [], "writable": []}
    for word in words[:end]:
        name, _, value = word.partition("=")
        settings.setdefault(name, []).append(value)
    if not ARCHITECTURE:
        sys.exit(f"landlock: Retrogate has no rules for {os.uname().machine} processors")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    call("prctl", _SET_DEATH_SIGNAL, signal.SIGTERM)
    call("prctl", _SET_SUBREAPER, 1)  # so a daemon stays below this process
    try:
        rules = _file_rules(settings["visible"], settings["hidden"], settings["writable"])
        child, listener = _start(words[end + 1 :], rules, "network" in settings)
        supervisor = Supervisor(settings["writable"], "network" in settings)
        status = supervisor.wait_for(child.pid, listener)
    except OSError as error:
        sys.exit(f"landlock: {error.strerror}")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_all_below()
    os._exit(status if status >= 0 else 128 - status)


def _version() -> int:
    try:
        version = call("landlock_create_ruleset", 0, 0, 1)
    except OSError as error:
        causes = {
            errno.ENOSYS: "this kernel does not have it",
            errno.EOPNOTSUPP: "it was turned off when this machine started",
        }
        raise OSError(0, causes.get(error.errno or 0, "a surrounding sandbox forbids it")) from None
    if version < 2:  # the first cannot move a file to another folder
        raise OSError(0, "this kernel is older than Linux 5.19")
    return version


def _file_rules(visible: Sequence[str], hidden: Sequence[str], writable: Sequence[str]) -> int:
    version = _version()
    every_right = _TRUNCATE * 2 - 1 if version >= 3 else _TRUNCATE - 1
    scopes = _SCOPED_SIGNALS if version >= 6 else 0
    rules = call("landlock_create_ruleset", struct.pack("QQQ", every_right, 0, scopes), 24)

    def allow(place: str, rights: int) -> None:
        try:
            opened = os.open(place, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return
        is_folder = stat.S_ISDIR(os.fstat(opened).st_mode)
        with suppress(OSError):  # it stays closed
            rights &= every_right if is_folder else _FILE_RIGHTS
            call("landlock_add_rule", rules, 1, struct.pack("=Qi", rights, opened))
        os.close(opened)

    for folder in {*visible, *_ALWAYS_VISIBLE}.difference(hidden):
        allow(folder, _LIST)
        for place in _all_but(folder, hidden):
            allow(place, _READ | _EXECUTE)
    for place in (*writable, *_DEVICES):
        allow(place, every_right)
    return rules


def _all_but(place: str, hidden: Collection[str]) -> Iterator[str]:
    """Landlock can only allow. So a place is hidden by allowing its neighbours at each level."""
    prefix = place.rstrip("/") + "/"
    if not (inside := {path for path in hidden if path.startswith(prefix)}):
        yield place
        return
    # A folder that cannot be listed, as /home at times, still leads to what is hidden in it.
    names = {path.removeprefix(prefix).partition("/")[0] for path in inside}
    with suppress(OSError):
        names.update(os.listdir(place))
    for name in names:
        if prefix + name not in inside:
            yield from _all_but(prefix + name, inside)


def _start(
    command: Sequence[str], rules: int, has_network: bool
) -> tuple[Popen[bytes], int | None]:
    """The command's process, and where its calls arrive if they can be supervised."""
    started: list[tuple[Popen[bytes], int | None] | OSError] = []
    held, go = os.pipe()
    # The shell waits until the thread is gone, through which the command could reach this process.
    words = ["/bin/sh", "-c", 'read _; exec "$@" </dev/null', "sh", *command]

    def confine_and_start() -> None:
        try:
            call("prctl", _SET_NO_NEW_PRIVILEGES, 1)
            call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # root too has none
            call("landlock_restrict_self", rules)
            listener = filter_calls(has_network)
            # Not posix_spawn: in a portable build of Python, it cannot start a session.
            child = Popen(words, stdin=held, start_new_session=True)
            started.append((child, listener))
        except OSError as error:
            started.append(error)

    thread = threading.Thread(target=confine_and_start)
    thread.start()
    thread.join()
    os.close(go)
    if isinstance(result := started[0], OSError):
        raise result
    return result


def _end_all_below() -> None:
    """Each process that ends hands its children to this one, so it takes several rounds."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            everyone = map(int, filter(str.isdigit, os.listdir("/proc")))
            for child in [one for one in everyone if parent_of(one) == os.getpid()]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
