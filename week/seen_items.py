"""What the operator has seen of a week, word for word, and so what has changed since."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..documents.merge import match_items
from ..documents.tree import Node
from ..documents.typed_reader import read_stored
from ..host.files import replace_file
from ..ledgers.weeks import Coverage
from ..ledgers.workspace import Workspace, read_local
from ..models.base import encoded
from ..models.draft import ITEM_TYPES, Item
from ..models.paths import SUMMARY, ItemPath, dotted

_Version = tuple[str, str, str]  # a medium, a section, and an item as JSON


class SeenState(NamedTuple):
    kind: Literal["seen", "unseen", "added", "changed"]
    before: Item | None = None  # what the operator saw, if it has changed since

    @property
    def is_seen(self) -> bool:
        return self.kind == "seen"


class DeletedItem(NamedTuple):
    section: ItemPath
    item: Item


class Progress(NamedTuple):
    """One version of a week, held against what was seen."""

    states: dict[ItemPath, SeenState]
    deleted: list[DeletedItem]

    @property
    def coverage(self) -> Coverage:
        seen = sum(state.is_seen for state in self.states.values())
        return Coverage(seen=seen, total=len(self.states) + len(self.deleted))


@dataclass
class _SeenFile:
    seen: list[_Version] = field(default_factory=list[_Version])
    # The bare text of each item that was there at the first look.
    known: set[_Version] = field(default_factory=set[_Version])


class SeenItems:
    def __init__(self, workspace: Workspace, key: str) -> None:
        self._path = workspace.local / "seen" / f"{key}-items.json"
        stored = read_local(self._path, _SeenFile) or _SeenFile()
        self._seen, self._known = dict.fromkeys(stored.seen), stored.known
        self._replaced: dict[_Version, Item] = {}  # keeps a change on show while it is read
        self.version = self._saved_version = object()  # a new object after each change

    def progress(self, statements: Mapping[ItemPath, Item]) -> Progress:
        versions = _versions_in(statements)
        present = set(versions.values())
        gone: dict[ItemPath, list[Item]] = {}
        for medium, section, text in (old for old in self._seen if old not in present):
            gone.setdefault(ItemPath(medium, section), []).append(_item_in(section, text))
        states = {path: self._state(path, statements[path], new) for path, new in versions.items()}
        deleted: list[DeletedItem] = []
        for section, old_items in gone.items():
            unseen = [
                path for path in states if path.at(None) == section and not states[path].is_seen
            ]
            matched = _match_changed_items(
                [statements[path] for path in unseen], old_items, section
            )
            states |= {
                unseen[new]: SeenState("changed", old_items[old]) for new, old in matched.items()
            }
            left = (item for old, item in enumerate(old_items) if old not in matched.values())
            deleted += (DeletedItem(section, item) for item in left)
        return Progress(states, deleted)

    def _state(self, path: ItemPath, item: Item, version: _Version) -> SeenState:
        if version in self._seen:
            return SeenState("seen", self._replaced.get(version))
        is_added = bool(self._seen) and _bare_text(path, item) not in self._known
        return SeenState("added" if is_added else "unseen")

    def see(self, path: ItemPath, statements: Mapping[ItemPath, Item], progress: Progress) -> None:
        state = progress.states.get(path)
        if state is None or state.is_seen:
            return
        self._note_first_look(statements)
        version = _version_of(path, statements[path])
        self._seen[version] = None
        if state.before:
            self._seen.pop(_version_of(path, state.before), None)
            self._replaced[version] = state.before
        self.version = object()

    def see_deletion(self, deleted: DeletedItem) -> None:
        self._seen.pop(_version_of(deleted.section, deleted.item), None)
        self.version = object()

    def follow_own_edit(
        self, before: Mapping[ItemPath, Item], after: Mapping[ItemPath, Item]
    ) -> None:
        """Mark what the operator has just written or deleted as seen."""
        # A key changes one item, and only its section needs a look.
        touched = {
            path.at(None) for path in {*before, *after} if before.get(path) != after.get(path)
        }
        old = _versions_in({path: before[path] for path in before if path.at(None) in touched})
        new = _versions_in({path: after[path] for path in after if path.at(None) in touched})
        staying = set(new.values())
        gone = {path: version for path, version in old.items() if version not in staying}
        for path in [path for path in gone if gone[path] not in self._seen]:
            # The agent may have changed it since, and then it is its older version that was seen.
            if seen_as := self.progress(before).states[path].before:
                gone[path] = _version_of(path, seen_as)
        self._note_first_look(before)
        for version in gone.values():
            self._seen.pop(version, None)
        self._seen |= dict.fromkeys(staying - set(old.values()))
        self.version = object()

    def _note_first_look(self, statements: Mapping[ItemPath, Item]) -> None:
        if not self._seen:
            self._known = {_bare_text(path, item) for path, item in statements.items()}

    def unsaved(self) -> bytes | None:
        """The file's new content, if that has changed since this was last asked."""
        if self._saved_version is self.version:
            return None
        self._saved_version = self.version
        return encoded(_SeenFile(list(self._seen), self._known))

    def save(self, content: bytes) -> None:
        replace_file(self._path, content)


def _versions_in(statements: Mapping[ItemPath, Item]) -> dict[ItemPath, _Version]:
    """The version of each summary and item that is not blank."""
    versions = ((path, _version_of(path, item)) for path, item in statements.items())
    return {path: version for path, version in versions if version[2] != "{}"}


def _version_of(path: ItemPath, item: Item) -> _Version:
    text = json.dumps(item.as_written().to_json(), ensure_ascii=False, separators=(",", ":"))
    return path.medium, path.section, text


def _bare_text(path: ItemPath, item: Item) -> _Version:
    return path.medium, path.section, item.text


def _item_in(section: str, text: str) -> Item:
    return read_stored(ITEM_TYPES.get(section, Item), json.loads(text))


def _match_changed_items(new: list[Item], old: list[Item], section: ItemPath) -> dict[int, int]:
    """For each new item that is an old one changed, the old one's index."""
    if section.section == SUMMARY:
        return {0: 0} if new else {}
    versions = {
        index: [tuple(item_fields_by_name(item).values())] for index, item in enumerate(old)
    }
    return match_items([tuple(item_fields_by_name(item).values()) for item in new], versions, [])


def item_fields_by_name(item: Item) -> dict[str, str]:
    """Each text of an item under its dotted name, the item's own words first."""
    content = Node.of(item.as_written().to_json()).content()
    return {dotted(path): text for path, text in content.items()}
