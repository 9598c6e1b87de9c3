"""The full-screen reader. It wraps only the entries in view, so a long week opens as quickly.

A recorded week shows a Try's code as it was then, and how that has changed since. What the operator
has seen outlasts a restart, and their own edits make nothing unseen.
"""

import math
from collections.abc import Iterator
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

from ...ledgers.loosening import Loosening
from ...leverage.statuses import AutomationStatus
from ...models.draft import Grade
from ...models.evidence import Incident
from ...models.findings import Finding
from ...models.lines import BLANK, Line, line_of
from ...models.paths import SUMMARY, ItemPath
from ...models.week import Week
from ...reports.brief import verdict_of
from ...reports.brief_entries import finding_entry
from ...reports.outline import Entry, Section, item_entry, lists_of
from ...reports.week_reading import WeekReading
from ...week.answers import OwnerDecision
from ...week.seen_items import DeletedItem
from ...week.threads import Thread
from ..styling import plain, without_red, wrapped
from .detail import brief_in_the_app, change_since_seen, deletion_lines, yaml_comments
from .pane_rows import PaneRow
from .session import ReviewSession

_GUTTER = 3
_WHEEL_LINES = 3


class ReaderOutline:
    """The brief, then what needs the operator, then each list.

    It lives while the reader is open, so that reading or grading an item does not move it.
    """

    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self._leading: set[object] = set()  # the keys of the items under "Needs you"
        self._deleted: list[DeletedItem] = []
        self.opened: set[object] = set()

    def entries(self) -> list[Entry]:
        if (reading := self._session.reading) is None:
            return []
        rows = {row.place: row for row in self._session.all_rows()}
        self._leading |= {row.key for row in rows.values() if self._needs_you(reading, row)}
        leading = [place for place, row in rows.items() if row.key in self._leading]
        needs_you = Section("Needs you", list(self._entries_in_need(reading, leading)))
        lists = [_without(section, leading) for section in lists_of(reading)]
        entries: list[Entry] = []
        for section in (*brief_in_the_app(reading), needs_you, *lists):
            if section.entries:
                entries.append(_heading(section))
                entries += (self._on_its_row(entry, rows) for entry in section.entries)
        return entries

    def _needs_you(self, reading: WeekReading, row: PaneRow) -> bool:
        """A summary stays in the brief, which comes before anyway."""
        item = reading.statements.get(row.place)
        if item is None or row.section == SUMMARY:
            return False
        if row.seen in ("changed", "added"):
            return True
        can_be_graded = not (reading.is_recorded or reading.validation.is_imported)
        return isinstance(item, Grade) and not item.verdict and can_be_graded

    def _entries_in_need(self, reading: WeekReading, leading: list[ItemPath]) -> Iterator[Entry]:
        yield from (finding_entry(reading, error) for error in verdict_of(reading).repairs)
        for place in leading:
            yield item_entry(reading, place, (f"{reading.title_of(place)} ", "muted"))
        deletions = self._session.progress.deleted
        self._deleted += (new for new in deletions if new not in self._deleted)
        for number, deleted in enumerate(self._deleted):
            title = line_of(reading.title_of(deleted.section), "muted")
            yield Entry(("deleted", number), title, list(deletion_lines(deleted)), subject=deleted)

    def _on_its_row(self, entry: Entry, rows: dict[ItemPath, PaneRow]) -> Entry:
        """An item gets the key that follows it as it moves, and what only the app knows of it."""
        if not isinstance(place := entry.subject, ItemPath) or place not in rows:
            return entry
        row = rows[place]
        is_settled = row.section == "priorTryReview" and not (row.asks or row.severity)
        return entry._replace(
            key=row.key,
            line=without_red(entry.line) if is_settled else entry.line,
            notes=list(change_since_seen(self._session, place)),
            evidence=partial(_with_comments, row, entry),
        )


def _is_undecided(subject: object) -> bool:
    match subject:
        case OwnerDecision():
            return not subject.answer
        case AutomationStatus():
            return awaits_adoption(subject)
        case Thread():
            return subject.state == "answered"
        case _:
            return isinstance(subject, Incident | Loosening | Week)


def awaits_adoption(status: AutomationStatus) -> bool:
    return bool(status.changed) or status.days_waiting is not None


def _without(section: Section, places: list[ItemPath]) -> Section:
    return section._replace(entries=[one for one in section.entries if one.place not in places])


def _heading(section: Section) -> Entry:
    return Entry(section.heading, [("━━ ", "accent"), (section.heading, "strong")])


def _with_comments(row: PaneRow, entry: Entry) -> list[Line]:
    evidence = list(entry.evidence())
    return [*(line for line in yaml_comments(row) if line not in evidence), *evidence]


class _Spot(NamedTuple):
    entry: int
    line: int


