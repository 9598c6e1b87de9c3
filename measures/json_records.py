"""The rows of a JSON file that DuckDB cannot read as it lies."""

import json
import re
from collections.abc import Collection
from typing import Any

from ..models.json_values import mapping, sequence
from .data_files import Unmeasurable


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
