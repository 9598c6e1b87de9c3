"""A draft beside the data: each item's figure, each Try's promise, and the earlier ones judged."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..ledgers.facts import Facts
from ..ledgers.rows import QuotaRow, quotas_in_force
from ..ledgers.weeks import RecordedWeeks
from ..models.draft import Draft, Grade, Item, Try
from ..models.measured import DroppedTry, Judgement, Measured, Promise, judgements_about
from ..models.measures import HISTORY_WEEKS, Amount, Expectation, Figure, Measure, spelt
from ..models.paths import SUMMARY, ItemPath
from ..models.receipts import FoundWork, WorkPiece
from ..models.series import Number
from ..models.text import comparable
from ..models.week import Week
from .stated_numbers import is_stated_by, numbers_beyond

# Which of the recorded Try items' promises a week has to judge.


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
        if promise.week < previous and promise.quota_week == previous:
            # A week that was recorded before it ended could not judge it.
            judged = rows[-1].body.judged
            return any(old.outcome == "open" and old.promise.key == promise.key for old in judged)
        was_judged = promise.week < previous and promise.quota_week < previous
        return promise.quota_week <= str(week) and not was_judged

    return list(filter(is_due, standing.values()))


def judge_promises(measured: Measured, facts: Facts, week: Week) -> list[Judgement]:
    """Judge the promises that are due in a week's review. A quota goes by its own week's data."""
    judgements: list[Judgement] = []
    for promise in measured.due:
        its_week = Week.read(promise.quota_week) or week
        figure = promise.definition and measured.figure_by(promise.definition, its_week)
        figure = figure or Figure(detail="its row holds no definition")
        if facts.now < its_week.end(facts.policy.zone):
            outcome = "open"
        elif figure.value is None:
            outcome = "unknown"
        else:
            outcome = "met" if promise.expect.is_met_by(figure.value) else "missed"
        judgement = Judgement(
            value=figure.value,
            of=figure.of,
            data_begins=figure.data_begins,
            data_ends=figure.data_ends,
            promise=promise.with_changes(definition=None),
            outcome=outcome,
            detail=figure.detail,
            digest=figure.digest,
        )
        judgements.append(judgement)
    return judgements


def quota_met_in(weeks: RecordedWeeks, week: Week, text: str) -> Week | None:
    """The later week that judged the quota of this week's Try as met, which proves that Try."""
    row = weeks.winner(week)
    promised = [made for made in (row.promises if row else ()) if made.quota and made.text == text]
    for promise in promised:
        # The first row after both the Try and the quota judges it, or the next if it was open.
        due = (
            row
            for row in weeks.winners()
            if row.week > week and str(row.week) >= promise.quota_week
        )
        for later in islice(due, 2):
            if any(
                old.promise.key == promise.key and old.outcome == "met" for old in later.body.judged
            ):
                return later.week
    return None


class FigureCounts(NamedTuple):
    measured: int = 0  # items that cite a measure whose figure is known
    stated: int = 0  # summaries and items that hold a number of the agent's own


class Backing:
    """Which of a week's numbers a measure backs, by the figures that its items cite."""

    def __init__(
        self, draft: Draft, figures: Mapping[ItemPath, Figure], judgements: Sequence[Judgement]
    ) -> None:
        self._draft, self._judgements = draft, judgements
        self._known = {path: one for path, one in figures.items() if one.value is not None}

    @property
    def counts(self) -> FigureCounts:
        statements = self._draft.statements().items()
        stated = sum(bool(self.own_numbers(path, item)) for path, item in statements)
        return FigureCounts(len(self._known), stated)

    def own_numbers(self, path: ItemPath, item: Item) -> list[str]:
        """The numbers that rest on the agent's word alone. Those of a Try are plans, not claims.

        An item may give its figure beside the week before. A summary may give only the figures
        that its medium cites, or "grew to 240" would pass where last week's figure was 240.
        """
        if isinstance(item, Try):
            return []
        backed: list[Number] = []
        if path.section == SUMMARY:
            for cited_at, figure in self._known.items():
                backed += _forms_of(figure) if cited_at.medium == path.medium else ()
        elif figure := self._known.get(path):
            backed += (*_forms_of(figure), *_beside_the_week_before(figure))
        if isinstance(item, Grade):
            for judgement in judgements_about(self._judgements, path.medium, item.text):
                expect = judgement.promise.expect
                backed += _forms_of(judgement)
                backed += (bound for bound in (expect.min, expect.max) if bound is not None)
        return numbers_beyond(item.own_words, backed)


def _forms_of(amount: Amount) -> list[Number]:
    """A figure's value, its whole, and its share of that."""
    if amount.value is None:
        return []
    return [amount.value, amount.of, amount.value / amount.of] if amount.of else [amount.value]


def _beside_the_week_before(figure: Figure) -> list[Number]:
    """The value of the week before, and the change from it, also as a share."""
    if figure.value is None or figure.before is None:
        return []
    change = abs(figure.value - figure.before)
    return [figure.before, change, abs(change / figure.before)] if figure.before else [0]


