"""Opening the screens beside the review: history, mechanisms, routines, trends and the policy."""

import asyncio

from ....authority.waivers import policy_lines
from ....models.paths import WHOLE_WEEK
from ....reports.stats import gather_stats
from ...browser import TextScreen
from ...history_screen import HistoryScreen, WeekChoice
from ...mechanisms_screen import MechanismsScreen
from ...routines_screen import RoutinesScreen
from ...trends_screen import TrendsScreen
from ..session_screen import SessionScreen
from .item_editing import insert_item
from .leaving import open_week


async def show_history(screen: SessionScreen) -> None:
    await screen.sync()  # it reads what was seen from the disk
    session = screen.session

    async def chosen(choice: WeekChoice) -> None:
        await open_week(screen, choice.week, WHOLE_WEEK if choice.is_for_reading else None)

    screen.ask(HistoryScreen(session.operator, session.facts, session.week), chosen)


async def show_mechanisms(screen: SessionScreen) -> None:
    await screen.sync(now=True)
    session = screen.session
    mechanisms = MechanismsScreen(session.workspace, session.facts, session.report.validation)
    screen.ask(mechanisms, lambda event: insert_item(screen, *event.as_item()))


def show_routines(screen: SessionScreen) -> None:
    screen.app.push_screen(RoutinesScreen(screen.session.operator))


async def show_trends(screen: SessionScreen) -> None:
    root, facts = screen.session.workspace.root, screen.session.facts
    stats = await asyncio.to_thread(gather_stats, root, facts, facts.weeks.winners())
    screen.app.push_screen(TrendsScreen(screen.session.reading, stats))


def show_policy(screen: SessionScreen) -> None:
    facts = screen.session.facts
    title = f"The policy and its reasons · {facts.policy_document.name}"
    screen.app.push_screen(TextScreen(title, policy_lines(facts)))
