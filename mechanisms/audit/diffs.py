"""The code that an incident changed: a mechanism as it was before, and as it is."""

from collections.abc import Iterator

from ...host.git import GitError
from ...models.evidence import MechanismState
from ...models.paths import leaves_project
from ..existence import TESTS
from ..kinds import split_reference
from ..reading.project_tree import ProjectTree
from .code import piece_named
from .entry import Diff
from .past import Past
from .snapshots import snapshot_of

_MOST_FILES = 3  # of a commit that broke a mechanism without touching it


def diffs_of(found: MechanismState, past: Past) -> list[Diff]:
    """It is empty if no commit is known, or if the repository has lost it."""
    if not (found.last_good and past.tree(found.last_good).files.paths):
        return []
    try:
        if found.is_about_a_run or found.state == "unwired":
            return _of_the_commit(found, past)
        return [diff for diff in _of_the_mechanism(found, past) if diff.before != diff.after]
    except (OSError, GitError):
        return []


def _of_the_commit(found: MechanismState, past: Past) -> list[Diff]:
    """Only code is shown, since a report must hold no rows of the project's data."""
    old, new = past.tree(found.last_good), past.tree(found.commit)
    files = list(filter(old.is_code, past.differing(found.last_good, found.commit)))
    if len(files) > _MOST_FILES:
        return []
    return [Diff(file, old.text(file), new.text(file)) for file in files]


def _of_the_mechanism(found: MechanismState, past: Past) -> Iterator[Diff]:
    old, now = past.tree(found.last_good), past.now
    file, before = _code_of(found.name_before, old)
    file_today, after = _code_of(found.name_today, now)
    yield Diff(file, before, after)
    snapshot, snapshot_today = (
        snapshot_of(found.name_before, old),
        snapshot_of(found.name_today, now),
    )
    if after and snapshot != snapshot_today:
        yield Diff(f"the snapshot of {file}", snapshot or "", snapshot_today or "")
    elif before == after and found.version and TESTS.cases(found.name_today, now):
        yield Diff(file, old.text(file), now.text(file_today))  # a helper or the set-up was edited
    for name in found.detail.split(", ") if found.state == "changed" else ():
        if not leaves_project(name) and now.has(name):  # a file that the command runs
            yield Diff(name, old.text(name), now.text(name))


def _code_of(reference: str, tree: ProjectTree) -> tuple[str, str]:
    """A mechanism's file and its text, which is empty if the tree does not have it."""
    file, part = split_reference(reference)
    if part and (cases := TESTS.cases(reference, tree)):
        return file, "\n\n".join(case.text for case in cases)
    piece = piece_named(reference, tree)
    return (piece.file, piece.text) if piece else (file, "")
