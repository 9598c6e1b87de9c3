"""Adding to someone else's JSON file and taking out again, with its layout and comments kept."""

import json
import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r'(?:[\s\ufeff]|//[^\n]*|/\*.*?\*/)*+("(?:[^"\\]|\\.)*+"|[\w.+-]+|.|\Z)', re.DOTALL
)
_CLOSING = {"{": "}", "[": "]"}
_DEEPEST = 100


@dataclass
class JsonNode:
    start: int  # of its key, if it has one
    end: int = 0
    key: str | None = None
    value: object = None  # of a scalar
    bracket: str = ""  # of a container, which opens at `opening`
    opening: int = 0
    entries: list["JsonNode"] = field(default_factory=list["JsonNode"])

    def get(self, key: str) -> "JsonNode | None":
        return next((entry for entry in reversed(self.entries) if entry.key == key), None)


def parse_json_text(text: str) -> JsonNode:
    """JSON that may hold comments. Raises ValueError, which names the line."""
    parser = _JsonParser(text)
    root = parser.node(depth=0)
    parser.expect("")
    return root


class _JsonParser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [(found[1], found.start(1)) for found in _TOKEN.finditer(text)][::-1]

    def node(self, depth: int) -> JsonNode:
        token, start = self._tokens[-1]
        if token not in _CLOSING or depth > _DEEPEST:
            return JsonNode(start, start + len(token), value=self._scalar())
        self._tokens.pop()
        node = JsonNode(start, bracket=token, opening=start)
        while self._tokens[-1][0] != _CLOSING[token]:
            if node.entries:
                self.expect(",")
            node.entries.append(self._member(depth) if token == "{" else self.node(depth + 1))
        node.end = self._tokens.pop()[1] + 1
        return node

    def _member(self, depth: int) -> JsonNode:
        token, start = self._tokens[-1]
        if not token.startswith('"'):
            raise self._unexpected()
        key = str(self._scalar())
        self.expect(":")
        member = self.node(depth + 1)
        member.start, member.key = start, key
        return member

    def _scalar(self) -> object:
        try:
            value = json.loads(self._tokens[-1][0])
        except ValueError:
            raise self._unexpected() from None
        self._tokens.pop()
        return value

    def expect(self, token: str) -> None:
        if self._tokens[-1][0] != token:
            raise self._unexpected()
        self._tokens.pop()

    def _unexpected(self) -> ValueError:
        token, start = self._tokens[-1]
        line = self._text.count("\n", 0, start) + 1
        return ValueError(f"line {line} has an unexpected {token[:20] or 'end'}")


def with_entry(text: str, container: JsonNode, key: str | None, value: object) -> str:
    """With one more entry at the container's end."""
    newline = "\r\n" if "\r\n" in text else "\n"
    first_indented = re.search(r'\n([ \t]+)"', text)
    step = first_indented[1] if first_indented else "  "
    outer = _indent_at(text, container.opening)
    entry = json.dumps(value, indent=step)
    if key is not None:
        entry = f"{json.dumps(key)}: {entry}"
    entry = f"\n{entry}".replace("\n", newline + outer + step)
    if container.entries:
        place = container.entries[-1].end
        return f"{text[:place]},{entry}{text[place:]}"
    place = container.opening + 1
    return f"{text[:place]}{entry}{newline}{outer}{text[place:]}"


def without_entry(text: str, container: JsonNode, entry: JsonNode) -> str:
    """The reverse of `with_entry`."""
    index = container.entries.index(entry)
    start = len(text[: entry.start].rstrip())
    if len(container.entries) == 1:
        return text[:start] + re.sub(r"^\r?\n[ \t]*", "", text[entry.end :])
    if index == 0:
        comma = _comma_after(text, entry)
        return text[:start] + text[entry.end : comma] + text[comma + 1 :]
    comma = _comma_after(text, container.entries[index - 1])
    kept = text[comma + 1 : entry.start]  # a comment keeps the line end that closes it
    return text[:comma] + (kept if kept.strip() else "") + text[entry.end :]


def _comma_after(text: str, entry: JsonNode) -> int:
    found = _TOKEN.match(text, entry.end)
    return found.start(1) if found else entry.end


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
