"""From a document to a draft."""

from dataclasses import replace
from functools import lru_cache

from ...mechanisms.kinds import in_canonical_spelling
from ...models.document import Node, Source
from ...models.draft import ITEM_SHAPES, SECTIONS, Citation, Draft, Item, Medium, text_key
from ...models.policy import Standard
from ...models.shape import Misfit, salvage
from ...models.week import Week


def tidy(root: Node, standard: Standard) -> Node:
    """The document with each medium under its canonical name and each bare item as a mapping."""
    media = root.child("media")
    if media is None or not media.fields:
        return root
    named: dict[str, Node] = {}
    for typed, medium in media.fields.items():
        name = standard.medium_named(typed) or typed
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


def draft_in(root: Node) -> tuple[Draft, list[Misfit]]:
    media = root.child("media")
    if media is None or not media.fields:
        return salvage(Draft, root.plain())
    data: dict[str, object] = {
        key: node.plain() for key, node in root.fields.items() if key != "media"
    }
    data["media"] = {name: _medium_data(medium) for name, medium in media.fields.items()}
    draft, misfits = salvage(Draft, data)
    return with_canonical_references(draft), misfits


def with_canonical_references(draft: Draft) -> Draft:
    media = {
        name: medium.model_copy(
            update={"try_next": list(map(in_canonical_spelling, medium.try_next))}
        )
        for name, medium in draft.media.items()
    }
    return draft.model_copy(update={"media": media})


def medium_in(medium: Node) -> Medium:
    return salvage(Medium, _medium_data(medium))[0]


def _medium_data(medium: Node) -> object:
    if not medium.fields:
        return medium.plain()
    return {
        key: [_item_data(ITEM_SHAPES[key], item) for item in node.items]
        if key in ITEM_SHAPES and node.items
        else node.plain()
        for key, node in medium.fields.items()
    }


@lru_cache(maxsize=4096)
def _item_data(shape: type[Item], item: Node) -> object:
    """A keystroke changes one item, so the sound ones are validated once and remembered."""
    read, misfits = salvage(shape, item.plain())
    return item.plain() if misfits else read


def week_in(source: Source, filed_under: Week | None) -> Week | None:
    """The week that a draft is about: the one that it is filed under, or the one it names."""
    return filed_under or (source.root and Week.read(source.root.text_at(("week",))))


def cited_in(source: Source) -> frozenset[Citation]:
    """What a draft's Try items point at."""
    tries = draft_in(source.root)[0].tries() if source.root else ()
    return frozenset(item.citation for _, item in tries)
