"""Numbers as spreadsheets write them. Where a cell has two readings, the measure must say which."""

import re
import unicodedata
from collections.abc import Collection

from .data_files import Unmeasurable

BLANKS = ("", "-", "—", "–", "n/a", "na", "null", "none", "nan", "#n/a")

_UNIT = r"(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹₩]|円|%)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?){_UNIT}?(?P<late_sign>-?)(?P<digits>[.,]?\d[\d.,]*)"
    rf"(?P<power>[eE][-+]?\d\d?)?{_UNIT}?\)?(?P<last_sign>-?)"
)
_OTHER = {".": ",", ",": "."}
_SHAPES = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d\d\d?)*[{other}]\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, other in _OTHER.items()
}


def looks_like_number(cell: str) -> bool:
    return _parts(cell) is not None


def decimal_mark_of(cells: Collection[str]) -> str:
    """The mark that a column's own cells settle, as 1,234.50 does; else nothing."""
    marks: set[str] = set()
    for parts in filter(None, map(_parts, cells)):
        digits = parts["digits"]
        fitting = [mark for mark, shape in _SHAPES.items() if shape.fullmatch(digits)]
        # 3,5 may also be a list of two, so a comma alone settles nothing.
        if fitting == ["."] or (fitting == [","] and "." in digits):
            marks.update(fitting)
    return marks.pop() if len(marks) == 1 else ""


def read_number(cell: str, column: str, mark: str) -> float | None:
    """None for a blank. With no `mark`, only a cell with neither point nor comma is read."""
    if cell.strip().lower() in BLANKS:
        return None
    if (parts := _parts(cell)) is None:
        raise Unmeasurable(
            f'the column {column} holds "{cell[:40]}", which is no number. '
            f"Correct it, or pass over such cells with try_cast({column} AS DOUBLE)"
        )
    digits = parts["digits"]
    if not mark and not digits.isdecimal():
        raise ambiguous_number(cell, column)
    mark = mark or "."
    if not _SHAPES[mark].fullmatch(digits):
        raise Unmeasurable(
            f'the column {column} holds "{cell[:40]}", which does not fit `decimal: "{mark}"`'
        )
    number = float(digits.replace(_OTHER[mark], "").replace(mark, ".") + (parts["power"] or ""))
    is_negative = parts["sign"] in ("-", "(") or parts["late_sign"] or parts["last_sign"]
    return -number if is_negative else number


def ambiguous_number(cell: str, column: str) -> Unmeasurable:
    return Unmeasurable(
        f'the column {column} holds "{cell[:40]}", which can be read in two ways. '
        'Give the measure `decimal: ","` or `decimal: "."`'
    )


def _parts(cell: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return _NUMBER.fullmatch(re.sub(r"[\s'’]", "", plain))
