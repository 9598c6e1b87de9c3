"""What only the operator does: comment, withdraw a comment, and sign a week off."""

from collections.abc import Sequence

from ...host import clock
from ...ledgers.ledger import DECISIONS
from ...ledgers.policy_file import load_policy
from ...ledgers.token_shapes import token_shapes
from ...ledgers.workspace import Workspace
from ...models.decisions import Comment
from ...models.facts import Facts
from ...models.findings import Location
from ...models.rows import Json, Row, WeekRow
from ...models.week import Week


def comment(
    workspace: Workspace,
    week: Week,
    path: Location,
    item: str,
    text: str,
    replaces: Sequence[Comment] = (),
) -> Row:
    """Keep a comment outside the draft, where deleting it from the file cannot close it."""
    item = token_shapes(workspace).without_tokens(item)  # the comment may be about that very token
    about = {"medium": path[1], "section": path[2], "item": item, "comment": text}
    return _decide(workspace, "comment", week, about | _withdrawing(replaces))


def withdraw(workspace: Workspace, week: Week, comments: Sequence[Comment]) -> Row:
    words = token_shapes(workspace).without_tokens(" / ".join(one.text for one in comments))
    return _decide(workspace, "withdraw", week, {"comment": words} | _withdrawing(comments))


def why_not_sign_off(row: WeekRow, facts: Facts) -> str | None:
    if row.is_imported:
        return "an imported week is not reviewed"
    if row is not facts.weeks.winner(row.week):
        return "only a week's winning row can be signed off"
    return "it is already reviewed" if facts.decisions.has_reviewed(row) else None


def sign_off(workspace: Workspace, row: WeekRow) -> Row:
    return _decide(workspace, "sign-off", row.week, {"row": row.id})


def _withdrawing(comments: Sequence[Comment]) -> Json:
    return {"withdraws": [one.id for one in comments]} if comments else {}


def _decide(workspace: Workspace, action: str, week: Week, content: Json) -> Row:
    now = clock.now().astimezone(load_policy(workspace).zone)
    with workspace.locked():
        row = {"action": action, "week": str(week), **content}
        return DECISIONS.append(workspace, row, "tui", now)
