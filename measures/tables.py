"""A measure's files as one SQL table: each row with its place, its time, and its cells as text.

The files of a glob must name and spell each column alike. Without a `key`, a week is unknown if two
files that reach it share a row or an id, or are named as copies. Equal rows within one file are two
rows.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, tzinfo
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

from ..models.json_values import mapping
from .cells import MISSING, TimeReader, numbers_of_day, spelt_number
from .currencies import currency_columns
from .data_files import naming_failures, open_file
from .database import Database, QueryFailed, identifier, literal, literals
from .expressions import Naming, Plan
from .job import Unmeasurable
from .records import Shapes
from .totals import ROW_ID, Hints, is_total_label
from .zones import zone_in_title, zone_named

# The table's own columns. The others are named as the files' are, in lower case.
FILE, NUMBER, TIME = '"$file"', '"$number"', '"$time"'
LEFT_OUT, DOUBT = '"$left out"', '"$doubt"'  # as a row's
TIME_FAULT = '"$time fault"'
SHOWN = '"$shown"'  # all of its cells, as JSON
_IDENTITY = '"$identity"'
_SUBJECT = '"$subject"'  # the same without its numbers, which a later export may revise

MONDAY = f"date_trunc('week', {TIME})::DATE"

ROUNDED = "holds an id that a spreadsheet has rounded. Export it again, with the ids as text"

_ABSENT, _TWICE = object(), object()
_ZONE_COLUMNS = {"timezone", "time zone", "time_zone"}
_ENDS_IN_CLOCK = r"(?i)[ T]\d+(:\d\d)+(\.\d+)?( ?[ap]m)?$"
_NEEDS_NO_ZONE = (  # a day alone, a time with its offset, or epoch time
    r"\d+[-/.年]\d+[-/.月]\d+日?|.*:\d\d(\.\d+)? ?(Z|UTC|GMT|[-+]\d\d:?\d\d)|1\d{9,}"
)
_COPY_MARK = re.compile(r"( ?\(\d+\)| (- )?copy( \d+)?)+(?=\.)", re.IGNORECASE)


def hints_of(plan: Plan) -> Hints:
    """What a plan says of its rows. Plans with the same source and hints share a table."""
    is_timed = bool(plan.time.text)
    texts = (text for expression in plan.expressions for text in expression.texts)
    return Hints(
        plan.time.names if is_timed else frozenset(use.column for use in plan.uses),
        is_timed,
        not is_timed and not plan.value.uses,
        frozenset(text.lower() for text in texts if is_total_label(text)),
    )


def is_rounded(cell: str) -> str:
    """SQL for whether it is a long id that has lost its last digits, as 1.23457E+18 has."""
    return rf"(contains({cell}, '+') AND regexp_matches({cell}, '\b\d([.,]\d+)?[eE]\+[1-9]\d\b'))"


class Table:
    def __init__(self, database: Database, plans: list[Plan], names: list[str]) -> None:
        first = plans[0]
        self.database, self.source, self._time = database, first.request.source, first.time
        self.files = [open_file(database, name, self.source, hints_of(first)) for name in names]
        self.floats: set[str] = set()  # the columns in which a file stores fractions as such
        self.nested: set[str] = set()  # those that hold lists or objects, here as JSON
        self._present = [set(map(str.lower, file.titles)) for file in self.files]
        self._row_counts = [0] * len(names)
        self.shapes = [Shapes() for _ in names]
        self._is_shown = any(plan.request.week for plan in plans)
        self._wanted = {*first.time.names, *first.key.names}
        expressions = [expression for plan in plans for expression in plan.expressions]
        self._wanted.update(*(expression.columns for expression in expressions))
        self._perhaps = {name for one in expressions for name in one.inner_names}
        titles = {title for file in self.files for title in file.titles}
        summed = {column for plan in plans for column in plan.value.columns}
        self.currency_columns = currency_columns(titles, summed)
        self._perhaps.update(self.currency_columns)
        self._perhaps -= self._wanted
        self._wanted |= self._perhaps
        self.rows = self._read_in_place() or self._read_row_by_row()
        self.spans = self._spans()
        if len(names) > 1:
            self._settle_overlaps(first.key)
        doubtful = f"FROM {self.rows} WHERE coalesce({DOUBT}, {TIME_FAULT}) IS NOT NULL LIMIT 1"
        self.has_doubts = bool(database.select(f"SELECT 1 {doubtful}"))

    def place(self, file: int, number: int) -> str:
        return f"{self.files[file].place}{number}"

    def title(self, column: str) -> str:
        """A column's title as the files spell it."""
        titles = (title for file in self.files for title in file.titles)
        return next((title for title in titles if title.lower() == column), column)

    def has(self, column: str) -> bool:
        return any(column in present for present in self._present)

    def files_without(self, column: str, is_optional: bool) -> list[int]:
        """The files that lack a column. Raises if all do.

        A JSON file of one row may lack a key that is optional.
        """
        lacking = [
            index
            for index, present in enumerate(self._present)
            if column not in present and (present or self._row_counts[index])
        ]
        if lacking and not self.has(column):
            raise self.no_column(lacking[0], column)
        return [
            index
            for index in lacking
            if not (is_optional and self.files[index].is_json and self._row_counts[index] == 1)
        ]

    def no_column(self, index: int, column: str) -> Unmeasurable:
        file = self.files[index]
        twins = [title for title in file.titles if re.sub(r"_\d+$", "", title).lower() == column]
        if len(twins) > 1:
            choices = " or ".join(map(identifier, twins))
            return Unmeasurable(f'{file.name} has the column "{column}" twice. Write {choices}')
        titles = ", ".join(file.titles[:30])
        return Unmeasurable(
            f'{file.name} has no column "{column}". Its columns are: {titles}. '
            "In SQL a text stands in single quotes"
        )

    def _read_in_place(self) -> str:
        """SQL for the rows if DuckDB can read the one file by itself, and otherwise nothing."""
        file, *others = self.files
        if others or file.in_place is None:
            return ""
        cells = {title.lower(): identifier(title) for title in file.titles}
        columns = [
            f"nfc_normalize({cells.get(name, 'NULL')}) AS {identifier(name)}"
            for name in sorted(self._wanted)
        ]
        if self._is_shown or not columns:
            columns.append(f'to_json("$row") AS {SHOWN}')
        with suppress(QueryFailed):
            query = f'SELECT {", ".join(columns)} FROM ({file.in_place.query}) AS "$row"'
            table = self._with_time(query)
            self.floats = set(map(str.lower, file.in_place.floats))
            self.files = [file._replace(place=f"{file.name}, row ")]
            own = f"0 AS {FILE}, NULL::VARCHAR AS {LEFT_OUT}, NULL::VARCHAR AS {DOUBT}"
            number = f"rowid + {file.in_place.first_number} AS {NUMBER}"
            return f"(SELECT *, {own}, {number} FROM {table})"
        return ""

    def _read_row_by_row(self) -> str:
        own = {FILE: "INT", NUMBER: "INT", _IDENTITY: "BIGINT", _SUBJECT: "BIGINT"}
        own |= dict.fromkeys((LEFT_OUT, DOUBT, SHOWN), "VARCHAR")
        wanted = sorted(self._wanted)
        columns = {name.strip('"'): kind for name, kind in own.items()}
        written = self.database.written(
            columns | dict.fromkeys(wanted, "VARCHAR"), self._flat_rows(wanted)
        )
        try:
            return self._with_time(f"FROM {written}")
        except QueryFailed as failure:
            raise failure.of_key("time") from None

    def _flat_rows(self, wanted: list[str]) -> Iterator[list[object]]:
        identifying = self._identifying_columns()
        for index, file in enumerate(self.files):
            with naming_failures(file.name):
                for number, spelt, left_out, doubt in file.rows():
                    self._row_counts[index] += 1
                    cells = {} if left_out else _in_lower_case(spelt)
                    gists = tuple(_normalize_cell(cells.get(name)) for name in identifying)
                    words = tuple(gist for gist in gists if isinstance(gist, str) and gist)
                    shown = json.dumps(spelt, default=str) if self._is_shown else ""
                    present: set[str] = set()
                    texts = [self._cell(cells, name, present, index, number) for name in wanted]
                    self._present[index] |= present
                    if file.is_json and not left_out:
                        self.shapes[index].add(number, cells, present)
                    yield [index, number, hash(gists), hash(words), left_out, doubt, shown, *texts]

    def _cell(
        self, cells: Mapping[str, object], column: str, present: set[str], file: int, number: int
    ) -> str:
        """A row's cell as text. If the row has the column, its name is added to `present`."""
        value = cells.get(column, _ABSENT)
        if value is _ABSENT and "." in column:
            value = cells
            for key in column.split("."):
                if value is not _TWICE:
                    value = _in_lower_case(mapping(value)).get(key, _ABSENT)
        if value is _ABSENT:
            return ""
        present.add(column)
        if isinstance(value, str):
            return unicodedata.normalize("NFC", value.strip())
        if value is _TWICE:
            why = f'has the key "{column}" twice, in upper and lower case. Rename one'
            raise Unmeasurable(f"{self.place(file, number)} {why}")
        if isinstance(value, float):
            self.floats.add(column)
        elif type(value) in (dict, list):
            self.nested.add(column)
            return json.dumps(value)
        return "" if value is None else str(value).lower()

    # Times.

    def _cell_named_by(self, naming: Naming, key: str) -> tuple[str, list[str]]:
        """SQL for the cell that `time` or `key` names, and the columns that it is made of."""
        title = naming.text.lower()
        is_title = naming.fault or self.has(title)
        columns = [title] if is_title else sorted(naming.expression.columns)
        if naming.fault and "'" in title:
            raise Unmeasurable(naming.fault)
        for column in columns:
            for index in self.files_without(column, is_optional=key == "time"):
                raise self.no_column(index, column)
        return identifier(title) if is_title else f"{naming.expression.sql}::VARCHAR", columns

    def _with_time(self, query: str) -> str:
        # Or a slip in a subquery would name a blank column of ours.
        if absent := self._perhaps.difference(*self._present):
            query = f"SELECT * EXCLUDE ({', '.join(map(identifier, absent))}) FROM ({query})"
        if not self._time.text:
            untimed = f"NULL::TIMESTAMP AS {TIME}, NULL::VARCHAR AS {TIME_FAULT}"
            return self.database.stored(f"SELECT *, {untimed} FROM ({query})")
        cell, columns = self._cell_named_by(self._time, "time")
        table = self.read_times(query, cell, columns)
        zones = sorted(filter(self.has, _ZONE_COLUMNS.difference(columns)))
        zoneless = f"SELECT 1 FROM {table} WHERE regexp_matches({cell}, '{_ENDS_IN_CLOCK}') LIMIT 1"
        if zones and not self._stated_zone(columns)[1] and self.database.select(zoneless):
            zone = identifier(self.title(zones[0]))
            raise Unmeasurable(
                f"{self.source.pattern} has its zones in the column {zone}. "
                f"End `time` with `|| ' ' || {zone}`, or give the measure `timezone`"
            )
        return table

    def read_times(self, query: str, cell: str, columns: list[str]) -> str:
        """A table of the query's rows, with the time that the cell holds, or else its fault.

        SQL reads those that are plainly written, and Python each distinct one of the others.
        """
        database, pattern = self.database, self.source.time_format
        stated_in, name = self._stated_zone(columns)
        zone = ZoneInfo(name) if self.source.timezone else zone_named(name)
        zoneless = f"FROM ({query}) WHERE NOT regexp_full_match({cell}, '{_NEEDS_NO_ZONE}')"
        if name and not zone and database.select(f"SELECT 1 {zoneless} LIMIT 1"):
            raise Unmeasurable(
                f"the column {stated_in} may name a zone, and does not say plainly which. "
                "Give the measure `timezone`, as in America/Chicago"
            )
        zone = zone or database.zone
        plain = _plain_time(cell, pattern, zone if zone != database.zone else None)
        added = f"{plain} AS {TIME}, NULL::VARCHAR AS {TIME_FAULT}"
        table = database.stored(f"SELECT *, {added} FROM ({query})")
        found = database.select(f"SELECT DISTINCT {cell} FROM {table} WHERE {TIME} IS NULL")
        if cells := [cell for (cell,) in found if cell]:
            title = self.title(columns[0]) if len(columns) == 1 else "`time`"
            reads = map(TimeReader(cells, pattern, zone, database.zone).read, cells)
            read = database.written(
                {"$cell": "VARCHAR", "$value": "TIMESTAMP", "$fault": "VARCHAR"},
                ((read.cell, read.value, read.complaint(title)) for read in reads),
            )
            database.select(
                f'UPDATE {table} SET {TIME} = "$value", {TIME_FAULT} = "$fault" '
                f'FROM {read} WHERE {cell} = "$cell"'
            )
        return table

    def _stated_zone(self, columns: list[str]) -> tuple[str, str]:
        """Where a zone is stated for the times that name none, and the words that state it."""
        if self.source.timezone:
            return "", self.source.timezone
        if ending := re.search(r"%. ?(Z|UTC|GMT|[-+]\d\d:?\d\d)$", self.source.time_format):
            return "`time`", ending[1]
        for title in (self.source.time_format, *map(self.title, columns)):
            if name := zone_in_title(title):
                return title, name
        return "", ""

    def cut_weeks(self) -> tuple[str, set[date] | None]:
        """Why rows may be missing, if the files are pages of a reply that goes on.

        It comes with the Mondays of the weeks that may lack rows, or None if any may.
        """
        if not all(file.has_more() for file in self.files):
            return "", set()
        cause = f"{self.files[-1].name} is one page of more. Save them all, and give `from` a glob"
        step = f"{MONDAY} - lag({MONDAY}) OVER (PARTITION BY {FILE} ORDER BY {NUMBER})"
        ((falls, rises, first, last),) = self.database.select(
            "SELECT min(step) < 0, max(step) > 0, min(monday), max(monday) FROM "
            f"(SELECT {step} AS step, {MONDAY} AS monday FROM {self.rows} WHERE {TIME} IS NOT NULL)"
        )
        if first is None or (falls and rises):  # the rows are in no order of time
            return cause, None
        if falls or rises:
            return cause, {first if falls else last}
        return cause, {first, last}

    def _spans(self) -> dict[int, tuple[date, date]]:
        """The first and the last day of each file."""
        found = self.database.select(
            f"SELECT {FILE}, min({TIME})::DATE, max({TIME})::DATE FROM {self.rows} "
            f"GROUP BY 1 HAVING count({TIME}) > 0"
        )
        return {file: (first, last) for file, first, last in found}

    # Exports that overlap.

    def _identifying_columns(self) -> list[str]:
        """The columns in which rows of two files must agree, with their time, to be one row."""
        if len(self.files) == 1:
            return []
        filled = [present for present in self._present if present] or [set[str]()]
        common = filled[0].intersection(*filled) - self._time.names
        ids = {column for column in common if re.fullmatch(ROW_ID, column)}
        return sorted(ids if ids and not self.source.key else common)

    def _settle_overlaps(self, key: Naming) -> None:
        database, rows = self.database, self.rows
        if key.text:
            try:
                self._keep_the_newest(key)
            except QueryFailed as failure:
                raise failure.of_key("key") from None
        sharing = database.select(
            f"SELECT DISTINCT list_sort(list(DISTINCT {FILE})) FROM {rows} "
            f"WHERE {LEFT_OUT} IS NULL GROUP BY {_IDENTITY}, {TIME} "
            f"HAVING min({FILE}) < max({FILE})"
        )
        groups: list[list[int]] = [files for (files,) in sharing]
        groups += self._sharing_a_respelt_time()
        if not key.text:
            groups += self._named_as_copies() + self._sharing_a_day()
        if not groups:
            return
        one, other = (self.files[index].name for index in min(groups)[:2])
        doubt = f"the row may be there twice, as {one} and {other} overlap. "
        doubt += "Give the measure `key`, the column that identifies a row, such as its id or day"
        overlapping = f"{FILE} IN {sorted({index for group in groups for index in group})}"
        database.select(
            f"UPDATE {rows} SET {DOUBT} = {literal(doubt)} WHERE rowid IN ("
            f"SELECT rowid FROM {rows} WHERE {overlapping} AND {LEFT_OUT} IS NULL "
            f"QUALIFY count(DISTINCT {FILE}) OVER (PARTITION BY {MONDAY}) > 1)"
        )

    def _keep_the_newest(self, key: Naming) -> None:
        """Keep each key's rows from its newest file, and doubt those with no usable key."""
        cell = self._cell_named_by(key, "key")[0]
        is_blank = f"lower(coalesce({cell}, '')) IN {literals(MISSING)}"
        is_unnamed = f"({is_blank} OR {is_rounded(cell)})"
        identity = cell
        if key.text.lower() == self._time.text.lower():
            identity = f"coalesce({TIME}::VARCHAR, {cell})"
        rank = f"{self._ranks_by_age()}[{FILE} + 1]"
        self.database.select(
            f"UPDATE {self.rows} SET {LEFT_OUT} = 'in a newer file too' WHERE rowid IN ("
            f"SELECT rowid FROM {self.rows} WHERE NOT {is_unnamed} "
            f"QUALIFY {rank} < max({rank}) OVER (PARTITION BY {identity}))"
        )
        doubt = f"the row may be in another file too, and its `key` {key.text} "
        blank = literal(f"{doubt}is blank. Fill it in, or leave the row out with `of`")
        self.database.select(
            f"UPDATE {self.rows} AS own "
            f"SET {DOUBT} = if({is_blank}, {blank}, {literal(doubt + ROUNDED)}) "
            f'WHERE {is_unnamed} AND EXISTS (FROM (SELECT {FILE}, min({TIME})::DATE AS "$first", '
            f'max({TIME})::DATE AS "$last" FROM {self.rows} GROUP BY 1) AS other '
            f"WHERE other.{FILE} <> own.{FILE} "
            f'AND coalesce(own.{TIME}::DATE BETWEEN "$first" AND "$last", {not self._time.text}))'
        )

    def _sharing_a_respelt_time(self) -> list[list[int]]:
        """Pairs of files with equal rows whose times differ as if a zone or clock were lost."""
        if not self._time.text:
            return []
        cell = self._cell_named_by(self._time, "time")[0]
        form = r"regexp_replace({}, '\d+|\pL\pL+', '0', 'g')".format
        found = self.database.select(
            f"SELECT DISTINCT list_sort([file, prior.file]) FROM (SELECT *, lag(timed) OVER "
            f"(PARTITION BY gist ORDER BY moment) AS prior FROM (SELECT {FILE} AS file, "
            f"{_IDENTITY} AS gist, {TIME} AS moment, {cell} AS cell FROM {self.rows} "
            f"WHERE {LEFT_OUT} IS NULL) AS timed) "
            "WHERE file <> prior.file AND moment < prior.moment + INTERVAL 1 DAY "
            f"AND ({form('cell')} <> {form('prior.cell')} "
            "OR prior.moment IN (date_trunc('minute', moment), date_trunc('day', moment)))"
        )
        return [files for (files,) in found]

    def _named_as_copies(self) -> list[list[int]]:
        """Groups of files named like sales.csv and `sales (1).csv`, which may be one export."""
        by_name: dict[str, list[int]] = {}
        for index, file in enumerate(self.files):
            by_name.setdefault(_COPY_MARK.sub("", file.name), []).append(index)
        return [files for files in by_name.values() if len(files) > 1]

    def _sharing_a_day(self) -> list[list[int]]:
        """Exports of one row a day, of which one ends on the day on which the next begins.

        Those that share more days, and agree in none, are of different things.
        """
        if any(re.fullmatch(ROW_ID, column) for column in self._identifying_columns()):
            return []
        timed = f"FROM {self.rows} WHERE {LEFT_OUT} IS NULL AND {TIME} IS NOT NULL"
        alike = f"{_SUBJECT}, {TIME} HAVING count(*) > 1"
        found = self.database.select(
            f"SELECT DISTINCT list({FILE}) {timed} "
            f"AND {FILE} NOT IN (SELECT {FILE} {timed} GROUP BY {FILE}, {alike}) GROUP BY {alike}"
        )
        spans = self.spans
        return [
            [earlier, later]
            for (files,) in found
            for earlier, later in pairwise(sorted(files, key=spans.__getitem__))
            if spans[earlier][1] == spans[later][0] and spans[earlier] != spans[later]
        ]

    def _ranks_by_age(self) -> list[int]:
        """Rank the files, oldest first. Those saved at once go by last day, then by name."""
        saved = [Path(file.name).stat().st_mtime for file in self.files]
        gaps = [later for earlier, later in pairwise(sorted(saved)) if later - earlier >= 1]

        def age(index: int) -> tuple[object, ...]:
            last_day = self.spans[index][1] if index in self.spans else date.min
            stem = Path(self.files[index].name).with_suffix("")
            name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(stem))
            return sum(gap <= saved[index] for gap in gaps), last_day, name

        oldest_first = sorted(range(len(saved)), key=age)
        return sorted(range(len(saved)), key=oldest_first.__getitem__)


