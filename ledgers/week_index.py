"""Reading only as much of the weeks ledger as judging one week takes.

A row is some 50 KB, and a check needs only the ends of most: its week, ids and counted states. The
writer puts those first and last, so they can be had without parsing what lies between.
"""

import json
import re

from ..models.rows import FORMAT_VERSION, WeekRow, mapping
from ..models.week import Week
from .ledger import WEEKS, Reading
from .workspace import Workspace

_HEAD = re.compile(
    rb'\{"v": [1-%d], "recordedAt": "[^"]*", "via": "\w+", "week": "[^"]*", ' % FORMAT_VERSION
)
_TAIL = b'"countedStates": ['
_BUFFER_BYTES = 1 << 20


def read_around(workspace: Workspace, week: Week | None) -> Reading[WeekRow]:
    """Whole rows for the week, its neighbours and the last before it; the others' ends alone."""
    path, reading = WEEKS.path(workspace), Reading[WeekRow]()
    if not path.exists():
        return reading
    rows: dict[int, WeekRow] = {}
    skimmed: dict[int, int] = {}  # line number, and where the line starts
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        offset = 0
        for number, line in enumerate(file, 1):
            if row := _ends_of(line):
                skimmed[number] = offset
            if row := row or WEEKS.parse_line(workspace, number, line, reading):
                rows[number] = row
            offset += len(line)
        latest_before: Week | None = None
        for number, row in (
            sorted(rows.items(), key=lambda entry: entry[1].week, reverse=True) if week else ()
        ):
            if week is None or row.week > week + 1 or (latest_before and row.week < latest_before):
                continue
            if number in skimmed:
                file.seek(skimmed[number])
                if (whole := WEEKS.parse_line(workspace, number, file.readline(), reading)) is None:
                    del rows[number]
                    continue
                rows[number] = whole
            latest_before = row.week if row.week < week else None
    reading.rows.extend(rows.values())
    return reading


def _ends_of(line: bytes) -> WeekRow | None:
    head, tail = _HEAD.match(line), line.rfind(_TAIL)
    if head is None or tail < 0:
        return None
    try:
        return WEEKS.as_row(mapping(json.loads(head[0] + line[tail:])))
    except (ValueError, RecursionError):
        return None
