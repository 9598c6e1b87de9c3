"""The policy: media, floors and limits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field
from pydantic.alias_generators import to_camel

from .base import ANY_DIGITS, InvalidValue, Model, StoredInFull, WithShorthand, any_spelling_of
from .choices import MOST_TURN_SECONDS
from .json_values import Json
from .paths import canonical_path, leaves_project
from .text import (
    closest,
    comparable,
    counted,
    did_you_mean,
    is_placeholder,
    length,
    quoted,
    slug,
    visible,
)
from .week import Week

MAX_MEDIA = 9
_TURN_SECONDS = 20
DEFAULT_MEDIA = {
    "gumroad": "Gumroad",
    "bluesky": "Bluesky",
    "devto": "dev.to",
    "hashnode": "Hashnode",
}

Count = Annotated[int, Field(ge=0), ANY_DIGITS]
WindowName = Literal["week", "grace"]
WINDOWS: tuple[WindowName, ...] = get_args(WindowName)
SchedulerName = Literal["auto", "systemd", "launchd", "cron"]


class Floor(NamedTuple):
    min: int
    why: str

    def why_not_a_reason(self, reason: str) -> str | None:
        """Why a text will not do as a reason that has this floor, if it will not."""
        if length(reason) < self.min or not visible(reason):
            have = counted(length(reason), "character")
            return f"the reason has {have} and needs {max(self.min, 1)}"
        return "the reason is only a placeholder" if is_placeholder(reason) else None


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
# Few enough for a project that adds a test or two a week.
GENTLE_FLOORS = {"keep": 2, "problem": 2, "newTry": 1}
LANGUAGE_NAMES = {
    "ja": "Japanese",
    "en": "English",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "it": "Italian",
    "ko": "Korean",
    "pt": "Portuguese",
    "zh": "Chinese",
}
WEEK_FLOORS = ("keep", "problem", "newTry", "summaryJa", "operation", "note", "what")


class FloorSetting(WithShorthand):
    """A floor. A bare number may stand for it."""

    shorthand = "min"

    min: Count | None = None
    """The least that is accepted."""
    why: str | None = None
    """The reason for it, which a finding quotes."""

    def over(self, floor: Floor) -> Floor:
        return Floor(floor.min if self.min is None else self.min, self.why or floor.why)


class Floors(Model):
    """The least that a week must hold."""

    keep: FloorSetting | None = None
    """Keep items in each medium."""
    problem: FloorSetting | None = None
    """Problem items in each medium."""
    new_try: FloorSetting | None = None
    """Try items in each medium that are accepted as new."""
    summary_ja: FloorSetting | None = None
    """Characters in each medium's summary."""
    operation: FloorSetting | None = None
    """Characters in each Try's operation."""
    note: FloorSetting | None = None
    """Characters in each Try's mechanization.note."""
    what: FloorSetting | None = None
    """Characters in each Try's mechanized.what."""
    supersede_reason: FloorSetting | None = None
    """Characters in the reason for rewriting a week."""
    override_reason: FloorSetting | None = None
    """Characters in the reason for overriding the protocol."""

    @classmethod
    def of(cls, floors: Mapping[str, Floor]) -> "Floors":
        return cls.model_validate({name: floor._asdict() for name, floor in floors.items()})

    def over(self, floors: dict[str, Floor]) -> dict[str, Floor]:
        """The given floors, with these settings in place of theirs."""
        settings = ((to_camel(name), setting) for name, setting in self)
        return floors | {name: setting.over(floors[name]) for name, setting in settings if setting}


NO_FLOORS = Floors()


class MediumPolicy(WithShorthand):
    """A medium. Its label alone may stand for it."""

    shorthand = "label"

    label: str = ""
    """Its name as people read it."""
    floors: Floors = NO_FLOORS
    """Those of its floors that differ from the general ones."""


