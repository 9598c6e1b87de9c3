"""The tool's own values as JSON, for its local files and its other processes."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

T = TypeVar("T")


def encoded(value: object, indent: int | None = None) -> bytes:
    """A dataclass or a model becomes an object, and a NamedTuple an array. Raises ValueError."""
    return to_json(value, indent=indent, inf_nan_mode="null")


def decoded(data: bytes, type_: type[T]) -> T:
    """Raises ValueError if the data is no JSON of that type."""
    return _adapter(type_).validate_json(data)


@cache
def _adapter(type_: type) -> TypeAdapter[Any]:
    return TypeAdapter(type_)
