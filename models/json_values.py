"""JSON whose shape is not known."""

from collections import Counter
from typing import Any, cast

from .text import quoted

Json = dict[str, Any]


def mapping(value: object) -> Json:
    """The value if it is a mapping, else an empty one."""
    return cast("Json", value) if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    """The value if it is a list, else an empty one."""
    return cast("list[Any]", value) if isinstance(value, list) else []


class RepeatedKey(ValueError):
    pass


def with_unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    """For `object_pairs_hook`. Without it, `json` keeps only the last value of a repeated key."""
    data = dict(pairs)
    if len(data) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise RepeatedKey(f"the key {quoted(key)} is given twice")
    return data