class Requirements(NamedTuple):
    """The media and floors by which a week is judged."""

    labels: dict[str, str]
    floors: dict[str, Floor]
    medium_floors: dict[str, dict[str, Floor]]

    @classmethod
    def of(cls, media: dict[str, MediumPolicy], floors: dict[str, Floor]) -> "Requirements":
        return cls(
            {name: medium.label or DEFAULT_MEDIA.get(name, name) for name, medium in media.items()},
            floors,
            {name: medium.floors.over(floors) for name, medium in media.items()},
        )

    def floor(self, name: str, medium: str | None = None) -> Floor:
        return self.medium_floors.get(medium or "", self.floors)[name]

    def label(self, medium: str) -> str:
        return self.labels.get(medium, medium)

    def lowered(self, caps: Mapping[str, int]) -> "Requirements":
        """With no medium's floor above the given numbers."""

        def capped(floors: dict[str, Floor]) -> dict[str, Floor]:
            return {
                name: floor._replace(min=min(floor.min, caps.get(name, floor.min)))
                for name, floor in floors.items()
            }

        media = {name: capped(floors) for name, floors in self.medium_floors.items()}
        return Requirements(self.labels, capped(self.floors), media)

    def no_higher_than(self, earlier: "Requirements") -> "Requirements":
        """With each floor that has been raised since as it was."""

        def lower(medium: str | None) -> dict[str, Floor]:
            pairs = {
                name: (self.floor(name, medium), earlier.floor(name, medium))
                for name in self.floors
            }
            return {name: min(pair, key=lambda floor: floor.min) for name, pair in pairs.items()}

        return Requirements(self.labels, lower(None), {name: lower(name) for name in self.labels})

    def for_imported_week(self, its_media: Iterable[str]) -> "Requirements":
        """No floors on the content, and the week's own media beside today's."""
        floors = self.lowered(dict.fromkeys(WEEK_FLOORS, 0)).floors
        labels = {name: name for name in its_media if name not in self.labels} | self.labels
        return Requirements(labels, floors, dict.fromkeys(labels, floors))

    def stored_media(self) -> dict[str, MediumPolicy]:
        """As a row keeps them: each label, with the floors that differ from the general ones."""
        media: dict[str, MediumPolicy] = {}
        for name, label in self.labels.items():
            floors = self.medium_floors[name].items()
            own = {key: floor for key, floor in floors if floor != self.floors[key]}
            media[name] = MediumPolicy(label=label, floors=Floors.of(own) if own else NO_FLOORS)
        return media

    def medium_named(self, typed: str) -> str | None:
        """The medium that a name or a label stands for, however it is capitalised."""
        spellings = (*((name, name) for name in self.labels), *self.labels.items())
        return next((name for name, spelling in spellings if slug(spelling) == slug(typed)), None)


def time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        near = closest(name, available_timezones())
    if near and slug(near) == slug(name):
        return near
    fix = f"{did_you_mean(near)}Use an IANA name such as Asia/Tokyo or UTC."
    raise InvalidValue(f"{quoted(name)} is not a time zone", fix)


def _language(typed: str) -> str:
    tags = {name.lower(): tag for tag, name in LANGUAGE_NAMES.items()}
    language, dash, region = typed.strip().replace("_", "-").partition("-")
    tag = tags.get(language.lower(), language.lower()) + dash + region
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}", tag):
        raise InvalidValue(
            f"{quoted(typed)} is not a language", "Use a tag such as en, ja or pt-BR."
        )
    return tag


def _test_root(typed: str) -> str:
    root = canonical_path(typed)
    if not root or leaves_project(root):
        raise InvalidValue(
            f"({quoted(typed)}) is not inside the project", "Use a relative folder name or a glob."
        )
    return root


def _test_glob(typed: str) -> str:
    if typed.startswith("!"):
        fix = "Name the files that the command runs. Of two globs that fit, the longer wins."
        raise InvalidValue(f"({quoted(typed)}) cannot leave files out", fix)
    return _test_root(typed)


