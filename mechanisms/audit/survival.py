"""What has become of a recorded mechanism, as far as reading today's project shows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from ...host.git import GitError
from ...host.project_history import renames
from ...ledgers.facts import Facts
from ...models.draft import Citation
from ...models.evidence import WORST_FIRST, AuditState, MechanismState, Wiring
from ...models.paths import canonical_path, leaves_project
from ...models.receipts import Mechanism, Receipt
from ...models.text import quoted
from ...models.week import Week
from ..consolidation import readings_of
from ..existence import FILES, FINDERS, TESTS
from ..kinds import canonical_reference, split_reference
from ..proofs.wiring import may_be_unwired, why_unwired
from ..reading.code.outline import digest
from ..reading.project_tree import ProjectTree, once_per_tree
from ..receipts import cited_test, resolve
from .entry import AuditEntry
from .in_force import RecordedClaim, RecordedTry, Successor, WeekSummary, version_of_case
from .past import Past, Step, blamed, wirings_in
from .snapshots import snapshot_of

_AS_RECORDED = ""  # the version of a mechanism that has not been edited


class Survival:
    """Looks for recorded mechanisms in the work tree, and for the commits that changed them.

    `stored` is what the rows know of each mechanism.
    """

    def __init__(
        self,
        past: Past,
        facts: Facts,
        weeks: Sequence[WeekSummary],
        stored: Mapping[str, MechanismState],
    ) -> None:
        self._past, self._tree, self._facts = past, past.now, facts
        self._weeks, self._stored = weeks, stored
        self._by_claim: dict[RecordedClaim, AuditEntry] = {}
        self._recorded_snapshots: dict[RecordedClaim, str] = {}
        self._past_wirings: dict[Week, dict[RecordedClaim, Wiring]] = {}

    def of(self, recorded: RecordedTry) -> AuditEntry:
        entry = self._in_project(recorded)
        if entry.state in ("gone", "moved") and (successor := self._successor_of(recorded)):
            return _as_replaced(entry, successor)
        if entry.state == "gone" and recorded.row.is_imported:
            return entry.with_found(
                state="unknown", detail="it was imported, and never seen to exist"
            )
        wiring = self._wiring_of(recorded) if entry.case else None
        if why := wiring and why_unwired(entry.case, wiring, self._tree):
            return entry.with_found(state="unwired", detail=why, is_judged=True)
        return entry

    def _in_project(self, recorded: RecordedTry) -> AuditEntry:
        """Many Try items share a claim, which is looked for once."""
        claim = recorded.claim
        if claim not in self._by_claim:
            found = self._look_for(recorded)
            name = (
                found.moved_to
                or claim.mechanism
                or canonical_reference(claim.kind, claim.reference)
            )
            test = "" if claim.is_prose else cited_test(Citation(claim.kind, name), self._tree)
            case, is_case = test or claim.test, bool(test)
            is_there = found.state in ("alive", "changed", "moved")
            if not (is_there and case and resolve(Citation(TESTS.kind, case), self._tree).parts):
                case = ""
            if not is_case or (
                found.state == "moved" and not found.version
            ):  # no run can say more of it
                found = found.with_changes(is_judged=True)
            self._by_claim[claim] = AuditEntry(recorded, found, case, is_case)
        return self._by_claim[claim]._replace(recorded=recorded)

    def _look_for(self, recorded: RecordedTry) -> MechanismState:
        states = [self._follow(cited, recorded) for cited in _citations(recorded.claim)]
        prose = MechanismState(reference=recorded.reference, state="prose")
        return min(states or [prose], key=lambda found: WORST_FIRST.index(found.state))

    def _follow(self, cited: Citation, recorded: RecordedTry) -> MechanismState:
        def found(state: AuditState, detail: str = "", version: str | None = "") -> MechanismState:
            return MechanismState(
                reference=recorded.reference,
                state=state,
                detail=detail,
                version=version or "",
                has_run=recorded.has_passed,
            )

        today = _resolve(cited, self._tree)
        if today.existence.state == "unknown":
            return found("unknown", today.existence.message)
        if today.parts:
            if not (version := self._version(recorded, cited, self._tree)):
                return found("alive")
            changed = _changed_names(cited, recorded.claim, today)
            others = (name for name in changed if name.removeprefix("command ") != cited.reference)
            return found("changed", ", ".join(others), version)
        if name := self._new_name(cited, recorded, today):
            version = self._version(recorded, cited._replace(reference=name), self._tree)
            return found("moved", f"to {name}", version).with_changes(moved_to=name)
        is_stub = today.existence.state == "stub"
        why = today.existence.message.replace(quoted(cited.reference, 120), "it")
        gone = found("gone", why if is_stub else "")
        return gone.with_changes(is_judged=is_stub and today.whole is not None)

    def _version(self, recorded: RecordedTry, cited: Citation, tree: ProjectTree) -> str | None:
        """A digest of the mechanism in a tree. It is empty as recorded, and None if not there."""
        receipt, claim = _resolve(cited, tree), recorded.claim
        if not (receipt.parts and receipt.whole):
            return None
        if not cited_test(cited, tree):
            is_changed = _changed_names(cited, claim, receipt)
            return digest(*sorted(_hashes_in(receipt))) if is_changed else _AS_RECORDED
        version, snapshot = version_of_case(receipt.whole), snapshot_of(cited.reference, tree)
        if snapshot is not None and self._recorded_snapshot(recorded) not in ("", snapshot):
            return digest(version, snapshot)
        return _AS_RECORDED if claim.version in ("", version) else version

    def _recorded_snapshot(self, recorded: RecordedTry) -> str:
        """A row has no digest of a snapshot, so git is asked for it."""
        if recorded.claim not in self._recorded_snapshots:
            past, read = self._past, partial(snapshot_of, recorded.reference)
            commit = past.first_with(read, past.recorded_at(recorded))
            self._recorded_snapshots[recorded.claim] = (commit and read(past.tree(commit))) or ""
        return self._recorded_snapshots[recorded.claim]

    def _new_name(self, cited: Citation, recorded: RecordedTry, today: Receipt) -> str | None:
        """Look elsewhere for a mechanism that is not where it was, or is there only as a stub."""
        file, part = split_reference(cited.reference)
        stored = self._stored.get(recorded.reference, MechanismState())

        def is_there(name: str) -> bool:
            return bool(name and _resolve(cited._replace(reference=name), self._tree).parts)

        if is_there(stored.moved_to):
            return stored.moved_to
        new_file = self._latest_names.get(file, "")
        if new_file and is_there(renamed := f"{new_file}::{part}" if part else new_file):
            return renamed
        if twin := self._find_twin(cited, recorded.claim, new_file or file):
            return twin
        was_deleted = stored.is_judged and stored.state in ("gone", "removed", "merged")
        if part and cited_test(cited, self._tree) and not (today.whole or was_deleted):
            name, deletion = self._past.followed(recorded)
            return None if deletion else name
        return None

    # The commit behind each state.

    def traced(self, entry: AuditEntry) -> AuditEntry:
        """The entry with the commit that made its state, if git has one."""
        recorded, past = entry.recorded, self._past
        if entry.state == "unwired":
            return blamed(entry, self._unwiring(entry))
        if entry.is_case and entry.successor:
            return blamed(entry, past.end_of_case(entry.reference, past.recorded_at(recorded)))
        if entry.is_case and not entry.case:
            name, deletion = past.followed(recorded)
            return blamed(entry, deletion, name or "")
        # An edit is told from the last version that needed no more attention.
        stored = self._stored.get(recorded.reference, MechanismState())
        earlier = [("", _AS_RECORDED, list(past.recorded_at(recorded)))]
        settled = stored.moved_to, stored.settled
        if any(settled) and settled != (entry.found.moved_to, entry.found.version):
            earlier.insert(0, (*settled, past.audited))
        for name, version, starts in earlier:
            holds = partial(self._is_at, recorded, name, version)
            if step := past.only_edit_of(entry, holds, starts) or past.end_of(holds, starts):
                return blamed(entry, step, name)
        return entry

    def _is_at(self, recorded: RecordedTry, name: str, version: str, tree: ProjectTree) -> bool:
        """Whether the tree has the mechanism in this version, under this name or its own."""
        versions = [
            self._version(recorded, cited._replace(reference=name or cited.reference), tree)
            for cited in _citations(recorded.claim)
        ]
        return None not in versions and max(versions, key=bool, default=None) == version

    def _unwiring(self, entry: AuditEntry) -> Step | None:
        """Each probe reads a whole version of the project, so the answer is cached."""
        recorded, past = entry.recorded, self._past
        wiring = self._wiring_of(recorded) or Wiring()

        def is_wired(tree: ProjectTree) -> bool:
            name = entry.name_in(tree)
            return bool(name) and not why_unwired(name, wiring, tree)

        def search() -> list[Step]:
            return list(filter(None, [past.end_of(is_wired, past.recorded_at(recorded))]))

        key = digest(past.head, recorded.row.id, entry.case, wiring.model_dump_json())
        return next(iter(self._tree.cache.get(f"unwired-{key}", list[Step], search)), None)

    # What the search draws on.

    def _successor_of(self, recorded: RecordedTry) -> Successor | None:
        """A replacement explains only the Try items up to its own week."""
        claim = recorded.claim
        reference = claim.mechanism or canonical_reference(claim.kind, claim.reference)
        file = split_reference(reference)[0]
        for name in (reference, file, self._latest_names.get(file, "")):
            successor = self._successors.get(name)
            if successor and successor.week >= recorded.week:
                return successor
        return None

    def _wiring_of(self, recorded: RecordedTry) -> Wiring | None:
        if recorded.claim.wiring:
            return Wiring.model_validate_json(recorded.claim.wiring)
        return self._wirings_from_git(recorded.week).get(recorded.claim)

    def _wirings_from_git(self, week: Week) -> dict[RecordedClaim, Wiring]:
        """Older formats noted none. git is asked only about cases that may have lost theirs."""
        if week not in self._past_wirings:
            tries = next(summary.tries for summary in self._weeks if summary.week == week)
            cases = {one.claim: self._in_project(one).case for one in tries if one.claim.hashes}
            in_doubt = [
                claim for claim, case in cases.items() if case and may_be_unwired(case, self._tree)
            ]
            self._past_wirings[week] = wirings_in(week, in_doubt, self._tree, self._facts.policy)
        return self._past_wirings[week]

    def _find_twin(self, cited: Citation, claim: RecordedClaim, file: str) -> str | None:
        """Find the same code under another name, or its assertions in its file or title."""
        own_hash = dict(claim.hashes).get(cited.reference)
        title = cited.reference.rpartition("::")[2]
        marks = claim.marks if cited.kind else filter(None, [own_hash])
        for position, mark in enumerate(marks):
            for mechanism in self._by_mark.get(mark, ()):
                is_near = mechanism.source == file or mechanism.reference.endswith(f"::{title}")
                if position == 0 or mark == own_hash or is_near:
                    return mechanism.reference
        return None

    def _all_mechanisms(self) -> Iterator[Mechanism]:
        for sort in FINDERS:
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
    def _latest_names(self) -> dict[str, str]:
        """Each renamed file's latest name, as git follows it."""
        folders = set(self._facts.policy.test_roots)
        for claim in {recorded.claim for week in self._weeks for recorded in week.tries}:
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
    def _successors(self) -> dict[str, Successor]:
        """The latest one of each reference that a Try replaced."""
        successors: dict[str, Successor] = {}
        for week in self._weeks:
            for successor in week.successors:
                spellings = [reading.reference for reading in readings_of(successor.of)]
                successors |= dict.fromkeys((canonical_path(successor.of), *spellings), successor)
        return successors


