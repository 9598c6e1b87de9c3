"""A CSV file or a sheet as it is exported: which line is the header, and what each other one is."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from .cells import is_blank, is_spelt_as_time, spelt_number
from .database import identifier, literal
from .job import Unmeasurable

_HEAD_LINES = 60

Line = tuple[int, list[str]]  # its number, and its cells without the spaces around them

_TOTAL = r"(?:grand |sub-? ?)?tota(?:l[se]?|al)|sum(?:me|a)?|gesamt|итого|[合総小总][計计]|합계"
_EXACT_TOTAL = re.compile(rf"\**(?:{_TOTAL})(?: ?\(.*\))? ?[:：]?\**", re.IGNORECASE)
_LOOSE_TOTAL = re.compile(rf"(?:{_TOTAL})\b.*|(?P<ending>.* (?:{_TOTAL})|average):?", re.IGNORECASE)
# Like a blank, these label a total only in a row that adds up.
_VAGUE_TOTAL = r"[-–—=Σ]+$|(?:all|overall|summary|balance)\b|gesamt|[合総][計计]|\d+ items$"
_STAMP = r"(?:report |last )?(?:exported|generated|downloaded|updated)"
_STAMP_LABEL = rf"{_STAMP}(?: on:?| at:?|:)|report date:?"  # the next cell holds its time
_NOTE = (
    r"#(?:[- #]|$)|©|notes?:|source:|\(?\d+ (?:rows|records|results)\)?$|page \d+ of \d+$"
    rf"|total: ?\d+$|(?:{_STAMP_LABEL})$|{_STAMP}(?::| on | at | by | from | (?:\w+ )?\d.*\d{{3}})"
)
# A full row with none of these in its cells, one to a line, needs no closer look.
_MARKS = re.compile(
    rf"(?m)tota|sum|gesamt|итого|計|计|합계|average|^(?:{_NOTE}|{_VAGUE_TOTAL.lower()})"
)
_SETTLED_BY_OF = "Leave it out with `of`, or delete it"
_MAY_BE_NOTE = f"the row may be a note or a header. {_SETTLED_BY_OF}"
_MAY_BE_TOTAL = f"the row may be a total. {_SETTLED_BY_OF}"


class Row(NamedTuple):
    number: int  # of its line, or its place in a list
    cells: Mapping[str, object]  # by title
    left_out: str = ""  # why it is no row of data
    doubt: str = ""  # why it may be none


class Hints(NamedTuple):
    """What a measure says of its rows, by which they are found."""

    names: frozenset[str]  # in lower case: what its time is made of, or else all that it uses
    is_timed: bool
    only_counts: bool  # it has no time, and its value uses no column
    totals_meant: frozenset[str]  # it compares cells with these, so they mark no total


def is_total_label(text: str) -> bool:
    return bool(_EXACT_TOTAL.fullmatch(text) or _LOOSE_TOTAL.fullmatch(text))


class Header(NamedTuple):
    fitness: tuple[int, ...]
    number: int
    cells: list[str]


def header_among(lines: Iterable[Line], hints: Hints) -> Header | None:
    """The line that names most of the measure's columns, or else the first full one."""
    head = [(number, cells) for number, cells in islice(lines, _HEAD_LINES) if any(cells)]
    if not head:
        return None
    widths = Counter(len(cells) for _, cells in head if not _is_note(cells))
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    evenness = widths[usual] if usual > 1 else 0
    if not any(cells[-1] for _, cells in head if len(cells) == usual):
        usual -= 1  # the rows end in a separator, and the header may not
    fullest = max(sum(map(bool, cells)) for _, cells in head)
    headers: list[Header] = []
    for number, cells in head:
        named = len(hints.names.intersection(map(str.lower, cells)))
        is_full = sum(map(bool, cells)) > fullest / 2 and len(cells) >= usual
        is_wide = len(cells) >= usual
        fitness = named, evenness, not _is_note(cells), is_wide, is_full, -number, usual
        headers.append(Header(fitness, number, cells))
    return max(headers)


def _is_note(cells: list[str], width: int = 0) -> bool:
    """A note fills one cell, unless a separator in its words has split it."""
    words = 2 if re.fullmatch(_STAMP_LABEL, cells[0], re.IGNORECASE) else 1
    is_no_row = not any(cells[words:]) or (cells[0].startswith("# ") and len(cells) != width)
    return is_no_row and re.match(_NOTE, cells[0], re.IGNORECASE) is not None


def _titles(header: list[str]) -> list[str]:
    """A title that is blank or repeated is known by its place."""
    times = Counter(map(str.lower, header))
    return [
        title if title and times[title.lower()] == 1 else f"{title or 'column'}_{place}"
        for place, title in enumerate(header, 1)
    ]


def _is_value(cell: str) -> bool:
    return spelt_number(cell) is not None or is_spelt_as_time(cell)


def _has_digit(cells: list[str]) -> bool:
    return any(map(str.isdecimal, "".join(cells)))


