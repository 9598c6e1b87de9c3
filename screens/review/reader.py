"""The full-screen reader. It wraps only the blocks in view, so a long week opens as quickly."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

from rich.segment import Segment
from textual import events, getters
from textual.app import App
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ...measures.report import promise_lines
from ...models.lines import BLANK, Line, Span, Tone, indented, line_of, spaced
from ...models.paths import SUMMARY, ItemPath
from ...protocol.report import activity_lines, exception_lines, run_line
from ...reports.week_reading import REASON_TITLES, Reason, WeekReading, finding_in_brief
from ...reports.week_report import ACTIVITY, PROMISES
from ...week.seen_items import DeletedItem
from ..styling import plain, wrapped
from .detail import change_since_seen, deletion_lines, yaml_comments
from .pane_rows import PaneRow
from .session import ReviewSession

_GUTTER = 3
_WHEEL_LINES = 3


# The week as one continuous text: what needs a person first, then each medium in turn.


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


class _Spot(NamedTuple):
    block: int
    line: int


class Reader(Widget):
    app = getters.app[App[object]](App)

    class Moved(Message):
        pass

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(id="reader")
        self._session = session
        self._outline = ReaderOutline(session)
        self._blocks: list[Block] = []
        self._top, self._cursor = _Spot(0, 0), 0
        self._wrapped: dict[int, list[Content]] = {}
        self._shown_lines: dict[object, set[int]] = {}  # of each block, since it last changed
        self._made_from: tuple[object, ...] = ()
        self._painted: list[_Spot] = []

    @property
    def _room(self) -> tuple[int, int]:
        """Its width and height. Before its first layout, those that it is about to get."""
        width, height = self.size if self.size.height else self.app.size - (0, 2)
        return width - _GUTTER - 1, max(height, 1)

    @property
    def current(self) -> Block | None:
        return self._blocks[self._cursor] if self._blocks else None

    @property
    def is_past_what_needs_a_person(self) -> bool:
        return not any(block.needs_person for block in self._blocks[self._top.block :])

    def open(self, key: object | None) -> None:
        """Start at the block with this key, or else at the top."""
        self._outline, self._shown_lines, self._made_from = ReaderOutline(self._session), {}, ()
        self._blocks, self._top, self._cursor = [], _Spot(0, 0), 0
        self.show()
        keys = [block.key for block in self._blocks]
        start = keys.index(key) if key in keys else 0
        has_heading = start > 0 and self._blocks[start - 1].is_heading
        self._top = _Spot(start - has_heading, 0)
        self._put_cursor_on_page()

    def show(self) -> None:
        """Follow the session, and keep the same block at the top."""
        session = self._session
        made_from = (
            session.reading,
            session.watch.news,
            self._room[0],
            frozenset(self._outline.toggled),
        )
        if made_from != self._made_from:
            self._made_from, old = made_from, self._blocks
            self._blocks, self._wrapped = self._outline.blocks(), {}
            if old and self._blocks:
                top = self._index_now(old, self._top.block)
                self._top = _Spot(top, min(self._top.line, len(self._lines(top)) - 1))
                self._cursor = self._index_now(old, self._cursor)
        self.refresh()

    def _index_now(self, old: list[Block], index: int) -> int:
        keys = [block.key for block in self._blocks]
        return keys.index(old[index].key) if old[index].key in keys else min(index, len(keys) - 1)

    def _lines(self, index: int) -> list[Content]:
        if index not in self._wrapped:
            lines = self._blocks[index].lines()
            self._wrapped[index] = wrapped(lines, self._room[0]) or [Content()]
        return self._wrapped[index]

    def _spots_from(self, start: _Spot) -> Iterator[_Spot]:
        for index in range(start.block, len(self._blocks)):
            first = start.line if index == start.block else 0
            yield from (_Spot(index, line) for line in range(first, len(self._lines(index))))

    def _spots_before(self, end: _Spot) -> Iterator[_Spot]:
        for index in range(end.block, -1, -1):
            count = end.line if index == end.block else len(self._lines(index))
            yield from (_Spot(index, line) for line in reversed(range(count)))

    def _page(self) -> list[_Spot]:
        return list(islice(self._spots_from(self._top), self._room[1]))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._painted = self._page()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """Line by line, which paints a page in a third of the time that one `Content` takes."""
        if y >= len(self._painted):
            return Strip.blank(self.size.width, self.rich_style)
        index, line = self._painted[y]
        states, place = self._session.progress.states, self._blocks[index].place
        is_unseen = line == 0 and place in states and not states[place].is_seen
        bar, dot = "▌" if index == self._cursor else " ", "•" if is_unseen else " "
        text = plain(f"{bar}{dot} ", "accent") + self._lines(index)[line]
        parts = text.render(self.visual_style, end="", parse_style=self._get_style)
        strip = Strip(Segment(part, style.rich_style) for part, style in parts)
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def on_resize(self) -> None:
        if self._blocks:
            self.show()

    def page_on(self) -> bool:
        """Mark what was shown as seen, and turn the page. False if this was the last."""
        self._mark_shown()
        height = self._room[1]
        spots = list(islice(self._spots_from(self._top), height + 1))
        if len(spots) <= height:
            return False
        self._top = self._start_of_next_page(spots)
        self._put_cursor_on_page()
        return True

    def _start_of_next_page(self, spots: list[_Spot]) -> _Spot:
        """A block that had only just begun is shown again from its start, under its heading."""
        start = spots[-1]
        if start.line <= len(spots) // 4:
            start = _Spot(start.block, 0)
            if self._blocks[start.block - 1].is_heading:
                start = _Spot(start.block - 1, 0)
        return max(start, spots[1])

    def scroll_lines(self, count: int) -> None:
        spots = self._spots_from(self._top) if count > 0 else self._spots_before(self._top)
        self._top = [self._top, *islice(spots, count + 1 if count > 0 else -count)][-1]
        if all(spot.block != self._cursor for spot in self._page()):
            self._put_cursor_on_page()

    def page_back(self) -> None:
        self.scroll_lines(-self._room[1])

    def step(self, step: int) -> None:
        """To the next or previous block that is no heading."""
        if step > 0:
            self._mark_shown(up_to=self._cursor)
        following = range(self._cursor + step, len(self._blocks) if step > 0 else -1, step)
        items = (index for index in following if not self._blocks[index].is_heading)
        self.go_to(next(items, self._cursor))

    def go_to(self, index: int) -> None:
        """Put the cursor on a block, and scroll as little as shows the most of it."""
        if not self._blocks:
            return
        self._cursor = index = index % len(self._blocks)
        start, end = _Spot(index, 0), _Spot(index, len(self._lines(index)))
        earliest = [start, *islice(self._spots_before(end), self._room[1])][-1]
        if index and self._blocks[index - 1].is_heading and start <= self._top:
            start = _Spot(index - 1, 0)
        self._top = min(max(self._top, earliest), start)
        self._follow_cursor()

    def go_to_start(self) -> None:
        self._top = _Spot(0, 0)
        self._put_cursor_on_page()

    def go_to_unseen(self) -> bool:
        progress = self._session.progress
        for index, block in enumerate(self._blocks):
            state = progress.states.get(block.place) if block.place else None
            if (state and not state.is_seen) or block.deleted in progress.deleted:
                self._top = _Spot(index, 0)
                self.go_to(index)
                return True
        return False

    def toggle_fold(self) -> None:
        if self.current:
            self._outline.toggled ^= {self.current.key}
            self.show()
            self.go_to(self._cursor)

    def _put_cursor_on_page(self) -> None:
        page = [spot for spot in self._page() if not self._blocks[spot.block].is_heading]
        starts = (spot.block for spot in page if spot.line == 0)
        self._cursor = next(starts, self._top.block)
        self._follow_cursor()

    def _follow_cursor(self) -> None:
        """Commands such as a comment act on the session's row, so that goes along."""
        session = self._session
        session.cursor.is_on_row = session.select(self.current and self.current.place)

    def _mark_shown(self, up_to: float = math.inf) -> None:
        """A block is seen once each of its lines has been on a page, with its evidence in place."""
        session, page = self._session, self._page()
        places: list[ItemPath] = []
        for index, spots in groupby(page, key=lambda spot: spot.block):
            block, lines = self._blocks[index], self._lines(index)
            shown = self._shown_lines.setdefault(
                (block.key, *(line.plain for line in lines)), set()
            )
            shown.update(spot.line for spot in spots)
            is_whole = all(number in shown or not line for number, line in enumerate(lines))
            if not is_whole or index > up_to:
                continue
            if block.deleted:
                session.seen.see_deletion(block.deleted)
            elif block.place and session.reading and session.reading.is_complete(block.place):
                places.append(block.place)
        session.see(*places)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        for index, _ in self._page()[event.y :][:1]:
            self.go_to(index)
            if event.chain > 1:
                self.toggle_fold()
            self.post_message(self.Moved())
