"""What was done in the operator's name, and which weeks still wait for a review."""

import math
from typing import NamedTuple

from ..ledgers.decisions import (
    Comment,
    CommentWithdrawn,
    DamageAccepted,
    FloorsLowered,
    KeyEnrolled,
    PolicyAccepted,
    SignOff,
    ThreadMarked,
)
from ..ledgers.facts import Facts
from ..ledgers.leverage_board import LeverageRow
from ..ledgers.rows import Row
from ..ledgers.signatures import IgnoredRow
from ..ledgers.weeks import WeekRow
from ..models.text import quoted


class OperatorAction(NamedTuple):
    row: Row
    summary: str
    is_review: bool = False
    ignored: IgnoredRow | None = None

    @property
    def state(self) -> str:
        if self.ignored:
            return "unchecked" if self.ignored.is_unchecked else "invalid"
        return "signed" if self.row.signature else "unsigned"

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.row.id,
            "at": self.row.timestamp,
            "action": self.summary,
            "state": self.state,
            "needsSignature": self.row.needs_signature or self.ignored is not None,
            "detail": self.ignored and self.ignored.cause,
        }

    def __str__(self) -> str:
        return f"{self.row.when}  {self.summary}"


def unreviewed(facts: Facts) -> list[WeekRow]:
    return [
        row
        for row in facts.weeks.winners()
        if not row.is_imported and facts.decisions.coverage_of(row) is None
    ]


def operator_actions(facts: Facts) -> list[OperatorAction]:
    """Everything in the ledgers that only the operator can have done, oldest first."""
    actions = [_recording(row) for row in facts.weeks.all_rows() if row.is_operators]
    actions += filter(None, map(_decision, facts.decisions.rows))
    actions += (_leverage_move(row) for row in facts.board.events if row.is_operators)
    return _in_time(actions)


def operator_log(facts: Facts) -> list[OperatorAction]:
    """The same, with the decisions that do not count among them."""
    return _in_time([*operator_actions(facts), *map(ignored_action, facts.signatures.ignored)])


def ignored_action(ignored: IgnoredRow) -> OperatorAction:
    return OperatorAction(ignored.row, summary_of(ignored.row), ignored=ignored)


def summary_of(row: Row) -> str:
    """Of a row that widens what the agent may do."""
    action = _leverage_move(row) if isinstance(row, LeverageRow) else _decision(row)
    return action.summary if action else "set the policy that later weeks or trials are held to"


def _in_time(actions: list[OperatorAction]) -> list[OperatorAction]:
    return sorted(actions, key=lambda action: action.row.seconds or math.inf)


def _recording(row: WeekRow) -> OperatorAction:
    verb = "rewrote" if row.reason else "recorded"
    return OperatorAction(row, f"{verb} {row.week} in the app", is_review=True)


def _leverage_move(row: LeverageRow) -> OperatorAction:
    summaries = {
        "win": f"logged a win for {row.name}",
        "live": f"made {row.name} live",
        "trial": f"started {row.name} on trial, unconfined",
    }
    return OperatorAction(row, summaries.get(row.status or row.event or "", "resumed routines"))


def _decision(row: Row) -> OperatorAction | None:
    match row:
        case SignOff():
            return OperatorAction(row, f"signed off {row.week}", is_review=True)
        case Comment():
            summary = f"commented on {row.week}: {quoted(row.text)}"
        case CommentWithdrawn():
            summary = f"withdrew a comment on {row.week}: {quoted(row.text)}"
        case ThreadMarked():
            summary = f"{'resolved' if row.resolved else 'reopened'} a thread of {row.week}"
        case PolicyAccepted():
            summary = f"accepted that {'; '.join(row.changes)}: {quoted(row.reason)}"
        case DamageAccepted():
            summary = f"accepted damage to the ledgers: {quoted(row.reason)}"
        case FloorsLowered():
            summary = f"lowered the floors of {row.week}: {quoted(row.reason)}"
        case KeyEnrolled() if row.handover:
            summary = f"replaced the key with {row.fingerprint}, by the old key's signature"
        case KeyEnrolled() if row.supersedes:
            summary = f"replaced a LOST key with {row.fingerprint}: {quoted(row.reason)}"
        case KeyEnrolled():
            summary = f"enrolled the key {row.fingerprint}"
        case _:
            return None
    return OperatorAction(row, summary)


def actions_to_show(facts: Facts, acknowledged: set[str] | None) -> list[OperatorAction]:
    """Those not yet acknowledged here; in a new checkout, the last review and all since.

    A review does not clear the list by itself, or forging one would hide what came before it.
    """
    actions = operator_actions(facts)
    if acknowledged is not None:
        return [action for action in actions if action.row.id not in acknowledged]
    reviews = [index for index, action in enumerate(actions) if action.is_review]
    return actions[max(reviews, default=0) :]
