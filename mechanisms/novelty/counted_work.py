"""Which pieces of a week's work already back a Try of another week.

Weeks overlap: by the days of grace, by work that was recorded before it was committed, and by a
branch that was written in one week and merged in the next.
"""

from collections.abc import Sequence

from ...ledgers.weeks import RecordedWeeks
from ...models.evidence import Novelty
from ...models.receipts import WorkPiece
from ...models.week import Week


class CountedWork:
    """What the rows of other weeks have counted already."""

    def __init__(self, weeks: RecordedWeeks, week: Week) -> None:
        self._weeks, self._week = weeks, week
        neighbours = filter(None, map(weeks.winner, (week - 1, week + 1)))
        self._nearby = [
            (row.week, evidence.novelty)
            for row in neighbours
            for evidence in row.evidence().values()
            if evidence.novelty
        ]

    def marked(self, pieces: Sequence[WorkPiece]) -> list[WorkPiece]:
        """The pieces, each with the week that counted it, if one did."""
        by_source = self._counted_by_format_1(pieces)
        marked: list[WorkPiece] = []
        for piece in pieces:
            week = self._counted_in(piece) or by_source.get(piece.name)
            along = self._counted_along(piece) if week else ()
            marked.append(piece._replace(counted_in=week, counted_along=along))
        return marked

    def _counted_along(self, piece: WorkPiece) -> list[str]:
        stored = filter(None, (novelty.piece for _, novelty in self._nearby))
        same = (was for was in stored if was.id == piece.id or was.name == piece.name)
        return [piece_id for was in same for piece_id in was.along]

    def _counted_in(self, piece: WorkPiece) -> Week | None:
        if others := self._weeks.weeks_that_counted(piece.id) - {self._week}:
            return min(others)
        if not piece.size:
            return None
        # It may have been edited since, and is still the same work unless it checks more.
        for week, novelty in self._nearby:
            if novelty.piece is None or novelty.piece.name != piece.name:
                continue
            if week > self._week:
                is_same = piece.window == "grace"
            else:
                is_same = novelty.piece.size >= piece.size and _may_overlap(novelty, piece)
            if is_same:
                return week
        return None

    def _counted_by_format_1(self, pieces: Sequence[WorkPiece]) -> dict[str, Week]:
        """A row of format 1 names only the file or command, so each Try uses up one piece of it."""
        taken: dict[str, Week] = {}
        for week, novelty in self._nearby:
            is_shared = novelty.window == "grace" or novelty.uncommitted
            for source in (change.name for change in novelty.line_changes if change.counted):
                for piece in pieces:
                    overlaps = piece.window == "grace" if week > self._week else is_shared
                    if overlaps and piece.source == source and piece.name not in taken:
                        taken[piece.name] = week
                        break
        return taken


def _may_overlap(earlier: Novelty, piece: WorkPiece) -> bool:
    """Whether the earlier week may have counted work that git dates in this one.

    It cannot have if its work was committed in time and the case was there as this week began.
    """
    return earlier.window == "grace" or earlier.uncommitted or not piece.before
