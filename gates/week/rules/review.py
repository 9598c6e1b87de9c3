"""The conversation with the operator, and the look back at the previous week."""

from collections.abc import Iterator

from ....models.decisions import Comment
from ....models.draft import Exchange, Item
from ....models.findings import Finding, Location
from ....models.text import comparable, one_line, quoted, says_something, visible
from ..case import Case


def comments_are_answered(case: Case) -> Iterator[Finding]:
    for path, item in case.draft.items():
        for exchange in _exchanges(item):
            if not says_something(exchange.reply):
                message = f"the operator's comment has no reply: {quoted(exchange.comment, 400)}"
                fix = "Repair the item if it needs it, and answer in `reply` beside the comment."
                yield Finding("review.open", (*path, "review"), message, fix)
    for comment, (path, is_present) in place_comments(case).items():
        if not is_present:
            message = f"the operator's comment on {quoted(comment.item)} was removed, not answered"
            fix = (
                "Put it back with a reply, on that item or the one that replaced it: "
                f"review: {{comment: {quoted(comment.text, 100_000)}, reply: …}}"
            )
            yield Finding("review.open", path, message, fix)


def place_comments(case: Case) -> dict[Comment, tuple[Location, bool]]:
    """Where each pending comment belongs, and whether the draft still holds it there."""
    facts = case.facts
    pending = facts.decisions.pending_comments(case.week, facts.weeks) if case.week else []
    if not pending:
        return {}
    items = dict(case.draft.items())
    unclaimed = [
        (path, comparable(exchange.comment))
        for path, item in items.items()
        for exchange in _exchanges(item)
    ]

    def is_its_item(comment: Comment, path: Location) -> bool:
        return path[1] == comment.medium and comparable(items[path].text) == comparable(
            comment.item
        )

    placed: dict[Comment, tuple[Location, bool]] = {}
    # Two comments may have the same words, so each first claims the copy on its own item.
    for on_own_item in (True, False):
        for comment in pending:
            for path, words in unclaimed if comment not in placed else ():
                if words == comparable(comment.text) and is_its_item(comment, path) >= on_own_item:
                    placed[comment] = path, True
                    unclaimed.remove((path, words))
                    break
    for comment in pending:
        section = ("media", comment.medium, comment.section)
        home = next((path for path in items if is_its_item(comment, path)), section)
        placed.setdefault(comment, (home, False))
    return placed


def _exchanges(item: Item) -> list[Exchange]:
    exchanges = [*item.review.earlier, item.review] if item.review else []
    return [exchange for exchange in exchanges if visible(exchange.comment)]


def prior_tries_are_graded(case: Case) -> Iterator[Finding]:
    if case.previous is None:
        return
    for name, medium in case.draft.media.items():
        graded = {comparable(grade.text) for grade in medium.prior_try_review if grade.verdict}
        tries = case.previous.tries_of(name)
        if ungraded := [text for text in tries if comparable(text) not in graded]:
            message = (
                f"{one_line(case.standard.label(name))} leaves {len(ungraded)} of {len(tries)} Try "
                f"from {case.previous.week} ungraded, first {quoted(ungraded[0])}"
            )
            fix = "Give each a verdict in priorTryReview: kept, partly or dropped."
            path = ("media", name, "priorTryReview")
            yield Finding("prior.ungraded", path, message, fix, severity="warning")
