"""YAML as JSON's values, by the meanings of YAML 1.2, built straight from the parser's events."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.main import CParser  # pyright: ignore[reportUnknownVariableType]

MOST_VALUES = 1_000_000  # aliases can make a small file enormous
_DEEPEST = 100

_OLD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_INTEGER = re.compile(r"[-+]?(?:[0-9][0-9_]*|0o[0-7_]+|0x[0-9a-fA-F_]+|0b[01_]+)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9][0-9_]*|[0-9][0-9_]*(?:\.[0-9_]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TIMESTAMP = re.compile(r"\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d.*")
_CONSTANTS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_TAGGED: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "int": (int,),
    "float": (int, float),
    "null": (type(None),),
}
_STANDARD_TAG = "tag:yaml.org,2002:"
_MERGE = object()


def yaml_documents(text: str) -> list[object]:
    """Raises ValueError or YAMLError.

    The C parser is many times faster, but knows only the syntax of YAML 1.1. The Python parser has
    the last word on whatever that one refuses, and the only word where that one is not installed.
    """
    if CParser is not None and not _OLD_LINE_BREAK.search(text):
        with suppress(YAMLError):
            return _ValueBuilder(cast("Any", CParser)(text).get_event).documents()
    parsed: Iterator[Any] = cast("Any", YAML(typ="safe", pure=True)).parse(text)
    return _ValueBuilder(parsed.__next__).documents()


class _ValueBuilder:
    def __init__(self, next_event: Callable[[], Any]) -> None:
        self._next = next_event
        self._anchors: dict[str, tuple[object, int]] = {}  # each value, and how many it holds
        self._plain: dict[str, object] = dict(_CONSTANTS)  # keys and most values repeat
        self._plain["<<"] = _MERGE
        self._count = 0

    def documents(self) -> list[object]:
        documents: list[object] = []
        while type(event := self._next()) is not events.StreamEndEvent:
            if type(event) is events.DocumentStartEvent:
                documents.append(self._value(self._next(), 0))
        return documents

    def _value(self, event: Any, depth: int, is_key: bool = False) -> object:
        kind: object = event.__class__
        before = self._count
        self._count += 1
        if kind is events.ScalarEvent:
            value = self._scalar(event)
            if value is _MERGE and not is_key:
                value = "<<"
        elif kind is events.AliasEvent:
            return self._alias(event.anchor)
        elif depth > _DEEPEST:
            raise ValueError(f"the nesting is deeper than {_DEEPEST} levels")
        elif kind is events.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _alias(self, anchor: str) -> object:
        if anchor not in self._anchors:
            raise ValueError(f"*{anchor} names no value before it")
        value, count = self._anchors[anchor]
        self._count += count
        if self._count > MOST_VALUES:
            raise ValueError(f"it holds more than {MOST_VALUES} values")
        return value

    def _sequence(self, depth: int) -> list[object]:
        items: list[object] = []
        while type(event := self._next()) is not events.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, object]:
        fields: dict[str, object] = {}
        merged: dict[str, object] = {}
        while type(event := self._next()) is not events.MappingEndEvent:
            key = self._value(event, depth, is_key=True)
            value = self._value(self._next(), depth)
            if key is _MERGE:
                for source in _merged_mappings(value):
                    merged = source | merged
            elif (name := str(key)) in fields:
                raise ValueError(f"line {event.start_mark.line + 1} gives the key {name} twice")
            else:
                fields[name] = value
        return merged | fields if merged else fields

    def _scalar(self, event: Any) -> object:
        text: str = event.value
        if event.ctag is not None:
            return _tagged_value(str(event.tag), text)
        if event.style:
            return text
        if text not in self._plain:
            self._plain[text] = _plain_value(text)
        return self._plain[text]


def _merged_mappings(value: object) -> Iterable[dict[str, object]]:
    sources = cast("list[object]", value) if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise ValueError("<< merges only mappings")
    return cast("list[dict[str, object]]", sources)


def _plain_value(text: str) -> object:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _INTEGER.fullmatch(text):
        has_base = text.lstrip("+-")[1:2] in ("o", "x", "b")
        return int(text.replace("_", ""), 0 if has_base else 10)
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text.replace("_", ""))):
        return number
    if _FLOAT.fullmatch(text) or _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} is not a number that can be checked")
    if _TIMESTAMP.fullmatch(text):  # as JSON Schema's date-time has it
        return re.sub(r"(?<=\d)[ \t]+(?=\d)", "T", text).replace(" ", "")
    return text


def _tagged_value(tag: str, text: str) -> object:
    name = tag.removeprefix(_STANDARD_TAG)
    if name in ("!", "str", "timestamp", "binary"):
        return text
    if name not in _TAGGED or not isinstance(value := _plain_value(text), _TAGGED[name]):
        raise ValueError(f"{text[:40]!r} cannot be read as {name}")
    return value
