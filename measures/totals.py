"""Which rows of a file, in any format, sum up the others.

A labelled total is left out if it adds up, has no time, or has blank cells in a stock. Any other
row that may be a total makes its week unknown. A row with a time is taken for a sum only if it has
no name and no id, stands beside a blank or below an empty line, and every such row adds up too. So
three days that sold 10, 20 and 30 count as 60.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from .cells import is_blank, is_spelt_as_time, spelt_number

TOTAL = r"(?:grand |sub-? ?)?tota(?:l[se]?|al)|sum(?:me|a)?|gesamt|итого|[合総小总][計计]|합계"
EXACT_TOTAL = re.compile(rf"\**(?:{TOTAL})(?: ?\(.*\))? ?[:：]?\**", re.IGNORECASE)
_LOOSE_TOTAL = re.compile(rf"(?:{TOTAL})\b.*|(?P<ending>.* (?:{TOTAL})|average):?", re.IGNORECASE)
# Like a blank, these label a total only in a row that adds up.
VAGUE_TOTAL = r"[-–—=Σ]+$|(?:all|overall|summary|balance)\b|gesamt|[合総][計计]|\d+ items$"
TOTAL_MARKS = rf"tota|sum|gesamt|итого|計|计|합계|average|^(?:{VAGUE_TOTAL.lower()})"
ROW_ID = r"(?:(?:order|transaction|payment|charge|purchase|sale|invoice)[ _]?)?id"
SETTLED_BY_OF = "Leave it out with `of`, or delete it"
_MAY_BE_TOTAL = f"the row may be a total. {SETTLED_BY_OF}"
_MARKS = re.compile(f"(?m){TOTAL_MARKS}")
_VAGUE = re.compile(VAGUE_TOTAL, re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_MOST_SUMS_IN_TURN = 2  # a subtotal, and then the total


class DataRow(NamedTuple):
    number: int  # of its line, or its place in a list
    cells: Mapping[str, object]  # by title
    left_out: str = ""  # why it is no row of data
    doubt: str = ""  # why it may be none

    @property
    def texts(self) -> list[str]:
        return [str(cell).strip() for cell in self.cells.values() if cell not in (None, "")]


class Hints(NamedTuple):
    """What a measure says of its rows, by which they are found."""

    names: frozenset[str]  # in lower case: what its time is made of, or else all that it uses
    is_timed: bool
    only_counts: bool  # it has no time, and its value uses no column
    totals_meant: frozenset[str]  # it compares cells with these, so they mark no total


def is_total_label(text: str) -> bool:
    return bool(EXACT_TOTAL.fullmatch(text) or _LOOSE_TOTAL.fullmatch(text))


def is_value(cell: str) -> bool:
    return spelt_number(cell) is not None or is_spelt_as_time(cell)


def has_digit(cells: list[str]) -> bool:
    return any(map(_DIGIT.search, cells))


class RowLook(Enum):
    """What a row seems to be by itself. It takes the other rows to judge one that is not plain."""

    PLAIN = auto()
    SUSPECT = auto()
    DATED = auto()  # it has a time and no name, as a sum may, and as a sale may too


_Rows = Callable[[], Iterator[tuple[DataRow, RowLook]]]


class Totals:
    def __init__(self, titles: list[str], hints: Hints) -> None:
        self._titles, self._hints = titles, hints
        self._ids = [title for title in titles if re.fullmatch(ROW_ID, title.lower())]
        naming = (title for title in titles if title.lower() in hints.names)
        self.time = next(naming, None) if hints.is_timed else None

    def look_of(self, row: DataRow, has_gap: bool = False) -> RowLook:
        texts = row.texts
        is_marked = _MARKS.search("\n".join(texts).lower())
        if is_marked and self._label_in(row):
            return RowLook.SUSPECT
        is_bare = has_gap or len(texts) < len(self._titles)
        if not (is_marked or is_bare):
            return RowLook.PLAIN
        # A sum is numbers that are set apart, or that stand beside blanks or a vague label.
        time = str(row.cells.get(self.time) or "") if self.time else ""
        others = [text for text in texts if text != time and not spelt_number(text)]
        names = [text for text in others if not _VAGUE.match(text)]
        has_name = not (all(map(_DIGIT.search, names)) and all(map(is_spelt_as_time, names)))
        if has_name or others == texts or (others == names and not is_bare):
            return RowLook.PLAIN
        if has_digit([str(row.cells.get(title)) for title in self._ids]):
            return RowLook.PLAIN
        return RowLook.DATED if time or names else RowLook.SUSPECT

    def mark_totals(self, rows: _Rows) -> Iterator[DataRow]:
        """Yield every row, with totals left out or doubted. Those that were judged come last."""
        suspects: list[DataRow] = []
        dated: list[DataRow] = []
        in_turn, are_data = 0, False
        for row, look in rows():
            in_turn = in_turn + 1 if look == RowLook.DATED else 0
            are_data = are_data or in_turn > _MOST_SUMS_IN_TURN
            if look == RowLook.SUSPECT:
                suspects.append(row)
            elif look == RowLook.DATED and not are_data:
                dated.append(row)
            else:
                yield row
        are_sums = dated and not are_data and self._are_sums(dated, rows)
        yield from (row._replace(doubt=_MAY_BE_TOTAL if are_sums else "") for row in dated)
        if suspects:
            yield from self._judge_suspects(suspects, rows)

    def _are_sums(self, dated: list[DataRow], rows: _Rows) -> bool:
        """Whether each dated row adds up in most of its numbers. One alone may do so by chance."""
        plain, runs = _sums_around(rows, RowLook.DATED, self.time)
        summed: list[int] = []  # how many rows each adds up
        for row in dated:
            if plain.share_of(row) > 0.5:
                summed.append(plain.rows)
            elif runs[row.number].share > 0.5:
                summed.append(runs[row.number].rows)
        return len(summed) == len(dated) and max(summed) > 1

    def _label_in(self, row: DataRow) -> str:
        """The cell that calls the row a total, as `Total:` does and `Total Recall` may."""
        filled = [cell for cell in row.texts if cell.lower() not in self._hints.totals_meant]
        if exact := next(filter(EXACT_TOTAL.fullmatch, filled), None):
            return exact
        untimely = [cell for cell in filled if not is_spelt_as_time(cell)]
        words = [cell for cell in untimely if not spelt_number(cell)]
        is_label = len(words) == 1 and has_digit(untimely) and _LOOSE_TOTAL.fullmatch(words[0])
        return words[0] if is_label else ""

    def _judge_suspects(self, suspects: list[DataRow], rows: _Rows) -> Iterator[DataRow]:
        plain, runs = _sums_around(rows, RowLook.SUSPECT, self.time)
        count = plain.rows + sum(not self._label_in(row) for row in suspects)
        for row in suspects:
            is_below = row.number > plain.last_number
            is_sum = (plain.rows > 1 or len(suspects) == 1) and plain.share_of(row) > 0
            is_sum = is_sum or (runs[row.number].rows > 1 and runs[row.number].share > 0)
            if label := self._label_in(row):
                is_count = is_below and str(count) in row.texts[1:]
                yield self._judge_labelled(row, label, is_sum or is_count)
            elif self.time and row.doubt:  # prose, whose time decides unless it is plainly none
                is_words = " " in row.texts[0] and not has_digit(row.texts)
                yield row._replace(left_out="a note" if is_words else "", doubt="")
            elif is_sum:
                yield row._replace(doubt=_MAY_BE_TOTAL)
            elif (is_below and plain.rows) or plain.have_numbers_for_words_of(row):
                yield row
            else:
                yield row._replace(doubt="")

    def _judge_labelled(self, row: DataRow, label: str, adds_up: bool) -> DataRow:
        is_exact = EXACT_TOTAL.fullmatch(label) is not None
        opens_sparse_row = row.texts[0] == label and len(row.texts) < len(self._titles)
        is_timeless = self.time and row.cells.get(self.time) in (None, "", label)
        is_sure = adds_up or (opens_sparse_row and not self._hints.is_timed)
        if is_timeless or (is_exact and is_sure):
            return row._replace(left_out="a total", doubt="")
        ends_as_total = (loose := _LOOSE_TOTAL.fullmatch(label)) and loose["ending"]
        if is_exact or adds_up or ends_as_total or opens_sparse_row:
            return row._replace(doubt=f'{_MAY_BE_TOTAL}. If it is none, name "{label}" in `of`')
        return row


class _RowsAbove(NamedTuple):
    """The rows of data between a judged row and the one before it."""

    rows: int
    share: float  # of its numbers, that they add up to


def _sums_around(
    rows: _Rows, judged: RowLook, time: str | None
) -> tuple["_Sums", dict[int, _RowsAbove]]:
    """Sum all the rows of data, and apart from that the rows just above each judged row."""
    plain, run = _Sums(time), _Sums(time)
    runs: dict[int, _RowsAbove] = {}
    for row, look in rows():
        if look in (judged, RowLook.SUSPECT):
            runs[row.number], run = _RowsAbove(run.rows, run.share_of(row)), _Sums(time)
        elif not (row.left_out or row.doubt):
            plain.add(row)
            run.add(row)
    return plain, runs


def _numbers_in(row: DataRow) -> Iterator[tuple[tuple[str, str], float]]:
    """Each number of a row, by its column and the decimal mark under which it was read."""
    for title, cell in row.cells.items():
        if number := spelt_number(str(cell)):
            yield from (((title.lower(), mark), value) for mark, value in number.values.items())


class _Sums:
    """The sum of each column over some rows, to hold a possible total against."""

    def __init__(self, time: str | None) -> None:
        self._time = time and time.lower()  # which may be spelt as a number, and is never summed
        self.rows = self.last_number = 0
        self._sums: dict[tuple[str, str], float] = defaultdict(float)
        self._counts = Counter[tuple[str, str]]()

    def add(self, row: DataRow) -> None:
        self.rows, self.last_number = self.rows + 1, row.number
        for key, value in _numbers_in(row):
            self._sums[key] += value
            self._counts[key] += 1

    def share_of(self, row: DataRow) -> float:
        """The share of the row's numbers that equal these sums."""
        numbers = {key: value for key, value in _numbers_in(row) if value and key[0] != self._time}
        summed = {key[0] for key, value in numbers.items() if abs(self._sums[key] - value) < 0.006}
        return len(summed) / (len({title for title, _ in numbers}) or 1)

    def have_numbers_for_words_of(self, row: DataRow) -> bool:
        """Whether the row fills a column that is all numbers here, as a row of units does."""
        worded = {title.lower() for title, cell in row.cells.items() if not is_blank(str(cell))}
        numeric = {title for (title, _), count in self._counts.items() if count == self.rows}
        return self.rows > 1 and not worded.isdisjoint(numeric)
