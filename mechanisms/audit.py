"""The audit: for each recorded Try, whether its mechanism is still there."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.draft import Try
from ..models.json_values import Json
from ..models.paths import ItemPath
from ..models.text import comparable
from ..models.week import Week
from .survival import SurvivalCheck, SurvivalState


class AuditEntry(Struct, frozen=True):
    week: Week
    path: ItemPath
    item: Try
    state: SurvivalState
    detail: str
    is_dropped: bool  # a later week graded the Try so

    @property
    def is_lost(self) -> bool:
        return self.state == "gone" and not self.is_dropped

    @property
    def reference(self) -> str:
        """The case that the Try was given, or else what it cites."""
        item = self.item
        given = item.evidence.mechanism if item.evidence else ""
        return given or item.mechanization.reference or ", ".join(item.mechanized.paths)

    def to_json(self) -> Json:
        return {
            "week": str(self.week),
            "medium": self.path.medium,
            "text": self.item.text,
            "kind": self.item.mechanization.kind,
            "reference": self.item.mechanization.reference or self.reference or None,
            "mechanism": self.reference or None,
            "state": self.state,
            "detail": self.detail,
            "dropped": self.is_dropped,
        }


class Audit:
    def __init__(self, root: Path, facts: Facts) -> None:
        self._facts, self._survival = facts, SurvivalCheck(root, facts)

    def of_all(self) -> Iterator[AuditEntry]:
        for row in self._facts.weeks.winners():
            yield from self.of(row)

    def of(self, row: WeekRow) -> list[AuditEntry]:
        entries: list[AuditEntry] = []
        week = row.week
        for path, item in row.draft.tries():
            state, detail = self._survival.fate_of(item, week)
            if state == "gone" and row.is_imported:
                state, detail = "unknown", "it was imported, and never seen to exist"
            is_dropped = state == "gone" and self._dropped.get(item.mechanism_key, week) > week
            entries.append(AuditEntry(week, path, item, state, detail, is_dropped))
        return entries

    @cached_property
    def _dropped(self) -> dict[object, Week]:
        """For each mechanism, the latest week that graded a Try citing it as dropped."""
        cited: dict[str, set[object]] = {}
        dropped: dict[object, Week] = {}
        for row in self._facts.weeks.winners():
            media = row.body.media.values()
            for grade in (grade for medium in media for grade in medium.prior_try_review):
                if grade.verdict == "dropped":
                    dropped |= dict.fromkeys(cited.get(comparable(grade.text), ()), row.week)
            for item in (item for medium in media for item in medium.try_next):
                cited.setdefault(comparable(item.text), set()).add(item.mechanism_key)
        return dropped
