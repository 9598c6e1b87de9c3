"""Gathering receipts: what the work tree and git show about the things that a week cites."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ..host.git import GitError
from ..host.project_history import project_history
from ..host.project_state import project_state
from ..ledgers.facts import Facts
from ..models.draft import Citation, Kind
from ..models.paths import leaves_project
from ..models.receipts import (
    CitableMechanism,
    Lookup,
    Receipt,
    Receipts,
    Replacement,
    StoredProof,
    Work,
)
from ..models.week import Week
from .code.outline import digest
from .consolidation import replacement_of
from .kinds import lookup_by_form
from .project_tree import ProjectTree
from .rollback import Rollback
from .sorts import FILES, SORTS, TESTS, never_run, sort_for
from .sorts.sort import Resolved
from .stored_proofs import StoredProofs
from .weekly_gains import WeeklyGains


def work_tree(root: Path, facts: Facts) -> ProjectTree:
    return ProjectTree.on_disk(root, facts.policy.test_roots, facts.quota_rows, facts.cache_folder)


@contextmanager
def _week_of_work(tree: ProjectTree, facts: Facts, week: Week) -> Generator[WeeklyGains]:
    zone, is_open = facts.policy.zone, facts.now < facts.policy.grace_end(week)
    with project_history(tree.root, week.start(zone), week.end(zone), is_open) as history:
        yield WeeklyGains(tree, facts, week, history)


@contextmanager
def rollback_of(tree: ProjectTree, facts: Facts, week: Week) -> Generator[Rollback | str]:
    """The week's work, or else why git cannot show it."""
    with ExitStack() as stack:
        try:
            found = Rollback(stack.enter_context(_week_of_work(tree, facts, week)).windows[-1])
        except GitError as cause:
            found = str(cause)
        yield found


def work_hash(root: Path, work: Rollback | str | None) -> str:
    """All that a proof depends on: the project with its policy, and what the week replaced."""
    return digest(project_state(root), work.digest() if isinstance(work, Rollback) else "")


def gather_receipts(
    root: Path, facts: Facts, week: Week | None, cited: Collection[Citation], survey: bool
) -> Receipts:
    """`survey` also lists all that could be cited, and what each has gained."""
    tree, why_no_history = work_tree(root, facts), "the draft names no week"
    try:
        if week:
            with _week_of_work(tree, facts, week) as weekly:
                return _Gatherer(tree, facts, week, weekly).receipts(cited, survey)
    except GitError as cause:
        why_no_history = str(cause)
    return _Gatherer(tree, facts, week, None, why_no_history).receipts(cited, survey)


def resolve(citation: Citation, tree: ProjectTree, suggest: bool = False) -> Resolved:
    kind, reference = citation.kind, citation.reference
    if kind is None:
        return Resolved(Lookup("required", "the Try has no kind"))
    if verdict := lookup_by_form(kind, reference):
        return Resolved(verdict)
    return tree.once(
        ("resolved", kind, reference, suggest),
        lambda: sort_for(kind, reference, tree).resolve(reference, tree, suggest),
    )


def cited_test(citation: Citation, tree: ProjectTree) -> str:
    """The citation's reference if it names a test, and otherwise empty."""
    kind, reference = citation.kind, citation.reference
    is_test = (
        kind and not lookup_by_form(kind, reference) and sort_for(kind, reference, tree) is TESTS
    )
    return reference if is_test else ""