class Grid:
    def __init__(
        self, place: str, lines: Callable[[], Iterator[Line]], header: Header, hints: Hints
    ) -> None:
        """`place` is what stands before a line's number in a message."""
        self._place, self._lines, self._header, self._hints = place, lines, header, hints
        self.titles = _titles(header.cells)
        self._names = [title.lower() for title in header.cells]
        self._name_set = set(self._names) - {""}
        naming = (title for title in self.titles if title.lower() in hints.names)
        self._time = next(naming, None) if hints.is_timed else None
        if not hints.names & self._name_set and any(map(_is_value, header.cells)):
            raise Unmeasurable(f"{place}{header.number} holds data, where the header should be")

    @property
    def irregularity(self) -> str:
        """SQL that is true of a line of full width for which `rows` might do more than list it."""
        first, *others = map(identifier, self.titles)
        names = "|".join(map(re.escape, self._names))
        opening = literal(f"(?i)^({_TOTAL}|{_VAGUE_TOTAL}|{_NOTE}|({names})$)")
        tests = [f"regexp_matches({first}, {opening})"]
        tests += [f"{cell} IS NULL" for cell in (first, *others[:1])]
        for cell in (first, *others):
            tests += [f"prefix({cell}, ' ')", f"suffix({cell}, ' ')", f"contains({cell}, 'otal')"]
        return " OR ".join(tests)

    def rows(self) -> Iterator[Row]:
        """Every line but the header and the empty ones. Those that may be totals come last."""
        suspects: list[Row] = []
        for row, is_suspect in self._sorted_lines():
            if is_suspect:
                suspects.append(row)
            else:
                yield row
        if suspects:
            yield from self._judged(suspects)

    def _sorted_lines(self) -> Iterator[tuple[Row, bool]]:
        """Each row, and whether it takes the other rows to tell what it is."""
        titles, width = self.titles, len(self.titles)
        previous: list[str] = []  # the last row of data
        has_gap = False
        for number, cells in self._lines():
            if number == self._header.number:
                continue
            if not any(cells):
                has_gap = True
                continue
            row = Row(number, dict(zip(titles, cells, strict=False)))
            lowered = "\n".join(cells).lower()
            names = lowered.split("\n")
            is_full = len(cells) == width and all(cells)
            if not self._name_set.isdisjoint(names) and self._is_header(number, names):
                titles = _titles(cells)
                yield row._replace(left_out="a repeated header"), False
            elif number < self._header.number:
                yield self._above_header(row, is_full), False
            elif previous and is_full and not (has_gap or _MARKS.search(lowered)):
                yield row, False
                previous = cells
            elif width == 1 and _is_note(cells):
                yield row._replace(doubt=_MAY_BE_NOTE), False
            elif _is_note(cells, width):
                has_gap = True
                yield row._replace(left_out="a note"), False
            elif any(cells[width:]):
                yield self._too_wide(row, cells), False
            elif has_gap and is_full and _has_digit(previous) and not _has_digit(cells):
                yield row._replace(doubt=_MAY_BE_NOTE), False
            else:
                is_labelled = _MARKS.search(lowered) and self._label_in(row)
                may_be_units = not (self._time or previous or _has_digit(cells))
                is_unlike_data = may_be_units or self._is_prose(cells, has_gap)
                may_be_sum = not self._time and _has_no_name(cells, has_gap)
                if is_unlike_data:
                    row = row._replace(doubt=_MAY_BE_NOTE)
                yield row, bool(is_labelled or is_unlike_data or may_be_sum)
                previous, has_gap = cells, False

    def _is_prose(self, cells: list[str], has_gap: bool) -> bool:
        """Whether it is one cell of words, set apart or as long as a sentence."""
        if any(cells[1:]) or len(self.titles) == 1 or _is_value(cells[0]):
            return False
        is_sentence = len(self.titles) > 2 and len(cells[0].split()) > 2
        return has_gap or is_sentence or len(cells) == 1

    def _is_header(self, number: int, names: list[str]) -> bool:
        """Whether it is the header again, in any order. Another table's is refused."""
        if set(names) - {""} == self._name_set:
            return True
        shared = self._name_set.intersection(names)
        opens_alike = names[0] == self._names[0] and all(names) and len(names) > 1
        if len(shared) > 1 or (opens_alike and not _has_digit(names)):
            raise Unmeasurable(
                f"{self._place}{number} is the header of another table. Keep one table to a file"
            )
        return False

    def _above_header(self, row: Row, is_full: bool) -> Row:
        """A title, unless it looks like data, as it does once a file's lines are sorted."""
        is_timely = not self._time or _is_value(str(row.cells.get(self._time)))
        if is_full and is_timely and sum(map(_is_value, _texts(row))) > 1:
            return row._replace(doubt="the row stands above the header. Move it below")
        return row._replace(left_out="above the header")

    def _too_wide(self, row: Row, cells: list[str]) -> Row:
        width = len(self.titles)
        if any(map(_EXACT_TOTAL.fullmatch, cells[width:])):  # as Google Analytics writes it
            return row._replace(left_out="a total")
        raise Unmeasurable(
            f"{self._place}{row.number} has {len(cells)} cells, and the header has {width}. "
            "Quote each cell that holds the separator"
        )

    def _label_in(self, row: Row) -> str:
        """The cell that calls the row a total, as `Total:` does and `Total Recall` may."""
        filled = [cell for cell in _texts(row) if cell.lower() not in self._hints.totals_meant]
        if exact := next(filter(_EXACT_TOTAL.fullmatch, filled), None):
            return exact
        words = [cell for cell in filled if not _is_value(cell)]
        return words[0] if len(words) == 1 and _LOOSE_TOTAL.fullmatch(words[0]) else ""

    def _judged(self, suspects: list[Row]) -> Iterator[Row]:
        plain, sums_of_runs = self._plain_rows()
        count = plain.rows + sum(not self._label_in(row) for row in suspects)
        for row in suspects:
            is_below = row.number > plain.last_number
            is_sum = (plain.rows > 1 or len(suspects) == 1) and plain.add_up_to(row)
            is_sum = is_sum or row.number in sums_of_runs
            if label := self._label_in(row):
                is_count = is_below and str(count) in _texts(row)[1:]
                yield self._labelled(row, label, is_sum or is_count)
            elif self._time:  # so it is prose, and its time decides unless it is plainly none
                is_words = " " in _texts(row)[0] and not _has_digit(_texts(row))
                yield row._replace(left_out="a note" if is_words else "", doubt="")
            elif is_sum:
                yield row._replace(doubt=_MAY_BE_TOTAL)
            elif (is_below and plain.rows) or plain.have_numbers_for_words_of(row):
                yield row
            else:
                yield row._replace(doubt="")

    def _labelled(self, row: Row, label: str, adds_up: bool) -> Row:
        filled = _texts(row)
        is_exact = _EXACT_TOTAL.fullmatch(label) is not None
        opens_sparse_row = filled[0] == label and len(filled) < len(self.titles)
        is_timeless = self._time and row.cells.get(self._time, "") in ("", label)
        if is_timeless or (is_exact and (adds_up or (opens_sparse_row and not self._time))):
            return row._replace(left_out="a total", doubt="")
        ends_as_total = (loose := _LOOSE_TOTAL.fullmatch(label)) and loose["ending"]
        if is_exact or adds_up or ends_as_total or opens_sparse_row:
            return row._replace(doubt=f'{_MAY_BE_TOTAL}. If it is none, name "{label}" in `of`')
        return row

    def _plain_rows(self) -> tuple["_Tally", set[int]]:
        """The rows that are no suspects, and the suspects that sum up those just above them."""
        plain, run = _Tally(), _Tally()
        sums_of_runs: set[int] = set()
        for row, is_suspect in self._sorted_lines():
            if is_suspect:
                if run.rows > 1 and run.add_up_to(row):
                    sums_of_runs.add(row.number)
                run = _Tally()
            elif not (row.left_out or row.doubt):
                plain.add(row)
                run.add(row)
        return plain, sums_of_runs


