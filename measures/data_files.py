"""Opening a file of any format as rows, with the titles of their columns."""

import codecs
import csv
import gzip
import io
import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..models.errors import explain
from ..models.json_values import Json
from .database import Database, QueryFailed, identifier, literal
from .grids import Grid, GridLine, Header, header_among
from .job import Source, Unmeasurable
from .records import FAILURE, json_rows
from .totals import EXACT_TOTAL, DataRow, Hints, RowLook, Totals

LARGE_BYTES = 1 << 22
LARGE_ROWS = 50_000  # of Parquet, whose size says little

_SEPARATORS = ",\t;|"
_HEAD_CHARACTERS = 1 << 16
_LONGEST_CELL = 1 << 21
_UNKNOWN_TO_PYTHON = {"windows-31j": "cp932", "windows-949": "cp949", "windows-874": "cp874"}
# Windows writes a wider set under each of these names, so browsers read them as that set.
_AS_WINDOWS_WRITES = {
    **dict.fromkeys(("ascii", "iso8859-1"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("tis-620", "iso8859-11"), "cp874"),
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-9": "cp1254",
}
# What a failed download or checkout leaves under the name of an export.
_NO_DATA = {
    r"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
    r"<(!|\?|(html|head|body|script|meta|div|h1|p)\b)|HTTP/\d": "a web page. Export it again",
    rf"[\w .:]*\b({FAILURE})\b[^,;\t|\n]*\s*$": "an error message",
}


class InPlace(NamedTuple):
    """How DuckDB can read a file by itself, as a million rows need.

    That is about ten times quicker than reading row by row, but it looks less closely for totals:
    in CSV an unlabelled sum shows only by its first two cells, and in Parquet it does not show.
    """

    query: str  # of texts. It fails at a row that needs a closer look
    first_number: int
    floats: Collection[str] = ()  # the columns that the file stores as fractions


class DataFile(NamedTuple):
    name: str
    place: str  # what stands before a row's number in a message
    titles: list[str]  # a JSON file's later rows may bring more
    rows: Callable[[], Iterator[DataRow]]
    in_place: InPlace | None = None
    is_json: bool = False
    has_more: Callable[[], bool] = lambda: False  # as a page may. Known once its rows are read


def open_file(database: Database, name: str, source: Source, hints: Hints) -> DataFile:
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    with naming_failures(name):
        if suffix in (".csv", ".tsv", ".tab", ".txt"):
            return _open_delimited(database, name, source.encoding, hints)
        if suffix in (".json", ".jsonl", ".ndjson"):
            return _open_json(name, source, hints)
        if suffix in (".xlsx", ".xlsm"):
            return _open_workbook(name, source.rows, hints)
        if suffix in (".db", ".sqlite", ".sqlite3"):
            return _open_sqlite(name, source.rows, hints)
        if suffix == ".parquet":
            return _open_parquet(database, name, hints)
    raise Unmeasurable(f"{name} is not CSV, TSV, JSON, Parquet, .xlsx or SQLite, by its name")


@contextmanager
def naming_failures(name: str) -> Generator[None]:
    try:
        yield
    except UnicodeError:
        fix = "Say which it is, as in `encoding: cp932` or `encoding: cp1252`"
        raise Unmeasurable(f"{name} is in another encoding. {fix}") from None
    except QueryFailed:
        raise Unmeasurable(f"{name} is damaged, or is not what its name says") from None
    except (OSError, EOFError, LookupError, RecursionError, sqlite3.Error, zlib.error) as error:
        raise Unmeasurable(f"{name} cannot be read: {explain(error)}") from None


def _open_text(name: str, encoding: str) -> TextIO:
    """Open a file as text, gzipped or not. A byte-order mark overrules `encoding`."""
    opened = gzip.open if name.lower().endswith(".gz") else open
    with opened(name, "rb") as file:
        marked = json.detect_encoding(file.read(4))
    chosen = _codec_for(encoding) if encoding and marked == "utf-8" else marked
    return opened(name, "rt", encoding=chosen, newline="")


def _codec_for(encoding: str) -> str:
    """Python's codec for an encoding's name. Raises LookupError if there is none."""
    label = encoding.strip().lower().removeprefix("x-")
    codec = codecs.lookup(_UNKNOWN_TO_PYTHON.get(label, label)).name
    return _AS_WINDOWS_WRITES.get(codec, codec)


def _refuse_what_is_no_data(name: str, head: str) -> None:
    for opening, what in _NO_DATA.items():
        if re.match(opening, head.lstrip(), re.IGNORECASE):
            raise Unmeasurable(f"{name} is {what}")


def _choose_table(name: str, kind: str, choices: Collection[str], rows: str) -> str:
    """The sheet or table that `rows` names, or else the only one."""
    named = [choice for choice in choices if not rows or choice.lower() == rows.lower()]
    if not choices:
        raise Unmeasurable(f"{name} is empty")
    if len(named) != 1:
        raise Unmeasurable(f"{name} has the {kind} {', '.join(choices)}. Name one with `rows`")
    return named[0]


def _file_of_records(
    name: str, records: Callable[[], Iterable[Json]], titles: list[str], hints: Hints
) -> DataFile:
    totals = Totals(titles, hints)

    def rows() -> Iterator[tuple[DataRow, RowLook]]:
        numbered = (DataRow(number, record) for number, record in enumerate(records(), 1))
        return ((row, totals.look_of(row)) for row in numbered)

    return DataFile(name, f"{name}, row ", titles, partial(totals.mark_totals, rows))


def _sql_failing_at(irregularity: str) -> str:
    return f"WHERE CASE WHEN {irregularity} THEN error('irregular') ELSE true END"


def _open_delimited(database: Database, name: str, encoding: str, hints: Hints) -> DataFile:
    csv.field_size_limit(_LONGEST_CELL)
    with _open_text(name, encoding) as text:
        head, is_utf_8 = text.read(_HEAD_CHARACTERS), text.encoding in ("utf-8", "utf-8-sig")
    _refuse_what_is_no_data(name, head)
    if re.match(r'\s*\[?\s*\{\s*"', head) or "\0" in head:
        raise Unmeasurable(f"{name} is not CSV, though its name says so")
    found: list[tuple[Header, str]] = []
    for separator in _SEPARATORS:
        lines = _split_lines(name, io.StringIO(head, ""), separator, is_whole=False)
        if header := header_among(lines, hints):
            found.append((header, separator))
    if not found:
        raise Unmeasurable(f"{name} is empty: it has no header")
    header, separator = max(found, key=lambda choice: choice[0].fitness)

    def all_lines() -> Iterator[GridLine]:
        with _open_text(name, encoding) as text:
            yield from _split_lines(name, text, separator, is_whole=True)

    grid = Grid(f"{name}:", all_lines, header, hints)
    file = DataFile(name, f"{name}:", grid.titles, grid.rows)
    if not (is_utf_8 and header.number == 1 and Path(name).stat().st_size > LARGE_BYTES):
        return file
    columns = dict.fromkeys(grid.titles, "VARCHAR")
    table = database.csv_table(database.unglobbed(name), columns, separator, has_header=True)
    return file._replace(in_place=InPlace(f"FROM {table} {_sql_failing_at(grid.irregularity)}", 2))


def _split_lines(name: str, text: TextIO, separator: str, is_whole: bool) -> Iterator[GridLine]:
    last_line = ""

    def checked_lines() -> Iterator[str]:
        nonlocal last_line
        for number, last_line in enumerate(text, 1):
            if last_line.startswith(("<<<<<<< ", ">>>>>>> ")):
                raise Unmeasurable(f"{name}:{number} is a conflict marker. Finish the merge")
            yield last_line.lstrip("\ufeff").replace("\x1a", "")

    lines = checked_lines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=is_whole)
    number, widths = 1, [0, 0]  # of the last two lines
    try:
        for cells in reader:
            yield number, list(map(str.strip, cells))
            number, widths = reader.line_num + 1, [widths[1], len(cells)]
    except csv.Error:
        raise Unmeasurable(f"{name}:{number} has a stray quote") from None
    if is_whole and 1 < widths[1] < widths[0] and not last_line.endswith(("\n", "\r")):
        raise Unmeasurable(f"{name}:{number - 1} is cut short. Export it again")


