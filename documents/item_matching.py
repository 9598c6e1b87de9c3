"""Telling which item of one list is which item of another. Items carry no ids in a file."""

from collections.abc import Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

ItemKey = TypeVar("ItemKey", bound=Hashable)

ItemTexts = tuple[str, ...]  # an item's texts, its own words first

_SIMILAR = 0.6
_MOST_COMPARISONS = 2500  # beyond this a list was replaced, not edited


def match_items(
    new: Sequence[ItemTexts],
    versions: Mapping[ItemKey, Sequence[ItemTexts]],
    order: Sequence[ItemKey],
) -> dict[int, ItemKey]:
    """For each new item that continues a known one, that one's key.

    `versions` holds the forms that each known item has had, and `order` those that the new list
    was made from. An item is known by being the same, then by its own words, then by likeness,
    and last by standing in the place of one that has gone.
    """
    matched: dict[int, ItemKey] = {}
    for width in (None, 1):
        waiting: dict[ItemTexts, list[ItemKey]] = {}
        for key in _unmatched(versions, matched):
            for words in dict.fromkeys(version[:width] for version in versions[key]):
                waiting.setdefault(words, []).append(key)
        taken = set(matched.values())
        for index, item in enumerate(new):
            free = (key for key in waiting.get(item[:width], ()) if key not in taken)
            if index not in matched and (key := next(free, None)) is not None:
                matched[index] = key
                taken.add(key)
    _match_by_likeness(new, versions, matched)
    _match_by_place(len(new), order, matched)
    return matched


def _unmatched(keys: Mapping[ItemKey, object], matched: dict[int, ItemKey]) -> list[ItemKey]:
    taken = set(matched.values())
    return [key for key in keys if key not in taken]


def _match_by_likeness(
    new: Sequence[ItemTexts],
    versions: Mapping[ItemKey, Sequence[ItemTexts]],
    matched: dict[int, ItemKey],
) -> None:
    indexes = [index for index in range(len(new)) if index not in matched]
    keys = _unmatched(versions, matched)
    if len(indexes) * len(keys) > _MOST_COMPARISONS:
        return
    pairs = [
        (_likeness(new[index], versions[key][0]), index, key) for index in indexes for key in keys
    ]
    for likeness, index, key in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _SIMILAR and index not in matched and key not in matched.values():
            matched[index] = key


def _likeness(item: ItemTexts, other: ItemTexts) -> float:
    def pairs(words: ItemTexts) -> set[str]:
        text = " ".join(words)
        return {text[start : start + 2] for start in range(len(text) - 1)}

    # Character pairs work for Japanese too, and are cheap enough to rule most items out.
    left, right = pairs(item), pairs(other)
    if 2 * len(left & right) < _SIMILAR * (len(left) + len(right)) / 2:
        return 0
    return SequenceMatcher(
        None, " ".join(item)[:600], " ".join(other)[:600], autojunk=False
    ).ratio()


def _match_by_place(count: int, order: Sequence[ItemKey], matched: dict[int, ItemKey]) -> None:
    follower = dict(zip([None, *order], order, strict=False))
    taken = set(matched.values())
    for index in range(count):
        if index in matched or (index > 0 and index - 1 not in matched):
            continue
        key = follower.get(matched[index - 1] if index else None)
        if key is not None and key not in taken:
            matched[index] = key
            taken.add(key)
