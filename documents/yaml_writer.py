"""Writing a document as block YAML, each comment beside the entry that it belongs to.

ruamel.yaml's own dump ties a comment to the entry before it and refolds some texts, so an edit
would misplace the one and change the other.
"""

import json
import re
from collections.abc import Iterator

from .tree import Node
from .yaml_reader import NULLS, is_prose

_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff"
_NEEDS_ESCAPE = f"[{_UNSAFE}]"
_NEEDS_QUOTES = (
    rf"""^[\s\-?:,\[\]{{}}#&*!|>'"%@`.]|[\s:]$|:\s|\s#|[\t\n{_UNSAFE}]"""
    # Other YAML readers would take these for numbers, dates or booleans.
    r"|^(?i:[-+\d.:_,e ]+|0[xo]\w+|y|n|yes|no|on|off|true|false|=|<<)$"
)
_UNFIT_FOR_BLOCK = rf"(?m)\A\s|\n\n\Z|[ \t]$|[\t{_UNSAFE}]"


def dump_yaml(root: Node) -> str:
    lines = _children(root, "", "") if root.fields or root.items else ()
    return "".join(f"{line}\n" for line in (*lines, *_comments(root.below, "")))


def dump_json(root: Node) -> str:
    return _escaped(json.dumps(root.plain(), ensure_ascii=False, indent=2)) + "\n"


def scalar(text: str) -> str:
    """The text on one line, quoted only where it must be."""
    if text in NULLS or re.search(_NEEDS_QUOTES, text):
        return _in_quotes(text)
    return text


def _in_quotes(text: str) -> str:
    return _escaped(json.dumps(text, ensure_ascii=False))


def _escaped(text: str) -> str:
    return re.sub(_NEEDS_ESCAPE, lambda match: f"\\u{ord(match[0]):04x}", text)


def _comments(comments: tuple[str, ...], indent: str) -> Iterator[str]:
    for comment in comments:
        yield indent + _escaped(comment) if comment else ""


def _children(parent: Node, field: str, indent: str) -> Iterator[str]:
    for key, node in parent.fields.items():
        yield from _comments(node.above, indent)
        yield from _entry(f"{indent}{scalar(key)}:", node, key, indent + "  ")
    for node in parent.items:
        yield from _comments(node.above, indent)
        if not node.fields:
            yield from _entry(f"{indent}-", node, field, indent + "  ")
            continue
        first = next(iter(node.fields.values()))
        lines = list(_children(node, field, indent + "  "))
        yield from _comments((*first.above, node.beside) if node.beside else first.above, indent)
        yield f"{indent}- {lines[len(first.above)].lstrip(' ')}"
        yield from lines[len(first.above) + 1 :]


def _entry(lead: str, node: Node, field: str, indent: str) -> Iterator[str]:
    value = node.value
    # Without the space, `#word` after a value would be read back as a text that was cut.
    beside = node.beside and "  " + re.sub(r"^(#+)(?=[^\s#])", r"\1 ", node.beside)
    if value is None or (value and not isinstance(value, str)):
        yield lead + beside
        yield from _children(node, field, indent)
    elif not isinstance(value, str):
        yield f"{lead} {json.dumps(value)}{beside}"
    elif "\n" in value and not re.search(_UNFIT_FOR_BLOCK, value):
        block_sign = "|" if value.endswith("\n") else "|-"
        yield f"{lead} {block_sign}{beside}"
        yield from (line and indent + line for line in value.removesuffix("\n").split("\n"))
    elif beside and is_prose(field, value):
        yield f"{lead} {_in_quotes(value)}{beside}"
    else:
        yield f"{lead} {scalar(value)}{beside}"
