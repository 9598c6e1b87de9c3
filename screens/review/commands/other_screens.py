"""Opening the screens beside the review: history, threads, automations, runs and the rest."""

import asyncio

from ....authority.report import key_line, unreviewed
from ....authority.waivers import policy_lines
from ....mechanisms.audit.audit import Audit
from ....models.lines import BLANK, line_of
from ....protocol.run_history import week_of_runs
from ....reports.stats import gather_stats, stats_lines
from ....week.events import week_events
from ....week.threads import Thread
from ...dialogs.dialog import Question
from ...history_screen import HistoryScreen, WeekChoice
from ...leverage_screen import LeverageScreen
from ...list_screens import AuditScreen, EventsScreen, RunsScreen, ThreadsScreen
from ...text_screen import TextScreen
from ..session_screen import SessionScreen
from .item_editing import insert_item
from .leaving import TOP, open_week
from .reading import open_reader


async def show_history(screen: SessionScreen) -> None:
    await screen.sync()  # it reads what was seen from the disk
    session = screen.session
    history = HistoryScreen(session.operator, session.facts, session.week)

    async def chosen(choice: WeekChoice) -> None:
        await open_week(screen, choice.week, read_from=TOP if choice.is_for_reading else None)

    screen.ask(history, chosen)


def show_leverage(screen: SessionScreen) -> None:
    screen.app.push_screen(LeverageScreen(screen.session.operator))


async def show_runs(screen: SessionScreen) -> None:
    session = screen.session
    if week := session.week:
        shown = await asyncio.to_thread(week_of_runs, session.workspace, session.facts.policy, week)
        screen.app.push_screen(RunsScreen(week, *shown))


async def show_audit(screen: SessionScreen) -> None:
    facts = screen.session.facts
    audit = Audit(screen.session.workspace.root, facts)
    entries = await asyncio.to_thread(lambda: list(audit.of_all()))
    screen.app.push_screen(AuditScreen(screen.session.workspace.root, facts, entries))


def show_policy(screen: SessionScreen) -> None:
    facts = screen.session.facts
    title = f"The policy and its reasons · {facts.policy_document.name}"
    screen.app.push_screen(TextScreen(title, policy_lines(facts)))


def show_threads(screen: SessionScreen) -> None:
    session = screen.session

    async def go_to(thread: Thread) -> None:
        await screen.sync(now=True)
        if thread.week != session.week:
            await open_week(screen, thread.week, read_from=thread.place)
        elif screen.select(thread.place):
            open_reader(screen)

    screen.ask(ThreadsScreen(session.operator, session.threads(), session.requirements), go_to)


async def show_trends(screen: SessionScreen) -> None:
    root, facts = screen.session.workspace.root, screen.session.facts
    stats = await asyncio.to_thread(gather_stats, root, facts, facts.weeks.winners())
    screen.app.push_screen(TextScreen("Trends", stats_lines(stats)))


async def show_events(screen: SessionScreen) -> None:
    await screen.sync(now=True)
    session, validation = screen.session, screen.session.report.validation
    if not (session.week and validation):
        return
    offered = await asyncio.to_thread(
        week_events, session.workspace, session.facts, session.week, validation.claimed_gains()
    )
    label = session.requirements.label(session.cursor.medium)
    chooser = EventsScreen(f"What happened in {session.week}", label, offered)
    screen.ask(chooser, lambda event: insert_item(screen, *event.as_item()))


def show_inbox(screen: SessionScreen) -> None:
    session = screen.session
    waiting, briefing = unreviewed(session.facts), session.briefing
    actions = [line_of(str(action)) for action in briefing.actions]
    lines = [line_of("Done as the operator. Was each of these you?", "strong")]
    lines += actions or [line_of("Nothing new.", "muted")]
    lines += (BLANK, key_line(session.facts.signatures, session.key_standing))
    buttons = {"done": "Done"}
    if waiting:
        lines += (BLANK, line_of("Recorded headlessly and not yet reviewed", "strong"))
        lines += (line_of(f"{row.week}  {row.when}") for row in waiting)
        buttons = {"read": f"Read {waiting[-1].week}", **buttons}

    async def answered(answer: str) -> None:
        session.recorded_elsewhere = None
        briefing.acknowledge()
        briefing.dismiss(actions_read=0)
        screen.redraw()
        if answer == "read":
            await open_week(screen, waiting[-1].week, read_from=TOP)

    screen.ask(Question("Since the last review", lines, buttons), answered)
