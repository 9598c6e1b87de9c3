"""Problems over the weeks: which are back, and which Try was to solve each.

Every statement of one Problem has the id of its first. A row stores that id, and how long the
Problem has lasted, so no rewording breaks a link and only the latest weeks need be read.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from ..documents.tree import Node
from ..ledgers.weeks import RecordedWeeks, WeekRow
from ..mechanisms.reading.code.outline import digest
from ..models.draft import Attempt, Draft, Item, Problem, Recurrence, Try
from ..models.json_values import Json
from ..models.lines import Line, spaced
from ..models.near_copies import NearCopies, likeness
from ..models.paths import ItemPath, TreePath
from ..models.text import comparable, one_line, quoted, says_something, visible
from ..models.week import Week

RECENT_WEEKS = 13  # how far back a near copy is looked for


class StatedProblem(NamedTuple):
    week: Week
    medium: str
    text: str
    id: str


class ReturningProblem(NamedTuple):
    text: str  # in its latest words
    medium: str
    weeks: Sequence[str]  # all that state it, oldest first
    tried: Attempt | None  # the Try that should have ended it
    trying: Attempt | None  # a Try that was made since it was last stated

    @property
    def summary(self) -> str:
        parts = [f"{len(self.weeks)} weeks since {self.weeks[0]}"]
        if self.tried:
            parts.append(f"{quoted(self.tried.text)} ({self.tried.week}) was to solve it")
        if self.trying:
            parts.append(f"now {quoted(self.trying.text)} is to solve it")
        if not (self.tried or self.trying):
            parts.append("no Try is to solve it")
        return "; ".join(parts)

    def __str__(self) -> str:
        return f"{self.medium} {quoted(self.text, 120)}: {self.summary}"

    def to_json(self) -> Json:
        return {
            "text": self.text,
            "medium": self.medium,
            "weeks": list(self.weeks),
            "tried": self.tried and self.tried.to_json(),
            "trying": self.trying and self.trying.to_json(),
        }


def returning_problems(weeks: RecordedWeeks, week: Week, back: int = 1) -> list[ReturningProblem]:
    """The Problems that are back in the week's row or in the `back` recorded weeks before it."""
    rows = _rows_before(weeks, week)
    history = ProblemHistory(rows[-RECENT_WEEKS - back :])
    if row := weeks.winner(week):
        history.add(week, row.draft)
    return history.returning(since=rows[-back:][0].week if rows else week)


def returning_in(week: Week, linked: Draft) -> dict[ItemPath, ReturningProblem]:
    """The Problems that are back in a linked draft. No earlier week is read."""
    attempts = {
        id: Attempt(week=str(week), text=item.text)
        for _, item in linked.tries()
        for id in item.solved
    }
    found: dict[ItemPath, ReturningProblem] = {}
    for path, problem in _problems_in(linked).items():
        if earlier := problem.returned:
            weeks, trying = [*earlier.weeks, str(week)], attempts.get(problem.id)
            found[path] = ReturningProblem(problem.text, path.medium, weeks, earlier.tried, trying)
    return found


def problem_lines(problems: Iterable[ReturningProblem]) -> Iterator[Line]:
    for problem in problems:
        yield [(one_line(problem.text), ""), *spaced((problem.summary, "warn"))]


def solved_by(weeks: RecordedWeeks, week: Week, item: Try) -> list[str]:
    """The Problems that a recorded Try was built for, in their words of that time."""
    if not item.solved:
        return []
    rows = [row for row in weeks.winners() if row.week <= week]
    history = ProblemHistory(rows[-RECENT_WEEKS - 1 :])
    texts = {stated.id: stated.text for stated in history.stated}
    named = zip(item.solved, item.solves, strict=False)
    return [texts.get(history.first_id(id), name) for id, name in named]


