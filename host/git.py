"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from ..models.errors import RetroError

# Inside a hook, git sets these for its own repository, and they would redirect our commands.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(RetroError):
    pass


class Git:
    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        inherited = {key: value for key, value in os.environ.items() if key not in _REDIRECTS}
        self._environment = inherited | {"LC_ALL": "C", **(variables or {})}

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self._folder,
                env=self._environment,
                input=stdin,
                capture_output=True,
                check=False,
            )
        except FileNotFoundError:
            raise GitError("git is not installed") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"git: {cause.removeprefix('fatal: ')}")
        return done.stdout
