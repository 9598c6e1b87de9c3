"""Ledger rows, read leniently: a malformed part counts as absent."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, cast

from pydantic import Field

from .draft import SECTIONS, Draft
from .findings import Location
from .policy import Floors, MediumPolicy, Policy, Standard
from .shape import Shape, salvage
from .text import visible
from .week import Week

FORMAT_VERSION = 1

Via = Literal["tui", "cli", "mcp", "import"]
Json = dict[str, Any]


def row_id(data: Json) -> str:
    """SHA-256 of the row without `id`, as compact UTF-8 JSON with sorted keys."""
    content = {key: value for key, value in data.items() if key != "id"}
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode(errors="surrogatepass")).hexdigest()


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

    def ids(self, key: str) -> list[str]:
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

    @property
    def summary(self) -> str:
        medium = f" ({self.text('medium')})" if self.text("medium") else ""
        return f"{self.text('name')}: {self.data.get('target', '?')}{medium}"


class Evidence(Shape):
    """What the validator saw of a Try's mechanism."""

    state: Literal["found", "unknown", "none"] | None = None
    source: str = ""
    detail: str = ""


class _StoredStandard(Shape):
    floors: Floors = Field(default_factory=Floors)
    media_policy: dict[str, MediumPolicy] = {}


def stored_standard(standard: Standard) -> Json:
    """The fields in which a week's row keeps the media and floors that it was judged by."""

    def medium(name: str) -> Json:
        floors = standard.medium_floors[name].items()
        own = {key: asdict(floor) for key, floor in floors if floor != standard.floors[key]}
        return {"label": standard.labels[name]} | ({"floors": own} if own else {})

    return {
        "floors": {key: asdict(floor) for key, floor in standard.floors.items()},
        "mediaPolicy": {name: medium(name) for name in standard.labels},
    }


@dataclass(frozen=True)
class WeekRow(Row):
    week: Week

    @cached_property
    def _media(self) -> Json:
        if "media" not in self.data and any(section in self.data for section in SECTIONS):
            return {"all": {key: self.data.get(key) for key in ("summaryJa", *SECTIONS)}}
        return mapping(self.data.get("media"))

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

    @cached_property
    def _stored_standard(self) -> _StoredStandard:
        return salvage(
            _StoredStandard, {key: self.data.get(key) for key in _StoredStandard.field_keys()}
        )[0]

    def standard(self, policy: Policy) -> Standard:
        """What the row was judged by. The policy stands in for whatever the row does not say."""
        stored = self._stored_standard
        media = stored.media_policy or {
            name: policy.media.get(name) or MediumPolicy() for name in self.draft.media
        }
        return Standard.of(media or policy.media, stored.floors.over(policy.standard.floors))

    def tries_of(self, medium: str) -> list[str]:
        tries = self.draft.media[medium].try_next if medium in self.draft.media else []
        return [item.text for item in tries if visible(item.text)]


class Weeks:
    """The weeks ledger in order: for each week, the rows from first to winning."""

    def __init__(self, rows: Iterable[WeekRow]) -> None:
        by_week: dict[Week, dict[str, WeekRow]] = {}
        for row in rows:
            same_week = by_week.setdefault(row.week, {})
            same_week.pop(row.id, None)  # a merge can repeat a row
            same_week[row.id] = row
        self._rows = {week: _in_order(by_week[week]) for week in sorted(by_week)}

    def __iter__(self) -> Iterator[Week]:
        return iter(self._rows)

    def rows(self, week: Week) -> list[WeekRow]:
        return self._rows.get(week, [])

    def winner(self, week: Week | None) -> WeekRow | None:
        return self._rows[week][-1] if week and week in self._rows else None

    def standing(self, week: Week) -> list[WeekRow]:
        """The rows that none supersedes: more than one if two branches recorded the week."""
        rows = self.rows(week)
        replaced = {id_ for row in rows for id_ in row.ids("supersedes")}
        earlier = [row for row in rows[:-1] if row.text("id") and row.id not in replaced]
        return earlier + rows[-1:]

    def rewrites(self, week: Week) -> list[tuple[WeekRow, WeekRow]]:
        """Each row with the one that took its place, oldest first."""
        return list(pairwise(self.rows(week)))

    def before(self, week: Week) -> WeekRow | None:
        """The winning row of the latest recorded week before this one."""
        return self.winner(max((earlier for earlier in self if earlier < week), default=None))


def _in_order(rows: dict[str, WeekRow]) -> list[WeekRow]:
    """File order, except that a row comes after those it supersedes: a merge reorders lines."""
    waiting, ordered = dict(rows), list[WeekRow]()
    while waiting:
        free = (row for row in waiting.values() if waiting.keys().isdisjoint(row.ids("supersedes")))
        ordered.append(waiting.pop(next(free, next(iter(waiting.values()))).id))
    return ordered
