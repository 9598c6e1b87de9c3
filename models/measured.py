"""What the project's data gave for its measures, gathered before a check."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .measures import Figure, Measure, Number
from .promises import Promise
from .series import RowSample, Series
from .week import Week


@dataclass(frozen=True)
class Definitions:
    """What measures.yaml says."""

    measures: dict[str, Measure] = field(default_factory=dict[str, Measure])
    faults: dict[str, str] = field(
        default_factory=dict[str, str]
    )  # why each of the others cannot be used
    failure: str = ""  # why the file as a whole cannot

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
    samples: dict[str, RowSample] = field(
        default_factory=dict[str, RowSample]
    )  # by name; only for the app

    def figure(self, name: str, week: Week) -> Figure | None:
        """None if there is no such measure, or it has not been counted yet."""
        if definition := self.definitions.measures.get(name):
            return self.figure_by(definition, week)
        fault = self.definitions.fault_of(name)
        return Figure(detail=fault) if fault else None

    def figure_by(self, definition: Measure, week: Week) -> Figure | None:
        series = self.series.get(definition)
        return series.figure(definition, week) if series else None

    def is_missing(self, name: str) -> bool:
        """A name that was only just typed is not missing until the file has been read again."""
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
        totals = {str(week): self.series.totals(week) for week in weeks}
        summary: dict[str, object] = {
            "name": self.name,
            "label": self.label,
            "week": str(self.week),
            "value": figure.value,
            "of": figure.of,
            "state": "unknown" if figure.value is None else "measured",
            "detail": figure.detail,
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
