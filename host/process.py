"""Running a command unattended, within a time limit."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

_KEPT_OUTPUT_BYTES = 20_000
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
) -> ProcessResult:
    stop = stop or threading.Event()
    with closing(_Output(kept_bytes or _KEPT_OUTPUT_BYTES)) as output:
        try:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCH, "sh", *command] if dies_with_us else command,
                cwd=folder,
                env={**variables, "PWD": str(folder)},
                stdin=subprocess.PIPE if dies_with_us else subprocess.DEVNULL,
                stdout=output.writer,
                stderr=output.writer,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return ProcessResult(
                None, f"{command[0]} could not start: {getattr(error, 'strerror', error)}"
            )
        deadline = time.monotonic() + seconds
        try:
            while process.poll() is None and time.monotonic() < deadline and not stop.is_set():
                output.take(5)
            status = process.poll()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it left running
            process.communicate()
        if status is None:
            return ProcessResult(None, f"it did not finish in {seconds:g} seconds")
        return ProcessResult(status if status >= 0 else 128 - status, output.text())
