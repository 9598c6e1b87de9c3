"""Which of the recorded Try items' promises a week has to judge."""

from msgspec.structs import replace

from ...ledgers.weeks import RecordedWeeks
from ...models.measures import Figure
from ...models.promises import Judgement, Promise
from ...models.text import comparable
from ...models.week import Week


def promises_due(weeks: RecordedWeeks, week: Week) -> list[Promise]:
    """An expectation is due every week until its Try is dropped; a quota once, when it is over."""
    standing: dict[tuple[str, ...], Promise] = {}
    for row in weeks.winners():
        if row.week >= week:
            break
        if standing:
            dropped = {(grade.medium, comparable(grade.text)) for grade in row.dropped}
            standing = _still_open(standing, dropped, row.week)
        for promise in row.promises:
            earlier = standing.get(promise.key)
            is_restated = earlier and replace(earlier, week=promise.week) == promise
            if not is_restated:
                standing[promise.key] = promise
    return [promise for promise in standing.values() if promise.quota_week <= str(week)]


def _still_open(
    standing: dict[tuple[str, ...], Promise], dropped: set[tuple[str, str]], week: Week
) -> dict[tuple[str, ...], Promise]:
    name = str(week)
    return {
        key: promise
        for key, promise in standing.items()
        if key[:2] not in dropped and not "" < promise.quota_week <= name
    }


def week_judged(promise: Promise, week: Week) -> Week:
    """Whose data the promise is held against, in the review of `week`."""
    return Week.read(promise.quota_week) or week


def judge(promise: Promise, figure: Figure) -> Judgement:
    found = Judgement(figure.value, figure.of, replace(promise, definition=None))
    found = replace(found, detail=figure.detail, digest=figure.digest)
    if figure.value is None:
        return found
    return replace(found, outcome="met" if promise.expect.is_met_by(figure.value) else "missed")
