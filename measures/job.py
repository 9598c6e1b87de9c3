"""What is sent to the process that runs DuckDB, and what comes back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..models.measures import Measure, RowSample, Series

OUT_OF_TIME, OUT_OF_MEMORY = 3, 4  # its exit statuses


class DataQuestion(NamedTuple):
    """A measure's series or, given a week, the rows behind that week's figure."""

    measure: Measure
    week: str = ""
    most_rows: int = 0


class Job(NamedTuple):
    questions: list[DataQuestion]
    timezone: str
    scratch: str
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Answer:
    question: DataQuestion
    series: Series = field(default_factory=Series)
    sample: RowSample = field(default_factory=RowSample)
    states: dict[str, str] = field(
        default_factory=dict[str, str]
    )  # of each file or glob, before it was read
    is_fleeting: bool = False  # it may change though no file does

    @classmethod
    def failed(cls, question: DataQuestion, cause: str, states: dict[str, str]) -> "Answer":
        return cls(question, Series(failure=cause), RowSample(failure=cause), states)
