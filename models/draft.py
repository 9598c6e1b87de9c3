"""A week's content, as a draft holds it and as a row stores it.

Every field has a default, so that a partial week can be read and counted. The rules say what
is missing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from .base import TOOL_WRITTEN, Model, Parsed
from .evidence import Evidence
from .measures import Expectation, Figure, Measure
from .paths import SUMMARY, ItemPath, TreePath, canonical_path

Kind = Literal["quota", "commit-gate", "cli", "owner-decision", "one-off"]
TryStatus = Literal["new", "existing"]
Verdict = Literal["kept", "partly", "dropped"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[TryStatus, ...] = get_args(TryStatus)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SECTIONS: dict[str, str] = {
    "keep": "Keep",
    "problem": "Problem",
    "tryNext": "Try",
    "priorTryReview": "Prior Try",
}


# Each section's fields by their short names, in the order in which they are written.
ITEM_FIELDS: dict[str, dict[str, TreePath]] = {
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
# Those that tie an item to the data. They are optional, so a blank item has none of them.
MEASURE_FIELDS: dict[str, dict[str, TreePath]] = {
    section: {"measure": ("measure",)} for section in SECTIONS
}
MEASURE_FIELDS["tryNext"] |= {
    f"expect.{name}": ("expect", name) for name in ("measure", "min", "max")
}


def all_fields(section: str) -> dict[str, TreePath]:
    return ITEM_FIELDS[section] | MEASURE_FIELDS[section]


def mechanism_key_of(kind: Kind | None, reference: str, paths: Iterable[str]) -> tuple[object, ...]:
    """Equal for Try items with the same reference or, if they have none, the same files."""
    return (kind, reference) if reference else tuple(sorted(paths))


def text_key(section: str) -> str:
    """The field that holds an item's own words."""
    return "try" if section == "priorTryReview" else "text"


class Exchange(Model, frozen=True):
    """A comment by the operator, and the agent's reply."""

    comment: str = ""
    reply: str = ""


class Review(Exchange, frozen=True):
    earlier: list[Exchange] = []

    @property
    def exchanges(self) -> list[Exchange]:
        """Oldest first."""
        return [*self.earlier, self]


class Item(Model, frozen=True):
    shorthand = "text"

    text: str = ""
    review: Review | None = None
    measure: Annotated[str, Parsed(str.strip)] = ""
    figure: Annotated[Figure | None, TOOL_WRITTEN] = None
    remarks: Annotated[list[str], TOOL_WRITTEN] = []  # the YAML comments that it had in the draft

    def as_written(self) -> Self:
        """Without what recording added."""
        return replace(self, remarks=[], figure=None)

    @property
    def own_words(self) -> str:
        """Where it states the figure that it cites."""
        return self.text


class Mechanization(Model, frozen=True):
    kind: Kind | None = None
    reference: str = ""
    note: str = ""


class Mechanized(Model, frozen=True):
    status: TryStatus | None = None
    what: str = ""
    paths: list[Annotated[str, Parsed(canonical_path)]] = []
    replaces: list[str] = []


class Citation(Struct, frozen=True):
    """What a Try points at."""

    kind: Kind | None
    reference: str
    paths: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


class Try(Item, frozen=True):
    operation: str = ""
    mechanization: Mechanization = Mechanization()
    mechanized: Mechanized = Mechanized()
    expect: Expectation | None = None
    evidence: Annotated[Evidence | None, TOOL_WRITTEN] = None
    definition: Annotated[Measure | None, TOOL_WRITTEN] = None  # of the expected measure

    def as_written(self) -> Self:
        return replace(self, remarks=[], figure=None, evidence=None, definition=None)

    @property
    def expectation(self) -> Expectation | None:
        """None also where `expect` stands with every field blank."""
        return None if self.expect == Expectation() else self.expect

    @property
    def is_new(self) -> bool:
        return self.mechanized.status == "new"

    @property
    def citation(self) -> Citation:
        cited, built = self.mechanization, self.mechanized
        return Citation(cited.kind, cited.reference, tuple(built.paths), tuple(built.replaces))

    @property
    def mechanism_key(self) -> tuple[object, ...]:
        cited = self.mechanization
        return mechanism_key_of(cited.kind, cited.reference, self.mechanized.paths)

    @property
    def evidence_key(self) -> tuple[object, ...]:
        """Equal for Try items that the same evidence fits, however they are worded."""
        cited, built = self.mechanization, self.mechanized
        return cited.kind, cited.reference, built.status, tuple(sorted(built.paths))


class Grade(Item, frozen=True):
    """What became of a Try of the previous recorded week."""

    shorthand = "try"

    text: str = field(default="", name="try")
    verdict: Verdict | None = None
    note: str = ""

    @property
    def own_words(self) -> str:
        return self.note


ITEM_TYPES: dict[str, type[Item]] = dict(zip(SECTIONS, (Item, Item, Try, Grade), strict=True))


class Medium(Model, frozen=True):
    summary_ja: str = ""
    keep: list[Item] = []
    problem: list[Item] = []
    try_next: list[Try] = []
    prior_try_review: list[Grade] = []
    review: Review | None = None  # of the summary

    @property
    def sections(self) -> dict[str, Sequence[Item]]:
        lists = (self.keep, self.problem, self.try_next, self.prior_try_review)
        return dict(zip(SECTIONS, lists, strict=True))


class Supersede(Model, frozen=True):
    reason: str = ""


class Draft(Model, frozen=True):
    week: str = ""
    media: dict[str, Medium] = {}
    supersede: Supersede = Supersede()
    based_on: str = ""

    def items(self) -> Iterator[tuple[ItemPath, Item]]:
        for name, medium in self.media.items():
            for section, items in medium.sections.items():
                for index, item in enumerate(items):
                    yield ItemPath(name, section, index), item

    def statements(self) -> dict[ItemPath, Item]:
        """All that can be commented on: each summary, as an item, and every item."""
        summaries = {
            ItemPath(name, SUMMARY): Item(medium.summary_ja, medium.review)
            for name, medium in self.media.items()
        }
        return summaries | dict(self.items())

    def tries(self) -> Iterator[tuple[ItemPath, Try]]:
        for name, medium in self.media.items():
            for index, item in enumerate(medium.try_next):
                yield ItemPath(name, "tryNext", index), item

    def measure_names(self) -> frozenset[str]:
        """Those that an item cites or a Try expects."""
        cited = {item.measure for _, item in self.items()}
        expected = {item.expect.measure for _, item in self.tries() if item.expect}
        return frozenset((cited | expected) - {""})

    def with_items(self, change: Callable[[ItemPath, Any], Item]) -> "Draft":
        """The draft with each item replaced by what `change` gives for it."""

        def changed(name: str, medium: Medium) -> Medium:
            sections: list[Any] = [
                [change(ItemPath(name, section, index), item) for index, item in enumerate(items)]
                for section, items in medium.sections.items()
            ]
            keep, problem, tries, grades = sections
            return Medium(medium.summary_ja, keep, problem, tries, grades, medium.review)

        return replace(self, media={name: changed(name, old) for name, old in self.media.items()})

    def as_written(self) -> "Draft":
        return self.with_items(lambda _, item: item.as_written())
