"""Ledger rows, read leniently: a malformed part counts as absent."""

import collections
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, TypeVar, cast

from pydantic import Field

from .counters import Counter, TryVerdicts, count_medium
from .draft import SECTIONS, Draft
from .evidence import Evidence, ProofState
from .findings import Location
from .policy import Floors, MediumPolicy, Policy, Standard
from .shape import Shape, salvage
from .text import quoted, visible
from .week import Week

FORMAT_VERSION = 2
FLAT_MEDIUM = "all"  # holds the items of a row from before there were media

Via = Literal["tui", "cli", "mcp", "import"]
Json = dict[str, Any]


def row_id(data: Json) -> str:
    """SHA-256 of the row without `id`, as compact UTF-8 JSON with sorted keys."""
    content = {key: value for key, value in data.items() if key != "id"}
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode(errors="surrogatepass")).hexdigest()


class RepeatedKey(ValueError):
    pass


def with_unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    """For `object_pairs_hook`. Without it, `json` keeps a repeated key's last value alone."""
    data = dict(pairs)
    if len(data) < len(pairs):
        key = collections.Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise RepeatedKey(f"the key {quoted(key)} is given twice")
    return data


def mapping(value: object) -> Json:
    return cast("Json", value) if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else []


@dataclass(frozen=True)
class Row:
    data: Json

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        return [value for value in sequence(self.data.get(key)) if isinstance(value, str)]

    @cached_property
    def id(self) -> str:
        """A row without an id is known by the one that it would have had."""
        return self.text("id") or row_id(self.data)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def via(self) -> str:
        return self.text("via")

    @cached_property
    def recorded_at(self) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.text("recordedAt"))
        except ValueError:
            return None
        return moment if moment.tzinfo else None

    @property
    def when(self) -> str:
        return f"{self.recorded_at:%a %Y-%m-%d %H:%M}" if self.recorded_at else "an unknown time"


@dataclass(frozen=True)
class Quota(Row):
    week: Week
    name: str
    target: int | None
    medium: str

    @property
    def summary(self) -> str:
        medium = f" ({self.medium})" if self.medium else ""
        return f"{self.name}: {'?' if self.target is None else self.target}{medium}"


class ProofResult(Shape):
    week: str = ""
    reference: str = ""
    hash: str = ""  # of the case
    work: str = ""  # a digest of the week's work, and of the test command
    passed: bool = False  # as things are, whatever it did without that work
    state: ProofState = "unknown"
    detail: str = ""
    exit_code: int | None = None


@dataclass(frozen=True)
class ProofRow(Row):
    fields: Json  # in today's format

    @cached_property
    def result(self) -> ProofResult:
        return salvage(
            ProofResult, {key: self.fields.get(key) for key in ProofResult.field_keys()}
        )[0]


class _StoredStandard(Shape):
    floors: Floors = Field(default_factory=Floors)
    media_policy: dict[str, MediumPolicy] = {}


def standard_in(row: Row, fallback: Standard, media: dict[str, MediumPolicy]) -> Standard:
    """The media and floors that a row stores. The arguments stand in for what it does not say."""
    fields = {key: row.data.get(key) for key in _StoredStandard.field_keys()}
    stored = salvage(_StoredStandard, fields)[0]
    return Standard.of(stored.media_policy or media, stored.floors.over(fallback.floors))


