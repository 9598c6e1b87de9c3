"""From a document's tree to a typed draft. This happens once on a week's way to its row."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..documents.tree import Document, Node
from ..documents.typed_reader import read_leniently
from ..ledgers.facts import Facts
from ..mechanisms.kinds import in_canonical_spelling
from ..models.base import FieldError
from ..models.draft import ITEM_TYPES, SECTIONS, Citation, Draft, Item, text_key
from ..models.policy import Requirements
from ..models.week import Week
from .skeleton import following_policy


class ParsedDraft(NamedTuple):
    document: Document  # with its tree tidied
    week: Week | None
    draft: Draft
    errors: list[FieldError]  # what the typed draft had to leave out

    @property
    def citations(self) -> frozenset[Citation]:
        return frozenset(item.citation for _, item in self.draft.tries())


def parse_draft(document: Document, facts: Facts, filed_under: Week | None) -> ParsedDraft:
    """`filed_under` is the week whose own draft file this is. Any other file names its week."""
    if document.root is None:
        return ParsedDraft(document, filed_under, Draft(), [])
    week = week_in(document.root, filed_under)
    root = tidy(following_policy(document.root, week, facts), facts.requirements(week))
    draft, errors = read_leniently(Draft, _draft_data(root))
    return ParsedDraft(document._replace(root=root), week, with_canonical_references(draft), errors)


def week_in(root: Node, filed_under: Week | None) -> Week | None:
    return filed_under or Week.read(root.text_at(("week",)))


def tidy(root: Node, requirements: Requirements) -> Node:
    """The document with each medium under its canonical name and each bare item as a mapping."""
    media = root.child("media")
    if media is None or not media.fields:
        return root
    named: dict[str, Node] = {}
    for typed, medium in media.fields.items():
        name = requirements.medium_named(typed) or typed
        is_taken = name != typed and (name in media.fields or name in named)
        named[typed if is_taken else name] = _with_items_expanded(medium)
    return root.put(("media",), media.holding(named))


def _with_items_expanded(medium: Node) -> Node:
    def expanded(item: Node, section: str) -> Node:
        if isinstance(item.value, list | dict):
            return item
        text = Node(item.value, item.line, item.column, beside=item.beside)
        return replace(item, value={text_key(section): text}, beside="")

    for section in SECTIONS:
        if node := medium.child(section):
            items = [expanded(item, section) for item in node.items]
            medium = medium if items == node.items else medium.put((section,), node.holding(items))
    return medium


def with_canonical_references(draft: Draft) -> Draft:
    media = {
        name: medium.with_changes(try_next=list(map(in_canonical_spelling, medium.try_next)))
        for name, medium in draft.media.items()
    }
    return draft.with_changes(media=media)


def _draft_data(root: Node) -> object:
    """Like `root.plain()`, but with each valid item already read."""
    media = root.child("media")
    if media is None or not media.fields:
        return root.plain()
    others = {key: node.plain() for key, node in root.fields.items() if key != "media"}
    return others | {"media": {name: _medium_data(node) for name, node in media.fields.items()}}


def _medium_data(medium: Node) -> object:
    data: dict[str, object] = {}
    for key, node in medium.fields.items():
        if key in ITEM_TYPES and node.items:
            data[key] = [_item_data(ITEM_TYPES[key], item) for item in node.items]
        else:
            data[key] = node.plain()
    return data or medium.plain()


@lru_cache(maxsize=4096)
def _item_data(item_type: type[Item], item: Node) -> object:
    """A keystroke changes one item, so the valid ones are read once and remembered."""
    read, errors = read_leniently(item_type, item.plain())
    return item.plain() if errors else read
