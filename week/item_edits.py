"""An agent's edits to a draft: of one item, or of whole media that are merged into it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeVar

from ..documents.merge import MergeResult, merge, with_known_uids
from ..documents.tree import Document, Node, Plain
from ..documents.yaml_reader import describe_errors, read_document
from ..documents.yaml_writer import dump_yaml
from ..host.files import replace_file
from ..ledgers.draft_file import draft_bytes, verified_bytes
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.shared_draft import note_edit
from ..ledgers.workspace import Workspace
from ..models.base import Model
from ..models.draft import SECTIONS, Draft, Medium, text_key
from ..models.errors import RetroError
from ..models.item_fields import ITEM_FIELDS, ItemField
from ..models.paths import SUMMARY, WHOLE_WEEK, ItemPath, TreePath, dotted
from ..models.text import closest, comparable, counted, did_you_mean, quoted, slug, visible
from ..models.week import Week
from .parse import tidy
from .problems import with_links_followed
from .skeleton import blank_item, following_policy, starting_document

_SECTIONS = {
    slug(name): section for section, title in SECTIONS.items() for name in (section, title)
}
_PATH = re.compile(
    r"(?:media\.)?(?P<medium>.+?)\.(?:summary(?:Ja)?|(?P<section>\w+)[\[.](?P<index>\d{1,6})\]?(?:\.(?P<field>.+))?)"
)
_LIST_ENTRY = re.compile(r"(?P<field>.+)[\[.](?P<index>\d{1,6})\]?")
_ATTEMPTS = 5
_NOT_SAVED = Document("", None)

Result = TypeVar("Result")


class Written(NamedTuple):
    view: Plain  # the draft as its writer now takes it to be
    notices: list[str]


@dataclass
class ItemEditor:
    """An edit of one item returns the path that it changed.

    Paths are spelt as findings spell them. `expect` is the start of the item's text. It guards
    against items having moved meanwhile.
    """

    workspace: Workspace
    week: Week
    facts: Facts
    saved: Document = _NOT_SAVED  # the draft as the latest edit left it

    def add(
        self, medium: str, section: str, text: str, fields: Mapping[str, str | Sequence[str]]
    ) -> TreePath:
        place = ItemPath(self._medium(medium), self._section(section))
        item = blank_item(place.section).set((text_key(place.section),), text)
        for field, value in fields.items():
            item = item.set(self._field(place.section, field).path, value)

        def change(root: Node) -> tuple[Node, TreePath]:
            index = len(root.items_at(place.steps))
            return root.append(place.steps, item), place.at(index).steps

        return self._apply(change)

    def set(self, typed: str, values: Sequence[str], expect: str | None = None) -> TreePath:
        place, name = self._locate(typed)
        if entry := _LIST_ENTRY.fullmatch(name or ""):
            if len(values) > 1:
                raise RetroError(f"{name} takes one value. Put the text in quotes.")
            return self._set_entry(place, entry, "".join(values), expect)
        field = ItemField("summaryJa", ())
        if place.section != SUMMARY:
            field = self._field(place.section, name or text_key(place.section))
        path = place.to(*field.path)
        value: Plain
        if field.is_list:
            value = list(filter(None, values))
        elif len(values) > 1:
            raise RetroError(f"{field.name} takes one value. Put the text in quotes.")
        else:
            value = "".join(values)

        def change(root: Node) -> tuple[Node, TreePath]:
            _require_item(root, place, expect)
            return with_links_followed(root, root.set(path, value or None)), path

        return self._apply(change)

    def _set_entry(
        self, place: ItemPath, entry: re.Match[str], text: str, expect: str | None
    ) -> TreePath:
        """Set one entry of a list. No text removes it, and the index after the last adds one."""
        field, index = self._field(place.section, entry["field"]), int(entry["index"])
        if not field.is_list:
            raise RetroError(f"{field.name} is no list. Leave out [{index}].")
        path = place.to(*field.path)

        def change(root: Node) -> tuple[Node, TreePath]:
            _require_item(root, place, expect)
            count = len(root.items_at(path))
            if index > count or (index == count and not text):
                where = dotted((*path, index))
                raise RetroError(f"there is no {where}: the list has {count}, counted from 0.")
            if text:
                return root.set((*path, index), text), (*path, index)
            return root.remove((*path, index)) if count > 1 else root.set(path, None), path

        return self._apply(change)

    def remove(self, typed: str, expect: str | None = None) -> TreePath:
        place, field = self._locate(typed)
        if entry := _LIST_ENTRY.fullmatch(field or ""):
            return self._set_entry(place, entry, "", expect)
        if field or place.section == SUMMARY:
            raise RetroError(f"{typed} is a field. To clear it, set it to nothing.")

        def change(root: Node) -> tuple[Node, TreePath]:
            _require_item(root, place, expect)
            return root.remove(place.steps), place.steps

        return self._apply(change)

    def reply(
        self, typed: str, text: str, comment: str | None = None, expect: str | None = None
    ) -> TreePath:
        """Answer a comment. Giving `comment` puts back one that is no longer in the draft."""
        place = self._subject(typed)
        review = place.review

        def change(root: Node) -> tuple[Node, TreePath]:
            if place.index is not None or place.section == SUMMARY:
                _require_item(root, place, expect)
            present = root.text_at((*review, "comment"))
            if not visible(present or comment or ""):
                raise RetroError(
                    f"{place} has no comment to reply to. To put a removed one back, give it too."
                )
            if comment and visible(present) and comparable(comment) != comparable(present):
                exchange = Node.of({"comment": comment, "reply": text})
                return root.append((*review, "earlier"), exchange), review
            root = root.set((*review, "comment"), present or comment)
            return root.set((*review, "reply"), text), review

        return self._apply(change)

    def write(self, given: Mapping[str, Plain], view: Plain) -> Written:
        """Replace each summary and list that is given, and keep what others changed meanwhile.

        `view` is the draft as this writer last read or wrote it, or None if it has not.
        """
        requirements = self.facts.requirements(self.week)
        parts, left_out = self._parts_of(given)

        def change(root: Node) -> tuple[Node, Written]:
            # Comments and threads are in no base, so leaving them out does not delete them.
            base = intended = tidy(Node.of(_without_threads(view or root.plain())), requirements)
            for path, value in parts.items():
                intended = intended.set(path, value)
            current = with_known_uids(root, base)
            intended = with_known_uids(tidy(intended, requirements), base, [current])
            intended = with_links_followed(base, intended)
            merged = merge(base, current, intended)
            notices = [*left_out, *_merge_notices(merged)]
            if view is None:
                notices += self._keep_copy(root, merged.document)
            return merged.document, Written(intended.plain(), notices)

        return self._apply(change, is_blind=view is None)

    def _parts_of(self, given: Mapping[str, Plain]) -> tuple[dict[TreePath, Plain], list[str]]:
        """What a draft has a place for, by its path, and a notice for everything else."""
        parts: dict[TreePath, Plain] = {}
        complaints: list[str] = []

        def take(model: type[Model], above: TreePath, fields: Mapping[str, Plain]) -> None:
            known = list(model.written_fields())
            for key, value in fields.items():
                if key in known:
                    parts[*above, key] = value
                else:
                    complaints.append(
                        _unknown_name_message(f"field of {dotted(above) or 'a draft'}", key, known)
                    )

        take(Draft, (), given)
        parts.pop(("week",), None)
        media = parts.pop(("media",), None) or {}
        if not isinstance(media, Mapping):
            raise RetroError("`media` must be a mapping from each medium's name to its fields.")
        requirements = self.facts.requirements(self.week)
        for typed, fields in media.items():
            if (name := requirements.medium_named(typed)) is None:
                complaints.append(_unknown_name_message("medium", typed, list(requirements.labels)))
            elif isinstance(fields, Mapping):
                take(Medium, ("media", name), fields)
            else:
                complaints.append(f"{quoted(typed)} must be a mapping.")
        return parts, [f"{complaint} It was left out." for complaint in complaints]

    def _keep_copy(self, before: Node, after: Node) -> list[str]:
        """Keep a copy of the draft if a writer that never read it has replaced any text."""
        if set(before.content().values()) <= set(after.content().values()):
            return []
        copy = self.workspace.local / "replaced" / f"{self.week}.yaml"
        replace_file(copy, dump_yaml(before).encode())
        return [f"text that you had not read was replaced. It is in {self.workspace.name_of(copy)}"]

    def _apply(
        self, change: Callable[[Node], tuple[Node, Result]], is_blind: bool = False
    ) -> Result:
        """Change the draft's file under the lock.

        An edit `is_blind` if its writer has not read the draft. An open app then merges it with
        care, as it does any save that may start from a stale copy.
        """
        path = self.workspace.draft(self.week)
        name = self.workspace.name_of(path)
        with self.workspace.locked():
            for _ in range(_ATTEMPTS):  # a program that takes no lock may be writing it too
                data = draft_bytes(path)
                document = read_document(name, data or b"")
                if document.root is None or document.faults:
                    raise RetroError(f"{describe_errors(document, ())}\nRepair the file first.")
                root = document.root
                if root.is_blank():  # the week may have been recorded while we waited for the lock
                    facts = gather_facts(self.workspace, self.facts.now)
                    root = starting_document(self.week, facts)
                root = following_policy(root, self.week, self.facts)
                root, changed = change(tidy(root, self.facts.requirements(self.week)))
                edited, reread = verified_bytes(name, root)
                if not is_blind:
                    note_edit(self.workspace, data, edited)
                if replace_file(path, edited, lambda seen=data: draft_bytes(path) == seen):
                    self.saved = Document(name, reread, data=edited)
                    return changed
        raise RetroError(f"{name} keeps changing. Try again.")

    def _subject(self, typed: str) -> ItemPath:
        """What a comment is about: an item, a list such as `bluesky.keep`, a medium or `week`."""
        name = typed.removeprefix("media.").removesuffix(".review").replace(".listReviews.", ".")
        medium, _, section = name.rpartition(".")
        if name in ("week", "review"):
            return WHOLE_WEEK
        if whole := self.facts.requirements(self.week).medium_named(name):
            return ItemPath(whole, SUMMARY)
        if slug(section) in _SECTIONS:
            return ItemPath(self._medium(medium), self._section(section))
        return self._locate(typed)[0]

    def _locate(self, typed: str) -> tuple[ItemPath, str | None]:
        if not (found := _PATH.fullmatch(typed)):
            raise RetroError(
                f"{quoted(typed)} is no path such as bluesky.summaryJa or "
                "bluesky.tryNext[2].operation."
            )
        medium = self._medium(found["medium"])
        if not found["section"]:
            return ItemPath(medium, SUMMARY), None
        place = ItemPath(medium, self._section(found["section"]), int(found["index"]))
        return place, found["field"]

    def _medium(self, typed: str) -> str:
        requirements = self.facts.requirements(self.week)
        return requirements.medium_named(typed) or _refuse_unknown(
            "medium", typed, list(requirements.labels)
        )

    def _section(self, typed: str) -> str:
        return _SECTIONS.get(slug(typed)) or _refuse_unknown("section", typed, list(SECTIONS))

    def _field(self, section: str, typed: str) -> ItemField:
        fields = ITEM_FIELDS[section]
        known = fields.get(typed) or fields.get(typed.rpartition(".")[2])
        return known or _refuse_unknown(f"field of {section}", typed, list(fields))


def _refuse_unknown(what: str, typed: str, known: list[str]) -> NoReturn:
    raise RetroError(_unknown_name_message(what, typed, known))


def _unknown_name_message(what: str, typed: str, known: list[str]) -> str:
    near = did_you_mean(closest(typed, known))
    return f"{quoted(typed)} is no {what}. {near}They are: {', '.join(known)}."


def _without_threads(value: Plain) -> Plain:
    if isinstance(value, Mapping):
        kept = (key for key in value if key not in ("review", "listReviews"))
        return {key: _without_threads(value[key]) for key in kept}
    if value is None or isinstance(value, str):
        return value
    return list(map(_without_threads, value))


def _merge_notices(merged: MergeResult) -> Iterator[str]:
    for conflict in merged.conflicts:
        yield (
            f"{dotted(conflict.path)} was changed meanwhile, and stays {quoted(conflict.ours, 200)}"
        )
    if merged.rescued:
        parts = counted(merged.rescued, "part")
        yield f"kept {parts} that one of you removed and the other changed or commented on"


def _require_item(root: Node, place: ItemPath, expect: str | None) -> None:
    if place.section == SUMMARY:
        text = root.text_at(place.steps)
    elif root.get(place.steps):
        text = root.text_at(place.to(text_key(place.section)))
    else:
        count = len(root.items_at(place.section_steps))
        raise RetroError(f"there is no {place}: the section has {count}, counted from 0.")
    if expect and not comparable(text).startswith(comparable(expect)):
        raise RetroError(f"{place} is now {quoted(text)}. Nothing was changed.")
