"""A draft beside everything that it is judged by."""

from dataclasses import dataclass
from functools import cached_property

from ...models.counters import Counter, count_medium
from ...models.draft import Draft, Medium, Try
from ...models.evidence import Evidence
from ...models.facts import Facts
from ...models.findings import Location
from ...models.policy import Standard
from ...models.receipts import Presence, cited_subject, subjects_of
from ...models.rows import Row, WeekRow
from ...models.text import quoted, says_something
from ...models.week import Week
from .lookup import Lookup, look_up
from .novelty import Claim, judge_claims


@dataclass(frozen=True)
class Case:
    draft: Draft
    week: Week | None
    standard: Standard
    facts: Facts

    @cached_property
    def is_imported(self) -> bool:
        """Whether this rewrites an imported week, of which only the shape is checked."""
        row = self.facts.weeks.winner(self.week)
        return row is not None and row.is_imported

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
        for path, item in () if self.is_imported else self.draft.tries():
            cited = item.mechanization
            if kept := self.kept_evidence.get(path):
                found[path] = _as_recorded(kept)
            elif cited.kind:
                found[path] = look_up(self.facts.catalog, cited.kind, cited.reference)
                if found[path].state == "found" and self._presence(item).is_stub:
                    found[path] = _as_stub(item)
        return found

    @cached_property
    def claims(self) -> dict[Location, Claim]:
        """The verdict on each `new` whose reference stands. Any other already has its finding."""
        stands = {path for path, one in self.lookups.items() if one.state in ("found", "none")}
        tries = {path: item for path, item in self.draft.tries() if item.is_new and path in stands}
        return judge_claims(tries, self.kept_evidence, self.week, self.facts) if self.week else {}

    @cached_property
    def proofs(self) -> dict[Location, Row]:
        """For each cited test, the latest run this week that judged it as it is now."""
        runs = sorted(
            (row for row in self.facts.proofs if row.text("week") == str(self.week)),
            key=_decisiveness,
        )
        latest = {(row.text("reference"), row.text("hash")): row for row in runs}
        tests = (
            (path, item) for path, item in self.draft.tries() if path not in self.kept_evidence
        )
        return {
            path: latest[state]
            for path, item in (tests if latest else ())
            for state in self._presence(item).hashes.items()
            if state in latest and item.mechanization.kind == "commit-gate"
        }

    @cached_property
    def mechanisms(self) -> dict[str, int]:
        """How many distinct mechanisms stand behind each medium's count of new Try items."""
        refused = {
            path for path, one in self.claims.items() if one.state in ("unchanged", "reused")
        }
        behind: dict[str | int, set[object]] = {}
        for path, item in self.draft.tries():
            stands = path in self.lookups and self.lookups[path].evidence and path not in refused
            if stands and item.is_new and item.mechanism and says_something(item.text):
                behind.setdefault(path[1], set()).add(item.mechanism)
        return {name: len(behind.get(name, ())) for name in self.standard.labels}

    def evidence(self, path: Location, item: Try) -> Evidence | None:
        """What a row stores for this Try; nothing, if its reference is refused."""
        receipts, claim, lookup = self.facts.receipts, self.claims.get(path), self.lookups.get(path)
        verified = [] if receipts is None or receipts.declined else item.mechanized.replaces
        if kept := self.kept_evidence.get(path):
            replaced = [
                name for name in item.mechanized.replaces if name in (*kept.replaced, *verified)
            ]
            return kept.model_copy(update={"replaced": replaced})
        if not (lookup and lookup.evidence):
            return None
        present = (receipts.present.get(one) for one in subjects_of(item)) if receipts else ()
        return lookup.evidence.model_copy(
            update={
                "hashes": {
                    name: digest for one in present if one for name, digest in one.hashes.items()
                },
                "novelty": claim.stored(receipts.start) if claim and receipts else None,
                "replaced": verified,
                "proof": self.proofs[path].text("state") if path in self.proofs else None,
            }
        )

    def _presence(self, item: Try) -> Presence:
        subject = cited_subject(item.mechanization.kind, item.mechanization.reference)
        present = self.facts.receipts.present if self.facts.receipts else {}
        return (subject and present.get(subject)) or Presence({})


def _decisiveness(run: Row) -> tuple[bool, float]:
    """A run that timed out or never started must not wipe out an earlier failure."""
    is_decisive = run.data.get("exitCode") is not None
    return is_decisive, run.recorded_at.timestamp() if run.recorded_at else 0


def _as_stub(item: Try) -> Lookup:
    shown = quoted(item.mechanization.reference, 120)
    if item.mechanization.kind == "cli":
        return Lookup(
            "stub", f"{shown} only echoes or exits", "Make it do the work before citing it."
        )
    return Lookup(
        "stub", f"{shown} is empty or holds only comments", "Write the test before citing it."
    )


def _as_recorded(evidence: Evidence) -> Lookup:
    if evidence.state == "unknown":
        message = "the reference was not verified when this week was recorded"
        return Lookup("unknown", message, "Nothing to do: the recorded evidence stands.")
    return Lookup(evidence.state or "none", "the recorded evidence stands", source=evidence.source)
