"""Leads a project's editable installs into its copy.

A run in a copy loads this file as `sitecustomize`, after the installs have put the real project on
the path. It runs in the project's own Python, which may be as old as 3.7.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every start of Python
if TYPE_CHECKING:
    from typing import Any


def _in_copy(path: str) -> str:
    real, copy = os.environ["RETRO_COPY_OF"], os.environ["RETRO_COPY"]
    found = os.path.realpath(path)
    if os.path.isabs(path) and (found + "/").startswith(real + "/"):
        return copy + found[len(real) :]
    return path


class _FindsInCopy:
    """Stands in for an install's own finder, which maps a module's name to a real file."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, *rest: Any, **options: Any) -> Any:
        from importlib.util import spec_from_file_location

        found = self._finder.find_spec(name, *rest, **options)
        if not (found and found.origin) or _in_copy(found.origin) == found.origin:
            return found
        file = _in_copy(found.origin)
        return spec_from_file_location(name, file) if os.path.exists(file) else None


def _take_over() -> None:
    own_folder = os.path.dirname(__file__)
    sys.path[:] = [_in_copy(entry) for entry in sys.path if entry != own_folder]
    for index, finder in enumerate(sys.meta_path):
        if "editable" in getattr(finder, "__module__", ""):
            sys.meta_path[index] = _FindsInCopy(finder)
    # The system or the project may have a file of this name too.
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own


if __name__ == "sitecustomize" and "RETRO_COPY" in os.environ:
    _take_over()
