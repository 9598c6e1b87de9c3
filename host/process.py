"""Running a command unattended, within a time limit."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_KEPT_OUTPUT_BYTES = 20_000
# Its input is a pipe from us, which closes even if we are killed. Then the whole group is ended.
_WATCH = 'exec 9<&0 </dev/null; (read _ <&9; kill -KILL 0) & exec "$@" 9<&-'


@dataclass(frozen=True)
class Run:
    status: int | None  # None: it did not start, or did not finish
    output: str  # the end of it, or else why there is no status


def run_unattended(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    stop: threading.Event | None = None,
    descriptors: Sequence[int] = (),
    kept_bytes: int = _KEPT_OUTPUT_BYTES,
    dies_with_us: bool = False,
) -> Run:
    stop = stop or threading.Event()
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCH, "sh", *command] if dies_with_us else command,
                cwd=folder,
                env={**variables, "PWD": str(folder)},
                stdin=subprocess.PIPE if dies_with_us else subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Run(None, f"{command[0]} could not start: {getattr(error, 'strerror', error)}")
        deadline = time.monotonic() + seconds
        try:
            while process.poll() is None and time.monotonic() < deadline and not stop.wait(0.005):
                pass
            status = process.poll()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it left running
            process.communicate()
        if status is None:
            return Run(None, f"it did not finish in {seconds:g} seconds")
        log.seek(max(0, log.seek(0, os.SEEK_END) - kept_bytes))
        return Run(status if status >= 0 else 128 - status, log.read().decode(errors="replace"))
