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

from ..models.json_values import sequence, with_unique_keys
from ..models.text import decode

MAX_MEGABYTES, MAX_YAML_MEGABYTES = 50, 2
_SPACE = re.compile(r"\s*")
_MOST_YAML_VALUES = 500_000  # aliases can make a small file enormous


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
            budget = count()
            documents = cast("Any", YAML(typ="safe")).load_all(text)
            yield from [(None, _as_json(one, budget)) for one in documents if one is not None]
        elif path.suffix.lower() in (".jsonl", ".ndjson"):
            lines = enumerate(text.split("\n"), 1)
            yield from ((number, _json_line(line)) for number, line in lines if line.strip())
        else:
            values = list(_json_values(text))
            yield from values if len(values) != 1 else [(None, values[0][1])]
    except UnicodeError:
        yield None, Unreadable("it is not UTF-8")
    except Exception as cause:  # the YAML loader lets errors of every kind through
        yield None, Unreadable(" ".join(str(cause).split())[:200])


def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(parse_constant=_refuse, object_pairs_hook=with_unique_keys)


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


def _refuse(constant: object) -> NoReturn:
    # A comparison with NaN is never true, so it would slip past every bound.
    raise ValueError(f"{constant} is not a number that can be checked")


def _as_json(value: object, budget: Iterator[int]) -> object:
    if next(budget) > _MOST_YAML_VALUES:
        raise ValueError(f"it holds more than {_MOST_YAML_VALUES} values")
    if isinstance(value, dict):
        return {
            str(key): _as_json(one, budget)
            for key, one in cast("dict[object, object]", value).items()
        }
    if isinstance(value, float) and not math.isfinite(value):
        _refuse(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    items = sequence(value)
    return [_as_json(one, budget) for one in items] if items is value else str(value)