def _in_lower_case(cells: Mapping[str, object]) -> dict[str, object]:
    """The cells by lower-case title. Where two such titles disagree, the cell is `_TWICE`."""
    lowered = {title.lower(): cell for title, cell in cells.items()}
    if len(lowered) < len(cells):
        twins = [title.lower() for title, cell in cells.items() if lowered[title.lower()] != cell]
        lowered |= dict.fromkeys(twins, _TWICE)
    return lowered


def _normalize_cell(value: object) -> object:
    """What stays the same of a cell when its file is saved in another way."""
    text = "" if value is None else str(value).strip()
    if text.isdecimal() and len(text) > 15:
        return text
    if number := spelt_number(text):
        return max(number.values.values(), key=abs)
    return numbers_of_day(text) or text.lower()


def _plain_time(cell: str, pattern: str, foreign_zone: tzinfo | None) -> str:
    """SQL for ISO 8601, epoch time or `timeFormat`, on the policy's clock."""

    def at_home(local: str) -> str:
        if isinstance(foreign_zone, ZoneInfo):
            return f"timezone({literal(foreign_zone.key)}, {local})::TIMESTAMP"
        if foreign_zone and (offset := foreign_zone.utcoffset(None)) is not None:
            return f"timezone('UTC', {local} - to_seconds({offset.total_seconds()}))::TIMESTAMP"
        return local

    def matches(shape: str) -> str:
        return f"regexp_full_match({cell}, '{shape}')"

    day, clock = r"20\d\d[-/]\d\d?[-/]\d\d?", r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
    local = f"try_cast({cell} AS TIMESTAMP)"
    unspaced = rf"regexp_replace({cell}, ' ([-+])', '\1')"
    epoch = f"to_timestamp(left({cell}, 10)::BIGINT)"
    cases = {
        f"{cell} LIKE '20__-%:%Z'": f"try_cast({cell} AS TIMESTAMPTZ)::TIMESTAMP",
        matches(day): local,
        matches(day + clock): at_home(local),
        matches(rf"{day}{clock} ?[-+][:\d]+"): f"try_cast({unspaced} AS TIMESTAMPTZ)::TIMESTAMP",
        matches(r"1\d{9}(\d{3}){0,3}(\.\d*)?"): f"{epoch}::TIMESTAMP",
    }
    if pattern and "%Z" not in pattern:  # DuckDB would guess what CST is
        stated = f"try_strptime({cell}, {literal(pattern)})::TIMESTAMP"
        has_local_clock = re.search(r"%-?[HITXc]", pattern) and "%z" not in pattern
        is_stated = f"year({stated}) BETWEEN 1970 AND 2199"
        cases = {is_stated: at_home(stated) if has_local_clock else stated} | cases
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in cases.items())} END"
