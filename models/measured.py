"""What the project's data gave for a check, and for the promises of recorded Try items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .base import Model, StoredInFull
from .draft import Kind, Verdict
from .measures import Amount, Expectation, Figure, Measure, span_note, spelt
from .series import Number, RowSample, Series
from .text import comparable, quoted
from .week import Week

Outcome = Literal["met", "missed", "open", "unknown"]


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
    """Whether the week's value lay within the bounds. It is open while that week runs."""
    detail: str = ""
    """Why the value is unknown, or what else a reader should know."""
    digest: str = ""
    """A digest of the files that were read."""

    @property
    def amount(self) -> Amount:
        return Amount(
            value=self.value, of=self.of, data_ends=self.data_ends, data_begins=self.data_begins
        )

    @property
    def is_decided(self) -> bool:
        return self.outcome in ("met", "missed")

    @property
    def suggested_grade(self) -> Verdict | None:
        if not self.is_decided:
            return None
        if self.outcome == "met":
            return "kept"
        return "partly" if self.value else "dropped"

    @property
    def summary(self) -> str:
        promise, expect = self.promise, self.promise.expect
        if self.outcome == "open":
            so_far = "" if self.value is None else " so far"
            asks = f"its quota for {promise.quota_week} is" if promise.quota else "it expects"
            return f"{expect.measure} is {self.amount}{so_far}, and {asks} {expect.bounds}"
        if promise.quota:
            asked = f"its quota for {promise.quota_week} was {expect.bounds}"
        else:
            asked = f"it expected {expect.bounds}"
        return f"{expect.measure} is {self.amount}, and {asked}"

    def __str__(self) -> str:
        promise = self.promise
        its_try = f"{promise.week} {promise.medium} {quoted(promise.text)}"
        return f"{self.outcome}: {its_try}: {self.summary}"


def without_twins(judgements: Iterable[Judgement]) -> list[Judgement]:
    """Leave out an expectation that says no more than its Try's quota on the same measure."""

    def result(judgement: Judgement) -> object:
        promise = judgement.promise
        # While the week runs, other bounds may yet give another outcome.
        asks = promise.expect if judgement.outcome == "open" else promise.expect.measure
        return promise.try_key, asks, judgement.value, judgement.outcome

    judgements = list(judgements)
    of_quotas = {result(judgement) for judgement in judgements if judgement.promise.quota}
    return [one for one in judgements if one.promise.quota or result(one) not in of_quotas]


def judgements_about(judgements: Iterable[Judgement], medium: str, text: str) -> list[Judgement]:
    """The judgements of the earlier Try that a grade with this text is about."""
    key = medium, comparable(text)
    return without_twins(one for one in judgements if one.promise.try_key == key)


class DroppedTry(Model):
    medium: str = ""
    """The medium of the Try."""
    text: str = ""
    """The Try's words."""


# What the project's data gave for its measures, gathered before a check.


@dataclass(frozen=True)
class Definitions:
    """What measures.yaml says."""

    measures: dict[str, Measure] = field(default_factory=dict[str, Measure])
    # Why each of the others cannot be used, and why the file as a whole cannot.
    faults: dict[str, str] = field(default_factory=dict[str, str])
    failure: str = ""

    @property
    def names(self) -> list[str]:
        return [*self.measures, *self.faults]

    def fault_of(self, name: str) -> str:
        return self.faults.get(name) or self.failure


@dataclass(frozen=True)
class Measured:
    definitions: Definitions = Definitions()
    series: dict[Measure, Series] = field(default_factory=dict[Measure, Series])
    asked: frozenset[str] = frozenset()  # the names that the draft cited when this was gathered
    due: Sequence[Promise] = ()  # what earlier Try items promised of this week
    samples: dict[str, RowSample] = field(default_factory=dict[str, RowSample])  # for the app
    week: Week | None = None  # whose draft or row asked for these

    def figure(self, name: str, week: Week) -> Figure | None:
        """None if there is no such measure, or it has not been counted yet."""
        if definition := self.definitions.measures.get(name):
            return self.figure_by(definition, week)
        fault = self.definitions.fault_of(name)
        return Figure(detail=fault) if fault else None

    def figure_by(self, definition: Measure, week: Week) -> Figure | None:
        series = self.series.get(definition)
        return Figure.in_week(series, definition, week) if series else None

    def is_missing(self, name: str) -> bool:
        """Whether the name was looked for and not found. One just typed was not looked for yet."""
        is_defined = name in self.definitions.measures or self.definitions.fault_of(name)
        return name in self.asked and not is_defined


class NamedFigure(NamedTuple):
    name: str
    week: Week
    figure: Figure
    series: Series = Series()
    sample: RowSample | None = None

    @property
    def label(self) -> str:
        return self.figure.definition.label if self.figure.definition else ""

    def __str__(self) -> str:
        remarks = "; ".join(filter(None, (self.label, self.figure.detail)))
        return f"{self.name}: {self.figure}" + (f" ({remarks})" if remarks else "")

    def to_json(self) -> dict[str, object]:
        figure = self.figure
        weeks = [self.week - back for back in reversed(range(len(figure.history)))]
        definition = figure.definition or Measure()
        totals = {str(week): self.series.totals(definition, week) for week in weeks}
        summary: dict[str, object] = {
            "name": self.name,
            "label": self.label,
            "week": str(self.week),
            "value": figure.value,
            "of": figure.of,
            "state": "unknown" if figure.value is None else "measured",
            "detail": figure.detail,
            "dataBegins": figure.data_begins or None,
            "dataEnds": figure.data_ends or None,
            "stock": bool(figure.definition and figure.definition.is_stock),
            "untimed": self.series.untimed,
            "history": [
                {"week": week, "value": total.value, "of": total.of}
                for week, total in totals.items()
            ],
            "files": list(self.series.files),
        }
        if sample := self.sample:
            rows = [dict(zip(sample.columns, row, strict=True)) for row in sample.rows]
            summary |= {"rowCount": sample.total, "rows": rows}
            summary["otherRows"] = {
                "notMatching": sample.not_matching,
                "inOtherWeeks": sample.in_other_weeks,
                "leftOut": sample.left_out,
                "reasons": [{"place": place, "reason": why} for place, why in sample.reasons],
            }
        return summary


QuotaState = Literal["met", "short", "unmeasured", "unknown"]


class QuotaProgress(NamedTuple):
    name: str
    week: str
    medium: str
    target: int | None
    measure: str
    value: Number | None
    state: QuotaState
    detail: str = ""
    data_begins: str = ""  # as a figure's
    data_ends: str = ""
    is_over: bool = False  # whether its week has ended; set only with a value

    @property
    def amount(self) -> str:
        """As in `2/10`."""
        if self.state == "unmeasured":
            return f"{self.target}, not measured"
        value = "?" if self.value is None else spelt(self.value)
        return f"{value}/{self.target}{span_note(self.data_begins, self.data_ends)}"

    def to_json(self) -> dict[str, object]:
        fields = self._asdict()
        del fields["is_over"]
        fields["dataBegins"] = fields.pop("data_begins") or None
        fields["dataEnds"] = fields.pop("data_ends") or None
        return fields