class WeekFigures:
    """A draft's figures and promises. After the grace days, a rewrite keeps the recorded ones."""

    def __init__(self, draft: Draft, week: Week | None, facts: Facts) -> None:
        self._draft, self.week, self._facts = draft, week, facts
        self.measured = facts.measured if facts.measured.week == week else Measured()
        self._settled = facts.settled_row(week)

    @cached_property
    def citing(self) -> dict[ItemPath, Item]:
        return {path: item for path, item in self._draft.items() if item.measure}

    @cached_property
    def expecting(self) -> dict[ItemPath, Expectation]:
        return {path: item.expectation for path, item in self._draft.tries() if item.expectation}

    @cached_property
    def figures(self) -> dict[ItemPath, Figure]:
        """Each citing item's figure, unless its measure is missing or not yet counted."""
        found = ((path, self._figure_of(item)) for path, item in self.citing.items())
        return {path: figure for path, figure in found if figure}

    @cached_property
    def backing(self) -> Backing:
        return Backing(self._draft, self.figures, self.judgements)

    @property
    def _settled_draft(self) -> Draft:
        return self._settled.draft if self._settled else Draft()

    def _figure_of(self, item: Item) -> Figure | None:
        for _, old in self._settled_draft.items():
            kept = old.figure if old.measure == item.measure else None
            if kept and kept.value is not None and is_stated_by(item, kept):
                return kept
        return self.current(item.measure)

    def current(self, name: str) -> Figure | None:
        return self.measured.figure(name, self.week) if self.week else None

    def definition_for(self, item: Try) -> Measure | None:
        """The definition that is stored with a Try's expectation."""
        if (expectation := item.expectation) is None:
            return None
        for _, old in self._settled_draft.tries():
            if old.definition and old.expect == expectation:
                return old.definition
        return self.measured.definitions.measures.get(expectation.measure)

    @property
    def is_pending(self) -> bool:
        """Whether the draft cites a measure that has not been looked up yet."""
        names = {item.measure for item in self.citing.values()}
        names |= {expectation.measure for expectation in self.expecting.values()}
        waiting = (name for name in names - {""} if not self.measured.is_missing(name))
        return bool(self.week) and any(self.current(name) is None for name in waiting)

    def quotas_of(self, medium: str, item: Try, piece_name: str) -> list[QuotaRow]:
        """The quota that backs a new Try, or else all of its medium's in the week that it cites."""
        cited = item.mechanization
        if cited.kind != "quota":
            return []
        of_week = [row for row in self._facts.quota_rows if str(row.week) == cited.reference]
        quotas = quotas_in_force(of_week).get(cited.reference, [])
        own = [quota for quota in quotas if quota.medium in ("", medium)]
        backing = {comparable(row.name) for row in of_week if row.title == piece_name}
        return [quota for quota in own if comparable(quota.name) in backing] or own

    def measured_quotas(self, medium: str, item: Try, piece_name: str) -> list[QuotaRow]:
        defined = self.measured.definitions.measures
        return [row for row in self.quotas_of(medium, item, piece_name) if row.measure in defined]

    def demanding(self, work: FoundWork) -> FoundWork:
        """Drop the quotas that ask for nothing from the work, and give the others their measure."""
        rows = self._facts.quota_rows
        standing = {quota.key: quota for quota in rows}  # a target may have been lowered since
        by_title = {quota.title: standing[quota.key] for quota in rows}
        pieces: list[WorkPiece] = []
        for piece in work.pieces:
            quota = by_title.get(piece.name)
            definition = quota and self.measured.definitions.measures.get(quota.measure)
            if not (quota and definition and self.week):
                pieces.append(piece)
                continue
            last_week = min(self.week, self._last_whole_week, quota.week - 1)
            figure = self.measured.figure_by(definition, last_week) or Figure()
            known = [value for value in figure.history if value is not None]
            if len(known) < HISTORY_WEEKS or min(known) < (quota.target or 0):
                pieces.append(piece._replace(measure=definition.formula))
                continue
            work = work._replace(
                why_not=f"{quota.title} asks for nothing: {quota.measure} was at least "
                f"{spelt(min(known))} in each of its last {HISTORY_WEEKS} weeks",
                fix="Declare it again with a higher target, or set its status to `existing`.",
            )
        return work._replace(pieces=pieces)

    def is_met(self, quota: QuotaRow) -> bool:
        """Whether a quota was met. None is while its week runs, as a stock may yet be used up."""
        figure = self.measured.figure(quota.measure, quota.week)
        if not figure or figure.value is None or quota.week > self._last_whole_week:
            return False
        return figure.value >= (quota.target or 0)

    @property
    def _last_whole_week(self) -> Week:
        return self._facts.policy.week_at(self._facts.now) - 1

    def promises(self, recorded: Draft) -> Iterator[Promise]:
        """What the week's Try items promise, given the draft as it will be stored."""
        kept = {promise.key: promise for promise in self._settled.promises} if self._settled else {}
        for path, item in recorded.tries():
            made = Promise(
                week=str(self.week),
                medium=path.medium,
                text=item.text,
                kind=item.mechanization.kind,
            )
            if item.expectation:
                yield made.with_changes(expect=item.expectation, definition=item.definition)
            novelty = item.evidence.novelty if item.evidence else None
            piece_name = novelty.piece.name if novelty and novelty.piece else ""
            for quota in self.measured_quotas(path.medium, item, piece_name):
                promise = made.with_changes(
                    expect=Expectation(measure=quota.measure, min=quota.target),
                    definition=self.measured.definitions.measures[quota.measure],
                    quota=quota.name,
                    quota_week=str(quota.week),
                )
                yield kept.get(promise.key, promise)

    @cached_property
    def judgements(self) -> list[Judgement]:
        if self.week is None:
            return []
        recorded = self._settled.body.judged if self._settled else []
        kept = {old.promise: old for old in recorded if old.is_decided}
        judged = judge_promises(self.measured, self._facts, self.week)
        return [kept.get(judgement.promise, judgement) for judgement in judged]

    def dropped(self) -> list[DroppedTry]:
        """The Try items with a promise, due or not, that this week drops."""
        promised = {
            promise.try_key for row in self._facts.weeks.winners() for promise in row.promises
        }
        return [
            DroppedTry(medium=name, text=grade.text)
            for name, medium in self._draft.media.items()
            for grade in medium.prior_try_review
            if grade.verdict == "dropped" and (name, comparable(grade.text)) in promised
        ]