class _Gatherer:
    """Builds the receipts of one draft. `weekly` is None where git cannot show the week."""

    def __init__(
        self,
        tree: ProjectTree,
        facts: Facts,
        week: Week | None,
        weekly: WeeklyGains | None,
        why_no_history: str = "",
    ) -> None:
        self._tree, self._week, self._weekly, self._why_no_history = (
            tree,
            week,
            weekly,
            why_no_history,
        )
        work = weekly and Rollback(weekly.windows[-1])
        rows = [row for row in facts.proofs if row.week == str(week)]
        self._proofs = StoredProofs(rows, tree, lambda: work_hash(tree.root, work))

    def receipts(self, cited: Collection[Citation], survey: bool) -> Receipts:
        receipts = {citation: self._receipt(citation) for citation in cited}
        test_files = set(map(_test_file_of, receipts.values())) - {""}
        unrun = never_run(test_files, self._tree)
        for citation, receipt in receipts.items():
            receipts[citation] = replace(
                receipt, proofs=self._proofs_of(receipt), is_unrun=_test_file_of(receipt) in unrun
            )
        windows = self._weekly.windows if self._weekly else []
        return Receipts(
            self._week,
            receipts,
            self._weekly and self._weekly.start_commit,
            {window.name: window.later.committed.commit for window in windows},
            list(self._citable()) if survey else (),
            self._unread_sources() if survey else (),
        )

    def _unread_sources(self) -> list[tuple[Kind, str]]:
        return [(sort.kind, why) for sort in SORTS for why in sort.unread(self._tree)]

    def _receipt(self, citation: Citation) -> Receipt:
        tree, before = self._tree, self._weekly and self._weekly.before
        resolved = resolve(citation, tree, suggest=True)
        paths = [path for path in citation.paths if path and not leaves_project(path)]
        files = filter(None, (FILES.resolve(path, tree).whole for path in paths))
        replaced: dict[str, Replacement] = {
            name: replacement_of(name, tree, before) for name in citation.replaces
        }
        receipt = Receipt(
            resolved.lookup,
            resolved.whole,
            resolved.parts,
            {name: digest for file in files for name, digest in file.hashes.items()},
            replaced=replaced,
            test=cited_test(citation, tree),
        )
        if resolved.lookup.state == "stub":
            return replace(receipt, is_old=bool(before and resolve(citation, before).parts))
        if resolved.lookup.state not in ("found", "none"):
            return receipt
        return replace(receipt, work=self._work(citation, receipt, paths))

    def _work(self, citation: Citation, receipt: Receipt, paths: list[str]) -> Work:
        if (weekly := self._weekly) is None:
            return Work(doubt=self._why_no_history)
        kind, reference = citation.kind, citation.reference
        works: list[Work] = []
        if kind and reference:
            works.append(weekly.work(sort_for(kind, reference, self._tree), reference))
        works += map(weekly.work_in_file, paths)
        gone = [name for name, state in receipt.replaced.items() if state == "gone"]
        if len(gone) > 1:
            works.append(weekly.consolidation(citation, gone))
        work = _together(works, f"{kind} names no file in mechanized.paths")
        cited = [receipt.whole.source, *receipt.whole.hashes] if receipt.whole else []
        files = [gain.file for gain in work.gains] or [*cited, *paths]
        if path := next((path for path in files if path in weekly.misdated), None):
            doubt = f"the dates of the commits that changed {path} contradict their order"
            return work._replace(doubt=f"{doubt} (see {weekly.misdated[path][:8]})")
        return work

    def _proofs_of(self, receipt: Receipt) -> dict[str, StoredProof]:
        tests = {receipt.test, *(gain.test for gain in receipt.work.gains)} - {""}
        return {test: proof for test in tests if (proof := self._proofs.proof_of(test))}

    def _citable(self) -> Iterator[CitableMechanism]:
        for sort in SORTS:
            for reference in sort.references(self._tree):
                if sort_for(sort.kind, reference, self._tree) is not sort:
                    continue
                parts = sort.resolve(reference, self._tree).parts
                gains = self._weekly.work(sort, reference).gains if self._weekly and parts else ()
                free = [gain for gain in gains if not gain.counted_in]
                for part in parts:
                    ids = frozenset(gain.id for gain in free if gain.mechanism == part.reference)
                    yield CitableMechanism(sort.kind, part, ids)


def _together(works: Sequence[Work], if_none: str) -> Work:
    """All their gains or, if there are none, their reasons."""
    if gains := [gain for work in works for gain in work.gains]:
        return Work(gains)
    return Work(
        why_not="; ".join(work.why_not for work in works[:3] if work.why_not) or if_none,
        fix=next((work.fix for work in works if work.fix), ""),
        doubt=next((work.doubt for work in works if work.doubt), ""),
        stub=next((work.stub for work in works if work.stub), ""),
    )


def _test_file_of(receipt: Receipt) -> str:
    """The test file that it cites, if that is there."""
    return receipt.parts[0].source if receipt.test and receipt.parts else ""
