"""The policy: media, floors and limits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, field_validator

from .references import canonical_path, leaves_project
from .shape import Shape, Unfit, any_spelling_of
from .text import closest, comparable, did_you_mean, quoted, slug
from .week import Week

MAX_MEDIA = 9
TEST_SECONDS = 120  # for one run of one test file, which may have to compile first
DEFAULT_MEDIA = {
    "gumroad": "Gumroad",
    "bluesky": "Bluesky",
    "devto": "dev.to",
    "hashnode": "Hashnode",
}

Count = Annotated[int, Field(ge=0)]
WindowName = Literal["week", "grace"]
WINDOWS: tuple[WindowName, ...] = get_args(WindowName)
Scheduler = Literal["auto", "systemd", "launchd", "cron"]


@dataclass(frozen=True)
class Floor:
    min: int
    why: str


DEFAULT_FLOORS = {
    "keep": Floor(5, "The first few are obvious; the later ones need a look at the week's data"),
    "problem": Floor(5, "A short list holds only the problems that were comfortable to admit"),
    "newTry": Floor(10, "Intentions in prose get ignored; what was built this week lasts"),
    "summaryJa": Floor(60, "The operator reads this first, and it must stand without the lists"),
    "operation": Floor(30, "A mechanism changes nothing until someone acts on it at a set moment"),
    "note": Floor(40, "A reference alone does not say why the mechanism will hold"),
    "what": Floor(10, "The receipt must say what was built, so that it can be compared"),
    "supersedeReason": Floor(
        20, "Whoever reads both rows later must learn why the first was wrong"
    ),
    "overrideReason": Floor(20, "An exception without a reason cannot be reviewed"),
}
WEEK_FLOORS = ("keep", "problem", "newTry", "summaryJa", "operation", "note", "what")


class FloorSetting(Shape):
    min: Count | None = None
    why: str | None = None

    @classmethod
    def expand(cls, data: object) -> object:
        return {"min": data} if isinstance(data, str) else data

    def over(self, floor: Floor) -> Floor:
        return Floor(floor.min if self.min is None else self.min, self.why or floor.why)


class Floors(Shape):
    keep: FloorSetting | None = None
    problem: FloorSetting | None = None
    new_try: FloorSetting | None = None
    summary_ja: FloorSetting | None = None
    operation: FloorSetting | None = None
    note: FloorSetting | None = None
    what: FloorSetting | None = None
    supersede_reason: FloorSetting | None = None
    override_reason: FloorSetting | None = None

    def over(self, floors: dict[str, Floor]) -> dict[str, Floor]:
        settings = zip(self.field_keys(), (setting for _, setting in self), strict=True)
        return floors | {name: setting.over(floors[name]) for name, setting in settings if setting}


class MediumPolicy(Shape):
    label: str = ""
    floors: Floors = Field(default_factory=Floors)

    @classmethod
    def expand(cls, data: object) -> object:
        return {"label": data} if isinstance(data, str) else data


@dataclass(frozen=True)
class Standard:
    """The media and floors by which a week is judged."""

    labels: dict[str, str]
    floors: dict[str, Floor]
    medium_floors: dict[str, dict[str, Floor]]

    @classmethod
    def of(cls, media: dict[str, MediumPolicy], floors: dict[str, Floor]) -> "Standard":
        return cls(
            {name: medium.label or DEFAULT_MEDIA.get(name, name) for name, medium in media.items()},
            floors,
            {name: medium.floors.over(floors) for name, medium in media.items()},
        )

    def floor(self, name: str, medium: str | int | None = None) -> Floor:
        return self.medium_floors.get(str(medium), self.floors)[name]

    def label(self, medium: str | int) -> str:
        return self.labels.get(str(medium), str(medium))

    def lowered(self, caps: Mapping[str, int]) -> "Standard":
        """With no medium's floor above the given numbers."""

        def capped(own: dict[str, Floor]) -> dict[str, Floor]:
            return {
                name: replace(one, min=min(one.min, caps.get(name, one.min)))
                for name, one in own.items()
            }

        media = {name: capped(own) for name, own in self.medium_floors.items()}
        return Standard(self.labels, capped(self.floors), media)

    def shape_only(self, also: Sequence[str]) -> "Standard":
        """For an imported week: no floors on its content, and its own media beside today's."""
        lowered = self.lowered(dict.fromkeys(WEEK_FLOORS, 0))
        labels = {name: name for name in also} | self.labels
        return Standard(labels, lowered.floors, dict.fromkeys(labels, lowered.floors))

    def to_json(self) -> dict[str, object]:
        """The fields in which a row keeps the media and floors that were in force."""

        def medium(name: str) -> dict[str, object]:
            floors = self.medium_floors[name].items()
            own = {key: asdict(floor) for key, floor in floors if floor != self.floors[key]}
            return {"label": self.labels[name], **({"floors": own} if own else {})}

        return {
            "floors": {key: asdict(floor) for key, floor in self.floors.items()},
            "mediaPolicy": {name: medium(name) for name in self.labels},
        }

    def medium_named(self, typed: str) -> str | None:
        """The medium that a name or a label stands for, however it is capitalised."""
        spellings = (*((name, name) for name in self.labels), *self.labels.items())
        return next((name for name, spelling in spellings if slug(spelling) == slug(typed)), None)


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        near = closest(name, available_timezones())
    if near and slug(near) == slug(name):
        return near
    fix = f"{did_you_mean(near)}Use an IANA name such as Asia/Tokyo or UTC."
    raise Unfit(f"{quoted(name)} is not a time zone", fix)


