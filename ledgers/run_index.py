"""An index of the runs ledger, so that a week's review does not read every run there ever was.

It is a cache. Rows that were appended since it was stored are added to it, and any other change to
the ledger makes it anew.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from ..host.files import file_state
from .ledger import RUNS
from .run_log import Override, Preflight, RunEnd, RunRow, RunStart
from .workspace import Workspace

_DAY_SECONDS = 86_400


class RuleSpan(Struct):
    """Consecutive runs under one and the same set of rules."""

    rules: dict[str, str]
    first_run: str  # its short id
    first_seconds: float
    last_seconds: float
    last_when: str


class RunIndex(Struct):
    file_state: list[int] = []
    size: int = 0  # of the indexed part of the ledger, whose lines and checksum follow
    lines: int = 0
    checksum: int = 0
    days: dict[int, list[int]] = {}  # for each UTC day, the byte range with its runs' rows
    unended: dict[str, tuple[int, int]] = {}  # by id: the day of the start, and its offset
    without_start: list[str] = []  # the ids that ends name, and that no start has
    matches: dict[str, int] = {}  # by rule id, here and below
    overrides: dict[str, int] = {}
    rule_spans: list[RuleSpan] = []
    notices: list[str] = []


class _NotAnExtension(Exception):
    """The new rows do not simply follow the indexed ones, as after a merge."""


def run_index(workspace: Workspace) -> RunIndex:
    path, cache = RUNS.path(workspace), workspace.cache("runs", Path(__file__))
    if (state := file_state(path)) is None:
        return RunIndex()
    index = cache.load("index", RunIndex) or RunIndex()
    if index.file_state != list(state):
        try:
            index = _Indexer(workspace, index).extended()
        except _NotAnExtension:
            index = _Indexer(workspace, RunIndex()).extended()
        index.file_state = list(state)
        cache.store("index", index)
    return index


def rows_around(
    workspace: Workspace, index: RunIndex, start: datetime, end: datetime
) -> list[RunRow]:
    """At least the rows of every run that began between two moments."""
    days = range(_day_of(start.timestamp()), _day_of(end.timestamp()) + 1)
    ranges = [index.days[day] for day in days if day in index.days]
    if not ranges:
        return []
    first, last = min(first for first, _ in ranges), max(last for _, last in ranges)
    with RUNS.path(workspace).open("rb") as file:
        file.seek(first)
        return _rows_in(file.read(last - first).split(b"\n"))


def unended_starts(workspace: Workspace, index: RunIndex) -> list[RunRow]:
    lines: list[bytes] = []
    if index.unended:
        with RUNS.path(workspace).open("rb") as file:
            for _, offset in index.unended.values():
                file.seek(offset)
                lines.append(file.readline())
    return _rows_in(lines)


def _rows_in(lines: Iterable[bytes]) -> list[RunRow]:
    rows: list[RunRow] = []
    for line in lines:
        with suppress(ValueError):  # the index holds the notice
            rows.append(RUNS.row_in(line))
    return rows


def _day_of(seconds: float) -> int:
    return int(seconds // _DAY_SECONDS)


class _Indexer:
    def __init__(self, workspace: Workspace, index: RunIndex) -> None:
        self._workspace, self._index = workspace, index
        self._is_fresh = index.size == 0
        self._start_days = {run_id: day for run_id, (day, _) in index.unended.items()}
        self._ends: list[tuple[str, int, int]] = []  # the run's id, and the row's byte range
        self._spans: list[RuleSpan] = []  # one for each new run
        self._rule_sets: dict[object, dict[str, str]] = {}  # shared, to save memory

    def extended(self) -> RunIndex:
        index = self._index
        with RUNS.path(self._workspace).open("rb") as file:
            checksum, last = 0, b"\n"
            while chunk := file.read(min(1 << 20, index.size - file.tell())):
                checksum, last = zlib.crc32(chunk, checksum), chunk[-1:]
            if (file.tell(), checksum, last) != (index.size, index.checksum, b"\n"):
                raise _NotAnExtension
            for line in file:
                self._add_line(line)
        self._add_ends()
        self._add_spans()
        return index

    def _add_line(self, line: bytes) -> None:
        index = self._index
        first = index.size
        index.size += len(line)
        index.lines += 1
        index.checksum = zlib.crc32(line, index.checksum)
        try:
            row = RUNS.row_in(line) if line.strip() else None
        except ValueError as cause:
            RUNS.note_skipped(self._workspace, index.lines, cause, index.notices)
            return
        if isinstance(row, RunEnd):
            self._ends.append((row.run, first, index.size))
        elif isinstance(row, RunStart) and row.id not in self._start_days:
            self._add_start(row, first)

    def _add_start(self, start: RunStart, offset: int) -> None:
        index, seconds = self._index, start.seconds
        if start.id in index.without_start:
            raise _NotAnExtension
        day = self._start_days[start.id] = _day_of(seconds)
        self._widen(day, offset, index.size)
        if type(start) is RunStart or (start.origin == "hook" and isinstance(start, Preflight)):
            index.unended[start.id] = day, offset
        for rule_id in start.matched:
            index.matches[rule_id] = index.matches.get(rule_id, 0) + 1
        for rule_id in (start.override or Override()).rules:
            index.overrides[rule_id] = index.overrides.get(rule_id, 0) + 1
        rules = self._rule_sets.setdefault(tuple(start.rules.items()), start.rules)
        self._spans.append(RuleSpan(rules, start.short_id, seconds, seconds, start.when))

    def _add_ends(self) -> None:
        for run_id, first, last in self._ends:
            if run_id in self._start_days:
                self._widen(self._start_days[run_id], first, last)
                self._index.unended.pop(run_id, None)
            elif not self._is_fresh:
                raise _NotAnExtension
            else:
                self._index.without_start.append(run_id)

    def _add_spans(self) -> None:
        spans = self._index.rule_spans
        new = sorted(self._spans, key=lambda span: span.first_seconds)
        if new and spans and new[0].first_seconds <= spans[-1].last_seconds:
            raise _NotAnExtension
        for span in new:
            if spans and spans[-1].rules == span.rules:
                spans[-1].last_seconds, spans[-1].last_when = span.last_seconds, span.last_when
            else:
                spans.append(span)

    def _widen(self, day: int, first: int, last: int) -> None:
        known = self._index.days.setdefault(day, [first, last])
        known[:] = min(known[0], first), max(known[1], last)
