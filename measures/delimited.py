"""CSV and TSV as people export them: finding the separator and the header, and tidying the rest."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from .data_files import Unmeasurable

_SEPARATORS = ",\t;|"
_HEAD_CHARACTERS = 1 << 16
_HEAD_ROWS = 60
_LONGEST_CELL = 1 << 21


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
