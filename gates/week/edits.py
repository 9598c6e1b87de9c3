"""Changing one item of a draft, for an agent that should not rewrite the file to repair a field."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from ...host.files import replace_file
from ...ledgers.drafts import draft_bytes, verified_bytes
from ...ledgers.lineage import note_edit
from ...ledgers.workspace import Workspace
from ...ledgers.yaml_reader import complaints_about, read_document
from ...models.document import Node, Plain
from ...models.draft import ITEM_FIELDS, LIST_FIELDS, SECTIONS, text_key
from ...models.errors import RetroError
from ...models.facts import Facts
from ...models.findings import Location, dotted
from ...models.text import closest, comparable, did_you_mean, quoted, slug, visible
from ...models.week import Week
from .drafting import blank_item, starting_document
from .reading import tidy

_SECTIONS = {
    slug(name): section for section, title in SECTIONS.items() for name in (section, title)
}
_PATH = re.compile(
    r"(?:media\.)?(?P<medium>.+?)\.(?:summary(?:Ja)?|(?P<section>\w+)[\[.](?P<index>\d{1,6})\]?(?:\.(?P<field>[\w.]+))?)"
)
_ATTEMPTS = 5


@dataclass(frozen=True)
class Editor:
    """Each method returns the path that it changed. Paths are spelt as findings spell them.

    `expect` is the start of the item's text. It guards against items having moved meanwhile.
    """

    workspace: Workspace
    week: Week
    facts: Facts

    def add(
        self, medium: str, section: str, text: str, fields: Mapping[str, str | Sequence[str]]
    ) -> Location:
        name, kind = self._medium(medium), self._section(section)
        item = blank_item(kind).set((text_key(kind),), text)
        for field, value in fields.items():
            item = item.set(self._field(kind, field), value)

        def change(root: Node) -> tuple[Node, Location]:
            position = len(root.items_at(path := ("media", name, kind)))
            return root.insert(path, position, item), (*path, position)

        return self._apply(change)

    def set(self, typed: str, values: Sequence[str], expect: str | None = None) -> Location:
        item, field = self._locate(typed)
        path = (
            item
            if len(item) == 3
            else item + self._field(str(item[2]), field or text_key(str(item[2])))
        )
        if path[-1] not in LIST_FIELDS and len(values) > 1:
            raise RetroError(f"{path[-1]} takes one value. Put the text in quotes.")
        value: Plain = (
            list(filter(None, values)) if path[-1] in LIST_FIELDS else "".join(values)
        ) or None
        return self._apply(lambda root: (_with_item(root, item, expect).set(path, value), path))

    def remove(self, typed: str, expect: str | None = None) -> Location:
        item, field = self._locate(typed)
        if field or len(item) == 3:
            raise RetroError(f"{typed} is a field. To clear it, set it to nothing.")
        return self._apply(lambda root: (_with_item(root, item, expect).remove(item), item))

    def reply(
        self, typed: str, text: str, comment: str | None = None, expect: str | None = None
    ) -> Location:
        """`comment` puts back one that is no longer in the draft."""
        item, _ = self._locate(typed)
        review = (*item, "review")

        def change(root: Node) -> tuple[Node, Location]:
            present = _with_item(root, item, expect).text_at((*review, "comment"))
            if len(item) == 3 or not visible(present or comment or ""):
                raise RetroError(
                    f"{dotted(item)} has no comment to reply to. "
                    "To put a removed one back, give it too."
                )
            if comment and visible(present) and comparable(comment) != comparable(present):
                earlier = (*review, "earlier")
                return root.insert(
                    earlier,
                    len(root.items_at(earlier)),
                    Node.of({"comment": comment, "reply": text}),
                ), review
            return root.set((*review, "comment"), present or comment).set(
                (*review, "reply"), text
            ), review

        return self._apply(change)

    def _apply(self, change: Callable[[Node], tuple[Node, Location]]) -> Location:
        path = self.workspace.draft(self.week)
        name = self.workspace.name_of(path)
        with self.workspace.locked():
            for _ in range(_ATTEMPTS):  # a program that takes no lock may be writing it too
                data = draft_bytes(path)
                source = read_document(name, data or b"")
                if source.root is None or source.faults:
                    raise RetroError(f"{complaints_about(source, ())}\nRepair the file first.")
                root = (
                    starting_document(self.week, self.facts)
                    if source.root.is_blank()
                    else source.root
                )
                document, changed = change(tidy(root, self.facts.standard(self.week)))
                edited, _ = verified_bytes(name, document)
                note_edit(self.workspace, data, edited)
                if replace_file(path, edited, lambda seen=data: draft_bytes(path) == seen):
                    return changed
        raise RetroError(f"{name} keeps changing. Try again.")

    def _locate(self, typed: str) -> tuple[Location, str | None]:
        if not (found := _PATH.fullmatch(typed)):
            raise RetroError(
                f"{quoted(typed)} is no path such as bluesky.summaryJa or "
                "bluesky.tryNext[2].operation."
            )
        medium = ("media", self._medium(found["medium"]))
        if not found["section"]:
            return (*medium, "summaryJa"), None
        return (*medium, self._section(found["section"]), int(found["index"])), found["field"]

    def _medium(self, typed: str) -> str:
        standard = self.facts.standard(self.week)
        return standard.medium_named(typed) or _unknown("medium", typed, list(standard.labels))

    def _section(self, typed: str) -> str:
        return _SECTIONS.get(slug(typed)) or _unknown("section", typed, list(SECTIONS))

    def _field(self, section: str, typed: str) -> Location:
        fields = ITEM_FIELDS[section]
        return fields.get(typed.rpartition(".")[2]) or _unknown(
            f"field of {section}", typed, list(fields)
        )


def _unknown(what: str, typed: str, known: list[str]) -> NoReturn:
    raise RetroError(
        f"{quoted(typed)} is no {what}. {did_you_mean(closest(typed, known))}They are: "
        f"{', '.join(known)}."
    )


def _with_item(root: Node, item: Location, expect: str | None) -> Node:
    if len(item) > 3 and root.get(item) is None:
        raise RetroError(
            f"there is no {dotted(item)}: "
            f"the section has {len(root.items_at(item[:3]))}, counted from 0."
        )
    text = root.text_at((*item, text_key(str(item[2]))) if len(item) > 3 else item)
    if expect and not comparable(text).startswith(comparable(expect)):
        raise RetroError(f"{dotted(item)} is now {quoted(text)}. Nothing was changed.")
    return root
