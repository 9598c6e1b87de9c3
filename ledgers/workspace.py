"""A project's `.retro` folder: where things are, what git keeps, and what is only local."""

import json
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..host.files import create_file, locked, read_if_present, replace_file
from ..host.git import Git, GitError, prefix_of
from ..models.errors import RetroError
from ..models.json_values import sequence
from ..models.week import Week

T = TypeVar("T")

FOLDER = ".retro"
LOCK_SECONDS = 30

UNIGNORE = f"Delete that rule, or add `!{FOLDER}/` to the project's .gitignore."

_COMMITTED = """\
# These are committed, whatever is ignored elsewhere.
!/.git*
!/*.yaml
!/*.yml
!/ledgers/
!/ledgers/*.jsonl
"""
_DRAFTS = """\
!/drafts/
!/drafts/*.yaml
"""
_IGNORED = """\
# Locks, caches, routine output, unsaved edits and drafts already recorded; generated schemas.
/local/
/schemas/
*.tmp
"""


class NoWorkspace(RetroError):
    pass


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def here(cls) -> "Workspace":
        return cls.around(Path.cwd())

    @classmethod
    def around(cls, start: Path) -> "Workspace":
        for folder in (start, *start.parents):
            if (folder / FOLDER).is_dir():
                return cls(folder)
        raise NoWorkspace(
            f"no {FOLDER} folder in {start} or above it. "
            "Run `retro init` in your project, or `retro demo` to look around."
        )

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def policy(self) -> Path:
        usual, other = self.folder / "policy.yaml", self.folder / "policy.yml"
        if not other.exists():
            return usual
        if usual.exists():
            raise RetroError(f"there are two policies, {usual.name} and {other.name}. Keep one.")
        return other

    @property
    def drafts(self) -> Path:
        return self.folder / "drafts"

    @property
    def ledgers(self) -> Path:
        return self.folder / "ledgers"

    @property
    def local(self) -> Path:
        """What belongs to this checkout alone, and git ignores."""
        return self.folder / "local"

    def draft(self, week: Week) -> Path:
        return self.drafts / f"{week}.yaml"

    def drafted_weeks(self) -> list[Week]:
        weeks = (self.week_of(path) for path in self.drafts.glob("*.yaml"))
        return sorted(week for week in weeks if week)

    def week_of(self, path: Path) -> Week | None:
        """The week whose own draft this path is."""
        week = Week.read(path.stem)
        return week if week and path.resolve() == self.draft(week).resolve() else None

    def name_of(self, path: Path) -> str:
        """A path as messages give it: from the project's root, if it lies inside."""
        path = path.absolute()
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer of the ledgers."""
        busy = RetroError(
            f"another retro has held the ledgers' lock for {LOCK_SECONDS} seconds. Try again."
        )
        return locked(self.local / "ledgers.lock", LOCK_SECONDS, busy)


# Keeping the workspace's files in git, whatever the project or the account ignores.


def write_ignore_rules(workspace: Workspace) -> bool:
    """Write the workspace's `.gitignore`, or add what it lacks. Says whether it was created.

    The file that is nearest to a path outranks the project's, `info/exclude` and the account's.

    Lines that a user adds below ours win, so `/drafts/` keeps drafts out of git. A rule that
    ignores `.retro/` itself cannot be undone from inside.
    """
    path = workspace.folder / ".gitignore"
    rules = read_if_present(path)
    if rules is None:
        return create_file(path, _COMMITTED + _DRAFTS + _IGNORED)
    if b"!/ledgers/" not in rules:
        # First, so that a person's own lines still win. They may have kept drafts out on purpose.
        replace_file(path, _COMMITTED.encode() + rules)
    return False


def ignored_by_git(workspace: Workspace, names: Iterable[str]) -> dict[str, str]:
    """Each of these paths that `git add` would leave out, with the rule that says so."""
    asked = b"".join(os.fsencode(name) + b"\0" for name in (".", *names))
    try:
        git = Git(workspace.root)
        answer = git.run("check-ignore", "--verbose", "-z", "--stdin", also_fine=1, stdin=asked)
    except GitError:  # outside git, nothing is ignored
        return {}
    fields = os.fsdecode(answer).split("\0")
    ignored: dict[str, str] = {}
    for start in range(0, len(fields) - 1, 4):
        source, line, pattern, name = fields[start : start + 4]
        if not pattern.startswith("!"):
            ignored[name] = f"`{pattern}` at {source}:{line}"
    if ignored.pop(".", None) and prefix_of(workspace.root):
        return {}  # the whole project is no part of the repository around it
    return ignored


def require_committable(workspace: Workspace, files: Iterable[Path] = ()) -> None:
    """Raise if git ignores the workspace's folder, or one of these files."""
    names = list(map(workspace.name_of, files)) or [f"{FOLDER}/"]
    for name, rule in ignored_by_git(workspace, names).items():
        raise RetroError(
            f"git ignores {name} by the rule {rule}, so it would never be committed. {UNIGNORE}"
        )


# Small things that one checkout remembers. None of them changes a verdict.


def read_local(path: Path, type_: type[T]) -> T | None:
    """A value that was stored with `encoded`. None if the file is missing or damaged."""
    from ..models.base import decoded  # help does without pydantic

    try:
        return decoded(path.read_bytes(), type_)
    except (OSError, ValueError):
        return None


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
