"""What each mechanism gained in a week and its grace, and which of that is still free."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, partial

from ..host.project_history import LaterVersion, ProjectHistory
from ..ledgers.facts import Facts
from ..models.draft import Citation
from ..models.policy import WINDOWS, WindowName
from ..models.receipts import Gain, Work
from ..models.week import Week
from .consolidation import consolidation
from .counted_work import CountedWork
from .history_window import HistoryWindow
from .project_tree import ProjectTree
from .sorts import FILES, SORTS
from .sorts.sort import MechanismSort


class WeeklyGains:
    """A week's windows: to its end and, if that is past, to the end of its grace."""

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
        self._counted = CountedWork(facts.weeks, week, self.windows, self._window_to)
        self._works: dict[tuple[MechanismSort, str], Work] = {}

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

    def work(self, sort: MechanismSort, reference: str) -> Work:
        if (sort, reference) not in self._works:
            try:
                self._works[sort, reference] = self._work(sort, reference)
            except OSError as error:
                self._works[sort, reference] = Work(doubt=f"{reference}: {error.strerror}")
        return self._works[sort, reference]

    def _work(self, sort: MechanismSort, reference: str) -> Work:
        """Work in the days of grace counts only for what gained nothing in the week itself.

        That leaves the rest of it for the next week.
        """
        work_in = partial(sort.work, reference)
        gains: list[Gain] = []
        work = Work()
        for window in self.windows:
            work = work_in(window)
            free = [gain for gain in gains if not gain.counted_in]
            known = {gain.name for gain in free} | {gain.source for gain in free}
            known_ids = {gain.id for gain in gains}
            fresh = [
                gain for gain in work.gains if gain.name not in known and gain.id not in known_ids
            ]
            gains += self._counted.marked(self._dated(fresh, window, work_in), work_in)
        return Work(gains) if gains else self._with_its_date(work, sort, reference)

    @cached_property
    def _written_earlier(self) -> dict[str, int]:
        return self._history.written_earlier()

    def _with_its_date(self, work: Work, sort: MechanismSort, reference: str) -> Work:
        """Why there is no gain, where old work has only now been merged and so looks new."""
        mechanism = sort.resolve(reference, self._now).whole if self._written_earlier else None
        for path in (*mechanism.hashes, mechanism.source) if mechanism else ():
            if path not in self._written_earlier:
                continue
            zone = self._facts.policy.zone
            day = datetime.fromtimestamp(self._written_earlier[path], zone).date()
            why_not = f"a change to {path} was merged or rebased since, but written on {day}"
            if path in self.windows[-1].touched:
                why_not = f"{work.why_not}; {why_not}"
            fix = f"Work counts in the week that wrote it, here {Week.containing(day)}. "
            return work._replace(why_not=why_not, fix=f"{fix}Set `status: existing`.")
        return work

    def _dated(
        self, gains: list[Gain], window: HistoryWindow, work_in: "partial[Work]"
    ) -> list[Gain]:
        """The gains, each with its window and with whether it is committed yet."""
        dirty = window.later.uncommitted
        committed: set[str] = set()
        if any(gain.file in dirty for gain in gains):
            at_head = self._window_to(window.later.committed.commit)
            committed = {gain.id for gain in work_in(at_head).gains}
        return [
            gain._replace(
                window=window.name,
                is_uncommitted=gain.file in dirty and gain.id not in committed,
            )
            for gain in gains
        ]

    def work_in_file(self, path: str) -> Work:
        """A file that defines commands, jobs or rules counts by those, and not twice."""
        works: list[Work] = []
        if any(path in window.touched for window in self.windows):
            for sort in SORTS:
                works += (self.work(sort, name) for name in sort.defined_in(path, self._now))
        if own := [gain for work in works for gain in work.gains if gain.file == path]:
            return Work([gain._replace(mechanism="", is_indirect=False) for gain in own])
        return self.work(FILES, path)

    def consolidation(self, citation: Citation, gone: Sequence[str]) -> Work:
        def work_in(window: HistoryWindow) -> Work:
            return consolidation(citation, gone, window)

        for window in self.windows:
            if gains := [gain._replace(window=window.name) for gain in work_in(window).gains]:
                return Work(self._counted.marked(gains, work_in))
        return work_in(self.windows[-1])
