"""Reading YAML or JSON into a document, refusing whatever would silently lose a word."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from ..models.base import FieldError
from ..models.draft import LIST_FIELDS
from ..models.findings import Finding
from ..models.paths import TreePath
from ..models.text import decode, quoted
from . import yaml_errors as faults
from .tree import Document, Node
from .yaml_events import LimitExceeded, YamlEvent, parse_events

MAX_BYTES, MAX_ITEMS = 2_000_000, 1000
NULLS = frozenset({"", "~", "null", "Null", "NULL"})

_COMMENT_OR_BLANK_LINE = re.compile(r"#[^\n]*|(?<=\n)[ \t]*(?=\n)")
_HASH_WORD = re.compile(r"[ \t]*#+[^\s#]")
_HASH = re.compile(r"[ \t]*#")
_ONE_WORD_FIELDS = ("week", "basedOn", "kind", "status", "verdict", "reference", *LIST_FIELDS)


class _Unreadable(Exception):
    def __init__(self, *findings: Finding) -> None:
        self.findings = findings


class _Comment(NamedTuple):
    line: int
    text: str


def is_prose(field: str, text: str) -> bool:
    """Whether a `#` after the unquoted text could be more of the writer's sentence."""
    return field not in _ONE_WORD_FIELDS or " " in text


def read_document(name: str, data: bytes, is_settings: bool = False) -> Document:
    """Read a file's bytes. This never raises: what is wrong comes back as faults.

    In a settings file, which is never copied into a row, any value may have a comment after it.
    """
    try:
        text = _text(data)
        builder = _Builder(text, _events(text), is_settings)
        root, found = builder.document(), builder.faults
    except _Unreadable as stop:
        root, found = None, stop.findings
    return Document(name, root, tuple(fault._replace(file=name) for fault in found), data)


def describe_errors(source: Document, field_errors: Iterable[FieldError]) -> str:
    """All that is wrong with a settings file, a line each; nothing if it is sound."""
    complaints = [(fault.line, fault.message, fault.fix) for fault in source.faults]
    if root := source.root:
        for error in field_errors:
            complaints.append((root.nearest(error.path).line, error.message, error.fix))
    return "\n".join(
        f"{source.name}:{line}: {message}. {fix}" for line, message, fix in sorted(complaints)
    )


