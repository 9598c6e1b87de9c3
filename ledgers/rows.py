"""What every ledger row has, and the two plainest rows: a quota and a proof."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import Field

from ..models.base import StoredInFull
from ..models.evidence import ProofState
from ..models.json_values import Json, mapping
from ..models.receipts import StoredProof
from ..models.text import comparable
from ..models.week import Week

Via = Literal["tui", "cli", "mcp", "import"]
OPERATOR = "operator"


def row_id(data: Json) -> str:
    """SHA-256 of the row without `id`, as compact UTF-8 JSON with sorted keys."""
    return hashlib.sha256(_canonical(data, "id")).hexdigest()


def signed_part(data: Json) -> bytes:
    """What a row's signature is of: the same JSON, without `signature` either."""
    return _canonical(data, "id", "signature")


def _canonical(data: Json, *left_out: str) -> bytes:
    content = {key: value for key, value in data.items() if key not in left_out}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="surrogatepass")


class Row(StoredInFull):
    """A line of a ledger. The ledger fills these fields in, and a subclass adds its writer's."""

    tag_key: ClassVar[str] = ""  # in a ledger with several types of row, the key that says which
    tag: ClassVar[str] = ""  # its value for this type
    optional_keys: ClassVar[tuple[str, ...]] = ()  # left out of the line while they are empty
    is_operators_only: ClassVar[bool] = False
    is_widening: ClassVar[bool] = False  # from the operator, it may widen what the agent can do

    v: int = 0
    """The format that it was written in."""
    timestamp: Annotated[str, Field(alias="recordedAt")] = ""
    """When it was written, in ISO 8601 with an offset."""
    via: str = ""
    """Through what it was written: tui, cli, mcp or import."""
    by: str = ""
    """Who wrote it, where that matters."""
    parents: list[str] = []
    """The ids of the rows that no other had followed when it was written."""
    enrolment: str = ""
    """The id of the row that enrolled the key that signed this one."""
    signature: str = ""
    """The operator's SSH signature of the row without its id."""
    stored_id: Annotated[str, Field(alias="id")] = ""
    """SHA-256 of the rest of the row."""
    line: Annotated[bytes, Field(exclude=True, repr=False)] = b""
    """The line that it was read from."""

    def content(self) -> Json:
        """The subclass's fields, as they are stored."""
        tag = {self.tag_key: self.tag} if self.tag else {}
        return tag | {
            key: value
            for key, value in self.to_json().items()
            if key not in _COMMON_KEYS and (value or key not in self.optional_keys)
        }

    def upgraded(self) -> Self:
        """A row of an older format as today's. Raises ValueError if it cannot be used at all."""
        return self

    @property
    def data(self) -> Json:
        """The row exactly as it is stored."""
        return mapping(json.loads(self.line)) if self.line else {}

    @cached_property
    def id(self) -> str:
        """A row from before there were ids is known by the one that it would have had."""
        return self.stored_id or row_id(self.data)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def is_operators(self) -> bool:
        return self.is_operators_only or self.by == OPERATOR

    @property
    def needs_signature(self) -> bool:
        return self.is_widening and self.is_operators

    @property
    def recorded_at(self) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.timestamp)
        except ValueError:
            return None
        return moment if moment.tzinfo else None

    @property
    def seconds(self) -> float:
        """When it was recorded, for sorting. A row with no time comes first."""
        moment = self.recorded_at
        return moment.timestamp() if moment else 0

    @property
    def when(self) -> str:
        moment = self.recorded_at
        return f"{moment:%a %Y-%m-%d %H:%M}" if moment else "an unknown time"

    def earlier_ids(self) -> list[str]:
        """The ids of the rows that this one names, and that must therefore exist."""
        return self.parents


_COMMON_KEYS = {field.alias for field in Row.model_fields.values()}


class SupersedingRow(Row):
    supersedes: list[str] = []
    """The ids of the rows that it takes the place of."""

    def earlier_ids(self) -> list[str]:
        return self.parents + self.supersedes


