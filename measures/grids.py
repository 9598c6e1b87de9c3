"""A CSV file or a sheet as it is exported: which line is the header, and what each other one is."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .cells import is_blank, spelt_number
from .database import identifier, literal
from .job import Unmeasurable
from .totals import (
    EXACT_TOTAL,
    SETTLED_BY_OF,
    TOTAL,
    TOTAL_MARKS,
    VAGUE_TOTAL,
    DataRow,
    Hints,
    RowLook,
    Totals,
    has_digit,
    is_value,
)

_HEAD_LINES = 60

GridLine = tuple[int, list[str]]  # its number, and its cells without the spaces around them

_STAMP = r"(?:report |last )?(?:exported|generated|downloaded|updated)"
_STAMP_LABEL = rf"{_STAMP}(?: on:?| at:?|:)|report date:?"  # the next cell holds its time
_NOTE = (
    r"#(?:[- #]|$)|©|notes?:|source:|\(?\d+ (?:rows|records|results)\)?$|page \d+ of \d+$"
    rf"|total: ?\d+$|(?:{_STAMP_LABEL})$|{_STAMP}(?::| on | at | by | from | (?:\w+ )?\d.*\d{{3}})"
)
_FOOTER_LABEL = rf"{_STAMP}|printed|(?:number of )?(?:row|record|result)s?(?: count)?|count"
_USUAL_TITLE = r"id|name|title|date|day|time|price|amount|qty|quantity|value|[-=_*]{2,}"
# A full row with a digit and none of these in its cells, one to a line, needs no closer look.
_MARKS = re.compile(rf"(?m){TOTAL_MARKS}|^(?:{_NOTE}|(?:{_FOOTER_LABEL})$)|:$")
_MAY_BE_NOTE = f"the row may be a note or a header. {SETTLED_BY_OF}"


class Header(NamedTuple):
    fitness: tuple[int, ...]
    number: int
    cells: list[str]


def header_among(lines: Iterable[GridLine], hints: Hints) -> Header | None:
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
    """Whether a line is a note. That fills one cell, unless a separator has split its words."""
    words = 2 if re.fullmatch(_STAMP_LABEL, cells[0], re.IGNORECASE) else 1
    is_no_row = not any(cells[words:]) or (cells[0].startswith("# ") and len(cells) != width)
    return is_no_row and re.match(_NOTE, cells[0], re.IGNORECASE) is not None


def _titles(header: list[str]) -> list[str]:
    """A unique title for each column. One that is blank or repeated gets its place added."""
    times = Counter(map(str.lower, header))
    return [
        title if title and times[title.lower()] == 1 else f"{title or 'column'}_{place}"
        for place, title in enumerate(header, 1)
    ]


def _breaks_with_rows_above(cells: list[str], above: list[str], has_gap: bool, count: int) -> bool:
    """Whether it breaks with the `count` rows before it, as a header or a footer does."""
    strangers = {
        cell
        for cell, over in zip(cells, above, strict=False)
        if not is_blank(cell) and is_value(over) and _kind(cell) != _kind(over)
    }
    if all(cells) and len(cells) == len(above) and has_digit(above) and not has_digit(cells):
        is_titled = any(re.fullmatch(_USUAL_TITLE, cell.lower()) for cell in strangers)
        return has_gap or is_titled or len(strangers) > 1  # one word, such as "free", is data
    # A footer is a label and a value. Any one sign of it may be chance.
    is_labelled = re.fullmatch(rf"{_FOOTER_LABEL}|.*:", cells[0].lower()) is not None
    is_count = str(count) in cells and not re.fullmatch(_STAMP, cells[0].lower())
    is_short = len(cells) < len(above) or (has_gap and len(above) > 2 and all(above))
    is_odd = bool(strangers) or is_count or is_short
    is_pair = all(cells[:2]) and len(list(filter(None, cells))) == 2 and not is_value(cells[0])
    return is_pair and is_labelled + has_gap + is_odd > 1


def _kind(cell: str) -> tuple[bool, bool]:
    return is_value(cell), spelt_number(cell) is None


class Grid:
    def __init__(
        self, place: str, lines: Callable[[], Iterator[GridLine]], header: Header, hints: Hints
    ) -> None:
        """`place` is what stands before a line's number in a message."""
        self._place, self._lines, self._header = place, lines, header
        self.titles = _titles(header.cells)
        self._names = [title.lower() for title in header.cells]
        self._name_set = set(self._names) - {""}
        self._totals = Totals(self.titles, hints)
        is_sentence = len(header.cells) == 1 and re.search(r" \w+ \w+[.!]+$", header.cells[0])
        if not hints.names & self._name_set and (is_sentence or any(map(is_value, header.cells))):
            what = "a sentence" if is_sentence else "data"
            raise Unmeasurable(f"{place}{header.number} holds {what}, where the header should be")

    @property
    def irregularity(self) -> str:
        """SQL that is true of a line that may be a total, a note or a header, or is untidy."""
        first, *others = map(identifier, self.titles)
        names = "|".join(map(re.escape, self._names))
        whole = f"{names}|{_USUAL_TITLE}|{_FOOTER_LABEL}"
        opening = literal(f"(?i)^({TOTAL}|{VAGUE_TOTAL}|{_NOTE}|({whole})$)")
        tests = [f"regexp_matches({first}, {opening})", f"suffix({first}, ':')"]
        tests += [f"{cell} IS NULL" for cell in (first, *others[:1])]
        for cell in (first, *others):
            tests += [f"prefix({cell}, ' ')", f"suffix({cell}, ' ')", f"contains({cell}, 'otal')"]
        return " OR ".join(tests)

    def rows(self) -> Iterator[DataRow]:
        """Every line but the header and the empty ones. Those that may be totals come last."""
        return self._totals.mark_totals(self._classify_lines)

    def _classify_lines(self) -> Iterator[tuple[DataRow, RowLook]]:
        titles, width = self.titles, len(self.titles)
        previous: list[str] = []  # the last row of data
        has_gap, count = False, 0
        for number, cells in self._lines():
            if number == self._header.number:
                continue
            if not any(cells):
                has_gap = True
                continue
            row = DataRow(number, dict(zip(titles, cells, strict=False)))
            lowered = "\n".join(cells).lower()
            names = lowered.split("\n")
            is_full = len(cells) == width and all(cells)
            is_marked = has_gap or _MARKS.search(lowered) or not has_digit(cells)
            look = RowLook.PLAIN
            if not self._name_set.isdisjoint(names) and self._is_header(number, names):
                titles = _titles(cells)
                row = row._replace(left_out="a repeated header")
            elif number < self._header.number:
                row = self._judge_above_header(row, is_full)
            elif previous and is_full and not is_marked:
                previous, count = cells, count + 1
            elif width == 1 and _is_note(cells):
                row = row._replace(doubt=_MAY_BE_NOTE)
            elif _is_note(cells, width):
                row, has_gap = row._replace(left_out="a note"), True
            elif any(cells[width:]):
                row = self._judge_too_wide(row, cells)
            else:
                look = self._totals.look_of(row, has_gap)
                may_be_units = not (self._totals.time or previous or has_digit(cells))
                may_break = is_marked and look == RowLook.PLAIN
                if may_be_units or self._is_prose(cells, has_gap):
                    row, look = row._replace(doubt=_MAY_BE_NOTE), RowLook.SUSPECT
                elif may_break and _breaks_with_rows_above(cells, previous, has_gap, count):
                    row = row._replace(doubt=_MAY_BE_NOTE)
                previous, has_gap, count = cells, False, count + 1
            yield row, look

    def _is_prose(self, cells: list[str], has_gap: bool) -> bool:
        """Whether it is one cell of words, set apart or as long as a sentence."""
        if any(cells[1:]) or len(self.titles) == 1 or is_value(cells[0]):
            return False
        is_sentence = len(self.titles) > 2 and len(cells[0].split()) > 2
        return has_gap or is_sentence or len(cells) == 1

    def _is_header(self, number: int, names: list[str]) -> bool:
        """Whether it is the header again, in any order. Another table's is refused."""
        if set(names) - {""} == self._name_set:
            return True
        shared = self._name_set.intersection(names)
        opens_alike = names[0] == self._names[0] and all(names) and len(names) > 1
        if len(shared) > 1 or (opens_alike and not has_digit(names)):
            raise Unmeasurable(
                f"{self._place}{number} is the header of another table. Keep one table to a file"
            )
        return False

    def _judge_above_header(self, row: DataRow, is_full: bool) -> DataRow:
        """Leave out a line above the header, or doubt it if it looks like a row of data."""
        time = self._totals.time
        is_timely = not time or is_value(str(row.cells.get(time)))
        if is_full and is_timely and sum(map(is_value, row.texts)) > 1:
            return row._replace(doubt="the row stands above the header. Move it below")
        return row._replace(left_out="above the header")

    def _judge_too_wide(self, row: DataRow, cells: list[str]) -> DataRow:
        width = len(self.titles)
        if any(map(EXACT_TOTAL.fullmatch, cells[width:])):  # as Google Analytics writes it
            return row._replace(left_out="a total")
        raise Unmeasurable(
            f"{self._place}{row.number} has {len(cells)} cells, and the header has {width}. "
            "Quote each cell that holds the separator"
        )