def _text(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise _Unreadable(faults.at(1, 1, "the file is larger than 2 MB", "Shorten it."))
    try:
        return decode(data).replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        fault = faults.at(line, 1, "the file is not UTF-8", "Save it as UTF-8.")
        raise _Unreadable(fault) from None


def _events(text: str) -> list[YamlEvent]:
    events: list[YamlEvent] = []
    failure: list[Finding] = []
    try:
        events.extend(parse_events(text))
    except LimitExceeded as limit:
        raise _Unreadable(
            _at(limit.event, limit.cause, "Cut it down, or quote what is text.")
        ) from None
    except ReaderError as error:
        failure.append(faults.control_character(text, cast("Any", error).position))
    except MarkedYAMLError as error:
        failure.append(faults.from_parser(text, error))
    except (AssertionError, ValueError, OverflowError):  # the parser's bare failures
        fix = "Remove the %YAML line or the \\U escape at or just after this line."
        failure.append(_at(events[-1], "the YAML cannot be read", fix))
    quoted_spans = [event.span for event in events if event.style]
    if found := faults.wide_spaces(text, quoted_spans) or failure:
        raise _Unreadable(*found)
    return events


def _at(event: YamlEvent, message: str, fix: str, path: TreePath = ()) -> Finding:
    return faults.at(event.line, event.column, message, fix, path)


def _refuse_too_many(value: str | list[Node] | dict[str, Node] | None, start: YamlEvent) -> None:
    if isinstance(value, list | dict) and len(value) > MAX_ITEMS:
        raise _Unreadable(_at(start, f"this has more than {MAX_ITEMS:,} entries", "Cut it down."))


def _comments(text: str, events: list[YamlEvent]) -> Iterator[_Comment]:
    """Comments and blank lines: whatever matches between the scalars."""
    position, line = 0, 1
    scalars = [event for event in events if event.value or event.style]
    for event in [*scalars, events[-1]]:
        end = event.span.start
        if event.style in ("|", ">"):  # a block's first line can carry a comment
            end = max(text.find("\n", end), end)
        for match in _COMMENT_OR_BLANK_LINE.finditer(text, position, end):
            line += text.count("\n", position, match.start())
            position = match.start()
            yield _Comment(line, match[0].strip(" \t"))
        position, line = event.span.stop, event.end_line


class _Builder:
    def __init__(self, text: str, events: list[YamlEvent], is_settings: bool) -> None:
        self._text, self._is_settings = text, is_settings
        self._events = deque(events)
        self._comments = deque(_comments(text, events))
        self._comment_on = {comment.line: comment.text for comment in self._comments}
        self.faults: list[Finding] = []

    def document(self) -> Node:
        self._events.popleft()
        value = None
        if self._events.popleft().kind == "DocumentStart":
            first = self._events[0]
            _refuse_too_many(value := self._value((), first.line), first)
            self._events.popleft()
            if any(event.value for event in self._events):
                fix = "Remove this `---` line, and join or delete what follows."
                self.faults.append(_at(self._events[0], "a second document starts here", fix))
        return Node(value, 1, 1, below=tuple(comment.text for comment in self._comments))

    def _entry(self, path: TreePath, first: YamlEvent) -> Node:
        """A key's value or a list's item, with the comments around the line where it starts."""
        above: list[str] = []
        while self._comments and self._comments[0].line < first.line:
            above.append(self._comments.popleft().text)
        beside = ""
        if self._comments and self._comments[0].line == first.line and first.kind != "MappingStart":
            beside = self._comments.popleft().text
        is_quoted, value = bool(self._events[0].style), self._value(path, first.line)
        _refuse_too_many(value, first)
        return Node(value, first.line, first.column, tuple(above), beside, is_quoted=is_quoted)

    def _value(self, path: TreePath, line: int) -> str | list[Node] | dict[str, Node] | None:
        event = self._events.popleft()
        self._refuse_property(event, path)
        if event.kind == "SequenceStart":
            items: list[Node] = []
            while self._events[0].kind != "SequenceEnd":
                items.append(self._entry((*path, len(items)), self._events[0]))
            self._events.popleft()
            return items
        if event.kind == "MappingStart":
            return self._mapping(path)
        return self._scalar(event, path, line)

    def _mapping(self, path: TreePath) -> dict[str, Node]:
        fields: dict[str, Node] = {}
        while (key := self._events.popleft()).kind != "MappingEnd":
            if key.kind != "Scalar":
                raise _Unreadable(_at(key, "a key must be plain text", faults.QUOTE_IT))
            self._refuse_property(key, path)
            node = self._entry((*path, key.value), key)
            if first := fields.get(key.value):
                message = f"{quoted(key.value)} is given twice; the first is on line {first.line}"
                self.faults.append(_at(key, message, "Join the two into one.", (*path, key.value)))
            fields.setdefault(key.value, node)
        return fields

    def _scalar(self, event: YamlEvent, path: TreePath, entry_line: int) -> str | None:
        if event.style:
            return event.value
        line = event.end_line if event.value else entry_line
        comment = self._comment_on.get(line, "")
        after = (self._text, event.span.stop) if event.value else (comment, 0)
        field = next((step for step in reversed(path) if isinstance(step, str)), "")
        has_prose = (
            not self._is_settings and event.value not in NULLS and is_prose(field, event.value)
        )
        if (_HASH if has_prose else _HASH_WORD).match(*after):
            message = f"YAML cuts the text at {quoted(comment, 24)} and takes the rest as a comment"
            remedy = "move it to the line above" if has_prose else "put a space after the #"
            fix = f"{faults.QUOTE_IT} If it is a comment, {remedy}."
            self.faults.append(
                faults.at(line, event.column if event.value else 1, message, fix, path)
            )
        return None if event.value in NULLS else event.value

    def _refuse_property(self, event: YamlEvent, path: TreePath) -> None:
        if event.has_property:
            word = self._text[event.span.start : event.span.start + 60].split()[0]
            role = {"*": "an alias", "&": "an anchor"}.get(word[0], "a tag")
            message = f"YAML takes {quoted(word)} as {role}, not as text"
            self.faults.append(_at(event, message, faults.QUOTE_IT, path))
