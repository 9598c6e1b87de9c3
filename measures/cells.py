"""Reading a cell as a number or a time, in the forms that spreadsheets and services write."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from .definitions import Unmeasurable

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

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})[a-z]*", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?P<half_first>午[前後])? ?(?P<hour>\d\d?)[:時](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d?)秒?(?:[.,]\d+)?)? ?(?P<half>(?i:[ap]\.?m\b\.?))?"
    r" ?(?P<zone>[A-Z][a-z]+/[\w/]+|[A-Z]{1,5}\b|z\b)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?"
)
_DATE = re.compile(r"\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d{1,4}")
# Only those that mean one thing everywhere. CST, IST and BST do not.
_AMERICAN_HOURS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "JST": 9, "CET": 1, "CEST": 2} | _AMERICAN_HOURS
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet has no zone
_YEARS = range(1970, 2200)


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


# Times in the forms that DuckDB does not read by itself.


def looks_like_time(cell: str) -> bool:
    plain = _plain(cell)
    has_month = _MONTH.search(plain) and len(re.findall(r"\d+", plain)) > 1
    return bool(_DATE.match(plain) or (has_month and len(plain) < 40))


class TimeReader:
    """Reads one column. Whether the day or the month comes first is settled for all of it."""

    def __init__(self, column: str, cells: Collection[str], zone: tzinfo, pattern: str) -> None:
        self._column, self._zone = column, zone
        self._order = "".join(re.findall(r"%-?([dmy])", pattern.replace("%Y", "%y")))
        if sorted(self._order) != sorted("dmy"):
            self._order = _order_shown_by(cells)

    def read(self, cell: str) -> datetime | None:
        """The time on the policy's clock. None if the cell holds none."""
        try:
            moment = self._moment(_plain(cell))
            if moment.tzinfo:
                moment = moment.astimezone(self._zone).replace(tzinfo=None)
        except (ValueError, OverflowError, KeyError):
            return None
        return moment if moment.year in _YEARS else None

    def _moment(self, text: str) -> datetime:
        if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):
            return _SPREADSHEET_EPOCH + timedelta(days=float(text))
        if re.fullmatch(r"\d{12}|\d{14}", text):
            text = f"{text[:8]}T{text[8:]}"
        if re.fullmatch(r"\d{8}(T.*)?|\d{4}-?W\d\d.*", text):
            return datetime.fromisoformat(text)
        if (clock := _CLOCK.search(text)) is None:
            return self._day(text)
        rest = re.sub(r"\(.*\)|\[.*\]", "", text[clock.end() :])
        hour, half = int(clock["hour"]), clock["half"] or clock["half_first"]
        if half:
            hour = hour % 12 + (12 if half[0] in "pP" or half == "午後" else 0)
        moment = self._day(f"{text[: clock.start()]} {rest}").replace(
            hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0)
        )
        return moment.replace(tzinfo=self._zone_in(clock, moment))

    def _day(self, text: str) -> datetime:
        numbers: list[str] = re.findall(r"\d+", text)
        if month := _MONTH.search(text):
            day, year = sorted(numbers, key=len)
            parts = {"d": day, "m": str(_MONTHS.index(month[1].lower()) + 1), "y": year}
        elif len(numbers) != 3:
            raise ValueError(text)
        elif len(numbers[0]) == 4:
            parts = dict(zip("ymd", numbers, strict=True))
        elif self._order:
            parts = dict(zip(self._order, numbers, strict=True))
        else:
            raise Unmeasurable(
                f'the column {self._column} holds "{text.strip()[:40]}", which does not say which '
                'is the day. Give the measure `timeFormat: "%d/%m/%Y"` or `timeFormat: "%m/%d/%Y"`'
            )
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        return datetime(year, int(parts["m"]), int(parts["d"]))  # noqa: DTZ001 - none is given

    def _zone_in(self, clock: re.Match[str], moment: datetime) -> tzinfo | None:
        name = clock["zone"] or ""
        if clock["offset"]:
            hours, minutes = re.findall(r"(\d\d?):?(\d\d)?$", clock["offset"])[0]
            sign = -1 if clock["offset"].startswith("-") else 1
            return timezone(sign * timedelta(hours=int(hours), minutes=int(minutes or 0)))
        if not name or name == self._zone.tzname(moment):
            return None
        if "/" in name:
            return ZoneInfo(name)
        if name.upper() not in _ZONE_HOURS:
            raise Unmeasurable(
                f"the column {self._column} names the zone {name}, which is not one zone. Say "
                f"which, as in `time: replace({self._column}, '{name}', '+08:00')`"
            )
        return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))


def _plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _order_shown_by(cells: Collection[str]) -> str:
    """A day above 12 anywhere in the column shows it, unless another cell shows the opposite."""
    shape = re.compile(r"(?<!\d)(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d{4}")
    orders: set[str] = set()
    for match in filter(None, map(shape.search, cells)):
        if int(match[1]) > 12 >= int(match[2]):
            orders.add("dmy")
        elif int(match[2]) > 12 >= int(match[1]):
            orders.add("mdy")
    return orders.pop() if len(orders) == 1 else ""
