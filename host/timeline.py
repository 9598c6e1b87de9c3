"""Which commits had been written by a given moment, on whichever parent of a merge they lie."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from .git import Git

_OLDER_COMMITS_READ = 100  # to see a false date that lies just behind the span of interest


class Timeline(Struct, frozen=True):
    """The recent commits behind one head. Any commit that is not listed is older than these."""

    head: str
    dates: dict[str, int]  # as committed, in seconds
    parents: dict[str, list[str]]

    def date(self, commit: str) -> int:
        return self.dates.get(commit, 0)

    def ancestors(self, commits: Iterable[str]) -> set[str]:
        """The commits, and all that they descend from."""
        found: set[str] = set()
        waiting = list(commits)
        while waiting:
            if (commit := waiting.pop()) not in found:
                found.add(commit)
                waiting += self.parents.get(commit, ())
        return found

    def main_line_at(self, moment: int) -> list[str]:
        """The last commit before the moment along first parents, if there is one."""
        commits = [self.head]
        while commits and self.date(commits[0]) >= moment:
            commits = self.parents[commits[0]][:1]
        return commits

    def tips_at(self, moment: int, without: Collection[str] = ()) -> list[str]:
        """The commits before the moment that no other of those follows, the newest first."""
        known = self.ancestors([self.head])
        earlier = {
            commit for commit in known if self.date(commit) < moment and commit not in without
        }
        parents = (parent for commit in earlier for parent in self.parents.get(commit, ()))
        behind = self.ancestors(parents)
        return sorted(earlier - behind, key=lambda commit: (-self.date(commit), commit))

    def merged_between(self, start: int, end: int, written_from: int) -> set[str]:
        """The commits that the main line took in between two moments, and that are not too old."""
        taken = self.ancestors(self.main_line_at(end)) - self.ancestors(self.main_line_at(start))
        return {commit for commit in taken if self.date(commit) >= written_from}

    def misdated(self, boundaries: Sequence[int]) -> list[str]:
        """Commits that lie on one side of a boundary by their date, and on the other by descent."""
        periods = {commit: bisect_right(boundaries, date) for commit, date in self.dates.items()}
        doubted: set[str] = set()
        for period in range(len(boundaries)):
            early = [commit for commit in periods if periods[commit] <= period]
            late = {commit for commit in self.ancestors(early) if periods.get(commit, 0) > period}
            if late:  # early commits descend from these, so either date may be the false one
                doubted |= late
                doubted.update(commit for commit in early if late & self.ancestors([commit]))
        return sorted(doubted, key=self.date)


@lru_cache(maxsize=8)  # a commit never changes, so an open UI need not ask again
def timeline(root: Path, head: str, since: int) -> Timeline:
    dates: dict[str, int] = {}
    parents: dict[str, list[str]] = {}
    older = 0
    with Git(root).start("rev-list", "--timestamp", "--parents", head, "--") as listing:
        for line in listing.stdout or ():
            date, commit, *own_parents = line.decode().split()
            parents[commit] = own_parents
            dates[commit] = int(date)
            older += dates[commit] < since
            if older > _OLDER_COMMITS_READ:
                listing.kill()
                break
        else:
            Git.finish(listing)
    return Timeline(head, dates, parents)
