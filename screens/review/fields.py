"""The fields of each kind of row, as the form edits them."""

import re
from dataclasses import dataclass

from ...gates.week.rules.floors import TRY_FLOORS
from ...models.document import Node, Plain
from ...models.draft import ITEM_FIELDS, LIST_FIELDS, STATUSES, VERDICTS
from ...models.findings import Location
from ...models.policy import Standard
from ...models.references import KINDS
from ...models.text import length, printable
from ...reports.lines import Span
from .outline import SUMMARY

# Entries are parted by a comma and a space, so that `data/a,b.json` is one.
_ENTRY = re.compile(r' *"(.*?)"(?=,\s|,?\s*$)|((?:[^,\n]|,(?=\S))+)', re.MULTILINE)


def _as_entry(text: str) -> str:
    return f'"{text}"' if re.search(r",(\s|$)", text) else text


@dataclass(frozen=True)
class Field:
    label: str
    path: Location  # below the row
    choices: tuple[str, ...] = ()
    is_list: bool = False

    def text_in(self, node: Node | None) -> str:
        node = node and node.get(self.path)
        if node and self.is_list and isinstance(node.value, list):
            return ", ".join(_as_entry(item.text) for item in node.items)
        return node.text if node else ""

    def value_of(self, text: str) -> Plain:
        if self.is_list:
            entries = (quoted or bare.strip() for quoted, bare in _ENTRY.findall(text))
            return list(filter(None, entries)) or None
        return text or None

    def shows(self, text: str, node: Node | None) -> bool:
        """Whether a widget with this text already stands for the node's value."""
        return self.value_of(printable(text)) == self.value_of(printable(self.text_in(node)))

    def count(self, text: str, standard: Standard, medium: str | None) -> Span:
        """The live count, for a field that has a floor."""
        floor = SUMMARY if self is SUMMARY_TEXT else TRY_FLOORS.get(self.path, (None,))[0]
        if floor is None:
            return "", ""
        have, need = length(text), standard.floor(floor, medium).min
        return (f"✓{have}/{need}", "good") if have >= need else (f"✗{have}/{need}", "bad")


_CHOICES = {"kind": KINDS, "status": STATUSES, "verdict": VERDICTS}


def _field(section: str, name: str) -> Field:
    return Field(name, ITEM_FIELDS[section][name], _CHOICES.get(name, ()), name in LIST_FIELDS)


SUMMARY_TEXT = Field("summary", ())
FIELDS: dict[str, tuple[Field, ...]] = {SUMMARY: (SUMMARY_TEXT,)} | {
    section: tuple(_field(section, name) for name in names)
    for section, names in ITEM_FIELDS.items()
}
REFERENCE = next(field for field in FIELDS["tryNext"] if field.label == "reference")
VERDICT = _field("priorTryReview", "verdict")


def field_at(path: Location) -> Field | None:
    """The field that a finding's path points at."""
    if path[:1] != ("media",) or len(path) < 3:
        return None
    below = path[3:] if path[2] == SUMMARY else path[4:]
    fields = FIELDS.get(str(path[2]), ())
    return next((field for field in fields if below[: len(field.path)] == field.path), None)
