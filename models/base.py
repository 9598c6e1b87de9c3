"""The base of every type that is read from a file. documents/typed_reader.py does the reading."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import msgspec
from msgspec import Struct

from .json_values import Json
from .paths import TreePath


class Model(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A mapping with camelCase keys. Every field has a default, so a partial one can be read."""

    shorthand: ClassVar[str] = ""  # the key that a bare text in place of the mapping stands for

    def to_json(self) -> Json:
        return msgspec.to_builtins(self)


class Parsed(NamedTuple):
    """Annotates a field with a function that gives its canonical value, or raises InvalidValue."""

    parse: Callable[[Any], object]


# Annotates a field that a ledger row may hold and a draft may not.
TOOL_WRITTEN = "tool-written"


class InvalidValue(ValueError):
    """What is wrong with a value, worded to follow the field's name."""

    def __init__(self, complaint: str, fix: str) -> None:
        super().__init__(complaint)
        self.fix = fix


class FieldError(Struct, frozen=True):
    path: TreePath
    message: str
    fix: str
    is_unknown_key: bool = False
