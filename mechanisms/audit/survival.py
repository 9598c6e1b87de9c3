"""What has become of a recorded mechanism, as far as reading today's project shows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...host.git import GitError
from ...host.project_history import renames
from ...ledgers.facts import Facts
from ...models.draft import Citation
from ...models.evidence import WORST_FIRST, AuditState, Wiring
from ...models.paths import canonical_path, leaves_project
from ...models.receipts import Mechanism, Receipt
from ...models.week import Week
from ..consolidation import readings_of
from ..existence import FILES, FINDERS, TESTS
from ..kinds import canonical_reference, split_reference
from ..proofs.wiring import may_be_unwired, why_unwired
from ..reading.project_tree import ProjectTree, once_per_tree
from ..receipts import cited_test, resolve
from .in_force import RecordedClaim, RecordedTry, Successor, WeekSummary, version_of_case
from .past_cases import retitled, wirings_in


class Survival(NamedTuple):
    state: AuditState
    detail: str = ""
    today: str = ""  # the reference by which it goes now, if it is there
    case: str = ""  # today's reference of the case that it rests on
    is_rewritten: bool = False  # it is a case that was edited or replaced since
    version: str = ""  # a digest of that case as it is, if it was edited
    successor: Successor | None = None


class SurvivalCheck:
    """Looks for recorded mechanisms in the work tree. Each is looked for once."""

    def __init__(self, tree: ProjectTree, facts: Facts, weeks: Sequence[WeekSummary]) -> None:
        self._tree, self._facts, self._weeks = tree, facts, weeks
        self._found: dict[RecordedClaim, Survival] = {}
        self._past_wirings: dict[Week, dict[RecordedClaim, Wiring]] = {}

    def of(self, recorded: RecordedTry) -> Survival:
        claim = recorded.claim
        found = self._in_project(claim)
        if found.state in ("gone", "moved") and (successor := self._successor_of(recorded)):
            return self._judge_replacement(claim, found, successor)
        if found.state == "gone" and recorded.row.is_imported:
            return Survival("unknown", "it was imported, and never seen to exist")
        if found.case and not claim.wiring:
            return self._check_wiring(found, self._wirings_from_git(recorded.week).get(claim))
        return found

    def _in_project(self, claim: RecordedClaim) -> Survival:
        if claim not in self._found:
            found = self._with_its_case(self._look_for(claim), claim)
            if found.case and claim.wiring:
                found = self._check_wiring(found, Wiring.model_validate_json(claim.wiring))
            self._found[claim] = found
        return self._found[claim]

    def _look_for(self, claim: RecordedClaim) -> Survival:
        """The reference is the mechanism. Without one, the files that carried the Try are."""
        if claim.is_prose:
            return Survival("prose")
        if reference := claim.mechanism or canonical_reference(claim.kind, claim.reference):
            return self._follow(Citation(claim.kind, reference, claim.paths), claim)
        paths = [path for path in claim.paths if path and not leaves_project(path)]
        hashed = dict(claim.hashes + claim.line_hashes)
        carriers = [path for path in paths if path in hashed] or paths
        found = (self._follow(Citation(None, path), claim) for path in carriers)
        return min(found, key=lambda one: WORST_FIRST.index(one.state), default=Survival("prose"))

    def _follow(self, cited: Citation, claim: RecordedClaim) -> Survival:
        """A citation with no kind is of a plain file."""
        reference = cited.reference
        is_any_file = reference in dict(claim.line_hashes)  # format 1 took any file for a test
        today = self._resolve(cited._replace(kind=None) if is_any_file else cited)
        if today.existence.state == "unknown":
            return Survival("unknown", today.existence.message)
        if not today.parts:
            return self._search(cited, claim, today)
        if not (changed := _changed_names(cited, claim, today)):
            return Survival("alive", today=reference)
        others = (name for name in changed if name.removeprefix("command ") != reference)
        return Survival("changed", ", ".join(others), reference)

    def _search(self, cited: Citation, claim: RecordedClaim, today: Receipt) -> Survival:
        """Look elsewhere for a mechanism that is not where it was, or is there only as a stub."""
        file, part = split_reference(cited.reference)
        if new_file := self._latest_names.get(file):
            new_reference = f"{new_file}::{part}" if part else new_file
            if self._resolve(cited._replace(reference=new_reference)).parts:
                return Survival("moved", f"to {new_reference}", new_reference)
        if twin := self._find_twin(cited, claim, new_file or file):
            return Survival("moved", f"to {twin}", twin)
        is_case = part and cited_test(cited, self._tree) and self._tree.has(file)
        if (
            is_case
            and today.existence.state == "missing"
            and (title := retitled(cited.reference, self._tree))
        ):
            return Survival("moved", f"to {title}", title)
        return Survival("gone", today.existence.message if today.existence.state == "stub" else "")

    def _with_its_case(self, found: Survival, claim: RecordedClaim) -> Survival:
        if not found.today:
            return found
        cited = cited_test(Citation(claim.kind, found.today), self._tree)
        case = cited or claim.test
        today = case and self._resolve(Citation(TESTS.kind, case))
        if not (today and today.whole and today.parts):
            return found
        if not (cited and claim.hashes) or claim.is_of(today.whole):
            return found._replace(case=case)
        return found._replace(case=case, is_rewritten=True, version=version_of_case(today.whole))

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

    def _judge_replacement(
        self, claim: RecordedClaim, found: Survival, successor: Successor
    ) -> Survival:
        if successor.is_unrelated and found.state == "moved":
            return found
        if successor.is_unrelated:
            replaced = f"{successor.week} replaced it with {successor.name}"
            return Survival("gone", f"{replaced}, which holds none of its checks")
        is_case = (
            claim.kind == TESTS.kind and split_reference(claim.name)[0] in self._tree.test_roots
        )
        detail = f"into {successor.name} in {successor.week}"
        return Survival("merged", detail, is_rewritten=is_case, successor=successor)

    def _check_wiring(self, found: Survival, recorded: Wiring | None) -> Survival:
        why = recorded and why_unwired(found.case, recorded, self._tree)
        return found._replace(state="unwired", detail=why) if why else found

    def _wirings_from_git(self, week: Week) -> dict[RecordedClaim, Wiring]:
        """Older formats noted none. git is asked only about cases that may have lost theirs."""
        if week not in self._past_wirings:
            tries = next(summary.tries for summary in self._weeks if summary.week == week)
            cases = {
                one.claim: self._in_project(one.claim).case for one in tries if one.claim.hashes
            }
            in_doubt = [
                claim for claim, case in cases.items() if case and may_be_unwired(case, self._tree)
            ]
            self._past_wirings[week] = wirings_in(week, in_doubt, self._tree, self._facts.policy)
        return self._past_wirings[week]

    def _resolve(self, cited: Citation) -> Receipt:
        if cited.kind:
            return resolve(cited._replace(paths=()), self._tree)
        return _resolve_file(cited.reference, self._tree)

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


def _changed_names(cited: Citation, claim: RecordedClaim, today: Receipt) -> list[str]:
    """The parts of this mechanism whose stored digests are gone. The Try's other files are none."""
    present: set[str] = set()
    for mechanism in filter(None, (today.whole, *today.parts)):
        present.update(mechanism.hashes.values())
    return [
        name
        for name, stored in claim.hashes
        if stored not in present
        and (name == cited.reference or (cited.kind and name not in cited.paths))
    ]


@once_per_tree
def _resolve_file(path: str, tree: ProjectTree) -> Receipt:
    return FILES.resolve(path, tree)
