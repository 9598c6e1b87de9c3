"""A measure's files as one SQL table, in which every plain cell is still text.

A tidy file is read where it lies. Any other is first written out tidily in the scratch folder.
"""

import codecs
import csv
import io
import itertools
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..models.errors import explain
from ..models.json_values import mapping, sequence
from ..models.measures import Measure
from .definitions import Unmeasurable
from .expressions import Database, QueryFailed, identifier, literal, literals

_SEPARATORS = ",\t;|"
_HEAD_CHARACTERS = 1 << 16
_HEAD_ROWS = 60
_LONGEST_CELL = 1 << 21

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    ".parquet": "parquet",
}
_TOTALS = ("total", "totals", "grand total", "合計")
_SAMPLE_ROWS = 200
_FIRST_ROWS = 2048
_GUESSING = (
    "dateformat = '%Y#', timestampformat = '%Y#', "  # no text has this form, so none is a date
    "maximum_sample_files = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
)


# CSV and TSV as people export them: finding the separator and the header, and tidying the rest.


class Layout(NamedTuple):
    separator: str
    header_row: int  # counted from 0
    columns: tuple[str, ...]


def layout_of(name: str, text: TextIO, wanted: Collection[str]) -> Layout:
    """The header is the row that names most of the wanted columns, or else the first full one."""
    csv.field_size_limit(_LONGEST_CELL)
    head = text.read(_HEAD_CHARACTERS)
    text.seek(0)
    found: list[tuple[tuple[int, ...], Layout]] = []
    for separator in _SEPARATORS:
        rows = list(itertools.islice(_rows(io.StringIO(head, ""), separator), _HEAD_ROWS))
        widths = Counter(len(row) for row in rows if any(row))
        if not widths:
            continue
        usual = max(widths, key=lambda width: (widths[width], width))
        fullest = max(sum(map(bool, row)) for row in rows)
        for number, row in enumerate(rows):
            named = len({cell.lower() for cell in row}.intersection(wanted))
            filled = sum(map(bool, row))
            is_full = filled > fullest / 2 and len(row) >= usual
            evenness = widths[usual] if usual > 1 else 0
            score = named, evenness, is_full, bool(filled), -number, usual
            found.append((score, Layout(separator, number, _distinct(row))))
    if not found:
        raise Unmeasurable(f"{name} is empty: it has no header")
    return max(found, key=lambda scored: scored[0])[1]


def write_tidy(name: str, text: TextIO, layout: Layout, target: Path) -> None:
    """The header and the rows below it as UTF-8, each as wide as the header."""
    width = len(layout.columns)
    reader = csv.reader(text, delimiter=layout.separator, skipinitialspace=True, strict=True)
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, delimiter=layout.separator, lineterminator="\n", quoting=csv.QUOTE_ALL
        )
        writer.writerow(layout.columns)
        try:
            for row in itertools.islice(reader, layout.header_row + 1, None):
                if not "".join(row).strip(" \t\x1a") or _is_remark(row, width):
                    continue
                if "".join(row[width:]).strip():
                    raise Unmeasurable(
                        f"{name}:{reader.line_num} has {len(row)} cells, and the header has "
                        f'{width}. Quote each cell that holds a "{layout.separator}"'
                    )
                writer.writerow(row[:width] + [""] * (width - len(row)))
        except csv.Error as error:
            raise Unmeasurable(f"{name}:{reader.line_num} has a stray quote: {error}") from None


def _is_remark(row: list[str], width: int) -> bool:
    return row[0].startswith("#") and len(row) < width


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip().lstrip("\ufeff") for cell in row]


def _distinct(header: list[str]) -> tuple[str, ...]:
    """A name for each column. A blank or repeated one is known by its place."""
    names: dict[str, str] = {}
    for place, name in enumerate(header, 1):
        unique = name if name and name.lower() not in names else f"{name or 'column'}_{place}"
        names[unique.lower()] = unique
    return tuple(names.values())


# The rows of a JSON file that DuckDB cannot read as it lies.


