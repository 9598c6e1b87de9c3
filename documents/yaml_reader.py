"""Reading YAML or JSON into a document, refusing whatever would silently lose a word."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast

from ruamel.yaml import YAML, YAMLError, __with_libyaml__
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import Reader, ReaderError

from ..models.base import FieldError
from ..models.findings import Finding
from ..models.item_fields import ITEM_FIELDS
from ..models.paths import TreePath
from ..models.text import decode, quoted
from .tree import Document, Node

MAX_DEPTH, MAX_EVENTS = 20, 30_000

_DEPTH_CHANGE = {"MappingStart": 1, "SequenceStart": 1, "MappingEnd": -1, "SequenceEnd": -1}
_OLD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_AFTER_INDENTATION = r"(?m)\S[^\n]*|^[ \t]+$"

QUOTE_IT = "Quote the whole text."

_KEY = r"[A-Za-z][\w.]*+"
_WIDE_SPACE = (
    rf"(?m)^ *+(?P<indent>[\u3000\xa0])[ \u3000\xa0]*+(?:-\s|#|{_KEY}:\s)"
    rf"|^ *+(?:-|(?:- ++)?{_KEY}:)(?P<separator>[\u3000\xa0])"
)
_SPACE_NAMES = {"\u3000": "a full-width space (U+3000)", "\xa0": "a no-break space (U+00A0)"}
_LEAD = rf"\s*+(?:- ++)?(?>(?:{_KEY}: ++)?)"

MAX_BYTES, MAX_ITEMS = 2_000_000, 1000
NULLS = frozenset({"", "~", "null", "Null", "NULL"})

_COMMENT_OR_BLANK_LINE = re.compile(r"#[^\n]*|(?<=\n)[ \t]*(?=\n)")
_HASH_WORD = re.compile(r"[ \t]*#+[^\s#]")
_HASH = re.compile(r"[ \t]*#")
_ONE_WORD_FIELDS = {"week", "basedOn"} | {
    field.path[-1]
    for fields in ITEM_FIELDS.values()
    for field in fields.values()
    if not field.is_prose
}


class YamlEvent(NamedTuple):
    kind: str  # Scalar, Alias, MappingStart, SequenceEnd and so on
    value: str
    style: str  # of a scalar: its quote, | or >; empty if it is plain
    has_property: bool  # an anchor, an alias or a tag
    span: range
    line: int
    column: int
    end_line: int


class _FatalFaults(Exception):
    def __init__(self, *findings: Finding) -> None:
        self.findings = findings


class _CommentLine(NamedTuple):
    line: int
    text: str


def read_document(name: str, data: bytes, is_settings: bool = False) -> Document:
    """Read a file's bytes. This never raises: what is wrong comes back as faults.

    In a settings file, which is never copied into a row, any value may have a comment after it.
    """
    try:
        text = _decode_file(data)
        builder = _Builder(text, _parse_or_explain(text), is_settings)
        root, found = builder.document(), builder.faults
    except _FatalFaults as stop:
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


def is_prose(field: str, text: str) -> bool:
    """Whether a `#` after the unquoted text could be more of the writer's sentence."""
    return field not in _ONE_WORD_FIELDS or " " in text