def _texts(row: Row) -> list[str]:
    return [str(cell) for cell in row.cells.values() if cell]


def _has_no_name(cells: list[str], has_gap: bool) -> bool:
    """Whether it is numbers that are set apart, or that stand beside blanks or a vague label."""
    others = [cell for cell in cells if not spelt_number(cell)]
    is_vague = all(re.match(_VAGUE_TOTAL, cell, re.IGNORECASE) for cell in others if cell)
    return is_vague and bool(others or has_gap)


def _numbers_in(row: Row) -> Iterator[tuple[tuple[str, str], float]]:
    """By column and decimal mark."""
    for title, cell in row.cells.items():
        if number := spelt_number(str(cell)):
            yield from (((title.lower(), mark), value) for mark, value in number.values.items())


class _Tally:
    """What some rows hold, to set another one against."""

    def __init__(self) -> None:
        self.rows = self.last_number = 0
        self._sums: dict[tuple[str, str], float] = defaultdict(float)
        self._counts = Counter[tuple[str, str]]()

    def add(self, row: Row) -> None:
        self.rows, self.last_number = self.rows + 1, row.number
        for key, value in _numbers_in(row):
            self._sums[key] += value
            self._counts[key] += 1

    def add_up_to(self, row: Row) -> bool:
        numbers = _numbers_in(row)
        return any(value and abs(self._sums[key] - value) < 0.006 for key, value in numbers)

    def have_numbers_for_words_of(self, row: Row) -> bool:
        """As they have below a row of units, or below the true header."""
        worded = {title.lower() for title, cell in row.cells.items() if not is_blank(str(cell))}
        numeric = {title for (title, _), count in self._counts.items() if count == self.rows}
        return self.rows > 1 and not worded.isdisjoint(numeric)