def records_in(name: str, text: str, wanted: Collection[str]) -> list[object]:
    """From an array, from values one after another, or from an object around one array."""
    decoder, space = json.JSONDecoder(), re.compile(r"[\s\ufeff]*")
    values: list[Any] = []
    place = 0
    try:
        while (skipped := space.match(text, place)) and skipped.end() < len(text):
            value, place = decoder.raw_decode(text, skipped.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise Unmeasurable(f"{name}:{error.lineno} is not JSON: {error.msg}") from None
    if name.lower().endswith(".json") and not values:
        raise Unmeasurable(f"{name} is empty")
    if name.lower().endswith(".json") and len(values) == 1:
        values = _unwrapped(name, values[0], wanted)
    if not all(isinstance(value, dict) for value in values):
        raise Unmeasurable(f"{name} must hold objects, one for each row")
    return values


def _unwrapped(name: str, value: Any, wanted: Collection[str]) -> list[Any]:
    if not (fields := mapping(value)):
        return list(sequence(value)) if value == [] or sequence(value) else [None]
    lists = [key for key, inner in fields.items() if type(inner) is list]
    if not lists or any(key.lower() in wanted for key in fields):
        return [value]
    filled = [key for key in lists if any(map(mapping, fields[key]))] or lists
    if len(filled) > 1:
        raise Unmeasurable(f"{name} holds several lists ({', '.join(filled)}). Keep one to a file")
    return fields[filled[0]]


class Table:
    def __init__(
        self, database: Database, measure: Measure, files: list[str], wanted: Collection[str]
    ) -> None:
        self.database, self.source = database, measure.source
        self._encoding, self._files, self._wanted = measure.encoding, files, wanted
        self._is_thorough = False
        self.sql = ""
        self.types: dict[str, str] = {}  # by column
        self.separators: set[str] = set()
        self._samples: dict[str, list[str]] = {}  # by column
        try:
            self._open()
        except QueryFailed as failure:
            if not self._reopen_after(failure):
                raise Unmeasurable(f"{self.source} cannot be read: {failure}") from None

    def column(self, name: str) -> str | None:
        """As the file spells it."""
        return next((column for column in self.types if column.lower() == name.lower()), None)

    def no_column(self, name: str, remark: str = "") -> Unmeasurable:
        columns = ", ".join(list(self.types)[:30])
        message = f'{self.source} has no column "{name}". Its columns are: {columns}'
        return Unmeasurable(f"{message}. {remark}" if remark else message)

    @property
    def real_rows(self) -> str:
        """The table without the empty rows and repeated headers that a CSV file may have."""
        if not self.separators:
            return self.sql
        cells = {name: f"trim({identifier(name)}::VARCHAR)" for name in self.types}
        tests = [" OR ".join(f"{cell} <> ''" for cell in cells.values())]
        if len(cells) > 1:
            leading = list(cells.items())[:2]
            differs = (f"{cell} IS DISTINCT FROM {literal(name)}" for name, cell in leading)
            tests.append(" OR ".join(differs))
        return f"SELECT * FROM ({self.sql}) WHERE ({') AND ('.join(tests)})"

    @property
    def rows_without_totals(self) -> str:
        """Also without a spreadsheet's closing row: the word Total, and at least one blank."""
        if not self.separators or len(self.types) < 2:
            return self.real_rows
        first, *others = (f"coalesce(trim({identifier(name)}::VARCHAR), '')" for name in self.types)
        is_total = f"lower({first}) IN {literals(_TOTALS)} AND '' IN ({', '.join(others)})"
        return f"SELECT * FROM ({self.real_rows}) WHERE NOT ({is_total})"

    def sample(self, column: str) -> list[str]:
        """The first cells of a text column that are not empty."""
        if not self._samples:
            names = [name for name, kind in self.types.items() if kind == "VARCHAR"]
            self._samples = dict(zip(names, self._first_cells(names), strict=True))
        if not self._samples.get(column):
            (self._samples[column],) = self._first_cells(
                [column], f"trim({identifier(column)}) <> ''"
            )
        return self._samples[column]

    def _first_cells(self, columns: list[str], condition: str = "true") -> list[list[str]]:
        cells = ", ".join(f"trim({identifier(name)})" for name in columns)
        rest = f"WHERE {condition} LIMIT {_SAMPLE_ROWS}"
        rows = self.select(lambda: f"SELECT {cells} FROM ({self.real_rows}) {rest}")
        return [[row[place] for row in rows if row[place]] for place in range(len(columns))]

    def select(self, query: Callable[[], str]) -> list[tuple[Any, ...]]:
        """`query` is asked again if the files have to be read another way."""
        try:
            return self.database.select(query())
        except QueryFailed as failure:
            if not self._reopen_after(failure):
                raise
        return self.database.select(query())

    def _reopen_after(self, failure: QueryFailed) -> bool:
        """Read the files the slow way, once, if the quick way may be what failed."""
        is_of_files = re.search(r"CSV|JSON", str(failure)) is not None
        if self._is_thorough or not is_of_files:
            return False
        self._is_thorough = True
        self._open()
        return True

    def _open(self) -> None:
        by_layout: dict[Layout, list[str]] = {}
        json_files: list[str] = []
        parquet_files: list[str] = []
        for name in self._files:
            with _naming_failures(name):
                if _format_of(name) == "csv":
                    layout, path = self._delimited(name)
                    by_layout.setdefault(layout, []).append(path)
                elif _format_of(name) == "json":
                    json_files.append(self._json(name))
                else:
                    parquet_files.append(self._unglobbed(name))
        self.separators = {layout.separator for layout in by_layout}
        parts = [_read_csv(paths, layout) for layout, paths in by_layout.items()]
        if json_files:
            parts.append(self._read_json(json_files))
        if parquet_files:
            parts.append(f"FROM read_parquet({literals(parquet_files)}, union_by_name = true)")
        self.sql = " UNION ALL BY NAME ".join(f"SELECT * {part}" for part in parts)
        self.types = self._types_of(self.sql)

    def _types_of(self, query: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.database.select(f"DESCRIBE {query}")}

    def _delimited(self, name: str) -> tuple[Layout, str]:
        with self._text(name) as text:
            layout = layout_of(name, text, self._wanted)
            is_tidy = text.encoding in ("utf-8", "utf-8-sig") and not layout.header_row
            if is_tidy and not self._is_thorough:
                return layout, self._unglobbed(name)
            target = self.database.scratch_file()
            write_tidy(name, text, layout, target)
        return layout._replace(header_row=0), str(target)

    def _json(self, name: str) -> str:
        with self._text(name) as text:
            opening = text.read(256).lstrip()[:1]
            text.seek(0)
            may_be_wrapped = name.lower().endswith(".json") and opening != "["
            if text.encoding == "utf-8" and not (may_be_wrapped or self._is_thorough):
                return self._unglobbed(name)
            records = records_in(name, text.read(), self._wanted)
        target = self.database.scratch_file()
        target.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return str(target)

    def _read_json(self, paths: list[str]) -> str:
        files = f"{literals(paths)}, hive_partitioning = false"
        found = self._types_of(f"FROM read_json({files}, {_GUESSING}, sample_size = {_FIRST_ROWS})")
        named = {name.lower(): kind for name, kind in found.items()}
        # A key may first appear in a late row, at any depth.
        may_gain = (_json_type(named.get(name, "[]")) != "VARCHAR" for name in self._wanted)
        if self._is_thorough or any(may_gain):
            found = self._types_of(f"FROM read_json({files}, {_GUESSING}, sample_size = -1)")
        if list(found) == ["json"]:  # what DuckDB says of a file with no object in it
            if self.database.select(f"FROM read_json({files}) LIMIT 1"):
                raise Unmeasurable(f"{self.source} must hold objects, one for each row")
            found = dict.fromkeys(self._wanted or ["row"], "VARCHAR")
        columns = ", ".join(
            f"{literal(name)}: {literal(_json_type(kind))}" for name, kind in found.items()
        )
        return f"FROM read_json({files}, records = true, columns = {{{columns}}})"

    def _unglobbed(self, name: str) -> str:
        """DuckDB would read a name such as `sales[1].csv` as a glob."""
        if re.search(r"[*?[]|^~", name):
            return str(shutil.copyfile(name, self.database.scratch_file()))
        return name

    def _text(self, name: str) -> TextIO:
        with Path(name).open("rb") as file:
            start = file.read(4)
        marked = json.detect_encoding(start)
        encoding = self._encoding if self._encoding and marked == "utf-8" else marked
        return Path(name).open(encoding=codecs.lookup(encoding).name, newline="")


def _format_of(name: str) -> str:
    if found := _FORMATS.get(Path(name).suffix.lower()):
        return found
    raise Unmeasurable(f"{name} is not CSV, TSV, JSON, JSON Lines or Parquet, by its name")


@contextmanager
def _naming_failures(name: str) -> Generator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        fix = "Say which it is, as in `encoding: cp932` or `encoding: cp1252`"
        raise Unmeasurable(f"{name} is not in the encoding {error.encoding}. {fix}") from None
    except (OSError, LookupError, RecursionError) as error:
        raise Unmeasurable(f"{name} cannot be read: {explain(error)}") from None


def _read_csv(paths: list[str], layout: Layout) -> str:
    columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in layout.columns)
    return (
        f"FROM read_csv({literals(paths)}, auto_detect = false, header = true, "
        f"delim = {literal(layout.separator)}, quote = '\"', escape = '\"', "
        f"hive_partitioning = false, buffer_size = 8388608, columns = {{{columns}}})"
    )


def _json_type(guessed: str) -> str:
    """A guess from the first rows must not round a fraction in a later one."""
    if guessed.startswith("STRUCT") or guessed.endswith("]"):
        return re.sub(r"\b(U?BIGINT|HUGEINT)\b", "DOUBLE", guessed)
    return "VARCHAR"
