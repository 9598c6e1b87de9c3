"""What this account remembers of the operator's keys, outside every project. It holds no secret."""

from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from .files import replace_file


def keys_folder() -> Path:
    # Not by XDG_CONFIG_HOME, which a scheduler does not set: a routine must find it too.
    return Path.home() / ".config" / "retrogate"


class KeyRing(Struct):
    files: dict[str, str] = {}  # by fingerprint; the one used last comes last
    projects: dict[str, str] = {}  # the fingerprint that the operator last used in each folder

    @classmethod
    def read(cls) -> Self:
        try:
            return msgspec.json.decode((keys_folder() / "keys.json").read_bytes(), type=cls)
        except (OSError, ValueError, RuntimeError):
            return cls()

    def fingerprint_in(self, project: Path) -> str | None:
        return self.projects.get(project.resolve().as_uri())

    def remember(self, project: Path, fingerprint: str, file: Path | None) -> None:
        self.projects[project.resolve().as_uri()] = fingerprint
        if file:
            self.files.pop(fingerprint, None)
            self.files[fingerprint] = str(file)
        replace_file(keys_folder() / "keys.json", msgspec.json.format(msgspec.json.encode(self)))
