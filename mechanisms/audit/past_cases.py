"""What git has of a recorded case: its earlier forms, and how the project used it then."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePosixPath

from ...host.file_history import FileVersion, committed_versions
from ...host.git import Blobs, Git, GitError
from ...host.project_files import Snapshot
from ...host.project_history import project_history
from ...models.evidence import Wiring
from ...models.policy import Policy
from ...models.week import Week
from ..existence import TESTS
from ..kinds import split_reference
from ..novelty.case_work import pair, references_of
from ..proofs.wiring import wiring_of
from ..reading.code.outline import TestCase
from ..reading.project_tree import ProjectTree, once_per_tree
from .in_force import RecordedClaim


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


class _FileHistory:
    """A test file as each commit left it, newest first.

    Parsing every version of a long file takes minutes, so their texts say which are worth it.
    """

    def __init__(self, path: str, now: ProjectTree, blobs: Blobs) -> None:
        self._path, self._now = path, now
        self.versions = [
            now.with_files(Snapshot((), {path: version.blob}, blobs))
            for version in _committed_versions(path, now)
        ]

    def has_text(self, version: ProjectTree, text: str) -> bool:
        """Whether the version holds this text, however it is indented."""
        pattern = rb"\s+".join(map(re.escape, text.encode(errors="replace").split()))
        return re.search(pattern, version.files.read(self._path) or b"") is not None

    def with_title(self, reference: str) -> list[ProjectTree]:
        title = split_reference(reference)[1].rpartition("::")[2]
        return [version for version in self.versions if self.has_text(version, title)]

    def as_recorded(self, claim: RecordedClaim) -> ProjectTree | None:
        """The latest version that has the case as it was recorded."""

        def has_it(version: ProjectTree) -> bool:
            found = TESTS.resolve(claim.name, version)
            return bool(found.parts and found.whole and claim.is_of(found.whole))

        titled = self.with_title(claim.name)
        # Most often the case was edited once, and it is in the last version before that.
        today = [case.text for case in TESTS.cases(claim.name, self._now)]
        older = (one for one in titled if not any(self.has_text(one, text) for text in today))
        if (version := next(older, None)) and has_it(version):
            return version
        # After more edits, or one of its set-up, the recorded form is likely to be the oldest.
        start = self.versions.index(titled[0]) if titled else 0
        index = bisect_left(
            self.versions, True, start, key=lambda one: one not in titled or has_it(one)
        )
        return next(filter(has_it, [*self.versions[index : index + 1], *self.versions]), None)


@once_per_tree
def _committed_versions(path: str, now: ProjectTree) -> list[FileVersion]:
    return committed_versions(Git(now.root), path)


def files_as_recorded(
    path: str, claims: Iterable[RecordedClaim], now: ProjectTree
) -> Iterator[tuple[RecordedClaim, bytes]]:
    """For each case, the latest version of the file that has it as it was. That loads best."""
    with suppress(GitError), Blobs(Git(now.root)) as blobs:
        history = _FileHistory(path, now, blobs)
        for claim in claims:
            if version := history.as_recorded(claim):
                yield claim, version.files.read(path) or b""


def retitled(reference: str, now: ProjectTree) -> str | None:
    """Today's reference of a case that was edited and given another title, perhaps more than once.

    Each step is judged as a week's work is, so a case that would count as new is not taken for it.
    """
    path = split_reference(reference)[0]
    with suppress(GitError), Blobs(Git(now.root)) as blobs:
        history = _FileHistory(path, now, blobs)
        likeliest_first = (*history.with_title(reference), *history.versions)
        if not (
            last := next((one for one in likeliest_first if TESTS.cases(reference, one)), None)
        ):
            return None
        case = TESTS.cases(reference, last)[0]
        since = [now, *history.versions[: history.versions.index(last) + 1]]
        for old, new in pairwise(reversed(since)):
            is_untouched = all(history.has_text(new, text) for text in (case.text, *case.names))
            if is_untouched and new is not now:
                continue
            earlier, _ = pair(old.cases(path), new.cases(path), is_rename=lambda _: False)
            steps = zip(earlier, new.cases(path), strict=True)
            same = (later for one, later in steps if one and _is_same(one, case))
            if not (case := next(same, None)):
                return None
        today = now.cases(path)
        return None if case.stub else references_of(path, today)[today.index(case)]
    return None


def _is_same(case: TestCase, other: TestCase) -> bool:
    """Whether they differ at most in their place and their layout."""
    return list(case.names) == list(other.names) and case.text.split() == other.text.split()


def deleted_module(output: str, now: ProjectTree) -> str | None:
    """The module that Python could not import, if the project once had it and has deleted it."""
    if not (missing := re.search(r"No module named '(\w+)'", output)):
        return None
    paths = (f"{missing[1]}.py", f"{missing[1]}/*.py")
    listed = (file for file in now.files.paths if any(map(PurePosixPath(file).match, paths)))
    if any(map(now.has, listed)):
        return None
    with suppress(GitError):
        if Git(now.root).run(
            "rev-list", "-1", "HEAD", "--", *(f":(glob)**/{path}" for path in paths)
        ):
            return missing[1]
    return None
