"""The audit: for each recorded Try, whether its mechanism is still there."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.draft import Try
from ..models.json_values import Json
from ..models.paths import ItemPath
from ..models.week import Week
from .survival import Fate, RecordedClaim, SurvivalCheck, SurvivalState


class AuditEntry(NamedTuple):
    """A recorded Try, and what has become of its mechanism."""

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
        return RecordedClaim.of(self.item).name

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
        return [self._entry(row, path, item) for path, item in row.draft.tries()]

    def lost_before(self, week: Week) -> list[AuditEntry]:
        """For each mechanism that earlier weeks cite and that is lost, the latest Try on it."""
        latest: dict[str, tuple[WeekRow, int]] = {}
        for summary in self._survival.summaries:
            row, recorded_in = summary.row, summary.row.week
            if recorded_in >= week or row.is_imported:
                continue
            for position, claim in enumerate(summary.claims):
                is_gone = self._survival.fate_of(claim, recorded_in).state == "gone"
                if is_gone and not self._is_dropped(claim, recorded_in):
                    latest[claim.name] = row, position
        return [
            self._entry(row, *list(row.draft.tries())[position])
            for row, position in latest.values()
        ]

    def _entry(self, row: WeekRow, path: ItemPath, item: Try) -> AuditEntry:
        claim, week = RecordedClaim.of(item), row.week
        fate = self._survival.fate_of(claim, week)
        if fate.state == "gone" and row.is_imported:
            fate = Fate("unknown", "it was imported, and never seen to exist")
        is_dropped = fate.state == "gone" and self._is_dropped(claim, week)
        return AuditEntry(week, path, item, fate.state, fate.detail, is_dropped)

    def _is_dropped(self, claim: RecordedClaim, recorded_in: Week) -> bool:
        return self._dropped_in.get(claim.mechanism_key, recorded_in) > recorded_in

    @cached_property
    def _dropped_in(self) -> dict[object, Week]:
        """For each mechanism, the latest week that graded a Try citing it as dropped."""
        weeks = self._survival.summaries
        cited: dict[str, set[object]] = {
            text: set() for week in weeks for text in week.dropped_texts
        }
        dropped_in: dict[object, Week] = {}
        for week in weeks:
            for text in week.dropped_texts:
                dropped_in |= dict.fromkeys(cited[text], week.row.week)
            for text, claim in zip(week.try_texts, week.claims, strict=True):
                if text in cited:
                    cited[text].add(claim.mechanism_key)
        return dropped_in