def _open_json(name: str, source: Source, hints: Hints) -> DataFile:
    has_more = False

    def records() -> Iterator[Json]:
        nonlocal has_more
        with _open_text(name, source.encoding) as file:
            text = file.read()
        _refuse_what_is_no_data(name, text[:_HEAD_CHARACTERS])
        has_more = yield from json_rows(name, text, source.rows, hints, name != source.pattern)

    file = _file_of_records(name, records, list(next(records(), ())), hints)
    return file._replace(is_json=True, has_more=lambda: has_more)


def _open_workbook(name: str, rows: str, hints: Hints) -> DataFile:
    from openpyxl import load_workbook  # slow to import

    def sheets(data_only: bool) -> dict[str, Any]:
        book = load_workbook(name, read_only=True, data_only=data_only)
        found: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in found.values():
            sheet.reset_dimensions()  # some programs state too few rows
        return found

    try:
        results, formulas = sheets(data_only=True), sheets(data_only=False)
        filled = [title for title, sheet in formulas.items() if any(map(any, sheet.values))]
        title = _choose_table(name, "sheets", filled, rows)
        both = zip(results[title].rows, formulas[title].values, strict=True)
        table = [list(map(_sheet_cell, cells, written)) for cells, written in both]
    except Unmeasurable:
        raise
    except Exception:  # it lets through whatever zipfile and the XML parser raise
        raise Unmeasurable(f"{name} is damaged, or is not what its name says") from None
    width = max(map(len, table))
    lines = list(enumerate((cells + [""] * (width - len(cells)) for cells in table), 1))
    if (header := header_among(lines, hints)) is None:
        raise Unmeasurable(f"{name} is empty: it has no header")
    grid = Grid(f"{name}, row ", partial(iter, lines), header, hints)
    return DataFile(name, f"{name}, row ", grid.titles, grid.rows)