class ProblemHistory:
    def __init__(self, rows: Iterable[WeekRow]) -> None:
        self.stated: list[StatedProblem] = []  # oldest first
        self._copies = NearCopies[StatedProblem]()
        self._first_ids: dict[str, str] = {}  # of those whose rows stored no link
        self._weeks: dict[str, set[str]] = {}
        self._attempts: dict[str, list[Attempt]] = {}
        for row in rows:
            self.add(row.week, row.draft)

    def add(self, week: Week, recorded: Draft) -> None:
        """Add the next week. Near copies are linked too, as imported and old rows hold no links."""
        of_week: list[StatedProblem] = []
        for path, problem in _problems_in(recorded).items():
            own_id = problem.id or _new_id(week, path, problem)
            if not problem.returned and (copy := self.near_copy(week, path.medium, problem.text)):
                self._first_ids[own_id] = copy.id
            id, earlier = self.first_id(own_id), problem.returned or Recurrence()
            self._weeks.setdefault(id, set()).update(earlier.weeks, [str(week)])
            if earlier.tried:
                self._attempts.setdefault(id, [earlier.tried])
            of_week.append(StatedProblem(week, path.medium, problem.text, id))
        for stated in of_week:
            self.stated.append(stated)
            self._copies.add(stated.text, stated)
        for _, item in recorded.tries():
            for id in map(self.first_id, item.solved):
                self._attempts.setdefault(id, []).append(Attempt(week=str(week), text=item.text))

    def first_id(self, id: str) -> str:
        return self._first_ids.get(id, id)

    def near_copy(self, week: Week, medium: str, text: str) -> StatedProblem | None:
        """The recent Problem most like this text. The same medium, then the latest, wins a tie."""
        return max(
            (copy for copy in self._copies.of(text) if copy.week >= week - RECENT_WEEKS),
            key=lambda copy: (likeness(text, copy.text), copy.medium == medium, copy.week),
            default=None,
        )

    def recurrence(self, id: str) -> Recurrence | None:
        """What a later week stores on stating that Problem."""
        if id not in self._weeks:
            return None
        attempts = self._attempts.get(id, [None])
        return Recurrence(weeks=sorted(self._weeks[id]), tried=attempts[-1])

    def returning(self, since: Week) -> list[ReturningProblem]:
        latest = {stated.id: stated for stated in self.stated if stated.week >= since}
        found = [
            self._returning(stated) for id, stated in latest.items() if len(self._weeks[id]) > 1
        ]
        return sorted(found, key=lambda problem: -len(problem.weeks))

    def _returning(self, latest: StatedProblem) -> ReturningProblem:
        tried = trying = None
        for attempt in self._attempts.get(latest.id, ()):
            if attempt.week < str(latest.week):
                tried = attempt
            else:
                trying = attempt
        weeks = sorted(self._weeks[latest.id])
        return ReturningProblem(latest.text, latest.medium, weeks, tried, trying)


class BadLink(NamedTuple):
    field: TreePath
    name: str
    matches: Sequence[StatedProblem]  # none, or several
    others: Sequence[StatedProblem]  # what it could have named


