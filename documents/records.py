"""The records in a result file: JSON, JSON Lines or YAML."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from ..models.json_values import with_unique_keys
from ..models.text import decode

MAX_MEGABYTES, MAX_YAML_MEGABYTES = 50, 2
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
            from .yaml_values import yaml_documents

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