def _citations(claim: RecordedClaim) -> list[Citation]:
    """The reference is the mechanism. Without one, the files that carried the Try are.

    A citation with no kind is of a plain file.
    """
    if claim.is_prose:
        return []
    if reference := claim.mechanism or canonical_reference(claim.kind, claim.reference):
        is_any_file = reference in dict(claim.line_hashes)  # format 1 took any file for a test
        return [Citation(None if is_any_file else claim.kind, reference, claim.paths)]
    paths = [path for path in claim.paths if path and not leaves_project(path)]
    hashed = dict(claim.hashes + claim.line_hashes)
    carriers = [path for path in paths if path in hashed] or paths
    return [Citation(None, path) for path in carriers]


def _resolve(cited: Citation, tree: ProjectTree) -> Receipt:
    if cited.kind:
        return resolve(cited._replace(paths=()), tree)
    return _resolve_file(cited.reference, tree)


def _as_replaced(entry: AuditEntry, successor: Successor) -> AuditEntry:
    if successor.is_unrelated and entry.state == "moved":
        return entry
    if successor.is_unrelated:
        replaced = f"{successor.week} replaced it with {successor.name}"
        return entry.with_found(
            detail=f"{replaced}, which holds none of its checks", is_judged=True
        )
    merged = MechanismState(
        reference=entry.reference,
        state="merged",
        detail=f"into {successor.name} in {successor.week}",
        is_judged=not entry.is_case,
    )
    return entry._replace(found=merged, case="", successor=successor)


def _hashes_in(receipt: Receipt) -> set[str]:
    mechanisms = filter(None, (receipt.whole, *receipt.parts))
    return {one for mechanism in mechanisms for one in mechanism.hashes.values()}


def _changed_names(cited: Citation, claim: RecordedClaim, today: Receipt) -> list[str]:
    """The parts of this mechanism whose stored digests are gone. The Try's other files are none."""
    present = _hashes_in(today)
    return [
        name
        for name, stored in claim.hashes
        if stored not in present
        and (name == cited.reference or (cited.kind and name not in cited.paths))
    ]


@once_per_tree
def _resolve_file(path: str, tree: ProjectTree) -> Receipt:
    return FILES.resolve(path, tree)
