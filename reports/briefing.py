"""What the operator should know on opening the app."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ..models.facts import Facts
from ..models.leverage import Event
from ..models.rows import Row, WeekRow
from ..models.text import quoted


@dataclass(frozen=True)
class OperatorAction:
    row: Row
    summary: str
    is_review: bool = False

    def __str__(self) -> str:
        return f"{self.row.when}  {self.summary}"


def unreviewed(facts: Facts) -> list[WeekRow]:
    return [
        row
        for row in facts.weeks.winners()
        if not row.is_imported and not facts.decisions.has_reviewed(row)
    ]


def operator_actions(facts: Facts) -> list[OperatorAction]:
    """Everything in the ledgers that only the operator can have done, oldest first."""
    actions = [
        OperatorAction(row, f"{'rewrote' if row.reason else 'recorded'} {week} in the app", True)
        for week in facts.weeks
        for row in facts.weeks.rows(week)
        if row.via == "tui"
    ]
    actions += filter(None, map(_decision, facts.decisions.rows))
    actions += (
        _at_the_gate(row, event) for row, event in facts.board.events if event.by == "operator"
    )
    return sorted(actions, key=lambda one: one.row.recorded_at or datetime.max.replace(tzinfo=UTC))


def _at_the_gate(row: Row, event: Event) -> OperatorAction:
    words = {
        "win": f"logged a win for {event.name}",
        "live": f"made {event.name} live",
        "trial": f"started {event.name} on trial, unconfined",
    }
    return OperatorAction(
        row, words.get(event.status or event.event or "", f"{event.event}d routines")
    )


def _decision(row: Row) -> OperatorAction | None:
    week, words = row.text("week"), quoted(row.text("comment"))
    match row.text("action"):
        case "sign-off":
            return OperatorAction(row, f"signed off {week}", True)
        case "comment":
            return OperatorAction(row, f"commented on {week}: {words}")
        case "withdraw":
            return OperatorAction(row, f"withdrew a comment on {week}: {words}")
        case "accept-policy":
            changes = "; ".join(row.texts("changes"))
            return OperatorAction(row, f"accepted that {changes}: {quoted(row.text('reason'))}")
        case "accept-damage":
            return OperatorAction(
                row, f"accepted damage to the ledgers: {quoted(row.text('reason'))}"
            )
        case "week-floors":
            return OperatorAction(
                row, f"lowered the floors of {week}: {quoted(row.text('reason'))}"
            )
        case _:
            return None


def actions_to_show(facts: Facts, acknowledged: set[str] | None) -> list[OperatorAction]:
    """Those not yet acknowledged here; in a new checkout, the last review and all since.

    A review does not clear the list by itself, or forging one would hide what came before it.
    """
    actions = operator_actions(facts)
    if acknowledged is not None:
        return [action for action in actions if action.row.id not in acknowledged]
    return actions[max((i for i, action in enumerate(actions) if action.is_review), default=0) :]