class ProblemLinks:
    """What a draft's `repeats` and `solves` name, and which of its Problems are near copies."""

    def __init__(self, weeks: RecordedWeeks, week: Week, draft: Draft) -> None:
        self._weeks, self._week = weeks, week
        self._recent = _history_before(weeks, week)
        row = weeks.winner(week)
        self._rewritten = row.draft if row else Draft()
        self._draft = draft
        self.bad: list[BadLink] = []
        self.problems = {
            path: self._link_problem(path, item) for path, item in self._written.items()
        }
        self._solved = {path: self._solved_ids(path, item) for path, item in draft.tries()}

    def as_recorded(self, path: ItemPath, item: Item) -> Item:
        if problem := self.problems.get(path):
            return item.with_changes(id=problem.id, returned=problem.returned)
        if solved := self._solved.get(path):
            return item.with_changes(solved=solved)
        return item

    @cached_property
    def linked(self) -> Draft:
        return self._draft.with_items(self.as_recorded)

    def offers(self, path: ItemPath, typed: str) -> list[StatedProblem]:
        """What the item could name: each Problem once, its own medium's and the latest first."""
        stated = self._recent.stated
        if path.section == "tryNext":
            stated = [*stated, *self._stated_in_draft]
        wanted = comparable(typed)
        latest = {found.id: found for found in stated if wanted in comparable(found.text)}
        newest_first = sorted(latest.values(), key=lambda found: found.week, reverse=True)
        # A name that stands is never swapped for another by a mere Enter.
        return sorted(
            newest_first,
            key=lambda found: (
                comparable(found.text) != wanted,
                not comparable(found.text).startswith(wanted),
                found.medium != path.medium,
            ),
        )

    @cached_property
    def _written(self) -> dict[ItemPath, Problem]:
        return _problems_in(self._draft)

    @cached_property
    def _stated_in_draft(self) -> list[StatedProblem]:
        week = self._week
        return [
            StatedProblem(week, path.medium, item.text, item.id or _new_id(week, path, item))
            for path, item in self.problems.items()
        ]

    def _link_problem(self, path: ItemPath, problem: Problem) -> Problem:
        was_path, was = self._recorded_version(path, problem)
        history, id = self._recent, ""
        if was.returned and _is_same_link(problem, was):
            id = history.first_id(was.id)
        elif visible(problem.repeats):
            history, id = self._resolve_name(path, ("repeats",), problem.repeats, own=())
        elif copy := history.near_copy(self._week, path.medium, problem.text):
            id = copy.id
        if id:
            return problem.with_changes(id=id, returned=history.recurrence(id) or was.returned)
        if was.text and not was.returned:  # later weeks may know it by its old words
            id = was.id or _new_id(self._week, was_path, was)
        is_implied = id == _new_id(self._week, path, problem)
        return problem.with_changes(id="" if is_implied else id, returned=None)

    def _recorded_version(self, path: ItemPath, problem: Problem) -> tuple[ItemPath, Problem]:
        """The recorded Problem in these words or nearly, or else the one whose place it has."""
        recorded = _problems_in(self._rewritten)
        unchanged = {comparable(item.text) for item in self._written.values()}
        candidates: list[tuple[tuple[bool, float, bool], ItemPath]] = []
        for old_path, old in recorded.items():
            is_same = comparable(old.text) == comparable(problem.text)
            is_free = comparable(old.text) not in unchanged
            near = likeness(old.text, problem.text)
            if is_same or (is_free and (near or old_path == path)):
                candidates.append(((is_same, near, old_path.medium == path.medium), old_path))
        if not candidates:
            return path, Problem()
        _, best = max(candidates, key=lambda candidate: candidate[0])
        return best, recorded[best]

    def _solved_ids(self, path: ItemPath, item: Try) -> list[str]:
        if not item.solves:
            return []
        kept: dict[str, str] = {}
        for old_path, old in self._rewritten.tries():
            if old_path.medium == path.medium:
                kept.update(zip(old.solves, old.solved, strict=False))
        return [
            kept.get(name)
            or self._resolve_name(path, ("solves", index), name, self._stated_in_draft)[1]
            for index, name in enumerate(item.solves)
        ]

    def _resolve_name(
        self, path: ItemPath, field: TreePath, name: str, own: Sequence[StatedProblem]
    ) -> tuple[ProblemHistory, str]:
        """The Problem's id, or none for a bad link. Old weeks are read only if need be."""
        history = self._recent
        matches = _problems_matching(name, path.medium, [*history.stated, *own])
        if not matches and (last_stated := _last_stated(self._weeks, self._week, name)):
            history = _history_before(self._weeks, self._week, last_stated)
            matches = _problems_matching(name, path.medium, history.stated)
        if not matches:  # the draft's own Problem may have been reworded in the file
            matches = [found for found in own if likeness(name, found.text)]
            matches = matches if len(matches) == 1 else []
        if len(matches) == 1:
            return history, matches[0].id
        self.bad.append(BadLink(path.to(*field), name, matches, [*self._recent.stated, *own]))
        return history, ""


