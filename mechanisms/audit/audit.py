"""The audit: for each recorded Try, whether its mechanism is still there."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ...host.git import GitError
from ...host.project_history import renames
from ...ledgers.facts import Facts
from ...ledgers.weeks import WeekRow
from ...models.draft import Citation, Kind, Try, mechanism_key_of
from ...models.evidence import Evidence
from ...models.json_values import Json
from ...models.paths import ItemPath, canonical_path, leaves_project
from ...models.receipts import Mechanism
from ...models.text import comparable, one_line
from ...models.week import Week
from ..consolidation import readings_of
from ..kinds import KINDS_WITH_REFERENCE, canonical_reference, split_reference
from ..novelty.counted_work import COMMAND, line_hash
from ..receipts import resolve, work_tree
from ..sorts import FILES, SORTS
from ..sorts.sort import Resolved

SurvivalState = Literal["alive", "changed", "moved", "merged", "gone", "unknown", "prose"]
_WORST_FIRST: tuple[SurvivalState, ...] = ("gone", "unknown", "merged", "moved", "changed", "alive")


# What has become of the mechanism that a recorded Try rests on.


class RecordedClaim(NamedTuple):
    """What a recorded Try cites, with the digests that its row stored. Many Try items share one."""

    kind: Kind | None
    reference: str  # as the writer gave it
    paths: tuple[str, ...]
    mechanism: str  # the case or job that the Try was given
    hashes: tuple[tuple[str, str], ...]  # names and digests, here and below
    line_hashes: tuple[tuple[str, str], ...]
    marks: tuple[str, ...]

    @classmethod
    def of(cls, item: Try) -> "RecordedClaim":
        cited, evidence = item.mechanization, item.evidence or Evidence()
        return cls(
            cited.kind,
            cited.reference,
            tuple(item.mechanized.paths),
            evidence.mechanism,
            tuple(evidence.hashes.items()),
            tuple(evidence.line_hashes.items()),
            tuple(evidence.marks),
        )

    @property
    def name(self) -> str:
        """The case that the Try was given, or else what it cites."""
        return self.mechanism or self.reference or ", ".join(self.paths)

    @property
    def mechanism_key(self) -> tuple[object, ...]:
        return mechanism_key_of(self.kind, self.reference, self.paths)


class WeekSummary(NamedTuple):
    """What the audit needs of a recorded week. Texts are in their `comparable` form."""

    row: WeekRow
    try_texts: list[str]
    claims: list[RecordedClaim]  # one for each Try
    dropped_texts: list[str]  # of earlier Try items that the week graded as dropped
    replacements: list[tuple[str, str]]  # each entry of `replaces`, and what replaced it

    @classmethod
    def of(cls, row: WeekRow) -> "WeekSummary":
        media = row.body.media.values()
        tries = [item for medium in media for item in medium.try_next]
        grades = [grade for medium in media for grade in medium.prior_try_review]
        return cls(
            row,
            [comparable(item.text) for item in tries],
            [RecordedClaim.of(item) for item in tries],
            [comparable(grade.text) for grade in grades if grade.verdict == "dropped"],
            [
                (name, item.mechanization.reference or one_line(item.text))
                for item in tries
                for name in item.mechanized.replaces
            ],
        )


class Fate(NamedTuple):
    state: SurvivalState
    detail: str = ""


class SurvivalCheck:
    """Looks for recorded mechanisms in the work tree. Each is looked for once."""

    def __init__(self, root: Path, facts: Facts) -> None:
        self._facts, self._tree = facts, work_tree(root, facts)
        self._in_place: dict[RecordedClaim, Fate] = {}
        self._elsewhere: dict[tuple[RecordedClaim, int], Fate] = {}

    @cached_property
    def summaries(self) -> list[WeekSummary]:
        return [WeekSummary.of(row) for row in self._facts.weeks.winners()]

    def fate_of(self, claim: RecordedClaim, week: Week) -> Fate:
        """`week` recorded the claim. It matters only to whether a later week replaced it."""
        if fate := self._in_place.get(claim):
            return fate
        if self._elsewhere and (fate := self._elsewhere.get((claim, self._merges_before(week)))):
            return fate
        fate = self._look_for(claim, week)
        if fate.state in ("alive", "changed", "prose"):
            self._in_place[claim] = fate
        else:
            self._elsewhere[claim, self._merges_before(week)] = fate
        return fate

    def _look_for(self, claim: RecordedClaim, week: Week) -> Fate:
        """The reference is the mechanism. Without one, the files that carried the Try are."""
        reference = claim.mechanism or canonical_reference(claim.kind, claim.reference)
        if claim.kind in KINDS_WITH_REFERENCE and reference:
            return self._follow(Citation(claim.kind, reference, claim.paths), claim, week)
        paths = [path for path in claim.paths if path and not leaves_project(path)]
        if not (claim.kind and paths):
            return Fate("prose")
        hashed = dict(claim.hashes + claim.line_hashes)
        carriers = [path for path in paths if path in hashed] or paths
        fates = (self._follow(Citation(None, path), claim, week) for path in carriers)
        return min(fates, key=lambda fate: _WORST_FIRST.index(fate.state))

    def _follow(self, cited: Citation, claim: RecordedClaim, week: Week) -> Fate:
        """A citation with no kind is of a plain file."""
        reference, line_hashes = cited.reference, _hashes_about(cited, claim.line_hashes)
        # Format 1 took any file for a test, and its digests say whether it is as it was.
        today = self._resolve(cited._replace(kind=None) if reference in line_hashes else cited)
        if today.lookup.state == "unknown":
            return Fate("unknown", today.lookup.message)
        if line_hashes:
            changed = [
                name for name, old in line_hashes.items() if line_hash(name, self._tree) != old
            ]
        else:
            changed = _changed_names(_hashes_about(cited, claim.hashes), today)
        if not changed and (line_hashes or today.parts):
            return Fate("alive")
        if not today.parts:
            return self._search(cited, claim, week, today)
        others = (name for name in changed if name.removeprefix(COMMAND) != reference)
        return Fate("changed", ", ".join(others))

    def _search(self, cited: Citation, claim: RecordedClaim, week: Week, today: Resolved) -> Fate:
        """The fate of a mechanism that is not where it was, or is there only as a stub."""
        file, part = split_reference(cited.reference)
        new_file = self._latest_names.get(file)
        for name in filter(None, (cited.reference, file, new_file)):
            if name in self._replaced:
                replaced_in, successor = self._replaced[name]
                if replaced_in >= week:
                    return Fate("merged", f"into {successor} in {replaced_in}")
        if new_file:
            new_reference = f"{new_file}::{part}" if part else new_file
            if self._resolve(cited._replace(reference=new_reference)).parts:
                return Fate("moved", f"to {new_reference}")
        if twin := self._twin(cited, claim, new_file or file):
            return Fate("moved", f"to {twin}")
        return Fate("gone", today.lookup.message if today.lookup.state == "stub" else "")

    def _resolve(self, cited: Citation) -> Resolved:
        if cited.kind:
            return resolve(cited._replace(paths=()), self._tree)
        return self._tree.once(
            ("file", cited.reference), lambda: FILES.resolve(cited.reference, self._tree)
        )

    def _twin(self, cited: Citation, claim: RecordedClaim, file: str) -> str | None:
        """The same code under another name, or some of its assertions in its file or title."""
        reference, line_hashes = cited.reference, dict(claim.line_hashes)
        if old := line_hashes.get(reference) or line_hashes.get(COMMAND + reference):
            return self._by_line_hash.get(old)
        own_hash = dict(claim.hashes).get(reference)
        title = reference.rpartition("::")[2]
        marks = claim.marks if cited.kind else filter(None, [own_hash])
        for position, mark in enumerate(marks):
            for mechanism in self._by_mark.get(mark, ()):
                is_near = mechanism.source == file or mechanism.reference.endswith(f"::{title}")
                if position == 0 or mark == own_hash or is_near:
                    return mechanism.reference
        return None

    def _all_mechanisms(self) -> Iterator[Mechanism]:
        for sort in SORTS:
            for reference in sort.references(self._tree):
                yield from sort.resolve(reference, self._tree).parts

    @cached_property
    def _by_mark(self) -> dict[str, list[Mechanism]]:
        holders: dict[str, list[Mechanism]] = {}
        for mechanism in self._all_mechanisms():
            for mark in mechanism.marks:
                holders.setdefault(mark, []).append(mechanism)
        return holders

    @cached_property
    def _by_line_hash(self) -> dict[str | None, str]:
        tree = self._tree
        names = tree.test_roots.among(tree.files.paths)
        names += (COMMAND + name for name in tree.commands.defined)
        return {line_hash(name, tree): name.removeprefix(COMMAND) for name in names}

    @cached_property
    def _latest_names(self) -> dict[str, str]:
        """Each renamed file's latest name, as git follows it."""
        folders = set(self._facts.policy.test_roots)
        for claim in set[RecordedClaim]().union(*(week.claims for week in self.summaries)):
            for name in (claim.reference, *claim.paths):
                if "/" in name and not leaves_project(name):
                    folders.add(name.partition("/")[0])
        try:
            moves = renames(self._tree.root, folders)
        except GitError:
            return {}
        latest: dict[str, str] = {}
        for old, new in reversed(moves):
            latest.setdefault(old, latest.get(new, new))
        return latest

    @cached_property
    def _replaced(self) -> dict[str, tuple[Week, str]]:
        """For each reference that a Try replaced: the latest week that did so, and with what."""
        replaced: dict[str, tuple[Week, str]] = {}
        for week in self.summaries:
            for name, successor in week.replacements:
                spellings = [reading.reference for reading in readings_of(name)]
                for reference in (canonical_path(name), *spellings):
                    replaced[reference] = week.row.week, successor
        return replaced

    @cached_property
    def _merge_weeks(self) -> list[Week]:
        return sorted({week for week, _ in self._replaced.values()})

    def _merges_before(self, week: Week) -> int:
        """A claim has one fate in all weeks for which this number is the same."""
        return bisect_left(self._merge_weeks, week)


def _hashes_about(cited: Citation, hashes: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """The stored digests that are about this mechanism, and not about the Try's other files."""
    return {
        name: stored
        for name, stored in hashes
        if name == cited.reference or (cited.kind and name not in cited.paths)
    }


def _changed_names(stored: dict[str, str], today: Resolved) -> list[str]:
    present: set[str] = set()
    for mechanism in filter(None, (today.whole, *today.parts)):
        present.update(mechanism.hashes.values())
    return [name for name, old in stored.items() if old not in present]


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
