"""Tokens and keys in a draft, its comments included."""

from collections.abc import Iterator
from functools import lru_cache

from ....models.document import Node
from ....models.findings import Finding, Location
from ....models.tokens import TokenShapes, complaint


def no_tokens(root: Node, shapes: TokenShapes) -> Iterator[Finding]:
    fix = "Take it out. If the draft was ever pushed, revoke the secret too."
    for path, place, shape in _tokens_in(root, shapes):
        # A reference quotes the repository, in which a test's title may hold a sample token.
        if (place, path[-1:]) != ("the text", ("reference",)):
            yield Finding("item.secret", path, complaint(place, shape), fix)


@lru_cache(maxsize=16384)  # a keystroke leaves most of the tree as it was
def _tokens_in(node: Node, shapes: TokenShapes) -> list[tuple[Location, str, str]]:
    texts = [("a comment", text) for text in (*node.above, node.beside, *node.below) if text]
    if isinstance(node.value, str):
        texts.append(("the text", node.value))
    found: list[tuple[Location, str, str]] = [
        ((), place, shape) for place, text in texts if (shape := shapes.find(text))
    ]
    for step, child in (*node.fields.items(), *enumerate(node.items)):
        found += (((step, *path), place, shape) for path, place, shape in _tokens_in(child, shapes))
    return found
