"""What the audit needs from all recorded weeks, without reading every row in full.

It is a cache. Each entry covers a batch of rows and is named by their content, so recording a
week or editing a row rebuilds one batch.
"""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from ..ledgers.weeks import WeekRow
from ..ledgers.workspace import Workspace
from ..models.draft import Kind, Try, mechanism_key_of
from ..models.evidence import Evidence
from ..models.text import comparable, one_line
from .code.outline import digest

_ROWS_IN_A_BATCH = 32
_NO_EVIDENCE = Evidence()


class RecordedClaim(Struct, frozen=True, array_like=True, cache_hash=True):
    """What a recorded Try cites, with the digests that its row stored. Many Try items share one."""

    kind: Kind | None
    reference: str  # as the writer gave it
    paths: tuple[str, ...]
    mechanism: str  # the case or job that the Try was given
    hashes: tuple[tuple[str, str], ...]  # names and digests, here and below
    line_hashes: tuple[tuple[str, str], ...]
    marks: tuple[str, ...]

    @classmethod
    def of(cls, item: Try) -> "RecordedClaim":
        cited, evidence = item.mechanization, item.evidence or _NO_EVIDENCE
        return cls(
            cited.kind,
            cited.reference,
            tuple(item.mechanized.paths),
            evidence.mechanism,
            tuple(evidence.hashes.items()),
            tuple(evidence.line_hashes.items()),
            tuple(evidence.marks),
        )

    @property
    def name(self) -> str:
        """The case that the Try was given, or else what it cites."""
        return self.mechanism or self.reference or ", ".join(self.paths)

    @property
    def mechanism_key(self) -> tuple[object, ...]:
        return mechanism_key_of(self.kind, self.reference, self.paths)


class WeekSummary(Struct, array_like=True):
    """Texts are in their `comparable` form."""

    try_texts: list[str] = []
    claim_numbers: list[int] = []  # for each Try, the place of its claim in the batch
    dropped_texts: list[str] = []  # of earlier Try items that the week graded as dropped
    replacements: list[tuple[str, str]] = []  # each entry of `replaces`, and what replaced it


class _Batch(Struct, array_like=True):
    claims: list[RecordedClaim]
    weeks: list[WeekSummary]


class IndexedWeek(Struct, frozen=True):
    row: WeekRow
    summary: WeekSummary
    claims: list[RecordedClaim]  # one for each Try, in the row's order


def index_weeks(workspace: Workspace, rows: Sequence[WeekRow]) -> Iterator[IndexedWeek]:
    cache = workspace.cache("tries", Path(__file__))
    for start in range(0, len(rows), _ROWS_IN_A_BATCH):
        batch_rows = rows[start : start + _ROWS_IN_A_BATCH]
        name = digest(*map(_content_name, batch_rows))
        if (batch := cache.load(name, _Batch)) is None:
            batch = _summarize(batch_rows)
            cache.store(name, batch)
        for row, summary in zip(batch_rows, batch.weeks, strict=True):
            claims = [batch.claims[number] for number in summary.claim_numbers]
            yield IndexedWeek(row, summary, claims)


def _content_name(row: WeekRow) -> str:
    """The id alone would not do: a row that was edited by hand keeps it."""
    return f"{row.id} {zlib.crc32(row.line.read()) if row.line else 0}"


def _summarize(rows: Sequence[WeekRow]) -> _Batch:
    numbers: dict[RecordedClaim, int] = {}
    weeks: list[WeekSummary] = []
    for row in rows:
        weeks.append(summary := WeekSummary())
        for medium in row.body.media.values():
            for grade in medium.prior_try_review:
                if grade.verdict == "dropped":
                    summary.dropped_texts.append(comparable(grade.text))
            for item in medium.try_next:
                summary.try_texts.append(comparable(item.text))
                claim = RecordedClaim.of(item)
                summary.claim_numbers.append(numbers.setdefault(claim, len(numbers)))
                for name in item.mechanized.replaces:
                    successor = item.mechanization.reference or one_line(item.text)
                    summary.replacements.append((name, successor))
    return _Batch(list(numbers), weeks)
