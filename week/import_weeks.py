"""Bringing in weeks from before this tool. Only weeks older than the workspace get in unchecked."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..documents.records import Unreadable, records_in
from ..documents.tree import Node
from ..documents.typed_reader import read_leniently
from ..documents.yaml_reader import describe_errors, read_document
from ..ledgers.draft_file import draft_bytes
from ..ledgers.facts import Facts
from ..ledgers.ledger import WEEKS
from ..ledgers.rows import ids_of, row_id
from ..ledgers.secrets import TOKEN_SHAPES, names_a_secret, secret_complaint
from ..ledgers.weeks import FLAT_MEDIUM, RecordedWeeks, WeekBody, WeekRow
from ..ledgers.writer import Writer
from ..models.draft import SECTIONS, Draft, Medium, text_key
from ..models.errors import Refused, RetroError
from ..models.json_values import Json, mapping, sequence
from ..models.paths import TreePath, dotted
from ..models.policy import Policy
from ..models.text import slug
from ..models.week import Week
from .parse import with_canonical_references
from .rules.form_rules import is_clock

_MOST_NESTING = 20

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
    """A row from before this tool. Nothing is guessed: what has no place is named."""

    place: str
    original: Json

    def written_at(self, policy: Policy) -> datetime | None:
        for value in (value for key, value in self.original.items() if is_clock(key)):
            with suppress(ValueError):
                moment = datetime.fromisoformat(str(value))
                return moment if moment.tzinfo else moment.replace(tzinfo=policy.zone)
        return None

    def week(self, policy: Policy) -> Week:
        """The week that the row names, or else the one in which it was written."""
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
                if not _add_to_medium(media, name, _FIELDS.get(slug(key)), value):
                    unplaced.append((*where, key))
            if fields and not mapping(fields):
                unplaced.append(where)
        draft, field_errors = read_leniently(Draft, {"media": media})
        unplaced += (field_error.path[1:] for field_error in field_errors)
        return ImportedContent(with_canonical_references(draft).media, list(map(dotted, unplaced)))


def _key_of(fields: Json, name: str, kind: type) -> str | None:
    matching = (key for key, value in fields.items() if value and isinstance(value, kind))
    return next((key for key in matching if slug(key) == name), None)


def _add_to_medium(media: dict[str, Json], name: str, field: str | None, value: object) -> bool:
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
        items = (_as_item(field, entry) for entry in entries if entry is not None)
        medium[field] = [*medium.get(field, ()), *items]
    return True


def _as_item(section: str, value: object) -> object:
    """An item with no `text` of its own is shown whole, keys and all."""
    has_text = isinstance(mapping(value).get(text_key(section)), str)
    return value if has_text else _as_text(value)


def _as_text(value: object) -> str:
    if fields := mapping(value):
        return "; ".join(f"{key}: {_as_text(inner)}" for key, inner in fields.items())
    if entries := sequence(value):
        return ", ".join(map(_as_text, entries))
    return value if isinstance(value, str) else json.dumps(value)


# Reading a file of such rows.


def read_old_weeks(path: Path) -> list[OldWeek]:
    """The rows of a file. If any cannot be read, the error names each such line."""
    rows: list[OldWeek] = []
    complaints: list[str] = []
    for line, content in _read_records(path):
        for place, row in _rows_in(f"{path}:{line}" if line else str(path), content):
            if cause := _why_unreadable(row):
                complaints.append(f"{place}: {cause}.")
            rows.append(OldWeek(place, mapping(row)))
    if not (complaints or rows):
        complaints.append(f"{path} holds no rows.")
    if complaints:
        raise RetroError("\n".join([*complaints[:50], "Nothing was imported."]))
    return rows


def _read_records(path: Path) -> Iterable[tuple[int | None, object]]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return records_in(path)
    # As a draft is read: `1.10` stays text, and a text that YAML would cut is an error.
    source = read_document(str(path), draft_bytes(path) or path.read_bytes())
    if source.root is None or source.faults:
        raise RetroError(describe_errors(source, ()))
    listed = [(item.line, item.plain()) for item in source.root.items]
    return listed or [(None, source.root.plain())]


def _rows_in(place: str, content: object) -> list[tuple[str, object]]:
    """A row, a list of rows, or a mapping with nothing but such a list."""
    fields = mapping(content)
    wrapped = sequence(next(iter(fields.values()))) if len(fields) == 1 else []
    listed = sequence(content) or (wrapped if all(map(mapping, wrapped)) else [])
    return [(f"{place}[{index}]", row) for index, row in enumerate(listed)] or [(place, content)]


def _why_unreadable(row: object) -> str | None:
    if isinstance(row, Unreadable):
        return str(row)
    if not mapping(row):
        return "it is no row of keep, problem and tryNext"
    level = [row]
    for _ in range(_MOST_NESTING):
        level = [child for value in level for child in (*mapping(value).values(), *sequence(value))]
    try:
        json.dumps(None if level else row, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return "it holds half a character, or a number that JSON cannot"
    return f"it is nested deeper than {_MOST_NESTING} levels" if level else None


# Appending them to the ledger.


class PlannedImport(NamedTuple):
    """A row of the file as it was understood, and the ledger's row for it."""

    place: str
    content: ImportedContent
    row: WeekRow
    replaced_media: list[str]  # an older row of the week had these too
    outdated_media: list[str]  # a newer row of the week has these, and stands


