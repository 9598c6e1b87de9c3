"""Small things that one checkout remembers. None of them changes a verdict."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ..host.files import replace_file
from ..models.json_values import sequence
from .workspace import Workspace


class LocalSet(NamedTuple):
    """A set of strings in `.retro/local/`."""

    workspace: Workspace
    name: str

    def read(self) -> set[str] | None:
        try:
            data = json.loads((self.workspace.local / f"{self.name}.json").read_bytes())
        except (OSError, ValueError):
            return None
        return {entry for entry in sequence(data) if isinstance(entry, str)}

    def write(self, entries: Iterable[str]) -> None:
        replace_file(
            self.workspace.local / f"{self.name}.json", json.dumps(sorted(entries)).encode()
        )


class UnsentText:
    """The text of a dialog that was not confirmed. It is offered again, even after a restart."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._file = LocalSet(workspace, name)
        self.text = self._saved = "".join(self._file.read() or ())

    def keep(self, text: str) -> None:
        self.text = text

    def save(self) -> None:
        if (text := self.text) != self._saved:
            self._file.write([text])
            self._saved = text
