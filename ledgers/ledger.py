"""A ledger: an append-only file of JSON rows, one a line."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from ..documents.typed_reader import read_stored
from ..host.files import file_state, sync_folder
from ..models.base import Model
from ..models.errors import RetroError
from ..models.json_values import Json, RepeatedKey, mapping, with_unique_keys
from .decisions import DECISION_TYPES, DecisionRow
from .leverage_board import LeverageRow
from .rows import ProofRow, QuotaRow, RowT, row_id, signed_part
from .run_log import RUN_TYPES, RunRow
from .secrets import refuse_tokens
from .weeks import FORMAT_VERSION, WeekRow
from .workspace import Workspace

_MAX_ROW_MEGABYTES = 4
_MOST_NOTICES = 100
_KNOWN_VERSIONS = [str(version) for version in range(FORMAT_VERSION + 1)]
# These quote files that the repository holds already. A test's title may well hold a sample token.
_QUOTING_KEYS = (
    *("policy", "protocol", "changes", "floors", "mediaPolicy"),
    *("evidence", "reference", "definition", "mechanisms", "sealed"),
)
_BASE64_KEYS = ("publicKey", "handover")  # public, and of any shape by chance
_CONFLICT_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


class NewerFormat(ValueError):
    pass


@dataclass
class LedgerContents(Generic[RowT]):
    rows: list[RowT] = field(default_factory=list[RowT])
    notices: list[str] = field(default_factory=list[str])  # one for each line that was skipped
    has_newer_format: bool = False


class Ledger(Generic[RowT]):
    def __init__(
        self,
        file: str,
        row_type: type[RowT],
        subtypes: Sequence[type[RowT]] = (),
        is_chained: bool = True,
    ) -> None:
        """A ledger that is not chained names no parents, so appending to it reads nothing."""
        self.file, self._row_type, self._is_chained = file, row_type, is_chained
        self._subtypes = {subtype.tag: subtype for subtype in subtypes}
        self._last_read: dict[object, LedgerContents[RowT]] = {}

    def path(self, workspace: Workspace) -> Path:
        return workspace.ledgers / self.file

    def read(self, workspace: Workspace) -> LedgerContents[RowT]:
        """The rows. An open UI asks every second, so an unchanged file is not parsed again."""
        path = self.path(workspace)
        if (state := file_state(path)) is None:
            return LedgerContents()
        if (contents := self._last_read.get((path, state))) is None:
            contents = self._parse_file(workspace, path)
            self._last_read = {(path, state): contents}
        return contents

    def _parse_file(self, workspace: Workspace, path: Path) -> LedgerContents[RowT]:
        contents = LedgerContents[RowT]()
        # Each of a week's proofs is appended alone, and must not cost a parse of all the others.
        known = {row.line: row for last in self._last_read.values() for row in last.rows}
        # Only the byte \n ends a row: U+2028 and its like are text.
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    contents.rows.append(known.pop(line, None) or self.row_in(line))
                except ValueError as cause:
                    contents.has_newer_format |= isinstance(cause, NewerFormat)
                    if line.strip() and len(contents.notices) < _MOST_NOTICES:
                        place = f"{workspace.name_of(path)}:{number}"
                        contents.notices.append(f"{place}: skipped: {cause}")
        return contents

    def row_in(self, line: bytes) -> RowT:
        """Raises ValueError, with the cause, if the line is no row of this ledger."""
        data = parse_row(line)
        row_type = self._subtypes.get(str(data.get(self._row_type.tag_key)), self._row_type)
        return read_stored(row_type, data | {"line": line}).upgraded()

    def stamp(
        self,
        workspace: Workspace,
        row: RowT,
        body: Model | None = None,
        after: Sequence[RowT] = (),
        sign: Callable[[bytes], str] | None = None,
    ) -> RowT:
        """The row with its version, parents and id. Raises if the ledger does not take it.

        The caller holds the workspace's lock. `after` are stamped rows that are not written yet.
        """
        content = row.content() | (body.to_json() if body else {})
        refuse_tokens(content, (*_QUOTING_KEYS, *_BASE64_KEYS))
        data: Json = {"v": FORMAT_VERSION, "recordedAt": row.timestamp, "via": row.via}
        if row.by:
            data["by"] = row.by
        data |= content
        if self._is_chained:
            data["parents"] = self._heads(workspace, after)
        if row.enrolment:
            data["enrolment"] = row.enrolment
        if sign:
            data["signature"] = sign(signed_part(data))
        data["id"] = row_id(data)
        line = json.dumps(data, ensure_ascii=False).encode()
        if len(line) > _MAX_ROW_MEGABYTES * 1e6:
            raise RetroError(
                f"the row would be larger than {_MAX_ROW_MEGABYTES} MB, "
                f"which {self.file} does not take."
            )
        return self.row_in(line)

    def write(self, workspace: Workspace, rows: Sequence[RowT]) -> None:
        """Put stamped rows on disk: all of them, or none.

        A line that a power cut tore is never read as a row, and the next write starts on a new
        line.
        """
        _append_line(self.path(workspace), b"\n".join(row.line for row in rows))

    def _heads(self, workspace: Workspace, unwritten: Sequence[RowT]) -> list[str]:
        contents = self.read(workspace)
        if contents.has_newer_format:
            name = workspace.name_of(self.path(workspace))
            raise RetroError(f"{name} has rows from a newer retro. Upgrade first.")
        rows = (*contents.rows, *unwritten)
        named = {parent for row in rows for parent in row.parents}
        return sorted({row.stored_id for row in rows} - named - {""})


def parse_row(line: bytes, is_strict: bool = False) -> Json:
    """The line as JSON of a known format. A strict reading raises RepeatedKey too."""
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


WEEKS = Ledger("weeks.jsonl", WeekRow)
QUOTAS = Ledger("quotas.jsonl", QuotaRow)
DECISIONS = Ledger("decisions.jsonl", DecisionRow, DECISION_TYPES)
PROOFS = Ledger("proofs.jsonl", ProofRow)
LEVERAGE = Ledger("leverage.jsonl", LeverageRow)
RUNS = Ledger("runs.jsonl", RunRow, RUN_TYPES, is_chained=False)
LEDGERS: tuple[Ledger[Any], ...] = (WEEKS, QUOTAS, DECISIONS, PROOFS, LEVERAGE, RUNS)
