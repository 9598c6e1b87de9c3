"""Which commits had been written by a given moment, wherever a merge or a rebase has put them."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from .git import Git

_OLDER_COMMITS_READ = 100  # to see a false date that lies just behind the span of interest


class Written(NamedTuple):
    """What had been written by some moment."""

    tips: tuple[str, ...]  # with all that they descend from; the newest first
    rebased: tuple[str, ...] = ()  # without the later work that they now stand on; parents first


class Timeline(NamedTuple):
    """The recent commits behind one head. Any commit that is not listed is older than these."""

    head: str
    written: dict[str, int]  # in seconds. A rebase, an amend and a cherry-pick keep this date
    committed: dict[str, int]  # and renew this one
    parents: dict[str, list[str]]

    def date(self, commit: str) -> int:
        return self.written.get(commit, 0)

    def ancestors(self, commits: Iterable[str], known: Collection[str] = ()) -> set[str]:
        """The commits, and all that they descend from, as far as those that are `known`."""
        found: set[str] = set()
        waiting = list(commits)
        while waiting:
            commit = waiting.pop()
            if commit not in found and commit not in known:
                found.add(commit)
                waiting += self.parents.get(commit, ())
        return found

    def written_by(self, moment: int, without: Collection[str] = ()) -> Written:
        whole: set[str] = set()  # written in time, as were all their ancestors
        rebased: list[str] = []
        for commit in TopologicalSorter(self.parents).static_order():
            if self.date(commit) >= moment or commit in without:
                continue
            if whole.issuperset(self.parents.get(commit, ())):
                whole.add(commit)
            else:
                rebased.append(commit)
        tips = whole.difference(*(self.parents.get(commit, ()) for commit in whole))
        newest_first = sorted(tips, key=lambda commit: (-self.date(commit), commit))
        return Written(tuple(newest_first), tuple(rebased))

    def merged_between(self, start: int, end: int, written_from: int) -> set[str]:
        """The commits that the main line took in between two moments, and that are not too old."""
        return {
            commit
            for taker, commit in self._taken_in()
            if start <= self.date(taker) < end and self.date(commit) >= written_from
        }

    def arrived_since(self, moment: int) -> list[str]:
        """Commits written before the moment, but merged or rebased after it; the oldest first."""
        arrived = (
            commit
            for taker, commit in self._taken_in()
            if commit in self.written and self.date(commit) < moment <= self.committed[taker]
        )
        return sorted(arrived, key=self.date)

    def _taken_in(self) -> Iterator[tuple[str, str]]:
        """Each commit, after the one along first parents that brought it in: itself, or a merge."""
        main_line = [self.head]
        while (parents := self.parents[main_line[-1]]) and parents[0] in self.parents:
            main_line.append(parents[0])
        known = set(self.parents[main_line[-1]][:1])
        for taker in reversed(main_line):
            taken = self.ancestors([taker], known)
            known |= taken
            yield from ((taker, commit) for commit in taken)

    def misdated(self, boundaries: Sequence[int]) -> list[str]:
        """Commits that were made on one side of a boundary by date, and on the other by descent."""
        periods = {
            commit: bisect_right(boundaries, date) for commit, date in self.committed.items()
        }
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
    found = Timeline(head, {}, {}, {})
    older = 0
    with Git(root).start("rev-list", "--format=%ct %at", "--parents", head, "--") as listing:
        lines = map(bytes.decode, listing.stdout or ())
        for heading, dates in zip(lines, lines, strict=False):
            _, commit, *parents = heading.split()
            seconds = [int(date) for date in dates.split()] or [0]  # a damaged commit has none
            found.parents[commit] = parents
            found.committed[commit] = seconds[0]
            found.written[commit] = min(seconds)
            older += seconds[0] < since
            if older > _OLDER_COMMITS_READ:
                listing.kill()
                break
        else:
            Git.finish(listing)
    return found