def with_links_followed(before: Node, after: Node) -> Node:
    """An edited draft in which each `solves` that named a reworded Problem has its new words.

    A name is left alone if it still fits its Problem, or if the edit itself wrote it.
    """
    old, new = _written_problems(before), _written_problems(after)
    if all(new[uid] == was for uid, was in old.items() if uid in new):
        return after
    old_names = {(medium, name) for medium, _, name in _solves_entries(before)}
    for medium, path, name in list(_solves_entries(after)):
        matches = _problems_matching(name, medium, list(old.values()))
        if (medium, name) in old_names and len(matches) == 1:
            reworded = new.get(matches[0].id)
            if reworded and not comparable(reworded.text).startswith(comparable(name)):
                after = after.set(path, one_line(reworded.text))
    return after


class _WrittenProblem(NamedTuple):
    medium: str
    text: str
    id: int  # its node's uid, which outlasts a rewording


def _written_problems(root: Node) -> dict[int, _WrittenProblem]:
    return {
        item.uid: _WrittenProblem(name, text, item.uid)
        for name, medium in (root.child("media") or Node()).fields.items()
        for item in medium.items_at(("problem",))
        if says_something(text := item.text_at(("text",)))
    }


def _solves_entries(root: Node) -> Iterator[tuple[str, TreePath, str]]:
    """The medium, path and text of each name in a `solves`."""
    for name, medium in (root.child("media") or Node()).fields.items():
        for index, item in enumerate(medium.items_at(("tryNext",))):
            for number, entry in enumerate(item.items_at(("solves",))):
                yield name, ("media", name, "tryNext", index, "solves", number), entry.text


_Named = TypeVar("_Named", StatedProblem, _WrittenProblem)


def _problems_matching(name: str, medium: str, stated: Sequence[_Named]) -> list[_Named]:
    """The distinct Problems with this text or, failing that, with this start."""
    wanted = comparable(name)
    starting = [found for found in stated if wanted and comparable(found.text).startswith(wanted)]
    matches = [found for found in starting if comparable(found.text) == wanted] or starting
    # No name could tell the same words apart, so the item's own medium and the latest week win.
    matches.sort(key=lambda found: found.medium == medium)
    by_words = {comparable(found.text): found for found in matches}
    return list({found.id: found for found in by_words.values()}.values())


def _is_same_link(problem: Problem, recorded: Problem) -> bool:
    if problem.repeats or recorded.repeats:
        return problem.repeats == recorded.repeats
    return comparable(problem.text) == comparable(recorded.text)


def _problems_in(draft: Draft) -> dict[ItemPath, Problem]:
    return {
        ItemPath(name, "problem", index): problem
        for name, medium in draft.media.items()
        for index, problem in enumerate(medium.problem)
        if says_something(problem.text)
    }


def _new_id(week: Week, path: ItemPath, problem: Problem) -> str:
    return digest(str(week), path.medium, comparable(problem.text))


def _rows_before(weeks: RecordedWeeks, week: Week) -> list[WeekRow]:
    return [row for row in weeks.winners() if row.week < week]


def _last_stated(weeks: RecordedWeeks, week: Week, name: str) -> Week | None:
    wanted = comparable(name)
    return next((its for its, text in _all_texts(weeks, week) if text.startswith(wanted)), None)


# The app checks the draft on each key, so these two remember their answers.


@lru_cache(maxsize=1)
def _all_texts(weeks: RecordedWeeks, week: Week) -> list[tuple[Week, str]]:
    """The week and the text of every earlier Problem, the latest first."""
    return [
        (row.week, comparable(problem.text))
        for row in reversed(_rows_before(weeks, week))
        for medium in row.body.media.values()
        for problem in medium.problem
    ]


@lru_cache(maxsize=4)
def _history_before(weeks: RecordedWeeks, week: Week, old: Week | None = None) -> ProblemHistory:
    """The history of the recent weeks and, with `old`, of as many weeks from that one on."""
    rows = _rows_before(weeks, week)
    older = [row for row in rows[:-RECENT_WEEKS] if old and row.week >= old]
    return ProblemHistory([*older[:RECENT_WEEKS], *rows[-RECENT_WEEKS:]])
