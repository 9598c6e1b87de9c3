"""Deciding on the calls that Landlock leaves open, which seccomp hands over one by one.

Landlock knows ports and not addresses. It has no say in a file's mode or times, and an older one
none in signals. This guards against accidents, such as old code that would publish. Code that is
written to escape could change a call's arguments after they were looked at.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

from .kernel import ARCHITECTURE, CALLS, call

_UNIX, _IPV4, _IPV6, _NETLINK = 1, 2, 10, 16
_CURRENT_FOLDER, _NO_FOLLOW = -100, 0x100
_SHARED_MEMORY = "/dev/shm/"
# For each call that changes a file in place: which argument is the open file or folder, which
# the path from there, and which the flags.
_FILE_CHANGES: dict[str, tuple[int | None, int | None, int | None]] = {
    **dict.fromkeys(("truncate", "chmod", "chown", "lchown", "utime", "utimes"), (None, 0, None)),
    **dict.fromkeys(("setxattr", "lsetxattr", "removexattr", "lremovexattr"), (None, 0, None)),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), (0, None, None)),
    **dict.fromkeys(("fchmodat", "futimesat"), (0, 1, None)),
    **dict.fromkeys(("fchmodat2", "utimensat"), (0, 1, 3)),
    "fchownat": (0, 1, 4),
}
# For each call with which a semaphore is made or removed: which arguments are paths.
_SEMAPHORE_CALLS = {
    "open": (0,),
    "link": (0, 1),
    "unlink": (0,),
    "openat": (1,),
    "linkat": (1, 3),
    "unlinkat": (1,),
}
_SOCKET_CALLS = ("bind", "listen", "connect", "sendto", "sendmsg", "sendmmsg")
# A program does without these, or falls back on a call that is supervised.
_ABSENT = ("io_uring_setup", "setxattrat", "removexattrat", "add_key", "request_key", "keyctl")


# The filter, a program of the kernel's, picks the calls that are handed over.

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _HAND_OVER, _FAIL_WITH = 0x7FFF0000, 0x7FC00000, 0x00050000
_WITH_LISTENER, _UNINTERRUPTED = 8, 32


def filter_calls(has_network: bool) -> int | None:
    """Bind this thread. Returns where its calls arrive, or None if no supervisor can be had."""
    try:
        return _install(_supervised_rules(), _WITH_LISTENER | _UNINTERRUPTED)
    except OSError:  # a process can have only one, and WSL or a container may have taken it
        _install(_unsupervised_rules(has_network), 0)
        return None


def _supervised_rules() -> dict[str, bytes]:
    rules = dict.fromkeys(
        (*_FILE_CHANGES, *_SEMAPHORE_CALLS, *_SOCKET_CALLS, "kill"), _end(_HAND_OVER)
    )
    return rules | {
        "socket": _families(_UNIX, _IPV4, _IPV6, _NETLINK),
        "sendto": _if_argument(5, _IF_EQUAL, 0, _ALLOW) + _end(_HAND_OVER),  # it names no address
        "open": _if_argument(1, _IF_ANY_BIT, os.O_RDWR, _HAND_OVER) + _end(_ALLOW),
        "openat": _if_argument(2, _IF_ANY_BIT, os.O_RDWR, _HAND_OVER) + _end(_ALLOW),
    }


def _unsupervised_rules(has_network: bool) -> dict[str, bytes]:
    denied = _end(_FAIL_WITH | errno.EACCES)
    if has_network:
        return {"truncate": denied, "socket": _families(_IPV4, _IPV6, _NETLINK)}
    sendto = _if_argument(5, _IF_EQUAL, 0, _ALLOW) + denied
    return {"truncate": denied, "socket": denied, "connect": denied, "sendto": sendto}


def _families(*allowed: int) -> bytes:
    tests = (_if_argument(0, _IF_EQUAL, family, _ALLOW) for family in allowed)
    return b"".join(tests) + _end(_FAIL_WITH | errno.EACCES)


def _install(rules: dict[str, bytes], flags: int) -> int:
    absent = _end(_FAIL_WITH | errno.ENOSYS)
    # A program for another processor, or for x32, would know the calls by other numbers.
    code = _step(_LOAD, 4) + _step(_IF_EQUAL, ARCHITECTURE, if_so=1) + absent
    code += _step(_LOAD, 0) + _step(_IF_AT_LEAST, 1 << 30, if_not=1) + absent
    for name, rule in (rules | dict.fromkeys(_ABSENT, absent)).items():
        if name in CALLS:
            code += _step(_IF_EQUAL, CALLS[name], if_not=len(rule) // 8) + rule
    steps = ctypes.create_string_buffer(code + _end(_ALLOW))
    return call("seccomp", 1, flags, struct.pack("HP", len(steps) // 8, ctypes.addressof(steps)))


def _if_argument(index: int, test: int, value: int, result: int) -> bytes:
    return _step(_LOAD, 16 + 8 * index) + _step(test, value, if_not=1) + _end(result)


def _end(result: int) -> bytes:
    return _step(_RETURN, result)


def _step(operation: int, value: int, if_so: int = 0, if_not: int = 0) -> bytes:
    """`if_so` and `if_not` are how many steps to skip."""
    return struct.pack("HBBI", operation, if_so, if_not, value)


# The supervisor answers them.

_RECEIVE, _ANSWER, _ANSWER_WITH_FILE = 0xC0502100, 0xC0182101, 0x40182103
_LET_IT_RUN, _AS_THE_RESULT = 1, 2


class _Call:
    """A call that waits for its answer."""

    def __init__(self, listener: int) -> None:
        fcntl.ioctl(listener, _RECEIVE, request := bytearray(80))
        self._id, self._thread, number, *arguments = struct.unpack("QI4xi12x6Q", request)
        self._listener = listener
        self.name = next(name for name in CALLS if CALLS[name] == number)
        self.arguments: list[int] = arguments

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def memory(self, start: int, size: int) -> bytes:
        with open(f"/proc/{self._thread}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, start)

    def text(self, index: int) -> str:
        start = self.arguments[index]
        return _up_to_nul(self.memory(start, 4096)) if start else ""

    def file(self, descriptor: int = _CURRENT_FOLDER) -> str:
        """The path of one of the caller's open files, or the kernel's name for a socket."""
        link = "cwd" if descriptor == _CURRENT_FOLDER else f"fd/{descriptor}"
        return os.readlink(f"/proc/{self._thread}/{link}")

    def real_path(self, path: str, start: int = _CURRENT_FOLDER, follows: bool = True) -> str:
        if not path.startswith("/"):
            path = os.path.join(self.file(start), path)
        if path.startswith("/proc/self/"):
            path = path.replace("self", str(self._thread), 1)
        folder, name = os.path.split(path)
        return os.path.realpath(path) if follows else os.path.join(os.path.realpath(folder), name)

    def let_run(self) -> None:
        fcntl.ioctl(self._listener, _ANSWER, struct.pack("QqiI", self._id, 0, 0, _LET_IT_RUN))

    def end(self, error: int = 0) -> None:
        fcntl.ioctl(self._listener, _ANSWER, struct.pack("QqiI", self._id, 0, -error, 0))

    def end_with_file(self, descriptor: int) -> None:
        answer = struct.pack("Q4I", self._id, _AS_THE_RESULT, descriptor, 0, os.O_CLOEXEC)
        try:
            fcntl.ioctl(self._listener, _ANSWER_WITH_FILE, answer)
        finally:
            os.close(descriptor)


class Supervisor:
    def __init__(self, writable: Sequence[str], has_network: bool) -> None:
        """The first writable folder is the run's own, for temporary files."""
        self._writable, self._has_network = writable, has_network
        self._own: set[str | bytes] = set()  # the run's sockets, and the names that it gave them

    def wait_for(self, child: int, listener: int | None) -> int:
        """Answer calls until the child ends. Returns its status, or minus the signal."""
        while True:
            if listener is not None and select.select([listener], [], [], 0.005)[0]:
                with suppress(OSError):  # the caller has been killed
                    self._answer(_Call(listener))
            ended, status = os.waitpid(-1, 0 if listener is None else os.WNOHANG)
            if ended == child:
                return os.waitstatus_to_exitcode(status)

    def _answer(self, asked: _Call) -> None:
        try:
            is_about_memory = asked.name in _SEMAPHORE_CALLS and self._writable
            if is_about_memory and self._redirect_to_own_memory(asked):
                return
            error = self._refusal(asked)
        except (OSError, OverflowError, struct.error) as failure:
            error = getattr(failure, "errno", None) or errno.EACCES
        if error:
            asked.end(error)
        else:
            asked.let_run()

    def _refusal(self, asked: _Call) -> int:
        """The error with which the call fails, if it must."""
        if asked.name == "kill":
            return _signal_refusal(asked.integer(0))
        if asked.name in _FILE_CHANGES:
            return 0 if self._is_writable(_changed_file(asked)) else errno.EROFS
        if asked.name in _SOCKET_CALLS:
            self._own.add(asked.file(asked.integer(0)))
            if asked.name == "bind":
                self._own.update(_addresses(asked))
            refusals = (self._address_refusal(asked, address) for address in _addresses(asked))
            return 0 if asked.name == "bind" else max(refusals, default=0)
        return 0

    def _is_writable(self, path: str) -> bool:
        places = (*self._writable, "/dev/pts")
        return any(f"{path}/".startswith(f"{place}/") for place in places)

    def _address_refusal(self, asked: _Call, address: bytes) -> int:
        family = int.from_bytes(address[:2], "little")
        if family == _UNIX:
            path = _up_to_nul(address[2:])  # an abstract name begins with a NUL
            is_own = self._is_writable(asked.real_path(path)) if path else address in self._own
            return 0 if is_own else errno.ECONNREFUSED
        if family not in (_IPV4, _IPV6) or self._has_network:
            return 0
        if not _is_this_machine(address[4:8] if family == _IPV4 else address[8:24]):
            return errno.ENETUNREACH
        # With none waiting, the port may still be forwarded, as into a container.
        waiting = set(_sockets_waiting_on(int.from_bytes(address[2:4], "big")))
        return 0 if waiting and waiting <= self._own else errno.ECONNREFUSED

    def _redirect_to_own_memory(self, asked: _Call) -> bool:
        """Keep the run's semaphores in its own folder. A file in /dev/shm would outlive it."""
        indexes = _SEMAPHORE_CALLS[asked.name]
        try:
            paths = [asked.text(index) for index in indexes]
        except OSError:  # Landlock decides
            return False
        names = [path.removeprefix(_SHARED_MEMORY) for path in paths]
        if not all(path.startswith(_SHARED_MEMORY) for path in paths) or "/" in "".join(names):
            return False
        first, *second = (f"{self._writable[0]}/.shm.{name}" for name in names)
        if asked.name.startswith("open"):
            flags = asked.integer(indexes[0] + 1) | os.O_NOFOLLOW
            asked.end_with_file(os.open(first, flags, 0o600))
            return True
        if second:
            os.link(first, second[0], follow_symlinks=False)
        else:
            os.unlink(first)
        asked.end()
        return True


