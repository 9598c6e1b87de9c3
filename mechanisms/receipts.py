"""Gathering receipts: what the work tree and git show about the things that a week cites."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from ..host.git import GitError
from ..host.project_history import LaterVersion, ProjectHistory, project_history
from ..ledgers.facts import Facts
from ..models.draft import Citation, Kind
from ..models.paths import leaves_project
from ..models.policy import WINDOWS, WindowName
from ..models.receipts import (
    CitableMechanism,
    Existence,
    FoundWork,
    Receipt,
    Receipts,
    Replacement,
    WorkPiece,
)
from ..models.week import Week
from .consolidation import consolidation, is_unrelated, replacement_of
from .existence import FILES, FINDERS, TESTS, finder_for
from .existence.finder import MechanismFinder
from .kinds import existence_by_form
from .novelty.counted_work import CountedWork
from .novelty.history_window import HistoryWindow
from .proofs.rollback import Rollback
from .proofs.stored import StoredProofs, project_state
from .proofs.wiring import wiring_of
from .reading.code.outline import digest
from .reading.project_tree import ProjectTree, once_per_tree


class WeekOfWork:
    """What each mechanism gained in a week and its grace, and which of that is still free."""

    def __init__(self, now: ProjectTree, facts: Facts, week: Week, history: ProjectHistory) -> None:
        self._now, self._facts, self._week, self._history = now, facts, week, history
        self.before = now.with_files(history.start)
        self.start_commit = history.start.commit
        self.windows: list[HistoryWindow] = []
        for name in WINDOWS:
            end = facts.policy.end_of(name, week)
            is_open = facts.now < end
            self.windows.append(self._window(name, history.now() if is_open else history.at(end)))
            if is_open:
                break
        self._by_commit: dict[str | None, HistoryWindow] = {}
        self._counted = CountedWork(facts.weeks, week)
        self._works: dict[tuple[MechanismFinder, str], FoundWork] = {}

    def _window(self, name: WindowName, later: LaterVersion) -> HistoryWindow:
        policy = self._facts.policy
        span = self._week.start(policy.zone), policy.end_of(name, self._week)
        after = self._tree_of(later)
        return HistoryWindow(name, *span, self._history.start, later, self.before, after, self._now)

    def _tree_of(self, later: LaterVersion) -> ProjectTree:
        """Windows that end on the same files share a tree, and so all that is read of it."""
        if later.files is not later.committed:
            return self._now
        for window in self.windows:
            if window.later.files == later.files:
                return window.after
        return self._now.with_files(later.files)

    def _window_to(self, commit: str | None) -> HistoryWindow:
        if commit not in self._by_commit:
            self._by_commit[commit] = self._window(
                "grace", self._history.after([commit] if commit else [])
            )
        return self._by_commit[commit]

    @cached_property
    def misdated(self) -> dict[str, str]:
        ends = (self._facts.policy.end_of(name, self._week) for name in WINDOWS)
        return self._history.misdated_paths([self.windows[0].begins, *ends])

    def work(self, finder: MechanismFinder, reference: str) -> FoundWork:
        if (finder, reference) not in self._works:
            try:
                self._works[finder, reference] = self._work(finder, reference)
            except OSError as error:
                self._works[finder, reference] = FoundWork(doubt=f"{reference}: {error.strerror}")
        return self._works[finder, reference]

    def _work(self, finder: MechanismFinder, reference: str) -> FoundWork:
        """Find what the mechanism gained in the week, and then in its grace.

        Work in the grace counts only for a file or command that gained nothing in the week
        itself. That leaves the rest of it for the next week.
        """
        work_in = partial(finder.work, reference)
        pieces: list[WorkPiece] = []
        work = FoundWork()
        for window in self.windows:
            work = work_in(window)
            free = [piece for piece in pieces if not piece.counted_in]
            known = {piece.name for piece in free} | {piece.source for piece in free}
            known_ids = {piece.id for piece in pieces}
            fresh = [
                piece
                for piece in work.pieces
                if piece.name not in known and piece.id not in known_ids
            ]
            pieces += self._counted.marked(self._dated(fresh, window, work_in))
        return FoundWork(pieces) if pieces else self._with_its_date(work, finder, reference)

    @cached_property
    def _written_earlier(self) -> dict[str, int]:
        return self._history.written_earlier()

    def _with_its_date(self, work: FoundWork, finder: MechanismFinder, reference: str) -> FoundWork:
        """Add the date of old work that has only now been merged, and so may look new."""
        mechanism = finder.resolve(reference, self._now).whole if self._written_earlier else None
        for path in (*mechanism.hashes, mechanism.source) if mechanism else ():
            if path not in self._written_earlier:
                continue
            zone = self._facts.policy.zone
            day = datetime.fromtimestamp(self._written_earlier[path], zone).date()
            why_not = f"a change to {path} was merged or rebased since, but written on {day}"
            if path in self.windows[-1].touched:
                why_not = f"{work.why_not}; {why_not}"
            fix = f"Work counts in the week that wrote it, here {Week.containing(day)}. "
            return work._replace(why_not=why_not, fix=f"{fix}Set its status to `existing`.")
        return work

    def _dated(
        self, pieces: list[WorkPiece], window: HistoryWindow, work_in: "partial[FoundWork]"
    ) -> list[WorkPiece]:
        """The pieces, each with its window and with whether it is committed yet."""
        dirty = window.later.uncommitted
        committed: set[str] = set()
        if any(piece.file in dirty for piece in pieces):
            at_head = self._window_to(window.later.committed.commit)
            committed = {piece.id for piece in work_in(at_head).pieces}
        return [
            piece._replace(
                window=window.name,
                is_uncommitted=piece.file in dirty and piece.id not in committed,
            )
            for piece in pieces
        ]

    def work_in_file(self, path: str) -> FoundWork:
        """A file that defines commands, jobs or rules counts by those, and not twice."""
        works: list[FoundWork] = []
        if any(path in window.touched for window in self.windows):
            for finder in FINDERS:
                works += (self.work(finder, name) for name in finder.defined_in(path, self._now))
        if own := [piece for work in works for piece in work.pieces if piece.file == path]:
            return FoundWork([piece._replace(mechanism="", is_indirect=False) for piece in own])
        return self.work(FILES, path)

    def consolidation(self, citation: Citation, gone: Sequence[str]) -> FoundWork:
        work = FoundWork()
        for window in self.windows:
            work = consolidation(citation, gone, window)
            if pieces := [piece._replace(window=window.name) for piece in work.pieces]:
                return FoundWork(self._counted.marked(pieces))
        return work


def work_tree(root: Path, facts: Facts) -> ProjectTree:
    return ProjectTree.on_disk(root, facts.policy.test_roots, facts.quota_rows, facts.cache_folder)


@contextmanager
def _week_of_work(tree: ProjectTree, facts: Facts, week: Week) -> Generator[WeekOfWork]:
    zone, is_open = facts.policy.zone, facts.now < facts.policy.grace_end(week)
    with project_history(tree.root, week.start(zone), week.end(zone), is_open) as history:
        yield WeekOfWork(tree, facts, week, history)


@contextmanager
def rollback_of(tree: ProjectTree, facts: Facts, week: Week) -> Generator[Rollback | str]:
    """Give the week's work as something that can be undone, or else why git cannot show it."""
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
    tree: ProjectTree, facts: Facts, week: Week | None, cited: Collection[Citation], survey: bool
) -> Receipts:
    """Look up each citation. `survey` also lists all that could be cited, with what it gained."""
    why_no_history = "the draft names no week"
    try:
        if week:
            with _week_of_work(tree, facts, week) as weekly:
                return _Gatherer(tree, facts, week, weekly).receipts(cited, survey)
    except GitError as cause:
        why_no_history = str(cause)
    return _Gatherer(tree, facts, week, None, why_no_history).receipts(cited, survey)


