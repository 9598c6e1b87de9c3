"""A quota: a number that was promised for a week."""

from collections.abc import Iterable

from ...ledgers.rows import QuotaRow, quotas_in_force
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt, WorkPiece
from ...models.text import comparable, did_you_mean, one_line
from ...models.week import Week
from ..novelty.history_window import HistoryWindow
from ..reading.code.outline import digest
from ..reading.project_tree import ProjectTree, once_per_tree
from .finder import MechanismFinder, receipt_for

_LEDGER = "quotas.jsonl"


class Quotas(MechanismFinder):
    kind = "quota"

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return reversed(_declared(tree))

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        declared = _declared(tree)
        if quotas := declared.get(reference):
            terms = "; ".join(quota.summary for quota in quotas)
            return receipt_for(
                reference, [Mechanism(reference, _LEDGER, text=terms)], "the quota is declared"
            )
        try:
            week = Week.parse(reference)
        except ValueError as cause:
            return Receipt(
                Existence("invalid", one_line(str(cause)), "Cite the week that the quota is for.")
            )
        near = next((str(other) for other in (week + 1, week - 1) if str(other) in declared), None)
        declare = f"retro quota declare {week} --name TEXT --target N"
        fix = f"{did_you_mean(near)}Declare it first: {declare}"
        return Receipt(Existence("missing", f"no quota is declared for {week}", fix))

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        first: dict[str, QuotaRow] = {}  # declaring the same terms again is no new declaration
        for quota in _rows_by_week(window.now).get(reference, ()):
            first.setdefault(digest(reference, comparable(quota.summary)), quota)
        pieces = [
            WorkPiece(
                id,
                quota.title,
                "declared",
                _LEDGER,
                after=quota.summary,
                mechanism=reference,
            )
            for id, quota in first.items()
            if quota.recorded_at and window.begins <= quota.recorded_at < window.ends
        ]
        return FoundWork(pieces, f"no quota for {reference} was declared in the week or its grace")


@once_per_tree
def _declared(tree: ProjectTree) -> dict[str, list[QuotaRow]]:
    return quotas_in_force(tree.quotas)


@once_per_tree
def _rows_by_week(tree: ProjectTree) -> dict[str, list[QuotaRow]]:
    by_week: dict[str, list[QuotaRow]] = {}
    for quota in tree.quotas:
        by_week.setdefault(str(quota.week), []).append(quota)
    return by_week
