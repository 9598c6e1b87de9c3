"""The weeks ledger: a week's row, and which row of each week is in force."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Annotated, Self

from pydantic import Field

from ..documents.typed_reader import read_stored
from ..models.activity import WeekActivity
from ..models.base import Model, StoredInFull
from ..models.draft import SECTIONS, Draft, Medium, Review, Supersede
from ..models.errors import RetroError
from ..models.evidence import StoredReceipt, WeekAudit
from ..models.json_values import Json, mapping, sequence
from ..models.measured import DroppedTry, Judgement, Promise
from ..models.paths import SUMMARY, ItemPath
from ..models.policy import NO_FLOORS, Floors, MediumPolicy, Policy, Requirements
from ..models.text import visible
from ..models.week import Week
from .rows import OPERATOR, SupersedingRow, in_order, week_named

FORMAT_VERSION = 5
FLAT_MEDIUM = "all"  # holds the items of a row from before there were media

_ALWAYS_STORED: Json = {"summaryJa": "", "keep": [], "problem": [], "tryNext": []}


class WeekBody(Model):
    """The large part of a week's row. It is read only for the weeks that a command looks into."""

    media: dict[str, Medium] = {}
    """Each medium's retrospective, with the evidence that the tool added."""
    review: Review | None = None
    """The operator's comments on the whole week, with their replies."""
    floors: Floors = NO_FLOORS
    """The general floors by which it was judged."""
    media_policy: dict[str, MediumPolicy] = {}
    """Each medium's label and own floors, as they were then."""
    activity: WeekActivity | None = None
    """The week's runs and routines."""
    judged: list[Judgement] = []
    """The promises of earlier weeks, held against this one's data."""
    original: Json = {}
    """Of an imported week: the row as it came."""

    def to_json(self) -> Json:
        media = {name: _ALWAYS_STORED | medium.to_json() for name, medium in self.media.items()}
        return super().to_json() | {"media": media}


class LoweredFloors(Model):
    reason: str = ""
    """The operator's reason."""
    decision: str = ""
    """The id of the operator's row."""


class Coverage(StoredInFull):
    """How much of a week the operator had seen on recording it, or on signing it off."""

    seen: int = 0
    """How many summaries and items the operator had seen."""
    total: int = 0
    """How many there were."""

    @property
    def is_complete(self) -> bool:
        return self.seen >= self.total


class AskedDecision(Model):
    """An `owner-decision` Try, which waits for the operator's answer."""

    medium: str = ""
    """The Try's medium."""
    index: int = 0
    """Its place in that medium's list, from 0."""
    text: str = ""
    """What is to be decided."""
    operation: str = ""
    """How it would be carried out."""
    is_new: Annotated[bool, Field(alias="new")] = False
    """False if it may restate a decision of an earlier week."""


def asked_decisions(draft: Draft) -> list[AskedDecision]:
    return [
        AskedDecision(
            medium=place.medium,
            index=place.index or 0,
            text=item.text,
            operation=item.operation,
            is_new=item.is_new,
        )
        for place, item in draft.tries()
        if item.mechanization.kind == "owner-decision" and visible(item.text)
    ]


class WeekRow(SupersedingRow):
    optional_keys = (
        "supersede",
        "loweredFloors",
        "answers",
        "imported",
        "coverage",
        "promises",
        "dropped",
        "audit",
        "asks",
    )

    week_name: Annotated[str, Field(alias="week")] = ""
    """The ISO week that it is about."""
    supersede: Supersede = Supersede()
    """Why it rewrote an earlier row, if it did."""
    lowered_floors: LoweredFloors = LoweredFloors()
    """The operator's lowering of the floors for this week, if there was one."""
    answers: list[str] = []
    """The ids of the operator's comments that it replies to."""
    coverage: Coverage | None = None
    """How much of it the operator had seen, if they recorded it."""
    unverified: int = 0
    """How many of its Try items could not be verified."""
    counted_states: list[str] = []
    """The ids of the work that it counted as new."""
    # These repeat the body, so that what is still open can be found without reading it.
    promises: list[Promise] = []
    """What its Try items promise of later weeks."""
    dropped: list[DroppedTry] = []
    """The Try items with a promise that this week graded as dropped."""
    asks: list[AskedDecision] = []
    """Its owner decisions."""
    audit: WeekAudit = WeekAudit()
    """What had become of the mechanisms in force."""
    is_imported: Annotated[bool, Field(alias="imported")] = False
    """Whether it came from another tool, and so was held to no floors."""

    def upgraded(self) -> Self:
        """Mark a week as the operator's if the app recorded it before format 3 could say so."""
        week_named(self.week_name)
        return self.with_changes(by=OPERATOR) if self.v < 3 and self.via == "tui" else self

    @cached_property
    def week(self) -> Week:
        return week_named(self.week_name)

    @property
    def body(self) -> WeekBody:
        return _body_in(self.line, self.v) if self.line else WeekBody()

    @property
    def draft(self) -> Draft:
        media, review = self.body.media, self.body.review
        return Draft(week=str(self.week), media=media, review=review, supersede=self.supersede)

    @property
    def reason(self) -> str:
        """Why it rewrote an earlier row, if it did."""
        return self.supersede.reason

    @property
    def has_floors(self) -> bool:
        """Whether the week was held to floors when it was recorded."""
        return not self.is_imported and self.body.floors != NO_FLOORS

    def evidence(self) -> dict[ItemPath, StoredReceipt]:
        return {path: item.evidence for path, item in self.draft.tries() if item.evidence}

    def replaces(self, other: "WeekRow") -> bool:
        return other.id in self.supersedes or not other.stored_id

    def requirements(self, policy: Policy) -> Requirements:
        """What the row was judged by. The policy stands in for whatever the row does not say."""
        body = self.body
        if self.is_imported:
            return policy.requirements.for_imported_week(body.media)
        its_media = {name: policy.media.get(name) or MediumPolicy() for name in body.media}
        floors = body.floors.over(policy.requirements.floors)
        return Requirements.of(body.media_policy or its_media or policy.media, floors)

    def try_texts(self, medium: str) -> list[str]:
        tries = self.body.media.get(medium, Medium()).try_next
        return [item.text for item in tries if visible(item.text)]