def _decode_file(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise _FatalFaults(_at_line(1, 1, "the file is larger than 2 MB", "Shorten it."))
    try:
        return decode(data).replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        fault = _at_line(line, 1, "the file is not UTF-8", "Save it as UTF-8.")
        raise _FatalFaults(fault) from None


def _parse_or_explain(text: str) -> list[YamlEvent]:
    events: list[YamlEvent] = []
    failure: list[Finding] = []
    try:
        events.extend(parse_events(text))
    except ReaderError as error:
        failure.append(_control_character(text, cast("Any", error).position))
    except MarkedYAMLError as error:
        failure.append(_parser_fault(text, error))
    except (AssertionError, ValueError, OverflowError):  # the parser's bare failures
        fix = "Remove the %YAML line or the \\U escape at or just after this line."
        failure.append(_at_event(events[-1], "the YAML cannot be read", fix))
    quoted_spans = [event.span for event in events if event.style]
    if found := _wide_spaces(text, quoted_spans) or failure:
        raise _FatalFaults(*found)
    return events


def _too_large(event: YamlEvent, cause: str) -> _FatalFaults:
    return _FatalFaults(_at_event(event, cause, "Cut it down, or quote what is text."))


def _refuse_too_many(value: str | list[Node] | dict[str, Node] | None, start: YamlEvent) -> None:
    if isinstance(value, list | dict) and len(value) > MAX_ITEMS:
        raise _too_large(start, f"this has more than {MAX_ITEMS:,} entries")


def _comments(text: str, events: list[YamlEvent]) -> Iterator[_CommentLine]:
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
            yield _CommentLine(line, match[0].strip(" \t"))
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
                self.faults.append(_at_event(self._events[0], "a second document starts here", fix))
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
                raise _FatalFaults(_at_event(key, "a key must be plain text", QUOTE_IT))
            self._refuse_property(key, path)
            node = self._entry((*path, key.value), key)
            if first := fields.get(key.value):
                message = f"{quoted(key.value)} is given twice; the first is on line {first.line}"
                self.faults.append(
                    _at_event(key, message, "Join the two into one.", (*path, key.value))
                )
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
            fix = f"{QUOTE_IT} If it is a comment, {remedy}."
            column = event.column if event.value else 1
            self.faults.append(_at_line(line, column, message, fix, path))
        return None if event.value in NULLS else event.value

    def _refuse_property(self, event: YamlEvent, path: TreePath) -> None:
        if event.has_property:
            word = self._text[event.span.start : event.span.start + 60].split()[0]
            role = {"*": "an alias", "&": "an anchor"}.get(word[0], "a tag")
            message = f"YAML takes {quoted(word)} as {role}, not as text"
            self.faults.append(_at_event(event, message, QUOTE_IT, path))


# The one place that calls the YAML parser.


def parse_events(text: str) -> Iterator[YamlEvent]:
    """The text's events by YAML 1.2.

    The C parser is five times faster, but knows only YAML 1.1: it refuses `{a: Why?}` and an
    emoji as JSON escapes it. The Python parser has the last word on whatever that one refuses,
    and the only word where that one is not installed.
    """
    if __with_libyaml__ and not _OLD_LINE_BREAK.search(text):
        with suppress(YAMLError):
            return iter(list(_events_of(YAML(typ="safe"), text)))
    return parse_in_python(text)


def parse_in_python(text: str) -> Iterator[YamlEvent]:
    """Parse with ruamel's Python parser, and keep tabs and unusual line breaks as text.

    Its scanner refuses a tab inside a line, and breaks lines at U+0085, U+2028 and U+2029. So it
    steers by a copy with harmless stand-ins, and takes the scalars from the real text.
    """

    class RealText(Reader):
        def prefix(self, length: int = 1) -> str:
            return text[self.pointer : self.pointer + length]

    steering = _OLD_LINE_BREAK.sub("_", text)
    steering = re.sub(_AFTER_INDENTATION, lambda rest: rest[0].replace("\t", " "), steering)
    yaml = cast("Any", YAML(typ="safe", pure=True))
    yaml.Reader = RealText
    return (
        event._replace(value=_join_surrogates(event.value)) for event in _events_of(yaml, steering)
    )


def _events_of(yaml: Any, text: str) -> Iterator[YamlEvent]:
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
            raise _too_large(read, f"the nesting is deeper than {MAX_DEPTH} levels")
        if count > MAX_EVENTS:
            raise _too_large(read, f"the file has more than {MAX_EVENTS:,} keys and values")
        yield read


def _join_surrogates(text: str) -> str:
    """Join the surrogate pairs in which JSON escapes an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


# Wording a YAML failure by its cause, for someone who was only writing a sentence.


# What a line looks like, the cause that this suggests, and its fix. The first match stands.
_CAUSES = (
    (r" *\t", "a tab is used as indentation", "Indent with spaces."),
    (r"```", "a Markdown code fence is left here", "Remove the lines of backticks."),
    (r"[<=>]{7}", "a merge conflict marker is left here", "Resolve the conflict."),
    (rf"\s*+(?:- ++)?{_KEY}：", "the colon is a full-width one", "Use `: ` after a field's name."),
    (rf"\s*+(?:- ++)?{_KEY}:[^\s/]", "no space follows the colon", "Put a space after it."),
    (rf"{_LEAD}(?:[`@%*]|[\[{{].*[^\]}},\s]\s*$)", "the text starts with a YAML sign", QUOTE_IT),
    (
        rf"{_LEAD}[^\"'\[{{#][^#]*?:(?:\s|$)",
        "the text holds a colon, which starts a field",
        QUOTE_IT,
    ),
    (rf"{_LEAD}\".*\\", "a backslash starts an escape in double quotes", "Use single quotes."),
    (
        rf"{_LEAD}(?:\"[^\"]*+\"|'[^']*+')\s*+[^\s#,:\]}}]",
        "text follows the closing quote",
        "Quote the whole text, with the other kind of quote.",
    ),
)


def _at_line(line: int, column: int, message: str, fix: str, path: TreePath = ()) -> Finding:
    return Finding("draft.syntax", path, message, fix, line=line, column=column)


def _at_event(event: YamlEvent, message: str, fix: str, path: TreePath = ()) -> Finding:
    return _at_line(event.line, event.column, message, fix, path)


def _at_index(text: str, index: int, message: str, fix: str) -> Finding:
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    return _at_line(line, column, message, fix)


def _control_character(text: str, index: int) -> Finding:
    message = f"the control character U+{ord(text[index]):04X} cannot stand in YAML"
    return _at_index(text, index, message, "Delete it.")


def _wide_spaces(text: str, quoted_spans: list[range]) -> list[Finding]:
    """Spaces that look like structure to a person and are text to YAML."""
    found: list[Finding] = []
    if not any(space in text for space in _SPACE_NAMES):
        return found
    for match in re.finditer(_WIDE_SPACE, text):
        role = "indent" if match["indent"] else "separator"
        if len(found) < 50 and not any(match.start(role) in span for span in quoted_spans):
            use = "is used as indentation" if match["indent"] else "follows the colon or dash"
            message = f"{_SPACE_NAMES[match[role]]} {use}"
            found.append(_at_index(text, match.start(role), message, "Use ordinary spaces."))
    return found


def _parser_fault(text: str, error: Any) -> Finding:
    lines = text.split("\n")
    mark, context = error.problem_mark or error.context_mark, error.context_mark
    # An open quote or a missing colon is noticed only later; the context is where it began.
    began_earlier = context and re.search(r"scanning a (quoted|simple)", error.context or "")
    if began_earlier:
        mark = context
    for pattern, message, fix in _CAUSES:
        if re.match(pattern, lines[int(mark.line)][:2000]):
            return _at_line(mark.line + 1, mark.column + 1, message, fix)
    message = " ".join(filter(None, (error.context, error.problem)))
    fix = "Check the indentation and the quotes on this line and the one before it."
    return _at_line(mark.line + 1, mark.column + 1, f"not valid YAML: {message}", fix)
