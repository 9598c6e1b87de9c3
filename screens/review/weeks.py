"""Leaving the open week: for another, for the history, or for good."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...gates.week import operator
from ...models.week import Week
from ...reports.briefing import unreviewed
from ...reports.lines import Line, line_of
from ...reports.week import standing
from .. import dialogs
from . import editing
from .session import Session

if TYPE_CHECKING:
    from .screen import ReviewScreen

_RECENT_WEEKS = 8


async def _leave(screen: ReviewScreen, go: Callable[[], object]) -> None:
    editing.close_form(screen)
    await screen.sync(now=True)
    if screen.session.draft.is_safe:
        await screen.attempt(go)
        return
    lines: list[Line] = [
        [(f"Could not save: {screen.session.save_failure}.", "bad")],
        [("Your latest edits are only in this window. Saving is retried while it stays open.", "")],
    ]
    question = dialogs.Question("Leave and lose them?", lines, {"stay": "Stay", "leave": "Leave"})
    screen.ask(question, lambda answer: answer == "leave" and go())


async def quit_app(screen: ReviewScreen) -> None:
    def go() -> None:
        draft = screen.session.draft
        is_kept_aside = draft.is_dirty and draft.is_safe
        screen.app.exit(
            f"edits that have not reached {draft.name} will return when you open it"
            if is_kept_aside
            else None
        )

    await _leave(screen, go)


async def open_week(screen: ReviewScreen, week: Week) -> None:
    async def go() -> None:
        session = await asyncio.to_thread(
            Session, screen.session.workspace, screen.session.facts, week
        )
        screen.replace_with(session)

    if week != screen.session.filed_under:
        await _leave(screen, go)


def switch_week(screen: ReviewScreen) -> None:
    facts, drafted = screen.session.facts, screen.session.workspace.drafted_weeks()
    this_week = facts.policy.week_at(facts.now)

    def line(week: Week) -> Line:
        row = facts.weeks.winner(week)
        state: Line = (
            [("recorded · ", ""), *standing(row, facts)] if row else [("not recorded", "muted")]
        )
        return [
            (f"{week}  {week.days:<17}", "strong"),
            *state,
            (" · has a draft" * (week in drafted), "accent"),
        ]

    weeks = {*drafted, *facts.weeks, *(this_week - back for back in range(_RECENT_WEEKS))}
    entries = [dialogs.Entry(week, line(week)) for week in sorted(weeks, reverse=True)]
    screen.ask(dialogs.Picker("Open a week", entries), lambda week: open_week(screen, week))


def history(screen: ReviewScreen, start_at: Week | None = None) -> None:
    from ..history import HistoryScreen

    session = screen.session
    shown = HistoryScreen(session.workspace, session.facts, start_at or session.week)
    screen.ask(shown, lambda week: open_week(screen, week))


def leverage(screen: ReviewScreen) -> None:
    from ..leverage import LeverageScreen

    screen.app.push_screen(LeverageScreen(screen.session.workspace))


async def runs(screen: ReviewScreen) -> None:
    from ...reports.runs import week_of_runs
    from ..runs import RunsScreen

    session = screen.session
    if week := session.week:
        shown = await asyncio.to_thread(week_of_runs, session.workspace, session.facts.policy, week)
        screen.app.push_screen(RunsScreen(week, *shown))


def inbox(screen: ReviewScreen) -> None:
    waiting, briefing = unreviewed(screen.session.facts), screen.briefing
    lines: list[Line] = [[("Done as the operator. Was each of these you?", "strong")]]
    lines += [line_of(str(action)) for action in briefing.actions] or [
        line_of("Nothing new.", "muted")
    ]
    buttons = {"done": "Done"}
    if waiting:
        lines += [line_of(""), line_of("Recorded headlessly and not yet reviewed", "strong")]
        lines += [line_of(f"{row.week}  {row.when}") for row in waiting]
        buttons = {"read": f"Read {waiting[-1].week}", **buttons}

    def answered(answer: str) -> None:
        briefing.dismiss(actions_read=len(briefing.actions))
        briefing.acknowledge()
        screen.redraw()
        if answer == "read":
            history(screen, waiting[-1].week)

    screen.ask(dialogs.Question("Since the last review", lines, buttons), answered)


async def sign_off(screen: ReviewScreen) -> None:
    if row := screen.session.row:
        await asyncio.to_thread(operator.sign_off, screen.session.workspace, row)
        await screen.sync(now=True)
        screen.say(f"Signed off {row.week}.", "good")
