"""Starting other programs: unattended within a time limit, in the foreground, or an editor."""

import errno
import os
import re
import resource
import select
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..models.errors import RetroError

_KEPT_OUTPUT_BYTES = 20_000
_SECONDS_TO_END = 2
# Its input is a pipe from us, which closes even if we are killed. Then the whole group is ended.
_WATCH = 'exec 9<&0 </dev/null; (read _ <&9; kill -KILL 0) & exec "$@" 9<&-'


class ProcessResult(NamedTuple):
    status: int | None  # None: it did not start, or did not finish
    output: str  # the end of it, or else why there is no status


class _Output:
    """The end of what a command prints. Through a pipe, as `>/dev/stderr` would empty a file."""

    def __init__(self, kept_bytes: int) -> None:
        self._reader, self.writer = os.pipe()
        self._kept_bytes, self._tail = kept_bytes, bytearray()
        self._readable = select.poll()
        self._readable.register(self._reader, select.POLLIN)

    def take(self, milliseconds: int) -> None:
        """Wait at most so long for output, and empty the pipe once."""
        if self._readable.poll(milliseconds):
            self._tail += os.read(self._reader, 1 << 20)
            del self._tail[: -self._kept_bytes]

    def text(self) -> str:
        self.take(0)
        return self._tail.decode(errors="replace")

    def close(self) -> None:
        os.close(self._reader)
        os.close(self.writer)


def run_unattended(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    stop: threading.Event | None = None,
    kept_bytes: int | None = None,
    dies_with_us: bool = False,
    why_to_stop: Callable[[int], str] = lambda process_id: "",
) -> ProcessResult:
    stop = stop or threading.Event()
    words, given = command, subprocess.DEVNULL
    if dies_with_us:
        words, given = ["/bin/sh", "-c", _WATCH, "sh", *command], subprocess.PIPE
    with closing(_Output(kept_bytes or _KEPT_OUTPUT_BYTES)) as output:
        try:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env={**variables, "PWD": str(folder)},
                stdin=given,
                stdout=output.writer,
                stderr=output.writer,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            return ProcessResult(None, f"{command[0]} could not start: {cause}")
        deadline, cause = time.monotonic() + seconds, ""
        try:
            while process.poll() is None and time.monotonic() < deadline and not stop.is_set():
                if cause := why_to_stop(process.pid):
                    break
                output.take(5)
            status = process.poll()
        finally:
            process.terminate()  # a sandbox then ends even those that have left its group
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it left running
            process.communicate()
        if cause or status is None:
            return ProcessResult(None, cause or f"it did not finish in {seconds:g} seconds")
        if status < 0:  # a signal ended it, which a shell reports so
            status = 128 - status
        return ProcessResult(status, output.text())


# Running a command as if no wrapper stood between it and its caller.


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
    """Run a command within `signals_held`, and return its status, or minus the fatal signal."""
    try:
        child = _spawn(command, variables, mask)
    except OSError as error:
        # EACCES may come of a closed folder on the PATH, which a shell passes over.
        if error.errno not in (errno.ENOEXEC, errno.ENOENT, errno.EACCES):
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
    """Wrap what only a shell starts: a script with no `#!`, a builtin, or `NAME=value cmd`."""
    shell = shutil.which("bash") or "/bin/sh"
    if re.match(r"[A-Za-z_]\w*=", command[0]):
        return ["env", *command]
    if command[0] == "time" and shell.endswith("bash"):
        return [shell, "-c", 'time "$@"', "retro", *command[1:]]
    return [shell, "-c", '"$@"', "retro", *command]


def _next_signal() -> tuple[int, bool]:
    keys = (signal.SIGINT, signal.SIGQUIT)
    if hasattr(signal, "sigtimedwait"):
        if (info := signal.sigtimedwait(_AWAITED, 1)) is None:
            return signal.SIGCHLD, False  # another thread may have taken that one
        return info.si_signo, info.si_signo in keys and info.si_code > 0
    number = signal.sigwait(_AWAITED)  # macOS does not say who sent it
    return number, number in keys and any(map(os.isatty, (0, 1, 2)))


def end_by_signal(number: int) -> None:
    """End as the child did, so that a calling shell sees the signal and stops its loop."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


# Handing a file to the user's own editor.

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak"}


def run_editor(path: Path, line: int = 0) -> None:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
        position = [f"+{line}"] if line and Path(command[0]).name in _TAKE_A_LINE else []
        status = subprocess.run([*command, *position, str(path)], check=False).returncode
    except (OSError, ValueError) as error:
        raise RetroError(f"the editor `{setting}` did not start ({error}). Set $EDITOR.") from None
    if status:
        raise RetroError(f"the editor ended with status {status}; what it saved is in {path}")


def own_command() -> tuple[str, ...]:
    """The words that start this installation of retro."""
    installed = Path(sys.executable).with_name("retro")
    if installed.exists():
        return (str(installed),)
    return (sys.executable, "-P", "-m", "retrogate")