@lru_cache(maxsize=16)  # few, so that walking a long ledger does not hold all of it in memory
def _body_in(line: bytes, version: int) -> WeekBody:
    return read_stored(WeekBody, _upgraded_week(json.loads(line), version))


class RecordedWeeks:
    """For each week, its rows from the first to the winning one."""

    def __init__(self, rows: Iterable[WeekRow]) -> None:
        by_week: dict[Week, list[WeekRow]] = {}
        for row in rows:
            by_week.setdefault(row.week, []).append(row)
        self._rows = {week: in_order(by_week[week]) for week in sorted(by_week)}

    def __iter__(self) -> Iterator[Week]:
        return iter(self._rows)

    def rows(self, week: Week) -> list[WeekRow]:
        return self._rows.get(week, [])

    def all_rows(self) -> list[WeekRow]:
        return [row for rows in self._rows.values() for row in rows]

    def winner(self, week: Week | None) -> WeekRow | None:
        return self._rows[week][-1] if week and week in self._rows else None

    def require(self, week: Week | None) -> WeekRow:
        """The week's winning row. Raises if it has none."""
        if row := self.winner(week):
            return row
        if week is None:
            raise RetroError("no week is recorded yet.")
        latest = f" The latest is {max(self)}, and `retro log` lists all." if any(self) else ""
        raise RetroError(f"{week} is not recorded.{latest}")

    def winners(self) -> list[WeekRow]:
        return [rows[-1] for rows in self._rows.values()]

    def before(self, week: Week) -> WeekRow | None:
        """The winning row of the latest recorded week before this one."""
        return self.winner(max((earlier for earlier in self if earlier < week), default=None))

    def weeks_that_counted(self, piece_id: str) -> set[Week]:
        if piece_id not in self._counted_ids:
            return set()
        return {row.week for row in self.winners() if piece_id in row.counted_states}

    @cached_property
    def _counted_ids(self) -> set[str]:
        return set[str]().union(*(row.counted_states for row in self.winners()))

    def standing(self, week: Week) -> list[WeekRow]:
        """The rows that none supersedes: more than one if two branches recorded the week."""
        rows = self.rows(week)
        replaced = {row_id for row in rows for row_id in row.supersedes}
        earlier = [row for row in rows[:-1] if row.stored_id and row.id not in replaced]
        return earlier + rows[-1:]

    def rewrites(self, week: Week) -> list[tuple[WeekRow, WeekRow]]:
        """Each row with the one that took its place, or with its rival in a fork; oldest first."""
        rows = self.rows(week)
        pairs: list[tuple[WeekRow, WeekRow]] = []
        for index, old in enumerate(rows[:-1]):
            later = rows[index + 1 :]
            pairs.append((old, next((new for new in later if new.replaces(old)), later[0])))
        return pairs

    def forked(self) -> list[Week]:
        rewritten = (week for week, rows in self._rows.items() if len(rows) > 1)
        return [week for week in rewritten if len(self.standing(week)) > 1]


# Reading the content of an older week's row as today's. The stored line never changes.
# The few fields that changed in other rows are handled by each row type's `upgraded`.


def _upgraded_week(row: Json, version: int) -> Json:
    if "media" not in row and any(section in row for section in SECTIONS):
        return row | {"media": {FLAT_MEDIUM: {key: row.get(key) for key in (SUMMARY, *SECTIONS)}}}
    if version >= 2:
        return row
    # Format 1 compared lines, so its digests get names of their own.
    media = mapping(row.get("media"))
    return row | {"media": {name: _upgraded_medium(medium) for name, medium in media.items()}}


def _upgraded_medium(medium: object) -> object:
    if not (tries := sequence(mapping(medium).get("tryNext"))):
        return medium
    return mapping(medium) | {"tryNext": list(map(_upgraded_try, tries))}


def _upgraded_try(item: object) -> object:
    if not (evidence := mapping(mapping(item).get("evidence"))):
        return item
    evidence = _rename_key(evidence, "hashes", "lineHashes")
    if mapping(mapping(item).get("mechanization")).get("kind") == "commit-gate":
        evidence["test"] = evidence.get("source")  # format 1 knew no other gate
    if novelty := mapping(evidence.get("novelty")):
        changes = list(map(_upgraded_change, sequence(novelty.get("changes"))))
        evidence["novelty"] = _rename_key(novelty | {"changes": changes}, "changes", "lineChanges")
    return mapping(item) | {"evidence": evidence}


def _upgraded_change(change: object) -> object:
    """A quota's declaration was stored as if it were a line."""
    is_quota = str(mapping(change).get("name")).startswith("quota ")
    return mapping(change) | {"gained": 0} if is_quota else change


def _rename_key(fields: Json, old: str, new: str) -> Json:
    new_names = {old: new}
    return {new_names.get(key, key): value for key, value in fields.items()}
