"""Changing one item of a draft, for an agent that should not rewrite the file to repair a field."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from ..documents.tree import Node, Plain
from ..documents.yaml_reader import describe_errors, read_document
from ..host.files import replace_file
from ..ledgers.draft_file import draft_bytes, verified_bytes
from ..ledgers.facts import Facts
from ..ledgers.gather_facts import gather_facts
from ..ledgers.shared_draft import note_edit
from ..ledgers.workspace import Workspace
from ..models.draft import SECTIONS, text_key
from ..models.errors import RetroError
from ..models.item_fields import ITEM_FIELDS, ItemField
from ..models.paths import SUMMARY, WHOLE_WEEK, ItemPath, TreePath
from ..models.text import closest, comparable, did_you_mean, quoted, slug, visible
from ..models.week import Week
from .parse import tidy
from .skeleton import blank_item, following_policy, starting_document

_SECTIONS = {
    slug(name): section for section, title in SECTIONS.items() for name in (section, title)
}
_PATH = re.compile(
    r"(?:media\.)?(?P<medium>.+?)\.(?:summary(?:Ja)?|(?P<section>\w+)[\[.](?P<index>\d{1,6})\]?(?:\.(?P<field>[\w.]+))?)"
)
_ATTEMPTS = 5


@dataclass(frozen=True)
class ItemEditor:
    """Each method returns the path that it changed. Paths are spelt as findings spell them.

    `expect` is the start of the item's text. It guards against items having moved meanwhile.
    """

    workspace: Workspace
    week: Week
    facts: Facts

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
            return root.set(path, value or None), path

        return self._apply(change)

    def remove(self, typed: str, expect: str | None = None) -> TreePath:
        place, field = self._locate(typed)
        if field or place.section == SUMMARY:
            raise RetroError(f"{typed} is a field. To clear it, set it to nothing.")

        def change(root: Node) -> tuple[Node, TreePath]:
            _require_item(root, place, expect)
            return root.remove(place.steps), place.steps

        return self._apply(change)

    def reply(
        self, typed: str, text: str, comment: str | None = None, expect: str | None = None
    ) -> TreePath:
        """`comment` puts back one that is no longer in the draft."""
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

    def _apply(self, change: Callable[[Node], tuple[Node, TreePath]]) -> TreePath:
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
                edited, _ = verified_bytes(name, root)
                note_edit(self.workspace, data, edited)
                if replace_file(path, edited, lambda seen=data: draft_bytes(path) == seen):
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
        return requirements.medium_named(typed) or _unknown(
            "medium", typed, list(requirements.labels)
        )

    def _section(self, typed: str) -> str:
        return _SECTIONS.get(slug(typed)) or _unknown("section", typed, list(SECTIONS))

    def _field(self, section: str, typed: str) -> ItemField:
        fields = ITEM_FIELDS[section]
        known = fields.get(typed) or fields.get(typed.rpartition(".")[2])
        return known or _unknown(f"field of {section}", typed, list(fields))


def _unknown(what: str, typed: str, known: list[str]) -> NoReturn:
    raise RetroError(
        f"{quoted(typed)} is no {what}. {did_you_mean(closest(typed, known))}They are: "
        f"{', '.join(known)}."
    )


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
