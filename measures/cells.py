"""Reading a column's cells as numbers, times or truth values. Each is read whole, or not at all.

One reading serves a column in every file. A time may be ISO 8601, an epoch in seconds to
nanoseconds from 2001 on, a date in words, digits or kanji, or a spreadsheet's day number. A number
may have a currency sign, grouped thousands or an accountant's brackets. `4.5%` is 4.5, and `n/a`
and `-` are blanks. `true`, `yes` and `1` are true; `false`, `no`, `0` and a blank are false.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from .zones import zone_named

MISSING = ("", "-", "—", "–", "n/a", "#n/a", "null")  # in any column
BLANKS = (*MISSING, "na", "none", "nan")  # where no text is meant
_TRUTHS: dict[str, bool] = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}


class CellReading(NamedTuple):
    """What a cell says. A blank has neither a value nor a fault."""

    cell: str
    value: float | bool | datetime | None = None
    unit: str = ""
    fault: str = ""

    def complaint(self, title: str) -> str:
        return self.fault and f'the column {title} holds "{self.cell[:40]}", which {self.fault}'


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def _normalize(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").split())


def read_truths(cells: Collection[str]) -> Iterator[CellReading]:
    for cell in cells:
        if is_blank(cell) or cell.lower() in _TRUTHS:
            yield CellReading(cell, _TRUTHS.get(cell.lower()))
        else:
            yield CellReading(cell, fault="is not true or false. Compare the column with a text")


# Numbers.

# A backslash is a yen sign in Japanese encodings, and stays one when such a file is converted.
_UNIT = r"(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹₩]|[円원\\%])"
_NUMBER = re.compile(
    rf"(?P<before>[-+( ]*{_UNIT}?[-+( ]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*)(?P<power>[eE][-+]?\d\d?)?"
    rf"(?P<after>[ )]*{_UNIT}?[-) ]*)",
    re.ASCII,
)
_ACCOUNTANTS_ZERO = re.compile(rf"{_UNIT} ?-|- ?{_UNIT}")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_SAME_UNITS: dict[str, str] = {
    "USD": "$",
    "US$": "$",
    "EUR": "€",
    "GBP": "£",
    "KRW": "₩",
    "원": "₩",
    **dict.fromkeys(("JPY", "JP¥", "円", "\\"), "¥"),
}
# These currencies have no fractions, so a comma before three digits marks thousands.
_WHOLE_CURRENCY = re.compile(r"(?i)[¥￥円₩]|(?<![a-z])(?:jpy|yen|krw)(?![a-z])")
_OTHER_MARK = {".": ",", ",": "."}
_SHAPES = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d\d\d?)*[{other}]\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_LARGEST_EXACT = 2**53


class SpeltNumber(NamedTuple):
    values: dict[str, float]  # by each decimal mark that fits
    unit: str = ""
    is_bare: bool = False  # digits and one comma, as a list of two is as well


@lru_cache(maxsize=1 << 16)
def spelt_number(cell: str, title: str = "") -> SpeltNumber | None:
    """The number in a cell, if it holds one. The `title` of its column may name its currency."""
    plain = _normalize(cell)
    if _ACCOUNTANTS_ZERO.fullmatch(plain):
        return SpeltNumber(dict.fromkeys(_SHAPES, 0))
    if (parts := _NUMBER.fullmatch(plain)) is None:
        return None
    around = f"{parts['before']} {parts['after']}"
    sign = _SIGNS.get(re.sub(r"[^-+()]", "", around), 0)
    digits, power = re.sub(r"[ '’]", "", parts["digits"]), parts["power"] or ""
    values = {
        mark: sign * float(digits.replace(_OTHER_MARK[mark], "").replace(mark, ".") + power)
        for mark, shape in _SHAPES.items()
        if sign and shape.fullmatch(digits)
    }
    unit = ["", *re.findall(_UNIT, around)][-1]
    unit = _SAME_UNITS.get(unit, unit)
    if "," in digits and "." in values and _WHOLE_CURRENCY.search(unit or title):
        return SpeltNumber({".": values["."]}, unit)
    is_bare = re.fullmatch(r"\d+,\d+", plain) is not None
    return SpeltNumber(values, unit, is_bare) if values else None


def read_numbers(
    cells: Collection[str], title: str, decimal: str, has_floats: bool
) -> Iterator[CellReading]:
    """Read a column's cells with one decimal mark: `decimal`, or else the one that they show.

    `has_floats` says that the file itself stores some as fractions, which come with a point.
    """
    spelt = {cell: spelt_number(cell, title) for cell in sorted(cells)}
    telling = {cell: number for cell, number in spelt.items() if number and len(number.values) == 1}
    shown = {mark: cell for cell, number in telling.items() for mark in number.values}
    marks = {decimal} if decimal else set(shown)
    if has_floats:
        marks.add(".")
    elif not decimal and all(number.is_bare for number in telling.values()):
        marks.clear()
    mark = marks.pop() if len(marks) == 1 else ""
    doubt = "can be read in two ways"
    if len(shown) > 1:
        doubt = f'is in doubt, as "{shown["."]}" and "{shown[","]}" differ in their decimal marks'
    has_percents = any(number and number.unit == "%" for number in spelt.values())
    for cell, number in spelt.items():
        if is_blank(cell):
            yield CellReading(cell)
        elif number is None:
            yield CellReading(
                cell, fault="is no number. Correct it, or leave its row out with `of`"
            )
        elif fault := _fault_under(mark, number, doubt):
            yield CellReading(cell, fault=fault)
        else:
            value = number.values[mark or "."]
            bare_unit = "none" if has_percents else ""  # 20 beside $10 is dollars
            yield CellReading(cell, value, (number.unit or bare_unit) if value else "")


def _fault_under(mark: str, number: SpeltNumber, doubt: str) -> str:
    if mark and mark not in number.values:
        return f'does not fit `decimal: "{mark}"`'
    if not mark and number.values.get(".") != number.values.get(","):
        return f'{doubt}. Give the measure `decimal: ","` or `decimal: "."`'
    if abs(number.values[mark or "."]) >= _LARGEST_EXACT:
        return "has too many digits to compute with. Compare it with a text, in single quotes"
    return ""


# Times.

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_WEEKDAY = re.compile(
    r"(?i)^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b[.,]* ?| ?\([月火水木金土日]\)"
)
_CLOCK = re.compile(
    r"(?:T|,? (?:at |- )?|(?<=[日)])|^)(?P<half_first>午[前後])? ?(?P<hour>\d\d?)[:時]"
    r"(?P<minute>\d\d?)分?(?::?(?P<second>\d\d?)秒?(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>(?i:[ap]\.?m\b\.?)))?"
)
_NUMERIC_DAY = re.compile(r"(\d{1,4})[-/.年] ?(\d\d?)[-/.月] ?(\d{1,4})[日.]?")
_DAY, _MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", rf"(?P<m>{'|'.join(_MONTHS)})"
_NAMED_DAYS = [
    re.compile(r"[-/., ]*".join(parts), re.IGNORECASE)
    for parts in (
        (_MONTH, _DAY, r"\b(?P<y>\d{4}|\d\d)"),
        (_DAY, _MONTH, r"(?P<y>\d{4}|\d\d)"),
        (r"(?P<y>\d{4})", _MONTH, _DAY),
    )
]
_NEVER = re.compile(r"0|0000-00-00.*|0001-01-01.*")  # as databases and Go write no time
_ORDERS = ("dmy", "mdy", "ymd")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet has no zone
_YEARS = range(1970, 2200)


class _AmbiguousTime(Exception):
    """The cell is a time, but does not say which."""


def is_spelt_as_time(cell: str) -> bool:
    day = _parts_of_time(cell)[0]
    return any(shape.fullmatch(day) for shape in (_NUMERIC_DAY, *_NAMED_DAYS))


def numbers_of_day(cell: str) -> str:
    """The numbers of a cell's date, sorted so that its spelling is lost. Empty if it has none."""
    if not re.search(r"\d[-/.,年 ].*\d\d", cell):
        return ""
    day = _parts_of_time(cell)[0]
    for shape in (_NUMERIC_DAY, *_NAMED_DAYS):
        if parts := shape.fullmatch(day):
            numbers = (_MONTHS.get(part.lower()) or int(part) % 100 for part in parts.groups())
            return str(sorted(numbers))
    return ""


