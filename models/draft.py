"""A week's content, as a draft holds it and as a row stores it.

Every field has a default, so that a partial week can be read and counted. The rules say what
is missing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field

from .base import Model, ToolWritten, WithShorthand, any_spelling_of
from .choices import KINDS, Kind
from .evidence import StoredReceipt
from .measures import Expectation, Figure, Measure
from .paths import SUMMARY, WHOLE_WEEK, ItemPath, canonical_path

TryStatus = Literal["new", "existing"]
Verdict = Literal["kept", "partly", "dropped"]

STATUSES: tuple[TryStatus, ...] = get_args(TryStatus)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SECTIONS: dict[str, str] = {
    "keep": "Keep",
    "problem": "Problem",
    "tryNext": "Try",
    "priorTryReview": "Prior Try",
}


class Mark(Enum):
    """What the type of an item's field does not say. models/item_fields.py reads these."""

    NEEDED = auto()  # a blank item has a place for it
    NAME = auto()  # it holds names or paths, not sentences
    ABOUT_DATA = auto()  # it is of use only in a project with measures


def mechanism_key_of(kind: Kind | None, reference: str, paths: Iterable[str]) -> tuple[object, ...]:
    """Equal for Try items with the same reference or, if they have none, the same files."""
    return (kind, reference) if reference else tuple(sorted(paths))


def text_key(section: str) -> str:
    """The field that holds an item's own words."""
    return "try" if section == "priorTryReview" else "text"


class Exchange(Model):
    """A comment by the operator, and the agent's reply."""

    comment: str = ""
    """The operator's words. Leave them as they are."""
    reply: str = ""
    """The agent's answer: what it changed, or why it did not."""


class Review(Exchange):
    """The latest comment on something, with those before it."""

    earlier: list[Exchange] = []
    """The exchanges that came before this one, oldest first."""

    @property
    def exchanges(self) -> list[Exchange]:
        """Oldest first."""
        return [*self.earlier, self]


class Item(WithShorthand):
    """A Keep, and what every other item has too. A bare text may stand for it."""

    shorthand = "text"

    text: Annotated[str, Mark.NEEDED] = ""
    """What happened or is to be tried, in a sentence that is particular to this week."""
    review: Review | None = None
    """The operator's comment on this item, which needs a reply."""
    measure: Annotated[str, AfterValidator(str.strip), Mark.ABOUT_DATA] = ""
    """A name in measures.yaml. The item's words must then state that measure's figure."""
    figure: ToolWritten[Figure | None] = None
    """What the cited measure gave when the week was recorded."""
    remarks: ToolWritten[list[str]] = []
    """The YAML comments that it had in the draft."""

    def as_written(self) -> Self:
        """Without what recording added."""
        return self.with_changes(remarks=[], figure=None)

    @property
    def own_words(self) -> str:
        """The text in which the item must state the figure that it cites."""
        return self.text

    @property
    def shown_text(self) -> str:
        """What stands for the item in a list."""
        return self.text


class Attempt(Model):
    """A Try that was to solve a Problem."""

    week: str = ""
    """The week of the Try."""
    text: str = ""
    """The Try's words."""


class Recurrence(Model):
    """What went before a Problem that is back."""

    weeks: list[str] = []
    """The earlier weeks that stated it, oldest first."""
    tried: Attempt | None = None
    """The latest Try that was to solve it."""


class Problem(Item):
    """What went wrong. A bare text may stand for it."""

    repeats: str = ""
    """The Problem of an earlier week that is back in this one, by its text or the start of it. A
    near copy is linked without this."""
    id: ToolWritten[str] = ""
    """The id that it got where it was first stated, unless that was here and in these words."""
    returned: ToolWritten[Recurrence | None] = None
    """What went before, if it is back."""

    def as_written(self) -> Self:
        return super().as_written().with_changes(id="", returned=None)


class Mechanization(Model):
    """The mechanism that makes a Try happen. It must exist already."""

    kind: Annotated[Kind | None, any_spelling_of(KINDS), Mark.NEEDED] = None
    """The sort of mechanism: a declared quota, a test or other gate on commits, a command, the
    owner's decision, or something done once."""
    reference: Annotated[str, Mark.NEEDED, Mark.NAME] = ""
    """The test, command or quota, as `retro refs` lists it. An owner's decision and a one-off have
    none."""
    note: Annotated[str, Mark.NEEDED] = ""
    """Why this mechanism will hold."""


class Mechanized(Model):
    """What was built for a Try."""

    status: Annotated[TryStatus | None, any_spelling_of(STATUSES), Mark.NEEDED] = None
    """`new` if the mechanism was built or extended this week, else `existing`."""
    what: Annotated[str, Mark.NEEDED] = ""
    """What was built, so that it can be compared with the work."""
    paths: Annotated[list[Annotated[str, AfterValidator(canonical_path)]], Mark.NAME] = []
    """The files that hold the work, from the project's root."""
    replaces: Annotated[list[str], Mark.NAME] = []
    """The references of the mechanisms that this one takes the place of."""


class Citation(NamedTuple):
    """What a Try points at."""

    kind: Kind | None
    reference: str
    paths: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


