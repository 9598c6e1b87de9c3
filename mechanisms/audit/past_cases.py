"""What git has of a recorded case: its earlier forms, and how the project used it then."""

import re
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import PurePosixPath

from ...host.file_history import FileVersion, committed_versions
from ...host.git import Blobs, Git, GitError
from ...host.project_files import Snapshot
from ...host.project_history import project_history
from ...models.evidence import Wiring
from ...models.policy import Policy
from ...models.week import Week
from ..kinds import split_reference
from ..novelty.case_work import pair, references_of
from ..project_tree import ProjectTree, once_per_tree
from ..sorts import TESTS
from ..wiring import wiring_of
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


@once_per_tree
def _committed_versions(path: str, now: ProjectTree) -> list[FileVersion]:
    return committed_versions(Git(now.root), path)


def _versions_of(path: str, now: ProjectTree) -> Generator[ProjectTree]:
    """The file as each commit left it, newest first. There are none outside a repository."""
    git = Git(now.root)
    with suppress(GitError), Blobs(git) as blobs:
        for version in _committed_versions(path, now):
            yield now.with_files(Snapshot((), {path: version.blob}, blobs))


def files_as_recorded(
    path: str, claims: Iterable[RecordedClaim], now: ProjectTree
) -> Iterator[tuple[RecordedClaim, bytes]]:
    """For each case, the latest version of the file that has it as it was. That loads best."""
    waiting = set(claims)
    with suppress(GitError), closing(_versions_of(path, now)) as versions:
        for then in versions:
            for claim in list(waiting):
                found = TESTS.resolve(claim.name, then)
                if found.parts and found.whole and claim.is_of(found.whole):
                    waiting.remove(claim)
                    yield claim, then.files.read(path) or b""
            if not waiting:
                return


def retitled(reference: str, now: ProjectTree) -> str | None:
    """Today's reference of a case that was edited and given another title, perhaps more than once.

    Each step is judged as a week's work is, so a case that would count as new is not taken for it.
    """
    path = split_reference(reference)[0]
    with suppress(GitError), closing(_versions_of(path, now)) as versions:
        since = [now]  # newest first, back to the last version that has the title
        for then in versions:
            since.append(then)
            if cases := TESTS.cases(reference, then):
                break
        else:
            return None
        case = cases[0]
        for old, new in pairwise(reversed(since)):
            earlier, _ = pair(old.cases(path), new.cases(path), is_rename=lambda _: False)
            if case not in earlier:
                return None
            case = new.cases(path)[earlier.index(case)]
        today = now.cases(path)
        return None if case.stub else references_of(path, today)[today.index(case)]
    return None


def deleted_module(output: str, now: ProjectTree) -> str | None:
    """One that Python cannot import and the project once had. It says the same of a package."""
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
