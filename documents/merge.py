"""A three-way merge of documents, in which neither side's text is dropped unasked."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

from ..models.paths import TreePath
from .tree import Node

Key = TypeVar("Key", bound=Hashable)
Resolution = Literal["ours", "theirs", "both"]
ItemTexts = tuple[str, ...]  # an item's texts, its own words first

_SIMILAR = 0.6
_MOST_COMPARISONS = 2500  # beyond this a list was replaced, not edited


class Conflict(NamedTuple):
    """One field that both sides changed."""

    uid: int
    ours: str
    theirs: str
    path: TreePath

    @property
    def key(self) -> tuple[int, str, str]:
        """What a conflict is known by. It stays the same while items move."""
        return self.uid, self.ours, self.theirs


class MergeResult(NamedTuple):
    document: Node  # where a conflict is open, it holds our text
    conflicts: list[Conflict]
    rescued: int  # entries that one side deleted and the other had changed, and that stay


def merge(
    base: Node,
    ours: Node,
    theirs: Node,
    echoes: Sequence[Node] = (),
    choices: Mapping[object, Resolution] | None = None,
    held: int | None = None,
    default: Resolution | None = None,
) -> MergeResult:
    """Merge two descendants of `base`. All must agree on uids: see `with_known_uids`.

    `echoes` are versions of ours that the other side may have read: a value from one of those
    is no edit of theirs. `held` is an item that we have open, which counts as changed by us.
    A conflict is settled by its key in `choices`, or else by `default`, or else left open.
    """
    merger = _Merger(_leaves(echoes), choices or {}, held, default)
    document = merger.node((), base, ours, theirs) or theirs
    return MergeResult(document, merger.conflicts, merger.rescued)


def _leaves(documents: Sequence[Node]) -> set[tuple[int, str | None]]:
    leaves: set[tuple[int, str | None]] = set()
    visited: set[Node] = set()  # versions share most of their nodes
    waiting = list(documents)
    while waiting:
        if (node := waiting.pop()) not in visited:
            visited.add(node)
            waiting += (*node.fields.values(), *node.items)
            if not isinstance(node.value, list | dict):
                leaves.add((node.uid, node.value))
    return leaves


def _content(node: Node | None) -> dict[TreePath, str]:
    return node.content() if node else {}


@dataclass
class _Merger:
    echoes: set[tuple[int, str | None]]
    choices: Mapping[object, Resolution]
    held: int | None
    default: Resolution | None
    conflicts: list[Conflict] = field(default_factory=list[Conflict])
    rescued: int = 0

    def node(
        self, path: TreePath, base: Node | None, ours: Node | None, theirs: Node | None
    ) -> Node | None:
        shapes = {type(node.value) for node in (ours, theirs) if node and node.value is not None}
        before, mine, other = base or Node(), ours or Node(), theirs or Node()
        if shapes == {list}:
            items = self._merge_items(path, before.items, mine.items, other.items)
            winner = replace(theirs or mine, value=items) if items or other.items else theirs
        elif shapes == {dict} and ours and theirs:
            winner = replace(ours, value=self._merge_fields(path, before, ours, theirs))
        else:
            winner = self._merge_whole(path, base, ours, theirs)
        if winner and ours and theirs:
            return _with_comments(winner, before, ours, theirs)
        return winner

    def _merge_fields(
        self, path: TreePath, base: Node, ours: Node, theirs: Node
    ) -> dict[str, Node]:
        keys = _interleave(list(theirs.fields), list(ours.fields))
        merged = (
            (key, self.node((*path, key), base.child(key), ours.child(key), theirs.child(key)))
            for key in keys
        )
        return {key: node for key, node in merged if node}

    def _merge_whole(
        self, path: TreePath, base: Node | None, ours: Node | None, theirs: Node | None
    ) -> Node | None:
        before, mine, other = _content(base), _content(ours), _content(theirs)
        if mine == other:
            return theirs
        if other == before or self._is_echo(theirs):
            return ours
        if mine == before:
            return theirs
        if not (ours and theirs and mine and other):
            self.rescued += 1
            return ours if mine else theirs
        if ours.text in theirs.text and ours.text not in (base.text if base else ""):
            return theirs  # they built on our edit
        conflict = Conflict(ours.uid, ours.text, theirs.text, path)
        match self.choices.get(conflict.key, self.default):
            case "theirs":
                return theirs
            case "both":
                return replace(ours, value=f"{ours.text}\n{theirs.text}")
            case None:
                self.conflicts.append(conflict)
            case _:
                pass
        return ours

    def _is_echo(self, theirs: Node | None) -> bool:
        leaves = _leaves([theirs]) if theirs else None
        return bool(leaves) and leaves <= self.echoes

    def _merge_items(
        self, path: TreePath, base: list[Node], ours: list[Node], theirs: list[Node]
    ) -> list[Node]:
        before, mine, other = ({item.uid: item for item in items} for items in (base, ours, theirs))
        first, second = mine, other
        if _is_reordered(before, other) and not _is_reordered(before, mine):
            first, second = other, mine
        our_index = {uid: index for index, uid in enumerate(mine)}
        merged: list[Node] = []
        for uid in _interleave(list(first), list(second)):
            if uid in mine and uid in other:
                item = self.node((*path, our_index[uid]), before.get(uid), mine[uid], other[uid])
            else:
                item = self._merge_one_sided(before.get(uid), mine.get(uid), other.get(uid))
            if item:
                merged.append(item)
        return merged

    def _merge_one_sided(
        self, base: Node | None, ours: Node | None, theirs: Node | None
    ) -> Node | None:
        """Decide whether an item stays that one side added, or that the other deleted."""
        if self._is_echo(theirs):
            return None
        item = ours or theirs
        if base is None:
            return item
        if _content(item) == _content(base) and not (ours and ours.uid == self.held):
            return None
        self.rescued += 1
        return item


def _is_reordered(before: Mapping[int, Node], after: Mapping[int, Node]) -> bool:
    """Whether the items that both lists hold stand in another order."""
    return [uid for uid in after if uid in before] != [uid for uid in before if uid in after]


def _interleave(first: list[Key], second: list[Key]) -> list[Key]:
    """The first order, with whatever only the second has placed after its neighbour there."""
    merged, position = list(first), 0
    for key in second:
        if key in first:
            position = merged.index(key) + 1
        else:
            merged.insert(position, key)
            position += 1
    return merged


def _with_comments(node: Node, base: Node, ours: Node, theirs: Node) -> Node:
    def lines(
        before: tuple[str, ...], mine: tuple[str, ...], other: tuple[str, ...]
    ) -> tuple[str, ...]:
        if mine == before:
            return other
        return (*mine, *(line for line in other if line not in mine and line not in before))

    return replace(
        node,
        line=theirs.line,
        column=theirs.column,
        above=lines(base.above, ours.above, theirs.above),
        beside="  ".join(lines((base.beside,), (ours.beside,), (theirs.beside,))).strip(),
        below=lines(base.below, ours.below, theirs.below),
    )


# Telling which item of one list is which item of another. Items carry no ids in a file.


def with_known_uids(new: Node, base: Node | None, others: Sequence[Node] = ()) -> Node:
    """Give a freshly read document the uids that its parts have in the versions already known."""
    known = [node for node in dict.fromkeys((*others[:1], base, *others[1:])) if node]
    if not known:
        return new
    value = new.value
    if isinstance(value, dict):
        value = {
            key: with_known_uids(node, base and base.child(key), _children(known, key))
            for key, node in value.items()
        }
    elif isinstance(value, list):
        value = _identify_items(value, base.items if base else [], known)
    return replace(new, value=value, uid=known[0].uid)


def _children(nodes: Iterable[Node], key: str) -> list[Node]:
    return [child for node in nodes if (child := node.child(key))]


def _identify_items(new: list[Node], base: list[Node], known: list[Node]) -> list[Node]:
    versions: dict[int, list[Node]] = {}
    for item in dict.fromkeys(item for node in known for item in node.items):
        versions.setdefault(item.uid, []).append(item)
    in_base = {item.uid: item for item in base}
    words = {uid: [_texts_of(item) for item in items] for uid, items in versions.items()}
    matched = match_items([_texts_of(item) for item in new], words, list(in_base))
    identified = list(new)
    for index, uid in matched.items():
        identified[index] = with_known_uids(new[index], in_base.get(uid), versions[uid])
    return identified


def _texts_of(item: Node) -> ItemTexts:
    own = item.text_at(("text",)) or item.text_at(("try",))
    texts = item.content()
    return (own, *(texts[path] for path in sorted(texts, key=str)))


def match_items(
    new: Sequence[ItemTexts],
    versions: Mapping[Key, Sequence[ItemTexts]],
    order: Sequence[Key],
) -> dict[int, Key]:
    """For each new item that continues a known one, that one's key.

    `versions` holds the forms that each known item has had, and `order` those that the new list
    was made from. An item is known by being the same, then by its own words, then by likeness,
    and last by standing in the place of one that has gone.
    """
    matched: dict[int, Key] = {}
    for width in (None, 1):
        waiting: dict[ItemTexts, list[Key]] = {}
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


def _unmatched(keys: Mapping[Key, object], matched: dict[int, Key]) -> list[Key]:
    taken = set(matched.values())
    return [key for key in keys if key not in taken]


def _match_by_likeness(
    new: Sequence[ItemTexts],
    versions: Mapping[Key, Sequence[ItemTexts]],
    matched: dict[int, Key],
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
    from rapidfuzz import fuzz  # most merges match every item exactly

    return fuzz.ratio(" ".join(item)[:600], " ".join(other)[:600]) / 100


def _match_by_place(count: int, order: Sequence[Key], matched: dict[int, Key]) -> None:
    follower = dict(zip([None, *order], order, strict=False))
    taken = set(matched.values())
    for index in range(count):
        if index in matched or (index > 0 and index - 1 not in matched):
            continue
        key = follower.get(matched[index - 1] if index else None)
        if key is not None and key not in taken:
            matched[index] = key
            taken.add(key)