class Try(Item):
    """A change for next week, with the mechanism that carries it."""

    operation: Annotated[str, Mark.NEEDED] = ""
    """Who acts on the mechanism, and at what moment."""
    mechanization: Mechanization = Mechanization()
    """The mechanism that makes it happen."""
    mechanized: Mechanized = Field(default_factory=Mechanized)
    """What was built for it."""
    solves: list[str] = []
    """The Problems of this week or an earlier one that it should end, each by its text or the start
    of it."""
    expect: Annotated[Expectation | None, Mark.ABOUT_DATA] = None
    """What a measure should show if it works. Each later week is held to that."""
    evidence: ToolWritten[StoredReceipt | None] = None
    """What the tool found of the mechanism when the week was recorded."""
    definition: ToolWritten[Measure | None] = None
    """The expected measure, as it was defined then."""
    solved: ToolWritten[list[str]] = []
    """The id of each Problem in `solves`."""

    def as_written(self) -> Self:
        return super().as_written().with_changes(evidence=None, definition=None, solved=[])

    @property
    def expectation(self) -> Expectation | None:
        """What the Try expects. An `expect` whose fields are all blank counts as none."""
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


class Grade(Item):
    """What became of an earlier Try, or of all those that one incident broke."""

    shorthand = "try"

    text: Annotated[str, Field(alias="try"), Mark.NEEDED] = ""
    """The earlier Try, in its own words."""
    verdict: Annotated[Verdict | None, any_spelling_of(VERDICTS), Mark.NEEDED] = None
    """Whether it was kept, partly kept or dropped."""
    note: Annotated[str, Mark.NEEDED] = ""
    """What shows that, or why it was dropped."""
    incident: Annotated[str, AfterValidator(str.strip), Mark.NAME] = ""
    """In place of `try`: an incident as `retro status` names it, such as 3f2a9c1."""
    mechanisms: ToolWritten[list[str]] = []
    """The mechanisms that the incident had broken."""

    def as_written(self) -> Self:
        return super().as_written().with_changes(mechanisms=[])

    @property
    def shown_text(self) -> str:
        return self.text or (self.incident and f"Incident {self.incident}")

    @property
    def own_words(self) -> str:
        return self.note


ITEM_TYPES: dict[str, type[Item]] = dict(zip(SECTIONS, (Item, Problem, Try, Grade), strict=True))


class Medium(Model):
    """One medium's retrospective."""

    summary_ja: str = ""
    """The week in a paragraph, in the policy's summaryLanguage. It must stand without the lists."""
    keep: list[Item] = []
    """What worked, and should go on."""
    problem: list[Problem] = []
    """What went wrong."""
    try_next: list[Try] = []
    """What will be done differently, each with its mechanism."""
    prior_try_review: list[Grade] = []
    """A grade for each Try of the previous recorded week."""
    review: Review | None = None
    """The operator's comment on the summary or the whole medium, which needs a reply."""
    list_reviews: dict[str, Review] = {}
    """The operator's comments on whole lists, such as `keep`. Each needs a reply."""

    @property
    def sections(self) -> dict[str, Sequence[Item]]:
        lists = (self.keep, self.problem, self.try_next, self.prior_try_review)
        return dict(zip(SECTIONS, lists, strict=True))


class Supersede(Model):
    """The rewriting of a week that is already recorded."""

    reason: str = ""
    """Why the recorded week was wrong."""


class Draft(Model):
    """One week's retrospective."""

    week: str = ""
    """The ISO week, such as 2026-W31."""
    media: dict[str, Medium] = {}
    """A retrospective for each medium of the policy, by its name."""
    review: Review | None = None
    """The operator's comment on the whole week, which needs a reply."""
    supersede: Supersede = Supersede()
    """Only for a week that is already recorded."""
    based_on: str = ""
    """The id of the row that this draft rewrites. `retro draft` fills it in."""

    def items(self) -> Iterator[tuple[ItemPath, Item]]:
        for name, medium in self.media.items():
            for section, items in medium.sections.items():
                for index, item in enumerate(items):
                    yield ItemPath(name, section, index), item

    def statements(self) -> dict[ItemPath, Item]:
        """All that the agent says: each summary, as an item, and every item."""
        summaries = {
            ItemPath(name, SUMMARY): Item(text=medium.summary_ja, review=medium.review)
            for name, medium in self.media.items()
        }
        return summaries | dict(self.items())

    def subjects(self) -> dict[ItemPath, Item]:
        """All that can be commented on. The week and each list stand as items with no text."""
        reviews = {WHOLE_WEEK: self.review}
        for name, medium in self.media.items():
            for section in SECTIONS:
                reviews[ItemPath(name, section)] = medium.list_reviews.get(section)
        return self.statements() | {place: Item(review=review) for place, review in reviews.items()}

    def tries(self) -> Iterator[tuple[ItemPath, Try]]:
        for name, medium in self.media.items():
            for index, item in enumerate(medium.try_next):
                yield ItemPath(name, "tryNext", index), item

    def grades(self) -> Iterator[tuple[ItemPath, Grade]]:
        for name, medium in self.media.items():
            for index, grade in enumerate(medium.prior_try_review):
                yield ItemPath(name, "priorTryReview", index), grade

    def measure_names(self) -> frozenset[str]:
        """The names of the measures that an item cites or a Try expects."""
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
            return medium.with_changes(
                keep=keep, problem=problem, try_next=tries, prior_try_review=grades
            )

        return self.with_changes(
            media={name: changed(name, old) for name, old in self.media.items()}
        )

    def as_written(self) -> "Draft":
        return self.with_items(lambda _, item: item.as_written())
