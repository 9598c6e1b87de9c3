"""The one sandbox, in which proofs, the audit's runs and trials take place.

It has three back ends. This machine's is the first that passes the self-test.
"""

import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...models.errors import RetroError
from ..process import ProcessResult, run_unattended
from ..scratch import scratch_folder
from .limits import LimitWatch
from .overlay import OVERLAY
from .reach import BackEnd, CannotSeal, Reach, Seal, credential_files
from .seatbelt import SEATBELT
from .self_test import self_test

_MOST_STARTS = 3  # a folder that was listed, as in /run or /tmp, may be gone before it is mounted
_LAUNCH = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from landlock.launcher import main; main(sys.argv[2:])"
)


def _seal_with_landlock(reach: Reach) -> Seal:
    places = {"visible": reach.readable, "hidden": reach.hidden, "writable": reach.writable}
    words = [f"{kind}={place}" for kind, some in places.items() for place in some]
    if reach.has_network:
        words.append("network")
    # -I and -S keep the project's variables and packages out of the launcher.
    return Seal([sys.executable, "-IS", "-c", _LAUNCH, str(Path(__file__).parent), *words, "--"])


LANDLOCK = BackEnd("landlock", "landlock", _seal_with_landlock)
# The overlay comes first, since it keeps the project's real paths and its build caches.
BACK_ENDS = (SEATBELT,) if sys.platform == "darwin" else (OVERLAY, LANDLOCK)


class NoSandbox(RetroError):
    """No back end works here. The message gives the cause for each."""


class Sandbox(NamedTuple):
    back_end: BackEnd
    # False where a surrounding sandbox, such as an agent's, forbids even a test's own server.
    allows_own_servers: bool = True

    def run(
        self,
        command: Sequence[str],
        reach: Reach,
        variables: Mapping[str, str],
        seconds: float,
        stop: threading.Event | None = None,
        kept_bytes: int | None = None,
    ) -> ProcessResult:
        """The command gets only these variables, and cannot read the usual credential files."""
        reach = reach._replace(hidden=sorted({*reach.hidden, *credential_files()}))
        complaint = ""
        for _ in range(_MOST_STARTS):
            try:
                seal = self.back_end.seal(reach)
            except CannotSeal as cause:
                return ProcessResult(None, str(cause))
            # Through a shell, a missing program ends with 127 and not with the back end's error.
            words = [*seal.words, "/bin/sh", "-c", 'exec "$@"', "sh", *command]
            done = run_unattended(
                words,
                reach.start,
                variables,
                seconds,
                stop,
                kept_bytes,
                dies_with_us=self.back_end is SEATBELT,  # the others see to that themselves
                why_to_stop=LimitWatch(reach.writable, seal.mounts).exceeded_by,
            )
            if not (done.status and done.output.startswith(f"{self.back_end.program}: ")):
                return done
            complaint = done.output.splitlines()[0]
        return ProcessResult(None, complaint)


def find_sandbox(project: Path) -> Sandbox:
    """Try each back end there, since a system can have one and forbid it. Raises NoSandbox."""
    causes: list[str] = []
    try:
        with scratch_folder() as scratch:
            for back_end in BACK_ENDS:
                found = self_test(Sandbox(back_end).run, project.resolve(), scratch / back_end.name)
                if not found.fault:
                    return Sandbox(back_end, found.allows_own_servers)
                causes.append(_cause(back_end, found.fault))
    except OSError as error:
        causes.append(f"no scratch folder could be made ({error.strerror})")
    raise NoSandbox(f"there is no sandbox here ({'; '.join(causes)})")


def why_no_sandbox(project: Path = Path("/usr")) -> str | None:
    try:
        find_sandbox(project)
    except NoSandbox as cause:
        return str(cause)
    return None


def _cause(back_end: BackEnd, fault: str) -> str:
    """In few words, as it is stored with each proof that was not run."""
    if "could not start: No such file" in fault:
        fault = "it is not installed"
    elif back_end is OVERLAY and "Unknown option" in fault:
        fault = "it is older than 0.11"
    fault = fault.removeprefix(f"{back_end.program}: ").partition(". ")[0].rstrip(".")
    return f"{back_end.program}: {fault}"
