"""The week as one continuous text: what needs a person first, then each medium in turn."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from ...ledgers.seen_items import DeletedItem
from ...models.paths import SUMMARY, ItemPath
from ...reports.lines import BLANK, Line, Span, Tone, indented, line_of, spaced
from ...reports.measure_report import promise_lines
from ...reports.runs_report import activity_lines, exception_lines, run_line
from ...reports.week_reading import REASON_TITLES, Reason, WeekReading, finding_in_brief
from ...reports.week_report import ACTIVITY, PROMISES
from .detail import change_since_seen, deletion_lines, yaml_comments
from .pane_rows import PaneRow
from .session import ReviewSession


class Block(NamedTuple):
    """A run of lines that belong together. They are made only when they come into view."""

    key: object
    lines: Callable[[], Iterable[Line]]
    place: ItemPath | None = None  # of the pane row that it shows
    deleted: DeletedItem | None = None
    needs_person: bool = False

    @property
    def is_heading(self) -> bool:
        return isinstance(self.key, str)


class ReaderOutline:
    """Lives while the reader is open, so that reading an item does not make it jump elsewhere."""

    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self._reasons: dict[object, Reason] = {}
        self._deleted: list[DeletedItem] = []
        self.toggled: set[object] = set()  # the keys of blocks that were folded or opened by hand

    def blocks(self) -> list[Block]:
        session = self._session
        if (reading := session.reading) is None:
            return []
        rows = session.all_rows()
        for row in rows:
            has_changed = row.seen in ("changed", "added") and row.place in session.progress.states
            if reason := "changed" if has_changed else reading.reason_at(row.place):
                self._reasons.setdefault(row.key, reason)
        self._deleted += (new for new in session.progress.deleted if new not in self._deleted)
        return [*self._needing_a_person(reading, rows), *self._the_rest(reading, rows)]

    def _needing_a_person(self, reading: WeekReading, rows: list[PaneRow]) -> Iterator[Block]:
        groups: dict[str, list[Block]] = {title: [] for title in REASON_TITLES.values()}
        for index, finding in enumerate(reading.findings.get(None, ())):
            title = REASON_TITLES["error" if finding.is_error else "warning"]
            lines = partial(_spaced_out, [finding_in_brief(finding)])
            groups[title].append(Block(("finding", index), lines))
        for row in rows:
            if reason := self._reasons.get(row.key):
                lines = partial(self._item_lines, reading, row, is_leading=True)
                groups[REASON_TITLES[reason]].append(Block(row.key, lines, row.place))
        for index, deleted in enumerate(self._deleted):
            lines = partial(_deleted_lines, reading, deleted)
            groups[REASON_TITLES["changed"]].append(
                Block(("deleted", index), lines, deleted=deleted)
            )
        groups[REASON_TITLES["missed"]] += _promise_blocks(reading, are_missed=True)
        unproved = REASON_TITLES["unproved"]  # the longest group stays the last
        groups |= {ACTIVITY: self._run_blocks(reading), unproved: groups.pop(unproved)}
        if not any(groups.values()):
            yield _heading("Nothing needs you", "good")
        for title, blocks in groups.items():
            if blocks:
                yield _heading(f"Needs you · {title} ({len(blocks)})", "warn")
                yield from (block._replace(needs_person=True) for block in blocks)

    def _run_blocks(self, reading: WeekReading) -> list[Block]:
        news = self._session.watch.news
        passages = [[line] for line in news.troubles]
        if reading.row and reading.row.body.activity:
            passages += ([line] for line in activity_lines(reading.row.body.activity))
        else:
            passages += ([run_line(run), *exception_lines(run)] for run in news.overridden)
        numbered = enumerate(passages)
        return [Block(("run", number), partial(_spaced_out, lines)) for number, lines in numbered]

    def _the_rest(self, reading: WeekReading, rows: list[PaneRow]) -> Iterator[Block]:
        if promises := _promise_blocks(reading, are_missed=False):
            yield from (_heading(PROMISES, "strong"), *promises)
        for section, group in groupby(rows, key=lambda row: row.place.at(None)):
            items = [row for row in group if row.item or row.section == SUMMARY]
            here = [row for row in items if row.key not in self._reasons]
            if items:
                above = len(items) - len(here)
                yield _heading(
                    reading.title_of(section), "strong", f"  {above} above" if above else ""
                )
            for row in here:
                yield Block(row.key, partial(self._item_lines, reading, row, False), row.place)

    def _item_lines(self, reading: WeekReading, row: PaneRow, is_leading: bool) -> Iterator[Line]:
        place, is_open = row.place, is_leading != (row.key in self.toggled)
        text: Span = (row.text.strip(), "") if row.text else ("(empty)", "muted")
        mark = spaced(reading.data.mark_at(place))
        if is_leading:
            yield [(f"{reading.title_of(place)}  ", "muted"), (row.text.strip(), "strong"), *mark]
        elif row.item:
            yield [(f"{place.number:>2}. ", "muted"), text, *mark]
        else:
            yield [text]
        below = [*yaml_comments(row), *change_since_seen(self._session, place)]
        below += reading.notes_at(place)
        evidence = list(reading.evidence_at(place)) if is_open else []
        yield from indented([*below, *evidence], 2 if is_leading else 4)
        if is_leading or evidence:
            yield BLANK


def _promise_blocks(reading: WeekReading, are_missed: bool) -> list[Block]:
    """Older Try items have no grade in this week to stand under."""
    return [
        Block(("promise", *found.promise.key), partial(promise_lines, [found], suggests=False))
        for found in reading.data.older_judgements
        if (found.outcome == "missed") == are_missed
    ]


def _heading(title: str, tone: Tone, note: str = "") -> Block:
    return Block(title, lambda: [[(f"━━ {title}", tone), (note, "muted")]])


def _spaced_out(lines: list[Line]) -> list[Line]:
    return [*lines, BLANK]


def _deleted_lines(reading: WeekReading, deleted: DeletedItem) -> list[Line]:
    title = line_of(reading.title_of(deleted.section), "muted")
    return [title, *indented(deletion_lines(deleted), 2), BLANK]
