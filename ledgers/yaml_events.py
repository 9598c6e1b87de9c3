"""The one place that calls the YAML parser."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from ruamel.yaml import YAML
from ruamel.yaml.reader import Reader

_AFTER_INDENTATION = re.compile(r"\S[^\n]*|^[ \t]+$", re.MULTILINE)


class Event(NamedTuple):
    kind: str  # Scalar, Alias, MappingStart, SequenceEnd and so on
    value: str
    style: str  # of a scalar: its quote, | or >; empty if it is plain
    has_property: bool  # an anchor, an alias or a tag
    span: range
    line: int
    column: int
    end_line: int


def parse_events(text: str) -> Iterator[Event]:
    """Parse by YAML 1.2's idea of white space, which ruamel.yaml's scanner does not share.

    It refuses a tab inside a line and breaks lines at U+0085, U+2028 and U+2029. So it steers by
    a copy with harmless stand-ins, and takes the scalars' content from the real text.
    """

    class RealText(Reader):
        def prefix(self, length: int = 1) -> str:
            return text[self.pointer : self.pointer + length]

    steering = re.sub("[\x85\u2028\u2029]", "_", text)
    if "\t" in text:
        steering = _AFTER_INDENTATION.sub(lambda rest: rest[0].replace("\t", " "), steering)
    yaml = cast("Any", YAML(typ="safe", pure=True))
    yaml.Reader = RealText
    for event in yaml.parse(steering):
        start, end = event.start_mark, event.end_mark
        yield Event(
            type(event).__name__.removesuffix("Event"),
            _whole(getattr(event, "value", "")),
            getattr(event, "style", None) or "",
            bool(getattr(event, "anchor", None) or getattr(event, "tag", None)),
            range(start.index, end.index),
            start.line + 1,
            start.column + 1,
            end.line + 1,
        )


def _whole(text: str) -> str:
    """Join the surrogate pairs in which JSON escapes an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
