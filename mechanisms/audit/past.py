"""The project's earlier commits, and the search among them for the one that changed something."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from ...host.file_history import Commit, SharedBlobs, commit_at, commits_between, uncommitted_paths
from ...host.git import Git, GitError
from ...host.project_files import GENERATED_FOLDERS, Snapshot
from ...host.project_history import blobs_in, project_history
from ...ledgers.audit_history import audit_history
from ...ledgers.facts import Facts
from ...models.evidence import UNCOMMITTED, Wiring
from ...models.policy import Policy
from ...models.week import Week
from ..existence import TESTS
from ..kinds import split_reference
from ..novelty.case_work import GoneCases, cases_in, pair, references_of
from ..proofs.wiring import wiring_of
from ..reading.code.outline import TestCase
from ..reading.project_tree import ProjectTree, once_per_tree
from .entry import AuditEntry
from .in_force import RecordedClaim, RecordedTry

Holds = Callable[[ProjectTree], object]

_COMMITS_AFTER = 20  # in which to look for work that was recorded before it was committed
_ROWS_BACK = 8
_TREES_KEPT = 6  # each may hold all that was read of a long test file
_NOT_THE_PROJECTS = GENERATED_FOLDERS | {".retro", ".venv"}


class Step(NamedTuple):
    """A commit or the uncommitted work, with the commit that it was made on."""

    before: str
    commit: Commit


def blamed(entry: AuditEntry, step: Step | None, name_before: str = "") -> AuditEntry:
    """The entry with this step as its cause."""
    if step is None:
        return entry
    return entry.with_found(
        commit=step.commit.id,
        subject=step.commit.subject,
        last_good=step.before,
        last_name="" if name_before == entry.reference else name_before,
    )


def _tree_at(now: ProjectTree, blobs: SharedBlobs, commit: str) -> ProjectTree:
    """A commit that git has lost, as after a rebase, has no files."""
    if commit == UNCOMMITTED:
        return now
    blob_ids: dict[str, str] = {}
    if commit.isalnum():
        with suppress(GitError):
            blob_ids = blobs_in(now.root, commit)
    return now.with_files(Snapshot((commit,), blob_ids, blobs))


class Past:
    """The commits behind the work tree. Wherever a commit is named, UNCOMMITTED may stand too."""

    def __init__(self, now: ProjectTree, facts: Facts) -> None:
        self.now, self._facts, self._git = now, facts, Git(now.root)
        self._ways: dict[str, list[Commit] | None] = {}
        self._by_time: dict[int, str] = {}
        self._followed: dict[RecordedClaim, tuple[str | None, Step | None]] = {}
        self.tree = lru_cache(_TREES_KEPT)(partial(_tree_at, now, SharedBlobs(self._git)))

    @cached_property
    def head(self) -> str:
        """It is empty outside git, and before the first commit."""
        try:
            return self._git.run("rev-parse", "--revs-only", "HEAD").decode().strip()
        except GitError:
            return ""

    def differing(self, commit: str, other: str = UNCOMMITTED) -> list[str]:
        """The project's own files that are not the same in the two versions."""
        versions = commit, other
        ours, theirs = (self.tree(self.head if one == UNCOMMITTED else one) for one in versions)
        paths = {*ours.files.paths, *theirs.files.paths}
        paths = {path for path in paths if ours.files.blob_id(path) != theirs.files.blob_id(path)}
        if versions.count(UNCOMMITTED) == 1:
            paths.update(self._uncommitted)
        return sorted(path for path in paths if _NOT_THE_PROJECTS.isdisjoint(path.split("/")))

    @cached_property
    def _uncommitted(self) -> list[str]:
        paths = uncommitted_paths(self._git) if self.head else []
        return [path for path in paths if not (self.now.root / path).is_symlink()]

    def after(self, commit: str) -> list[Commit] | None:
        """The way from a commit to HEAD. It is None if HEAD does not descend from it."""
        if not (commit and self.head):
            return None
        if commit not in self._ways:
            self._ways[commit] = commits_between(self._git, commit, self.head)
        return self._ways[commit]

    # Where a search starts.

    def recorded_at(self, recorded: RecordedTry) -> Iterator[str]:
        """The commits that may hold a Try's mechanism as it was recorded, the likeliest first."""
        row, policy, evidence = recorded.row, self._facts.policy, recorded.item.evidence
        yield row.audit.commit
        if evidence and evidence.novelty:
            yield evidence.novelty.end_commit or ""
        # An older row names no commit, and a rebase renames them all.
        for moment in (row.recorded_at or policy.grace_end(row.week), row.week.start(policy.zone)):
            seconds = int(moment.timestamp())
            if self.head and seconds not in self._by_time:
                self._by_time[seconds] = commit_at(self._git, seconds)
            yield self._by_time.get(seconds, "")

    @property
    def audited(self) -> list[str]:
        """The commits on which the latest rows were recorded, the newest first."""
        return audit_history(self._facts.weeks).commits[:_ROWS_BACK]

    def first_with(self, holds: Holds, starts: Iterable[str]) -> str | None:
        """The first of these commits, or of the few that follow each, in which something holds."""
        tried: set[str] = set()
        for start in starts:
            if start in tried or (way := self.after(start)) is None:
                continue
            for commit in (start, *(later.id for later in way[:_COMMITS_AFTER])):
                if commit not in tried and holds(self.tree(commit)):
                    return commit
                tried.add(commit)
        return None

    # The searches.

    def bisect(self, start: str, holds_at: Callable[[str], object]) -> Step:
        """Find the step that ended something which holds at `start`, and not in the work tree."""
        way = self.after(start) or []
        if not way or holds_at(self.head):
            return Step(self.head, Commit(UNCOMMITTED, int(self._facts.now.timestamp()), ""))
        index = bisect_left(way, True, hi=len(way) - 1, key=lambda one: not holds_at(one.id))
        return Step(way[index - 1].id if index else start, way[index])

    def end_of(self, holds: Holds, starts: Iterable[str]) -> Step | None:
        """The step that ended something. It is None if that held at none of the starts."""
        start = self.first_with(holds, starts)
        return self.bisect(start, lambda commit: holds(self.tree(commit))) if start else None

    def end_of_case(self, name: str, starts: Iterable[str]) -> Step | None:
        """The step that took a case away. A version that lacks its title need not be parsed."""
        if (start := self.first_with(partial(TESTS.cases, name), starts)) is None:
            return None
        path, title = split_reference(name)[0], name.rpartition("::")[2]
        sign = title if title in self.tree(start).text(path) else ""

        def has_case(commit: str) -> bool:
            tree = self.tree(commit)
            return sign in tree.text(path) and bool(TESTS.cases(name, tree))

        return self.bisect(start, has_case)

    def only_edit_of(self, entry: AuditEntry, holds: Holds, starts: Iterable[str]) -> Step | None:
        """The step that gave a case today's text, if what `holds` held until then.

        Most cases are edited once. This finds the edit without parsing each version of a long file.
        """
        start = next((commit for commit in starts if self.after(commit) is not None), None)
        if not (start and entry.is_case and entry.case):
            return None
        path = split_reference(entry.case)[0]
        texts = [" ".join(case.text.split()) for case in TESTS.cases(entry.case, self.now)]

        def lacks_text(commit: str) -> bool:
            file = " ".join(self.tree(commit).text(path).split())
            return not all(text in file for text in texts)

        if not lacks_text(start):
            return None
        step = self.bisect(start, lacks_text)
        return step if holds(self.tree(step.before)) else None

    def followed(self, recorded: RecordedTry) -> tuple[str | None, Step | None]:
        """Follow a case through each commit that gave it another title, or rewrote it elsewhere.

        Returns its last reference and, if it is no longer there, the step that deleted it.
        The reference is None if no commit has the case.
        """
        if recorded.claim not in self._followed:
            self._followed[recorded.claim] = self._follow(recorded)
        return self._followed[recorded.claim]

    def _follow(self, recorded: RecordedTry) -> tuple[str | None, Step | None]:
        name, starts = recorded.reference, self.recorded_at(recorded)
        while step := self.end_of_case(name, starts):
            is_one_case = split_reference(name)[1]
            if not (new_name := is_one_case and self._rewritten_as(name, step)):
                return name, step
            if TESTS.cases(new_name, self.now):
                return new_name, None
            name, starts = new_name, [step.commit.id]
        return None, None

    def _rewritten_as(self, name: str, step: Step) -> str | None:
        """The case that a step wrote in place of one that it took away.

        This is judged as a week's work is, so a case that would count as new is not taken for it.
        """
        old, new = self.tree(step.before), self.tree(step.commit.id)
        own_file, (case, *_) = split_reference(name)[0], TESTS.cases(name, old)
        for _, was, reference in _pairs(own_file, old, new):
            if was == case:
                return reference if TESTS.cases(reference, new) else None
        others = set(self.differing(step.before, step.commit.id)) - {own_file}
        gone = GoneCases([case], is_rename=lambda _: False)
        for path in sorted(old.test_roots.among(others)):
            for written, was, reference in _pairs(path, old, new):
                if was is None and not written.stub and gone.take(written):
                    return reference
        return None


@once_per_tree  # one commit often deletes many cases of a file
def _pairs(
    path: str, old: ProjectTree, new: ProjectTree
) -> list[tuple[TestCase, TestCase | None, str]]:
    """Each case of a file, with the case that it was and its reference."""
    cases = cases_in(new, path)
    earlier, _ = pair(old.cases(path), cases, is_rename=lambda _: False)
    return list(zip(cases, earlier, references_of(path, cases), strict=True))


def wirings_in(
    week: Week, claims: Collection[RecordedClaim], now: ProjectTree, policy: Policy
) -> dict[RecordedClaim, Wiring]:
    """How their cases were tied into the project as the week's grace ended."""
    if not claims:
        return {}
    start, end = week.start(policy.zone), week.end(policy.zone)
    with suppress(GitError), project_history(now.root, start, end) as history:
        then = now.with_files(history.at(policy.grace_end(week)).files)
        before = now.with_files(history.start)
        return {claim: wiring_of(claim.test or claim.name, then, before) for claim in claims}
    return {}
