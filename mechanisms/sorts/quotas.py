"""A quota: a number that was promised for a week."""

from collections.abc import Iterable

from ...models.mechanisms import Gain, Lookup, Mechanism, Work
from ...models.rows import Quota
from ...models.text import comparable, did_you_mean, one_line
from ...models.week import Week
from ..code.outline import digest
from ..tree import Tree
from ..window import Window
from .sort import Resolved, Sort

_LEDGER = "quotas.jsonl"


def in_force(rows: Iterable[Quota]) -> dict[str, list[Quota]]:
    """Each week's quotas. Declaring a name again for the same medium replaces its target."""
    latest = {(row.week, comparable(row.name), row.medium): row for row in rows}
    by_week: dict[str, list[Quota]] = {}
    for row in sorted(latest.values(), key=lambda row: row.week):
        by_week.setdefault(str(row.week), []).append(row)
    return by_week


class Quotas(Sort):
    kind = "quota"

    def references(self, tree: Tree) -> Iterable[str]:
        return reversed(_declared(tree))

    def resolve(self, reference: str, tree: Tree, suggest: bool = False) -> Resolved:
        declared = _declared(tree)
        if quotas := declared.get(reference):
            terms = "; ".join(quota.summary for quota in quotas)
            return Resolved.of(
                reference, [Mechanism(reference, _LEDGER, text=terms)], "the quota is declared"
            )
        try:
            week = Week.parse(reference)
        except ValueError as cause:
            return Resolved(
                Lookup("invalid", one_line(str(cause)), "Cite the week that the quota is for.")
            )
        near = next((str(other) for other in (week + 1, week - 1) if str(other) in declared), None)
        declare = f"retro quota declare {week} --name TEXT --target N"
        fix = f"{did_you_mean(near)}Declare it first: {declare}"
        return Resolved(Lookup("missing", f"no quota is declared for {week}", fix))

    def work(self, reference: str, window: Window) -> Work:
        first: dict[str, Quota] = {}  # declaring the same terms again is no new declaration
        for quota in _rows_by_week(window.now).get(reference, ()):
            first.setdefault(digest(reference, comparable(quota.summary)), quota)
        gains = [
            Gain(
                id,
                f"quota {reference} {quota.summary}",
                "declared",
                _LEDGER,
                after=quota.summary,
                mechanism=reference,
            )
            for id, quota in first.items()
            if quota.recorded_at and window.begins <= quota.recorded_at < window.ends
        ]
        return Work(gains, f"no quota for {reference} was declared in the week or its grace")


def _declared(tree: Tree) -> dict[str, list[Quota]]:
    return tree.once("quotas in force", lambda: in_force(tree.quotas))


def _rows_by_week(tree: Tree) -> dict[str, list[Quota]]:
    def group() -> dict[str, list[Quota]]:
        by_week: dict[str, list[Quota]] = {}
        for quota in tree.quotas:
            by_week.setdefault(str(quota.week), []).append(quota)
        return by_week

    return tree.once("quotas by week", group)