def _up_to_nul(data: bytes) -> str:
    return os.fsdecode(data.partition(b"\0")[0])


def _changed_file(asked: _Call) -> str:
    start, path, flags = _FILE_CHANGES[asked.name]
    is_of_link = asked.name[0] == "l" or (flags and asked.integer(flags) & _NO_FOLLOW)
    return asked.real_path(
        "" if path is None else asked.text(path),
        _CURRENT_FOLDER if start is None else asked.integer(start),
        follows=not is_of_link,
    )


def _addresses(asked: _Call) -> Iterator[bytes]:
    given = asked.arguments
    if asked.name in ("sendmsg", "sendmmsg"):
        count = 1 if asked.name == "sendmsg" else min(given[2], 1024)
        places = [struct.unpack("QI", asked.memory(given[1] + 64 * n, 12)) for n in range(count)]
    else:
        places = {"listen": [], "sendto": [given[4:6]]}.get(asked.name, [given[1:3]])
    return (asked.memory(start, min(size, 128)) for start, size in places if start and size)


def _is_this_machine(host: bytes) -> bool:
    host = host.removeprefix(bytes(10) + b"\xff\xff")  # an IPv4 address in the form of IPv6
    return not any(host) or host == bytes(15) + b"\1" or (len(host) == 4 and host[0] == 127)


def _sockets_waiting_on(port: int) -> Iterator[str]:
    for table in ("tcp", "tcp6", "udp", "udp6"):
        with suppress(FileNotFoundError), open(f"/proc/net/{table}") as lines:
            for row in map(str.split, lines):
                is_waiting = row[3] == "0A" or table.startswith("udp")
                if is_waiting and row[1].endswith(f":{port:04X}"):
                    yield f"socket:[{row[9]}]"


def _signal_refusal(target: int) -> int:
    """A negative target is a group, which goes by its first process. Zero is the caller's own."""
    process = abs(target)
    if not parent_of(process) and target not in (1, -1):
        return 0 if target <= 0 else errno.ESRCH  # a group may outlive its first process
    while process > 1:
        if (process := parent_of(process)) == os.getpid():
            return 0
    return errno.EPERM


def parent_of(process: int) -> int:
    """Zero if there is no such process."""
    try:
        with open(f"/proc/{process}/stat", "rb") as status:
            return int(status.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return 0
