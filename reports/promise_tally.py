"""Of the Try items that promised something of the data, how many kept to it."""

from collections import Counter

from ..ledgers.weeks import WeekRow
from ..models.draft import KINDS
from ..models.promises import Promise
from ..models.week import Week

_AGES = {
    2: "1 week later",
    4: "2 to 3 weeks later",
    13: "4 to 12 weeks later",
    52: "13 to 51 weeks later",
    10**6: "a year or more later",
}
_STANDINGS = ("met", "missed", "unknown", "not judged yet")

Tally = dict[str, tuple[int, int]]  # by label: a count, and its whole


class PromiseTally:
    """Takes the winning rows, oldest first. Each Try counts once, by its latest known result."""

    def __init__(self) -> None:
        self._promises: dict[object, Promise] = {}
        self._standings: dict[object, str] = {}
        self._by_age: dict[str, dict[object, bool]] = {name: {} for name in _AGES.values()}

    def add(self, row: WeekRow) -> None:
        for judgement in row.body.judged:
            promise = judgement.promise
            key = self._noted(promise)
            if judgement.outcome != "unknown" or self._standings[key] == "not judged yet":
                self._standings[key] = judgement.outcome
            if judgement.outcome != "unknown" and not promise.quota:
                self._by_age[_age_of(promise, row.week)][key] = judgement.outcome == "met"
        for promise in row.promises:
            self._noted(promise)

    def _noted(self, promise: Promise) -> object:
        key = promise.key, promise.expect  # a Try that is written again is still one Try
        self._promises.setdefault(key, promise)
        self._standings.setdefault(key, "not judged yet")
        return key

    def standings(self, of_quotas: bool = False) -> Tally:
        counts = Counter(
            self._standings[key]
            for key, promise in self._promises.items()
            if bool(promise.quota) == of_quotas
        )
        return {name: (counts[name], counts.total()) for name in _STANDINGS if counts}

    def met_by_kind(self) -> Tally:
        counts = Counter(
            (promise.kind, self._standings[key])
            for key, promise in self._promises.items()
            if not promise.quota
        )
        judged = {kind: counts[kind, "met"] + counts[kind, "missed"] for kind in KINDS}
        return {kind: (counts[kind, "met"], judged[kind]) for kind in KINDS if judged[kind]}

    def met_by_age(self) -> Tally:
        return {age: (sum(met.values()), len(met)) for age, met in self._by_age.items() if met}


def _age_of(promise: Promise, week: Week) -> str:
    made = Week.read(promise.week) or week
    age = (week.monday - made.monday).days // 7
    return next(name for limit, name in _AGES.items() if age < limit)