def _test_root(typed: str) -> str:
    root = canonical_path(typed)
    if not root or leaves_project(root):
        raise Unfit(
            f"({quoted(typed)}) is not inside the project", "Use a relative folder name or a glob."
        )
    return root


def _hours(typed: str) -> str:
    span = re.sub(r"\s*[-–~〜]\s*", "-", comparable(typed)).replace("24:00", "00:00")
    if not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d-([01]?\d|2[0-3]):[0-5]\d", span):
        raise Unfit(f"({quoted(span)}) is not a span of hours", "Write it as 22:00-07:00.")
    return span


class Leverage(Shape):
    maintenance_cap_minutes: Count = 120
    max_trials: Count = 2
    trial_grace_days: Annotated[int, Field(ge=0, le=3650)] = 14
    trial_seconds: Annotated[int, Field(ge=1)] = 600
    evaluators: dict[str, list[str]] = {}
    protected_hours: list[Annotated[str, AfterValidator(_hours)]] = []
    scheduler: Annotated[Scheduler, any_spelling_of(get_args(Scheduler))] = "auto"


class Policy(Shape):
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    media: dict[str, MediumPolicy] = Field(
        default_factory=lambda: {name: MediumPolicy() for name in DEFAULT_MEDIA}
    )
    floors: Floors = Field(default_factory=Floors)
    test_roots: list[Annotated[str, AfterValidator(_test_root)]] = ["test"]
    test_command: list[str] = []
    grace_days: Annotated[int, Field(ge=0, le=365)] = 3
    leverage: Leverage = Field(default_factory=Leverage)

    @field_validator("media")
    @classmethod
    def _distinct(cls, media: dict[str, MediumPolicy]) -> dict[str, MediumPolicy]:
        if not 1 <= len(media) <= MAX_MEDIA:
            raise Unfit(f"has {len(media)} entries", f"Name from 1 to {MAX_MEDIA} media.")
        slugs = {slug(name) for name in media}
        if "" in slugs or len(slugs) < len(media):
            fix = "Give each medium a name whose letters and digits differ from the others'."
            raise Unfit("has names that cannot be told apart", fix)
        return media

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def standard(self) -> Standard:
        return Standard.of(self.media, self.floors.over(DEFAULT_FLOORS))

    def in_full(self) -> dict[str, object]:
        """Every value, so that a stored policy means the same under another release's defaults."""
        stored = self.standard.to_json()
        return self.model_dump(by_alias=True, mode="json") | {
            "floors": stored["floors"],
            "media": stored["mediaPolicy"],
        }

    def week_at(self, moment: datetime) -> Week:
        return Week.containing(moment.astimezone(self.zone).date())

    def end_of(self, window: WindowName, week: Week) -> datetime:
        return week.end(self.zone) if window == "week" else self.grace_end(week)

    def grace_end(self, week: Week) -> datetime:
        return week.end(self.zone) + timedelta(days=self.grace_days)
