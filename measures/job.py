"""What is sent to the process that runs DuckDB, and what comes back."""

from msgspec import Struct

from ..models.measures import Measure
from ..models.series import RowSample, Series

OUT_OF_TIME, OUT_OF_MEMORY = 3, 4  # its exit statuses


class DataQuestion(Struct, frozen=True):
    """A measure's series or, given a week, the rows behind that week's figure."""

    measure: Measure
    week: str = ""
    most_rows: int = 0


class Job(Struct, frozen=True):
    questions: list[DataQuestion]
    timezone: str
    scratch: str
    seconds: float
    megabytes: int


class Answer(Struct, frozen=True):
    question: DataQuestion
    series: Series = Series()
    sample: RowSample = RowSample()
    states: dict[str, str] = {}  # of each file or glob, before it was read
    is_fleeting: bool = False  # it may change though no file does

    @classmethod
    def failed(cls, question: DataQuestion, cause: str, states: dict[str, str]) -> "Answer":
        return cls(question, Series(failure=cause), RowSample(failure=cause), states)