def _parts_of_time(cell: str) -> tuple[str, re.Match[str] | None, str]:
    """Split a cell into its day, its time of day and its zone."""
    plain = _normalize(cell)
    if (clock := _CLOCK.search(plain)) is None:
        return _WEEKDAY.sub("", plain.removesuffix("Z")), None, ""
    day, zone = plain[: clock.start()], plain[clock.end() :].strip()
    if late_year := re.search(r"(?:^| )\d{4}$", zone):  # as `date` and Twitter write it
        day, zone = f"{day} {late_year[0].strip()}", zone[: late_year.start()]
    return _WEEKDAY.sub("", day), clock, re.sub(r"^\((.*)\)$", r"\1", zone)


class TimeReader:
    """Reads one column onto the policy's clock, with one order of day and month for all of it."""

    def __init__(self, cells: Collection[str], pattern: str, zone: tzinfo, home: tzinfo) -> None:
        """`zone` is that of the times that name none, and `home` is the policy's."""
        self._zone, self._home = zone, home
        stated = "".join(re.findall(r"%-?([dmy])", pattern.replace("%Y", "%y")))
        self._orders = {stated} if stated in _ORDERS else _orders_that_fit(cells)
        # 2026122110 is a date and an hour. As epoch seconds, few of its column would look so.
        ten_digits = [cell for cell in cells if re.fullmatch(r"\d{10}", cell)]
        self._has_hours = all(map(_is_date_and_hour, ten_digits))

    def read(self, cell: str) -> CellReading:
        if is_blank(cell) or _NEVER.fullmatch(cell):
            return CellReading(cell)
        try:
            moment = self._read_moment(cell)
            if moment.tzinfo:
                moment = moment.astimezone(self._home).replace(tzinfo=None)
            if moment.year in _YEARS:
                return CellReading(cell, moment)
        except _AmbiguousTime as unclear:
            return CellReading(cell, fault=str(unclear))
        except (ValueError, OverflowError):
            pass
        fix = 'Give its form as `timeFormat: "%d/%m/%Y"`, or leave its row out with `of`'
        return CellReading(cell, fault=f"is no usable time. {fix}")

    def _read_moment(self, cell: str) -> datetime:
        """A day with no clock is that day in every zone, so it comes without one."""
        if re.fullmatch(r"[\d.]+|\d{8}T.*|\d{4}-?W\d\d(-?\d)?", cell) and cell.count(".") < 2:
            return self._read_compact(cell)
        day, clock, zone = _parts_of_time(cell)
        if clock is None:
            return datetime.combine(self._read_day(day), time.min)
        hour, half = int(clock["hour"]), clock["half"] or clock["half_first"]
        if half and hour <= 12:
            hour = hour % 12 + (12 if half[0] in "pP" or half == "午後" else 0)
        of_day = time(hour, int(clock["minute"]), int(clock["second"] or 0))
        moment = datetime.combine(self._read_day(day), of_day, self._zone)
        if zone in ("", moment.tzname()):
            return moment
        if named := zone_named(zone):
            return moment.replace(tzinfo=named)
        if re.fullmatch(r"[A-Z]{2,5}|.* Time", zone):
            raise _AmbiguousTime(
                "does not name one zone. Say which with `timezone`, as in Asia/Kolkata"
            )
        raise ValueError(cell)

    def _read_compact(self, cell: str) -> datetime:
        if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):
            moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86400))
            return moment.replace(tzinfo=self._zone if "." in cell else None)
        if re.fullmatch(r"\d{12}|\d{14}", cell) or (self._has_hours and _is_date_and_hour(cell)):
            cell = f"{cell[:8]}T{cell[8:]}"
        elif epoch := re.fullmatch(r"([1-3]\d{9})(\d{3}){0,3}(\.\d*)?", cell):
            if _is_date_and_hour(cell):
                raise _AmbiguousTime('may be epoch seconds. If not, add `timeFormat: "%Y%m%d%H"`')
            return datetime.fromtimestamp(int(epoch[1]), self._zone)
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or self._zone) if "T" in cell else moment

    def _read_day(self, text: str) -> date:
        for shape in _NAMED_DAYS:
            if named := shape.fullmatch(text):
                return _date(named["y"], _MONTHS[named["m"].lower()], named["d"])
        if not (days := _days_by_order(text)):
            raise ValueError(text)
        if text[:4].isdecimal():
            return days["ymd"]
        possible = {days.get(order) for order in self._orders}
        if len(possible) != 1:
            raise _AmbiguousTime(
                "does not say which is the day. Give the measure "
                '`timeFormat: "%d/%m/%Y"` or `timeFormat: "%m/%d/%Y"`'
            )
        if (day := possible.pop()) is None:
            raise ValueError(text)
        return day


def _date(year: str, month: str | int, day: str) -> date:
    if len(year) not in (2, 4):
        raise ValueError(year)
    return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))


@lru_cache(maxsize=1 << 14)
def _days_by_order(text: str) -> dict[str, date]:
    """Each day that three numbers may mean."""
    days: dict[str, date] = {}
    if numbers := _NUMERIC_DAY.fullmatch(text):
        for order in _ORDERS:
            part = dict(zip(order, numbers.groups(), strict=True))
            with suppress(ValueError):
                days[order] = _date(part["y"], part["m"], part["d"])
    return days


def _orders_that_fit(cells: Collection[str]) -> set[str]:
    days = {_parts_of_time(cell)[0] for cell in cells}
    fitting = (_days_by_order(day) for day in days if not day[:4].isdecimal())
    return set[str](_ORDERS).intersection(*filter(None, fitting))


def _is_date_and_hour(cell: str) -> bool:
    shape = r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])"
    return re.fullmatch(shape, cell) is not None
