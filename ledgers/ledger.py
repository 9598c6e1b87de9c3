"""An append-only file of JSON rows, one a line."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic

from ..host.files import sync_folder
from ..models.errors import RetroError
from ..models.rows import (
    FORMAT_VERSION,
    Json,
    ProofRow,
    Quota,
    RepeatedKey,
    Row,
    RowT,
    Via,
    WeekRow,
    mapping,
    row_id,
    with_unique_keys,
)
from ..models.week import Week
from .token_shapes import refuse_tokens
from .upgrades import upgraded_media, upgraded_proof
from .workspace import Workspace

_MAX_ROW_MEGABYTES = 4
_MOST_NOTICES = 100
_KNOWN_VERSIONS = [str(version) for version in range(FORMAT_VERSION + 1)]
# These quote files that the repository holds already. A test's title may well hold a sample token.
_QUOTING_KEYS = ("policy", "floors", "mediaPolicy", "evidence", "reference")
_CONFLICT_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


@dataclass
class Reading(Generic[RowT]):
    rows: list[RowT] = field(default_factory=list[RowT])
    notices: list[str] = field(default_factory=list[str])  # one for each line that was skipped
    has_newer_format: bool = False


class Ledger(Generic[RowT]):
    def __init__(self, file: str, as_row: Callable[[Json], RowT], is_chained: bool = True) -> None:
        """`as_row` raises ValueError for what is no row of this ledger.

        A ledger that is not chained names no parents, so appending to it reads nothing.
        """
        self.file, self.as_row, self.is_chained = file, as_row, is_chained
        self._last: dict[object, Reading[RowT]] = {}

    def path(self, workspace: Workspace) -> Path:
        return workspace.ledgers / self.file

    def read(self, workspace: Workspace) -> Reading[RowT]:
        """The rows. An open UI asks every second, so an unchanged file is not parsed again."""
        path = self.path(workspace)
        try:
            stat = path.stat()
        except FileNotFoundError:
            return Reading()
        state = (path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if (reading := self._last.get(state)) is None:
            self._last.clear()
            reading = self._last[state] = self._parse_file(workspace, path)
        return reading

    def _parse_file(self, workspace: Workspace, path: Path) -> Reading[RowT]:
        reading = Reading[RowT]()
        with path.open("rb") as file:  # only the byte \n ends a row: U+2028 and its like are text
            rows = (
                self.parse_line(workspace, number, line, reading)
                for number, line in enumerate(file, 1)
            )
            reading.rows.extend(filter(None, rows))
        return reading

    def parse_line(
        self, workspace: Workspace, number: int, line: bytes, reading: Reading[RowT]
    ) -> RowT | None:
        """The line's row. If it is none, the reading gets a notice."""
        try:
            return self.as_row(parse_row(line)) if line.strip() else None
        except ValueError as cause:
            reading.has_newer_format |= isinstance(cause, NewerFormat)
            if len(reading.notices) < _MOST_NOTICES:
                reading.notices.append(
                    f"{workspace.name_of(self.path(workspace))}:{number}: skipped: {cause}"
                )
            return None

    def append(
        self,
        workspace: Workspace,
        content: Json,
        via: Via,
        now: datetime,
        reading: Reading[RowT] | None = None,
    ) -> RowT:
        """Stamp a row and put it on disk. The caller holds the workspace's lock.

        `reading` spares reading the ledger again, if it was made under that same lock.
        """
        row = self.stamp(workspace, content, via, now, reading)
        self.write(workspace, [row])
        return row

    def stamp(
        self,
        workspace: Workspace,
        content: Json,
        via: Via,
        now: datetime,
        reading: Reading[RowT] | None = None,
    ) -> RowT:
        """The row as it would be written. Raises if the ledger does not take it."""
        refuse_tokens(workspace, content, _QUOTING_KEYS)
        row = {
            "v": FORMAT_VERSION,
            "recordedAt": now.isoformat(timespec="seconds"),
            "via": via,
            **content,
        }
        if self.is_chained:
            row["parents"] = self._heads(workspace, reading or self.read(workspace))
        row["id"] = row_id(row)
        if len(_line_of(row)) > _MAX_ROW_MEGABYTES * 1e6:
            raise RetroError(
                f"the row would be larger than {_MAX_ROW_MEGABYTES} MB, "
                f"which {self.file} does not take."
            )
        return self.as_row(row)

    def write(self, workspace: Workspace, rows: Sequence[RowT]) -> None:
        """Put stamped rows on disk: all of them, or none."""
        _append_line(self.path(workspace), b"\n".join(_line_of(row.data) for row in rows))

    def _heads(self, workspace: Workspace, reading: Reading[RowT]) -> list[str]:
        if reading.has_newer_format:
            name = workspace.name_of(self.path(workspace))
            raise RetroError(f"{name} has rows from a newer retro. Upgrade first.")
        named = {parent for row in reading.rows for parent in row.texts("parents")}
        return sorted({row.text("id") for row in reading.rows} - named - {""})


class NewerFormat(ValueError):
    pass


def parse_row(line: bytes, is_strict: bool = False) -> Json:
    """A strict reading is slower, and raises RepeatedKey too."""
    if line.startswith(_CONFLICT_MARKERS):
        raise ValueError("a merge conflict marker. Both sides' rows are read; delete this line")
    try:
        data = mapping(json.loads(line, object_pairs_hook=with_unique_keys if is_strict else None))
    except RepeatedKey:
        raise
    except (ValueError, RecursionError):
        data = {}
    if not data:
        raise ValueError("not a JSON object")
    version = data.get("v")
    if version is not None and str(version) not in _KNOWN_VERSIONS:
        raise NewerFormat(f"format {str(version)[:20]} needs a newer retro")
    return data


def _line_of(row: Json) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode()


def _append_line(path: Path, line: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        # A torn last line would swallow this row.
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        rest = (b"\n" if torn else b"") + line + b"\n"
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
            sync_folder(path.parent)
        except OSError as error:
            with suppress(OSError):
                file.truncate(size)  # a row that was not acknowledged must not be read later
            raise RetroError(f"{path}: {error.strerror}. Nothing was recorded.") from error


def _week_in(data: Json) -> Week:
    week = Row(data).text("week")
    if not week:
        raise ValueError("the row names no week")
    return Week.parse(week)


def _quota(data: Json) -> Quota:
    row, target = Row(data), data.get("target")
    target = target if isinstance(target, int) else None
    return Quota(data, _week_in(data), row.text("name"), target, row.text("medium"))


WEEKS = Ledger("weeks.jsonl", lambda data: WeekRow(data, _week_in(data), upgraded_media(data)))
QUOTAS = Ledger("quotas.jsonl", _quota)
DECISIONS = Ledger("decisions.jsonl", Row)
PROOFS = Ledger("proofs.jsonl", lambda data: ProofRow(data, upgraded_proof(data)))
LEVERAGE = Ledger("leverage.jsonl", Row)
RUNS = Ledger("runs.jsonl", Row, is_chained=False)
LEDGERS: tuple[Ledger[Any], ...] = (WEEKS, QUOTAS, DECISIONS, PROOFS, LEVERAGE, RUNS)