RowT = TypeVar("RowT", bound=Row)
SupersedingRowT = TypeVar("SupersedingRowT", bound=SupersedingRow)


def in_order(rows: Iterable[SupersedingRowT]) -> list[SupersedingRowT]:
    """Put each row after those that it supersedes, since a merge reorders lines."""
    waiting: dict[str, SupersedingRowT] = {}
    for row in rows:
        waiting.pop(row.id, None)  # a merge can repeat a row
        waiting[row.id] = row
    ordered: list[SupersedingRowT] = []
    while waiting:
        free = (row for row in waiting.values() if waiting.keys().isdisjoint(row.supersedes))
        first = next(free, None) or next(iter(waiting.values()))
        ordered.append(waiting.pop(first.id))
    return ordered


def ids_of(*rows: Row | None) -> list[str]:
    return [row.id for row in rows if row]


def week_named(name: str) -> Week:
    if not name:
        raise ValueError("the row names no week")
    return Week.parse(name)


class QuotaRow(Row):
    optional_keys = ("medium", "measure")

    week_name: Annotated[str, Field(alias="week")] = ""
    """The ISO week for which it is declared."""
    name: str = ""
    """What is counted."""
    target: int | None = None
    """How many are due."""
    medium: str = ""
    """The medium that it is for, if only one."""
    measure: str = ""
    """The measure that counts it, if one does."""

    def upgraded(self) -> Self:
        week_named(self.week_name)
        return self

    @property
    def week(self) -> Week:
        return week_named(self.week_name)

    @property
    def key(self) -> tuple[Week, str, str]:
        """What a quota is known by. A later row with the same key takes this one's place."""
        return self.week, comparable(self.name), self.medium

    @property
    def summary(self) -> str:
        target = "?" if self.target is None else self.target
        medium = f" ({self.medium})" if self.medium else ""
        return f"{self.name}: {target}{medium}"

    @property
    def title(self) -> str:
        """The name of the piece of work that declaring it is."""
        return f"quota {self.week} {self.summary}"

    @property
    def terms(self) -> str:
        return f"{self.summary}, measured by {self.measure}" if self.measure else self.summary


def quotas_in_force(rows: Iterable[QuotaRow]) -> dict[str, list[QuotaRow]]:
    """Each week's quotas. Declaring a name again for the same medium replaces its target."""
    latest = {row.key: row for row in rows}
    by_week: dict[str, list[QuotaRow]] = {}
    for row in sorted(latest.values(), key=lambda row: row.week):
        by_week.setdefault(str(row.week), []).append(row)
    return by_week


class ProofRow(Row):
    optional_keys = ("sandbox", "onProse")

    week: str = ""
    """The week whose work was taken away and put back."""
    work: str = ""
    """A digest of the week's work, and of the test command."""
    hash: str = ""
    """A digest of the test case."""
    reference: str = ""
    """The test case."""
    state: ProofState = "unknown"
    """`bites` if it passed with the week's work and failed without."""
    detail: str = ""
    """What happened, in words."""
    passed: bool = False
    """Whether it passed with the week's work, whatever it did without."""
    exit_code: int | None = None
    """The runner's exit status."""
    sandbox: str = ""
    """What sealed it: overlay, landlock or seatbelt. With no sandbox, `unsealed` or `not-run`."""
    on_prose: bool = False
    """Whether it needs the week's prose, though it passes without the week's code."""

    def upgraded(self) -> Self:
        """Format 1 judged a whole file by its exit status. That proves no single case."""
        return self if self.v >= 2 else self.with_changes(hash="", passed=self.exit_code == 0)

    def stored(self, is_later: bool = False, is_edited: bool = False) -> StoredProof:
        found = self.state, self.detail, self.passed, self.sandbox
        return StoredProof(*found, self.when, self.seconds, is_later, is_edited, self.on_prose)
