"""Exception handlers that keep a test from failing."""

import re

from .language import Language
from .syntax import Role, Syntax, callee

_HANDLERS = ("except_clause", "catch_clause", "rescue")
_SUPPRESSED = re.compile(r"with [\w.]*suppress\(.*\b(?:AssertionError|(?:Base)?Exception)\b")


def swallowed_span(node: Syntax, language: Language) -> range | None:
    """The bytes of a statement, up to its last handler, if no failure there can get out."""
    if node.type == "with_statement" and _SUPPRESSED.match(node.source):
        return range(node.raw.start_byte, node.raw.end_byte)
    handlers = [child for child in node.children if child.type in _HANDLERS]
    if not any(re.match(language.catches, handler.source) for handler in handlers):
        return None
    # After an early way out, the code below may be what fails.
    has_exit = any(inner.role is Role.RETURN for inner in node.walk())
    if has_exit or not all(_only_idles(handler, language) for handler in handlers):
        return None
    return range(node.raw.start_byte, handlers[-1].raw.end_byte)


def _only_idles(handler: Syntax, language: Language) -> bool:
    block = handler.first(Role.BLOCK)
    for statement in block.children if block else ():
        chain = statement.chain()
        passes_it_on = callee(chain) == "done" and chain[-1].children
        if passes_it_on or language.kind_of(callee(chain)) != "idle":
            return False
    return True