def import_weeks(
    writer: Writer,
    old_weeks: Sequence[OldWeek],
    show: Callable[[list[PlannedImport]], None],
    dry_run: bool = False,
) -> list[PlannedImport]:
    """Show, and then append, those that are not in the ledger yet. If one is refused, none is."""
    with writer.locked() as facts:
        rows = facts.weeks.all_rows()
        known = {_digest(_old_week(row)) for row in rows if row.via == "import"}
        fresh = {_digest(old): old for old in old_weeks}
        waiting = [old for digest, old in fresh.items() if digest not in known]
        complaints = [f"{old.place}: {why}." for old in waiting for why in _objections(old, facts)]
        if complaints:
            raise Refused("\n".join([*complaints, "Nothing was imported."]))
        plan = list(_plan_rows(writer, facts, waiting))
        show(plan)
        if plan and not dry_run:
            WEEKS.write(writer.workspace, [planned.row for planned in plan])
        return plan


def _digest(old: OldWeek) -> str:
    return row_id({"original": old.original})


def _old_week(row: WeekRow) -> OldWeek:
    return OldWeek(row.short_id, row.body.original)


def _oldest_first(old_weeks: Sequence[OldWeek], policy: Policy) -> list[OldWeek]:
    """Rows without a time come first, and keep their order."""

    def moment(old: OldWeek) -> float:
        written = old.written_at(policy)
        return written.timestamp() if written else float("-inf")

    return sorted(old_weeks, key=moment)


def _plan_rows(writer: Writer, facts: Facts, waiting: Sequence[OldWeek]) -> Iterator[PlannedImport]:
    """Each new row holds the whole week so far: for each medium, its newest version."""
    policy = facts.policy
    new_rows: list[WeekRow] = []
    for old in _oldest_first(waiting, policy):
        week, content = old.week(policy), old.content(policy)
        earlier = [*facts.weeks.rows(week), *(row for row in new_rows if row.week == week)]
        standing = RecordedWeeks(earlier).standing(week)
        versions = _oldest_first([*map(_old_week, earlier), old], policy)
        newer = versions[versions.index(old) + 1 :]
        outdated = {name for version in newer for name in version.content(policy).media}
        so_far = standing[-1].body.media if standing else {}
        own = {name: medium for name, medium in content.media.items() if name not in outdated}
        row = WeekRow(week_name=str(week), is_imported=True, supersedes=ids_of(*standing))
        body = WeekBody(media=so_far | own, original=old.original)
        try:
            new_rows.append(writer.stamp(WEEKS, row, body, after=new_rows))
        except RetroError as error:
            raise RetroError(f"{old.place}: {error}\nNothing was imported.") from None
        replaced = [name for name in own if name in so_far]
        left_out = sorted(outdated.intersection(content.media))
        yield PlannedImport(old.place, content, new_rows[-1], replaced, left_out)


def _objections(old: OldWeek, facts: Facts) -> Iterator[str]:
    secrets = dict(_secret_fields(old.original, ())) | dict(TOKEN_SHAPES.within(old.original))
    yield from (secret_complaint(dotted(path), shape) for path, shape in secrets.items())
    try:
        week = old.week(facts.policy)
    except ValueError as cause:
        yield str(cause)
        return
    content = old.content(facts.policy)
    if Node.of([medium.to_json() for medium in content.media.values()]).is_blank():
        only = f", only {', '.join(content.unplaced)}" if content.unplaced else ""
        yield f"the row has no keep, problem or tryNext{only}"
    if week.end(facts.policy.zone) > facts.created_at:
        yield f"{week} had not ended when this workspace was created, so it must pass the gate"
    elif facts.first_checked_week and week >= facts.first_checked_week:
        yield f"{week} does not precede {facts.first_checked_week}, the first checked week"
    elif (row := facts.weeks.winner(week)) and row.via != "import":
        yield f"{week} has been rewritten since it was imported"


def _secret_fields(data: object, path: TreePath) -> Iterator[tuple[TreePath, str]]:
    """The fields that are named like a secret, such as `api_token`. A row would store them."""
    for step, child in (*mapping(data).items(), *enumerate(sequence(data))):
        if isinstance(child, str) and len(child.split()) == 1 and names_a_secret(str(step)):
            yield (*path, step), "by its name"
        yield from _secret_fields(child, (*path, step))
