"""What this account remembers of the operator's keys, outside every project. It holds no secret."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..models.typed_json import decoded, encoded
from .files import replace_file


def keys_folder() -> Path:
    # Not by XDG_CONFIG_HOME, which a scheduler does not set: a routine must find it too.
    return Path.home() / ".config" / "retrogate"


@dataclass
class KeyRing:
    files: dict[str, str] = field(
        default_factory=dict[str, str]
    )  # by fingerprint; the one used last comes last
    projects: dict[str, str] = field(
        default_factory=dict[str, str]
    )  # the fingerprint that the operator last used in each folder

    @classmethod
    def read(cls) -> Self:
        try:
            return decoded((keys_folder() / "keys.json").read_bytes(), cls)
        except (OSError, ValueError, RuntimeError):
            return cls()

    def fingerprint_in(self, project: Path) -> str | None:
        return self.projects.get(project.resolve().as_uri())

    def remember(self, project: Path, fingerprint: str, file: Path | None) -> None:
        self.projects[project.resolve().as_uri()] = fingerprint
        if file:
            self.files.pop(fingerprint, None)
            self.files[fingerprint] = str(file)
        replace_file(keys_folder() / "keys.json", encoded(self, indent=2))
