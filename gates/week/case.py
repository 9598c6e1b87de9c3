"""A draft beside everything that it is judged by."""

from dataclasses import dataclass
from functools import cached_property

from ...models.counters import Counter, count_medium
from ...models.draft import Draft, Medium
from ...models.facts import Facts
from ...models.findings import Location
from ...models.policy import Standard
from ...models.rows import Evidence, WeekRow
from ...models.week import Week
from .lookup import Lookup, look_up


@dataclass(frozen=True)
class Case:
    draft: Draft
    week: Week | None
    standard: Standard
    facts: Facts

    @cached_property
    def previous(self) -> WeekRow | None:
        return self.facts.weeks.before(self.week) if self.week else None

    @cached_property
    def counters(self) -> dict[str, dict[str, Counter]]:
        return {
            name: count_medium(self.draft.media.get(name) or Medium(), name, self.standard)
            for name in self.standard.labels
        }

    @cached_property
    def kept_evidence(self) -> dict[Location, Evidence]:
        """After the grace, each recorded Try lends its evidence to one Try with the same claim."""
        row = self.facts.settled_row(self.week)
        if row is None:
            return {}
        recorded: dict[object, list[Evidence]] = {}
        for path, item in row.draft.tries():
            if path in row.evidence and row.evidence[path].state:
                recorded.setdefault(item.claim, []).append(row.evidence[path])
        tries = self.draft.tries()
        return {
            path: recorded[item.claim].pop(0) for path, item in tries if recorded.get(item.claim)
        }

    @cached_property
    def lookups(self) -> dict[Location, Lookup]:
        found: dict[Location, Lookup] = {}
        for path, item in self.draft.tries():
            cited = item.mechanization
            if kept := self.kept_evidence.get(path):
                found[path] = _as_recorded(kept)
            elif cited.kind:
                found[path] = look_up(self.facts.catalog, cited.kind, cited.reference)
        return found

    @cached_property
    def evidence(self) -> dict[Location, Evidence]:
        fresh = {path: one.evidence for path, one in self.lookups.items() if one.evidence}
        return fresh | self.kept_evidence


def _as_recorded(evidence: Evidence) -> Lookup:
    if evidence.state == "unknown":
        message = "the reference was not verified when this week was recorded"
        return Lookup("unknown", message, "Nothing to do: the recorded evidence stands.")
    return Lookup(evidence.state or "none", "the recorded evidence stands", source=evidence.source)
