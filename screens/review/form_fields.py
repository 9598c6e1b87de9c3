"""The fields of each kind of row, as the form edits them.

The entries of a list, such as `paths`, are parted by a comma and a space. An entry that holds both
stands in double quotes.
"""

import re

from ...documents.tree import Node, Plain
from ...models.item_fields import ITEM_FIELDS, ItemField
from ...models.lines import Span
from ...models.paths import SUMMARY, ItemPath, TreePath, is_within
from ...models.policy import Requirements
from ...models.text import length, printable
from ...week.rules.floor_rules import TRY_FLOORS

# Entries are parted by a comma and a space, so that `data/a,b.json` is one.
_ENTRY = re.compile(r' *"(.*?)"(?=,\s|,?\s*$)|((?:[^,\n]|,(?=\S))+)', re.MULTILINE)


def _as_entry(text: str) -> str:
    return f'"{text}"' if re.search(r",(\s|$)", text) else text


def _entries_in(text: str) -> list[str]:
    entries = (quoted or bare.strip() for quoted, bare in _ENTRY.findall(text))
    return list(filter(None, entries))


class FormField(ItemField):
    """A field with what the form needs to show and read it as one text."""

    def text_in(self, node: Node | None) -> str:
        node = node and node.get(self.path)
        if node and self.is_list and isinstance(node.value, list):
            return ", ".join(_as_entry(item.text) for item in node.items)
        return node.text if node else ""

    def value_of(self, text: str) -> Plain:
        if self.is_list:
            return _entries_in(text) or None
        return text or None

    def last_entry(self, text: str) -> str:
        """What is being typed: nothing after a list's comma."""
        if not self.is_list:
            return text
        return "" if text.rstrip().endswith(",") else "".join(_entries_in(text)[-1:])

    def completed(self, text: str, entry: str) -> str:
        """The text with this entry in the place of the one that is being typed."""
        if not self.is_list:
            return entry
        entries = _entries_in(text)
        kept = entries[:-1] if self.last_entry(text) else entries
        return ", ".join(map(_as_entry, [*kept, entry]))

    def shows(self, text: str, node: Node | None) -> bool:
        """Whether a widget with this text already stands for the node's value."""
        return self.value_of(printable(text)) == self.value_of(printable(self.text_in(node)))

    def count_span(self, text: str, requirements: Requirements, medium: str | None) -> Span:
        """The live count, for a field that has a floor."""
        if self is SUMMARY_TEXT:
            floor = SUMMARY
        elif self.path in TRY_FLOORS:
            floor, _ = TRY_FLOORS[self.path]
        else:
            return "", ""
        have, need = length(text), requirements.floor(floor, medium).min
        return (f"✓{have}/{need}", "good") if have >= need else (f"✗{have}/{need}", "bad")


def _field(section: str, name: str) -> FormField:
    return FormField(*ITEM_FIELDS[section][name])


SUMMARY_TEXT = FormField("summary", ())
FIELDS: dict[str, tuple[FormField, ...]] = {SUMMARY: (SUMMARY_TEXT,)} | {
    section: tuple(_field(section, name) for name in names)
    for section, names in ITEM_FIELDS.items()
}
REFERENCE = _field("tryNext", "reference")
MEASURES = _field("tryNext", "measure"), _field("tryNext", "expect.measure")
PROBLEM_LINKS = _field("problem", "repeats"), _field("tryNext", "solves")
VERDICT = _field("priorTryReview", "verdict")


def field_at(path: TreePath) -> FormField | None:
    """The field that a finding's path points at."""
    if (place := ItemPath.containing(path)) is None:
        return None
    fields = FIELDS.get(place.section, ())
    return next((field for field in fields if is_within(path, place.to(*field.path))), None)