def folder_and_words(command: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Where a command of `testCommands` starts, and its words after any `cd FOLDER &&`."""
    match command:
        case ["cd", folder, "&&", *words]:
            return canonical_path(folder) or ".", tuple(words)
        case _:
            return ".", tuple(command)


def _command(typed: list[str]) -> list[str]:
    folder, words = folder_and_words(typed)
    if leaves_project(folder):
        raise InvalidValue("starts outside the project", "Give the folder from the project's root.")
    if not words or words[0] == "cd" or "&&" in words:
        fix = 'Write [npx, jest, "{path}"], or [cd, web, "&&", npx, jest, "{path}"].'
        raise InvalidValue("is not one command", fix)
    return typed


def _hours(typed: str) -> str:
    span = re.sub(r"\s*[-–~〜]\s*", "-", comparable(typed)).replace("24:00", "00:00")
    if not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d-([01]?\d|2[0-3]):[0-5]\d", span):
        raise InvalidValue(f"({quoted(span)}) is not a span of hours", "Write it as 22:00-07:00.")
    return span


def _distinct_media(media: dict[str, MediumPolicy]) -> dict[str, MediumPolicy]:
    if not 1 <= len(media) <= MAX_MEDIA:
        raise InvalidValue(f"has {len(media)} entries", f"Name from 1 to {MAX_MEDIA} media.")
    slugs = {slug(name) for name in media}
    if "" in slugs or len(slugs) < len(media):
        fix = "Give each medium a name whose letters and digits differ from the others'."
        raise InvalidValue("has names that cannot be told apart", fix)
    return media


class LeverageLimits(StoredInFull):
    """Limits on automations."""

    maintenance_cap_minutes: Count = 120
    """The most upkeep a week, summed over the live automations."""
    max_trials: Count = 2
    """How many may be on trial at once."""
    trial_grace_days: Annotated[int, Field(ge=0, le=3650), ANY_DIGITS] = 14
    """A trial with no win for this many days is retired."""
    trial_seconds: Annotated[int, Field(ge=1), ANY_DIGITS] = 600
    """How long a routine on trial may take each time."""
    evaluators: dict[str, list[str]] = {}
    """Commands by name, each a list of words, that exit 0 if a trial's output was a win."""
    protected_hours: list[Annotated[str, AfterValidator(_hours)]] = []
    """Spans such as 22:00-07:00, in which no routine starts."""
    scheduler: Annotated[SchedulerName, any_spelling_of(get_args(SchedulerName))] = "auto"
    """What starts the routines. `auto` takes this machine's own."""


def _variable_name(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name := typed.removeprefix("$"), re.ASCII):
        # It is not quoted: NAME=VALUE would show the value.
        raise InvalidValue("is not a variable's name", "Write the name alone, as DATABASE_URL.")
    return name


class TestsMayUse(Model):
    """What a test of today's code gets, if it fails without."""

    network: bool = False
    """Whether it may reach the network."""
    env: list[Annotated[str, AfterValidator(_variable_name)]] = []
    """The names of the environment variables that it may read."""
    unsealed: bool = False
    """Whether it may run with its user's rights, on a machine that has no sandbox."""


class Policy(StoredInFull):
    """The rules by which this project's weeks are judged. Every key is optional."""

    timezone: Annotated[str, AfterValidator(time_zone)] = "UTC"
    """An IANA name such as Asia/Tokyo. Weeks begin on Monday at 00:00 there."""
    media: Annotated[dict[str, MediumPolicy], AfterValidator(_distinct_media)] = {
        name: MediumPolicy() for name in DEFAULT_MEDIA
    }
    """One to nine media by name, in the order of the app's panes."""
    floors: Floors = NO_FLOORS
    """The floors of every medium that has none of its own."""
    summary_language: Annotated[str, AfterValidator(_language)] = "ja"
    """The language of the summaries, as a tag such as en or pt-BR."""
    test_roots: list[Annotated[str, AfterValidator(_test_root)]] = ["test"]
    """Where the tests are: folders, or globs as in .gitignore. Only these can be cited."""
    test_command: list[str] = []
    """How to run one test file: a list of words, with {path} for the file."""
    test_commands: dict[
        Annotated[str, AfterValidator(_test_glob)], Annotated[list[str], AfterValidator(_command)]
    ] = {}
    """How to run the tests that fit a glob, in place of testCommand. The longest glob wins."""
    tests_may_use: TestsMayUse = TestsMayUse()
    """What a test may use beyond the project's files while it is proved."""
    grace_days: Annotated[int, Field(ge=0, le=365), ANY_DIGITS] = 3
    """Work done this many days after a week ends may still count for it."""
    turn_seconds: Annotated[int, Field(ge=1, le=MOST_TURN_SECONDS), ANY_DIGITS] = _TURN_SECONDS
    """The longest that the agent's hook waits for tests at the end of a turn."""
    leverage: LeverageLimits = LeverageLimits()
    """Limits on automations."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def runs_tests(self) -> bool:
        return bool(self.test_command or self.test_commands)

    @property
    def language_name(self) -> str:
        return LANGUAGE_NAMES.get(self.summary_language.partition("-")[0], self.summary_language)

    @cached_property
    def requirements(self) -> Requirements:
        return Requirements.of(self.media, self.floors.over(DEFAULT_FLOORS))

    def in_full(self) -> Json:
        """Every value, so that a stored policy means the same under another release's defaults."""
        floors, media = Floors.of(self.requirements.floors), self.requirements.stored_media()
        in_full = self.with_changes(floors=floors, media=media).to_json()
        # Left out while unset, so a policy from before these keys is stored unchanged.
        for key in ("testCommands", "testsMayUse"):
            if not in_full[key]:
                del in_full[key]
        if self.turn_seconds == _TURN_SECONDS:
            del in_full["turnSeconds"]
        return in_full

    def week_at(self, moment: datetime) -> Week:
        return Week.containing(moment.astimezone(self.zone).date())

    def end_of(self, window: WindowName, week: Week) -> datetime:
        return week.end(self.zone) if window == "week" else self.grace_end(week)

    def grace_end(self, week: Week) -> datetime:
        return week.end(self.zone) + timedelta(days=self.grace_days)
