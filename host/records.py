"""The records in a result file: JSON, JSON Lines or YAML."""

import json
import math
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, cast

from ruamel.yaml import YAML

from ..models.rows import sequence
from .files import decode

MAX_MEGABYTES, MAX_YAML_MEGABYTES = 50, 2
_ONE_A_LINE = re.compile(r"\s*+\{.*\}\s*\n\s*+\{")  # JSON Lines, under whatever name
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
            documents = cast("Any", YAML(typ="safe", pure=True)).load_all(text)
            yield from [(None, _as_json(one, budget)) for one in documents if one is not None] or [
                (None, Unreadable("it is empty"))
            ]
        elif path.suffix.lower() in (".jsonl", ".ndjson") or _ONE_A_LINE.match(text):
            lines = enumerate(text.split("\n"), 1)
            yield from ((number, _json(line)) for number, line in lines if line.strip())
        else:
            yield None, _json(text)
    except UnicodeError:
        yield None, Unreadable("it is not UTF-8")
    except Exception as cause:  # the YAML loader lets errors of every kind through
        yield None, Unreadable(" ".join(str(cause).split())[:200])


def _json(text: str) -> object:
    try:
        return json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as cause:
        return Unreadable(str(cause))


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
    items = sequence(value)
    return [_as_json(one, budget) for one in items] if items is value else str(value)