class Reader(Widget):
    app = getters.app[App[object]](App)

    class Moved(Message):
        pass

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(id="reader")
        self._session = session
        self._outline = ReaderOutline(session)
        self._entries: list[Entry] = []
        self._top, self._cursor = _Spot(0, 0), 0
        self._wrapped: dict[int, list[Content]] = {}
        self._shown_lines: dict[object, set[int]] = {}  # of each entry, since it last changed
        self._made_from: tuple[object, ...] = ()
        self._painted: list[_Spot] = []

    @property
    def _room(self) -> tuple[int, int]:
        """Its width and height. Before its first layout, those that it is about to get."""
        width, height = self.size if self.size.height else self.app.size - (0, 2)
        return width - _GUTTER - 1, max(height, 1)

    @property
    def current(self) -> Entry | None:
        return self._entries[self._cursor] if self._entries else None

    def open(self, key: object | None) -> None:
        """Start at the entry with this key, or else at the top."""
        self._outline, self._shown_lines, self._made_from = ReaderOutline(self._session), {}, ()
        self._entries, self._top, self._cursor = [], _Spot(0, 0), 0
        self.show()
        keys = [entry.key for entry in self._entries]
        start = keys.index(key) if key in keys else 0
        has_heading = start > 0 and self._entries[start - 1].is_heading
        self._top = _Spot(start - has_heading, 0)
        self._put_cursor_on_page()

    def show(self) -> None:
        """Follow the session, and keep the same entry at the top."""
        session = self._session
        made_from = session.reading, self._room[0], frozenset(self._outline.opened)
        if made_from != self._made_from:
            was_in_view = self._is_cursor_in_view
            self._made_from, old = made_from, self._entries
            self._entries, self._wrapped = self._outline.entries(), {}
            if old and self._entries:
                top = self._new_index_of(old, self._top.entry)
                self._top = _Spot(top, min(self._top.line, len(self._lines(top)) - 1))
                self._cursor = self._new_index_of(old, self._cursor)
                self._follow_cursor()  # or a key would answer an entry that is gone
                if was_in_view and not self._is_cursor_in_view:  # or one that is out of sight
                    self.go_to(self._cursor)
        self.refresh()

    def _new_index_of(self, old: list[Entry], index: int) -> int:
        keys = [entry.key for entry in self._entries]
        return keys.index(old[index].key) if old[index].key in keys else min(index, len(keys) - 1)

    def _lines(self, index: int) -> list[Content]:
        if index not in self._wrapped:
            entry = self._entries[index]
            is_open = entry.key in self._outline.opened
            lines = list(entry.lines(is_open))
            if is_open or any(after.is_heading for after in self._entries[index + 1 : index + 2]):
                lines.append(BLANK)
            self._wrapped[index] = wrapped(lines, self._room[0]) or [Content()]
        return self._wrapped[index]

    def _spots_from(self, start: _Spot) -> Iterator[_Spot]:
        for index in range(start.entry, len(self._entries)):
            first = start.line if index == start.entry else 0
            yield from (_Spot(index, line) for line in range(first, len(self._lines(index))))

    def _spots_before(self, end: _Spot) -> Iterator[_Spot]:
        for index in range(end.entry, -1, -1):
            count = end.line if index == end.entry else len(self._lines(index))
            yield from (_Spot(index, line) for line in reversed(range(count)))

    def _page(self) -> list[_Spot]:
        return list(islice(self._spots_from(self._top), self._room[1]))

    @property
    def _is_cursor_in_view(self) -> bool:
        return any(spot.entry == self._cursor for spot in self._page())

    def render_lines(self, crop: Region) -> list[Strip]:
        self._painted = self._page()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """A page is painted line by line in a third of the time that one `Content` takes."""
        if y >= len(self._painted):
            return Strip.blank(self.size.width, self.rich_style)
        index, line = self._painted[y]
        is_unseen = line == 0 and self._is_unseen(self._entries[index])
        bar, dot = "▌" if index == self._cursor else " ", "•" if is_unseen else " "
        text = plain(f"{bar}{dot} ", "accent") + self._lines(index)[line]
        parts = text.render(self.visual_style, end="", parse_style=self._get_style)
        strip = Strip(Segment(part, style.rich_style) for part, style in parts)
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def on_resize(self) -> None:
        if self._entries:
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
        """An entry that had only just begun is shown again from its start, under its heading."""
        start = spots[-1]
        is_left = any(self._lines(start.entry)[start.line :])
        if not is_left and start.entry + 1 < len(self._entries):  # only its closing blank line
            return _Spot(start.entry + 1, 0)
        if start.line <= len(spots) // 4:
            start = _Spot(start.entry, 0)
            if self._entries[start.entry - 1].is_heading:
                start = _Spot(start.entry - 1, 0)
        return max(start, spots[1])

    def scroll_lines(self, count: int) -> None:
        spots = self._spots_from(self._top) if count > 0 else self._spots_before(self._top)
        self._top = [self._top, *islice(spots, count + 1 if count > 0 else -count)][-1]
        if not self._is_cursor_in_view:
            self._put_cursor_on_page()

    def page_back(self) -> None:
        self.scroll_lines(-self._room[1])

    def step(self, step: int) -> None:
        """Go to the next or previous entry that is no heading."""
        if step > 0:
            self._mark_shown(up_to=self._cursor)
        following = range(self._cursor + step, len(self._entries) if step > 0 else -1, step)
        items = (index for index in following if not self._entries[index].is_heading)
        self.go_to(next(items, self._cursor))

    def step_part(self, step: int) -> None:
        """Go to the start of the next or previous section, which then heads the page."""
        headings = [index for index, entry in enumerate(self._entries) if entry.is_heading]
        own = max((n for n, index in enumerate(headings) if index <= self._cursor), default=0)
        if headings:
            self._mark_shown()
            self._top = _Spot(headings[(own + step) % len(headings)], 0)
            self._put_cursor_on_page()

    def go_to(self, index: int) -> None:
        """Put the cursor on an entry, and scroll as little as shows the most of it."""
        if not self._entries:
            return
        self._cursor = index = index % len(self._entries)
        start, end = _Spot(index, 0), _Spot(index, len(self._lines(index)))
        earliest = [start, *islice(self._spots_before(end), self._room[1])][-1]
        if index and self._entries[index - 1].is_heading and start <= self._top:
            start = _Spot(index - 1, 0)
        self._top = min(max(self._top, earliest), start)
        self._follow_cursor()

    def go_to_start(self) -> None:
        self._top = _Spot(0, 0)
        self._put_cursor_on_page()

    def go_to_unseen(self) -> bool:
        for index, entry in enumerate(self._entries):
            if self._is_unseen(entry):
                self._top = _Spot(index, 0)
                self.go_to(index)
                return True
        return False

    def _is_unseen(self, entry: Entry) -> bool:
        progress, subject = self._session.progress, entry.subject
        if isinstance(subject, ItemPath):
            return subject in progress.states and not progress.states[subject].is_seen
        return isinstance(subject, DeletedItem) and subject in progress.deleted

    def go_to_next_in_need(self) -> bool:
        """Go to a decision, or else to a Try with no grade or an error. False if there is none."""
        entries, rows = list(enumerate(self._entries)), self._session.all_rows()
        ungraded = {row.key for row in rows if row.asks and row.section == "priorTryReview"}
        errors = self._session.verdict.repairs if self._session.verdict else []
        stops = [index for index, entry in entries if _is_undecided(entry.subject)]
        stops += (index for index, entry in entries if entry.key in ungraded)
        # The first error is also the subject of the brief's question. Its own, later entry wins.
        by_error = {entry.subject: i for i, entry in entries if isinstance(entry.subject, Finding)}
        stops += (by_error[error] for error in errors if error in by_error)
        if stops and self.current:
            keys = [self._entries[index].key for index in stops]
            self.go_to(stops[self._session.cursor.next_stop(keys, self.current.key)])
        return bool(stops)

    def toggle_fold(self) -> None:
        if self.current:
            self._outline.opened ^= {self.current.key}
            self.show()
            self.go_to(self._cursor)

    def _put_cursor_on_page(self) -> None:
        page = [spot for spot in self._page() if not self._entries[spot.entry].is_heading]
        starts = (spot.entry for spot in page if spot.line == 0)
        self._cursor = next(starts, self._top.entry)
        self._follow_cursor()

    def _follow_cursor(self) -> None:
        """Commands such as a comment act on the session's row, so that goes along."""
        session = self._session
        session.cursor.subject = self.current and self.current.subject
        session.cursor.is_on_row = session.select(self.current and self.current.place)

    def _mark_shown(self, up_to: float = math.inf) -> None:
        """An entry is seen once each of its lines has been on a page."""
        session, page = self._session, self._page()
        places: list[ItemPath] = []
        for index, spots in groupby(page, key=lambda spot: spot.entry):
            entry, lines = self._entries[index], self._lines(index)
            shown = self._shown_lines.setdefault(
                (entry.key, *(line.plain for line in lines)), set()
            )
            shown.update(spot.line for spot in spots)
            is_whole = all(number in shown or not line for number, line in enumerate(lines))
            if not is_whole or index > up_to:
                continue
            if isinstance(entry.subject, DeletedItem):
                session.seen.see_deletion(entry.subject)
            elif isinstance(entry.subject, ItemPath):
                places.append(entry.subject)
        session.see(*places)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        page = self._page()
        if event.y < len(page):
            self.go_to(page[event.y].entry)
            if event.chain > 1:
                self.toggle_fold()
            self.post_message(self.Moved())
