"""Wording a YAML failure by its cause, for someone who was only writing a sentence."""

import re
from typing import Any

from ..models.findings import Finding
from ..models.paths import TreePath

QUOTE_IT = "Quote the whole text."

_KEY = r"[A-Za-z][\w.]*+"
_WIDE_SPACE = (
    rf"(?m)^ *+(?P<indent>[\u3000\xa0])[ \u3000\xa0]*+(?:-\s|#|{_KEY}:\s)"
    rf"|^ *+(?:-|(?:- ++)?{_KEY}:)(?P<separator>[\u3000\xa0])"
)
_SPACE_NAMES = {"\u3000": "a full-width space (U+3000)", "\xa0": "a no-break space (U+00A0)"}
_LEAD = rf"\s*+(?:- ++)?(?:{_KEY}: ++)?+"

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


def at(line: int, column: int, message: str, fix: str, path: TreePath = ()) -> Finding:
    return Finding("draft.syntax", path, message, fix, line=line, column=column)


def _at_index(text: str, index: int, message: str, fix: str) -> Finding:
    return at(text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index), message, fix)


def control_character(text: str, index: int) -> Finding:
    message = f"the control character U+{ord(text[index]):04X} cannot stand in YAML"
    return _at_index(text, index, message, "Delete it.")


def wide_spaces(text: str, quoted_spans: list[range]) -> list[Finding]:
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


def from_parser(text: str, error: Any) -> Finding:
    lines = text.split("\n")
    mark, context = error.problem_mark or error.context_mark, error.context_mark
    # An open quote or a missing colon is noticed only later; the context is where it began.
    began_earlier = context and re.search(r"scanning a (quoted|simple)", error.context or "")
    if began_earlier:
        mark = context
    for pattern, message, fix in _CAUSES:
        if re.match(pattern, lines[int(mark.line)][:2000]):
            return at(mark.line + 1, mark.column + 1, message, fix)
    message = " ".join(filter(None, (error.context, error.problem)))
    fix = "Check the indentation and the quotes on this line and the one before it."
    return at(mark.line + 1, mark.column + 1, f"not valid YAML: {message}", fix)
