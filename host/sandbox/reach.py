"""What a sealed command can reach. Every back end works from this one description."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# From the home folder. An agent's folder is not closed whole, since worktrees are kept there.
_CREDENTIALS = """
    .ssh .gnupg .netrc .git-credentials .pgpass .my.cnf .password-store .vault-token .env
    .aws .azure .kube .docker/config.json .oci .s3cfg .boto .fly .terraform.d/credentials.tfrc.json
    .npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml
    .composer/auth.json .wrangler .cache/huggingface/token .local/share/keyrings Library/Keychains
    .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env
    .config/gh .config/hub .config/glab-cli .config/git/credentials .config/gcloud .config/doctl
    .config/stripe .config/op .config/rclone .config/netlify .config/.wrangler .config/sops
    .config/composer/auth.json .config/pypoetry/auth.toml .config/retrogate
"""
_SYSTEM_CREDENTIALS = "/etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private /run/secrets"
# Each takes the place of a folder in the home folder.
_MOVED_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "CARGO_HOME": ".cargo",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "DOCKER_CONFIG": ".docker",
    "GNUPGHOME": ".gnupg",
}
_NAMED_FILES = ("AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG")


class SharedFolder(NamedTuple):
    """A real folder inside the sandbox: the only way for anything to come out."""

    real: Path
    seen_at: Path  # only the overlay can show a folder in another place
    is_writable: bool = True


class Reach(NamedTuple):
    start: Path  # the folder in which the command starts
    visible: Sequence[Path]
    hidden: Sequence[Path] = ()  # what is visible below one of these stays so
    shared: Sequence[SharedFolder] = ()
    has_network: bool = False
    # The overlay takes other writes and throws them away, unless it is read-only.
    is_read_only: bool = False
    # For the overlay, a folder that mirrors `start`. Its files hide the real ones, and a device
    # 0:0 removes one.
    layer: Path | None = None

    @property
    def readable(self) -> list[Path]:
        places = (*self.visible, *(folder.real for folder in self.shared))
        return [Path(os.path.realpath(place)) for place in places]

    @property
    def writable(self) -> list[Path]:
        return [folder.real.resolve() for folder in self.shared if folder.is_writable]


class Seal(NamedTuple):
    """How a back end starts a command."""

    words: Sequence[str]  # they go before the command's own
    mounts: Sequence[Path] = ()  # the places where it keeps the command's writes in memory


class CannotSeal(Exception):
    """A back end cannot show this reach. The message is the cause."""


class BackEnd(NamedTuple):
    name: str  # as a proof's row stores it
    program: str  # it begins a complaint of its own with this name and a colon
    seal: Callable[[Reach], Seal]
    has_own_view: bool = False  # it can show other files at a path than the real ones


def credential_files() -> list[Path]:
    """The real paths of the usual files and folders with credentials, as far as they exist."""
    names = list(map(Path, _CREDENTIALS.split()))
    places = [Path.home() / name for name in names]
    places += map(Path, _SYSTEM_CREDENTIALS.split())
    for variable, usual in _MOVED_FOLDERS.items():
        if moved := os.environ.get(variable):
            inside = (name for name in names if name.is_relative_to(usual))
            places += (moved / name.relative_to(usual) for name in inside)
    for variable in _NAMED_FILES:
        places += filter(os.path.isfile, map(Path, os.environ.get(variable, "").split(os.pathsep)))
    for folder in list(places):
        with suppress(OSError):  # a key in ~/.ssh may be a link into a folder of dotfiles
            places += (
                entry for entry in folder.iterdir() if entry.is_symlink() and entry.is_file()
            )
    return sorted({place.resolve() for place in places if os.path.exists(place)})  # noqa: PTH110