@dataclass(frozen=True)
class WeekRow(Row):
    week: Week
    stored_media: Json  # in today's format

    @cached_property
    def _media(self) -> Json:
        if "media" not in self.data and any(section in self.data for section in SECTIONS):
            return {FLAT_MEDIUM: {key: self.data.get(key) for key in ("summaryJa", *SECTIONS)}}
        return self.stored_media

    @cached_property
    def draft(self) -> Draft:
        content = {"media": self._media, "supersede": self.data.get("supersede")}
        return salvage(Draft, {"week": str(self.week), **content})[0]

    @property
    def reason(self) -> str:
        reason = mapping(self.data.get("supersede")).get("reason")
        return reason if isinstance(reason, str) else ""

    @cached_property
    def evidence(self) -> dict[Location, Evidence]:
        return {
            ("media", name, "tryNext", index): salvage(Evidence, item["evidence"])[0]
            for name, medium in self._media.items()
            for index, item in enumerate(sequence(mapping(medium).get("tryNext")))
            if "evidence" in mapping(item)
        }

    def remarks(self, path: Location) -> list[str]:
        """The comments that stood by an item in the draft."""
        items = sequence(mapping(self._media.get(str(path[1]))).get(str(path[2])))
        index = int(path[3])
        return Row(mapping(items[index])).texts("remarks") if index < len(items) else []

    @property
    def floors_reason(self) -> str:
        """Why the operator lowered this week's floors, if they were."""
        return Row(mapping(self.data.get("loweredFloors"))).text("reason")

    @property
    def is_imported(self) -> bool:
        return self.data.get("imported") is True

    @property
    def has_floors(self) -> bool:
        """Whether the week was held to floors when it was recorded."""
        return not self.is_imported and bool(mapping(self.data.get("floors")))

    def replaces(self, other: "WeekRow") -> bool:
        return other.id in self.texts("supersedes") or not other.text("id")

    def standard(self, policy: Policy) -> Standard:
        """What the row was judged by. The policy stands in for whatever the row does not say."""
        media = {name: policy.media.get(name) or MediumPolicy() for name in self._media}
        if self.is_imported:
            return policy.standard.shape_only(
                also=[name for name in media if name not in policy.media]
            )
        return standard_in(self, policy.standard, media or policy.media)

    def counters(self, policy: Policy) -> dict[str, dict[str, Counter]]:
        standard = self.standard(policy)
        proved = [path for path, evidence in self.evidence.items() if evidence.proof == "bites"]
        return {
            name: count_medium(
                medium,
                name,
                standard,
                TryVerdicts(proved=[int(path[3]) for path in proved if path[1] == name]),
            )
            for name, medium in self.draft.media.items()
        }

    def tries_of(self, medium: str) -> list[str]:
        tries = self.draft.media[medium].try_next if medium in self.draft.media else []
        return [item.text for item in tries if visible(item.text)]


class Weeks:
    """The weeks ledger in order: for each week, the rows from first to winning."""

    def __init__(self, rows: Iterable[WeekRow]) -> None:
        by_week: dict[Week, list[WeekRow]] = {}
        for row in rows:
            by_week.setdefault(row.week, []).append(row)
        self._rows = {week: in_order(by_week[week]) for week in sorted(by_week)}

    def __iter__(self) -> Iterator[Week]:
        return iter(self._rows)

    def rows(self, week: Week) -> list[WeekRow]:
        return self._rows.get(week, [])

    def winner(self, week: Week | None) -> WeekRow | None:
        return self._rows[week][-1] if week and week in self._rows else None

    def winners(self) -> list[WeekRow]:
        return [rows[-1] for rows in self._rows.values()]

    @cached_property
    def counted_states(self) -> dict[str, set[Week]]:
        """The id of each piece of work that was counted as new, and the weeks that counted it."""
        weeks: dict[str, set[Week]] = {}
        for row in self.winners():
            for state in row.texts("countedStates"):
                weeks.setdefault(state, set()).add(row.week)
        return weeks

    def standing(self, week: Week) -> list[WeekRow]:
        """The rows that none supersedes: more than one if two branches recorded the week."""
        rows = self.rows(week)
        replaced = {id_ for row in rows for id_ in row.texts("supersedes")}
        earlier = [row for row in rows[:-1] if row.text("id") and row.id not in replaced]
        return earlier + rows[-1:]

    def rewrites(self, week: Week) -> list[tuple[WeekRow, WeekRow]]:
        """Each row with the one that took its place, or with its rival in a fork; oldest first."""
        rows = self.rows(week)
        return [
            (old, next((new for new in rows[index + 1 :] if new.replaces(old)), rows[index + 1]))
            for index, old in enumerate(rows[:-1])
        ]

    def forked(self) -> list[Week]:
        return [week for week, rows in self._rows.items() if rows[1:] and self.standing(week)[1:]]

    def before(self, week: Week) -> WeekRow | None:
        """The winning row of the latest recorded week before this one."""
        return self.winner(max((earlier for earlier in self if earlier < week), default=None))


RowT = TypeVar("RowT", bound=Row)


def in_order(rows: Iterable[RowT]) -> list[RowT]:
    """File order, except that a row comes after those it supersedes: a merge reorders lines."""
    waiting: dict[str, RowT] = {}
    for row in rows:
        waiting.pop(row.id, None)  # a merge can repeat a row
        waiting[row.id] = row
    ordered: list[RowT] = []
    while waiting:
        free = (
            row for row in waiting.values() if waiting.keys().isdisjoint(row.texts("supersedes"))
        )
        ordered.append(waiting.pop(next(free, next(iter(waiting.values()))).id))
    return ordered
