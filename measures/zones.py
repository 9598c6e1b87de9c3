"""Time zones as an export names them, in a cell or in the title of a column."""

import re
import unicodedata
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_AMERICAN_HOURS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "JST": 9, "CET": 1, "CEST": 2} | _AMERICAN_HOURS
_SPELT_OUT = {
    "(?:coordinated )?universal time(?: coordinated)?|greenwich mean time|zulu": "UTC",
    "協定世界時|世界標準時|グリニッジ標準時|协调世界时|협정 세계시": "UTC",
    "japan(?: standard)? time|日本時間|日本標準時": "Asia/Tokyo",
    "pacific time": "America/Los_Angeles",
    "eastern time": "America/New_York",
}
_INITIALS = {"PT": "America/Los_Angeles", "ET": "America/New_York"}
# A browser adds the zone's name to its offset, and so does Java.
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?):?(\d\d)?(?: ?\([\w ]+\)|\[[\w/]+\]| [A-Z]+)?")
_AREAS = "africa|america|asia|atlantic|australia|europe|pacific|us|etc"

# What a title may name a zone by. The first that is found stands, whether we know the zone or not.
_IN_TITLE = (
    r"(?i)(?:(?<![a-z])|(?=utc$))(?:utc|gmt)(?: ?[-+][\d:]+)?(?![a-z])",
    rf"(?i)\b(?:{_AREAS})/[\w/]+",
    r"(?i)(?:australian|aus?\.?) \w+ time",
    rf"(?i)(?<![a-z])(?:{'|'.join(_SPELT_OUT)})",
    r"(?i)(?:central|mountain|standard|daylight|summer|european) time|標準時|夏時間|标准时|표준시",
    r"(?i)(?<![a-z])(?:(?:[pmceibjk]|ae|nz|ce)[sd]t|cet)(?=[)\]]?$)",
)
_IN_BRACKETS = re.compile(
    r"(?!ISO$|UNIX$|EPOCH$|[YMDHS]+$)[A-Z]{2,5}|(?i:z|[pmce]t)|[-+]\d[\d:]*"
    r"|(?i:(?!local |unix |epoch ).+(?: time|zeit|時間|时间|시간)"
    r"|.*\b(?:tz|(?:time ?)?zone|hora|hor[aá]rio|heure|время)\b.*)"
)


def zone_named(name: str) -> tzinfo | None:
    """The zone of that name, if it means one thing everywhere. CST, IST and BST do not."""
    if offset := _OFFSET.fullmatch(name.upper()):
        sign = -1 if offset[1] == "-" else 1
        with suppress(ValueError):
            return timezone(sign * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if name.upper() in _HOURS:
        return timezone(timedelta(hours=_HOURS[name.upper()]))
    for words, key in _SPELT_OUT.items():
        if re.fullmatch(words, name, re.IGNORECASE):
            return ZoneInfo(key)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(_INITIALS.get(name.upper(), name if "/" in name else ""))
    return None


def zone_in_title(title: str) -> str:
    """The words of a title that may name a zone, as in `utc_time` and `Date (Berlin)`."""
    title = unicodedata.normalize("NFKC", title)
    for pattern in _IN_TITLE:
        if named := re.search(pattern, title):
            return named[0]
    for remark in re.findall(r"[(\[【]\s*(.+?)\s*[)\]】]", title):
        if _IN_BRACKETS.fullmatch(remark):
            return remark
    # To list the cities takes a moment, so most titles are spared it.
    if re.search(r"(?i)[(\[]|\w time$", title):
        words = f" {' '.join(re.findall('[a-z]+', title.lower()))} "
        return next((city for city in _cities() if f" {city} " in words), "")
    return ""


@cache
def _cities() -> list[str]:
    keys = (
        re.fullmatch(r"(?:A[fms]\w+|Australia|Europe)/(\w+)", key) for key in available_timezones()
    )
    return [key[1].lower().replace("_", " ") for key in keys if key]
