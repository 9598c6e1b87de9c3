"""What a recorded Try promised of the data, and what a later week found."""

from collections.abc import Iterable
from typing import Literal

from .base import Model, StoredInFull
from .draft import Kind, Verdict
from .measures import Amount, Expectation, Measure
from .text import comparable, quoted

Outcome = Literal["met", "missed", "unknown"]


class Promise(Model):
    """A Try's expectation, or the measured quota that it cites."""

    week: str = ""
    """The week of the Try."""
    medium: str = ""
    """The medium of the Try."""
    text: str = ""
    """The Try's words."""
    kind: Kind | None = None
    """The kind of the Try's mechanism."""
    expect: Expectation = Expectation()
    """The measure and its bounds."""
    definition: Measure | None = None
    """That measure, as it was defined then."""
    quota: str = ""
    """The quota's name, if the promise is one."""
    quota_week: str = ""
    """The week for which that quota was declared."""

    @property
    def try_key(self) -> tuple[str, str]:
        """What a grade must have to be this Try's."""
        return self.medium, comparable(self.text)

    @property
    def key(self) -> tuple[str, ...]:
        """A later promise with the same key takes this one's place."""
        return *self.try_key, self.quota_week, comparable(self.quota)


class Judgement(Amount, StoredInFull):
    """A promise held against one week's data."""

    promise: Promise = Promise()
    """The promise, without the definition, which the Try's own row has."""
    outcome: Outcome = "unknown"
    """Whether the week's value lay within the bounds."""
    detail: str = ""
    """Why the value is unknown, or what else a reader should know."""
    digest: str = ""
    """A digest of the files that were read."""

    @property
    def amount(self) -> Amount:
        return Amount(value=self.value, of=self.of)

    @property
    def suggested_grade(self) -> Verdict | None:
        if self.value is None:
            return None
        if self.outcome == "met":
            return "kept"
        return "partly" if self.value else "dropped"

    @property
    def summary(self) -> str:
        promise, expect = self.promise, self.promise.expect
        if promise.quota:
            asked = f"its quota for {promise.quota_week} was {expect.bounds}"
        else:
            asked = f"it expected {expect.bounds}"
        return f"{expect.measure} is {self.amount}, and {asked}"

    def __str__(self) -> str:
        promise = self.promise
        its_try = f"{promise.week} {promise.medium} {quoted(promise.text)}"
        return f"{self.outcome}: {its_try}: {self.summary}"


def judgements_about(judgements: Iterable[Judgement], medium: str, text: str) -> list[Judgement]:
    """Those of the earlier Try that a grade with this text is about."""
    key = medium, comparable(text)
    return [judgement for judgement in judgements if judgement.promise.try_key == key]


class DroppedTry(Model):
    medium: str = ""
    """The medium of the Try."""
    text: str = ""
    """The Try's words."""
