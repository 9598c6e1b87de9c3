"""The records in a result file: JSON, JSON Lines or YAML."""

import json
import math
import re
from collections.abc import Iterator
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, cast

from ruamel.yaml import YAML

from ..models.json_values import with_unique_keys
from ..models.text import decode

MAX_MEGABYTES, MAX_YAML_MEGABYTES = 50, 2
MOST_VALUES = 1_000_000  # aliases can make a small file enormous
_DEEPEST = 100
_SPACE = re.compile(r"\s*")


class Unreadable(ValueError):
    pass


def records_in(path: Path) -> Iterator[tuple[int | None, object]]:
    """Each record, with its line if it has one. What cannot be read is an `Unreadable`."""
    try:
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        if path.stat().st_size > (limit := MAX_YAML_MEGABYTES if is_yaml else MAX_MEGABYTES) * 1e6:
            raise ValueError(f"it is larger than {limit} MB")
        text = decode(path.read_bytes())
        if is_yaml:
            documents = yaml_documents(text)
            yield from ((None, document) for document in documents if document is not None)
        elif path.suffix.lower() in (".jsonl", ".ndjson"):
            lines = enumerate(text.split("\n"), 1)
            yield from ((number, _json_line(line)) for number, line in lines if line.strip())
        else:
            values: list[tuple[int | None, object]] = list(_json_values(text))
            if len(values) == 1:
                values = [(None, values[0][1])]
            yield from values
    except UnicodeError:
        yield None, Unreadable("it is not UTF-8")
    except Exception as cause:  # the YAML loader lets errors of every kind through
        yield None, Unreadable(" ".join(str(cause).split())[:200])


def yaml_documents(text: str) -> list[object]:
    """Each document as JSON's values, by the meanings of YAML 1.2. Raises whatever ruamel does."""
    loaded = list(cast("Any", YAML(typ="safe", pure=True)).load_all(text))
    values = count()

    def as_json(value: Any, depth: int) -> object:
        if next(values) > MOST_VALUES:
            raise ValueError(f"it holds more than {MOST_VALUES} values")
        if depth > _DEEPEST:
            raise ValueError(f"the nesting is deeper than {_DEEPEST} levels")
        match value:
            case dict():
                fields = cast("dict[object, object]", value).items()
                return with_unique_keys([(str(k), as_json(v, depth + 1)) for k, v in fields])
            case list():
                return [as_json(item, depth + 1) for item in cast("list[object]", value)]
            case date():
                return value.isoformat()
            case float() if not math.isfinite(value):
                _refuse_constant(value)
            case str() | int() | float() | None:
                return value
            case _:
                raise ValueError(f"JSON has no such value as {value!r}")

    return [as_json(document, 0) for document in loaded]


def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=with_unique_keys)


def _json_line(line: str) -> object:
    try:
        return _decoder().decode(line)
    except (ValueError, RecursionError) as cause:
        return Unreadable(str(cause))


def _json_values(text: str) -> Iterator[tuple[int, object]]:
    """One JSON value after another, as `jq` reads and writes them, each with its line."""
    decoder, line, start, end = _decoder(), 1, 0, 0
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as cause:
            yield line, Unreadable(str(cause))
            return
        yield line, value


def _refuse_constant(constant: object) -> NoReturn:
    # A comparison with NaN is never true, so it would slip past every bound.
    raise ValueError(f"{constant} is not a number that can be checked")