def resolve(citation: Citation, tree: ProjectTree, suggest: bool = False) -> Receipt:
    kind, reference = citation.kind, citation.reference
    if kind is None:
        return Receipt(Existence("required", "the Try has no kind"))
    if verdict := existence_by_form(kind, reference):
        return Receipt(verdict)
    return _resolve_reference(kind, reference, suggest, tree)


@once_per_tree
def _resolve_reference(kind: Kind, reference: str, suggest: bool, tree: ProjectTree) -> Receipt:
    return finder_for(kind, reference, tree).resolve(reference, tree, suggest)


def cited_test(citation: Citation, tree: ProjectTree) -> str:
    """The citation's reference if it names a test, and otherwise empty."""
    kind, reference = citation.kind, citation.reference
    is_test = (
        kind
        and not existence_by_form(kind, reference)
        and finder_for(kind, reference, tree) is TESTS
    )
    return reference if is_test else ""


class _Gatherer:
    """Builds the receipts of one draft. `weekly` is None where git cannot show the week."""

    def __init__(
        self,
        tree: ProjectTree,
        facts: Facts,
        week: Week | None,
        weekly: WeekOfWork | None,
        why_no_history: str = "",
    ) -> None:
        self._tree, self._week, self._weekly = tree, week, weekly
        self._why_no_history = why_no_history
        work = weekly and Rollback(weekly.windows[-1])
        rows = [row for row in facts.proofs if row.week == str(week)]
        self._proofs = StoredProofs(rows, tree, lambda: work_hash(tree.root, work))

    def receipts(self, cited: Collection[Citation], survey: bool) -> Receipts:
        receipts = {citation: self._receipt(citation) for citation in cited}
        before = self._weekly and self._weekly.before
        for citation, receipt in receipts.items():
            tests = {receipt.test, *(piece.test for piece in receipt.work.pieces)} - {""}
            receipts[citation] = replace(
                receipt,
                proofs={test: proof for test in tests if (proof := self._proofs.proof_of(test))},
                wirings={test: wiring_of(test, self._tree, before) for test in tests},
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
        return [(finder.kind, why) for finder in FINDERS for why in finder.unread(self._tree)]

    def _receipt(self, citation: Citation) -> Receipt:
        tree, before = self._tree, self._weekly and self._weekly.before
        resolved = resolve(citation, tree, suggest=True)
        paths = [path for path in citation.paths if path and not leaves_project(path)]
        files = filter(None, (FILES.resolve(path, tree).whole for path in paths))
        replaced: dict[str, Replacement] = {
            name: replacement_of(name, tree, before) for name in citation.replaces
        }
        receipt = replace(
            resolved,
            path_hashes={name: digest for file in files for name, digest in file.hashes.items()},
            replaced=replaced,
            unrelated=[
                name
                for name, state in replaced.items()
                if before and state == "gone" and is_unrelated(citation, name, tree, before)
            ],
            test=cited_test(citation, tree),
        )
        if resolved.existence.state == "stub":
            return replace(receipt, is_old=bool(before and resolve(citation, before).parts))
        if resolved.existence.state not in ("found", "none"):
            return receipt
        return replace(receipt, work=self._work(citation, receipt, paths))

    def _work(self, citation: Citation, receipt: Receipt, paths: list[str]) -> FoundWork:
        if (weekly := self._weekly) is None:
            return FoundWork(doubt=self._why_no_history)
        kind, reference = citation.kind, citation.reference
        works: list[FoundWork] = []
        if kind and reference:
            works.append(weekly.work(finder_for(kind, reference, self._tree), reference))
        works += map(weekly.work_in_file, paths)
        gone = [name for name, state in receipt.replaced.items() if state == "gone"]
        if len(gone) > 1:
            works.append(weekly.consolidation(citation, gone))
        work = _join_work(works, f"{kind} names no file in its `paths`")
        cited = [receipt.whole.source, *receipt.whole.hashes] if receipt.whole else []
        files = [piece.file for piece in work.pieces] or [*cited, *paths]
        if path := next((path for path in files if path in weekly.misdated), None):
            doubt = f"the dates of the commits that changed {path} contradict their order"
            return work._replace(doubt=f"{doubt} (see {weekly.misdated[path][:8]})")
        return work

    def _citable(self) -> Iterator[CitableMechanism]:
        for finder in FINDERS:
            for reference in finder.references(self._tree):
                if finder_for(finder.kind, reference, self._tree) is not finder:
                    continue
                parts = finder.resolve(reference, self._tree).parts
                pieces = (
                    self._weekly.work(finder, reference).pieces if self._weekly and parts else ()
                )
                free = [piece for piece in pieces if piece.is_offered]
                for part in parts:
                    own = [piece for piece in free if piece.mechanism == part.reference]
                    yield CitableMechanism(finder.kind, part, own)


def _join_work(works: Sequence[FoundWork], if_none: str) -> FoundWork:
    """Join the pieces of several findings or, if there are none, their reasons."""
    if pieces := [piece for work in works for piece in work.pieces]:
        return FoundWork(pieces)
    return FoundWork(
        why_not="; ".join(work.why_not for work in works[:3] if work.why_not) or if_none,
        fix=next((work.fix for work in works if work.fix), ""),
        doubt=next((work.doubt for work in works if work.doubt), ""),
        stub=next((work.stub for work in works if work.stub), ""),
    )
