"""Finding edited, removed and torn rows. A ledger is streamed, not held in memory."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..host.file_history import FileVersion, committed_versions, lines_of
from ..host.git import Git
from ..models.json_values import RepeatedKey
from .ledger import Ledger, NewerFormat, parse_row
from .rows import Row, row_id
from .workspace import Workspace

# Each committed version should be the start of today's file. Its length shows that at no cost;
# hashing every version as well would take time that grows with the square of the ledger.
_HASHED_VERSIONS, _HASHED_BYTES = 3, 100_000_000


class Damage(NamedTuple):
    kind: str
    file: str
    line: int
    message: str
    fix: str
    subject: str = ""  # what identifies it, wherever its line moves to
    lost_row: bytes = b""  # the line that git still has of a removed row

    @property
    def key(self) -> str:
        return f"{Path(self.file).name}:{self.kind}:{self.subject}"

    def to_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("kind", "file", "line", "message", "fix")}


@dataclass
class Inspection:
    """One pass over one ledger's file."""

    ledger: Ledger[Any]
    path: Path
    name: str
    lines: int = 0
    # Each row's line; 0 for a row that stores no id.
    ids: dict[str, int] = field(default_factory=dict[str, int])
    line_ends: set[int] = field(default_factory=lambda: {0})
    damage: list[Damage] = field(default_factory=list[Damage])
    unhashed_versions: int = 0
    _named_on_line: dict[str, int] = field(default_factory=dict[str, int])  # ids that rows name

    @classmethod
    def of(cls, workspace: Workspace, ledger: Ledger[Any]) -> "Inspection":
        path = ledger.path(workspace)
        inspection = cls(ledger, path, workspace.name_of(path))
        if path.exists():
            with path.open("rb") as file:
                offset = 0
                for inspection.lines, line in enumerate(file, 1):
                    inspection.line_ends.add(offset := offset + len(line))
                    if line.strip():
                        inspection._inspect(line)
        return inspection

    def damage_of(self, row: Row, kind: str, message: str, fix: str) -> Damage:
        return Damage(kind, self.name, self.ids.get(row.id) or 1, message, fix, row.id)

    def _inspect(self, line: bytes) -> None:
        def note(kind: str, message: str, fix: str, subject: str = "") -> None:
            subject = subject or hashlib.sha256(line.strip()).hexdigest()[:16]
            self.damage.append(Damage(kind, self.name, self.lines, message, fix, subject))

        restore = "Restore the line from git. To change a week, supersede it."
        try:
            try:
                data = parse_row(line, is_strict=True)
            except RepeatedKey as cause:
                note("edited", f"{cause}, so a value is hidden", restore)
                data = parse_row(line)
            row: Row = self.ledger.row_in(line)
        except NewerFormat as cause:
            note("newer", f"the row cannot be verified: {cause}", "Upgrade retro.")
            return
        except ValueError as cause:
            fix = "If it is a row that git has whole, restore it. Otherwise delete the line."
            note("torn", f"the line is no row: {cause}", fix)
            return
        if row.stored_id and row.id != (actual := row_id(data)):
            note("edited", f"row {row.short_id} no longer matches its id", restore, actual)
        elif not row.stored_id and any(self.ids.values()):  # rows from before ids may come first
            note("edited", "the row has no id, so retro did not write it", restore, row.id)
        self.ids.setdefault(row.id, self.lines if row.stored_id else 0)
        for named in row.earlier_ids():
            self._named_on_line.setdefault(named, self.lines)

    def removed(self, git: Git | None, latest_only: bool) -> Iterator[Damage]:
        """Rows that a later row names, or that git has, and the file lacks."""
        gone: dict[str, Damage] = {}
        versions = self._differing_versions(git, latest_only) if git else ()
        for version, lines in versions:
            for number, missing, line in _rows_in(lines):
                if missing not in self.ids and missing not in gone:
                    place = f"line {number} in commit {version.commit}"
                    message = f"row {missing[:8]}, which was {place}, is gone"
                    fix = "Put it back: retro verify --restore"
                    gone[missing] = Damage(
                        "removed", self.name, number, message, fix, missing, line
                    )
        for missing, line in self._named_on_line.items():
            if missing not in self.ids and missing not in gone:
                message = f"row {missing[:8]}, which this row follows, is gone"
                fix = "Put it back from a copy of the ledger."
                gone[missing] = Damage("removed", self.name, line, message, fix, missing)
        yield from gone.values()

    def _differing_versions(
        self, git: Git, latest_only: bool
    ) -> Iterator[tuple[FileVersion, Iterator[bytes]]]:
        """The committed versions that are not simply the start of the file.

        The latest three versions, and more up to 100 MB, are compared by hash. Older ones are
        compared by where their lines end.
        """
        hashed = 0
        for count, version in enumerate(committed_versions(git, self.name, latest_only)):
            is_hashed = count < _HASHED_VERSIONS or hashed < _HASHED_BYTES
            if version.size not in self.line_ends or (is_hashed and not self._starts_with(version)):
                yield version, lines_of(git, version)
            elif not is_hashed:
                self.unhashed_versions += 1
            hashed += version.size

    def _starts_with(self, version: FileVersion) -> bool:
        blob = hashlib.new(
            "sha1" if len(version.blob) == 40 else "sha256",
            b"blob %d\0" % version.size,
            usedforsecurity=False,
        )
        if version.size:
            with self.path.open("rb") as file:
                while chunk := file.read(min(1 << 20, version.size - file.tell())):
                    blob.update(chunk)
        return blob.hexdigest() == version.blob


def _rows_in(lines: Iterator[bytes]) -> Iterator[tuple[int, str, bytes]]:
    for number, line in enumerate(lines, 1):
        try:
            stored_id = parse_row(line).get("id")
        except ValueError:
            continue  # a line that was damaged then may have been deleted since, and rightly
        if stored_id and isinstance(stored_id, str):
            yield number, stored_id, line.strip()
