"""The one place that calls the YAML parser."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast

from ruamel.yaml import YAML, YAMLError, __with_libyaml__
from ruamel.yaml.reader import Reader

MAX_DEPTH, MAX_EVENTS = 20, 30_000

_DEPTH_CHANGE = {"MappingStart": 1, "SequenceStart": 1, "MappingEnd": -1, "SequenceEnd": -1}
_OLD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_AFTER_INDENTATION = r"(?m)\S[^\n]*|^[ \t]+$"


class YamlEvent(NamedTuple):
    kind: str  # Scalar, Alias, MappingStart, SequenceEnd and so on
    value: str
    style: str  # of a scalar: its quote, | or >; empty if it is plain
    has_property: bool  # an anchor, an alias or a tag
    span: range
    line: int
    column: int
    end_line: int


class LimitExceeded(Exception):
    def __init__(self, event: YamlEvent, cause: str) -> None:
        self.event, self.cause = event, cause


def parse_events(text: str) -> Iterator[YamlEvent]:
    """The text's events by YAML 1.2.

    The C parser is five times faster, but knows only YAML 1.1: it refuses `{a: Why?}` and an
    emoji as JSON escapes it. The Python parser has the last word on whatever that one refuses,
    and the only word where that one is not installed.
    """
    if __with_libyaml__ and not _OLD_LINE_BREAK.search(text):
        with suppress(YAMLError):
            return iter(list(_events(YAML(typ="safe"), text)))
    return parse_in_python(text)


def parse_in_python(text: str) -> Iterator[YamlEvent]:
    """Its scanner refuses a tab inside a line and breaks lines at U+0085, U+2028 and U+2029.

    So it steers by a copy with harmless stand-ins, and takes the scalars from the real text.
    """

    class RealText(Reader):
        def prefix(self, length: int = 1) -> str:
            return text[self.pointer : self.pointer + length]

    steering = _OLD_LINE_BREAK.sub("_", text)
    steering = re.sub(_AFTER_INDENTATION, lambda rest: rest[0].replace("\t", " "), steering)
    yaml = cast("Any", YAML(typ="safe", pure=True))
    yaml.Reader = RealText
    return (event._replace(value=_whole(event.value)) for event in _events(yaml, steering))


def _events(yaml: Any, text: str) -> Iterator[YamlEvent]:
    depth = 0
    for count, event in enumerate(yaml.parse(text)):
        start, end = event.start_mark, event.end_mark
        read = YamlEvent(
            type(event).__name__.removesuffix("Event"),
            getattr(event, "value", ""),
            getattr(event, "style", None) or "",
            bool(getattr(event, "anchor", None) or getattr(event, "tag", None)),
            range(start.index, end.index),
            start.line + 1,
            start.column + 1,
            end.line + 1,
        )
        depth += _DEPTH_CHANGE.get(read.kind, 0)
        if depth > MAX_DEPTH:
            raise LimitExceeded(read, f"the nesting is deeper than {MAX_DEPTH} levels")
        if count > MAX_EVENTS:
            raise LimitExceeded(read, f"the file has more than {MAX_EVENTS:,} keys and values")
        yield read


def _whole(text: str) -> str:
    """Join the surrogate pairs in which JSON escapes an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
