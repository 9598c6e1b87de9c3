"""Running a command as if no wrapper stood between it and its caller."""

import errno
import os
import re
import resource
import shutil
import signal
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress

_PASSED_ON = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
}
_AWAITED = {*_PASSED_ON, signal.SIGCHLD}


@contextmanager
def signals_held() -> Generator[set[int]]:
    """Hold signals back, so that none can come between a run's record and its command."""
    signal.signal(signal.SIGCHLD, lambda _number, _frame: None)  # one that is ignored never arrives
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        yield set(before)
    finally:
        while waiting := signal.sigpending() & _AWAITED:
            signal.sigwait(waiting)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run_in_foreground(command: Sequence[str], variables: Mapping[str, str], mask: set[int]) -> int:
    """The exit status, or minus the signal that ended it. Call it within `signals_held`."""
    try:
        child = _spawn(command, variables, mask)
    except OSError as error:
        if error.errno not in (errno.ENOEXEC, errno.ENOENT):
            raise
        child = _spawn(_through_shell(command), variables, mask)
    while True:
        number, is_from_terminal = _next_signal()
        if number != signal.SIGCHLD and not is_from_terminal:  # a terminal signals the child too
            os.kill(child, number)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)


def _spawn(command: Sequence[str], variables: Mapping[str, str], mask: set[int]) -> int:
    defaults = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(
        command[0], list(command), variables, setsigmask=mask, setsigdef=defaults
    )


def _through_shell(command: Sequence[str]) -> list[str]:
    """For what only a shell starts: a script with no `#!` line, a builtin, or `NAME=value cmd`."""
    shell = shutil.which("bash") or "/bin/sh"
    if re.match(r"[A-Za-z_]\w*=", command[0]):
        return ["env", *command]
    timed = "time " if command[0] == "time" and shell.endswith("bash") else ""
    arguments = command[1:] if timed else command
    return [shell, "-c", f'{timed}"$@"', "retro", *arguments]


def _next_signal() -> tuple[int, bool]:
    keys = (signal.SIGINT, signal.SIGQUIT)
    if hasattr(signal, "sigwaitinfo"):
        info = signal.sigwaitinfo(_AWAITED)
        return info.si_signo, info.si_signo in keys and info.si_code > 0
    number = signal.sigwait(_AWAITED)  # macOS does not say who sent it
    return number, number in keys and any(map(os.isatty, (0, 1, 2)))


def end_by_signal(number: int) -> None:
    """End as the child did, so that a calling shell sees the signal and stops its loop."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
