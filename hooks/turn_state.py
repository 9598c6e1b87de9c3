"""Whether the project has changed since the last turn ended, and what that turn left to the next.

A turn that changed nothing pays for what this module imports, so it loads no library.
"""

import fcntl
import json
import math
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..host.project_files import WorkTree
from .client_events import WORKSPACE_FOLDER
from .quick_check import FileStates, state_of

_STATE_FILE = f"{WORKSPACE_FOLDER}/local/turn.json"
# No mechanism rests on these, and they change all day.
_IGNORED = tuple(f"{WORKSPACE_FOLDER}/{name}" for name in ("local/", "drafts/", "ledgers/runs"))


class TurnState(NamedTuple):
    """A break is named by its audit state and its mechanism, as in `failing test/a.js::title`."""

    files: FileStates = {}  # as they were before the last audit
    is_cut_short: bool = False  # a break was told at once, and the other mechanisms still wait
    not_reached: list[str] = []  # test files
    told: list[str] = []  # the breaks that have held a turn, and are not mended
    held: list[str] = []  # those that have held the latest turn, mended or not

    def save(self, root: Path) -> None:
        (root / _STATE_FILE).write_text(json.dumps(self._asdict()))

    def changed_since(self, files: FileStates) -> list[str]:
        """The paths that differ: first the deleted ones, and then from the newest to the oldest."""
        paths = [path for path in self.files | files if self.files.get(path) != files.get(path)]
        times = {path: state[-1] for path in paths if (state := files.get(path))}
        return sorted(paths, key=lambda path: times.get(path, math.inf), reverse=True)


@contextmanager
def last_turn(root: Path) -> Generator[TurnState]:
    """Gives the saved state under a lock, since an event may be delivered twice at once."""
    (path := root / _STATE_FILE).parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            state = TurnState(**json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            state = TurnState()
        yield state


def project_files(root: Path) -> FileStates:
    tree = WorkTree(root)
    paths = (path for path in tree.paths if not path.startswith(_IGNORED))
    return {path: state_of(str(tree.place_of(path))) for path in paths}