def _sheet_cell(cell: Any, written: object) -> str:
    value = cell.value
    if value is None:  # a formula that was never calculated is no blank
        return str(written or "") if cell.data_type == "n" else ""
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(value)):
        return f"{value}0"  # or its point might mark thousands
    return str(value).strip()


def _open_sqlite(name: str, rows: str, hints: Hints) -> DataFile:
    def select(query: str) -> Iterator[sqlite3.Row]:
        # Unless a writer is at work, `immutable` keeps SQLite from leaving files beside it.
        is_in_use = any(Path(name + suffix).exists() for suffix in ("-wal", "-journal"))
        address = f"{Path(name).absolute().as_uri()}?mode=ro&immutable={int(not is_in_use)}"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            yield from connection.execute(query)

    kinds = "'table', 'view'" if rows else "'table'"
    own = f"type IN ({kinds}) AND name NOT GLOB 'sqlite_*'"
    tables = [table for (table,) in select(f"SELECT name FROM sqlite_master WHERE {own}")]
    table = identifier(_choose_table(name, "tables", tables, rows))
    titles = [column["name"] for column in select(f"PRAGMA table_xinfo({table})")]
    return _file_of_records(
        name, lambda: map(dict, select(f"SELECT * FROM {table}")), titles, hints
    )


def _open_parquet(database: Database, name: str, hints: Hints) -> DataFile:
    table = f"read_parquet({literal(database.unglobbed(name))}, hive_partitioning = false)"
    types: dict[str, str] = {row[0]: row[1] for row in database.select(f"DESCRIBE FROM {table}")}

    def records() -> Iterator[Json]:
        found = database.select(f'SELECT to_json("$row") FROM {table} AS "$row"')
        return (json.loads(record) for (record,) in found)

    file = _file_of_records(name, records, list(types), hints)
    ((count,),) = database.select(f"SELECT count(*) FROM {table}")
    if count <= LARGE_ROWS or any(re.search(r"STRUCT|MAP|\[", kind) for kind in types.values()):
        return file
    floats = [title for title, kind in types.items() if re.match("DOUBLE|FLOAT|DECIMAL", kind)]
    texts = [identifier(title) for title, kind in types.items() if kind == "VARCHAR"]
    label = literal(f"(?i){EXACT_TOTAL.pattern}")
    has_label = " OR ".join(f"regexp_full_match({text}, {label})" for text in texts) or "false"
    query = (
        f"SELECT nullif(trim(COLUMNS(*)::VARCHAR), '') FROM {table} {_sql_failing_at(has_label)}"
    )
    return file._replace(in_place=InPlace(query, 1, floats))
