"""The operator's decisions: the accepted policy, comments and sign-offs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .rows import Row, WeekRow, Weeks, in_order
from .week import Week


@dataclass(frozen=True)
class Comment:
    id: str
    medium: str
    section: str
    item: str  # the item's text when the comment was made
    text: str


class Decisions:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list({row.id: row for row in rows}.values())

    def of(self, action: str) -> list[Row]:
        return [row for row in self.rows if row.text("action") == action]

    @cached_property
    def policies(self) -> list[Row]:
        """Each policy that became the baseline. The last is in force."""
        return in_order(
            row for row in self.rows if row.text("action") in ("baseline", "accept-policy")
        )

    @cached_property
    def limits(self) -> list[Row]:
        """Each policy whose limits on automations became binding. The last is in force."""
        return in_order(self.of("limits"))

    def week_floors(self, week: Week | None) -> Row | None:
        """The operator's lowering of the floors for this week alone."""
        rows = in_order(row for row in self.of("week-floors") if row.text("week") == str(week))
        return rows[-1] if rows else None

    def pending_comments(self, week: Week, weeks: Weeks) -> list[Comment]:
        """The week's comments that were neither withdrawn nor answered in a recorded row."""
        closed = {id_ for row in self.rows for id_ in row.texts("withdraws")}
        closed.update(id_ for row in weeks.rows(week) for id_ in row.texts("answers"))
        return [
            Comment(row.id, *map(row.text, ("medium", "section", "item", "comment")))
            for row in self.of("comment")
            if row.text("week") == str(week) and row.id not in closed
        ]

    def has_reviewed(self, row: WeekRow) -> bool:
        """Whether the operator recorded this very row, or signed it off."""
        return row.via == "tui" or row.id in self._signed_off

    @cached_property
    def _signed_off(self) -> set[str]:
        return {row.text("row") for row in self.of("sign-off")}
