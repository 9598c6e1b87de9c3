"""Which of the recorded Try items' promises a week has to judge."""

from ...ledgers.weeks import RecordedWeeks
from ...models.measures import Figure
from ...models.promises import Judgement, Promise
from ...models.text import comparable
from ...models.week import Week


def promises_due(weeks: RecordedWeeks, week: Week) -> list[Promise]:
    """An expectation is due every week until its Try is dropped; a quota once, when it is over."""
    rows = [row for row in weeks.winners() if row.week < week]
    standing: dict[tuple[str, ...], Promise] = {}
    for row in rows:
        if dropped := {(grade.medium, comparable(grade.text)) for grade in row.dropped}:
            standing = {key: old for key, old in standing.items() if old.try_key not in dropped}
        for promise in row.promises:
            earlier = standing.get(promise.key)
            is_restated = earlier and earlier.with_changes(week=promise.week) == promise
            if not is_restated:
                standing[promise.key] = promise

    def is_due(promise: Promise) -> bool:
        if not promise.quota_week:
            return True
        previous = str(rows[-1].week)
        was_judged = promise.week < previous and promise.quota_week <= previous
        return promise.quota_week <= str(week) and not was_judged

    return list(filter(is_due, standing.values()))


def week_judged(promise: Promise, week: Week) -> Week:
    """Whose data the promise is held against, in the review of `week`."""
    return Week.read(promise.quota_week) or week


def judge(promise: Promise, figure: Figure) -> Judgement:
    found = Judgement(
        value=figure.value, of=figure.of, promise=promise.with_changes(definition=None)
    )
    found = found.with_changes(detail=figure.detail, digest=figure.digest)
    if figure.value is None:
        return found
    return found.with_changes(outcome="met" if promise.expect.is_met_by(figure.value) else "missed")
