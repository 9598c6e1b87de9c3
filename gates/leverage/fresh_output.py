"""What one run added to a routine's output folder, which is all that its evaluator may see."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...host.file_stamps import begins_as, size_in, stamp_of
from ...host.files import file_state


class OutputBefore:
    """The folder as it was before a run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, tuple[object, str]] = {}
        for path in _files_in(folder):
            with suppress(OSError):
                self._files[path] = file_state(path), stamp_of(path)

    def copy_news(self, target: Path) -> bool:
        """Copy each file that was written since; of one that only grew, the new part.

        Returns whether there was any.
        """
        has_news = False
        for path in _files_in(self._folder):
            state, stamp = self._files.get(path, (None, ""))
            if state == file_state(path):
                continue
            has_grown = path.stat().st_size > size_in(stamp) and begins_as(path, stamp)
            copy = target / path.relative_to(self._folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError), path.open("rb") as source, copy.open("wb") as written:
                source.seek(size_in(stamp) if has_grown else 0)
                shutil.copyfileobj(source, written)
                has_news = True
        return has_news


def _files_in(folder: Path) -> Iterator[Path]:
    """No link is followed: it could lead out of the sandbox."""
    for inner, _, names in os.walk(folder):
        paths = (Path(inner, name) for name in names)
        yield from (path for path in paths if not path.is_symlink() and path.is_file())
