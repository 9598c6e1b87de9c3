"""Opening the screens beside the review. Most load only then, so the app starts sooner."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from ....authority.waivers import policy_lines
from ....models.paths import WHOLE_WEEK
from ...browser import TextScreen
from ...history_screen import HistoryScreen, WeekChoice
from ..session_screen import SessionScreen
from .item_editing import offer_item
from .leaving import open_week

if TYPE_CHECKING:
    from ...routines_screen import RoutineAnswers


async def show_history(screen: SessionScreen) -> None:
    await screen.sync()  # it reads what was seen from the disk
    session = screen.session

    async def chosen(choice: WeekChoice) -> None:
        await open_week(screen, choice.week, WHOLE_WEEK if choice.is_for_reading else None)

    screen.ask(HistoryScreen(session.operator, session.facts, session.week), chosen)


async def show_mechanisms(screen: SessionScreen) -> None:
    from ...mechanisms_screen import MechanismsScreen

    await screen.sync(now=True)
    session = screen.session
    mechanisms = MechanismsScreen(session.workspace, session.facts, session.report.validation)
    screen.ask(mechanisms, lambda event: offer_item(screen, *event.as_item()))


def routine_answers(screen: SessionScreen) -> "RoutineAnswers":
    from ...routines_screen import RoutineAnswers

    return RoutineAnswers(screen, screen.session.operator, partial(screen.sync, now=True))


def show_routines(screen: SessionScreen) -> None:
    from ...routines_screen import RoutinesScreen

    screen.app.push_screen(RoutinesScreen(screen.session.operator))


async def show_trends(screen: SessionScreen) -> None:
    from ....reports.stats import gather_stats
    from ...trends_screen import TrendsScreen

    root, facts = screen.session.workspace.root, screen.session.facts
    stats = await asyncio.to_thread(gather_stats, root, facts, facts.weeks.winners())
    screen.app.push_screen(TrendsScreen(screen.session.reading, stats))


def show_policy(screen: SessionScreen) -> None:
    facts = screen.session.facts
    title = f"The policy and its reasons · {facts.policy_document.name}"
    screen.app.push_screen(TextScreen(title, policy_lines(facts)))
