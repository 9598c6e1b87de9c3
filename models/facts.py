"""Everything outside a draft that the validator needs, gathered beforehand."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from .decisions import Decisions
from .policy import Policy, Standard
from .rows import Quota, WeekRow, Weeks
from .week import Week


@dataclass(frozen=True)
class Command:
    name: str
    source: str
    definition: str


@dataclass(frozen=True)
class Doubt:
    """A command source, or a part of one, that could not be read."""

    source: str
    cause: str
    text: str | None  # None: it may define any name

    def covers(self, name: str) -> bool:
        word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        return self.text is None or re.search(word, self.text) is not None


@dataclass(frozen=True)
class Commands:
    defined: dict[str, Command] = field(default_factory=dict[str, Command])
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class TestFiles:
    roots: tuple[str, ...]
    files: frozenset[str]
    folders: frozenset[str]
    refused: dict[str, str]  # path, and why nothing at or below it can be cited
    unreadable: dict[str, str]  # folder, and why it could not be listed


@dataclass(frozen=True)
class Catalog:
    """The mechanisms that exist."""

    tests: TestFiles
    commands: Commands
    quotas: dict[str, list[Quota]]


@dataclass(frozen=True)
class Facts:
    now: datetime
    policy: Policy
    catalog: Catalog
    weeks: Weeks
    decisions: Decisions
    notices: tuple[str, ...]  # ledger lines that were skipped

    def settled_row(self, week: Week | None) -> WeekRow | None:
        """The week's winning row, once its grace has passed and it binds any rewrite."""
        row = self.weeks.winner(week)
        return row if row and self.now >= self.policy.grace_end(row.week) else None

    def standard(self, week: Week | None) -> Standard:
        row = self.settled_row(week)
        return row.standard(self.policy) if row else self.policy.standard
