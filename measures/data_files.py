"""The files that a measure names."""

import glob
from collections.abc import Iterable
from pathlib import Path

from ..host.files import file_state

MOST_FILES = 5000


class Unmeasurable(Exception):
    """Why a figure is unknown. The message names the place and the cause."""


def matching(root: Path, pattern: str) -> list[str]:
    """From the project's root, in order. A file's own name is never read as a glob."""
    try:
        if (root / pattern).is_file():
            return [pattern]
        names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 - skips dot files
    except (OSError, ValueError):
        return []
    return sorted(name for name in names if (root / name).is_file())


def files_inside(root: Path, pattern: str) -> list[str]:
    """As `matching`, but raises for a file that lies outside the project, as a link's may."""
    names = matching(root, pattern)
    if len(names) > MOST_FILES:
        raise Unmeasurable(f"{pattern} matches more than {MOST_FILES:,} files")
    real_root = root.resolve()
    for name in names:
        if not (root / name).resolve().is_relative_to(real_root):
            raise Unmeasurable(f"{name} lies outside the project")
    return names


def state_of(root: Path, pattern: str) -> str:
    """A text that changes whenever a matching file does, or one comes or goes."""
    return repr([(name, file_state(root / name)) for name in matching(root, pattern)])


def states_of(root: Path, patterns: Iterable[str]) -> dict[str, str]:
    return {pattern: state_of(root, pattern) for pattern in patterns}
