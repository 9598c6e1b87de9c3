"""Where things are in a project's `.retro` folder."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ..host.lock import locked
from ..models.errors import RetroError
from ..models.week import Week

FOLDER = ".retro"
LOCK_SECONDS = 30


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
