"""Whether each `new` claim is borne out, and which change carries it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ...models.code import Code
from ...models.draft import Try
from ...models.evidence import Built, Evidence, Novelty
from ...models.facts import Facts
from ...models.findings import Location
from ...models.policy import StretchName
from ...models.receipts import Change, Look, Receipts, Stretch, subjects_of
from ...models.rows import Quota
from ...models.text import comparable, counted, one_line
from ...models.week import Week


@dataclass(frozen=True)
class Claim:
    state: Literal["new", "unchanged", "reused", "unknown", "checking"]
    message: str = ""
    changes: tuple[Change, ...] = ()
    stretch: Stretch | None = None
    carried_by: Change | None = None

    def stored(self, start: str | None) -> Novelty:
        if self.stretch is None:
            return Novelty(verdict="unknown", detail=self.message)
        changes = [
            Built(
                name=one.name,
                before=one.before,
                after=one.after,
                gained=one.gained,
                counted=one is self.carried_by,
            )
            for one in self.changes
        ]
        return Novelty.model_validate(
            {
                "verdict": "new",
                "window": self.stretch.name,
                "startCommit": start,
                "endCommit": self.stretch.commit,
                "uncommitted": any(change.is_uncommitted for change in self.changes),
                "changes": changes,
            }
        )


def judge_claims(
    tries: dict[Location, Try], kept: dict[Location, Evidence], week: Week, facts: Facts
) -> dict[Location, Claim]:
    """Judge the `new` Try items, but for those in `kept`, whose recorded evidence stands."""
    receipts = facts.receipts
    fresh = {path: item for path, item in tries.items() if path not in kept}
    if receipts is None or receipts.week != week:
        return dict.fromkeys(fresh, Claim("checking"))
    if receipts.declined:
        return dict.fromkeys(fresh, Claim("unknown", receipts.declined))
    ledger = _Capacity(facts, week, kept)
    claims: dict[Location, Claim] = {}
    said: dict[tuple[object, str], Location] = {}
    for path, item in sorted(tries.items(), key=lambda entry: entry[0] not in kept):
        first = said.setdefault((item.mechanism, comparable(item.mechanized.what)), path)
        if path in kept:
            continue
        claim = _what_changed(item, week, facts, receipts)
        if claim.state == "new" and first != path:
            claim = Claim(
                "reused", f"it has the same reference and `what` as {_name(first, facts, week)}"
            )
        claims[path] = ledger.admit(path, claim) if claim.state == "new" else claim
    for path, change in ledger.carried.items():
        claim = claims[path]
        claims[path] = Claim("new", "", claim.changes, claim.stretch, change)
    return claims


def _name(path: Location, facts: Facts, week: Week) -> str:
    return f"{one_line(facts.standard(week).label(path[1]))}'s Try {int(path[3]) + 1}"


def _what_changed(item: Try, week: Week, facts: Facts, receipts: Receipts) -> Claim:
    subjects = subjects_of(item)
    if any(subject not in receipts.present for subject in subjects):
        return Claim("checking")
    looks: list[Look] = []
    for stretch in receipts.stretches:
        looks = [stretch.looks[subject] for subject in subjects]
        if item.mechanization.kind == "quota":
            looks.insert(0, quota_look(item.mechanization.reference, week, stretch.name, facts))
        if changes := tuple(dict.fromkeys(change for look in looks for change in look.changes)):
            return Claim("new", "", changes, stretch)
    if unknown := next((look for look in looks if look.is_unknown), None):
        return Claim("unknown", unknown.why_not)
    why_not = "; ".join(look.why_not for look in looks[:3])
    return Claim(
        "unchanged", why_not or f"{item.mechanization.kind} names no file in mechanized.paths"
    )


def quota_look(reference: str, week: Week, stretch: StretchName, facts: Facts) -> Look:
    start, end = week.start(facts.policy.zone), facts.policy.end_of(stretch, week)
    first: dict[str, Quota] = {}
    for quota in facts.quota_rows:
        if str(quota.week) == reference:  # declaring the same terms again is no new declaration
            first.setdefault(Code.of_lines([[reference, comparable(quota.summary)]]).digest, quota)
    changes = tuple(
        Change(f"quota {reference} {quota.summary}", "", digest, 1, texts=("", quota.summary))
        for digest, quota in first.items()
        if quota.recorded_at and start <= quota.recorded_at < end
    )
    return Look(changes, f"no quota for {reference} was declared in the week or its grace")


@dataclass
class _Capacity:
    """Shares each change out among the claims that cite it, one to each line that it gained."""

    facts: Facts
    week: Week
    kept: dict[Location, Evidence]
    carried: dict[Location, Change] = field(default_factory=dict[Location, Change])

    def __post_init__(self) -> None:
        self._options: dict[Location, list[Change]] = {}
        self._names: dict[str, str] = {}
        self._elsewhere = self.facts.weeks.counted_states
        # A neighbouring week's grace overlaps this week, so it may have spent some of the lines.
        neighbours = filter(None, map(self.facts.weeks.winner, (self.week - 1, self.week + 1)))
        evidence = [
            *self.kept.values(),
            *(one for row in neighbours for one in row.evidence.values()),
        ]
        built = (change for one in evidence if one.novelty for change in one.novelty.changes)
        self._spent = Counter((one.name, one.before) for one in built if one.counted)

    def admit(self, path: Location, claim: Claim) -> Claim:
        refusals = {change: next(self._refusals(change), None) for change in claim.changes}
        options = self._options[path] = [change for change in claim.changes if not refusals[change]]
        if not options:
            return next(filter(None, refusals.values()))
        if self._place(path, set()):
            for change in options:
                self._names.setdefault(change.after, change.name)
            return Claim("new", "", tuple(options), claim.stretch)
        name, gained = options[0].name, options[0].gained
        if name.startswith("quota "):
            return Claim("reused", f"{name} is one declaration, and another Try already counts it")
        return Claim(
            "reused",
            f"{name} gained {counted(gained, 'line')} of code, and other Try items use that up",
        )

    def _refusals(self, change: Change) -> Iterator[Claim]:
        for other in sorted(self._elsewhere.get(change.after, set()) - {self.week}):
            yield Claim("reused", f"{change.name} was counted in this very state in {other}")
        if (twin := self._names.get(change.after, change.name)) != change.name:
            yield Claim("unchanged", f"{change.name} is a copy of {twin}")

    def _place(self, path: Location, tried: set[str]) -> bool:
        """Find a change with room, moving earlier claims to their other changes if need be."""
        options = [change for change in self._options[path] if change.after not in tried]
        tried.update(change.after for change in options)
        for may_move in (False, True):
            for change in options:
                holders = [
                    other for other, held in self.carried.items() if held.after == change.after
                ]
                has_room = len(holders) + self._spent[change.name, change.before] < change.gained
                if has_room or (may_move and any(self._place(other, tried) for other in holders)):
                    self.carried[path] = change
                    return True
        return False
