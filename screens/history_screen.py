"""Every week, with the rows that it replaced, and all that was done in the operator's name."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from ..authority.operator import Operator
from ..authority.report import (
    acknowledge,
    key_alerts,
    key_line,
    log_line,
    operator_log,
    unacknowledged,
)
from ..authority.reviewing import sign_off, why_not_sign_off
from ..ledgers.enrolled_key import key_standing
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.lines import BLANK, Line, Span, line_of, spaced
from ..models.text import quoted
from ..models.week import Week
from ..reports.history import rewrite_lines
from ..reports.week_report import row_status, week_lines
from ..week.seen_items import Progress, SeenItems
from ..week.threads import Thread, threads_in
from .browser import Browser, BrowserEntry, Offer
from .keyed_screen import KeyedScreen

_LOG = "Done in your name"


class WeekChoice(NamedTuple):
    week: Week
    is_for_reading: bool


class HistoryScreen(Browser[WeekChoice]):
    """Answers with a week to open."""

    def __init__(self, operator: Operator, facts: Facts, start_at: Week | None) -> None:
        super().__init__("History")
        self._operator, self._workspace = operator, operator.workspace
        self._facts, self._start_at, self._measured = facts, start_at, facts.measured

    def on_mount(self) -> None:
        self._fill(_LOG if unacknowledged(self._workspace, self._facts) else self._start_at)

    def _fill(self, at: object = None) -> None:
        facts, drafted = self._facts, self._workspace.drafted_weeks()
        known = {*facts.weeks, *drafted, facts.policy.week_at(facts.created_at) - 1}
        week, entries = max(*known, facts.policy.week_at(facts.now)), [self._log_entry()]
        while week >= min(known):
            entries += self._week_entries(week, week in drafted)
            week -= 1
        self.show(entries, at=at)

    def _refill(self) -> None:
        self._facts = self._operator.facts()
        self._fill()

    # The weeks.

    def _week_entries(self, week: Week, has_draft: bool) -> Iterator[BrowserEntry]:
        facts = self._facts
        title: list[Span] = [(str(week), "strong"), (f"  {week.days:<17}", "muted")]
        draft = spaced(("draft" if has_draft else "", "accent"))
        offers = {
            "enter": Offer("open", lambda: self.dismiss(WeekChoice(week, False))),
            "v": Offer("read", lambda: self.dismiss(WeekChoice(week, True))),
        }
        if (winner := facts.weeks.winner(week)) is None:
            text = [line_of(f"{week} is not recorded.", "muted")]
            yield BrowserEntry(
                [*title, ("not recorded", "muted"), *draft], lambda: text, offers, week
            )
            return
        sign_off = {"s": Offer("sign off", partial(self._sign_off, winner))}
        yield BrowserEntry(
            [*title, *row_status(winner, facts), *draft],
            partial(self._row_lines, winner),
            offers if why_not_sign_off(winner, facts) else offers | sign_off,
            week,
        )
        for row in reversed(facts.weeks.rows(week)[:-1]):
            line: Line = [(f"  └ {row.when:<23}", "muted"), *row_status(row, facts)]
            yield BrowserEntry(line, partial(self._row_lines, row), offers, row.id)

    def _row_lines(self, row: WeekRow) -> Iterator[Line]:
        for rewrite in reversed(self._facts.weeks.rewrites(row.week)):
            if row.id in (rewrite[0].id, rewrite[1].id):
                yield from (*rewrite_lines(*rewrite, self._facts.policy), BLANK)
        yield from week_lines(self._workspace, row, self._facts, self._measured)

    def _sign_off(self, row: WeekRow) -> None:
        progress = SeenItems(self._workspace, str(row.week)).progress(row.draft.statements())
        ask_to_sign_off(self, self._operator, row, progress, self._refill)

    # The operator's log.

    def _log_entry(self) -> BrowserEntry:
        facts = self._facts
        new = unacknowledged(self._workspace, facts)

        def text() -> Iterator[Line]:
            standing = key_standing(self._workspace, facts.signatures)
            yield from (*key_alerts(facts, standing), key_line(facts.signatures, standing), BLANK)
            if new:
                yield line_of("Not done in this app. Was each of these you?", "warn")
                yield from (*map(log_line, new), BLANK, line_of("The whole log", "strong"))
            yield from map(log_line, reversed(operator_log(facts)))

        def confirm() -> None:
            acknowledge(self._workspace, facts)
            self._fill()

        ask = partial(self.confirm, "Was each of these you?", [*map(log_line, new)], "Yes", confirm)
        offers = {"y": Offer("that was me", ask)} if new else {}
        count: Span = (f"  {len(new)} to confirm" if new else "", "warn")
        return BrowserEntry([(_LOG, "strong"), count], text, offers, _LOG)


# Signing a week off, here or in the review.


def coverage_lines(progress: Progress, threads: Iterable[Thread]) -> Iterator[Line]:
    coverage = progress.coverage
    unseen = coverage.total - coverage.seen
    if not unseen:
        yield line_of(f"✓ All {coverage.total} items are seen.", "good")
    else:
        yield line_of(
            f'! {unseen} of {coverage.total} not seen. It will read "partly reviewed".', "warn"
        )
    for thread in threads:
        state = progress.states.get(thread.place)
        if thread.state == "answered" and state and not state.is_seen:
            reply = quoted(thread.exchanges[-1].reply, 200)
            yield line_of(f"! Unread reply on {quoted(thread.subject)}: {reply}", "warn")


def ask_to_sign_off(
    screen: KeyedScreen[Any],
    operator: Operator,
    row: WeekRow,
    progress: Progress,
    then: Callable[[], object],
) -> None:
    def sign() -> object:
        sign_off(operator, row, progress.coverage)
        return then()

    threads = threads_in(row.draft, row.week, operator.facts())
    lines = [line_of(f"Recorded on {row.when}", "muted"), *coverage_lines(progress, threads)]
    screen.confirm(f"Sign off {row.week}?", lines, "Sign off", sign)
