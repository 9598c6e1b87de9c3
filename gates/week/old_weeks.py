"""Reading a row from before this tool. Nothing is guessed: what has no place is named."""

import json
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ...documents.typed_reader import read_leniently
from ...ledgers.upgrades import FLAT_MEDIUM
from ...models.draft import SECTIONS, Draft, Medium, text_key
from ...models.json_values import Json, mapping, sequence
from ...models.paths import TreePath, dotted
from ...models.policy import Policy
from ...models.text import slug
from ...models.week import Week
from .parse import with_canonical_references
from .rules.form_rules import is_clock

_WEEK_KEYS = ("week", "isoweek", "weekid")
_FIELDS = {slug(name): name for name in ("summaryJa", *SECTIONS)} | {
    "summary": "summaryJa",
    "keeps": "keep",
    "problems": "problem",
    "try": "tryNext",
    "tries": "tryNext",
}


class ImportedContent(NamedTuple):
    media: dict[str, Medium]  # without any evidence that the row claims
    unplaced: list[str]


class OldWeek(NamedTuple):
    place: str
    original: Json

    def written_at(self, policy: Policy) -> datetime | None:
        for value in (value for key, value in self.original.items() if is_clock(key)):
            with suppress(ValueError):
                moment = datetime.fromisoformat(str(value))
                return moment if moment.tzinfo else moment.replace(tzinfo=policy.zone)
        return None

    def week(self, policy: Policy) -> Week:
        """The one that it names, or else the one in which it was written."""
        fields = {slug(key): value for key, value in self.original.items()}
        if named := next(filter(None, map(fields.get, _WEEK_KEYS)), None):
            return Week.parse(str(named))
        if moment := self.written_at(policy):
            with suppress(ValueError, OverflowError):
                return Week.parse(str(policy.week_at(moment)))
        raise ValueError("the row has neither a week nor an ISO timestamp")

    def content(self, policy: Policy) -> ImportedContent:
        rest = {
            key: value
            for key, value in self.original.items()
            if slug(key) not in _WEEK_KEYS and not is_clock(key)
        }
        unplaced: list[TreePath] = []
        given: Json = {}
        if key := _key_of(rest, "media", dict):
            given = rest.pop(key)
        key = _key_of(rest, "medium", str)
        own_medium = rest.pop(key) if key else FLAT_MEDIUM
        media: dict[str, Json] = {}
        for typed, fields in (*given.items(), (own_medium, rest)):
            where: TreePath = () if fields is rest else (typed,)
            name = policy.requirements.medium_named(typed) or typed
            for key, value in mapping(fields).items():
                if not _place(media, name, _FIELDS.get(slug(key)), value):
                    unplaced.append((*where, key))
            if fields and not mapping(fields):
                unplaced.append(where)
        draft, field_errors = read_leniently(Draft, {"media": media})
        unplaced += (field_error.path[1:] for field_error in field_errors)
        return ImportedContent(with_canonical_references(draft).media, list(map(dotted, unplaced)))


def _key_of(fields: Json, name: str, kind: type) -> str | None:
    matching = (key for key, value in fields.items() if value and isinstance(value, kind))
    return next((key for key in matching if slug(key) == name), None)


def _place(media: dict[str, Json], name: str, field: str | None, value: object) -> bool:
    """Put a value into its medium, and say whether nothing of it is left over."""
    if value in (None, "", []):
        return True
    if field is None:
        return False
    medium = media.setdefault(name, {})
    if field == "summaryJa":
        medium[field] = "\n".join(filter(None, (medium.get(field), _as_text(value))))
    else:
        entries = sequence(value) or [value]
        items = (_item(field, entry) for entry in entries if entry is not None)
        medium[field] = [*medium.get(field, ()), *items]
    return True


def _item(section: str, value: object) -> object:
    """An item with no `text` of its own is shown whole, keys and all."""
    has_text = isinstance(mapping(value).get(text_key(section)), str)
    return value if has_text else _as_text(value)


def _as_text(value: object) -> str:
    if fields := mapping(value):
        return "; ".join(f"{key}: {_as_text(inner)}" for key, inner in fields.items())
    if entries := sequence(value):
        return ", ".join(map(_as_text, entries))
    return value if isinstance(value, str) else json.dumps(value)
