"""A week's content, as a draft holds it and as a row stores it.

Every field has a default, so that a partial week can be read and counted. The rules say what
is missing.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field

from .findings import Location
from .references import KINDS, Kind, canonical_path
from .shape import Shape, any_spelling_of

Status = Literal["new", "existing"]
Verdict = Literal["kept", "partly", "dropped"]
Section = Literal["keep", "problem", "tryNext", "priorTryReview"]

STATUSES: tuple[Status, ...] = get_args(Status)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SECTIONS: dict[Section, str] = {
    "keep": "Keep",
    "problem": "Problem",
    "tryNext": "Try",
    "priorTryReview": "Prior Try",
}


# Each section's fields by their short names, in the order in which they are written.
ITEM_FIELDS: dict[str, dict[str, Location]] = {
    "keep": {"text": ("text",)},
    "problem": {"text": ("text",)},
    "tryNext": {
        **{name: (name,) for name in ("text", "operation")},
        **{name: ("mechanization", name) for name in ("kind", "reference", "note")},
        **{name: ("mechanized", name) for name in ("status", "what", "paths", "replaces")},
    },
    "priorTryReview": {name: (name,) for name in ("try", "verdict", "note")},
}
LIST_FIELDS = ("paths", "replaces")


def text_key(section: str) -> str:
    """The field that holds an item's own words."""
    return "try" if section == "priorTryReview" else "text"


class Exchange(Shape):
    comment: str = ""
    reply: str = ""


class Review(Exchange):
    earlier: list[Exchange] = []


class Item(Shape):
    text: str = ""
    review: Review | None = None

    @classmethod
    def expand(cls, data: object) -> object:
        return {cls.field_keys()[0]: data} if isinstance(data, str) else data


class Mechanization(Shape):
    kind: Annotated[Kind | None, any_spelling_of(KINDS)] = None
    reference: str = ""
    note: str = ""


class Mechanized(Shape):
    status: Annotated[Status | None, any_spelling_of(STATUSES)] = None
    what: str = ""
    paths: list[Annotated[str, AfterValidator(canonical_path)]] = []
    replaces: list[str] = []


class Citation(NamedTuple):
    """What a Try points at."""

    kind: Kind | None
    reference: str
    paths: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


class Try(Item):
    operation: str = ""
    mechanization: Mechanization = Field(default_factory=Mechanization)
    mechanized: Mechanized = Field(default_factory=Mechanized)

    @property
    def is_new(self) -> bool:
        return self.mechanized.status == "new"

    @property
    def citation(self) -> Citation:
        cited, built = self.mechanization, self.mechanized
        return Citation(cited.kind, cited.reference, tuple(built.paths), tuple(built.replaces))

    @property
    def mechanism(self) -> tuple[object, ...]:
        """What the Try rests on: its reference or, for a kind without one, its files."""
        cited = self.mechanization
        return (
            (cited.kind, cited.reference)
            if cited.reference
            else tuple(sorted(self.mechanized.paths))
        )

    @property
    def claim(self) -> tuple[object, ...]:
        """The parts that evidence speaks for. Rewording a Try leaves them alone."""
        cited, built = self.mechanization, self.mechanized
        return cited.kind, cited.reference, built.status, tuple(sorted(built.paths))


class Grade(Item):
    text: str = Field("", alias="try")
    verdict: Annotated[Verdict | None, any_spelling_of(VERDICTS)] = None
    note: str = ""


ITEM_SHAPES: dict[str, type[Item]] = dict(zip(SECTIONS, (Item, Item, Try, Grade), strict=True))


class Medium(Shape):
    summary_ja: str = ""
    keep: list[Item] = []
    problem: list[Item] = []
    try_next: list[Try] = []
    prior_try_review: list[Grade] = []

    @property
    def sections(self) -> dict[Section, Sequence[Item]]:
        lists = (self.keep, self.problem, self.try_next, self.prior_try_review)
        return dict(zip(SECTIONS, lists, strict=True))


class Supersede(Shape):
    reason: str = ""


class Draft(Shape):
    week: str = ""
    media: dict[str, Medium] = {}
    supersede: Supersede = Field(default_factory=Supersede)
    based_on: str = ""

    def items(self) -> Iterator[tuple[Location, Item]]:
        for name, medium in self.media.items():
            for section, items in medium.sections.items():
                for index, item in enumerate(items):
                    yield ("media", name, section, index), item

    def tries(self) -> Iterator[tuple[Location, Try]]:
        return ((path, item) for path, item in self.items() if isinstance(item, Try))
