"""The enrolled key, held against what this account remembers of the operator's keys."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from ..host.files import read_if_present, replace_file
from ..models.base import decoded, encoded
from .signatures import Signatures
from .workspace import Workspace

SAMPLE_PASSPHRASE = "sample shop"


def keys_folder() -> Path:
    # Not by XDG_CONFIG_HOME, which a scheduler does not set: a routine must find it too.
    return Path.home() / ".config" / "retrogate"


@dataclass
class KeyRing:
    """What this account remembers of the keys, outside every project. It holds no secret."""

    # By fingerprint; the one used last comes last.
    files: dict[str, str] = field(default_factory=dict[str, str])
    # The fingerprint that the operator last used in each folder.
    projects: dict[str, str] = field(default_factory=dict[str, str])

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


class KeyStanding(NamedTuple):
    file: Path | None = None  # of the private key, if this account knows it
    is_known: bool = False  # the operator has used or named it on this account
    is_sample: bool = False
    displaced: str = ""  # the fingerprint of the operator's key, if it was ousted without its word


def sample_key_file(workspace: Workspace) -> Path:
    return workspace.local / "sample-key"


def key_standing(workspace: Workspace, signatures: Signatures) -> KeyStanding:
    if signatures.is_unchecked:
        return KeyStanding()
    ring, key = KeyRing.read(), signatures.key
    used_here = ring.fingerprint_in(workspace.root) or ""
    is_followed = bool(used_here) and signatures.follows_from(used_here)
    displaced = "" if is_followed else used_here
    if key is None:
        return KeyStanding(displaced=displaced)
    if file := ring.files.get(key.fingerprint):
        return KeyStanding(Path(file), is_known=True, displaced=displaced)
    sample = sample_key_file(workspace)
    if str(key).encode() in (read_if_present(sample.with_suffix(".pub")) or b""):
        return KeyStanding(sample, is_sample=True, displaced=displaced)
    return KeyStanding(is_known=key.fingerprint in ring.projects.values(), displaced=displaced)


def displacement(signatures: Signatures, standing: KeyStanding) -> tuple[str, str]:
    """What has become of the operator's key, and what to do about it."""
    yours = f"you signed here with {standing.displaced}"
    if signatures.key is None:
        return (
            f"{yours}, and now no key is enrolled",
            "Restore decisions.jsonl from git, or enrol again with `retro operator key FILE`.",
        )
    return (
        f"{yours}, and {signatures.key.fingerprint} has taken its place without its signature",
        "If you did that, say so with `retro operator key FILE`. If not, take it back: "
        "`retro operator key --lost REASON YOUR_KEY`.",
    )
